"""Which tiles the clipmap holds. Nothing here needs GL."""

from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from immersive.geometry.chart import Chart
from immersive.render.streaming import TILES, Streamer, tiles_of
from immersive.render.texels import HEIGHT_STEP_M
from immersive.terrain.soil import LastingSoil
from immersive.terrain.surface import GroundTile
from tests.support.dems import RADIUS_M

CHART = Chart((-90.0, 0.0), RADIUS_M)
TEXELS, COUNT = 4, 4
LEVELS = range(COUNT)


class Ramp:
    """A surface whose height tells where it was sampled."""

    draped = False
    soil = LastingSoil(RADIUS_M, None)

    def tile(self, grid):
        steps = np.arange(grid.count)
        x_m, y_m = (grid.x0 + steps) * grid.spacing_m, (grid.y0 + steps) * grid.spacing_m
        return GroundTile(x_m[None, :] + y_m[:, None] / 64, None)


class Textures:
    """What a GPU would hold: toroidal slots, written only by the shifts that it is handed."""

    def __init__(self):
        self.streamer = Streamer(Ramp(), TEXELS, 1.0, COUNT - 1, COUNT)
        self.close = self.streamer.close
        self.slots, self.uploads = {}, 0

    def frame(self, x_m, y_m, chart=CHART, levels=LEVELS, budget=1000):
        shifts = self.streamer.advance(chart, CHART.up_body(x_m, y_m), levels, budget)
        for shift in shifts:
            assert shift.ready
            for (column, row), texels in zip(shift.tiles, shift.result(), strict=True):
                self.slots[shift.level, column % TILES, row % TILES] = texels[0, 1, 1]
                self.uploads += 1
        return shifts

    def settle(self, *place, **options):
        for _ in range(20):
            self.frame(*place, **options)
            if not self.streamer.busy:
                return
            self.streamer.wait()
        pytest.fail("Streaming does not settle.")

    def assert_windows_are_held(self):
        for level, window in enumerate(self.streamer.windows):
            for column, row in tiles_of(window) if window else ():
                height_m = self.slots[level, column % TILES, row % TILES] * HEIGHT_STEP_M
                assert height_m == (column + row / 64) * TEXELS * 2**level


@pytest.fixture
def textures():
    with closing(Textures()) as textures:
        yield textures


strides = st.tuples(st.floats(-40, 40), st.floats(-40, 40), st.booleans(), st.integers(0, 2))


@settings(max_examples=25)
@given(st.lists(strides, min_size=1, max_size=10), st.sampled_from((1, 24, 1000)))
def test_on_any_route_windows_hold_their_own_ground_and_end_centred_on_the_eye(route, budget):
    x_m = y_m = 0.0
    with closing(Textures()) as textures:
        for dx_m, dy_m, workers_keep_up, finest in route:
            x_m, y_m = x_m + dx_m, y_m + dy_m
            textures.frame(x_m, y_m, levels=range(finest, COUNT), budget=budget)
            textures.assert_windows_are_held()
            if workers_keep_up:
                textures.streamer.wait()
        textures.settle(x_m, y_m, budget=budget)
        textures.assert_windows_are_held()
        for level, window in enumerate(textures.streamer.windows):
            eye_tiles = np.array((x_m, y_m)) / (TEXELS * 2**level)
            assert abs(np.array(window) + TILES / 2 - eye_tiles).max() <= 0.5 + 1e-9


def test_a_step_of_one_tile_makes_one_new_row_and_standing_still_makes_none(textures):
    textures.settle(0.0, -0.5)
    assert textures.uploads == COUNT * TILES**2
    textures.settle(0.1, -0.4)
    assert textures.uploads == COUNT * TILES**2
    textures.settle(0.0, TEXELS - 0.5)
    assert textures.uploads == COUNT * TILES**2 + TILES


def test_a_small_budget_delivers_one_level_a_frame_from_coarse_to_fine(textures):
    textures.frame(0.0, 0.0, budget=0)
    textures.streamer.wait()
    frames = [[shift.level for shift in textures.frame(0.0, 0.0, budget=1)] for _ in range(5)]
    assert frames == [[3], [2], [1], [0], []]


def test_levels_too_fine_for_a_high_eye_are_let_go(textures):
    textures.settle(0.0, 0.0)
    textures.settle(0.0, 0.0, levels=range(2, COUNT))
    assert [window is not None for window in textures.streamer.windows] == [False] * 2 + [True] * 2


def test_the_old_chart_is_drawn_until_the_new_one_is_whole(textures):
    other = Chart((-60.0, 0.0), RADIUS_M)
    textures.settle(0.0, 0.0)
    while textures.streamer.chart == CHART:
        assert None not in textures.streamer.windows
        shifts = textures.frame(0.0, 0.0, chart=other)
        textures.streamer.wait()
    assert [shift.level for shift in shifts] == [3, 2, 1, 0]
    assert None not in textures.streamer.windows
