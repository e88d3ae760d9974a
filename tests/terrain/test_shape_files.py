"""Shape files, as archives and people write them."""

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from immersive import ImmersiveError
from immersive.sky.dsk import read_dsk
from immersive.terrain.small_body.files import read_shape
from immersive.terrain.small_body.meshes import moments_of
from tests.support.shapes import ball

BOX = trimesh.creation.box((1.0, 2.0, 3.0))
OBJ = BOX.export(file_type="obj")
VERTICES = [" ".join(map(str, row)) for row in BOX.vertices]
PLATES = [" ".join(map(str, row)) for row in BOX.faces + 1]


def volume_km3(path):
    return moments_of(*read_shape(path, 1000.0, read_dsk, lambda _: None)).volume_m3 / 1e9


def numbered(rows):
    return [f"{n} {row}" for n, row in enumerate(rows, 1)]


@pytest.mark.parametrize(
    ("name", "km3"),
    [
        ("bennu_g_12570mm_alt_obj_0000n00000_v014.obj", 0.06084),
        ("eros_64.obj", 2506.4),
        ("itokawa_64.obj", 0.017786),
        ("itokawa_64.icq", 0.017786),
        ("deimos.obj", 1013.5),
        ("4769castalia.tab", 0.6678),
        ("216Kleopatra.obj", 708_870),
        ("67P_lowres.obj", 17.9),
    ],
)
def test_real_shapes_have_their_published_volumes(reference, name, km3):
    assert volume_km3(reference / "data/shapes" / name) == pytest.approx(km3, rel=3e-3)


def test_a_dsk_has_its_plates_and_radii(reference):
    vertices_km, plates = read_dsk(reference / "data/shapes/phobos_lores.bds")
    radii_km = np.linalg.norm(vertices_km, axis=1)
    assert (len(plates), min(radii_km), max(radii_km)) == pytest.approx(
        (840, 8.18, 13.89), abs=0.02
    )


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("box.OBJ", ("\ufeff# Zoë\n" + OBJ.upper()).replace("\n", "\r\n").encode()),
        ("wide.obj", OBJ.encode("utf-16")),
        ("inside-out.obj", trimesh.Trimesh(BOX.vertices, BOX.faces[:, ::-1]).export(None, "obj")),
        ("box.ply", BOX.export(file_type="ply")),
        ("box.stl", BOX.export(file_type="stl")),
        ("plates.tab", "\n".join(("8 12", *numbered(VERTICES), *numbered(PLATES)))),
        ("plates.plt", "\n".join(("A title", "8", *VERTICES, "12", *PLATES)).replace(" ", ", ")),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_every_form_gives_the_same_box(tmp_path, name, data):
    (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    assert volume_km3(tmp_path / name) == pytest.approx(6.0)


@given(st.floats(0.01, 100), st.sampled_from(["{!r}", "{:.9e}", "{:+.9E}", "{:14.9f}"]))
def test_numbers_are_read_in_any_spelling(tmp_path_factory, scale, form):
    rows = ("v " + " ".join(map(form.format, row)) for row in (scale * BOX.vertices).tolist())
    faces = (f"f {a}/1/1 {b}//2 {c}" for a, b, c in BOX.faces - 8)
    path = tmp_path_factory.getbasetemp() / "spelt.obj"
    path.write_text("\n".join((*rows, *faces)).replace("E", "D"))
    assert volume_km3(path) == pytest.approx(6 * scale**3, rel=1e-5)


@given(st.integers(0, len(OBJ)), st.binary(max_size=6), st.sampled_from([".obj", ".tab", ".stl"]))
def test_damage_is_refused_or_leaves_a_solid(tmp_path_factory, at, junk, suffix):
    path = tmp_path_factory.getbasetemp() / f"damaged{suffix}"
    path.write_bytes(OBJ[:at].encode() + junk + OBJ[at + 3 :].encode())
    try:
        assert volume_km3(path) > 0
    except ImmersiveError as error:
        assert path.name in str(error)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no vertices"),
        (OBJ + "f 1 2 99\n", "not among its 8"),
        (OBJ + "v 1 two 3\n", "v 1 two 3"),
        (ball(1).apply_scale(100).export(file_type="obj"), "--units m"),
        ("\n".join(("8 12", *VERTICES, *PLATES[:-1])), "cut off"),
    ],
    ids=range(5),
)
def test_a_bad_shape_is_refused_with_its_cause(tmp_path, text, cause):
    (tmp_path / "bad.obj").write_text(text)
    with pytest.raises(ImmersiveError, match=cause):
        volume_km3(tmp_path / "bad.obj")
