import base64
import copy
import io
import json
import socket
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from immersive.errors import ImmersiveError
from immersive.geometry import mesh_files, mesh_sources
from immersive.geometry.mesh_edit import area_vectors_m2
from immersive.geometry.mesh_files import merged, model_from_nodes, read_model

CORNERS = [(x, y, z) for x in (0, 1) for y in (0, 2) for z in (0, 3)]
QUADS = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
TRIANGLES = [t for a, b, c, d in QUADS for t in ((a, b, c), (a, c, d))]
VERTICES = "".join(f"v {x} {y} {z}\n" for x, y, z in CORNERS)
BOX_OBJ = VERTICES + "".join("f {} {} {} {}\n".format(*np.add(q, 1)) for q in QUADS)
RED_OVER_BLUE = np.array([[[255, 0, 0]], [[0, 0, 255]]], np.uint8)


def png(pixels=RED_OVER_BLUE):
    data = io.BytesIO()
    Image.fromarray(pixels).save(data, "PNG")
    return data.getvalue()


def data_uri(data):
    return "data:application/octet-stream;base64," + base64.b64encode(data).decode()


def box_gltf():
    """Return the JSON and the buffer of a textured box that hangs from another node."""
    arrays = [np.array(CORNERS, "<f4"), np.array(TRIANGLES, "<u2"), np.full((8, 2), 51, "u1")]
    sizes = [array.nbytes for array in arrays]
    primitive = {"attributes": {"POSITION": 0, "TEXCOORD_0": 2}, "indices": 1, "material": 0}
    pbr = {"baseColorFactor": [0.1, 0.2, 0.3, 1], "baseColorTexture": {"index": 0}}
    root = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [1]}],
        "nodes": [{"name": "box", "mesh": 0}, {"name": "arm", "children": [0]}],
        "meshes": [{"primitives": [primitive]}],
        "materials": [{"name": "paint", "pbrMetallicRoughness": pbr | {"roughnessFactor": 0.4}}],
        "textures": [{"source": 0}],
        "images": [{"uri": data_uri(png())}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 8, "type": "VEC3"},
            {"bufferView": 1, "componentType": 5123, "count": 36, "type": "SCALAR"},
            {"bufferView": 2, "componentType": 5121, "count": 8, "type": "VEC2", "normalized": 1},
        ],
        "bufferViews": [
            {"buffer": 0, "byteOffset": sum(sizes[:i]), "byteLength": sizes[i]} for i in range(3)
        ],
        "buffers": [{"byteLength": sum(sizes)}],
    }
    return root, b"".join(array.tobytes() for array in arrays)


def glb(root, binary):
    text = json.dumps(root).encode()
    text += b" " * (-len(text) % 4)
    header = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text + binary), len(text), b"JSON")
    return header + text + struct.pack("<I4s", len(binary), b"BIN\0") + binary


def box_ply(form="ascii", faces=QUADS):
    header = (
        f"ply\nformat {form} 1.0\ncomment made of one element\nelement vertex 8\n"
        + "".join(f"property float {axis}\n" for axis in "xyz")
        + "".join(f"property uchar {channel}\n" for channel in ("red", "green", "blue"))
        + f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    rows = [("3f3B", (*corner, 255, 128, 0)) for corner in CORNERS]
    rows += [(f"B{len(face)}i", (len(face), *face)) for face in faces]
    if form == "ascii":
        return (header + "".join(" ".join(map(str, row)) + "\n" for _, row in rows)).encode()
    order = ">" if "big" in form else "<"
    return header.encode() + b"".join(struct.pack(order + kind, *row) for kind, row in rows)


def volume_m3(mesh):
    areas = area_vectors_m2(mesh.positions_m.astype(float), mesh.triangles)
    return float((areas * mesh.positions_m[mesh.triangles[:, 0]]).sum() / 3)


@pytest.fixture(scope="module", autouse=True)
def no_network():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "socket", lambda *_, **__: pytest.fail("A socket was opened"))
        yield


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_model(tmp_path / name, **options)

    return read


def test_gltf_front_becomes_y_and_its_up_becomes_z(read):
    mesh = merged(read("box.glb", glb(*box_gltf())))
    assert mesh.positions_m.min(axis=0) == pytest.approx((-1, 0, 0))
    assert mesh.positions_m.max(axis=0) == pytest.approx((0, 3, 2))
    assert volume_m3(mesh) == pytest.approx(6)


def test_gltf_keeps_materials_and_transforms_texture_coordinates(read):
    root, binary = box_gltf()
    transform = {"scale": [5, 10], "rotation": np.pi / 2, "offset": [0.5, 0]}
    lookup = root["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"]
    lookup["extensions"] = {"KHR_texture_transform": transform}
    mesh = merged(read("box.glb", glb(root, binary)))
    (paint,) = mesh.materials
    assert (paint.name, paint.color, paint.roughness) == ("paint", (0.1, 0.2, 0.3), 0.4)
    assert np.array_equal(paint.color_map[..., :3], RED_OVER_BLUE)
    assert np.allclose(mesh.uvs, (2.5, -1))


def test_only_gltf_that_is_not_double_sided_hides_its_back(read):
    root, binary = box_gltf()
    assert merged(read("a.glb", glb(root, binary))).materials[0].one_sided
    root["materials"][0]["doubleSided"] = True
    assert not merged(read("b.glb", glb(root, binary))).materials[0].one_sided
    assert not merged(read("c.obj", BOX_OBJ)).materials[0].one_sided


def test_nodes_come_parents_first_and_rigid_even_when_mirrored(read):
    root, binary = box_gltf()
    root["nodes"][1] |= {"rotation": [0, 0.5**0.5, 0, 0.5**0.5], "scale": [-2, 2, 2]}
    root["nodes"][0]["translation"] = [0, 0, 5]
    model = read("box.glb", glb(root, binary))
    assert [(node.name, node.parent) for node in model.nodes] == [("arm", -1), ("box", 0)]
    model_from_box = model_from_nodes(model)[1]
    # A quarter turn about the vertical takes the front to the left.
    assert model_from_box[:3, 3] == pytest.approx((-10, 0, 0))
    assert np.linalg.det(model_from_box) == pytest.approx(1)
    assert volume_m3(merged(model)) == pytest.approx(48)


def test_sparse_accessors_replace_rows(read):
    root, binary = box_gltf()
    root["bufferViews"].append({"buffer": 0, "byteOffset": len(binary), "byteLength": 16})
    root["accessors"][0]["sparse"] = {
        "count": 1,
        "indices": {"bufferView": 3, "componentType": 5125},
        "values": {"bufferView": 3, "byteOffset": 4},
    }
    mesh = merged(read("box.glb", glb(root, binary + struct.pack("<I3f", 7, 1, 9, 3))))
    assert mesh.positions_m[:, 2].max() == pytest.approx(9)


def test_gltf_finds_a_buffer_named_on_windows(read, tmp_path):
    root, binary = box_gltf()
    root["buffers"][0]["uri"] = "Data\\My%20Box.BIN"
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "my box.bin").write_bytes(binary)
    text = json.dumps(root, indent=1).replace("\n", "\r\n")
    assert volume_m3(merged(read("BOX.GLTF", text.encode("utf-8-sig")))) == pytest.approx(6)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"extensionsRequired": ["KHR_draco_mesh_compression"]}, "requires KHR_draco"),
        ({"buffers": [{"uri": "gone.bin"}]}, "gone.bin is missing"),
        ({"buffers": [{"uri": "https://models.invalid/a.bin"}]}, "not fetched"),
        ({"buffers": [{"uri": data_uri(b"short")}]}, "cut off"),
        ({"nodes": [{"children": [1]}, {"children": [0], "mesh": 0}]}, "own ancestor"),
        ({"nodes": [{}, {"mesh": 0, "translation": [0, float("nan"), 0]}]}, "NaN"),
        ({"nodes": [{}, {"mesh": 0, "scale": [1e6, 1, 1e6]}]}, "km from its origin"),
        ({"nodes": [{}, {"mesh": 4}]}, r"meshes\[4\]"),
        ({"nodes": [{}, {}]}, "no triangles"),
        ({"asset": {"version": "1.0"}}, "glTF 2.0"),
        ({"accessors": [{"count": 10**10, "type": "VEC3"}]}, "limit"),
    ],
)
def test_bad_gltf_is_refused_with_its_cause(read, change, cause):
    root, binary = box_gltf()
    with pytest.raises(ImmersiveError, match=f"bad.glb: .*{cause}"):
        read("bad.glb", glb(root | change, binary))


@pytest.mark.parametrize("uri", ["gone.png", "https://models.invalid/a.png", data_uri(b"junk")])
def test_an_unusable_texture_costs_one_warning(read, caplog, uri):
    root, binary = box_gltf()
    mesh = merged(read("box.glb", glb(root | {"images": [{"uri": uri}]}, binary)))
    assert mesh.materials[0].color_map is None
    assert len(caplog.records) == 1


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("box.obj", BOX_OBJ),
        ("BOX.OBJ", BOX_OBJ.replace("\n", "\r\n").encode("utf-8-sig")),
        ("box.obj", BOX_OBJ.encode("utf-16")),
        ("box.obj", ("# Größe\n" + BOX_OBJ).encode("cp1252")),
        ("box.obj", BOX_OBJ.replace(" ", "\t").replace("\n", " # note\n\n  ").rstrip()),
        ("box.obj", BOX_OBJ.replace("f 1 2", "f 1 \\\n2")),
        ("box.ply", box_ply()),
        ("box.ply", box_ply(faces=QUADS[:3] + TRIANGLES[6:])),
        ("BOX.PLY", b"\xef\xbb\xbf" + box_ply().replace(b"\n", b" \r\n\r\n")),
        ("box.ply", box_ply("binary_little_endian")),
        ("box.ply", box_ply("binary_big_endian", TRIANGLES)),
    ],
    ids=lambda value: value if len(value) < 9 else "",
)
def test_a_box_is_the_same_however_it_was_saved(read, name, content):
    mesh = merged(read(name, content, up="z"))
    assert mesh.positions_m.max(axis=0) == pytest.approx((1, 2, 3))
    assert volume_m3(mesh) == pytest.approx(6)
    assert len(mesh.positions_m) == 24
    assert np.abs(mesh.normals).max(axis=1) == pytest.approx(1)


def test_obj_is_y_up_and_ply_is_z_up_unless_told(read):
    assert merged(read("box.obj", BOX_OBJ)).positions_m[:, 2].max() == pytest.approx(2)
    assert merged(read("box.ply", box_ply())).positions_m[:, 2].max() == pytest.approx(3)


def test_ply_colours_become_linear(read):
    mesh = merged(read("box.ply", box_ply()))
    assert np.allclose(mesh.colors * mesh.materials[0].color, (1, 0.216, 0), atol=1e-3)


def test_negative_indices_count_back_from_their_own_line(read):
    text = "".join(f"o p{z}\nv 0 0 {z}\nv 1 0 {z}\nv 0 1 {z}\nf -3 -2 -1\n" for z in (1, 2))
    model = read("two.obj", text, up="z")
    heights = {node.name: node.meshes[0].positions_m[:, 2].mean() for node in model.nodes}
    assert heights == {"p1": 1, "p2": 2}


def test_obj_materials_and_maps_are_found_and_the_right_way_up(read, tmp_path):
    (tmp_path / "Skin 1.PNG").write_bytes(png())
    (tmp_path / "my parts.mtl").write_text(
        "newmtl skin\nKd 0 0 0\nmap_Kd -o 0 0 0 -clamp on C:\\Users\\me\\skin 1.png\n"
        "newmtl steel\nKd 0.2 0.3 0.4\nPm 1\nPr 0.25\n"
    )
    text = "mtllib my parts.mtl\n" + VERTICES + "vt 0.5 0.9\n"
    mesh = merged(read("a.obj", text + "usemtl skin\nf 1/1 2/1 3/1\nusemtl steel\nf 5 6 7\n"))
    skin, steel = (mesh.materials[index] for index in mesh.material_of)
    assert (steel.color, steel.metallic, steel.roughness) == ((0.2, 0.3, 0.4), 1, 0.25)
    v = mesh.uvs[mesh.triangles[0, 0], 1]
    assert tuple(skin.color_map[int(v * 2), 0, :3] * skin.color) == (255, 0, 0)


def test_a_missing_material_library_costs_one_warning(read, caplog):
    assert len(merged(read("a.obj", "mtllib gone.mtl\nusemtl a\n" + BOX_OBJ)).triangles) == 12
    assert ["gone.mtl" in message for message in caplog.messages] == [True]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.obj", VERTICES, "no triangles"),
        ("a.obj", BOX_OBJ + "f 1 2", "line 15"),
        ("a.obj", BOX_OBJ + "f 1 2 9", "line 15"),
        ("a.obj", BOX_OBJ.replace("v 1 2 3", "v 1 nan 3"), "NaN"),
        ("a.ply", box_ply(faces=[]), "no triangles"),
        ("a.ply", box_ply(faces=[(0, 1, 8)]), "does not exist"),
        ("a.ply", box_ply()[:-30], "cut off"),
        ("a.ply", box_ply()[:-3], "cut off"),
        ("a.ply", box_ply("binary_little_endian")[:-5], "cut off"),
        ("a.ply", "ply\nformat ascii 1.0\n", "header"),
        ("a.glb", glb(*box_gltf())[:-9], "cut off"),
        ("a.gltf", "<html>", "not glTF"),
        ("a.fbx", "", "Convert"),
    ],
    ids=lambda value: value if len(value) < 15 else "",
)
def test_bad_files_are_refused_with_their_cause(read, name, content, cause):
    with pytest.raises(ImmersiveError, match=f"{name}: .*{cause}"):
        read(name, content)


@pytest.mark.parametrize(
    ("module", "limit"), [(mesh_sources, "MAX_FILE_BYTES"), (mesh_files, "MAX_TRIANGLES")]
)
def test_oversize_models_are_refused(read, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 10)
    with pytest.raises(ImmersiveError, match="limit"):
        read("box.glb", glb(*box_gltf()))


def assert_sound_or_refused(path):
    try:
        mesh = merged(read_model(path))
    except ImmersiveError as error:
        assert path.name in str(error)
    else:
        assert np.isfinite(mesh.positions_m).all()
        assert np.linalg.norm(mesh.normals, axis=1) == pytest.approx(1, abs=1e-4)
        assert mesh.triangles.max() < len(mesh.positions_m)


@pytest.mark.parametrize("suffix", [".glb", ".obj", ".ply"])
@given(start=st.floats(0, 1), cut=st.integers(0, 40), patch=st.binary(max_size=4))
def test_damaged_bytes_give_a_sound_model_or_one_error(tmp_path_factory, suffix, start, cut, patch):
    whole = {".glb": glb(*box_gltf()), ".obj": BOX_OBJ.encode(), ".ply": box_ply()}[suffix]
    at = int(start * len(whole))
    path = tmp_path_factory.getbasetemp() / f"damaged{suffix}"
    path.write_bytes(whole[:at] + patch + whole[at + cut :])
    assert_sound_or_refused(path)


@given(st.randoms(), st.sampled_from([None, -1, 0, 1, 2.5, 10**12, "x", [], {}, [0], float("inf")]))
def test_any_wrong_json_value_gives_a_sound_model_or_one_error(tmp_path_factory, random, value):
    root, binary = box_gltf()
    holder, key = root, random.choice(list(root))
    while isinstance(holder[key], dict | list) and random.random() < 0.9:
        holder = holder[key]
        key = random.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
    holder[key] = copy.copy(value)
    path = tmp_path_factory.getbasetemp() / "wrong.glb"
    path.write_bytes(glb(root, binary))
    assert_sound_or_refused(path)


def test_ingenuity_has_its_measured_size_and_its_maps(reference):
    mesh = merged(read_model(reference / "data/models/Ingenuity.glb"))
    assert len(mesh.triangles) == 9124
    assert np.ptp(mesh.positions_m, axis=0) == pytest.approx((1.21, 0.72, 0.56), abs=0.005)
    assert any(material.color_map is not None for material in mesh.materials)


def test_the_apollo_sample_has_its_measured_volume(reference):
    mesh = merged(read_model(reference / "data/models/apollo_sample1.ply"))
    assert volume_m3(mesh) == pytest.approx(48.7e-6, abs=0.05e-6)
