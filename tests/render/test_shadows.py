"""Terrain shadows against closed forms. At low quality, `sun` is the GPU's own work."""

import numpy as np
import pytest

from immersive import Simulator
from tests.support.dems import RADIUS_M, up_from_polar
from tests.support.grounds import POLE, RIDGE, WALL, disc_share, polar_xy_m

WALL_SUN_DEG = 5.7  # The middle of the penumbra then lies at the pole.
RIDGE_DEG = float(np.degrees(RIDGE.skyline_rad(up_from_polar(0, 0) * (RADIUS_M + RIDGE.floor_m))))
SMALL = {"size": (64, 64), "quality": "low"}


def simulator_of(ground, tmp_path_factory):
    files = ground.write(tmp_path_factory.mktemp("ground"))
    return Simulator(*files, detail=False, surface="lambert:0.2")


@pytest.fixture(scope="module")
def wall(tmp_path_factory):
    with simulator_of(WALL, tmp_path_factory) as simulator:
        yield simulator


@pytest.fixture(scope="module")
def ridge(tmp_path_factory):
    with simulator_of(RIDGE, tmp_path_factory) as simulator:
        yield simulator


@pytest.mark.parametrize(
    ("height_m", "look"),
    [(2, (0, -20)), (2, (180, -20)), (60, (0, -90))],
    ids=["facing the wall", "wall behind", "from above"],
)
def test_the_penumbra_behind_a_wall_is_a_disc_rising_over_an_edge(wall, height_m, look):
    frame = wall.render(at=POLE, height=height_m, look=look, sun=(0, WALL_SUN_DEG), **SMALL)
    floor = frame.range < 100
    expected = WALL.sun_share(frame.position[floor], WALL_SUN_DEG)
    assert np.ptp(expected) > 0.4
    assert abs(frame.sun[floor] - expected).max() < 0.05


def test_the_light_in_a_penumbra_follows_the_share_of_the_disc(wall):
    frame = wall.render(at=POLE, height=60, look=(0, -90), sun=(0, WALL_SUN_DEG), **SMALL)
    full = 0.2 / np.pi * 1361 * np.sin(np.radians(WALL_SUN_DEG))
    expected = WALL.sun_share(frame.position, WALL_SUN_DEG)
    # A darkened limb would move the curve by up to 0.03.
    assert abs(frame.radiance[..., 1] / full - expected).max() < 0.08


# From 2 km, low quality's texels are 32 m wide and blunt this wall's crest by a third.
@pytest.mark.parametrize(
    ("height_m", "quality"), [(2, "low"), (11, "low"), (63, "low"), (350, "low"), (2000, "medium")]
)
@pytest.mark.usefixtures("unbounced")
def test_a_shadowed_point_stays_dark_and_a_lit_one_lit_as_the_eye_climbs(wall, height_m, quality):
    eye_m = up_from_polar(0, 0) * (RADIUS_M + height_m)
    for y_m, expected in (150, 0), (-150, 1):
        point_m = up_from_polar(0, y_m) * RADIUS_M
        view = {"eye": eye_m, "target": point_m, "size": (9, 9), "quality": quality}
        frame = wall.render(sun=(0, WALL_SUN_DEG), at=POLE, **view)
        assert polar_xy_m(frame.position[4, 4])[1] == pytest.approx(y_m, abs=2)
        assert frame.sun[4, 4] == expected


@pytest.mark.parametrize(("above_crest_deg", "expected"), [(-0.4, 0), (0.3, 1)])
def test_a_ridge_200_km_behind_the_viewer_shades_the_ground_at_the_feet(
    ridge, above_crest_deg, expected
):
    sun_deg = RIDGE_DEG + above_crest_deg
    assert sun_deg > 0.5  # Without the ridge the whole disc would show.
    frame = ridge.render(at=POLE, height=2, look=(180, -60), sun=(0, sun_deg), **SMALL)
    assert (frame.sun == expected).all()


def test_the_penumbra_of_a_ridge_200_km_away_is_tens_of_kilometres_wide(ridge, unbounced):
    view = {"at": POLE, "height": 60e3, "look": (0, -90), "fov": 2, "size": (2, 64)}
    frame = ridge.render(sun=(0, RIDGE_DEG), quality="high", **view)
    expected = RIDGE.sun_share(frame.position, RIDGE_DEG)
    assert np.ptp(expected) > 0.6
    # Texels there are 512 m wide. Half of one takes 96 m off this sharp crest: 0.066 of the disc.
    assert abs(frame.sun - expected).max() < 0.07


def test_the_terminator_of_a_sphere_is_where_the_disc_meets_the_horizontal(sphere):
    frame = sphere.render(at=POLE, height=20e3, look=(0, -90), sun=(0, 0), **SMALL)
    expected = disc_share(np.arcsin(frame.position[..., 0] / RADIUS_M))
    assert expected.min() == 0 and expected.max() == 1
    assert abs(frame.sun - expected).max() < 0.05
