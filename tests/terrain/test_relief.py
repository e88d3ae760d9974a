import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from immersive.geometry.chart import Chart, Grid
from immersive.terrain import compiled
from immersive.terrain.ground_spec import DuneSpec, GroundSpec, MoundSpec
from immersive.terrain.noise import RMS_SLOPE, noise_octave
from immersive.terrain.relief import relief
from immersive.terrain.surface import Surface
from tests.support.dems import LON_LAT, RADIUS_M, open_stack, write_dem

SMOOTH = {"crater_density": 0, "roughness": 0, "clods": 0}
CHART = Chart((30.0, 60.0), RADIUS_M)


@pytest.fixture(scope="module")
def sphere(tmp_path_factory):
    path = tmp_path_factory.mktemp("dems") / "sphere.tif"
    return open_stack(write_dem(path, np.zeros((18, 36)), 10.0, crs=LON_LAT))


def slopes(spec, baseline_m, largest_m):
    """Return the size of the gradient at places all over the Moon."""
    up = np.random.default_rng(0).normal(size=(3000, 3))
    up /= np.linalg.norm(up, axis=1, keepdims=True)
    east = np.cross((0, 0, 1), up)
    east *= baseline_m / RADIUS_M / np.linalg.norm(east, axis=1, keepdims=True)
    here_m, east_m, north_m = (
        relief(at, np.full(len(up), largest_m), 0.0, RADIUS_M, spec, 1).height_m
        for at in (up, up + east, up + np.cross(up, east))
    )
    return np.hypot(east_m - here_m, north_m - here_m) / baseline_m


def test_noise_has_the_stated_slope_and_no_mean():
    points = np.random.default_rng(0).uniform(0, 1000, (3, 50_000))
    here, there = np.empty((2, 50_000))
    noise_octave(points, 50_000, 1.0, np.uint64(7), here)
    noise_octave(points + np.array([[1e-4], [0], [0]]), 50_000, 1.0, np.uint64(7), there)
    assert np.sqrt(2) * (there - here).std() / 1e-4 == pytest.approx(RMS_SLOPE, rel=0.02)
    assert abs(here.mean()) < 4 * here.std() / np.sqrt(50_000)


def test_roughness_is_the_rms_slope_of_each_octave():
    spec = GroundSpec(crater_density=0, clods=0, roughness=0.05, hurst=1)
    octaves = 8  # Cells of 2 cm to 2.56 m.
    rms = np.sqrt(np.mean(slopes(spec, 0.001, 10.24) ** 2))
    assert rms == pytest.approx(0.05 * np.sqrt(octaves), rel=0.04)


@pytest.mark.parametrize(("baseline_m", "mare_deg", "upland_deg"), [(1, 3.7, 9), (10, 1.6, 5)])
def test_mean_slopes_lie_between_smooth_mare_and_upland(baseline_m, mare_deg, upland_deg):
    """The bounds are NASA SP-8023's design curves, as read from its figure 1 at second hand."""
    mean_deg = np.degrees(np.arctan(slopes(GroundSpec(), baseline_m, 250.0))).mean()
    assert mare_deg < mean_deg < upland_deg


@pytest.mark.parametrize("spec", [GroundSpec(), GroundSpec(crater_density=0, roughness=0)])
def test_relief_neither_raises_nor_lowers_the_ground(spec):
    up = Grid(CHART, 0, 0, 150, 7.3).up_body().reshape(-1, 3)
    heights_m = relief(up, np.full(len(up), 1.0), 0.0, RADIUS_M, spec, 1).height_m
    assert abs(heights_m.mean()) < 0.04 * heights_m.std()


def test_a_coarse_tile_is_a_blurred_fine_one(sphere):
    surface = Surface(sphere, GroundSpec(), 1)
    fine_m = surface.tile(Grid(CHART, 0, 0, 257, 0.25)).height_m
    coarse_m = surface.tile(Grid(CHART, 0, 0, 65, 1.0)).height_m
    # A few centimetres, or levels of detail would pop.
    assert (fine_m[::4, ::4] - coarse_m).std() < 0.04


def test_fresh_craters_are_brighter(sphere):
    surface = Surface(sphere, GroundSpec(), 1)
    craters = surface.craters(CHART.up_body(0.0, 0.0), 300, 3, reach_diameters=0)
    up = craters["centre_body_m"] / RADIUS_M
    brightness = relief(up, np.full(len(up), 4000.0), 0.0, RADIUS_M, GroundSpec(), 1).brightness
    assert (
        brightness[craters["age"] < 0.015].mean() > brightness[craters["age"] > 0.2].mean() + 0.15
    )


def test_mounds_have_their_cover_and_height(sphere):
    mounds = MoundSpec(diameter_m=5, height_per_diameter=0.1, cover=0.08)
    surface = Surface(sphere, GroundSpec(**SMOOTH, mounds=mounds), 1)
    heights_m = surface.tile(Grid(CHART, 0, 0, 600, 1.0)).height_m
    assert heights_m.min() == 0
    # About 800 mounds, a few of which overlap.
    assert (heights_m > 0).mean() == pytest.approx(1 - np.exp(-0.08), rel=0.15)
    inner_m = heights_m[1:-1, 1:-1]
    sides_m = (heights_m[:-2, 1:-1], heights_m[2:, 1:-1], heights_m[1:-1, :-2], heights_m[1:-1, 2:])
    mean_diameter_m = 5 * 4 / 3
    assert inner_m[inner_m > np.max(sides_m, axis=0)].mean() == pytest.approx(
        0.1 * mean_diameter_m, rel=0.15
    )


@pytest.mark.parametrize("bearing_deg", [0, 65, 200])
def test_dunes_have_their_wavelength_bearing_and_height(sphere, bearing_deg):
    dunes = DuneSpec(wavelength_m=12, height_m=1.5, bearing_deg=bearing_deg, at=CHART.origin)
    surface = Surface(sphere, GroundSpec(**SMOOTH, dunes=dunes), 1)
    heights_m = surface.tile(Grid(CHART, -200, -200, 400, 1.0)).height_m
    downwind = np.array((np.sin(np.radians(bearing_deg)), np.cos(np.radians(bearing_deg))))

    power = abs(np.fft.fft2(heights_m)) ** 2
    waves = np.stack(np.meshgrid(np.fft.fftfreq(400), np.fft.fftfreq(400)), axis=-1)
    main = (waves @ downwind > 0) & (np.linalg.norm(waves, axis=-1) < 1.5 / 12)
    mean_wave = np.average(waves[main], axis=0, weights=power[main])
    assert mean_wave * 12 == pytest.approx(downwind, abs=0.05)
    assert np.ptp(np.percentile(heights_m, (4, 96))) == pytest.approx(1.5, rel=0.1)
    north, east = np.gradient(heights_m)
    falls = -(east * downwind[0] + north * downwind[1])
    assert np.percentile(falls, 98) > 1.5 * np.percentile(-falls, 98)


def test_a_cached_kernel_follows_an_edit_to_one_that_it_calls(tmp_path):
    folder = tmp_path / "package" / "terrain"
    folder.mkdir(parents=True)
    shutil.copy(Path(compiled.__file__), folder)
    inner = "from package.terrain.compiled import kernel\n@kernel\ndef inner():\n    return {}\n"
    (folder / "outer.py").write_text(
        "from numba import njit\nfrom package.terrain.inner import inner\n"
        "@njit(cache=True)\ndef outer():\n    return inner()\n"
    )

    def result_and_cache_hits(value):
        (folder / "inner.py").write_text(inner.format(value))
        code = "from package.terrain.outer import outer as f; print(f(), len(f.stats.cache_hits))"
        return subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).split()

    assert result_and_cache_hits(1) == [b"1", b"0"]
    assert result_and_cache_hits(1) == [b"1", b"1"]
    assert result_and_cache_hits(22) == [b"22", b"0"]
