import numpy as np
import pytest

from immersive.geometry.plot import PLOT_NODES, plot_at
from immersive.terrain.ground_spec import GroundSpec
from immersive.terrain.soil_tiles import STEP_M
from immersive.terrain.surface import Surface
from tests.support.dems import RADIUS_M, open_stack, up_from_polar, write_polar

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
