"""Bytes packed by hand, and rotations checked against plain matrices."""

import math
import re

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from devices.tracking import TrackerSettings, dtrack, opentrack, vrpn
from devices.tracking.poses import UPRIGHT, Pose, from_angles
from devices.tracking.tracker import in_room
from displays.wall.layout import Tracker
from displays.wall.shots import rotation
from tests.support import tracker_bytes as wire
from tests.support.tracker_bytes import about

ANGLE = st.floats(-180, 180) | st.sampled_from([-180, -90, 0, 90, 180])
ANGLES = st.tuples(ANGLE, ANGLE, ANGLE)
PLACE = st.tuples(*[st.floats(-9, 9)] * 3)
HALF = math.sqrt(0.5)
CONVERSATION = (
    wire.vrpn_opening()
    + wire.vrpn_pose((1, 2, 3), (0, HALF, 0, HALF))
    + wire.vrpn_pose((9, 9, 9), sensor=1)
    + wire.vrpn_pose((9, 9, 9), sender=4)
    + wire.vrpn_pose((9, 9, 9), kind=10)
    + wire.vrpn_message(0, -3, b"127.0.0.1\0")
    + wire.vrpn_pose((4, 5, 6))
)


def head_matrix(yaw_deg, pitch_deg, roll_deg):
    return about(1, -yaw_deg) @ about(0, pitch_deg) @ about(2, -roll_deg)


def test_settings_are_the_layouts():
    def fields(kind):
        return [(each.name, each.type, each.default) for each in msgspec.structs.fields(kind)]

    assert fields(TrackerSettings) == fields(Tracker)


@given(st.integers(1, len(CONVERSATION)))
def test_vrpn_reads_its_own_sensor_however_the_stream_is_cut(size):
    stream, starts = vrpn.Stream("Tracker0", 0), range(0, len(CONVERSATION), size)
    reports = [report for at in starts for report in stream.feed(CONVERSATION[at : at + size])]
    first, second = map(vrpn.parse, reports)
    assert first.position_m == (1, 2, 3) and second == ((4, 5, 6), UPRIGHT)
    assert first.orientation == pytest.approx((0, HALF, 0, HALF))
    assert stream.others == {("Tracker0", 1), ("Wand0", 0)}


@pytest.mark.parametrize(
    "data",
    [
        b"SSH-2.0",
        b"vrpn: ver. 06.04  0",
        wire.COOKIE + bytes(24),
        wire.COOKIE + b"\xff" * 24,
        wire.COOKIE + b"".join(wire.vrpn_name(-1, n, b"a") for n in range(vrpn.MAX_NAMES + 1)),
    ],
    ids=["other", "old", "short", "long", "names"],
)
def test_a_stream_that_cannot_be_followed_is_given_up_at_once(data):
    with pytest.raises(ValueError, match=r"VRPN 7|garbled|2,000"):
        vrpn.Stream("Tracker0", 0).feed(data)


@given(ANGLES, PLACE)
def test_dtrack_is_in_millimetres_and_its_matrix_is_by_columns(angles_deg, place_m):
    matrix = head_matrix(*angles_deg)
    frame = wire.dtrack_frame(
        wire.dtrack_body(0, (1, 1, 1)),
        wire.dtrack_body(2, [1000 * part for part in place_m], matrix),
        wire.dtrack_body(3, (0, 0, 0), np.zeros((3, 3)), quality=-1),
    )
    pose = dtrack.parse(frame + b"\0", 2)
    assert pose.position_m == pytest.approx(place_m)
    np.testing.assert_allclose(rotation(pose.orientation), matrix, atol=3e-6)  # Six decimals.
    assert dtrack.parse(frame, 1) is dtrack.parse(frame, 3) is dtrack.parse(b"fr 8\n", 2) is None


def test_the_dtrack_emulators_angles_agree_with_its_matrix():
    turn = from_angles(30, -20, 50)
    place = re.findall(rb"\[(.*?)\]", dtrack.frame(1, 0.0, Pose((0, 0, 0), turn)))[1]
    eta, theta, phi = map(float, place.split()[3:])
    matrix = about(0, eta) @ about(1, theta) @ about(2, phi)
    np.testing.assert_allclose(matrix, rotation(turn), atol=1e-5)


@given(ANGLES)
def test_opentrack_is_in_centimetres_and_degrees(angles_deg):
    yaw_deg, pitch_deg, roll_deg = angles_deg
    pose = opentrack.parse(wire.opentrack_frame(10, -20, 30, yaw_deg, pitch_deg, -roll_deg))
    for each in (pose, opentrack.parse(opentrack.frame(pose))):
        assert each.position_m == pytest.approx((-0.1, -0.2, 0.3))
        np.testing.assert_allclose(rotation(each.orientation), head_matrix(*angles_deg), atol=1e-9)


@pytest.mark.parametrize(
    ("angles_deg", "before_cm", "after_cm"),
    [
        ((90, 0, 0), (0, 0, -10), (-10, 0, 0)),
        ((0, 90, 0), (0, 0, -10), (0, 10, 0)),
        ((0, 0, 90), (0, 10, 0), (10, 0, 0)),
    ],
)
def test_opentrack_turns_a_point_as_its_own_pipeline_does(angles_deg, before_cm, after_cm):
    """The points follow from `reltrans::rotate` and `euler_to_rmat` in opentrack's source."""
    before = opentrack.parse(wire.opentrack_frame(*before_cm, *angles_deg))
    after = opentrack.parse(wire.opentrack_frame(*after_cm, 0, 0, 0))
    turned_m = rotation(before.orientation) @ before.position_m
    np.testing.assert_allclose(turned_m, after.position_m, atol=1e-9)


def parsed(kind, data):
    if kind == "vrpn":
        return [vrpn.parse(report) for report in vrpn.Stream("Tracker0", 0).feed(data)]
    return [dtrack.parse(data, 0) if kind == "dtrack" else opentrack.parse(data)]


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        ("vrpn", wire.vrpn_opening() + wire.vrpn_pose((math.nan, 0, 0))),
        ("vrpn", wire.vrpn_opening() + wire.vrpn_pose((0, 0, 0), (0, 0, 0, 0))),
        ("vrpn", wire.vrpn_opening() + wire.vrpn_pose((0, 0, 0), (0, math.nan, 0, 1))),
        ("vrpn", wire.vrpn_opening() + wire.vrpn_message(3, 9, bytes(40))),
        ("dtrack", wire.dtrack_frame(wire.dtrack_body(0, (0, math.inf, 0)))),
        ("dtrack", wire.dtrack_frame(wire.dtrack_body(0, (0, 0, 0), np.diag((1, 1, -1))))),
        ("dtrack", wire.dtrack_frame(wire.dtrack_body(0, (0, 0, 0), np.zeros((3, 3))))),
        ("dtrack", wire.dtrack_frame(wire.dtrack_body(0, (0, 0, 0), np.eye(2)))),
        ("dtrack", bytes(48)),
        ("opentrack", bytes(47)),
        ("opentrack", wire.opentrack_frame(0, 0, math.nan, 0, 0, 0)),
        ("opentrack", wire.opentrack_frame(0, 0, 0, 0, 1e9, 0)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_no_pose_is_refused(kind, data):
    with pytest.raises(ValueError, match=r"not "):
        parsed(kind, data)


@pytest.mark.parametrize(
    ("kind", "good"),
    [
        ("vrpn", CONVERSATION),
        ("dtrack", wire.dtrack_frame(wire.dtrack_body(0, (1, 2, 3)))),
        ("opentrack", wire.opentrack_frame(1, 2, 3, 4, 5, 6)),
    ],
    ids=["vrpn", "dtrack", "opentrack"],
)
@given(data=st.data())
def test_damage_gives_a_finite_pose_or_none(kind, good, data):
    at = data.draw(st.integers(0, len(good)))
    noise = data.draw(
        st.binary(max_size=8) | st.sampled_from([b"nan", b"e999", b"][", b"\xff" * 8])
    )
    rest = good[at + data.draw(st.sampled_from([0, len(noise), len(good)])) :]
    try:
        poses = parsed(kind, good[:at] + noise + rest)
    except ValueError:
        poses = []
    for position_m, orientation in filter(None, poses):
        assert np.isfinite(position_m).all() and math.hypot(*orientation) == pytest.approx(1)


@given(
    st.tuples(st.floats(-180, 180), st.floats(-89, 89), st.floats(-180, 180)),
    PLACE,
    st.sets(st.sampled_from(["x", "y", "z", "yaw", "pitch", "roll"])),
)
def test_a_pose_is_inverted_scaled_turned_and_moved(angles_deg, place_m, inverted):
    settings = TrackerSettings(
        "vrpn",
        inverted=tuple(inverted),
        scale=2.0,
        orientation=(-3.0, 0.0, 0.0, 3.0),  # From z up to y up.
        offset_m=(1.0, 2.0, 3.0),
        eyes_m=(0.07, -0.03, 0.02),
    )
    signs = np.array([1 - 2 * (n in inverted) for n in ("x", "y", "z", "yaw", "pitch", "roll")])
    turn = about(0, -90) @ head_matrix(*signs[3:] * angles_deg)
    expected_m = about(0, -90) @ (2 * signs[:3] * place_m) + (1, 2, 3) + turn @ settings.eyes_m
    head = in_room(Pose(place_m, from_angles(*angles_deg)), settings)
    np.testing.assert_allclose(head.position_m, expected_m, atol=1e-9)
    np.testing.assert_allclose(rotation(head.orientation), turn, atol=1e-9)
