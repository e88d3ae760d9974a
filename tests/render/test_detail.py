"""Invented ground as it is drawn: the same as `probe`'s, the same by any route, and unrepeating."""

import numpy as np
import pytest

from immersive import Simulator
from tests.support.child import run_scenario
from tests.support.dems import LON_LAT, RADIUS_M, write_dem

VIEW = {"at": (-89.99, 40), "look": (70, -30), "sun": (150, 25), "exposure": 13}
SMALL = {"size": (160, 120), "quality": "low"}


def test_the_drawn_ground_is_within_a_centimetre_of_probes(hill_files, unbounced):
    with Simulator(*hill_files, detail=True) as simulator:
        frame = simulator.render(**VIEW, size=(96, 64), quality="medium")
        points_m = frame.position[(frame.object == 0) & (frame.range < 5)][::97]
        assert len(points_m) > 25
        for x, y, z in points_m:
            at = np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))
            probed_m = simulator._world(True).surface.height_m(np.array((x, y, z)))
            assert np.sqrt(x * x + y * y + z * z) - RADIUS_M == pytest.approx(probed_m, abs=0.01)
        assert simulator.probe(at=at, sun=(0, 45)).height_m == pytest.approx(probed_m, abs=1e-6)


def arrive(files, out):
    with Simulator(*files) as simulator:
        simulator.render(**VIEW | {"at": (-89.9901, 40.1), "sun": (10, 3)}, **SMALL)
        frame = simulator.render(**VIEW, **SMALL)
        np.savez(out, image=frame.image, position=frame.position, object=frame.object)


def test_a_picture_depends_on_neither_the_route_to_it_nor_the_process(hill_files, tmp_path):
    with Simulator(*hill_files) as simulator:
        direct = simulator.render(**VIEW, **SMALL)
        simulator.render(**VIEW | {"at": (-89.9, 200), "sun": (200, 3)}, height=900, **SMALL)
        simulator.render(**VIEW | {"at": (-89.9901, 41)}, **SMALL)
        roundabout = simulator.render(**VIEW, **SMALL)
    for layer in "image", "radiance", "position", "normal", "sun":
        np.testing.assert_array_equal(getattr(roundabout, layer), getattr(direct, layer))

    run_scenario(arrive, hill_files, tmp_path / "second.npz")
    first, second = vars(direct), np.load(tmp_path / "second.npz")
    assert len(np.unique(first["object"])) > 10
    # Rocks are placed from an anchor that the route chooses, which moves their last bits.
    ground = (first["object"] == 0) & (second["object"] == 0)
    np.testing.assert_array_equal(first["position"][ground], second["position"][ground])
    assert np.mean(first["object"] == second["object"]) > 0.9995
    assert np.mean(abs(first["image"].astype(int) - second["image"]) <= 1) > 0.999


@pytest.mark.parametrize("height_m", [0.3, 3, 200])
@pytest.mark.usefixtures("unbounced")  # No part of a sphere sees another.
def test_fine_regolith_has_contrast_keeps_its_mean_and_does_not_repeat(smooth, height_m):
    frame = smooth.render(
        at=(0, 0), height=height_m, look=(0, -90), sun=(60, 1), size=(512, 512), quality="medium"
    )
    light = frame.radiance[..., 1] / (0.2 / np.pi * 1361 * np.sin(np.radians(1)))
    assert light.mean() == pytest.approx(1, abs=0.1) and light.std() > 0.15
    spectrum = abs(np.fft.rfft2(light - light.mean(), (1024, 1024))) ** 2
    likeness = np.fft.fftshift(np.fft.irfft2(spectrum))
    lags_px = np.hypot(*np.mgrid[-512:512, -512:512])
    assert likeness[lags_px > 48].max() < 0.12 * likeness.max()


@pytest.fixture(scope="module")
def smooth(sphere_file, tmp_path_factory):
    """A sphere whose only detail is the shader's."""
    scene = tmp_path_factory.mktemp("smooth") / "smooth.toml"
    scene.write_text(
        f'dems = ["{sphere_file.as_posix()}"]\nsurface = "lambert:0.2"\n'
        "ground = {crater_density = 0, roughness = 0, clods = 0}\nrocks = {density = 0}"
    )
    with Simulator(scene) as simulator:
        yield simulator


def test_a_draped_map_scales_the_radiance_where_it_lies(sphere_file, tmp_path):
    albedo = np.tile(np.where(np.arange(360) < 180, 0.05, 0.15), (180, 1))
    write_dem(tmp_path / "albedo.tif", albedo, 1.0, crs=LON_LAT)
    scene = tmp_path / "draped.toml"
    scene.write_text(
        f'dems = ["{sphere_file.as_posix()}"]\nsurface = "lambert:0.2"\n'
        '[[ground.maps]]\npath = "albedo.tif"\nvalues = "albedo"'
    )
    with Simulator(scene, detail=False) as simulator:
        for lon_deg, expected in (-20, 0.05), (20, 0.15):
            frame = simulator.render(at=(0, lon_deg), look=(0, -90), sun=(0, 90), **SMALL)
            assert np.pi * frame.radiance.mean() / 1361 == pytest.approx(expected, rel=0.02)
