"""Frusta with their margins, other views, and tracked heads."""

import math
import socket
import struct
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from displays.wall.layout import Head, Layout, Node, OtherView, Plane, Viewport, Window
from displays.wall.shots import Shot
from immersive import ImmersiveError, Simulator, check_layout
from immersive.app.layouts import layout_named
from immersive.app.wall.director import Director
from immersive.app.wall.heads import Heads
from immersive.app.wall.spans import Span
from immersive.scene.sites import scene_from
from immersive.scene.viewpoint import Viewpoint, place
from immersive.scene.world import World
from immersive.simulation.rig import window_head
from tests.app.wall.walls import joined, write_wall
from tests.support import child
from tests.support.grounds import write_sphere

VIEW = {"at": (0, 0), "look": (90, 0), "quality": "low"}


def row_of(columns, size_px, gap_px):
    """Return screens whose pixels are 1 mm, 2 m ahead, and the shots that fill them."""
    planes = []
    for column in range(columns):
        left, right = (1e-3 * (column * (size_px[0] + gap_px) + x) for x in (0, size_px[0]))
        top = 1e-3 * size_px[1]
        planes.append(Plane((left, 0.0, -2.0), (left, top, -2.0), (right, top, -2.0)))
    windows = tuple(Window((Viewport(str(i), plane),), size_px) for i, plane in enumerate(planes))
    shots = [Shot(number, plane, (0,), size_px) for number, plane in enumerate(planes)]
    return Layout("", (Node("a", windows),)), shots


@given(
    st.integers(2, 5),
    st.tuples(st.integers(8, 8000), st.integers(8, 4000)),
    st.integers(0, 90),
    st.tuples(*[st.floats(-1, 1)] * 3),
)
def test_a_margin_leaves_each_pixel_where_it_was(columns, size_px, gap_px, head_m):
    layout, shots = row_of(columns, size_px, gap_px)
    span = Span(layout, list(layout.screens()), None)
    framings = [span.framing(shot) for shot in shots]
    assert len({(each.shot.size_px, each.inset.cell_px) for each in framings}) == 1
    for shot, framing in zip(shots, framings, strict=True):
        left, right, down, up = span.eyes(framing, [Head(head_m)])[0].tangents
        pixel = np.array((right - left, up - down)) / framing.shot.size_px
        own, whole = np.reshape(framing.inset.own_px, (2, 2)), framing.inset.whole_px
        corners = (left, down) + own.cumsum(axis=0) * pixel
        true_m = np.subtract((shot.plane.lower_left_m, shot.plane.upper_right_m), head_m)
        assert corners == pytest.approx(true_m[:, :2] / -true_m[:, 2:], abs=1e-9)
        assert own[0, 0] - whole[0] == shot.screen * (size_px[0] + gap_px)
        assert whole[0] % framing.inset.cell_px == 0


def test_screens_that_share_another_view_span_its_field_together():
    layout, shots = row_of(3, (400, 300), 20)
    span = Span(layout, list(layout.screens())[1:], OtherView("chase", fov_deg=60.0))
    half = math.tan(math.radians(30))
    assert span.whole([Head((1.0, 0.0, 0.0))]).tangents[:2] == pytest.approx((-half, half))
    left, right, _, _ = span.eyes(framing := span.framing(shots[1]), [Head()])[0].tangents
    first = left + (right - left) * framing.inset.own_px[0] / framing.shot.size_px[0]
    assert first == pytest.approx(-half)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    sphere = write_sphere(tmp_path_factory.mktemp("sphere"))
    with Simulator(sphere, detail=False, surface="lambert:0.2") as simulator:
        yield simulator


def test_two_screens_share_what_a_camera_sends(plain, tmp_path):
    more = "[views.nav]\nkind = 'camera'\ncamera = 'ideal'\n[presets.nav]\nnav = ['r1c2', 'r1c3']"
    layout = write_wall(tmp_path / "wall.toml", 1, 3, (100, 100), more=more)
    view = VIEW | {"sun": (270, 20), "look": (90, -5)}
    _, left, right = plain.render_wall(layout, preset="nav", **view)
    # The square picture stands between black bars. 5° is a third of its half height.
    assert left[:, :50].max() == right[:, 50:].max() == 0
    picture = np.hstack((left[:, 50:], right[:, :50])).astype(int)
    assert picture[:32].max() == 0 and picture[36:80] == pytest.approx(0.7 * 255, rel=0.05)
    assert (picture[84:, 60:, 2] - picture[84:, 60:, 0] > 60).any(), "the histogram"


def test_a_preset_shows_the_crew_member_from_above_and_from_behind(plain, tmp_path):
    more = "[views.plan]\nkind = 'overhead'\ndistance_m = 10\nfov_deg = 90\n"
    more += "[presets.Watch]\nr1c2 = 'plan'\nr1c3 = 'chase'"
    layout = write_wall(tmp_path / "wall.toml", 1, 3, (100, 100), more=more)
    own, plan, chase = plain.render_wall(layout, preset="watch", sun=(270, 20), **VIEW)
    assert own[:48].max() == 0 < own[52:].min()
    # North is up, and a metre is 5 pixels. The suit stands 0.25 m behind the eyes.
    rows, columns = np.nonzero(plan[..., 1] < 40)
    assert rows.mean() == pytest.approx(49.5, abs=1)
    assert columns.max() == pytest.approx(
        50 + 5 * (1.85 / math.tan(math.radians(20)) - 0.25), abs=3
    )
    suit = np.nonzero(chase[..., 1] > np.median(chase[70:, :, 1]) + 30)
    assert np.mean(suit, axis=1) == pytest.approx((53, 49.5), abs=5)
    with pytest.raises(ImmersiveError, match="Use default, Watch, panorama, crew"):
        plain.render_wall(layout, preset="other", **VIEW)


def test_the_visor_tints_only_what_the_crew_member_sees(tmp_path):
    layout = write_wall(tmp_path / "wall.toml", 1, 2, (32, 18), more="[panels.r1c2]\nshows='chase'")
    with closing(World(scene_from([write_sphere(tmp_path)]), detail=False)) as world:
        state = place(world, Viewpoint(at=(0, 0), exposure=13, visor="gold")).state
        director = Director(layout_named(layout), None)
        sights = director.moment(world, state, window_head(state.rig), {}).sights
    assert [sights[name].exposure.visor for name in ("panorama", "chase")] == ["gold", "clear"]


def test_glare_crosses_the_joints_of_a_curved_wall_and_of_a_dome(plain, tmp_path):
    layout = write_wall(tmp_path / "wall.toml", 1, 2, (120, 90), more="curve_deg = 30")
    picture = joined(plain.render_wall(layout, sun=(93, 8), **VIEW), 2)[:40, :, 1].astype(int)
    steps = abs(np.diff(picture[:, 118:122], axis=1)).mean(axis=0)
    assert picture[:, 120].mean() > 30
    assert steps[1] < max(steps[0], steps[2]) + 1

    (tmp_path / "dome.toml").write_text("[[screens]]\nprojection = 'fisheye'\npixels = [180, 180]")
    (dome,) = plain.render_wall(tmp_path / "dome.toml", sun=(135, 45), exposure=19, **VIEW)
    rows, columns = np.nonzero(dome[..., 1] > 0.8 * dome.max())
    # A degree is a pixel, and forward is down.
    assert (rows.mean(), columns.mean()) == pytest.approx([89.5 + 45 * 0.5**0.5] * 2, abs=1)


def test_a_layout_is_checked_from_python(tmp_path):
    report = check_layout(write_wall(tmp_path / "wall.toml", 2, 3, (160, 90)))
    assert [screen["name"] for screen in report["screens"]][2:4] == ["r1c3", "r2c1"]
    with pytest.raises(ImmersiveError, match="Did you mean 'dome'"):
        check_layout("dom")


def test_a_tracker_moves_the_head_from_its_resting_place(tmp_path):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.bind(("127.0.0.1", 0))
        address = probe.getsockname()
    more = f"[viewer]\nposition_m = [0, 1.6, 0]\n[tracker]\nkind = 'opentrack'\nport = {address[1]}"
    layout = layout_named(write_wall(tmp_path / "wall.toml", 1, 1, (64, 36), more=more))
    with closing(Heads(layout, True)) as heads, socket.socket(type=socket.SOCK_DGRAM) as sender:
        assert heads.poll() == (Head((0.0, 1.6, 0.0)),)

        def risen():
            sender.sendto(struct.pack("<6d", 0, 25, 0, 0, 0, 0), address)
            return heads.poll()[0].position_m == pytest.approx((0, 1.85, 0))

        child.wait_until(risen, "the head to rise")
