"""The person at the window: their keys, their mouse and their panel."""

import time
from typing import TYPE_CHECKING

from devices.gamepad import Gamepad
from displays.frame import Picture
from displays.window import Window
from immersive.app.panels.window import WindowPanel
from immersive.app.requests import NEXT, Requests
from immersive.app.visit import Visit
from immersive.app.window_controls import WindowControls
from immersive.app.window_editing import WindowEditing
from immersive.simulation.inputs import Inputs

if TYPE_CHECKING:
    from displays.stream.far_window import FarWindow
    from immersive.app.wall.master import Wall

# A mirror at the headset's own rate would take time from the headset.
_MIRROR_INTERVAL_S = 1 / 30


class Desk:
    def __init__(self, window: "Window | FarWindow", wall: "Wall | None" = None) -> None:
        self.closed = False
        self._window = window
        self._gamepad = Gamepad(None if isinstance(window, Window) else window.read_stick)
        self._controls, self._editing = WindowControls(), WindowEditing()
        self._panel = WindowPanel(self._controls, wall)
        self._drawn_asks = Requests()
        self._mirroring, self._shown_s = False, 0.0
        # The wall's own swaps set the pace, and this monitor's are out of step with them.
        self._synced = wall is None
        window.set_vsync(self._synced)

    def read(self, visit: Visit, dt_s: float, into: Inputs) -> Requests:
        """Add to the inputs, and return what the keys and the panel's last frame ask for."""
        state, cockpit, panel = visit.state, visit.cockpit, self._panel
        editing = state.editing.tool != "off" or state.plan.tool != "off"
        window = self._window.poll(left_points=editing)
        own = cockpit if visit.company.has_arm(state) else None
        pressed = self._controls.read(window, self._gamepad.poll(), state, dt_s, into, own)
        for action, do in (
            ("stop", cockpit.digger.stop),
            ("reset", cockpit.digger.reset),
            ("screen", cockpit.show),
        ):
            if action in pressed:
                do()
        asked, self._drawn_asks = self._drawn_asks, Requests()
        if editing and 0 not in (size_px := self._window.size_px):
            view = visit.shown_view(size_px)
            with visit.telling_refusals():
                into.commands += self._editing.read(window, pressed, visit.world, state, view, dt_s)
        # In a browser, Esc leaves full screen, and must not take the server with it.
        quits = "quit" in pressed and isinstance(self._window, Window)
        self.closed = window.close_requested or quits
        panel.count_frame(dt_s)
        panel.visible ^= "panel" in pressed
        panel.turn_page("plan" in pressed)
        panel.help_visible ^= "help" in pressed
        for action, label in ("go_to", "Go to"), ("date", "Date"):
            if action in pressed:
                panel.type_in(label)
        if "fullscreen" in pressed:
            self._window.toggle_fullscreen()
        asked.screenshot |= "screenshot" in pressed
        asked.save |= "save" in pressed
        asked.preset = NEXT if "preset" in pressed else asked.preset
        asked.pattern = NEXT if "pattern" in pressed else asked.pattern
        asked.sources = window.dropped or asked.sources
        return asked

    def show(self, visit: Visit, mirrored: Picture | None, headset: str | None) -> Picture | None:
        """Mirror the headset or, when it shows nothing, draw the window's own view."""
        if self._mirroring != (mirrored is not None):
            self._mirroring = not self._mirroring
            self._window.set_vsync(self._synced and not self._mirroring)
        picture, size_px, now_s = mirrored, self._window.size_px, time.perf_counter()
        if 0 in size_px or (mirrored and now_s - self._shown_s < _MIRROR_INTERVAL_S):
            return picture
        self._shown_s = now_s
        picture = picture or visit.draw(size_px)
        self._window.present(picture, lambda: self._panel.draw(visit, headset, self._drawn_asks))
        return picture
