"""A whole exercise: a host with a wall and a haptic device, two crew, and the instructor's page."""

import base64
import io
import json
import math
import re
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from immersive import Instructor, Replay
from tests.app import landmark as site
from tests.app.wall.walls import write_wall
from tests.exercise.crowd import at
from tests.support import browser, child, monado, x11
from tests.support.browser import Running, wait_on

MARKUP = "<img src=x onerror=a()>"
EXERCISE = f"""
[dig]
at = {at(-3, 0)}
heading_deg = 0
radius_m = 0.008
screen = "off"

[traverse]
speed_m_s = 1
pins = [{{lat_deg = 0, lon_deg = 0}}, {{lat_deg = {at(0, -6)[0]}, lon_deg = 0}}]

[exercise]
link = {{round_trip_s = 0.2}}
roles = [{{name = "EV1", at = {at(0, 0)}}}, {{name = "EV2", at = {at(1.5, 0)}}}]
objectives = [
    {{name = "Photograph the rock", do = "photograph", at = {at(0, 5)}, role = "EV1", by_s = 1}},
    {{name = "Walk south", do = "reach", at = {at(1.5, -4)}, radius_m = 1.5, role = "EV2"}},
    {{name = "<b>Bag", do = "sample", at = {at(1.5, -5)}, after = "Walk south", radius_m = 30}},
    {{name = "Scoop", do = "dig", goal_kg = 0.02}},
    {{name = "Return", do = "return", at = {at(0, 0)}, radius_m = 2, by_s = 9000}},
]
events = [{{after = "Walk south", say = "Well walked"}}]
"""


class Day:
    def __init__(self, folder, held):
        small = "--quality", "low", "--audio", "none"
        wall = "--display", write_wall(folder / "wall.toml", 1, 2, (32, 18)), "--local", "--port", 0
        dig = "--dig", "--demo", "--emulate"
        arguments = *wall, "--console", "none", *dig, *small, "--sun", "170,40", "--out", folder
        self.host = held.enter_context(
            Running(site.write_yard(folder, EXERCISE), *arguments, "--json", env={"DISPLAY": None})
        )
        address = self.host.said(r"immersive join (\S+)")
        self.address = self.host.said(r"instructor's page: (\S+)")
        self.api = Instructor(self.address)
        self.host.said("Host has joined")
        self.page = None
        self.until(lambda status: status["delivered_kg"] > 0.02, "the scripted hand's scoop")
        self.api.freeze()  # The arm then leaves the processor to those who are loading.
        worn = "--display", "xr", "--name", MARKUP, "--role", "EV1"
        self.wearer = held.enter_context(
            Running("join", address, *worn, *small, env={"DISPLAY": None})
        )
        seated = "--display", "window", "--size", "128x72", "--role", "ev2", "--name", "Ben"
        self.walker = held.enter_context(Running("join", address, *seated, *small))
        self.remote = monado.Remote()
        self.page_at = held.enter_context(browser.chromium())
        self.host.said("has joined, as EV1"), self.host.said("has joined, as EV2")
        self.until(lambda status: status["wall"]["frames"] > 1, "the wall")
        self.api.resume()
        self.page = self.page_at(self.address, viewport={"width": 1024, "height": 700})

    def until(self, condition, what):
        def holds():
            self.page.wait_for_timeout(200) if self.page else time.sleep(0.5)
            return condition(self.api.status())

        return child.wait_until(holds, what, 3 * child.PATIENCE_S)

    def person(self, status, role):
        return next(each for each in status["people"] if each["role"] == role)

    def is_at(self, role, east_m, north_m):
        def holds(status):
            lat_deg, lon_deg = self.person(status, role)["at"]
            off_deg = np.subtract((lat_deg, (lon_deg + 180) % 360 - 180), at(east_m, north_m))
            return math.radians(np.hypot(*off_deg)) * site.RADIUS_M < 0.6

        return holds

    def done(self, index):
        self.until(lambda status: status["objectives"][index]["done_s"], f"objective {index}")

    def view_of(self, name):
        return np.array(Image.open(io.BytesIO(self.api.view(name))), int)

    def inject(self, kind, who=None):
        self.page.select_option("#kind", kind)
        if who is not None:
            self.page.select_option("#who", who)
        self.page.click("text=Inject")


def crew_at_work(day):
    wait_on(
        day.page, "[...document.querySelectorAll('video')].filter(v => v.currentTime).length == 2"
    )
    assert MARKUP in day.page.locator(".name").all_inner_texts()
    assert day.page.locator("main img, main b:not(.name)").count() == 0
    day.remote.right.held = {"trigger"}
    day.remote.send()
    day.done(0)
    day.remote.right.held = set()
    day.remote.send()
    x11.focus_window("Immersive")
    x11.xdotool("key", "Tab", "key", "l", "keydown", "s")
    day.done(1)
    x11.xdotool("keyup", "s", "key", "2")
    day.done(2)
    day.walker.said("Well walked")


def instructor_at_work(day):
    page = day.page
    day.until(lambda status: day.person(status, "EV2")["lamps"], "his lamps")
    day.inject("lamps", "EV2")
    day.until(lambda status: not day.person(status, "EV2")["lamps"], "their failure")
    day.inject("camera", "EV2")
    day.inject("signal", "EV1")
    day.until(lambda status: day.person(status, "EV1")["alarms"] == ["No signal"], "the alarm")
    day.inject("delay")
    day.until(lambda status: status["round_trip_s"] == 5, "the delay")
    x11.xdotool("key", "1")
    day.walker.said("The camera does not answer")
    page.click("#mend")
    day.until(lambda status: not status["faults"] and status["round_trip_s"] == 0.2, "the mending")

    def has_map(_):
        red, _, blue = np.moveaxis(day.view_of("Ben")[190:240, 10:70], 2, 0)
        return (red - blue > 6).mean() > 0.3

    day.until(has_map, "the map on his cuff")
    page.click("#aids")
    day.until(lambda status: not status["aids"] and not has_map(status), "the aids to go")
    page.click("#aids")
    for button, words in ("text=Bookmark", "<u>Here"), ("#say", "Come back"):
        page.fill("#text", words)
        page.click(button)
        wait_on(page, "!document.getElementById('text').value")
    day.wearer.said("Come back")
    assert "★ <u>Here" in page.inner_text("#notes")
    page.select_option("#preset", "overhead")
    day.host.said("The wall shows the preset overhead")
    day.done(3)

    page.click("#freeze")
    frozen = day.until(lambda status: status["frozen"] and status, "the freeze")
    day.walker.said("is frozen")
    assert [day.api.status()[key] for key in ("elapsed_s", "time")] == [
        frozen["elapsed_s"],
        frozen["time"],
    ]
    for text, effect in (
        ("soon", lambda _: page.inner_text("#notice")),
        ("25 Nov 2026", lambda s: "11-25" in s["time"]),
    ):
        page.fill("#time", text)
        page.click("text=Set date")
        day.until(effect, "the date")
    page.click("#freeze")
    health = day.until(
        lambda s: sum(row["ok"] for row in s["health"]) >= 5 and s["health"], "health"
    )
    assert len([row for row in health if row["name"].startswith("Wall node")]) == 2
    wait_on(page, "document.getElementById('health').textContent.includes('Haptic device')")

    chart, box = day.api.status()["map"], page.locator("#map").bounding_box()
    north_m, east_m = (
        np.radians((chart["at"][0], (chart["at"][1] + 180) % 360 - 180)) * site.RADIUS_M
    )
    page.locator(".person", has_text="Ben").locator(".move").click()
    shares = 0.5 + np.array((1.2 - east_m, north_m)) / chart["half_m"] / 2
    page.click("#map", position={"x": shares[0] * box["width"], "y": shares[1] * box["height"]})
    day.until(day.is_at("EV2", 1.2, 0), "the move")
    day.until(lambda status: status["outcome"] == "complete", "the end")


def training_day(folder):
    folder = Path(folder)
    with ExitStack() as held:
        day = Day(folder, held)
        crew_at_work(day)
        instructor_at_work(day)
        day.page.screenshot(path=folder / "page.png")
        day.page.on("dialog", lambda dialog: dialog.accept())
        day.page.click("#end")
        ended = json.loads(day.host.ended())
        day.walker.ended(), day.wearer.ended()
        monado.assert_valid(day.wearer.log)
    (folder / "ended.json").write_text(json.dumps(ended))


def test_a_whole_training_day_ends_in_a_true_report(tmp_path):
    browser.program()
    tiny = {"XRT_COMPOSITOR_SCALE_PERCENTAGE": "8"}
    monado.run_scenario(training_day, tmp_path, env=tiny, timeout_s=10 * child.PATIENCE_S)
    ended = json.loads((tmp_path / "ended.json").read_text())
    assert (ended["outcome"], ended["display"]) == ("complete", "wall") and ended["frames"] > 1
    assert ended["dig"]["delivered_kg"] >= 0.02 and ended["dig"]["haptic_rate_hz"] > 0

    page = Path(ended["debrief"]).read_text()
    rows = {
        cells[0]: cells[1:]
        for row in re.findall("<tr>(.*?)</tr>", page)
        if (cells := re.findall("<t[dh]>(.*?)</t[dh]>", row))
    }
    assert "Complete: 5 of 5 objectives" in page and "<img src=x" not in page and "<u>" not in page
    assert rows["Photograph the rock"][2].endswith("late") and rows["Return"][2].endswith("early")
    by_role = {
        name: dict(zip(("plan", *rows["Taken by"][1:]), rows[name], strict=True))
        for name in ("Distance", "Out of contact")
    }
    wearer = next(name for name in by_role["Distance"] if name.startswith("&lt;img"))
    assert by_role["Distance"]["plan"] == "6 m" and by_role["Distance"][wearer] == "0 m"
    assert int(by_role["Distance"]["Ben"][:-2]) >= 2 and by_role["Out of contact"]["Ben"] == "0:00"
    assert float(re.search(r"The peak was ([\d.]+) N", page)[1]) == pytest.approx(
        ended["dig"]["peak_force_n"], rel=0.5
    )
    (photograph,) = re.findall('data:image/jpeg;base64,([^"]+)', page)
    grey = np.array(Image.open(io.BytesIO(base64.b64decode(photograph))).convert("L"))
    assert grey[:100].mean() < 20 and grey[-100:].mean() > 50  # Sky over ground.
    with Replay(ended["recording"]) as replay:
        marks = [event["text"] for event in replay.events if event["kind"] == "bookmark"]
        replay._shot(replay.frames - 1)
        assert marks == ["<u>Here"] and replay._world.soil.is_dug
