"""Changed ground, as a renderer that is already running shows it."""

from contextlib import closing

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from displays.context import OffscreenContext
from immersive.geometry.chart import Chart
from immersive.geometry.view import View, centred_tangents
from immersive.render.quality import quality_named
from immersive.render.soil_patches import SoilPatcher
from immersive.render.streaming import TILES, Streamer
from immersive.render.texels import BLOCK_TEXELS
from immersive.scene.scene import read_scene
from immersive.scene.trails import Gait
from immersive.scene.viewpoint import Viewpoint, place
from immersive.scene.world import World
from immersive.terrain import soil_tiles
from immersive.terrain.rock_edits import PlacedRock, RockEdits
from immersive.terrain.soil_marks import press
from immersive.terrain.soil_pages import all_keys, page_of, take_page
from tests.app.landmark import east_north_up_m, place_deg, write_yard
from tests.support.dems import RADIUS_M
from tests.support.soil import cone_m, dig, yard_plot, yard_up

SIZE_PX = (128, 96)
SUN_DEG = 5.0


@pytest.fixture(scope="module")
def yard(tmp_path_factory):
    with closing(World(read_scene(write_yard(tmp_path_factory.mktemp("yard"))), True)) as world:
        yield world


def walk(world, start_m, end_m):
    gait = Gait(world.surface, tuple(yard_up(*start_m)))
    world.soil.add_marks(gait.to(tuple(yard_up(*end_m))))


class Held:
    """What a GPU would hold of two levels, on a chart that is turned against the soil's."""

    CHART, LEVELS = Chart((30.0, 30.0), RADIUS_M), range(2)

    def __init__(self, surface):
        self.streamer = Streamer(surface, BLOCK_TEXELS, 2**-6, 1, 2)
        self.patcher = SoilPatcher(surface, self.streamer, BLOCK_TEXELS, 2**-6, 8)
        self.slots = {}

    def close(self):
        self.streamer.close()
        self.patcher.close()

    def frame(self, east_m):
        self.streamer.wait()
        self.patcher.wait()
        shifts = self.streamer.advance(self.CHART, yard_up(east_m, 0), self.LEVELS, 1000)
        squares = [
            ((*tile, shift.level), texels)
            for shift in shifts
            for tile, texels in zip(shift.tiles, shift.result(), strict=True)
        ]
        if (patch := self.patcher.advance(shifts, yard_up(1e6, 0))) is not None:
            squares += zip(patch.blocks[:, :3].tolist(), patch.texels, strict=True)
        for (column, row, level), texels in squares:
            self.slots[level, column % TILES, row % TILES] = texels.tobytes()

    def settled(self, east_m):
        self.frame(east_m)
        while self.streamer.busy or self.patcher.busy:
            self.frame(east_m)
        return self.slots


@settings(max_examples=8)
@given(st.lists(st.tuples(st.sampled_from("ddwwc"), st.integers(-9, 9)), min_size=3, max_size=6))
def test_patched_tiles_are_those_that_would_be_made_anew(yard, events):
    yard.soil.clear()
    with closing(Held(yard.surface)) as live, closing(Held(yard.surface)) as fresh:
        live.settled(0.0)
        for kind, where in events:
            live.frame(0.07 * where)
            live.streamer.wait()  # The new tiles are made, and miss what comes next.
            if kind == "d":
                yard.soil.reshape(yard_plot(), 250, 240 + 9 * where, np.full((9, 30), 0.01 * where))
            elif kind == "w":
                walk(yard, (0.1 * where, -0.7), (0.0, 0.8))
            else:
                yard.soil.clear()
            live.frame(0.07 * where)
        assert live.settled(0.1) == fresh.settled(0.1)


def test_warming_up_compiles_all_that_a_frame_will_need(yard):
    with closing(Held(yard.surface)) as held:
        held.settled(0.0)
        yard.surface.height_m(yard_up(0, 0))  # As placing a viewer does.
        heights_m = yard.soil.ground_of(plot := yard_plot()) - 0.02  # A worker does this.
        yard.soil.warm_up()
        held.patcher.warm_up()
        with numba.core.event.install_recorder("numba:compiler_lock") as loading:
            yard.soil.reshape(
                plot, np.int32(250), 240, heights_m.astype("f4")[250:270:2, 240:260].T
            )
            walk(yard, (0.0, -0.7), (0.0, 0.8))
            yard.surface.soil.dug_m(np.array([yard_up(0, 0)] * 3)[::2], 0.25)
            for key in all_keys(yard.soil):
                take_page(yard.soil, key, page_of(yard.soil, key))
            held.settled(0.5)
    assert not loading.buffer
    # Or else an earlier test has compiled what warming up does not.
    for kernel in soil_tiles.cut, soil_tiles.put, soil_tiles.exchange, soil_tiles.dug_at, press:
        assert len(kernel.signatures) == 1


class Running:
    """A renderer that has settled on untouched ground, and then draws only live frames."""

    def __init__(self, renderer, edits=None, fov_deg=90, **viewpoint):
        renderer.world.soil.clear()
        viewpoint = Viewpoint(look=(0, -90), exposure=12, **viewpoint)
        placement = place(renderer.world, viewpoint, edits or RockEdits())
        self.renderer, self.state = renderer, placement.state
        self.views = [View(placement.body_from_camera, centred_tangents(fov_deg, SIZE_PX))]
        renderer.settle(self.state, self.views)

    def frames(self, count):
        """Return the last frame's green radiance, and where its pixels meet the plain."""
        from OpenGL import GL

        for _ in range(count):
            self.renderer.ground.clipmap.patcher.wait()
            self.target = target = self.renderer.draw(self.state, self.views, SIZE_PX, True)
        eye_m, rays = self.views[0].eye_body_m, self.views[0].rays_body(SIZE_PX)
        on_plain_m = eye_m + rays * ((RADIUS_M - eye_m[0]) / rays[..., :1])
        return target.radiance.read(GL.GL_RGBA, 4)[0], east_north_up_m(on_plain_m)


@pytest.fixture(scope="module")
def renderer(yard):
    with closing(OffscreenContext()) as context:
        context.make_current()
        from immersive.render.renderer import Renderer  # PyOpenGL binds to the context's platform.

        quality = quality_named("low")
        with closing(Renderer(yard, quality)) as renderer:
            yield renderer


def test_a_new_heap_casts_a_shadow_of_its_height_over_the_suns_tangent(yard, renderer):
    running = Running(renderer, at=place_deg(-1.1, 0), height=1.7, sun=(90, SUN_DEG))
    before, points_m = running.frames(1)
    tiles = renderer.ground.clipmap.tiles_uploaded
    # A ridge rather than a point, so that the shadow's end is wider than a pixel.
    dig(yard.surface, yard_plot(), lambda x, y: np.minimum(cone_m(x, 0.3 * y), 0.15))
    after, _ = running.frames(40)
    row = SIZE_PX[1] // 2
    shaded_m = points_m[row, after[row, :, 1] < 0.5 * before[row, :, 1], 0]
    expected_m = -0.1 - 0.15 / np.tan(np.radians(SUN_DEG))
    assert shaded_m.min() == pytest.approx(expected_m, abs=0.1)  # Its texels are 6 cm wide.
    assert renderer.ground.clipmap.tiles_uploaded == tiles

    renderer.settle(running.state, running.views)
    assert np.mean(abs(running.frames(1)[0] - after) > 0.1 * before.mean(axis=(0, 1))) < 0.005


def test_a_print_shows_its_ribs_and_takes_a_pebble_with_it(yard, renderer):
    walk(yard, (0.13, -0.6), (0.13, 0.1))
    marks = yard.soil.marks[-1:].copy()
    east_m, north_m, _ = east_north_up_m(marks["up"][0] * RADIUS_M)
    at = place_deg(east_m, north_m)
    edits = RockEdits(placed=(PlacedRock(*at, 0.04),))
    running = Running(renderer, edits, 40, at=at, height=0.4, sun=(0, 30))
    assert (running.frames(1)[0][..., 3] > 1.5).any()  # An object's pixels.
    yard.soil.add_marks(marks)
    radiance, points_m = running.frames(4)
    assert not (radiance[..., 3] > 1.5).any()

    along_m = (points_m[..., :2] - (east_m, north_m)) @ marks["forward"][0, 1:]
    sole = np.hypot(points_m[..., 0] - east_m, 0.4 * along_m) < 0.04
    light, pitches_m = radiance[sole, 1] / radiance[sole, 1].mean() - 1, np.arange(15, 60) / 1000
    waves = abs(np.exp(2j * np.pi * along_m[sole] / pitches_m[:, None]) @ light) / len(light)
    assert pitches_m[waves.argmax()] == pytest.approx(0.031, abs=0.003) and waves.max() > 0.1


def test_a_stone_that_is_trodden_on_sinks_and_comes_back_with_the_ground(yard, renderer):
    from OpenGL import GL

    from immersive.render.views import NEAR_M

    edits = RockEdits(placed=(PlacedRock(*place_deg(0.13, 0.0), 0.1, burial=0.0),))
    running = Running(renderer, edits, 20, at=place_deg(0.13, 0.0), height=1.0, sun=(0, 30))

    def top_m():
        running.frames(4)
        return 1.0 - NEAR_M / running.target.coarse_depth.read(GL.GL_RED, 1).max()

    before_m = top_m()
    walk(yard, (0.0, -0.6), (0.0, 0.1))
    assert top_m() == pytest.approx(before_m - 0.02, abs=0.002)
    yard.soil.clear()
    renderer.settle(running.state, running.views)
    assert top_m() == pytest.approx(before_m, abs=1e-4)
