"""Scene and material files. The samples are as version 1 wrote them: add to them, never edit."""

import shutil
from pathlib import Path

import pytest

from immersive import ImmersiveError, Simulator
from immersive.scene.downloads import find_site
from immersive.scene.materials import material_named
from immersive.scene.scene import read_scene, write_scene
from immersive.scene.sites import scene_from, site_names
from tests.support.dems import write_polar

SAMPLES = Path(__file__).parent / "samples"
SCENE = (SAMPLES / "scene_v1.toml").read_text()


def read(folder, text, encoding="utf-8"):
    (folder / "scene.toml").write_bytes(text.encode(encoding))
    return read_scene(folder / "scene.toml")


def test_a_version_1_scene_still_opens():
    scene = read_scene(SAMPLES / "scene_v1.toml")
    assert (scene.title, scene.seed, scene.surface) == ("Ridge survey", 7, "mare")
    ridge, wide = scene.dem_specs()
    assert (Path(ridge.path), ridge.units) == (SAMPLES / "ridge.tif", None)
    assert (Path(wide.path), wide.units, wide.nodata) == (SAMPLES / "wide area.tif", "km", -9999)
    assert list(map(Path, scene.kernels)) == [SAMPLES / "extra.tm"]
    start = scene.start
    assert (start.at, start.height, start.look) == ((-89.4, 222.5), 2, (120, -5))
    assert start.time == "2026-11-24T12:00:00Z"
    assert (scene.ground.crater_density, scene.ground.roughness) == (0.04, 0.01)


def test_a_version_1_scene_s_objects_still_open():
    scene = read_scene(SAMPLES / "scene_v1.toml")
    (rover, habitat), (lamp,), (listed, served) = scene.models, scene.lamps, scene.catalogues
    files = scene.ground.maps[0].path, *scene.rocks.kinds[0].meshes, listed.path, habitat.name
    names = "maps/albedo.tif", "scans/15016.ply", "boulders.csv", "models/Habitat.obj"
    assert list(map(Path, files)) == [SAMPLES / name for name in names]
    assert (rover.name, rover.heading_deg, rover.lamps) == ("rover", 90, True)
    assert (rover.drives.radius_m, rover.drives.turns, habitat.up) == (8, "right", "z")
    assert (lamp.look, lamp.beam.kelvin, scene.helmet_beam.lumens) == ((180, -20), 3000, 600)
    assert (listed.fields.diameter, served.region.radius_m) == ("scale", 500)
    assert (scene.edits.removed, scene.edits.placed[0].diameter_m) == ((2**52 + 1,), 1.5)


def test_a_version_1_dig_still_opens_in_any_case_and_names_no_server(tmp_path):
    text = (SAMPLES / "dig_v1.toml").read_text()
    dig = read(tmp_path, text.replace("blade", "Blade").replace("full", "Full")).dig
    assert (dig.tool, dig.soil, dig.screen, dig.mode) == ("blade", "lms-1", "full", "model")
    assert (dig.link.round_trip_s, dig.link.blackouts) == (2.6, ((30, 5), (90, 12.5)))
    assert (Path(dig.log), dig.goal_kg) == (tmp_path / "logs/forces.csv", 1.5)
    with pytest.raises(ImmersiveError, match="--address"):
        read(tmp_path, text.replace("COM3", "ws://127.0.0.1:10001"))


def test_version_1_bodies_still_open_and_survive_writing(tmp_path):
    scene = read(tmp_path, (SAMPLES / "bodies_v1.toml").read_text())
    (moon, craft), shape = scene.orbiters, scene.shape
    assert (Path(shape.path), shape.resolution) == (tmp_path / "shapes/phobos.bds", 256)
    assert (Path(moon.shape.path), moon.shape.units) == (tmp_path / "shapes/deimos.obj", "m")
    assert (craft.title, craft.trail_frame, scene.start.ride) == ("Orbiter", "inertial", "Orbiter")
    assert (scene.flight[1].look, scene.ground.patches.size_m) == ((90, -5), 4000)
    write_scene(scene, tmp_path / "again.toml")
    assert read_scene(tmp_path / "again.toml") == scene


def test_a_scene_survives_writing_and_reading(tmp_path):
    scene = read(tmp_path, SCENE)
    write_scene(scene, tmp_path / "again.toml")
    assert read_scene(tmp_path / "again.toml") == scene


def test_a_saved_scene_moves_with_its_folder(tmp_path):
    (tmp_path / "old").mkdir()
    dem = write_polar(tmp_path / "old" / "km.tif", lambda x, y: 1.5)
    Simulator(dem, units="km").save(tmp_path / "old" / "scenes" / "site.toml")
    shutil.move(tmp_path / "old", tmp_path / "new")
    with Simulator(tmp_path / "new" / "scenes" / "site.toml") as simulator:
        assert simulator.probe().height_m == pytest.approx(1500)


@pytest.mark.parametrize(
    ("old", "new", "encoding"),
    [
        ("\n", "\r\n", "utf-8-sig"),
        ("\n", "\r\n", "utf-16"),
        (" = ", "\u00a0=\u00a0", "cp1252"),
        ('"mare"', "“mare”", "utf-8"),
        ("-89.4", "−89.4", "utf-8"),
        ('units = "km"', 'Units = "KM"', "utf-8"),
        ("crater_density", "crater-density", "utf-8"),
        ("seed = 7", 'seed = "7"', "utf-8"),
        ("version = 1", "", "utf-8"),
        ('"rover"', '"Rover"', "utf-8"),
        ('"right"', '"Right"', "utf-8"),
        ('"ridge.tif"', "'.\\ridge.tif'", "utf-8"),
    ],
)
def test_a_scene_as_editors_save_it(tmp_path, old, new, encoding):
    assert read(tmp_path, SCENE.replace(old, new), encoding) == read(tmp_path, SCENE)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 999", "version 999.*Update"),
        ("version = 1", "```toml", "line 1.*```toml"),
        ('"ridge.tif"', '"C:\\Users\\ridge.tif"', "single quotes"),
        ("look =", "looks =", "`looks`.*`start`.*keys there are .*look"),
        ('"km"', '"ft"', r"'ft'.*dems\[1\].units.*Use km, m"),
        ("[-89.4, 222.5]", "[222.5, -89.4]", r"<= 90.*start.at\[0\]"),
        ("height = 2.0", "height = nan", "start.height"),
        ("2026-11-24T", "01/02/2026 ", "start.time.*could be"),
        ("seed = 7", "seed = " + "9" * 5000, "not TOML"),
        ("radius_m = 8", "radius = 8", r"`radius`.*models\[0\].drives.*keys there are radius_m"),
        ("dems =", "# dems =", "names no ground"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_scene_is_refused_with_its_name_and_the_cause(tmp_path, old, new, message):
    with pytest.raises(ImmersiveError, match=rf"scene\.toml .*{message}"):
        read(tmp_path, SCENE.replace(old, new))


def test_a_version_1_material_still_opens():
    material = material_named(str(SAMPLES / "material_v1.toml"))
    assert (material.model, material.albedo) == ("hapke", (0.3, 0.25, 0.2))
    assert (material.roughness_deg, material.b, material.c) == (20, 0.2, 0.4)
    assert (material.surge, material.surge_width) == (1.5, 0.06)


def test_materials_by_name():
    lambert = material_named("Lambert:0.2")
    assert (lambert.model, lambert.albedo) == ("lambert", (0.2, 0.2, 0.2))
    assert lambert.normal_albedo() == (0.2, 0.2, 0.2)
    assert material_named("hapke") == material_named("highland")
    assert material_named("mare").albedo < material_named("highland").albedo


def test_a_material_s_model_has_any_case_and_a_wrong_one_is_told_the_choices(tmp_path):
    path = tmp_path / "soil.toml"
    path.write_text('model = "Oren Nayar"\nalbedo = [0.1, 0.1, 0.1]')
    assert material_named(str(path)).model == "oren-nayar"
    path.write_text('model = "phong"\nalbedo = [0.1, 0.1, 0.1]')
    with pytest.raises(ImmersiveError, match=r"soil\.toml .*phong.*Use hapke, lambert"):
        material_named(str(path))


def test_a_fetched_connecting_ridge_becomes_the_default(tmp_path, monkeypatch):
    monkeypatch.setenv("IMMERSIVE_DATA", str(tmp_path))
    assert scene_from([]).generated and "generated" in scene_from([]).title
    for dem in find_site("connecting-ridge").dems:
        for file in dem.files:
            file.path.touch()
    scene = scene_from([])
    assert (scene.title, scene.generated, len(scene.dems)) == ("Connecting Ridge", None, 3)
    assert site_names()[:2] == ["connecting-ridge", "polar-highlands"]
