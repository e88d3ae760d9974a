"""Pictures of shapes, against Embree on their meshes and against Hayabusa's own geometry."""

import numpy as np
import pytest

from immersive import Simulator
from tests.support.shapes import judge, mesh_m

BENNU = "bennu_g_12570mm_alt_obj_0000n00000_v014.obj"
AMICA_ET_S, AMICA_UTC = 182502855.87768, "2005-10-13T19:13:11.695"
SUN = np.array((0.8, -0.6, 0.0))


def whole(body, **options):
    eye_m = 4 * max(body.shape().extents_m) * np.array((0.0, -0.96, 0.28))
    view = {"eye": eye_m, "target": (0, 0, 0), "sun_dir": SUN, "fov": 16, "size": (160, 160)}
    return body.render(**view | options)


@pytest.mark.parametrize("name", [BENNU, "eros_64.obj", "itokawa_64.obj"])
def test_a_cube_map_is_drawn_where_its_mesh_is_and_lit_alike(reference, name):
    path = reference / "data/shapes" / name
    with Simulator(path, detail=False) as body:
        report, frame = body.shape(), whole(body)
    gaps_m, alike = judge(mesh_m(path), frame, SUN)
    assert report.holds and len(gaps_m) > 4000 and 0.5 < (frame.sun > 0.5).sum() / len(alike) < 0.95
    assert np.quantile(gaps_m, 0.99) < 0.001 * report.diameter_m
    assert alike.mean() > 0.98


@pytest.mark.parametrize("name", ["67P_lowres.obj", "216Kleopatra.obj"])
def test_a_body_that_no_map_holds_is_drawn_from_its_mesh(reference, name):
    path = reference / "data/shapes" / name
    with Simulator(path, detail=False) as body:
        report, frame = body.shape(), whole(body)
    gaps_m, alike = judge(mesh_m(path), frame, SUN)
    assert not report.holds and np.quantile(gaps_m, 0.99) < 0.001 * report.diameter_m
    assert alike.mean() > 0.98


@pytest.mark.parametrize("name", ["deimos.obj", "phobos_lores.bds", "4769castalia.tab"])
def test_the_other_formats_show_the_same_body_as_their_sources(reference, name):
    with Simulator(reference / "data/shapes" / name, detail=False) as body:
        mapped, source = (whole(body, quality="low", source_mesh=each) for each in (False, True))
        width_m = body.shape().diameter_m
    gaps_m = abs(mapped.range - source.range)
    assert np.isfinite(gaps_m).sum() > 4000
    assert 0 < np.nanmedian(gaps_m) < 0.002 * width_m


def test_hayabusa_sees_itokawa_as_amica_did(reference):
    folder = reference / "data/spice/hayabusa_amica"
    kernels = [path for path in sorted(folder.iterdir()) if path.suffix not in (".json", ".lbl")]
    with Simulator(reference / "data/shapes/itokawa_64.icq", detail=False, kernels=kernels) as body:
        body.add_orbiter("HAYABUSA")
        stated_m = np.array((-6131.92, -6409.59, 18.32))
        assert body.locate("Hayabusa", AMICA_UTC) == pytest.approx(stated_m, abs=0.05)
        seen = body.camera(instrument="-130102", size=160).capture(time=AMICA_ET_S, layers=True)
        sun = body._world(True).lighting_at(AMICA_ET_S, np.zeros(3)).sun.toward_body
    eye_m, boresight = seen.body_from_camera[:3, 3], seen.body_from_camera[:3, 2]
    assert eye_m == pytest.approx(stated_m, abs=0.05)
    outward = eye_m / np.linalg.norm(eye_m)
    assert np.degrees(np.arccos(-boresight @ outward)) == pytest.approx(0.465, abs=0.001)
    assert np.degrees(np.arccos(sun @ outward)) == pytest.approx(1.36, abs=0.01)
    shown = np.isfinite(seen["range"])
    assert 0.05 < shown.mean() < 0.2 and (seen["sun"][shown] > 0.5).mean() > 0.97


def test_invented_ground_is_whole_and_where_its_surface_says():
    with Simulator("rubble-pile") as pile:
        # A corner of the cube, where three faces meet.
        frame = pile.render(
            at=(35.26, 45), height=40, look=(0, -90), sun=(0, 30), size=(128, 96), quality="low"
        )
        ground = frame.object == 0
        clearances_m = pile._world(True).surface.clearances_m(frame.position[ground])
    assert np.isfinite(frame.range).all() and 0.5 < ground.mean() < 0.99
    assert abs(clearances_m).max() < 0.5 and 0.02 < (frame.sun[ground] < 0.5).mean() < 0.4
