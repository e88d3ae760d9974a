"""A window that is somewhere else: drawn into a texture, and worked by events that are sent.

Imports OpenGL: import it after the context has been made.
"""

import time
from collections import deque
from collections.abc import Callable

import glfw
import numpy as np
from OpenGL import GL
from slimgui import imgui

from displays.frame import Picture
from displays.overlay import prepare_for_imgui
from displays.stream.events import Button, Event, Key, Leave, Move, Stick, Text, Wheel
from displays.texture_panel import windowless_imgui
from displays.transfer import ScreenBlit
from displays.window_input import WindowInput

_FRAME_S = 1 / 30
_EDITING_KEYS = {
    "enter": imgui.Key.KEY_ENTER,
    "kp_enter": imgui.Key.KEY_ENTER,
    "backspace": imgui.Key.KEY_BACKSPACE,
    "delete": imgui.Key.KEY_DELETE,
    "escape": imgui.Key.KEY_ESCAPE,
    "left": imgui.Key.KEY_LEFT_ARROW,
    "right": imgui.Key.KEY_RIGHT_ARROW,
    "home": imgui.Key.KEY_HOME,
    "end": imgui.Key.KEY_END,
}


class FarWindow:
    """It serves as a Window does. `shown` gets each finished picture, with its overlay."""

    def __init__(
        self, size_px: tuple[int, int], events: deque[Event], shown: Callable[[Picture], None]
    ) -> None:
        self.size_px, self._events, self._shown = size_px, events, shown
        self._stick = 0.0, 0.0
        self._names = np.zeros((2, 1), np.uint32)
        GL.glCreateTextures(GL.GL_TEXTURE_2D_ARRAY, 1, self._names[0])
        GL.glCreateFramebuffers(1, self._names[1])
        self._texture, self._framebuffer = self._names.ravel().tolist()
        GL.glTextureStorage3D(self._texture, 1, GL.GL_RGBA8, *size_px, 1)
        GL.glNamedFramebufferTextureLayer(
            self._framebuffer, GL.GL_COLOR_ATTACHMENT0, self._texture, 0, 0
        )
        self._blit = ScreenBlit(self._framebuffer)
        self._context, self._renderer = windowless_imgui(size_px)
        self._held: set[str] = set()
        self._buttons: set[int] = set()
        self._cursor = self._let_go = 0.5, 0.5
        self._panels: list[tuple[float, float, float, float]] = []
        self._pointing, self._presented_s = False, time.perf_counter()

    def close(self) -> None:
        imgui.set_current_context(self._context)
        self._renderer.shutdown()
        imgui.destroy_context(self._context)
        GL.glDeleteTextures(1, self._names[0])
        GL.glDeleteFramebuffers(1, self._names[1])

    def set_vsync(self, on: bool) -> None:
        """The stream has a pace of its own."""

    def toggle_fullscreen(self) -> None:
        """That is the browser's to do."""

    def read_stick(self) -> tuple[list[bool], tuple[float, ...]]:
        """Return a thumb's stick on a touch screen, as GLFW would give a gamepad's left one."""
        buttons = [False] * (glfw.GAMEPAD_BUTTON_LAST + 1)
        return buttons, (self._stick[0], -self._stick[1], 0.0, 0.0, -1.0, -1.0)

    def poll(self, left_points: bool = False) -> WindowInput:
        imgui.set_current_context(self._context)
        io, pressed, click = imgui.get_io(), set[str](), None
        drag_px, scroll, left_drag = np.zeros(2), 0.0, self._buttons == {0}
        while self._events:
            match event := self._events.popleft():
                case Key(name, down):
                    if name in _EDITING_KEYS:
                        io.add_key_event(_EDITING_KEYS[name], down)
                    if not down:
                        self._held.discard(name)
                    elif not io.want_capture_keyboard:
                        pressed.add(name)
                        self._held |= set() if "+" in name else {name}
                case Text(text):
                    io.add_input_characters_utf8(text)
                case Move(x, y):
                    drag_px += (
                        np.subtract((x, y), self._cursor) * self.size_px * bool(self._buttons)
                    )
                    self._cursor = x, y
                    if not self._buttons:
                        io.add_mouse_pos_event(x * self.size_px[0], y * self.size_px[1])
                case Button(button, down):
                    io.add_mouse_button_event(button, down)
                    if not down:
                        self._buttons.discard(button)
                        self._pointing, self._let_go = False, self._cursor
                    elif self._is_on_panel():
                        continue
                    elif button == 0 and left_points:
                        click, self._pointing = self._cursor, True
                    else:
                        self._buttons.add(button)
                        left_drag = self._buttons == {0}
                case Wheel(notches):
                    io.add_mouse_wheel_event(0.0, notches)
                    scroll += 0.0 if self._is_on_panel() else notches
                case Stick():
                    self._stick = event.right, event.forward
                case Leave():
                    self._held, self._buttons, self._pointing = set(), set(), False
                    self._stick = 0.0, 0.0
                    io.clear_input_keys()
                    io.clear_input_mouse()
        return WindowInput(
            frozenset(self._held),
            frozenset(pressed),
            (drag_px.item(0), drag_px.item(1)),
            scroll,
            cursor=self._cursor,
            click=click,
            pointing=self._pointing,
            let_go=self._let_go,
            left_drag=left_drag,
        )

    def present(self, picture: Picture | None, overlay: Callable[[], None] | None = None) -> None:
        time.sleep(max(self._presented_s + _FRAME_S - time.perf_counter(), 0.0))
        was_s, self._presented_s = self._presented_s, time.perf_counter()
        self._blit.draw(picture, self.size_px)
        if overlay is not None:
            imgui.set_current_context(self._context)
            imgui.get_io().delta_time = self._presented_s - was_s
            imgui.new_frame()
            overlay()
            imgui.render()
            drawn = imgui.get_draw_data()
            self._panels = [cmd.clip_rect for each in drawn.commands_lists for cmd in each.commands]
            prepare_for_imgui(self._framebuffer)
            self._renderer.render(drawn)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, 0)
        self._shown(Picture(self._texture, 0, self.size_px, 1, 0.0))

    def _is_on_panel(self) -> bool:
        """A finger comes down with no hovering, so Dear ImGui's own answer would be too late."""
        (x, y), (width, height) = np.multiply(self._cursor, self.size_px), self.size_px
        parts = (box for box in self._panels if box[2] - box[0] < width or box[3] - box[1] < height)
        return any(left <= x <= right and top <= y <= low for left, top, right, low in parts)
