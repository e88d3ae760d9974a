"""`immersive run --display window` on a private X server, worked with xdotool."""

import json
import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.app import landmark as site
from tests.app.driver import drive, frames, until
from tests.support import child, x11
from tests.support.dems import RADIUS_M, write_polar
from tests.support.x11 import xdotool

SIZE_PX = 480, 360
SIZE = "{}x{}".format(*SIZE_PX)
FOCAL_PX = SIZE_PX[0] / 2 / math.tan(math.radians(75 / 2))


@pytest.fixture
def desktop():
    with x11.xvfb(SIZE_PX) as display:
        yield {"DISPLAY": display}


def floor_m(app):
    return site.east_north_up_m(app.state.rig.floor_body_m)


def hold(key, condition):
    xdotool("keydown", key)
    yield from until(condition, f"the effect of {key}")
    xdotool("keyup", key)
    yield from frames(2)


def enter(shortcut, text):
    from slimgui import imgui

    yield from until(lambda: not imgui.get_io().want_text_input, "the last field to let go")
    xdotool("key", shortcut)
    yield from until(lambda: imgui.get_io().want_text_input, "the field")
    xdotool("type", "--delay", 1, "--", text)
    xdotool("key", "Return")


def drop(window, path):
    with ThreadPoolExecutor() as pool:
        dropping = pool.submit(x11.drop_files, window, [path])
        yield from until(dropping.done, "the drop")
    dropping.result()


def shows_the_block(app):
    """Is the block's top edge where the viewer's place puts it, in the middle of the screen?"""
    _, north_m, up_m = floor_m(app)
    row = SIZE_PX[1] / 2 - FOCAL_PX * (site.TOP_M - up_m - 1.7) / (site.SOUTH_M - north_m)
    lit = np.median(x11.screenshot()[:, 230:250, 1], axis=1) > 60
    # The mesh at `low` rounds the edge by up to 1 m in 12.
    return abs(lit.argmax() - row) < 0.08 * (SIZE_PX[1] / 2 - row) + 2


def move_about(app):
    xdotool("key", "Tab")
    yield from until(lambda: shows_the_block(app), "the block")
    yield from hold("w", lambda: floor_m(app)[1] > 2)
    assert floor_m(app)[[0, 2]] == pytest.approx(0, abs=0.01)
    yield from until(lambda: shows_the_block(app), "the nearer block")

    xdotool("mousemove", 200, 200, "mousedown", 1)
    yield from frames(4)
    xdotool("mousemove_relative", 100, 50)
    yield from until(lambda: app.state.rig.pitch_deg, "mouse look")
    xdotool("mouseup", 1)
    _, east, north = app.state.rig.forward_body
    assert math.degrees(math.atan2(east, north)) == pytest.approx(12, abs=0.01)
    assert app.state.rig.pitch_deg == pytest.approx(-6)

    yield from hold("e", lambda: floor_m(app)[2] > 3)
    assert app.state.rig.flying
    xdotool("key", "f")
    yield from until(lambda: floor_m(app)[2] < 0.01, "landing")


def look_through_a_camera(app):
    def bars_and_plot():
        screen = x11.screenshot().astype(int)
        blue = screen[..., 2] - screen[..., 0] > 60
        return screen[-40:].max() == 0 < screen[-60].min(), blue[260:320, 370:].sum() > 50

    xdotool("key", "o")
    yield from until(lambda: bars_and_plot() == (True, True), "the helmet camera's wide picture")
    assert app.state.camera == "helmet" and app.loop.visit.screenshot()[-40:].max() == 0
    xdotool("key", "i")
    yield from until(lambda: bars_and_plot() == (False, False), "the eye")


def use_the_panel(app):
    xdotool("key", "space")
    yield from until(lambda: app.state.clock.paused, "the pause")
    yield from enter("g", "0.001 S 0.001 E 30")
    yield from until(lambda: app.state.rig.flying, "going there")
    arc_m = RADIUS_M * math.radians(0.001)
    assert floor_m(app) == pytest.approx((arc_m, -arc_m, 30 - 1.7), abs=0.01)
    assert app.state.clock.rate == 1 and app.state.exposure.bias_ev == 0, "typing leaked out"

    yield from enter("t", "2200-01-01")
    yield from until(lambda: "outside the SPICE kernels" in app.notice, "the refusal")
    yield from enter("t", "2000-01-01 12:00")
    yield from until(lambda: app.state.sun_body is None, "the true Sun")
    assert app.state.clock.et_s == pytest.approx(64.184, abs=0.002)  # TT - UTC at J2000.

    def bright_text():
        return (x11.screenshot()[:, 340:].min(axis=-1) > 200).sum()

    yield from frames(2)
    before = bright_text()
    xdotool("key", "F1")
    yield from until(lambda: abs(bright_text() - before) > 500, "the help")
    xdotool("key", "F1")


def visit(folder, app):
    window = x11.focus_window("Immersive")
    yield from move_about(app)
    yield from look_through_a_camera(app)
    xdotool("key", "F12")
    yield from until(lambda: app.notice.startswith("Saved"), "the screenshot")
    yield from use_the_panel(app)

    yield from drop(window, folder / "page.tif")
    yield from until(lambda: "web page" in app.notice, "the refusal")
    yield from drop(window, folder / "other.tif")
    yield from until(lambda: app.notice == "Opened other.tif", "the dropped DEM")
    xdotool("key", "Escape")


def run_visit(dem, folder):
    options = "--look", "0,0", "--size", SIZE, "--out", folder, "--json"
    drive(partial(visit, Path(folder)), dem, "--display", "window", *site.OPTIONS, *options)


def test_a_visit_with_keys_mouse_panel_and_dropped_files(desktop, landmark, tmp_path):
    (tmp_path / "page.tif").write_text("<!DOCTYPE html><html>Not found</html>")
    write_polar(tmp_path / "other.tif", lambda x, y: 0.1 * x, centre=(0.0, 30_323.0))
    report = json.loads(child.run_scenario(run_visit, landmark, tmp_path, env=desktop).stdout)

    assert (report["site"], report["display"]) == ("other.tif", "window")
    assert (report["lat_deg"], report["height_m"]) == pytest.approx((-89.0, 1.7), abs=0.01)
    (screenshot,) = tmp_path.glob("screenshot-*.png")
    with Image.open(screenshot) as picture:
        assert picture.size == SIZE_PX and np.median(np.asarray(picture)[-50:]) > 60


def test_with_no_headset_a_window_opens_for_the_frames_asked(desktop, landmark, tmp_path):
    options = "--frames", 3, "--size", "160x90", "--json"
    env = desktop | {"XR_RUNTIME_JSON": tmp_path / "absent.json"}
    result = child.run(child.immersive(landmark, *site.OPTIONS, *options), env)
    report = json.loads(result.stdout)
    assert (report["display"], report["frames"], report["views"]) == ("window", 3, 3)
