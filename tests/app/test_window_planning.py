"""Planning in the window, with a wall beside it: pins, maps, measuring, the rover, saving."""

import json
import math
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from immersive import Traverse
from immersive.scene import commands
from immersive.scene.scene import read_scene
from tests.app import landmark as site
from tests.app.driver import drive, frames, until
from tests.support import child, x11
from tests.support.x11 import xdotool

WIDTH, HEIGHT = 320, 180
WALL = f"""[wall]
rows = 1
columns = 1
diagonal_in = 100
distance_m = 2
pixels = [160, 90]
fullscreen = false
position_px = [{WIDTH + 20}, 0]
"""


def pixel(east_m, north_m, up_m=0.0):
    focal_px = WIDTH / 2 / math.tan(math.radians(75 / 2))
    return round(WIDTH / 2 + focal_px * east_m / north_m), round(
        HEIGHT / 2 + focal_px * (1.7 - up_m) / north_m
    )


def send(app, command):
    app.loop._desk._drawn_asks.commands.append(command)
    yield from frames(2)


def click(app, *place_m):
    was = app.state.plan
    xdotool("mousemove", *pixel(*place_m))
    yield from frames(2)
    xdotool("click", 1)
    yield from until(lambda: app.state.plan != was, "the click")


def purple(image):
    """Return the share of a picture that has the colour of level ground on a map of slope."""
    red, green, blue = np.moveaxis(image.astype(int), 2, 0)[:3]
    return ((blue - green > 40) & (red - green > 30)).mean()


def draw(app):
    def pins_m():
        return np.array([site.east_north_m(pin) for pin in app.state.plan.traverse.pins])

    yield from send(app, commands.SetPlanTool("route"))
    for place_m in (-2, 5), (3, 8):
        yield from click(app, *place_m)
    assert pins_m() == pytest.approx(np.array(((-2, 5), (3, 8))), abs=0.15)
    xdotool("mousemove", *pixel(3, 8), "mousedown", 1)
    yield from frames(3)
    xdotool("mousemove", *pixel(2, 6))
    yield from until(lambda: pins_m()[1, 1] < 6.2, "the drag")
    xdotool("mouseup", 1)
    yield from frames(2)
    xdotool("key", "Delete")
    yield from until(lambda: len(pins_m()) == 1, "the deletion")
    for north_m in 6, 8:
        xdotool("key", "ctrl+z")
        yield from until(lambda m=north_m: abs(pins_m()[-1, 1] - m) < 0.2, "the undoing")

    yield from send(app, commands.SetPlanTool("tower"))
    yield from click(app, -3, 9)
    yield from send(app, commands.SetPlanTool("measure"))
    yield from click(app, 0, 4.8, 0.3)
    yield from click(app, 2, 5)
    on_rock, on_ground = site.east_north_up_m(app.state.plan.ends_body_m)
    assert (
        4.2 < on_rock[1] < 5 and on_rock[2] > 0.2 and on_ground == pytest.approx((2, 5, 0), abs=0.1)
    )
    yield from until(lambda: app.loop.visit.world.drawing.chart, "the profile")
    yield from send(app, commands.SetPlanTool("route"))
    yield from send(app, commands.SetPlanTool("off"))


def plan(folder, app):
    wall = app.loop.wall
    yield from until(lambda: wall.frames > 1, "the wall")
    x11.focus_window("^Immersive$")
    xdotool("key", "F9")
    yield from frames(3)
    xdotool("key", "Tab")
    yield from draw(app)
    assert purple(x11.screenshot()) == 0
    xdotool("key", "u", "m")
    yield from until(
        lambda: purple(x11.screenshot()[:HEIGHT, :WIDTH]) > 0.7, "the map, from overhead"
    )
    yield from until(lambda: purple(x11.screenshot()[:90, WIDTH + 20 :]) > 0.7, "the wall's map")
    xdotool("key", "m", "y")
    yield from until(lambda: app.state.rover and app.state.overhead is None, "the seat")
    start_m = app.state.rover.pose.origin_m
    xdotool("keydown", "s")
    yield from until(lambda: app.state.rover.pose.origin_m[2] < start_m[2] - 1, "the rover to back")
    xdotool("keyup", "s")
    yield from until(lambda: app.state.loose_version, "dust")
    app.loop._desk._drawn_asks.export = True
    yield from until(lambda: app.notice.startswith("Wrote"), "the export")
    with Image.open(next(folder.glob("plan-*.tif"))) as exported:
        assert exported.size == (512, 512)
    xdotool("key", "Escape")


def run_planned(scene, layout, folder):
    options = "--display", layout, "--size", f"{WIDTH}x{HEIGHT}", "--out", folder, "--port", 0
    drive(
        partial(plan, Path(folder)),
        scene,
        "--sun",
        "170,40",
        "--quality",
        "low",
        "--json",
        *options,
    )


def test_a_planner_draws_measures_maps_and_drives_and_loses_nothing(tmp_path):
    (tmp_path / "wall.toml").write_text(WALL)
    with x11.xvfb((WIDTH + 180, HEIGHT)) as display:
        arguments = site.write_yard(tmp_path), tmp_path / "wall.toml", tmp_path
        result = child.run_scenario(run_planned, *arguments, env={"DISPLAY": display})
    scene = read_scene(Path(json.loads(result.stdout)["scene_file"]))
    route = Traverse.read(scene.traverse)
    assert len(route.pins) == 2 and len(scene.towers) == 1
    assert Traverse.read(next(tmp_path.glob("plan-*.geojson"))) == route
