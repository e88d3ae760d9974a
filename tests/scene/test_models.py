import numpy as np
import pytest
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from immersive.errors import ImmersiveError
from immersive.geometry.mesh_edit import area_vectors_m2
from immersive.geometry.mesh_files import merged, model_from_nodes
from immersive.scene.models import model_named, shipped_models

BUDGETS = {
    "arm": 50e3,
    "glove-left": 8e3,
    "glove-right": 8e3,
    "lander": 100e3,
    "rover": 100e3,
    "suit": 60e3,
}


def frames(name):
    model = model_named(name)
    return dict(zip((node.name for node in model.nodes), model_from_nodes(model), strict=True))


def first_hits(mesh, starts_m, directions):
    scene = EmbreeScene()
    TriangleMesh(scene, mesh.positions_m[mesh.triangles])
    return scene.run(np.asarray(starts_m, np.float32), np.asarray(directions, np.float32))


def test_six_models_are_shipped_and_read_once():
    assert shipped_models() == tuple(BUDGETS)
    assert model_named("rover") is model_named("rover")


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ImmersiveError, match=r"no model 'buggy'.*lander, rover, suit"):
        model_named("buggy")


def test_a_file_is_read_again_once_it_changes(tmp_path):
    path = tmp_path / "flag.obj"
    for height_m in (1, 2.5):
        path.write_text(f"v 0 0 0\nv 1 0 0\nv 0 0 {height_m}\nf 1 2 3\n")
        assert merged(model_named(str(path), up="z")).positions_m[:, 2].max() == height_m


@pytest.mark.parametrize("name", BUDGETS)
def test_models_keep_to_their_budgets_and_carry_occlusion(name):
    model = model_named(name)
    mesh = merged(model)
    assert len(mesh.triangles) <= BUDGETS[name]
    assert sum(bool(node.meshes) for node in model.nodes) < 20
    assert all(len(node.meshes[-1].triangles) < 50 for node in model.nodes if node.meshes)
    assert mesh.occlusion.min() < 0.1 and mesh.occlusion.max() > 0.9


def test_all_models_share_at_most_twelve_small_maps():
    materials = [m for name in BUDGETS for m in merged(model_named(name)).materials]
    maps = [p for m in materials for p in (m.color_map, m.metal_rough_map, m.normal_map)]
    sides = {id(picture): max(picture.shape) for picture in maps if picture is not None}
    assert len(sides) <= 12
    assert max(sides.values()) <= 512


@pytest.mark.parametrize("name", BUDGETS)
def test_no_holes_show_when_back_faces_are_culled(name):
    mesh = merged(model_named(name))
    random = np.random.default_rng(0)
    low_m, high_m = mesh.positions_m.min(axis=0), mesh.positions_m.max(axis=0)
    directions = random.normal(size=(50_000, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    starts_m = random.uniform(low_m, high_m, (50_000, 3)) - 2 * (high_m - low_m).max() * directions
    hits = first_hits(mesh, starts_m, directions)
    facing = area_vectors_m2(mesh.positions_m, mesh.triangles)[hits]
    assert np.mean((facing * directions).sum(axis=1)[hits >= 0] > 0) < 0.003


@pytest.mark.parametrize(
    ("name", "axis", "size_m"), [("rover", 1, 3.3), ("lander", 2, 7.0), ("suit", 2, 1.85)]
)
def test_models_are_life_size_and_stand_on_their_origin(name, axis, size_m):
    positions_m = merged(model_named(name)).positions_m
    assert np.ptp(positions_m[:, axis]) == pytest.approx(size_m, rel=0.03)
    assert positions_m[:, 2].min() == pytest.approx(0, abs=0.003)


@pytest.mark.parametrize(("end", "y_m"), [("front", 1.15), ("rear", -1.15)])
@pytest.mark.parametrize(("side", "x_m"), [("left", -0.92), ("right", 0.92)])
def test_wheels_are_round_about_their_own_x(end, y_m, side, x_m):
    name = f"wheel_{end}_{side}"
    assert np.allclose(frames("rover")[name][:3], np.c_[np.eye(3), (x_m, y_m, 0.42)], atol=1e-6)
    (wheel,) = (node.meshes[0] for node in model_named("rover").nodes if node.name == name)
    assert np.abs(wheel.positions_m[:, 1:]).max(axis=0) == pytest.approx(0.42, abs=0.003)


@pytest.mark.parametrize(("name", "count"), [("rover", 2), ("suit", 2), ("lander", 4)])
def test_lamps_shine_downward_from_just_outside_their_lenses(name, count):
    mesh = merged(model_named(name))
    lamps = np.array([frame for node, frame in frames(name).items() if node.startswith("lamp_")])
    places_m, aims = lamps[:, :3, 3], lamps[:, :3, 1]
    assert len(lamps) == count
    assert (aims[:, 2] < -0.1).all()
    assert (first_hits(mesh, places_m, aims) < 0).all()
    assert (first_hits(mesh, places_m, -aims) >= 0).all()


def test_the_suits_limbs_hang_from_its_hips():
    nodes = model_named("suit").nodes
    parents = {node.name: nodes[node.parent].name for node in nodes if node.parent >= 0}
    assert (parents["helmet"], parents["torso"]) == ("torso", "hips")
    for side, sign in (("left", -1), ("right", 1)):
        assert parents[f"lamp_{side}"] == "helmet"
        for limb, root in (("arm", "torso"), ("leg", "hips")):
            assert parents[f"upper_{limb}_{side}"] == root
            assert parents[f"lower_{limb}_{side}"] == f"upper_{limb}_{side}"
            assert sign * frames("suit")[f"lower_{limb}_{side}"][0, 3] > 0.1


@pytest.mark.parametrize(("side", "sign"), [("left", -1), ("right", 1)])
def test_gloves_point_along_y_with_the_thumb_side_up(side, sign):
    positions_m = merged(model_named(f"glove-{side}")).positions_m
    tip_m = positions_m[positions_m[:, 1].argmax()]
    assert tip_m == pytest.approx((sign * 0.03, 0.135, 0.04), abs=0.01)
    assert frames(f"glove-{side}")["wrist"][1, 3] < -0.05
