"""Gale crater's real ground, and its export."""

import json

import numpy as np
import pytest
import rasterio
import trimesh

from immersive import Simulator


@pytest.fixture(scope="module")
def gale(reference):
    with Simulator(reference / "data/dem/mars_gale_1m.tif") as simulator:
        yield simulator


def test_curiositys_drives_lie_on_the_ground(gale, reference):
    drives = json.loads((reference / "data/traverses/curiosity_gale_drives.geojson").read_text())
    points = [point for each in drives["features"] for point in each["geometry"]["coordinates"]]
    misses_m = [gale.probe(at=(lat, lon), sun=(0, 90)).height_m - z for lon, lat, z in points]
    assert len(points) == 69 and np.abs(misses_m).max() < 0.2


def test_exported_terrain_is_the_invented_ground_where_its_files_say(gale, tmp_path):
    surface, at = gale._world(True).surface, (-4.6682, 137.3712)
    *tiles, _ = gale.export(tmp_path / "gale.tif", at=at, radius=4, spacing=0.25, tile=16)
    with Simulator(tiles[3]) as again, rasterio.open(tiles[3]) as tile:
        assert (len(tiles), tile.shape, again._world(False).body.name) == (4, (17, 17), "MARS")
        up = again._world(False).surface.centre_up_body[None]
        assert tile.read(1)[8, 8] == pytest.approx(surface.heights_m(up, 0.25)[0], abs=0.002)

    ground, rocks, listing = gale.export(tmp_path / "a.obj", at=at, radius=8, spacing=1, rocks=0.1)
    facts = json.loads(listing.read_text())
    for path, slack_m in (ground, 0.002), (rocks, 2.0):
        local_m = trimesh.load_mesh(path).vertices
        points_m = local_m @ np.transpose(facts["body_from_local"]) + facts["origin_body_m"]
        assert abs(surface.clearances_m(points_m, 1.0)).max() < slack_m
