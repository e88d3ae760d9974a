"""Bounce light and lamps against closed forms."""

import numpy as np
import pytest

from immersive import Simulator
from tests.support.dems import RADIUS_M, up_from_polar, write_polar
from tests.support.grounds import POLE, WALL, polar_xy_m, write_sphere

ALBEDO, DIAMETER_M, DEPTH_M = 0.2, 400.0, 80.0
NIGHT = {"sun": (0, -60), "exposure": 3, "quality": "low", "size": (96, 96)}


def bowl_m(x_m, y_m):
    radius_m = (DIAMETER_M**2 / 4 + DEPTH_M**2) / (2 * DEPTH_M)
    inside_m2 = np.minimum(x_m**2 + y_m**2, DIAMETER_M**2 / 4)
    return radius_m - DEPTH_M - np.sqrt(radius_m**2 - inside_m2)


@pytest.fixture(scope="module")
def bowl(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bowl")
    files = write_polar(folder / "bowl.tif", bowl_m, 601, 2.0), write_sphere(folder)
    with Simulator(*files, detail=False, surface=f"lambert:{ALBEDO}") as simulator:
        yield simulator


@pytest.mark.parametrize("sun_deg", [2, 15])
def test_a_bowls_shadow_is_lit_evenly_by_its_sunlit_wall_whichever_way_one_faces(bowl, sun_deg):
    # Every part of a sphere sees every other alike (Ingersoll, Svitek and Murray 1992).
    share = 1 / (1 + DIAMETER_M**2 / (4 * DEPTH_M**2))
    expected_w_m2 = ALBEDO * share * (1 - share) * 1361 * np.sin(np.radians(sun_deg))
    for height_m, look in (2, (0, -20)), (2, (90, -20)), (2, (180, -20)), (300, (0, -90)):
        frame = bowl.render(
            at=POLE, height=height_m, look=look, sun=(0, sun_deg), size=(64, 64), quality="medium"
        )
        shadow = (frame.sun == 0) & (np.hypot(*polar_xy_m(frame.position)) < 0.47 * DIAMETER_M)
        assert shadow.mean() > 0.2
        ratios = np.pi * frame.radiance[shadow, 1] / ALBEDO / expected_w_m2
        assert np.percentile(ratios, (2, 98)) == pytest.approx(1, abs=0.25), (height_m, look)


def lamplit(files, folder, lamp):
    scene = folder / "lamp.toml"
    dems = [path.as_posix() for path in files]
    scene.write_text(f'dems = {dems}\nsurface = "lambert:{ALBEDO}"\n[[lamps]]\n{lamp}')
    return Simulator(scene, detail=False)


def lux_of(frame):
    return np.pi * 98 * (frame.radiance @ (0.2126, 0.7152, 0.0722)) / ALBEDO


def test_a_lamp_delivers_its_lumens_in_the_shape_of_its_beam(sphere_file, tmp_path):
    lamp = """at = [-90, 0]\nheight_m = 4\nlook = [0, -90]
        beam = {lumens = 2000, width_deg = 20, height_deg = 30, field_deg = 120, spill = 0}"""
    with lamplit([sphere_file], tmp_path, lamp) as simulator:
        frame = simulator.render(at=POLE, height=6, look=(0, -90), fov=70, **NIGHT)
    lux = lux_of(frame)
    pixel_m = 2 * 6 * np.tan(np.radians(35)) / 96
    assert lux.sum() * pixel_m**2 == pytest.approx(2000, rel=0.01)

    # A narrow Gaussian beam fills pi / (4 ln 2) x its two widths, in steradians.
    peak_cd = 2000 * 4 * np.log(2) / (np.pi * np.radians(20) * np.radians(30))
    east_m, north_m = polar_xy_m(frame.position)
    out_m = np.hypot(east_m, north_m)
    off_deg = np.degrees(np.arctan2(out_m, 4))
    candela = peak_cd * 0.5 ** (off_deg**2 * ((east_m / 10) ** 2 + (north_m / 15) ** 2) / out_m**2)
    expected = candela * 4 / np.hypot(out_m, 4) ** 3
    lit = expected > 0.01 * expected.max()
    np.testing.assert_allclose(lux[lit], expected[lit], rtol=0.05)


def test_ground_casts_a_shadow_from_a_lamp(tmp_path):
    # From 80 m up, the crest, 40 m high and 100 m off, hides the floor out to 200 m.
    lat_deg = float(np.degrees(np.arcsin(up_from_polar(0, 300)[2])))
    lamp = f"at = [{lat_deg}, 0]\nheight_m = 80\nlook = [0, -20]\nbeam = {{lumens = 1e6}}"
    with lamplit(WALL.write(tmp_path), tmp_path, lamp) as simulator:
        eye_m = up_from_polar(0, 500) * (RADIUS_M + 70)
        frame = simulator.render(at=POLE, eye=eye_m, look=(0, -90), **NIGHT | {"quality": "medium"})
    north_m, lux = polar_xy_m(frame.position)[1], lux_of(frame)
    assert lux[north_m > 503].min() > 1
    assert lux[north_m < 475].max() < 0.2


def test_a_model_casts_a_shadow_from_a_lamp(sphere_file, tmp_path):
    lamp = """at = [-90, 0]\nheight_m = 5\nlook = [0, -90]\nbeam = {spill = 1, field_deg = 120}
        [[models]]\nname = "rover"\nat = [-90, 0]\nheight_m = 2"""
    with lamplit([sphere_file], tmp_path, lamp) as simulator:
        frame = simulator.render(at=POLE, height=1, look=(0, -90), fov=155, **NIGHT)
    east_m, north_m = abs(np.array(polar_xy_m(frame.position)))
    lux = lux_of(frame)
    # Its deck, 1.4 m wide and half-way up, throws a shadow twice its size.
    assert np.mean(lux[(east_m < 0.8) & (north_m < 1.5)] < 0.2) > 0.97  # Earthshine is left.
    assert lux[(east_m > 3) & (east_m < 4) & (north_m < 1)].min() > 4


def test_bounce_light_gathered_only_in_view_is_that_gathered_everywhere(hill_files, monkeypatch):
    view = {"at": POLE, "height": 6, "look": (200, -10), "sun": (30, 6), "size": (96, 54)}
    with Simulator(*hill_files, detail=False) as simulator:
        simulator.add_model("suit", (-89.9995, 200))
        simulator.render(quality="low", **view | {"look": (20, -10)})
        lazy = simulator.render(quality="low", **view).radiance
        skyline = simulator._renderer.ground.skyline
        monkeypatch.setattr(
            skyline, "gather_lazily", lambda _, own=skyline.gather_lazily: own(False)
        )
        assert np.array_equal(simulator.render(quality="low", **view).radiance, lazy)
        assert not skyline._lazily and np.median(lazy[-10:]) > 0
