"""Rocks and models, and their shadows, against Embree."""

from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest
from msgspec.structs import replace

from displays.context import OffscreenContext
from immersive.geometry.view import View, centred_tangents
from immersive.render.quality import quality_named
from immersive.scene.fixtures import ModelSpec
from immersive.scene.scene import Scene
from immersive.scene.viewpoint import Viewpoint, place
from immersive.scene.world import World
from immersive.terrain.ground_spec import GroundSpec
from immersive.terrain.rock_spec import RockSpec
from tests.support.dems import RADIUS_M
from tests.support.embree import Trace, overlap
from tests.support.grounds import SUN_RADIUS_RAD

SIZE_PX = (480, 270)
CLIPMAP_SETTINGS = (
    "tile_texels",
    "patch_cells",
    "near_steps",
    "tile_probes",
    "bounce_bearings",
    "bounce_rise",
)
FIRST_ROCK = 1 << 16
# At 0 N, 0 E, x is up, y east and z north.
DEG_PER_M = np.degrees(1 / RADIUS_M)


def model(name, east_m, north_m, heading_deg):
    return ModelSpec(name, (north_m * DEG_PER_M, east_m * DEG_PER_M), heading_deg)


@pytest.fixture(scope="module")
def site(sphere_file):
    """Level ground, so that every shadow is an object's."""
    scene = Scene(
        dems=(str(sphere_file),),
        surface="lambert:0.2",
        ground=GroundSpec(crater_density=0, roughness=0, clods=0),
        rocks=RockSpec(density=0.01, exponent=1.8, min_diameter_m=0.08, max_diameter_m=1.0),
        models=(model("rover", 2, 7, 70), model("suit", -1.5, 4, 150), model("lander", 14, 24, 0)),
    )
    with (
        closing(World(scene, detail=True)) as world,
        closing(OffscreenContext()) as context,
        pytest.MonkeyPatch.context() as patch,
    ):
        context.make_current()
        from immersive.render.renderer import Renderer
        from immersive.render.still import draw_still

        # NVIDIA's wide work groups, which no other test would reach.
        patch.setattr("immersive.render.gl.driver.Driver.shading_blocks", 4)

        def view_of(look=(0, -20), sun=(100, 8), **more):
            placement = place(world, Viewpoint(at=(0, 0), look=look, sun=sun, exposure=13, **more))
            tangents = centred_tangents(70, SIZE_PX)
            return placement.state, [View(placement.body_from_camera, tangents)]

        state, views = view_of()
        # Level ground needs no more than the coarsest clipmap, which settles much sooner.
        coarse = {name: getattr(quality_named("low"), name) for name in CLIPMAP_SETTINGS}
        quality = replace(quality_named("medium"), still_samples=1, **coarse)
        with closing(Renderer(world, quality)) as renderer:
            yield SimpleNamespace(
                world=world,
                renderer=renderer,
                view_of=view_of,
                still=lambda state, views: draw_still(renderer, state, views, SIZE_PX),
                trace=Trace(world, state.props, views[0].eye_body_m, 80),
            )


def pages_drawn(site, state, views):
    site.renderer.draw(state, views, (160, 90))
    return site.renderer.objects.pages.counts()


@pytest.mark.parametrize("sun", [(100, 8), (20, 2), (230, 50)])
def test_shadows_on_the_ground_are_those_that_embree_traces(site, sun):
    state, views = site.view_of(sun=sun)
    frame = site.still(state, views)
    ground = (frame.object == 0) & (frame.range < 50)
    traced = site.trace.sun_share(frame.position[ground], np.array(state.sun_body))
    assert 0.02 < np.mean(traced <= 0.5) < 0.8
    assert overlap(frame.sun[ground] <= 0.5, traced <= 0.5) >= 0.9


def test_objects_are_where_embree_finds_them_and_shade_themselves_alike(site):
    state, views = site.view_of()
    frame = site.still(state, views)
    assert {1, 2, 3} < set(frame.object.ravel()) and (frame.object >= FIRST_ROCK).mean() > 0.005
    near = frame.range < 50
    ranges_m = site.trace.first_hits_m(frame.position[near])
    drawn = frame.object[near] > 0
    assert overlap(drawn, ranges_m < frame.range[near] * 1.01) > 0.95
    assert np.median(abs(ranges_m - frame.range[near])[drawn]) < 1e-3

    # Rays leave from Embree's own hits, a millimetre toward the eye.
    both = drawn & np.isfinite(ranges_m)
    rays = (frame.position[near][both] - site.trace.eye_m) / frame.range[near][both, None]
    hits_m = site.trace.eye_m + rays * (ranges_m[both, None] - 1e-3)
    traced = site.trace.sun_share(hits_m, np.array(state.sun_body))
    assert overlap(frame.sun[near][both] <= 0.5, traced <= 0.5) >= 0.85


def test_a_shadow_is_sharp_at_its_caster_and_as_soft_as_the_sun_is_wide_far_from_it(site):
    # Along a Sun 5° high, the top of the lander is 80 m from the end of its shadow.
    state, _ = site.view_of(sun=(90, 5))
    sun = np.array(state.sun_body)
    for west_m in 8, 40:
        at = (24 * DEG_PER_M, (14 - west_m) * DEG_PER_M)
        placement = place(site.world, Viewpoint(at=at, height=5, look=(90, -90), sun_dir=sun))
        frame = site.still(placement.state, [View(placement.body_from_camera, (-1, 1, -0.5, 0.5))])
        ground = frame.object == 0
        drawn, traced = frame.sun[ground], site.trace.sun_share(frame.position[ground], sun)
        assert abs(drawn - traced).mean() < 0.04
        # How much lies in penumbra, which is 2 x SUN_RADIUS_RAD x the distance wide.
        assert west_m * SUN_RADIUS_RAD > 0.03
        assert np.mean(drawn * (1 - drawn)) == pytest.approx(
            np.mean(traced * (1 - traced)), rel=0.35
        )


def test_a_still_scene_redraws_no_pages_and_a_turned_head_only_new_ones(site):
    state, views = site.view_of()
    site.renderer.settle(state, views)
    first = pages_drawn(site, state, views)
    assert first.drawn == first.wanted > 50 and first.refused == 0
    assert pages_drawn(site, state, views) == (first.wanted, 0, 0)
    turned = pages_drawn(site, *site.view_of(look=(10, -20)))
    assert 0 < turned.drawn < turned.wanted / 4
    assert pages_drawn(site, state, views).drawn == 0


def moved(state, north_m):
    rover, *others = state.props
    x, y, z = rover.origin_body_m
    return replace(state, props=(replace(rover, origin_body_m=(x, y, z + north_m)), *others))


def test_a_moving_rover_redraws_only_the_pages_that_it_touches_and_leaves_no_trail(site):
    state, views = site.view_of(sun=(100, 30))
    site.renderer.settle(state, views)
    wanted = pages_drawn(site, state, views).wanted
    for step in range(1, 4):
        assert 0 < pages_drawn(site, moved(state, 0.5 * step), views).drawn < wanted / 2
    end = moved(state, 1.5)
    assert pages_drawn(site, end, views).drawn == 0
    cached = site.renderer.draw(end, views, (160, 90)).image().astype(int)
    site.renderer.objects.pages.forget()
    assert abs(site.renderer.draw(end, views, (160, 90)).image() - cached).max() <= 5

    # Behind the viewer, with its shadow, it touches no page that is wanted.
    pages_drawn(site, moved(state, -60), views)
    assert pages_drawn(site, moved(state, -61), views).drawn <= 0.05 * wanted


def test_both_eyes_share_their_pages(site):
    state, (view,) = site.view_of()
    site.renderer.settle(state, [view])
    one = pages_drawn(site, state, [view]).wanted
    assert pages_drawn(site, state, view.stereo()).wanted < 1.15 * one


def test_a_deleted_rock_takes_its_shadow_with_it_and_comes_back_with_it(site):
    state, views = site.view_of()
    frame = site.still(state, views)
    rocks = site.world.rocks.near(np.array((1.0, 0, 0)), 15)
    labels = FIRST_ROCK + rocks["id"] % (2**32 - FIRST_ROCK)
    largest = np.argmax([(frame.object == label).sum() for label in labels])
    without = replace(state, rock_edits=state.rock_edits.without(int(rocks["id"][largest])))
    before, after, again = (
        site.renderer.draw(each, views, SIZE_PX).image().astype(int)
        for each in (state, without, state)
    )
    brighter = (after - before)[..., 1] > 40
    assert (brighter & (frame.object == 0)).sum() > 20
    assert labels[largest] not in site.still(without, views).object
    assert np.array_equal(again, before)


def test_live_edges_match_a_picture_of_many_samples_better_than_one_of_one(site):
    state, views = site.view_of(look=(0, -5), sun=(170, 20))
    site.renderer.settle(state, views)
    live = site.renderer.draw(state, views, SIZE_PX).image()[..., 1] / 255
    single = site.still(state, views).image[..., 1] / 255
    large = site.renderer.draw(state, views, (3 * SIZE_PX[0], 3 * SIZE_PX[1])).image()[..., 1] / 255
    many = ((large**2.2).reshape(SIZE_PX[1], 3, SIZE_PX[0], 3).mean(axis=(1, 3))) ** (1 / 2.2)
    edges = abs(single - many) > 0.1
    assert edges.sum() > 500
    assert abs(live - many)[edges].mean() < 0.5 * abs(single - many)[edges].mean()


def test_the_debug_view_paints_cascades_in_different_hues(site):
    state, views = site.view_of()
    site.renderer.settle(state, views)
    for _ in range(2):
        painted = site.renderer.draw(replace(state, shows_pages=True), views, SIZE_PX).image()
    strongest = painted[np.ptp(painted, axis=-1) > 40].argmax(axis=-1)
    assert np.bincount(strongest, minlength=3).min() > 1000


def test_savings_leave_the_fovea_as_it_is_and_the_rest_much_alike(site):
    from immersive.render.savings import LENS_BANDS, Savings

    (state, views), size_px = site.view_of(), (331, 193)
    site.renderer.settle(state, views)
    spans = ((0.1, 0.9),) * (LENS_BANDS // 2) + ((0.0, 0.8),) * (LENS_BANDS // 2)
    *_, whole, saved = (
        site.renderer.draw(state, views, size_px, savings=each).image()[..., 1].astype(int)
        for each in (Savings(), Savings(), Savings((spans,), fovea_deg=10))
    )
    assert not saved[100:, :32].any() and not saved[:95, 266:].any() and whole[100:, :32].any()
    assert np.abs(whole - saved)[65:130, 135:195].max() <= 1
    outer = np.s_[130:192, 40:120]
    assert np.abs(np.diff(saved[outer])).mean() < np.abs(np.diff(whole[outer])).mean()
    assert 0 < np.abs(whole - saved)[outer].mean() < 0.2 * whole[outer].mean()
    assert saved[outer].mean() == pytest.approx(whole[outer].mean(), rel=0.04)
