import numpy as np
import pytest

from immersive.errors import ImmersiveError
from immersive.geometry.plot import PLOT_NODES, plot_at
from immersive.scene.trails import seated
from immersive.terrain.ground_spec import GroundSpec
from immersive.terrain.horizon import first_hit
from immersive.terrain.soil import MOST_MARKS
from immersive.terrain.soil_marks import BOOT, MARK
from immersive.terrain.soil_tiles import STEP_M
from immersive.terrain.surface import Surface
from tests.support.dems import RADIUS_M, open_stack, up_from_degrees, up_from_polar, write_polar
from tests.support.grounds import write_sphere
from tests.support.soil import cone_m, dig

MIDDLE = PLOT_NODES // 2


@pytest.fixture(scope="module")
def slope(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slope")
    return open_stack(write_polar(folder / "slope.tif", lambda x, y: 900 + 0.1 * x, 128))


@pytest.fixture
def surface(slope):
    return Surface(slope, GroundSpec(), 3)


def plot_on(surface, x_m=20.0, y_m=-7.0):
    up = up_from_polar(x_m, y_m)
    return plot_at(up, RADIUS_M, surface.height_m(up))


def points_body_m(plot, heights_m):
    steps_m = (np.arange(PLOT_NODES) - MIDDLE) * plot.spacing_m
    points = np.stack((*np.meshgrid(steps_m, steps_m), heights_m, np.ones_like(heights_m)), -1)
    return points @ plot.body_from_plot[:3].T


def test_reshaped_ground_is_where_the_plot_says(surface):
    plot = plot_on(surface)
    heights_m = surface.soil.ground_of(plot)
    heights_m[200:240, 250:350] -= 0.1
    surface.soil.reshape(plot, 190, 240, heights_m[190:250, 240:360])

    points_m = points_body_m(plot, heights_m)[::7, ::7].reshape(-1, 3)
    radii_m = np.linalg.norm(points_m, axis=1)
    found_m = surface.heights_m(points_m / radii_m[:, None], plot.grid.spacing_m)
    assert found_m == pytest.approx(radii_m - RADIUS_M, abs=2 * STEP_M)
    assert surface.soil.ground_of(plot) == pytest.approx(heights_m, abs=STEP_M)
    assert surface.soil.version == 1


def added_m(surface, ups, spacing_m=0.0):
    return surface.heights_m(ups, spacing_m) - surface.untouched_m(ups, spacing_m)


@pytest.mark.parametrize("spacing_m", [2**-6, 2**-4, 2**-2])
def test_coarser_samples_keep_a_heaps_volume(surface, spacing_m):
    dig(surface, plot_on(surface), cone_m)
    x_m, y_m = np.meshgrid(*2 * [np.arange(-1, 1, spacing_m)])
    volume_m3 = added_m(surface, up_from_polar(20 + x_m, y_m - 7), spacing_m).sum() * spacing_m**2
    assert volume_m3 == pytest.approx(np.pi * 0.4**2 * 0.2 / 3, rel=0.01)


def test_rays_and_walkers_meet_the_dug_floor(surface):
    up = up_from_polar(20.0, -7.0)
    before_m, footing_m = surface.height_m(up), surface.footing_m(up)
    dig(surface, plot_on(surface), lambda x, y: -0.3 * (np.hypot(x, y) < 1))
    plumb_m = up * (RADIUS_M + before_m - np.arange(0, 1, 0.01))[:, None]
    assert 0.01 * first_hit(surface, plumb_m) == pytest.approx(0.3, abs=1e-3)
    assert surface.footing_m(up) == pytest.approx(footing_m - 0.3, abs=1e-3)


def test_digs_on_two_charts_add_up(tmp_path):
    surface = Surface(open_stack(write_sphere(tmp_path)), None, 0)
    west, east = (up_from_degrees(40.0, 15.0 + side * 1e-6) for side in (-1, 1))
    plots = [plot_at(up, RADIUS_M, 0.0) for up in (west, east)]
    assert plots[0].chart != plots[1].chart
    for plot in plots:
        dig(surface, plot, lambda x, y: -0.1 * (np.hypot(x, y) < 0.5))
    assert surface.height_m(west) == pytest.approx(-0.2, abs=2 * STEP_M)


def test_heights_off_the_plot_are_refused_and_unchanged_ones_change_nothing(surface):
    plot = plot_on(surface)
    heights_m = surface.soil.ground_of(plot)
    with pytest.raises(ImmersiveError, match="do not lie on the plot"):
        surface.soil.reshape(plot, 1, 0, heights_m)
    heights_m[5, 5] = np.nan
    surface.soil.reshape(plot, 0, 0, heights_m)
    assert surface.soil.empty


def test_a_full_soil_refuses_the_next_plot_before_anything_is_lost(surface, monkeypatch):
    monkeypatch.setattr("immersive.terrain.soil.MOST_TILES", 512)
    dig(surface, plot_on(surface), lambda x, y: np.full_like(x, -0.1))
    assert not surface.soil.full
    with pytest.raises(ImmersiveError, match="as much dug ground as it can"):
        surface.soil.ground_of(plot_on(surface, 30.0))


def prints_at(surface, x_m, y_m):
    """Return prints 2 cm deep that point along y."""
    marks = np.zeros(np.size(x_m), MARK)
    marks["up"] = up_from_polar(x_m, y_m)
    marks["forward"] = (up_from_polar(x_m, np.add(y_m, 1)) - marks["up"]) * RADIUS_M
    marks["length_m"], marks["width_m"], marks["depth_m"], marks["kind"] = 0.33, 0.15, 0.02, BOOT
    return marks


def test_a_print_has_a_flat_floor_and_a_rim_and_a_second_tread_deepens_nothing(surface):
    across = up_from_polar(20 + np.arange(-30, 31) * 0.01, np.full(61, -7.0))
    surface.soil.add_marks(seated(prints_at(surface, 20.0, -7.0), surface))
    once_m, floor_m = added_m(surface, across), surface.heights_m(across[25:36])
    ends_m = surface.untouched_m(up_from_polar(np.full(2, 20.0), np.array((-7.165, -6.835))), 0.06)
    assert floor_m[5] == pytest.approx(ends_m.mean() - 0.02, abs=0.003)
    assert once_m[20:23].min() > 0 and not once_m[:12].any()
    rough_m = np.ptp(np.diff(surface.untouched_m(across[25:36])))
    assert np.ptp(np.diff(floor_m)) < 1e-5 < 1e-3 < rough_m

    surface.soil.add_marks(seated(prints_at(surface, 20.001, -7.0), surface))
    assert surface.heights_m(across[25:36]) == pytest.approx(floor_m, abs=5e-4)


def test_digging_takes_a_print_away_and_a_later_one_shows(surface):
    up, plot = up_from_polar(20.0, -7.0), plot_on(surface)
    surface.soil.add_marks(seated(prints_at(surface, 20.0, -7.0), surface))
    surface.soil.reshape(plot, MIDDLE - 64, MIDDLE - 64, np.full((128, 128), -0.25))
    assert surface.height_m(up) == pytest.approx(plot.height_m - 0.25, abs=STEP_M)
    surface.soil.add_marks(seated(prints_at(surface, 20.0, -7.0), surface))
    assert surface.height_m(up) == pytest.approx(plot.height_m - 0.27, abs=0.003)


def test_past_the_limit_the_oldest_marks_go(surface):
    x_m, y_m = np.divmod(np.arange(MOST_MARKS + 2.0), 200)
    marks = prints_at(surface, x_m, y_m)
    surface.soil.add_marks(marks[:-2])
    surface.soil.add_marks(marks[-2:])
    assert len(surface.soil.marks) == MOST_MARKS
    assert list(added_m(surface, marks["up"][[0, 1, 2, -1]]) < 0) == [False, False, True, True]
