"""Camera and LiDAR files, calibrations, and the lens models that they name."""

import tomllib
from pathlib import Path

import cv2
import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from immersive import ImmersiveError
from immersive.geometry.lens import Lens
from immersive.scene.instruments import (
    camera_named,
    lidar_named,
    parse_changes,
    preset_names,
    write_instrument,
)
from immersive.scene.luggage import files_of
from immersive.scene.mounts import Mounts
from immersive.scene.scene import read_scene

SAMPLES = Path(__file__).parent / "samples"
POINTS = np.random.default_rng(0).uniform((-0.4, -0.3, 1), (0.4, 0.3, 2), (50, 3))
MATRIX = np.array(((500.0, 0, 320.5), (0, 505.0, 240.25), (0, 0, 1)))
NOWHERE = np.zeros(3), np.zeros(3)


def plain(value):
    return msgspec.json.decode(msgspec.json.encode(value))


@pytest.mark.parametrize(("name", "named"), [("camera", camera_named), ("lidar", lidar_named)])
def test_the_kept_samples_open_whole_and_are_written_as_they_were(name, named, tmp_path):
    path = SAMPLES / f"{name}_v1.toml"
    assert {"version": 1, **plain(named(path))} == tomllib.loads(path.read_text())
    write_instrument(named(path), tmp_path / "again.toml")
    assert named(tmp_path / "again.toml") == named(path)


def test_a_scenes_cameras_come_with_their_files_and_changes():
    scene = read_scene(SAMPLES / "mounts_v1.toml")
    mounts = Mounts(scene)
    assert mounts.names[:2] == ["helmet", "Mast"] and set(preset_names()) < set(mounts.names)
    mast = mounts["mast"]
    assert (mast.model, mast.camera.adc.bits, mast.camera.off) == (0, 12, ("dsnu", "smear"))
    assert (SAMPLES / "camera_v1.toml",) in files_of(scene)
    assert [mounts.after(name) for name in (None, mounts.names[-1])] == ["helmet", None]


@pytest.mark.parametrize(
    ("name", "field_deg"),
    [
        ("amica", (5.83, 5.83)),
        ("Clementine UVVIS", (5.6, 4.2)),
        ("MARDI", (70, 52)),
        ("near_msi", (2.93, 2.26)),
        ("navcam", (45, 45)),
    ],
)
def test_presets_have_their_published_fields_and_mark_real_keys(name, field_deg):
    spec = camera_named(name)
    assert spec.intrinsics.field_deg() == pytest.approx(field_deg, rel=0.015)
    for key in spec.unconfirmed:
        section, leaf = key.split(".")
        assert hasattr(getattr(spec, section), leaf)


def test_changes_may_be_typed_dotted_alone_or_as_tables():
    texts = "bits = 8", "Smear.Direction=Left", "fov_deg=20", "off=psf,dark-noise", "off=bias"
    spec = camera_named("amica", parse_changes([*texts, "time_s=0.1", "bias_dn=3", "size=100x50"]))
    assert (spec.adc.bits, spec.smear.direction, spec.exposure.auto) == (8, "left", False)
    assert spec.off == ("bias", "dark_noise", "psf") and (spec.width, spec.height) == (100, 50)
    assert spec.intrinsics.field_deg() == pytest.approx((20, 20))
    again = camera_named(spec, {"on": "all", "radiation": {"protons": {"flux_cm2_s": 5}}})
    assert not again.off and again.radiation.protons.flux_cm2_s == 5


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("bits", "not KEY=VALUE"),
        ("bitz=8", "Did you mean adc.bits"),
        ("direction=up", "shutter.direction or smear.direction"),
        ("bits=40", "<= 16"),
        ("bits=4", "bias_dn leaves no room"),
        ("off=blur", "no stage 'blur'"),
        ("size=8000x8000", "over the limit"),
        ("size=0", "width"),
        ("prnu=nan", "prnu"),
        ("distortion=-30", "folds back"),
        ("focal_px=10,10", "more than 80°"),
    ],
)
def test_a_bad_change_is_refused_with_its_cause(text, cause):
    with pytest.raises(ImmersiveError, match=cause):
        camera_named("navcam", parse_changes([text]))


@given(st.lists(st.floats(-0.04, 0.04), min_size=12, max_size=12), st.booleans())
def test_lenses_project_as_opencv_does_and_unproject_again(terms, fisheye):
    model, terms = ("equidistant", terms[:4]) if fisheye else ("opencv", terms)
    lens = Lens(640, 480, 500, 505, 320.5, 240.25, model=model, terms=tuple(terms))
    project = cv2.fisheye.projectPoints if fisheye else cv2.projectPoints
    expected = project(POINTS[:, None], *NOWHERE, MATRIX, np.array(terms))[0].reshape(-1, 2)
    assert lens.project(POINTS) == pytest.approx(expected, abs=1e-8)
    assert lens.tangents(expected) == pytest.approx(POINTS[:, :2] / POINTS[:, 2:], abs=1e-8)


def test_pangus_tangential_terms_run_from_the_picture_to_the_ray():
    lens = Lens(640, 480, 500, 505, 320.5, 240.25, model="pangu", terms=(0, 0, 0.02, -0.01))
    forward = cv2.projectPoints(POINTS, *NOWHERE, np.eye(3), np.array((0, 0, 0.02, -0.01)))[0]
    assert lens.tangents(lens.pinhole().project(POINTS)) == pytest.approx(forward[:, 0])


@pytest.mark.parametrize("suffix", ["yml", "xml", "json"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_what_opencv_writes_is_read(tmp_path, suffix, encoding):
    path, terms = tmp_path / f"lens.{suffix}", np.array([[-0.2, 0.05, 1e-3, -2e-3, 0, 0.1, 0, 0]])
    file = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for item in (
        ("image_width", 640),
        ("image_height", 480),
        ("cameraMatrix", MATRIX),
        ("distCoeffs", terms),
    ):
        file.write(*item)
    file.release()
    path.write_text(path.read_text(), encoding, newline="\r\n")
    expected = cv2.projectPoints(POINTS, *NOWHERE, MATRIX, terms)[0][:, 0]
    assert camera_named(path).intrinsics.project(POINTS) == pytest.approx(expected)


def test_a_navcam_labels_cahvor_model_projects_as_its_definition_says(reference):
    path = reference / "data/images/NLB_540789543EDR_F0610924NCAM00207M1.IMG"
    lines = path.read_bytes()[:30_000].decode("latin-1").splitlines()
    rows = [line.partition("=") for line in lines if "MODEL_COMPONENT_" in line]
    a, h, v, o, r = (np.array(row[2].strip(" ()").split(","), float) for row in rows[3:8])
    down = v - (v @ a) * a / (a @ a)
    axes = np.array([each / np.linalg.norm(each) for each in (np.cross(down, a), down, a)])
    p = POINTS @ axes
    along = (p @ o)[:, None]
    off = p - along * o
    tau = (off**2).sum(axis=1, keepdims=True) / along**2
    p = p + (r[0] + r[1] * tau + r[2] * tau**2) * off
    spec = camera_named(path)
    assert (spec.width, spec.height) == (1024, 1024)
    expected = np.stack((p @ h, p @ v), axis=1) / (p @ a)[:, None]
    assert spec.intrinsics.project(POINTS) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no 3 x 3 camera_matrix"),
        ("K: [1, 2", "not YAML"),
        ("K: [500, 0, 0, 0, 500, 0, 320, 240, 1]", "transposed"),
        ("K: [500, 0, 320, 0, 500, 240, 0, 0, 1]", "image_width"),
        ("K: [500, 0, 320, 0, five, 240, 0, 0, 1]", "'five' in k"),
        ("K: !!python/object/apply:os.getcwd []", "no 3 x 3"),
        ("A = 0 0 1\nH = 500 0 320\nV = 0 500 240", "Dimensions"),
        ("Dimensions = 640 480\nA = 0 0 1\nH = -500 0 320\nV = 0 500 240", "mirrored"),
        ("Model = CAHVORE3,0.0\nA = 0 0 1", "CAHVORE"),
    ],
)
def test_a_bad_calibration_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "lens.txt").write_text(text)
    with pytest.raises(ImmersiveError, match=f"lens.txt .*{cause}"):
        camera_named(tmp_path / "lens.txt")


@given(st.lists(st.sampled_from([*"KDA:=[]{},<>/ \n-&*!", "1", "1e999", "data", "width: 9\n"])))
def test_any_text_is_a_camera_or_a_message(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "any.yaml"
    path.write_text("".join(pieces))
    with pytest.raises(ImmersiveError, match=r"any\.yaml"):
        camera_named(path)
