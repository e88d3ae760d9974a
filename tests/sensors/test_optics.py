"""The lens and the shutter, against OpenCV and against plain numpy."""

import math

import cv2
import numpy as np
import pytest

from immersive.geometry.rotations import turned
from immersive.sensors.take import Take


def spot(x0, y0, sigma):
    return lambda x, y: np.exp(-((x - x0) ** 2 + (y - y0) ** 2) / (2 * sigma**2))


def waves(x, y):
    return 2 + np.sin(40 * x) * np.cos(25 * y) + 0.5 * np.sin(17 * (x - y))


def opencv_calibration(path):
    """Return the matrix and the terms, as OpenCV reads its own files and PyYAML reads ROS's."""
    if path.suffix == ".yml":
        file = cv2.FileStorage(str(path), cv2.FILE_STORAGE_READ)
        return file.getNode("camera_matrix").mat(), file.getNode("distortion_coefficients").mat()
    import yaml

    table = yaml.safe_load(path.read_text())
    terms = np.array(table["distortion_coefficients"]["data"], float)
    return np.reshape(table["camera_matrix"]["data"], (3, 3)).astype(float), terms


@pytest.mark.parametrize("name", ["left_intrinsics.yml", "test_calibration.yaml"])
def test_opencv_finds_a_checkerboards_corners_where_it_projects_them(lab, reference, name):
    path = reference / "interop/samples/camera" / name
    matrix, terms = opencv_calibration(path)
    spec = lab.camera("distortion", "psf", source=path, psf_sigma_px=0.8)
    side, turn = 52 / matrix[0, 0], np.array(((0.995, -0.0998), (0.0998, 0.995)))

    def board(x, y):
        u, v = np.tensordot(np.linalg.inv(turn), (x, y), 1) / side
        # Edges about a texel wide, as a renderer's samples of a real board would average.
        return 1 + np.tanh(60 * np.sin(np.pi * u) / np.pi) * np.tanh(60 * np.sin(np.pi * v) / np.pi)

    image = lab.rates(spec, board)
    grid = np.stack(np.meshgrid(np.arange(-4, 6), np.arange(-3, 4)), -1).reshape(-1, 2)
    corners = np.column_stack((grid * side @ turn.T, np.ones(len(grid))))
    expected = cv2.projectPoints(corners, np.zeros(3), np.zeros(3), matrix, terms)[0]
    stop = cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_MAX_ITER, 100, 1e-4
    guesses = (np.rint(expected) + 1).astype(np.float32)
    found = cv2.cornerSubPix((image / image.max()).astype("f4"), guesses, (7, 7), (-1, -1), stop)
    assert np.linalg.norm(found - expected, axis=-1).max() < 0.1
    undistorted = corners[:, :2] * matrix[0, 0] + matrix[:2, 2]
    assert abs(undistorted - expected[:, 0]).max() > 10


def test_light_falls_off_as_the_fourth_power_of_the_cosine(lab):
    spec = lab.camera("vignetting", size=(41, 31), fov_deg=90)
    rates = lab.rates(spec, lambda x, y: np.ones_like(x))
    cosines = spec.intrinsics.unproject(spec.intrinsics.pixel_centres())[..., 2]
    assert rates / rates[15, 20] == pytest.approx(cosines**4, rel=2e-3)


def test_the_psf_keeps_a_points_light_and_place_and_adds_its_own_variance(lab):
    sharp, soft = (lab.camera(*on, size=48, psf_sigma_px=1.5) for on in ((), ("psf",)))
    focal_px = sharp.intrinsics.fx
    moments = []
    for spec in sharp, soft:
        rates = lab.rates(spec, spot(3.3 / focal_px, -2.1 / focal_px, 1 / focal_px))
        pixels = spec.intrinsics.pixel_centres().reshape(-1, 2)
        centre = np.average(pixels, axis=0, weights=rates.ravel())
        spread = np.average((pixels - centre) ** 2, axis=0, weights=rates.ravel())
        assert centre == pytest.approx((23.5 + 3.3, 23.5 - 2.1), abs=0.01)
        moments.append((rates.sum(), spread))
    assert moments[1][0] == pytest.approx(moments[0][0], rel=1e-4)
    assert moments[1][1] - moments[0][1] == pytest.approx([1.5**2] * 2, abs=0.04)


def test_scattered_light_is_the_sum_of_amicas_gaussians(lab):
    """The amplitudes are Ishiguro's, in the form that ISIS uses."""
    keys = {"source": "amica", "width": 400, "height": 150, "supersampling": 1}
    clean, veiled = lab.camera(**keys), lab.camera("scatter", **keys)
    x0, y0 = clean.intrinsics.tangents([(3.0, 140.0), (250.3, 60.0)]).T
    pixel = 1 / clean.intrinsics.fx

    def scene(x, y):
        return 900 * spot(x0[0], y0[0], pixel / 2)(x, y) + (
            np.hypot(x - x0[1], y - y0[1]) < 20 * pixel
        )

    direct = lab.rates(clean, scene)
    expected = np.zeros_like(direct)
    for sigma, amplitude in zip(
        (8, 16, 32, 64, 110, 710), (10, 1.5, 0.3, 0.4, 0.4, 0.5), strict=True
    ):
        down, across = (
            np.exp(-(np.subtract.outer(np.arange(n), np.arange(n)) ** 2) / (2 * sigma**2))
            for n in direct.shape
        )
        expected += 1e-4 * amplitude / (sigma * math.sqrt(math.tau)) * (down @ direct @ across)
    dark = direct < 1e-6 * direct.max()
    assert (lab.rates(veiled, scene) - direct)[dark] == pytest.approx(expected[dark], rel=0.01)


def moving_reference(spec, take, range_m, lines_s, exposure_s):
    """Follow each sample's ray to the plane, at 41 moments of its own exposure."""
    fine = spec.resized(2 * spec.width, 2 * spec.height).intrinsics
    rays, total = fine.unproject(fine.pixel_centres()), 0.0
    for share in (np.arange(41) + 0.5) / 41 - 0.5:
        time_s = lines_s(fine.pixel_centres() / 2 - 0.25)[..., None] + share * exposure_s
        now, origin_m = (
            turned(rays, time_s * take.angular_velocity_rad_s),
            time_s * take.velocity_m_s,
        )
        point_m = origin_m + now * (range_m - origin_m[..., 2:]) / now[..., 2:]
        total += waves(*np.moveaxis(point_m[..., :2] / range_m, -1, 0)) / 41
    return total.reshape(spec.height, 2, spec.width, 2).mean(axis=(1, 3))


@pytest.mark.parametrize(
    ("direction", "lines_s", "exposure_s"),
    [
        ("down", lambda at: 0.02 * (at[..., 1] / 47 - 0.5), 0.0),
        ("left", lambda at: 0.02 * (0.5 - at[..., 0] / 63), 0.0),
        ("up", lambda at: 0.02 * (0.5 - at[..., 1] / 47), 0.015),
    ],
)
def test_a_rolling_shutter_sees_each_line_at_its_own_time(lab, direction, lines_s, exposure_s):
    shutter = {"rolling_s": 0.02, "direction": direction}
    spec = lab.camera("rolling_shutter", "motion_blur", width=64, height=48, shutter=shutter)
    take = Take(np.eye(4), (20.0, -10.0, 30.0), (0.5, 3.0, 2.0))
    unit = lab.rates(spec, lambda x, y: np.ones_like(x)).mean()
    found = lab.rates(spec, waves, take, exposure_s, widening_rad=0.1, range_m=10.0) / unit
    assert found == pytest.approx(moving_reference(spec, take, 10.0, lines_s, exposure_s), abs=0.02)
    assert abs(found - lab.rates(spec, waves) / unit).max() > 1


def test_each_pixel_of_a_bayer_block_sees_its_own_colour(lab):
    spec = lab.camera("bayer", size=8, band={"bayer": "grbg", "width_nm": 280})
    red, green, blue = (
        lab.rates(spec, lambda x, y, c=c: np.ones_like(x)[..., None] * c) for c in np.eye(3)
    )
    block = np.stack((red, green, blue))[:, 2:4, 4:6]
    assert block.argmax(axis=0).tolist() == [[1, 0], [2, 1]]
    # The three filters part the band between them.
    grey = lab.rates(lab.camera(size=8, width_nm=280), lambda x, y: np.ones_like(x))
    assert block.sum() - block[:, 0, 0].sum() == pytest.approx(grey[0, 0], rel=1e-4)
