"""The shape of what is drawn. At low quality the layers are the GPU's own, and seams are widest."""

import numpy as np
import pytest

from immersive import Simulator
from immersive.render.quality import quality_named
from tests.support.dems import RADIUS_M, up_from_polar, write_polar
from tests.support.grounds import POLE, hills_m, polar_xy_m, write_rockless, write_rough_globe
from tests.support.trace import pixel_rays

LOW = {"quality": "low", "sun": (40, 12)}
pytestmark = pytest.mark.usefixtures("unbounced")


def height_errors_m(frame):
    heights_m = np.linalg.norm(frame.position, axis=-1) - RADIUS_M
    return abs(heights_m - hills_m(*polar_xy_m(frame.position)))


def over_hills_m(x_m, y_m, height_m):
    return up_from_polar(x_m, y_m) * (RADIUS_M + hills_m(x_m, y_m) + height_m)[..., None]


@pytest.mark.parametrize("height_m", [2, 1500, 100e3, 5e6])
def test_the_horizon_of_a_sphere_dips_by_the_arc_cosine_of_the_radii(sphere, height_m):
    dip_deg = np.degrees(np.arccos(RADIUS_M / (RADIUS_M + height_m)))
    frame = sphere.render(
        at=(10, 170), height=height_m, look=(70, -dip_deg), fov=0.01, size=(2, 200), **LOW
    )
    sky_rows = np.isnan(frame.range[:, 0]).sum()
    # Rows are 0.005° apart, and the mesh's chords cut a little under the sphere.
    assert abs(sky_rows - 100) * 0.005 <= 0.005 + 0.002 * dip_deg


def test_ground_far_from_the_charts_origin_is_steady_to_a_millimetre(sphere):
    # Body-fixed float32 would move in steps of 12.5 cm, and chart float32 in steps of 3 cm.
    for step in range(4):
        at = (14.9 + step * 1e-7, 44.9)
        frame = sphere.render(at=at, height=1.7, look=(200, -50), size=(32, 32), **LOW)
        assert abs(np.linalg.norm(frame.position, axis=-1) - RADIUS_M).max() < 0.001
        assert frame.normal == pytest.approx(frame.position / RADIUS_M, abs=1e-4)


def test_normals_are_those_of_the_ground(hills):
    frame = hills.render(at=POLE, height=60, look=(0, -90), size=(32, 32), **LOW)
    x_m, y_m = polar_xy_m(frame.position)
    along_x = over_hills_m(x_m + 0.1, y_m, 0) - over_hills_m(x_m - 0.1, y_m, 0)
    along_y = over_hills_m(x_m, y_m + 0.1, 0) - over_hills_m(x_m, y_m - 0.1, 0)
    expected = np.cross(along_x, along_y)
    expected /= np.linalg.norm(expected, axis=-1, keepdims=True)
    # Half of a 4 m facet turns the shortest wave's slope by 0.013.
    assert frame.normal == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("detail", [False, True], ids=["bare", "detail"])
def test_no_sky_shows_through_the_ground_at_the_poles_or_the_date_line(tmp_path, detail):
    scene = write_rockless(tmp_path, write_rough_globe(tmp_path))
    with Simulator(scene, detail=detail) as simulator:
        for at, height_m in (POLE, 2), ((89.999, 77), 300), ((3, 180), 2), ((-44.9, -179.99), 3000):
            for heading_deg in range(0, 360, 90):
                look = (heading_deg, 0)
                frame = simulator.render(
                    at=at, height=height_m, look=look, fov=95, size=(256, 192), **LOW
                )
                # A level camera's columns are upright planes, in which ground cannot overhang.
                sky = np.isnan(frame.range)
                under_ground = np.maximum.accumulate(~sky)
                assert 0.1 < sky.mean() < 0.7
                assert not (sky & under_ground).any(), (at, heading_deg)


def assert_no_pop(hills, before_m, after_m):
    common = {"at": POLE, "size": (96, 64), "exposure": 13, **LOW}
    frames = [
        hills.render(eye=eye_m, target=np.add(eye_m, (1, 0.5, 0.4)), **common)
        for eye_m in (before_m, after_m)
    ]
    near = (frames[0].range < 3500) & (frames[1].range < 3500)
    assert near.mean() > 0.4
    # A millimetre of motion changes ranges by 0.01% at most, except across a silhouette.
    assert np.mean(abs(frames[1].range / frames[0].range - 1)[near] > 5e-4) < 0.002
    assert np.mean(abs(frames[1].normal - frames[0].normal)[near] > 0.002) < 0.002
    assert np.mean(abs(frames[1].sun - frames[0].sun)[near] > 0.1) < 0.002


@pytest.fixture
def base_m(hills):
    """The finest texel. Only the renderer can say where its own levels change."""
    return hills._offscreen_renderer("low").ground.clipmap.base_m


@pytest.mark.parametrize("texels", [32, 128, 512])
def test_nothing_pops_as_the_eye_crosses_a_place_where_levels_shift(hills, base_m, texels):
    # A level's mesh moves on as the nearest texel to the eye becomes a power of two.
    y_m = (texels - 0.5) * base_m
    assert_no_pop(hills, *(over_hills_m(y_m + d_m, y_m + d_m, 30) for d_m in (-0.0005, 0.0005)))


def test_nothing_pops_as_the_eye_climbs_past_the_reach_of_a_level(hills, base_m):
    low, ground_m = quality_named("low"), hills.probe(at=POLE).height_m
    # Where a level's mesh is dropped, where its shading is, and where its texels are.
    for texels in 7 * low.patch_cells, 3 * low.tile_texels, 4.5 * low.tile_texels:
        radius_m = RADIUS_M + ground_m + 8 * texels * base_m
        assert_no_pop(hills, *(np.array((0, 0, -radius_m - d_m)) for d_m in (-0.0005, 0.0005)))


def test_stereo_disparity_is_focal_length_times_eye_separation_over_depth(hills):
    width, fov_deg = 400, 40
    frame = hills.render(
        at=POLE, height=1.2, look=(0, -60), fov=fov_deg, size=(width, 40), stereo=True, **LOW
    )
    focal_px = width / 2 / np.tan(np.radians(fov_deg / 2))
    left_m, right_m = frame.position[20, :width], frame.position[20, width:]
    left_pose = frame.body_from_camera[0]
    assert height_errors_m(frame).max() < 0.02  # Both eyes drew the true ground.
    for column in 100, 200, 300:
        match = np.linalg.norm(right_m - left_m[column], axis=1).argmin()
        depth_m = (left_m[column] - left_pose[:3, 3]) @ left_pose[:3, 2]
        assert column - match == pytest.approx(focal_px * 0.064 / depth_m, abs=0.51)


@pytest.mark.parametrize(
    ("eye_m", "fov_deg"),
    [(over_hills_m(0, 0, 20e3), 1), (over_hills_m(-9000, 0, 3000), 1)],
    ids=["from above", "aslant"],
)
def test_a_long_lens_resolves_what_its_pixels_can(hills, eye_m, fov_deg):
    frame = hills.render(
        eye=eye_m, target=over_hills_m(500, 300, 0), fov=fov_deg, size=(64, 64), **LOW
    )
    # Placed under the eye, the clipmap would have cells of 250 m here, and be metres out.
    pixel_m = frame.range * np.radians(fov_deg) / 64
    assert (height_errors_m(frame) < 0.25 * pixel_m).all()


def test_a_long_lens_at_eye_level_resolves_a_distant_crest(tmp_path):
    # The sight line passes beside a thin wall, which coarse ground would widen across it.
    def height_m(x_m, y_m):
        wall_m = 300 * np.exp(-((x_m / 8) ** 2) - ((y_m + 850) / 120) ** 4)
        return wall_m + (600 + hills_m(x_m, y_m)) * np.exp(-(((y_m - 900) / 500) ** 2))

    with Simulator(write_polar(tmp_path / "hill.tif", height_m, 700, 4.0), detail=False) as hill:
        eye_m = up_from_polar(30, -1100) * (RADIUS_M + height_m(30, -1100) + 2)
        target_m = up_from_polar(30, 780) * (RADIUS_M + height_m(30, 780))
        frame = hill.render(eye=eye_m, target=target_m, fov=2, size=(64, 64), **LOW)
    ground = np.isfinite(frame.range)
    assert 0.3 < ground.mean() < 0.9
    points_m = frame.position[ground]
    errors_m = np.linalg.norm(points_m, axis=1) - RADIUS_M - height_m(*polar_xy_m(points_m))
    assert abs(errors_m).max() < 0.5 * 2000 * np.radians(2) / 64  # Half a pixel.


def test_layers_belong_to_the_centres_of_pixels(hills):
    frame = hills.render(at=POLE, height=30, look=(10, -5), fov=70, size=(48, 32), **LOW)
    ground = np.isfinite(frame.range)
    assert 0.3 < ground.mean() < 0.9
    expected_m = frame.body_from_camera[:3, 3] + pixel_rays(frame, 70) * frame.range[..., None]
    np.testing.assert_allclose(frame.position, expected_m, rtol=0, atol=1e-6)
    assert np.isnan(frame.normal[~ground]).all() and not frame.sun[~ground].any()
