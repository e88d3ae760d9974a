import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from immersive.geometry.view import View, centred_tangents, pose_looking
from tests.support.trace import direction

EYE_M = (1e5, -2e5, -1.7e6)
sizes = st.tuples(st.integers(1, 12), st.integers(1, 12))
frusta = st.tuples(st.floats(-3, -0.01), st.floats(0.01, 3), st.floats(-3, -0.01), st.floats(0, 3))


@st.composite
def poses(draw):
    at = draw(st.floats(-90, 90)), draw(st.floats(0, 360))
    azimuth_deg, elevation_deg = draw(st.floats(0, 360)), draw(st.floats(-90, 90))
    forward, right = direction(at, azimuth_deg, elevation_deg), direction(at, azimuth_deg + 90, 0)
    return pose_looking(EYE_M, 7 * forward, 3 * right)


@given(poses())
def test_a_pose_is_a_rotation_and_a_shift(pose):
    assert pose[:3, :3].T @ pose[:3, :3] == pytest.approx(np.eye(3), abs=1e-14)
    assert np.linalg.det(pose) == pytest.approx(1)
    assert tuple(pose[:, 3]) == (*EYE_M, 1)


def test_the_first_pixel_is_at_the_top_left():
    # Facing +y with +x to the right puts +z overhead.
    view = View(pose_looking(EYE_M, (0, 1, 0), (1, 0, 0)), (-1.0, 3.0, -0.5, 1.5))
    assert view.rays_body((4, 2))[0, 0] == pytest.approx((-0.5, 1, 1))
    assert view.rays_body((4, 2))[1, 3] == pytest.approx((2.5, 1, 0))


@given(st.floats(0.01, 175), sizes)
def test_the_field_of_view_is_horizontal_and_pixels_are_square(fov_deg, size):
    left, right, down, up = centred_tangents(fov_deg, size)
    assert np.degrees(np.arctan(right) - np.arctan(left)) == pytest.approx(fov_deg)
    assert (right - left) / size[0] == pytest.approx((up - down) / size[1])


@given(poses(), frusta)
def test_two_eyes_look_the_same_way_from_64_mm_apart(pose, tangents):
    left, right = View(pose, tangents).stereo()
    assert right.eye_body_m - left.eye_body_m == pytest.approx(0.064 * pose[:3, 0], abs=1e-9)
    assert (left.eye_body_m + right.eye_body_m) / 2 == pytest.approx(EYE_M, abs=1e-9)
    assert np.array_equal(left.rays_body((3, 2)), right.rays_body((3, 2)))


@given(poses(), frusta)
def test_a_whole_pixel_of_jitter_gives_the_rays_of_the_neighbour_above_right(pose, tangents):
    view = View(pose, tangents)
    moved = view.jittered((1, 1), (5, 4)).rays_body((5, 4))
    assert moved[1:, :-1] == pytest.approx(view.rays_body((5, 4))[:-1, 1:], abs=1e-12)


@given(st.integers(0, 2**32), st.floats(0.05, 1.5))
def test_a_box_holds_every_ray_near_a_direction_and_little_else(seed, chord):
    random, size_px = np.random.default_rng(seed), (48, 30)
    pose = np.eye(4)
    pose[:3, :3] = np.linalg.qr(random.normal(size=(3, 3)))[0]
    left, down = random.uniform(-2, 0.5, 2)
    view = View(pose, (left, left + 2.4, down, down + 1.5))
    rays = view.rays_body(size_px)[::-1]
    rays /= np.linalg.norm(rays, axis=-1, keepdims=True)
    for toward in random.normal(size=(20, 3)):
        toward /= np.linalg.norm(toward)
        near = np.linalg.norm(rays - toward, axis=-1) < chord
        columns, rows = view.box_px(toward, chord, size_px)
        assert near[rows.start : rows.stop, columns.start : columns.stop].sum() == near.sum()
    ahead = View(pose, (-1.2, 1.2, -0.75, 0.75))
    assert ahead.box_px(pose[:3, 2], 0.09, size_px) == (range(22, 26), range(13, 17))
