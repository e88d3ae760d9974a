"""A small body in the window: its flight, its source mesh, and walking on it."""

import json

import numpy as np

from tests.app.driver import drive, until
from tests.support import child, x11
from tests.support.shapes import ledge, write_obj
from tests.support.x11 import xdotool

SCENE = """version = 1
shape = { path = "ledge.obj", resolution = 32, draw = "map" }
flight = [
    { time_s = 0, at = [0, 0], height = 40 },
    { time_s = 0.5, at = [0, 10], height = 1.7, look = [90, -30] },
]
"""


def lit_share():
    return (x11.screenshot()[..., 1] > 40).mean()


def explore(app):
    x11.focus_window("Immersive")
    xdotool("key", "Tab")
    yield from until(lambda: 0.05 < lit_share() < 0.4, "the whole body")
    xdotool("key", "F7", "F8")
    yield from until(lambda: not app.state.rig.flying and lit_share() > 0.6, "the landing")
    assert app.state.shows_source and app.state.ride is None
    landed_m = np.array(app.state.rig.floor_body_m)
    xdotool("keydown", "w")
    yield from until(lambda: app.state.rig.floor_body_m[1] > landed_m[1] + 0.5, "a step east")
    xdotool("keyup", "w", "key", "Escape")


def run_explore(scene):
    options = "--bare", "--quality", "low", "--size", "160x120", "--json"
    drive(explore, scene, "--display", "window", *options)


def test_a_flight_lands_on_a_shape_where_one_can_walk(tmp_path):
    write_obj(tmp_path / "ledge.obj", ledge())
    (tmp_path / "ledge.toml").write_text(SCENE)
    with x11.xvfb((160, 120)) as display:
        result = child.run_scenario(run_explore, tmp_path / "ledge.toml", env={"DISPLAY": display})
    report = json.loads(result.stdout)
    assert abs(report["lat_deg"]) < 1 and 10 < report["lon_deg"] < 15
    assert 1.4 < report["height_m"] < 2.0
