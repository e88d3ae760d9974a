"""The scan, and what is invented on a shape."""

import json
from contextlib import closing

import numpy as np
import pytest
import rasterio
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from immersive import ImmersiveError, Simulator
from immersive.scene import commands
from immersive.scene.scene import Scene
from immersive.scene.viewpoint import Viewpoint, place
from immersive.scene.world import World
from immersive.simulation.inputs import Inputs
from immersive.simulation.step import apply, step
from immersive.terrain.ground_spec import GroundSpec, PatchSpec
from immersive.terrain.rock_rows import octave_of
from immersive.terrain.rock_spec import RockSpec
from immersive.terrain.small_body.cube import cube_of
from immersive.terrain.small_body.meshes import moments_of, unit_rows
from immersive.terrain.small_body.scan import elevation_scan, scan
from immersive.terrain.small_body.spec import ShapeSpec
from immersive.terrain.small_body.tree import build_tree, cast_rays, nearest_points
from tests.support.shapes import BALL_M, ball, ledge, write_obj

AREA_M2 = 4 * np.pi * BALL_M**2
POINTS = st.tuples(*[st.floats(-3, 3)] * 3).map(np.array)


@pytest.fixture(scope="module")
def ball_file(tmp_path_factory):
    return write_obj(tmp_path_factory.mktemp("ball") / "ball.obj", ball(4))


@pytest.fixture(scope="module")
def world(ball_file):
    scene = Scene(
        shape=ShapeSpec(str(ball_file), resolution=32),
        ground=GroundSpec(0.05, smallest_crater_m=1.0, patches=PatchSpec((2, 1, 1), 20.0, 0.3)),
        rocks=RockSpec(density=0.02, exponent=2.5, min_diameter_m=0.5, max_diameter_m=8.0),
    )
    with closing(World(scene, detail=True)) as world:
        yield world


@given(POINTS)
def test_the_tree_finds_a_boxs_nearest_point_and_its_face(point):
    box = trimesh.creation.box((2, 2, 2)).subdivide().subdivide()
    tree, outside = build_tree(box.vertices, box.faces), point + np.copysign((0, 0, 1.01), point)
    assert nearest_points(tree, outside)[0] == pytest.approx(outside.clip(-1, 1), abs=1e-6)
    ray = unit_rows(outside)
    assert cast_rays(tree, np.zeros(3), ray, 0, 9)[0] == pytest.approx(1 / abs(ray).max())


def test_an_overhang_survives_the_scan_and_a_height_map_loses_it():
    mesh = ledge()
    tree = build_tree(mesh.vertices, mesh.faces)
    moments, cube = moments_of(*tree[:2]), cube_of(128)
    # The brim's underside, which faces the body's centre.
    middles_m = mesh.triangles_center
    under_m = middles_m[np.einsum("ij,ij->i", middles_m, mesh.face_normals) < 0]
    assert len(under_m) > 100

    def lost_m(points_m):
        found_m = nearest_points(build_tree(points_m, cube.triangles), under_m)
        return np.linalg.norm(found_m - under_m, axis=1).max()

    assert lost_m(scan(tree, moments, 128, 0.04, lambda _: None)[1]) < 0.25
    assert lost_m(elevation_scan(tree, moments, cube)) > 2.0


def test_a_report_is_cached_until_its_file_changes(tmp_path):
    path, heard = write_obj(tmp_path / "ball.obj", ball()), []
    body = Simulator(path, progress=lambda _, share: heard.append(share))
    report = body.shape(resolution=32)
    assert heard == sorted(heard) and heard[-1] == 1
    assert report.holds and report.diameter_m == pytest.approx(2 * BALL_M, rel=0.005)
    heard.clear()
    assert (body.shape(), heard) == (report, [])
    write_obj(path, ball().apply_scale(2))
    assert body.shape().diameter_m == pytest.approx(2 * report.diameter_m)


def test_craters_and_rocks_follow_their_laws_evenly_over_a_shape(world):
    craters = world.surface.craters(np.array((0, 0, 1.0)), 3 * BALL_M, 2.0, 0.0)
    cells = [
        cell
        for octave in range(int(octave_of(1.0)), world.rocks.octaves.stop)
        for cell in world.rocks.cells_round(octave, np.array((0, 0, BALL_M)), 3 * BALL_M)
    ]
    rocks = world.rocks.gather(cells, world.scene.edits)
    for rows, per_m2 in (
        (craters[craters["diameter_m"] < 4], 0.05 * (2**-2 - 4**-2)),
        (rocks[rocks["diameter_m"] >= 1], 0.02 * (1 - 8**-2.5)),
    ):
        assert len(rows) == pytest.approx(per_m2 * AREA_M2, rel=0.08)
        # On a sphere, any coordinate is even. Cubes would crowd or starve their corners.
        for axis in (1, 0, 0), unit_rows(np.ones(3)):
            polar = abs(unit_rows(rows["centre_body_m"]) @ axis) > 0.8
            assert polar.mean() == pytest.approx(0.2, abs=0.035)
    clearances_m = world.surface.clearances_m(rocks["centre_body_m"])
    assert (abs(clearances_m) < 0.5 * rocks["diameter_m"]).all()


def test_patches_have_their_colour_and_cover(world):
    tint = world.surface.tint(cube_of(40).directions())
    assert (tint[:, 1:] == 1).all() and tint[:, 0].max() == pytest.approx(2, abs=0.01)
    assert (tint[:, 0] > 1.5).mean() == pytest.approx(0.3, abs=0.05)


def test_a_walker_goes_round_the_body_upright(world):
    state = place(world, Viewpoint(at=(70, 0), look=(0, 0))).state
    state, start_m = apply(world, state, commands.SetSpeed(8.0), None), state.rig.floor_body_m
    for _ in range(300):
        state = step(world, state, Inputs(move=(0.0, 1.0, 0.0)), 1 / 20)
        floor_m = np.array(state.rig.floor_body_m)
        assert abs(world.surface.clearances_m(floor_m[None])[0]) < 0.5
        assert unit_rows(floor_m) @ state.rig.up > np.cos(np.radians(5))
    assert floor_m[0] < 0 and np.linalg.norm(floor_m - start_m) > 80


def test_exported_tiles_close_up_into_the_shape(ball_file, tmp_path):
    with Simulator(ball_file, detail=False) as body:
        body.shape(resolution=32)
        for suffix in "obj", "glb":
            *tiles, listing = body.export(tmp_path / f"ball.{suffix}", tile=16)
            assert json.loads(listing.read_text())["files"] == [tile.name for tile in tiles]
            whole = trimesh.util.concatenate([trimesh.load_mesh(tile) for tile in tiles])
            whole.merge_vertices(merge_norm=True, digits_vertex=3)
            assert (len(tiles), whole.is_watertight) == (24, True)
            assert whole.volume == pytest.approx(ball(4).volume, rel=0.002)
        with rasterio.open(body.export(tmp_path / "ball.tif", spacing=10)[0]) as globe:
            assert globe.bounds == (-180, -90, 180, 90) and abs(globe.read()).max() < 0.2
        with pytest.raises(ImmersiveError, match="larger --spacing"):
            body.export(tmp_path / "huge" / "ball.obj", spacing=0.002)
    assert not (tmp_path / "huge").exists()
