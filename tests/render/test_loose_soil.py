"""Loose soil, dust and ghosts, on level Lambertian ground, against closed forms."""

from contextlib import closing

import numpy as np
import pytest
from msgspec.structs import replace

from displays.context import OffscreenContext
from immersive.geometry.plot import plot_at
from immersive.geometry.triples import Pose
from immersive.geometry.view import View, centred_tangents, pose_looking
from immersive.render.quality import quality_named
from immersive.scene.dig import Dig
from immersive.scene.lamps import Beam, Lamp
from immersive.scene.loose_soil import GRAIN, MAX_GRAINS, PUFF, LooseSoil
from immersive.scene.scene import Scene
from immersive.scene.tool_models import tool_prop
from immersive.scene.viewpoint import Viewpoint, place
from immersive.scene.world import World
from tests.support import dems
from tests.support.heaps import RADIUS_M, grains_within, moved

SIZE_PX = (192, 128)
SOIL = 65535
PLOT = plot_at(np.array((1.0, 0, 0)), dems.RADIUS_M, 0.0)
AXES, ORIGIN_M = PLOT.body_from_plot[:3, :3], PLOT.body_from_plot[:3, 3]
GRAVITY_M_S2 = 1.62
SLOPE, APEX_M = 0.7, 0.07
CONE = grains_within(lambda x, y, z: z < APEX_M - SLOPE * np.hypot(x, y))
SLAB = grains_within(lambda x, y, z: (np.maximum(abs(x), abs(y)) < 0.09) & (z < 0.025))
NO_GRAINS = np.zeros(0, GRAIN)
ABOVE, BESIDE = ((0, 0, 0.7), (0, 0, 0)), ((0, -0.7, 0.15), (0, 0, 0.15))


class Site:
    """Everything is given in the plot's frame."""

    def __init__(self, world, renderer):
        self.world, self.renderer = world, renderer

    def staged(self, grains, camera=ABOVE, sun=(1, 0, 1), soil=(), **changes):
        eye_m, aim_m = (ORIGIN_M + AXES @ point_m for point_m in camera)
        viewpoint = Viewpoint(at=(0, 0), sun_dir=AXES @ sun, exposure=13)
        self.world.loose_soil = LooseSoil(1, PLOT, 0.0, GRAVITY_M_S2, grains, **dict(soil))
        state = replace(place(self.world, viewpoint).state, **{"loose_version": 1, **changes})
        pose = pose_looking(eye_m, aim_m - eye_m, AXES[:, 0])
        return state, View(pose, centred_tangents(40, SIZE_PX))

    def still(self, *staging, stereo=False, **more):
        from immersive.render.still import draw_still

        state, view = self.staged(*staging, **more)
        return draw_still(self.renderer, state, view.stereo() if stereo else [view], SIZE_PX)

    def passes(self, *staging, **more):
        """Draw a live frame, and return the names of its passes."""
        state, view = self.staged(*staging, **more)
        self.renderer.timer.enabled = True
        self.renderer.draw(state, [view], SIZE_PX)
        self.renderer.timer.enabled = False
        return set(self.renderer.timer.collect_ms())


@pytest.fixture(scope="module")
def site(sphere_file):
    scene = Scene(dems=(str(sphere_file),), surface="lambert:0.2")
    with closing(World(scene, detail=False)) as world, closing(OffscreenContext()) as context:
        context.make_current()
        from immersive.render.renderer import Renderer

        with closing(Renderer(world, quality_named("low"), sizes=3)) as renderer:
            yield Site(world, renderer)


def places_m(frame):
    return np.moveaxis((frame.position - ORIGIN_M) @ AXES, -1, 0)


def scoop(at_m, ghost=False):
    pose = PLOT.body_from_plot
    pose[:3, 3] += AXES @ at_m
    return tool_prop("scoop", pose, ghost)


def puff(age_s, velocity_m_s, area_m2=1e-4):
    row = ((0, 0, 0.05), age_s, velocity_m_s, 0.04, 0.045, area_m2, 1.0, 7)
    return {"puffs": np.array([row], PUFF)}


def test_only_a_dig_runs_its_passes_and_its_first_frame_runs_them_all(site):
    own = {"soil shaping", "soil shading", "dust", "ghosts"}
    assert not own & site.passes(CONE, loose_version=0)
    dig = Dig("starting", "", Pose(tuple(ORIGIN_M), (0, 1, 0), (1, 0, 0)))
    assert own < site.passes(CONE, loose_version=0, dig=dig)
    assert not own & site.passes(CONE, loose_version=0, dig=dig)
    assert own & site.passes(CONE) == {"soil shaping", "soil shading"}
    site.passes(CONE, loose_version=0)
    assert not own & site.passes(CONE, loose_version=0)
    assert not site.renderer.objects.any


def test_a_heap_is_one_unbroken_surface_for_both_eyes(site):
    frame = site.still(CONE, stereo=True)
    x_m, y_m, z_m = places_m(frame)
    for eye in np.s_[:, : SIZE_PX[0]], np.s_[:, SIZE_PX[0] :]:
        out_m, soil = np.hypot(x_m, y_m)[eye], frame.object[eye] == SOIL
        assert soil[out_m < 0.08].all() and not soil[out_m > APEX_M / SLOPE + 2 * RADIUS_M].any()
        # The outermost centres lie about a radius under the cone, so the soil's skin is on it.
        strays_m = (z_m[eye] - APEX_M + SLOPE * out_m)[out_m < 0.08]
        assert abs(strays_m.mean()) < 0.6 * RADIUS_M
        assert strays_m.std() < 0.45 * RADIUS_M


def test_a_level_bed_is_far_smoother_than_its_spheres(site):
    x_m, y_m, z_m = places_m(site.still(SLAB))
    middle = np.maximum(abs(x_m), abs(y_m)) < 0.07
    centres_m = SLAB["position_m"]
    apart_m2 = (x_m[middle, None] - centres_m[:, 0]) ** 2 + (
        y_m[middle, None] - centres_m[:, 1]
    ) ** 2
    rises_m = np.sqrt(np.maximum(RADIUS_M**2 - apart_m2, 0))
    spheres_m = np.where(rises_m > 0, centres_m[:, 2] + rises_m, 0).max(axis=1)
    assert z_m[middle].std() < 0.3 * spheres_m.std()


def test_a_heap_casts_the_shadow_of_its_apex_and_its_far_side_is_dark(site):
    frame = site.still(moved(CONE, (0.1, 0, 0)), sun=(1, 0, 0.3))
    x_m, y_m, z_m = places_m(frame)
    dark = frame.sun < 0.5
    # Within three pixels: the top is blunt.
    assert x_m[dark & (frame.object == 0)].min() == pytest.approx(0.1 - z_m.max() / 0.3, abs=0.012)
    on_axis = (frame.object == SOIL) & (abs(y_m) < 0.01)
    assert dark[on_axis & (x_m < 0.07)].all() and dark[on_axis & (x_m > 0.12)].mean() < 0.1


def test_soil_takes_the_shadow_of_a_tool(site):
    frame = site.still(SLAB, props=(scoop((0.25, 0.06, 0.2)),), sun=(0.25, 0, 0.175))
    x_m, y_m, _ = places_m(frame)
    assert frame.radiance[np.hypot(x_m, y_m) < 0.04].max() < 0.1 * frame.radiance[5, 5, 1]


@pytest.mark.parametrize("by_lamp", [False, True])
def test_a_level_bed_is_as_bright_as_dug_ground(site, by_lamp):
    lamp = Lamp(
        tuple(ORIGIN_M + 3 * AXES[:, 2]), tuple(-AXES[:, 2]), tuple(AXES[:, 1]), Beam(spill=1.0)
    )
    lights = {"sun": (1, 0, -1), "lamps": (lamp,)} if by_lamp else {"sun": (0.3, 0, 1)}
    frame = site.still(SLAB, **lights)
    out_m = np.abs(places_m(frame)[:2]).max(axis=0)
    soil, ground = frame.radiance[out_m < 0.07].mean(), frame.radiance[out_m > 0.14].mean()
    # Digging leaves 80% of the albedo. Facets lean, and so catch up to a tenth less.
    assert ground > 0 and 0.7 < soil / ground < 0.83


def test_soil_in_a_scoop_shows_above_it_and_never_through_it(site):
    load = grains_within(lambda x, y, z: (abs(x) < 0.047) & (abs(y) < 0.055) & (z < 0.05))
    load, props = moved(load, (0, -0.06, 0.151)), (scoop((0, 0, 0.15)),)
    assert (site.still(load, props=props).object == SOIL).sum() > 2000
    from_behind_and_below = site.still(load, ((0, -0.4, 0.01), (0, -0.06, 0.17)), props=props)
    assert set(from_behind_and_below.object.ravel()) == {0, 1}


def test_a_live_shadow_leaves_with_its_soil(site):
    from OpenGL import GL

    def shaded(grains, **more):
        state, view = site.staged(grains, sun=(1, 0, 0.3), **more)
        radiance = site.renderer.draw(state, [view], SIZE_PX).radiance.read(GL.GL_RGBA, 4)[0]
        return radiance[..., 1] < 0.5 * radiance[0, -1, 1]

    state, view = site.staged(CONE, sun=(1, 0, 0.3))
    site.renderer.settle(state, [view])
    first = shaded(moved(CONE, (0.1, 0.07, 0)))
    later = shaded(moved(CONE[::-1], (0.1, -0.07, 0)))
    assert first.sum() > 1000 and later.sum() == pytest.approx(first.sum(), rel=0.15)
    assert (first & later).sum() < 0.1 * first.sum()
    assert not shaded(CONE, loose_version=0).any()


def test_grains_beyond_the_limit_are_left_out(site):
    grains = np.concatenate((moved(np.resize(CONE, MAX_GRAINS), (0, 0, -1)), CONE))
    grains["position_m"][:MAX_GRAINS, 0] = np.arange(MAX_GRAINS) * 0.011
    assert not site.still(grains).object.any()


@pytest.mark.parametrize("age_s", [0.2, 0.45])
def test_dust_flies_on_a_parabola(site, age_s):
    """It is seen against the black sky."""
    camera = (0, -0.7, 0.05), (0, 0, 0.05)
    frame = site.still(NO_GRAINS, camera, soil=puff(age_s, (0.3, 0, 0.55)))
    light = frame.radiance[: SIZE_PX[1] // 2 - 2, :, 1]
    row, column = (np.average(each + 0.5, weights=light) for each in np.indices(light.shape))
    pixel_m = 2 * 0.7 * np.tan(np.radians(20)) / SIZE_PX[0]
    flown_m = (column - SIZE_PX[0] / 2) * pixel_m, (SIZE_PX[1] / 2 - row) * pixel_m
    expected_m = 0.3 * age_s, 0.55 * age_s - GRAVITY_M_S2 * age_s**2 / 2
    assert flown_m == pytest.approx(expected_m, abs=0.004)


def test_dust_that_has_come_down_is_gone(site):
    bare = site.still(NO_GRAINS, BESIDE).radiance
    assert (site.still(NO_GRAINS, BESIDE, soil=puff(0.8, (0, 0, 0.55))).radiance == bare).all()


def test_dust_in_a_shadow_is_dark_and_hides_its_own_area(site):
    shade = {"props": (scoop((0.3, 0.06, 0.42)),), "sun": (1, 0, 1)}
    bare = site.still(NO_GRAINS, **shade).radiance[..., 1]
    hidden_m2 = []
    for props in shade["props"], ():
        frame = site.still(NO_GRAINS, soil=puff(0.2, (0, 0, 0.55), 4e-5), props=props)
        pixel_m = 2 * (0.7 - 0.128) * np.tan(np.radians(20)) / SIZE_PX[0]
        middle = np.s_[44:84, 76:116]
        hidden_m2.append((1 - frame.radiance[..., 1][middle] / bare[middle]).sum() * pixel_m**2)
    # Specks overlap, and even in shadow the ground lights them.
    assert 0.6 < hidden_m2[0] / 4e-5 < 1.05
    assert hidden_m2[1] < 0.7 * hidden_m2[0]


def test_a_ghost_is_outlined_where_the_tool_would_be_even_under_the_ground(site):
    bare = site.still(NO_GRAINS)
    ghostly = site.still(NO_GRAINS, props=(scoop((0, 0.06, 0.01), ghost=True),))
    solid = site.still(NO_GRAINS, props=(scoop((0, 0.06, 0.01)),)).object == 1
    buried = site.still(NO_GRAINS, props=(scoop((0, 0.06, -0.2), ghost=True),))
    painted, sunk = (
        frame.image[..., 2].astype(int) - frame.image[..., 0] > 8 for frame in (ghostly, buried)
    )
    assert painted[solid].mean() > 0.99 and painted.sum() < 1.25 * solid.sum()
    assert sunk.sum() > 0.4 * solid.sum()
    assert (ghostly.radiance == bare.radiance).all() and not ghostly.object.any()
    assert (site.still(NO_GRAINS).image == bare.image).all()
