"""What a traverse meets, against closed forms, and routes that are found."""

import csv
import json
import math

import numpy as np
import pytest

from immersive import ImmersiveError, Pin, Traverse
from tests.app.landmark import CRS, east_north_m, place_deg
from tests.support import child
from tests.support.dems import write_polar

NOON, NIGHT = "2026-11-24", "2026-12-09"


def pin(east_m, north_m, *rest, **keys):
    return Pin(*place_deg(east_m, north_m), *rest, **keys)


def test_a_ramp_takes_the_time_and_the_energy_that_it_should(ground):
    site, angle = ground(lambda x, y: 0.25 * y), math.atan(0.25)
    site.configure(limits={"slope_deg": 12}, vehicle={"array_m2": 0, "suit_s": 2600})
    pins = pin(0, -100), pin(0, 100, "Top", 600, 1.0), pin(0, 0, "Half")
    report = site.assess(pins, time=NOON)
    up_m, rows = 200 / math.cos(angle), report.rows
    assert report.legs["moving_average_m_s"] == pytest.approx((2, 1))
    assert report.summary["duration_s"] == pytest.approx(up_m / 2 + 600 + up_m / 2, abs=0.05)
    assert rows["slope_deg"] == pytest.approx(math.degrees(angle), abs=0.01)
    # The climb and the rolling, through the drive; nothing on the way down; and the idle load.
    work_j = 900 * 1.62 * (50 + 0.1 * 200) / 0.7 + 250 * report.summary["duration_s"]
    assert report.summary["energy_wh"] == pytest.approx(work_j / 3600, rel=1e-3)
    assert rows["charge"][-1] == pytest.approx(1 - work_j / 3600 / 8000, abs=1e-5)
    assert rows["walk_back_s"][rows["speed_m_s"] == 1][0] == pytest.approx(
        2600 - up_m / 2 - 600 - up_m / 0.75, abs=0.2
    )
    assert {each.kind for each in report.warnings} == {"slope_deg", "walk_back_s"}


def test_a_night_cools_the_rover_to_its_balance_and_drains_it(ground):
    site = ground(lambda x, y: 0 * x)
    site.configure(vehicle={"idle_w": 100, "heater_w": 50, "lamps_w": 0, "heat_capacity_j_k": 2e4})
    report = site.assess([pin(0, 0, dwell_s=2 * 86_400), pin(0, 10)], time=NIGHT)
    balance_k = (150 / (0.9 * 0.9 * 5.670374e-8) + 0.1 * 90**4) ** 0.25
    assert report.rows["temperature_k"][-20] == pytest.approx(balance_k, abs=0.1)
    assert report.rows["charge"][-1] == pytest.approx(1 - 150 * 48 / 8000, abs=0.01)
    assert (report.summary["lit_percent"], report.summary["contact_percent"]) == (0, 100)
    assert {"dark_s", "charge", "coldest_k"} <= {each.kind for each in report.warnings}


def test_times_set_the_speed_and_a_relay_gives_contact_while_it_is_up(ground, tmp_path):
    # It crosses the zenith at 3,000 km, on a straight line, and sets.
    states = [
        f"2027-01-01T0{hour}:00:00 {4737.4 - 1800 * hour} {3600 * hour} 0 -0.5 1 0"
        for hour in (0, 4)
    ]
    head = "CCSDS_OEM_VERS = 2.0\nMETA_START\nCENTER_NAME = MOON\nREF_FRAME = MOON_ME\n"
    (tmp_path / "sat.oem").write_text(head + "TIME_SYSTEM = UTC\nMETA_STOP\n" + "\n".join(states))
    site = ground(lambda x, y: 0 * x)
    site.add_relay(oem=tmp_path / "sat.oem")
    site.configure(earth={"used": False})
    report = site.assess([pin(0, 0, time="2027-01-01 00:00"), pin(0, 108, time="2027-01-01 03:00")])
    assert report.summary["moving_average_m_s"] == pytest.approx(0.01)
    rows = report.rows
    assert rows["elapsed_s"][rows["in_sight"]].max() == pytest.approx(3000 / 0.5, abs=90)
    assert rows["margin_db"][0] == pytest.approx(
        207 - 32.45 - 20 * math.log10(3000 * 2200), abs=0.1
    )


def test_a_route_goes_through_the_gap_in_a_ridge_and_round_its_shadow(ground):
    site = ground(lambda x, y: np.maximum(8 - abs(y), 0) * (abs(x - 60) > 14))
    site.configure(limits={"slope_deg": 15})
    ends = pin(0, -70, "Here"), pin(0, 70, "There", 30)
    route = site.find_route(ends, time=NOON)
    report = site.assess(route)
    assert (route.pins[0], route.pins[-1], report.warnings) == (*ends, ())
    assert 2 * math.hypot(50, 62) + 16 < report.summary["length_m"] < 195
    assert len(route.pins) < 8 and 48 < max(east_north_m(each)[0] for each in route.pins) < 70

    pillar = ground(lambda x, y: 10.0 * (np.hypot(x - 40, y) < 12))
    pillar.configure(limits={"dark_s": 0})
    when = {"time": NOON, "sun": (90, 6)}
    assert pillar.assess(ends, **when).warnings[0].kind == "dark_s"
    assert pillar.assess(pillar.find_route(ends, **when), sun=(90, 6)).warnings == ()


def test_a_route_waits_for_the_rising_sun_or_says_that_there_is_none(ground):
    site = ground(lambda x, y: np.clip(x - 100, 0, 20))
    site.configure(limits={"dark_s": 0})
    dawn = site.timeline(at=(0, 0), time="2026-11-16", until="2026-11-20").timeline
    ends = pin(-150, 0), pin(0, 0, dwell_s=600)
    route = site.find_route(ends, time="2026-11-17 12:00")
    assert site.assess(route).warnings == ()
    # It gets there once the Sun has cleared the bank, and within two hours of that.
    risen = int((dawn["sun"] > 0.5).argmax())
    assert dawn["time"][risen - 1] < site.assess(route).summary["end"] < dawn["time"][risen + 2]
    with pytest.raises(ImmersiveError, match="within 2 h that keeps to the limits on darkness"):
        site.find_route(ends, time="2026-11-17 12:00", within="2h")
    with pytest.raises(ImmersiveError, match="No way from pin 1 to the next keeps to"):
        site.find_route([ends[0], pin(160, 0)], time=NOON)


def test_the_command_writes_a_report_in_which_text_stays_text(tmp_path):
    dem = write_polar(tmp_path / "plain.tif", lambda x, y: 0 * x, 64, 4.0, crs=CRS)
    name = "<script>$x^$</script>"
    Traverse((pin(0, 0), pin(0, 15, name, 5)), name, f"{NOON}T00:00:00Z").save(tmp_path / "a.kml")
    (tmp_path / "site.toml").write_text(
        f'dems = ["{dem.name}"]\nearth.used = false\ntowers = [{{ at = [0, 0], name = "=1+1" }}]'
    )
    outs = [part for each in ("a.html", "a.csv", "a.json") for part in ("--out", tmp_path / each)]
    sources = tmp_path / "a.kml", tmp_path / "site.toml"
    command = child.immersive(
        "traverse", *sources, *outs, "--drive", tmp_path / "log.csv", "--json"
    )
    facts = json.loads(child.run(command).stdout)
    assert (facts["length_m"], facts["legs"][0]["to"]) == (pytest.approx(15), name)
    assert facts["drive"]["arrived"] and Traverse.read(tmp_path / "a.json") == Traverse.read(
        sources[0]
    )
    page = (tmp_path / "a.html").read_text()
    assert "<script" not in page and page.count("&lt;script&gt;$x^$") == 3 and "://" not in page
    rows = list(csv.DictReader((tmp_path / "a.csv").read_text("utf-8-sig").splitlines()))
    assert (rows[-1]["station"], rows[-1]["elapsed_s"]) == ("'=1+1", "12.5000")
