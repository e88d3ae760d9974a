"""Spacecraft from OEM and SPK files, and the viewer's own flight."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from examples import gateway
from immersive import ImmersiveError, Simulator
from immersive.scene import commands
from immersive.scene.viewpoint import Viewpoint, place
from immersive.simulation.inputs import Inputs
from immersive.simulation.step import apply, step
from immersive.sky.oem import read_oem
from immersive.sky.time import parse_time
from tests.support.dems import RADIUS_M
from tests.support.grounds import write_sphere

KEYS = {"CENTER_NAME": "MOON", "REF_FRAME": "MOON_ME", "TIME_SYSTEM": "UTC"}
RATE = 2 * np.pi / 7200


def circle_km(seconds):
    cos, sin = np.cos(RATE * seconds), np.sin(RATE * seconds)
    return 2000 * np.array((cos, sin, 0, -RATE * sin, RATE * cos, 0))


STATES = [(f"2027-01-01T00:{m:02}:00", *map(str, circle_km(60 * m))) for m in range(0, 60, 2)]
HEAD = "CCSDS_OEM_VERS = 2.0", "META_START", *map(" = ".join, KEYS.items()), "META_STOP"
OEM = "\n".join((*HEAD, *map(" ".join, STATES)))


def tagged(names, values):
    return "".join(f"<{name}>{value}</{name}>" for name, value in zip(names, values, strict=True))


XML = (
    f'<oem id="CCSDS_OEM_VERS"><segment><metadata>{tagged(KEYS, KEYS.values())}</metadata>'
    + "".join(tagged(("EPOCH", "X", "Y", "Z", "X_DOT", "Y_DOT", "Z_DOT"), row) for row in STATES)
    + "</segment></oem>"
)


@pytest.fixture
def moon(tmp_path):
    with Simulator(write_sphere(tmp_path), detail=False) as simulator:
        yield simulator


@pytest.mark.parametrize(
    "text",
    [OEM, XML, "\ufeff" + OEM.lower().replace("\n", "\r\n"), OEM.replace("-01-01T", "-001T")],
    ids=["keywords", "XML", "Windows", "day of year"],
)
def test_an_oem_is_followed_between_its_states(moon, tmp_path, text):
    (tmp_path / "Probe.oem").write_bytes(text.encode())
    assert moon.add_orbiter(oem=tmp_path / "Probe.oem") == "Probe"
    assert moon.locate("probe", "2027-01-01T00:07") == pytest.approx(
        1e3 * circle_km(420)[:3], abs=1
    )
    assert moon.locate("probe", "2027-01-01T01:00") is None


@given(st.integers(0, 400), st.text(max_size=5))
def test_a_damaged_oem_is_refused_or_stays_in_order(tmp_path_factory, at, junk):
    path = tmp_path_factory.getbasetemp() / "damaged.oem"
    path.write_text(OEM[:at] + junk + OEM[at + 2 :], "utf-8")
    try:
        assert all((np.diff(each.et_s) > 0).all() for each in read_oem(path))
    except ImmersiveError as error:
        assert path.name in str(error)


def test_orion_passes_the_moon_as_nasa_reported(moon, reference):
    """Artemis I's outbound flyby: 81 miles up, at 12:57 UTC, as recalled."""
    oem = reference / "data/traverses/Post_TLI_Orion_AsFlown_20221213_EPH_OEM.asc"
    moon.add_orbiter("Orion", oem=oem)
    ranges_m = [np.linalg.norm(moon.locate("Orion", f"2022-11-21T12:{m}")) for m in range(50, 60)]
    assert 50 + np.argmin(ranges_m) in (57, 58)
    assert min(ranges_m) - RADIUS_M == pytest.approx(81 * 1609.3, rel=0.03)


def test_gateways_kind_of_orbit_has_a_closed_trail_from_pole_to_pole(moon, tmp_path):
    gateway.write_oem(tmp_path / "gateway.oem")
    moon.add_orbiter(oem=tmp_path / "gateway.oem")
    craft, sun, earth = moon._world(True).orbits.trails(parse_time("2027-01-17"))
    heights_km = craft.points_m[:, 2] / 1e3
    assert 3000 < heights_km.max() < 3500 and -72_000 < heights_km.min() < -68_000
    assert craft.points_m[-1, 3] > 6.56 * 86_400
    assert np.linalg.norm(sun.points_m[:, :3], axis=1) == pytest.approx(1.47e11, rel=0.01)
    assert (earth.points_m[:, 0] > 3.4e8).all()


def test_an_orbiter_that_nothing_places_leaves_the_scene_as_it_was(moon):
    with pytest.raises(ImmersiveError, match="--kernel"):
        moon.add_orbiter("LRO")
    assert not moon._scene.orbiters


def test_a_flight_carries_a_viewer_and_a_camera_smoothly_down(moon):
    moon.set_flight(
        [
            {"time_s": 0, "at": (0, 0), "height": 1e5, "look": (90, -40)},
            {"time_s": 10, "at": (0, 3), "height": 1e3},
            {"time_s": 20, "at": (0, 3.01), "height": 1.7, "look": (90, -5)},
        ]
    )
    world, floors_m = moon._world(True), []
    state = place(world, Viewpoint(at=(5, 5))).state
    state = apply(world, state, commands.NextRide(), None)
    assert step(world, state, Inputs(move=(0.0, 1.0, 0.0)), 0.1).ride is None
    while state.ride is not None:
        floors_m.append(state.rig.floor_body_m)
        state = step(world, state, Inputs(), 0.1)
    logs = np.log(np.linalg.norm(floors_m, axis=1) - RADIUS_M + 1.7)
    assert np.exp(logs[[0, 100, -1]]) == pytest.approx((1e5, 1e3, 1.7), rel=1e-3)
    assert np.diff(logs).max() < 1e-9 and abs(np.diff(logs, 2)).max() < 0.01
    assert (state.rig.flying, round(state.rig.pitch_deg)) == (False, -5)

    path = moon.camera().trajectory(ride="flight", step="5s")
    heights_m = np.linalg.norm(path.body_from_camera[:, :3, 3], axis=1) - RADIUS_M
    assert heights_m == pytest.approx(np.exp(logs[:201:50]), rel=1e-3)
    assert np.linalg.norm(path.rates[1, 0]) > 1e3
