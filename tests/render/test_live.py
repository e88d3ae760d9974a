"""The frame loop's path, which never waits, against the settled one."""

from contextlib import closing

import numpy as np
import pytest

from displays.context import OffscreenContext
from immersive.geometry.view import View, centred_tangents
from immersive.render.quality import quality_named
from immersive.scene.sites import scene_from
from immersive.scene.viewpoint import Viewpoint, place
from immersive.scene.world import World
from immersive.terrain.dem_spec import DemSpec
from tests.support.dems import RADIUS_M, up_from_polar
from tests.support.grounds import POLE, hills_m

SIZE_PX = (96, 64)


@pytest.fixture(scope="module")
def world(hill_files):
    with closing(World(scene_from(hill_files, DemSpec("")), detail=False)) as world:
        yield world


@pytest.fixture
def new_renderer(world):
    with closing(OffscreenContext()) as context:
        context.make_current()
        from immersive.render.renderer import Renderer  # PyOpenGL binds to the context's platform.

        yield lambda: closing(Renderer(world, quality_named("low")))


def scene_at(world, y_m, sun_deg):
    eye_m = up_from_polar(3, y_m) * (RADIUS_M + hills_m(3, y_m) + 25)
    viewpoint = Viewpoint(at=POLE, eye=eye_m, look=(20, -20), sun=(100, sun_deg), exposure=12)
    placement = place(world, viewpoint)
    return placement.state, [View(placement.body_from_camera, centred_tangents(80, SIZE_PX))]


def settled_picture(new_renderer, scene):
    with new_renderer() as renderer:
        renderer.settle(*scene)
        return renderer.draw(*scene, SIZE_PX).image()


def test_live_frames_converge_on_the_settled_picture_after_a_walk_and_a_change_of_sun(
    world, new_renderer
):
    end = scene_at(world, 400, 6)
    expected = settled_picture(new_renderer, end)
    assert 0.2 < np.mean(expected > 30) < 0.9  # There are lights and shadows to get wrong.
    with new_renderer() as renderer:
        first = renderer.draw(*scene_at(world, 10, 30), SIZE_PX).image()
        assert not np.array_equal(first, expected)
        for y_m in range(10, 400, 30):
            renderer.draw(*scene_at(world, y_m, 30), SIZE_PX)
            renderer.ground.clipmap.streamer.wait()
        # The sweep in hand, then a whole new one, each within the frame's budget of tiles.
        for _ in range(8 * 64 * renderer.ground.clipmap.count // renderer.quality.skyline_tiles):
            picture = renderer.draw(*end, SIZE_PX).image()
            if np.array_equal(picture, expected):
                break
            renderer.ground.clipmap.streamer.wait()
    np.testing.assert_array_equal(picture, expected)


def test_the_first_frame_after_a_jump_in_time_has_the_new_shadows(world, new_renderer):
    end = scene_at(world, 400, 6)
    with new_renderer() as renderer:
        renderer.settle(*scene_at(world, 400, 30))
        first = renderer.draw(*end, SIZE_PX).image()
        renderer.settle(*end)
        np.testing.assert_array_equal(first, renderer.draw(*end, SIZE_PX).image())


def test_the_ground_has_no_holes_while_streaming_lags_behind_a_fast_eye(world, new_renderer):
    from OpenGL import GL

    with new_renderer() as renderer:
        renderer.settle(*scene_at(world, 10, 30))
        for y_m in range(10, 3000, 150):
            target = renderer.draw(*scene_at(world, y_m, 30), SIZE_PX)
            ground = target.depth.read(GL.GL_RED, 1)[0, ..., 0] > 0
            assert ground[-1].all()
            assert np.array_equal(ground, np.maximum.accumulate(ground))


def test_a_camera_far_from_the_viewer_shows_the_ground_beneath_it(world, new_renderer):
    from OpenGL import GL

    eye_m = up_from_polar(3, 310) * (RADIUS_M + hills_m(3, 310) + 20)
    pose = place(world, Viewpoint(at=POLE, eye=eye_m, look=(0, -89))).body_from_camera
    with new_renderer() as renderer:
        state, views = scene_at(world, 10, 30)
        renderer.settle(state, views)
        renderer.draw(state, views, SIZE_PX)
        target = renderer.draw_camera(state, View(pose, centred_tangents(70, SIZE_PX)), SIZE_PX)
        assert target.depth.read(GL.GL_RED, 1).all()
