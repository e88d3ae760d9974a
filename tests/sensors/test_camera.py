"""Whole cameras in a scene."""

import csv
import json
import math

import cv2
import numpy as np
import pytest
import rasterio
from astropy.io import fits
from PIL import Image

from immersive import ImmersiveError, Simulator
from immersive.geometry.body import lat_lon_deg
from immersive.sky.packaged import packaged_file
from tests.sensors.test_optics import opencv_calibration
from tests.support.dems import RADIUS_M
from tests.support.grounds import POLE, hills_m, polar_xy_m, write_sphere

VIEW = {"at": POLE, "height": 300, "look": (30, -60), "sun": (100, 30)}


@pytest.fixture(scope="module")
def camera(hills):
    return hills.camera("ideal", quality="low")


def use(camera, source, **keys):
    """Give the one renderer another camera."""
    from immersive.scene.instruments import camera_named

    camera.spec = camera_named(source, keys)
    return camera


def in_camera(capture):
    pose = capture.body_from_camera
    return (capture["position"] - pose[:3, 3]) @ pose[:3, :3]


def off_the_hills_m(positions_m):
    return np.linalg.norm(positions_m, axis=-1) - RADIUS_M - hills_m(*polar_xy_m(positions_m))


@pytest.mark.parametrize("name", ["left_intrinsics.yml", "test_calibration.yaml"])
def test_positions_reproject_through_opencv(camera, reference, name):
    path = reference / "interop/samples/camera" / name
    capture = use(camera, path, supersampling=1).capture(layers=True, **VIEW)
    points = in_camera(capture)[::7, ::7].reshape(-1, 3)
    found = cv2.projectPoints(points, np.zeros(3), np.zeros(3), *opencv_calibration(path))[0]
    pixels = np.stack(np.meshgrid(np.arange(0, 640, 7), np.arange(0, 480, 7)), -1).reshape(-1, 2)
    assert abs(found[:, 0] - pixels).max() < 0.1
    assert abs(off_the_hills_m(capture["position"])).max() < 0.15


def test_positions_reproject_through_the_cahv_sample(camera, reference):
    path = reference / "interop/samples/camera/splined-0.scale0.6.cahvor"
    rows = (line.partition("=") for line in path.read_text().splitlines())
    a, h, v = (
        np.array(text.split(), float) for key, _, text in rows if key.strip() in ("A", "H", "V")
    )
    view = VIEW | {"look": (0, -90)}
    points = in_camera(use(camera, path, size=(188, 251)).capture(layers=True, **view))
    x, y = np.meshgrid((np.arange(188) + 0.5) * 32 - 0.5, (np.arange(251) + 0.5) * 16 - 0.5)
    assert abs(points @ h / (points @ a) - x).max() < 0.1
    assert abs(points @ v / (points @ a) - y).max() < 0.1


def test_the_picture_and_its_layers_show_the_same_place_through_a_rolling_shutter(camera):
    use(camera, "ideal", size=96, fov_deg=60, distortion=[-0.2, 0.05], rolling_s=0.1)
    moving = {"velocity": (150, 0, 0), "angular_velocity": (0, 0, 2.0)}
    capture = camera.capture(layers=True, **VIEW, **moving)
    lambert = 0.2 / math.pi * 1361 * capture["normal"] @ capture.metadata()["sun_body"]
    assert capture["sun"].min() == 1 and abs(off_the_hills_m(capture["position"])).max() < 0.15
    assert capture["radiance"][..., 1] == pytest.approx(lambert, rel=0.05)
    assert np.corrcoef(capture.dn.ravel(), lambert.ravel())[0, 1] > 0.999
    assert np.corrcoef(camera.capture(**VIEW).dn.ravel(), lambert.ravel())[0, 1] < 0.97


def test_a_star_gives_the_electrons_that_its_magnitude_predicts(sphere):
    """Magnitude 0 is 3.63e-11 W/m²/nm at 545 nm (Bessell 1998). The star is Procyon."""
    with packaged_file("llnl-ssapy-data", "ssapy_data", "data/bright_stars.csv").open() as file:
        rows = [[float(cell) for cell in row[:3]] for row in list(csv.reader(file))[2:]]
    ra_h, dec_deg, magnitude = min(rows, key=lambda row: math.dist(row[:2], (7.655, 5.225)))
    assert magnitude == pytest.approx(0.37, abs=0.04)
    ra, dec = math.radians(15 * ra_h), math.radians(dec_deg)
    world, time = sphere._world(True), "2026-11-24T00:00:00Z"
    band = {"centre_nm": 545, "width_nm": 88, "quantum_efficiency": 0.6}
    keys = {"size": 48, "fov_deg": 3, "band": band, "on": "psf", "gain_e_dn": 0.05, "f_number": 2}
    camera = sphere.camera("ideal", quality="low", **keys)
    sky = world.lighting_at(camera.capture(time=time).et_s, (0, 0, 0))
    toward = sky.body_from_j2000 @ (
        math.cos(dec) * math.cos(ra),
        math.cos(dec) * math.sin(ra),
        math.sin(dec),
    )
    aperture_m2 = math.pi * (camera.spec.intrinsics.fx * 10e-6 / 2 / 2) ** 2
    photons_m2_s = 3.63e-11 * 88 * 10 ** (-0.4 * magnitude) * 545e-9 / (6.62607e-34 * 299_792_458)
    for aside in (0, 0, 0), (3e-4, 0, 1e-4), (-2e-3, 1e-3, 0):
        eye = toward * (RADIUS_M + 2e4)
        capture = camera.capture(time=time, eye=eye, target=eye + toward + aside, exposure_s=0.01)
        row, column = np.unravel_index(capture.dn.argmax(), capture.dn.shape)
        electrons = 0.05 * capture.dn[row - 4 : row + 5, column - 4 : column + 5].sum()
        print(electrons / (photons_m2_s * aperture_m2 * 0.9 * 0.6 * 0.01))
        assert electrons == pytest.approx(photons_m2_s * aperture_m2 * 0.9 * 0.6 * 0.01, rel=0.02)


def test_automatic_exposure_brings_its_percentile_to_the_target(camera):
    use(camera, "ideal", size=64, exposure={"percentile": 90, "target": 0.5})
    high, low = (camera.capture(**VIEW | {"sun": (100, elevation)}) for elevation in (60, 12))
    assert low.exposure_s > 2 * high.exposure_s
    for capture in high, low:
        assert np.percentile(capture.dn, 90) == pytest.approx(65535 / 2, rel=0.03)


def test_a_stereo_rig_sees_a_point_with_the_disparity_of_its_range(camera):
    use(camera, "navcam", size=64, baseline_m=20.0)
    left, right = camera.capture_pair(layers=True, **VIEW)
    depth_m, pose = in_camera(left)[..., 2], right.body_from_camera
    seen = right.lens.project((left["position"] - pose[:3, 3]) @ pose[:3, :3])
    disparity = left.lens.pixel_centres() - seen
    assert disparity[..., 0] == pytest.approx(left.lens.fx * 20.0 / depth_m)
    assert abs(disparity[..., 1]).max() < 1e-6
    assert left.exposure_s == right.exposure_s and left.camera.seed != right.camera.seed
    camera.change(toe_in_deg=2)
    left, right = (each.body_from_camera for each in camera.capture_pair(**VIEW))
    assert (right[:3, 3] - left[:3, 3]) @ left[:3, 2] == pytest.approx(
        20 * math.sin(math.radians(2))
    )


def test_shadows_keep_up_with_a_slow_sun_while_the_rest_is_swept(camera, hills):
    use(camera, "ideal", size=96, fov_deg=90, time_s=0.01)
    view, renderer = VIEW | {"look": (30, -40), "layers": True}, camera._bench.sensor().renderer
    pose, axes = camera.capture(**view).body_from_camera, hills.local_frame(POLE).body_from_local

    def under(azimuth_deg):
        angle = math.radians(azimuth_deg)
        sun = axes @ (math.sin(angle), math.cos(angle), 0.1)
        return camera.capture(pose=pose, sun_dir=sun, layers=True)

    first = under(100.0)
    lagging = [under(100.0 + 0.05 * step) for step in range(1, 4)][-1]
    assert renderer.ground.skyline._lags
    renderer.start_afresh()
    exact = under(100.15)
    moved = abs(exact["sun"] - first["sun"]).mean()
    assert abs(exact["sun"] - lagging["sun"]).mean() < 0.02 * moved and moved > 1e-4


def test_every_format_holds_the_frame_and_its_metadata(camera, tmp_path):
    capture = use(camera, "descent", size=(40, 30), seed=7).capture(layers=True, frame=3, **VIEW)
    for name, bits in (
        ("a.png", None),
        ("b.png", 16),
        ("c.tif", None),
        ("d.fits", None),
        ("e.npz", None),
    ):
        capture.save(tmp_path / name, bits)
    assert (np.asarray(Image.open(tmp_path / "a.png")) == capture.image).all()
    assert (cv2.imread(str(tmp_path / "b.png"), cv2.IMREAD_UNCHANGED) == capture.dn).all()
    with (
        pytest.warns(rasterio.errors.NotGeoreferencedWarning),
        rasterio.open(tmp_path / "c.tif") as tiff,
    ):
        assert (tiff.read(1) == capture.dn).all()
        texts = [tiff.tags()["TIFFTAG_IMAGEDESCRIPTION"]]
    data, header = fits.getdata(tmp_path / "d.fits", header=True)
    assert (data[::-1] == capture.dn).all() and header["EXPTIME"] == pytest.approx(
        capture.exposure_s
    )
    layers = np.load(tmp_path / "e.npz")
    assert (layers["dn"] == capture.dn).all() and layers["position"].shape == (30, 40, 3)
    texts += (
        header["METADATA"],
        str(layers["metadata"]),
        Image.open(tmp_path / "b.png").text["immersive"],
    )
    for found in map(json.loads, texts):
        assert (found["version"], found["seed"], found["frame"]) == (1, 7, 3)
        assert found["body_from_camera"] == capture.body_from_camera.tolist()
        assert found["intrinsics"]["matrix"] == capture.lens.matrix.tolist()
        assert found["time"] == capture.time


def test_the_lro_kernels_alone_put_the_boresight_where_they_should(reference, tmp_path):
    folder = reference / "data/spice/lro_nac"
    kernels = sorted(path for path in folder.iterdir() if path.suffix != ".lbl")
    with Simulator(write_sphere(tmp_path), detail=False, kernels=kernels) as simulator:
        camera = simulator.camera(instrument="-85600", quality="low", size=33)
        capture = camera.capture(time="2009-07-30 12:20:38.185", layers=True)
        with pytest.raises(ImmersiveError, match="do not place -85600 at 2009-07-30T12:25"):
            camera.capture(time="2009-07-30 12:25")
        with pytest.raises(ImmersiveError, match="no instrument 'HUBBLE'"):
            simulator.camera(instrument="HUBBLE")
    # The frame's middle lies beside the boresight, so go from there along the ground.
    (u, v), near_m = capture.lens.project((0, 0, 1)), capture["position"]
    row, column = int(v), int(u)
    at_m = near_m[row, column] + (u - column) * (near_m[row, column + 1] - near_m[row, column])
    at_m += (v - row) * (near_m[row + 1, column] - near_m[row, column])
    assert lat_lon_deg(at_m) == pytest.approx((33.96605, 140.31843), abs=2e-5)
    assert math.dist(at_m, capture.body_from_camera[:3, 3]) == pytest.approx(149_344, abs=1)
    assert math.hypot(*capture.take.velocity_m_s) == pytest.approx(1600, rel=0.03)
    assert capture.lens.field_deg()[0] == pytest.approx(2.87, abs=0.03) and capture.dn.min() > 0


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ({"pose": np.eye(3)}, "4 x 4"),
        ({"pose": 2 * np.eye(4)}, "not a rotation"),
        ({"pose": np.diag((1.0, 1.0, -1.0, 1.0))}, "not a rotation"),
        ({"pose": np.eye(4)}, "under the ground"),
        ({"pose": np.eye(4), "look": (0, 0)}, "--look cannot go with a pose"),
        ({"velocity": (1, math.nan, 0)}, "3 finite numbers"),
        ({"time": "2200-01-01"}, "outside the SPICE kernels"),
        ({"exposure_s": -1}, "from 0 to"),
        ({"hieght": 3}, "no argument 'hieght'"),
        ({"exposure_s": 100, **VIEW}, "particles would strike"),
    ],
)
def test_bad_arguments_are_refused_by_name(camera, where, cause):
    with pytest.raises(ImmersiveError, match=cause):
        use(camera, "descent", size=8, protons={"flux_cm2_s": 1e10, "min_mev": 90}).capture(**where)
