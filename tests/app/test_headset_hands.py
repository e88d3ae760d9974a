"""Gloves, the wrist panel and rock editing against Monado, with no desktop window."""

import json
import math
import os
from pathlib import Path

import numpy as np
import pytest

from immersive.scene.scene import read_scene
from tests.app import landmark as site
from tests.app.driver import drive, frames, until
from tests.support import monado


class Widgets:
    """Where Dear ImGui last drew each button and tab, in shares of the wrist panel."""

    def __init__(self):
        from slimgui import imgui

        from immersive.app.panels.wrist import SIZE_PX

        self.places = {}

        def noting(draw):
            def noted(label, *arguments):
                result = draw(label, *arguments)
                middle = np.add(imgui.get_item_rect_min(), imgui.get_item_rect_max()) / 2
                self.places[label.rpartition("#")[2]] = middle / SIZE_PX
                return result

            return noted

        for name in "button", "checkbox", "radio_button", "begin_tab_item":
            setattr(imgui, name, noting(getattr(imgui, name)))


class Wearer:
    def __init__(self, app):
        self.app, self.remote, self.widgets = app, monado.Remote(), Widgets()

    def point_at(self, target_m):
        """Turn the right hand to a point that is given east, north and up."""
        for _ in range(2):  # The pointer starts a little off the controller's own origin.
            start_m, tip_m = site.east_north_up_m(self.app.state.pointer)
            wanted, now = np.subtract(target_m, start_m), tip_m - start_m
            if np.linalg.norm(np.cross(wanted, now / np.linalg.norm(now))) < 0.002:
                return
            east, north, up = wanted
            turn = math.atan2(-east, north), math.atan2(up, math.hypot(east, north))
            self.remote.right.orientation = monado.turned(*np.degrees(turn))
            self.remote.send()
            yield from until(lambda was=now: not np.allclose(self.direction(was), 0), "the hand")

    def direction(self, was):
        start_m, tip_m = site.east_north_up_m(self.app.state.pointer)
        return np.cross(tip_m - start_m, was) / np.linalg.norm(was)

    def click(self, controller, button):
        for held in {button}, set():
            controller.held = held
            self.remote.send()
            yield from frames(2)

    def press(self, *labels):
        for label in labels:
            yield from until(lambda label=label: label in self.widgets.places, label)
            x, y = self.widgets.places[label]
            corner_m, right_m, top_m = site.east_north_up_m(self.app.state.panel)
            yield from self.point_at(
                corner_m + x * (right_m - corner_m) + (1 - y) * (top_m - corner_m)
            )
            yield from self.click(self.remote.right, "trigger")


def colours():
    return np.moveaxis(monado.eyes().astype(int), -1, 0)


def use_the_panel(wearer):
    app, remote = wearer.app, wearer.remote
    yield from until(lambda: len(app.state.props) == 2, "the gloves")
    left, right = (site.east_north_up_m(prop.origin_body_m) for prop in app.state.props)
    assert (*left, *right) == pytest.approx((-0.2, 0.5, 1.3, 0.2, 0.5, 1.3), abs=0.01)

    def panel_pixels():
        red, _, blue = colours()
        return (blue - red > 5).sum(axis=(1, 2)).min()

    def lit_sky_pixels():
        green = colours()[1]
        return (green[:, : green.shape[1] * 2 // 5] > 100).sum(axis=(1, 2)).min()

    assert panel_pixels() < 100 and lit_sky_pixels() == 0
    yield from wearer.click(remote.left, "b")
    yield from until(lambda: panel_pixels() > 10_000, "the panel, in both eyes")
    yield from wearer.press("Time", "Rate", "6", "0")
    yield from wearer.press("Enter")
    yield from until(lambda: app.state.clock.rate == 60, "the typed rate")
    yield from wearer.press("Light", "Next")
    yield from until(lambda: app.state.camera == "helmet", "the camera")
    yield from until(lambda: lit_sky_pixels() > 2000, "the camera's picture, in both eyes")
    yield from wearer.press("Eye")
    yield from until(lambda: app.state.screen is None, "the picture to go")
    yield from wearer.press("Rocks", "tool")
    yield from until(lambda: app.state.editing.tool == "place", "the tool")


def edit(wearer):
    app, remote = wearer.app, wearer.remote

    def rocks():
        return app.state.rock_edits.placed

    yield from wearer.point_at((2, 4, 0))
    yield from wearer.click(remote.right, "trigger")
    yield from until(lambda: len(rocks()) == 2, "the new rock")
    assert site.east_north_m(rocks()[1]) == pytest.approx((2, 4), abs=0.05)

    yield from wearer.point_at((0, 4.8, 0.3))
    remote.right.squeeze, facing = 1.0, app.state.rig.forward_body
    remote.send()
    yield from until(lambda: app.state.editing.mark.rock.diameter_m == 1.5, "the grab")
    yield from wearer.point_at((1, 4.8, 0.3))
    for stick, done in ((0, 1), lambda r: r.diameter_m > 1.6), ((1, 0), lambda r: r.heading_deg):
        remote.right.stick = stick
        remote.send()
        yield from until(lambda done=done: done(rocks()[-1]), "the stick")
    remote.right.stick = 0, 0
    remote.send()
    yield from frames(2)
    remote.right.squeeze = 0.0
    remote.send()
    assert app.state.rig.forward_body == pytest.approx(facing), "the stick was the rock's"
    assert len(app.state.editing.undo) == 2
    red, _, blue = colours()
    assert (red - blue > 120).sum(axis=(1, 2)).min() > 50, "the mark"
    yield from wearer.press("Save")
    yield from until(lambda: app.notice.startswith("Saved the scene"), "the save")


def plan(wearer):
    app, remote = wearer.app, wearer.remote
    yield from wearer.press("Plan")
    yield from frames(2)  # New tabs find their places in their second frame.
    yield from wearer.press("Route", "plan-route")
    for place_m in (-2, 4, 0), (-1, 9, 0):
        yield from wearer.point_at(place_m)
        yield from wearer.click(remote.right, "trigger")
    yield from until(lambda: len(app.state.plan.traverse.pins) == 2, "the pins")
    assert site.east_north_m(app.state.plan.traverse.pins[1]) == pytest.approx((-1, 9), abs=0.2)

    def route_pixels():
        red, green, blue = colours()
        return ((blue - red > 100) & (green - red > 60)).sum(axis=(1, 2)).min()

    yield from until(lambda: route_pixels() > 30, "the route, in both eyes")
    yield from wearer.press("Rover", "Rover-drive")
    yield from until(lambda: app.state.rover and app.state.board.anchor, "the rover's display")
    remote.left.stick = 0, -1
    remote.send()
    yield from until(lambda: app.state.rover.velocity_m_s[2] < -0.2, "the rover to back")


def wear(app):
    # A quarter of the runtime's size is enough, and far quicker without a GPU.
    draw = app.loop.visit.draw
    app.loop.visit.draw = lambda size_px, *rest: draw((size_px[0] // 4, size_px[1] // 4), *rest)
    wearer = Wearer(app)
    yield from use_the_panel(wearer)
    yield from edit(wearer)
    yield from plan(wearer)
    app.stop()


def run_worn(scene):
    del os.environ["DISPLAY"]
    options = "--sun", "170,40", "--quality", "low", "--out", Path(scene).parent, "--json"
    drive(wear, scene, "--display", "xr", *options)


def test_a_wearer_works_the_wrist_panel_and_edits_rocks_plans_and_drives(tmp_path):
    scene = site.write_yard(tmp_path)
    result = monado.run_scenario(run_worn, scene)
    rescued = Path(json.loads(result.stdout.splitlines()[-1])["scene_file"])
    assert read_scene(rescued).traverse == str(tmp_path / "yard-unsaved-traverse.json")
    _, moved = read_scene(scene).edits.placed
    assert site.east_north_m(moved) == pytest.approx((1, 5), abs=0.25) and moved.diameter_m > 1.6
