import csv
import json
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from immersive.errors import ImmersiveError
from immersive.geometry.body import MOON
from immersive.scene.catalogue import load_catalogues
from immersive.scene.catalogue_export import export_region
from immersive.scene.catalogue_spec import CatalogueSpec, Region
from immersive.terrain.ground_spec import GroundSpec
from immersive.terrain.rock_edits import PlacedRock, RockEdits
from immersive.terrain.rock_rays import body_from_unit
from immersive.terrain.rock_spec import RockKind, RockSpec
from immersive.terrain.rocks import RockField
from immersive.terrain.surface import Surface
from tests.support.dems import open_stack, up_from_polar, write_polar

POLE, REGION = up_from_polar(0.0, 0.0), Region((-90, 0), 20)
SPEC = RockSpec(kinds=(RockKind("=1+1"), RockKind('Gabbro, "grün"')))


@pytest.fixture(scope="module")
def field(tmp_path_factory):
    path = write_polar(tmp_path_factory.mktemp("export") / "slope.tif", lambda x, _: 0.2 * x)
    return RockField(Surface(open_stack(path), GroundSpec(), 5), SPEC)


def by_size(rows):
    return rows[np.argsort(rows["diameter_m"])]


def load(path):
    return load_catalogues([CatalogueSpec(str(path))], MOON, SPEC)


@pytest.mark.parametrize("suffix", ["csv", "json", "geojson"])
def test_an_export_reads_back_as_the_same_rocks_and_craters(field, tmp_path, suffix):
    edits = RockEdits(placed=(PlacedRock(-89.9999, 20, 7, 30, 10, -40),))
    edits = edits.without(int(field.near(POLE, 20, 0.2)["id"][0]))
    counts = export_region(tmp_path / f"site.{suffix}", field, REGION, 0.2, edits=edits)
    listed = load(tmp_path / f"site.{suffix}")

    rocks = by_size(field.near(POLE, 20, 0.2, edits))
    again = by_size(
        RockField(field.surface, replace(SPEC, density=0), listed.rocks).near(POLE, 1e5)
    )
    assert counts.rocks == len(again) == len(rocks) > 50
    assert np.array_equal(again["id"][:-1], rocks["id"][:-1])  # The placed rock is now listed.
    for name in ("kind", "shape", "diameter_m", "stretch"):
        assert np.array_equal(again[name], rocks[name])
    assert again["centre_body_m"] == pytest.approx(rocks["centre_body_m"], abs=1e-5)
    for ours, theirs in zip(again, rocks, strict=True):
        assert body_from_unit(ours) == pytest.approx(body_from_unit(theirs), abs=1e-5)

    craters = field.surface.craters(POLE, 20, 0.2, 0.0)
    assert counts.craters == len(listed.craters) == len(craters) > 1000
    ours, theirs = (
        rows[np.argsort(rows["centre_body_m"][:, 0])] for rows in (listed.craters, craters)
    )
    for name in craters.dtype.names:
        np.testing.assert_allclose(ours[name], theirs[name], rtol=0, atol=1e-5)


@pytest.mark.parametrize("suffix", ["csv", "json", "geojson"])
def test_an_export_of_version_1_opens_whole(suffix):
    listed = load(Path(__file__).parent / "samples" / f"catalogue_v1.{suffix}")
    (rock,) = listed.rocks.sites
    pose = [rock[name] for name in ("diameter_m", "heading_deg", "tilt_deg", "roll_deg", "burial")]
    assert pose == [1.5, 30, 10, -40, 0.3] and rock["kind"] == 0
    assert rock["up_body"] == pytest.approx([8.200365e-7, 2.984689e-7, -1], rel=1e-6)
    largest = by_size(listed.craters)[-1]
    assert (len(listed.craters), largest["diameter_m"], largest["age"]) == (15, 2.528889, 0.0050366)


def test_rocks_read_back_into_their_own_scene_are_not_doubled(field, tmp_path):
    export_region(tmp_path / "site.csv", field, REGION, 0.2, ("rocks",))
    again = RockField(field.surface, SPEC, load(tmp_path / "site.csv").rocks)
    assert sorted(again.near(POLE, 25, 0.1)["id"]) == sorted(field.near(POLE, 25, 0.1)["id"])


def test_other_programs_can_read_an_export(field, tmp_path):
    for name in ("site.csv", "site.geojson"):
        export_region(tmp_path / name, field, REGION, 0.3)
    with (tmp_path / "site.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["kind"] for row in rows} == {"'=1+1", 'Gabbro, "grün"', ""}
    assert {row["immersive_catalogue"] for row in rows} == {"1"}

    document = json.loads((tmp_path / "site.geojson").read_text(), parse_constant=pytest.fail)
    assert (document["type"], document["immersive_catalogue"]) == ("FeatureCollection", 1)
    point = document["features"][0]["geometry"]["coordinates"]
    assert point == [float(rows[0]["lon_deg"]), float(rows[0]["lat_deg"])]


@pytest.mark.parametrize("suffix", ["csv", "json", "geojson"])
def test_an_empty_region_makes_a_file_that_reads_as_empty(field, tmp_path, suffix):
    assert export_region(tmp_path / f"none.{suffix}", field, REGION, 500) == (0, 0)
    listed = load(tmp_path / f"none.{suffix}")
    assert (len(listed.rocks.sites), len(listed.craters)) == (0, 0)


@pytest.mark.parametrize(
    ("name", "radius_m", "diameter_m", "words"),
    [
        ("a.csv", 50e3, 0.02, "at most 200,000"),
        ("a.csv", 500e3, 4.9999, "too wide"),
        ("a.csv", float("nan"), 1, "radius above 0"),
        ("a.xlsx", 5, 1, r"\.csv, \.json or \.geojson"),
    ],
)
def test_a_refused_export_leaves_no_file(field, tmp_path, name, radius_m, diameter_m, words):
    with pytest.raises(ImmersiveError, match=words):
        export_region(tmp_path / name, field, Region((-90, 0), radius_m), diameter_m, ("rocks",))
    assert not list(tmp_path.iterdir())
