"""Traverses as people save them, and as we do."""

import json
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from immersive import ImmersiveError, Pin, Traverse
from immersive.scene.scene import read_scene, write_scene
from tests.support.programs import need

SAMPLES = Path(__file__).with_name("samples")
SUFFIXES = "json", "geojson", "csv", "kml"
SAMPLE = Traverse(
    (
        Pin(-89.5, 222.0, "Lander", 60.0, 1.5, 1950.0, "2027-01-01T00:00:00Z", {"crew": 2}),
        Pin(-89.51, 222.5),
        Pin(-89.52, -137.0, "=Rim, 1", 1200.0),
    ),
    "First EVA",
    "2027-01-01T00:00:00Z",
    2.0,
    (Pin(-89.6, 220.0, "Beacon"),),
    {"author": "Planning"},
)


def read(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "route.txt").write_bytes(text.encode(encoding))
    return Traverse.read(path)


def places(traverse):
    return np.array([(pin.lat_deg, pin.lon_deg % 360) for pin in traverse.pins])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_version_1_still_opens(suffix):
    assert Traverse.read(SAMPLES / f"traverse_v1.{suffix}") == SAMPLE


def test_a_planning_scene_of_version_1_still_opens(tmp_path):
    scene = read_scene(SAMPLES / "planning_v1.toml")
    assert (scene.towers[0].radio.power_w, scene.orbiters[0].radio.gain_dbi) == (5, 30)
    assert (scene.overlay.chart, scene.rover.mode, scene.earth.used) == ("route", "physics", False)
    assert (scene.vehicle.mass_kg, scene.limits.dark_s, scene.heat_maps[0].width_m) == (500, 0, 800)
    assert Traverse.read(scene.traverse) == SAMPLE
    write_scene(scene, tmp_path / "again.toml")
    assert read_scene(tmp_path / "again.toml").towers == scene.towers


TEXT = st.text(max_size=8) | st.sampled_from(["lat", "Name", "12", "null", "#", "'a", "x", "pins"])
EXTRA = st.dictionaries(
    TEXT,
    TEXT | st.none() | st.integers() | st.floats(-1e9, 1e9) | st.lists(st.booleans(), max_size=2),
    max_size=3,
)
PINS = st.builds(
    Pin,
    st.floats(-90, 90),
    st.floats(-180, 360),
    TEXT,
    st.floats(0, 1e6),
    st.none() | st.floats(0.001, 100),
    st.none() | st.floats(-1e4, 1e4),
    st.sampled_from([None, "2027-03-04T05:06:07.250Z"]),
    EXTRA,
)


@pytest.mark.parametrize("suffix", SUFFIXES)
@given(st.lists(PINS, min_size=1, max_size=4), TEXT, st.lists(PINS, max_size=1), EXTRA)
def test_nothing_is_lost_in_any_format(tmp_path_factory, suffix, pins, name, landmarks, extra):
    traverse = Traverse(tuple(pins), name, landmarks=tuple(landmarks), extra=extra)
    traverse.save(path := tmp_path_factory.getbasetemp() / f"route.{suffix}")
    assert Traverse.read(path) == traverse


@given(
    st.sampled_from(SUFFIXES),
    st.integers(0, 1500),
    st.integers(0, 40),
    st.text('{}[]",:<>/0-e\n', max_size=4),
)
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path_factory, suffix, at, cut, junk):
    text = (SAMPLES / f"traverse_v1.{suffix}").read_text("utf-8-sig")
    at %= len(text)
    try:
        assert (
            read(tmp_path_factory.getbasetemp(), text[:at] + junk + text[at + cut :]) != Traverse()
        )
    except ImmersiveError as error:
        assert "route.txt" in str(error)


@pytest.mark.parametrize(
    "text",
    [
        "Route of EVA 1\n\nStation;Latitude (deg);Longitude;Dwell (min);Speed [km/h]\n"
        "A;-89,5;222,25;;7,2\n;;;;\nB;-89,25;-137;1,5;\n",
        "NAME\tLON\tLAT\tWAIT\tSPEED\nA\t137°45'W\t89°30'S\t\t2 m/s\nB\t223\t−89.25\t00:01:30\t\n",
        '{"Waypoints": [{"Name": "A", "position": {"Lat": -89.5, "Lng": 222.25}, "speed": 2},\n'
        ' {"label": "B", "latitude": "-89.25", "longitude": 223, "dwellSeconds": 90},]}',
        "name,lat,lon,dwell,speed,landmark\n,deg,deg,min,km/h,\nA,-89.5,222.25,,7.2,FALSE\n"
        "C,1,2,,,TRUE\nB,-89.25,223,1.5,,\n",
        "WKT,name,speed_m_s,dwell_s\nPOINT (222.25 -89.5),A,2,\nPOINT Z (223 -89.25 5),B,,90\n",
        '<kml xmlns="http://earth.google.com/kml/2.1"><Folder><Placemark><name>B</name>'
        '<ExtendedData><SchemaData><SimpleData name="dwell">90</SimpleData></SchemaData>'
        "</ExtendedData><Point><coordinates>223,-89.25,0</coordinates></Point></Placemark>"
        "<Placemark><LineString><coordinates>\n222.25, -89.5 223,-89.25\n</coordinates>"
        '</LineString></Placemark><Placemark><name>A</name><ExtendedData><Data name="speed">'
        "<value>2</value></Data></ExtendedData><Point><coordinates>222.25,-89.5</coordinates>"
        "</Point></Placemark></Folder></kml>",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_ordinary_spellings_give_one_route(tmp_path, text, encoding):
    first, last = (traverse := read(tmp_path, text.replace("\n", "\r\n"), encoding)).pins
    assert places(traverse).tolist() == [[-89.5, 222.25], [-89.25, 223]]
    assert (first.name, last.name, last.dwell_s) == ("A", "B", 90)
    assert first.speed_m_s == pytest.approx(2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("-89.5,222\n-89.4,223\n", "no header that names a position"),
        ("lat,lon\n222,-89.5\n", "on line 2: lat_deg 222.0 is out of range"),
        ("lat,lon,time\n1,2,01/02/2027\n", "on line 2: time '01/02/2027' cannot be read"),
        ("x,y,z\n0,0,1\n30,40,2\n", "do not count from the body's centre"),
        ("[[1, 2], [3, 4]]", "does not say which is the latitude"),
        ('{"immersive_traverse": 2, "pins": []}', "version 2"),
        ('{"type": "LineString", "coordinates": [[-11565, -12475]]}', "not a map's metres"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><kml/>', "declares a document type"),
        ('[{"type": "Feature", "geometry": {"type": "Line"}}]', "'Line' that is no line or point"),
        ("[" * 100_000, "nests too deeply"),
        ("lat,lon\n" + "1,2\n" * 20_001, "limit of 20,000 pins"),
    ],
    ids=lambda text: text[:20],
)
def test_what_is_unclear_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(ImmersiveError, match=cause):
        read(tmp_path, text)


def test_curiositys_drives_are_one_route_however_gdal_saves_them(reference, tmp_path):
    path = reference / "data/traverses/curiosity_gale_drives.geojson"
    lines = [each["geometry"]["coordinates"] for each in json.loads(path.read_text())["features"]]
    joined = np.array([lines[0][0], *(point for line in lines for point in line[1:])])[:, 1::-1]
    route = Traverse.read(path)
    assert (places(route) == joined).all() and route.pins[0].extra == {"Length_m": 8.58}
    for name, *options in ("a.kml",), ("a.csv", "-lco", "GEOMETRY=AS_WKT"):
        subprocess.run([need("ogr2ogr"), tmp_path / name, path, *options], check=True)
        assert places(Traverse.read(tmp_path / name)) == pytest.approx(joined, abs=1e-11)
    with zipfile.ZipFile(tmp_path / "a.kmz", "w") as archive:
        archive.write(tmp_path / "a.kml", "doc.kml")
    assert Traverse.read(tmp_path / "a.kmz") == Traverse.read(tmp_path / "a.kml")


def test_curiositys_waypoints_leave_out_the_four_with_no_latitude(reference, tmp_path, caplog):
    path = reference / "data/traverses/curiosity_waypoints.csv"
    route = Traverse.read(path)
    assert (len(route.pins), len(route.landmarks)) == (544, 4) and "80, 135, 198" in caplog.text
    assert (route.pins[1].height_m, route.pins[1].extra["sol"]) == (-4501.120117, 16)
    european = path.read_text().replace(",", ";").replace(".", ",")
    assert (places(read(tmp_path, f"MSL waypoints\n\n{european}")) == places(route)).all()
    route.save(tmp_path / "again.kml")
    assert Traverse.read(tmp_path / "again.kml") == route


def test_apollo_17s_control_points_lie_round_its_lander(reference, tmp_path):
    text = (reference / "data/traverses/APOLLO17_CONTROLPOINTS_2018.TAB").read_text()
    route = read(tmp_path, text)
    assert (len(route.pins), route.pins[0].name) == (55, "Station 1, East pan")
    assert abs(places(route) - (20.19091, 30.77168)).max(axis=1).min() < 1e-5
    for other in (
        f"Apollo 17, 2018\n{text}",
        f"ID,X (m),Y (m),Z (m),Name\n{text}",
        text.replace(".", ",").replace(",  ", ";").replace(', "', ';"'),
        text.replace(",  ", "\t").replace(', "', '\t"'),
    ):
        assert (places(read(tmp_path, other)) == places(route)).all()
