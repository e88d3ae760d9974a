"""A dig in the window, with the solver in its own process, worked with xdotool."""

import json

import numpy as np
import pytest

from tests.app import landmark as site
from tests.app.driver import drive, frames, until
from tests.support import child, x11
from tests.support.x11 import xdotool

SIZE_PX = 240, 180


def key(name, effect):
    xdotool("key", name)
    yield from until(effect, f"the effect of {name}")


def screen():
    """Return the top right corner, and how much of the scoop's gold the camera shows there."""
    corner = x11.screenshot()[:80, 134:].astype(int)
    return corner, (corner[4:-8, 8:-8, 0] - corner[4:-8, 8:-8, 2] > 50).mean()


def dig(app):
    def tool_m():
        return app.state.dig.reading.tool.position_m

    x11.focus_window("Immersive")
    xdotool("key", "Tab")
    standing = app.state.rig
    yield from key("F2", lambda: app.state.dig and app.state.dig.phase == "digging")
    yield from until(lambda: screen()[1] > 0.01, "the scoop on the camera's screen")
    kneeling, home_m = app.state.rig, tool_m()
    xdotool("mousemove", 100, 120, "mousedown", 1)
    yield from frames(2)
    xdotool("mousemove_relative", 100, 0)
    wanted_m = np.add(home_m, (0.06, 0, 0))
    yield from until(lambda: tool_m() == pytest.approx(wanted_m, abs=0.003), "the drag")
    xdotool("keydown", "q")
    yield from until(lambda: app.state.dig.reading.force_n[2] > 2, "the ground to push back")
    xdotool("keyup", "q", "mouseup", 1)
    assert app.state.rig == kneeling
    yield from key("Escape", lambda: app.state.dig.stopped)
    yield from until(lambda: (screen()[0] @ (1, -1, 0) > 80).sum() > 100, "a red frame")
    yield from key("Return", lambda: not app.state.dig.stopped)
    yield from key("F2", lambda: app.state.dig is None)
    assert app.state.rig.floor_body_m == pytest.approx(standing.floor_body_m, abs=0.01)
    assert not app.state.props and screen()[1] == 0
    xdotool("key", "Escape")


def run_dig(scene, log):
    options = "--sun", "170,40", "--quality", "low", "--size", "240x180", "--json"
    drive(dig, scene, "--display", "window", "--no-dig", "--log", log, *options)


def test_an_operator_sets_the_arm_down_presses_the_ground_stops_and_ends(tmp_path):
    scene, log = site.write_yard(tmp_path), tmp_path / "forces.csv"
    with x11.xvfb(SIZE_PX) as display:
        result = child.run_scenario(run_dig, scene, log, env={"DISPLAY": display})
    summary = json.loads(result.stdout)["dig"]
    assert summary["peak_force_n"] > 2 and summary["log"] == str(log)
    assert len(log.read_text().splitlines()) > 50
