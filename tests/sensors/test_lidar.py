"""LiDARs, against a sphere's closed form and against Embree."""

import math

import numpy as np
import pytest
import trimesh
from trimesh.ray.ray_pyembree import RayMeshIntersector

from immersive import Simulator
from immersive.scene.instruments import lidar_named
from immersive.scene.props import body_from_prop
from immersive.scene.stance import corners_of
from tests.support.dems import RADIUS_M
from tests.support.grounds import POLE, write_sphere

EXACT = {"range_noise_m": 0, "intensity_noise": 0, "beam_mrad": 0}


@pytest.fixture(scope="module")
def yard(tmp_path_factory):
    """A lander on a smooth sphere."""
    path = write_sphere(tmp_path_factory.mktemp("yard"))
    with Simulator(path, detail=False, surface="lambert:0.2") as simulator:
        simulator.add_model("lander", (-89.999, 0))
        yield simulator, simulator.lidar(quality="low")


def scanned(yard, source, keys, **where):
    yard[1].spec = lidar_named(source, keys)
    return yard[1].scan(**{"at": POLE} | where)


def heights_m(points_m):
    return np.linalg.norm(points_m, axis=-1) - RADIUS_M


def test_a_flash_measures_the_range_and_the_reflectivity_of_a_sphere(yard):
    scan = scanned(yard, "flash", EXACT | {"size": 32}, height=500, look=(180, -40))
    eye_m, rays = scan.body_from_camera[:3, 3], scan.directions @ scan.body_from_camera[:3, :3].T
    along_m = -rays @ eye_m
    expected_m = along_m - np.sqrt(along_m**2 - eye_m @ eye_m + RADIUS_M**2)
    assert scan.range == pytest.approx(expected_m, abs=0.01)
    cosines = -np.sum(rays * scan.points_body, axis=2) / RADIUS_M
    assert scan.intensity == pytest.approx(0.2 * cosines, rel=0.01)


def test_noise_has_its_size_and_far_dark_ground_gives_no_return(yard):
    keys, where = (
        {"size": 64, "range_noise_m": 0.5, "max_range_m": 1000},
        {"height": 500, "look": (180, -30)},
    )
    scan, again, other = (scanned(yard, "flash", keys, frame=n, **where) for n in (4, 4, 5))
    assert np.nanstd(scan.range - scan.layers["range"]) == pytest.approx(0.5, rel=0.06)
    assert np.array_equal(scan.range, again.range, equal_nan=True)
    assert not np.array_equal(scan.range, other.range, equal_nan=True)
    # On a plane, the light of 0.2 x cosine / range² falls to that of 0.1 at 1 km at just 1 km.
    true_m, seen = scan.layers["range"], np.isfinite(scan.range)
    assert seen[true_m < 950].all() and not seen[true_m > 1050].any() and 0.2 < seen.mean() < 0.8


def test_a_scan_from_a_moving_lidar_is_skewed_by_its_motion(yard):
    frame = yard[0].local_frame(POLE)
    motion = {"velocity": frame.body_from_local @ (0, -10, -20), "angular_velocity": (0.1, 0.05, 0)}
    scan = scanned(yard, "scanning", EXACT | {"size": 24}, height=300, look=(180, -70), **motion)
    assert abs(heights_m(scan.points_body)).max() < 0.01
    assert (
        np.ptp(scan.time_s) == pytest.approx(1, abs=0.01)
        and (np.diff(scan.time_s.ravel()) > 0).all()
    )
    pose = scan.body_from_camera
    assert np.ptp(heights_m(pose[:3, 3] + scan.points @ pose[:3, :3].T)) > 10


def test_a_spinning_lidar_finds_the_lander_where_embree_does(yard):
    simulator = yard[0]
    scan = scanned(yard, "spinning", EXACT | {"size": (720, 48)}, at=(-89.9993, 0), look=(140, 0))
    world, pose = simulator._world(True), scan.body_from_camera
    from_prop = body_from_prop(world.stage._cast(0.0, None)[0][0])
    corners_m = (
        corners_of(world.model("lander")) @ from_prop[:3, :3].T + from_prop[:3, 3] - pose[:3, 3]
    )
    mesh = trimesh.Trimesh(**trimesh.triangles.to_kwargs(corners_m), process=False)
    rays = scan.directions.reshape(-1, 3) @ pose[:3, :3].T
    points_m, hit, _ = RayMeshIntersector(mesh).intersects_location(
        0 * rays, rays, multiple_hits=False
    )
    on_lander = np.flatnonzero(scan.layers["object"].ravel() == 1)
    assert len(np.intersect1d(hit, on_lander)) > 0.85 * len(np.union1d(hit, on_lander)) > 500
    errors_m = scan.range.ravel()[hit] - np.linalg.norm(points_m, axis=1)
    assert np.nanmedian(abs(errors_m)) < 0.01
    ground = (scan.layers["object"] == 0) & np.isfinite(scan.range)
    assert ground[-1].mean() > 0.9 and abs(heights_m(scan.points_body[ground])).max() < 0.01


def test_a_wide_beam_spans_the_ranges_of_its_footprint(yard):
    keys = EXACT | {"size": 1, "beam_mrad": 20}
    first, mean, last = (
        scanned(yard, "flash", keys | {"returns": kind}, height=100, look=(180, -20)).range.item()
        for kind in ("first", "mean", "last")
    )
    # The ring's six rays reach from 0.87 to 1 of the beam's radius up and down the slope.
    spans_m = [100 / math.sin(math.radians(20) + side * 0.01) for side in (1, -1)]
    assert 0.86 <= (last - first) / (spans_m[1] - spans_m[0]) <= 1.01
    assert first < mean < (first + last) / 2


def test_point_clouds_and_range_images_read_back(yard, tmp_path):
    from astropy.io import fits
    from PIL import Image

    scan = scanned(yard, "flash", {"size": (20, 16)}, height=30, look=(180, -5))
    hit = np.isfinite(scan.range)
    assert 0 < hit.mean() < 1
    for suffix in "ply", "csv", "tif", "fits", "npz", "png":
        scan.save(tmp_path / f"scan.{suffix}")
    assert trimesh.load(tmp_path / "scan.ply").vertices == pytest.approx(scan.points[hit], abs=1e-3)
    table = np.genfromtxt(tmp_path / "scan.csv", delimiter=",", names=True)
    assert table["z"] == pytest.approx(scan.points[hit][:, 2], abs=1e-5)
    for image in Image.open(tmp_path / "scan.tif"), fits.getdata(tmp_path / "scan.fits")[::-1]:
        assert np.asarray(image) == pytest.approx(scan.range, nan_ok=True)
    assert np.array_equal(np.load(tmp_path / "scan.npz")["true_range"], scan.layers["range"], True)
    assert (np.asarray(Image.open(tmp_path / "scan.png")).any(axis=2) == hit).all()
