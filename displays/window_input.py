"""A window's keys, mouse and dropped files, shared out between the scene and the overlay."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import glfw

if TYPE_CHECKING:
    from displays.overlay import Overlay

_KEY_NAMES = {
    code: name.removeprefix("KEY_").lower()
    for name, code in vars(glfw).items()
    if name.startswith("KEY_") and name not in ("KEY_LAST", "KEY_UNKNOWN")
}
_CHORD = glfw.MOD_CONTROL | glfw.MOD_SUPER


@dataclass(frozen=True, slots=True)
class WindowInput:
    """Input since the last poll.

    Keys have GLFW's names in lower case ("w", "left_shift", "f1", "page_up"), which go by position
    on a US keyboard. `pressed` includes keys that are already up again, and no auto-repeats.
    `drag_px` is x right, y down, and `left_drag` says that the left button alone drags.
    `scroll` is in notches, positive away from the user.
    With Ctrl or Command, a key is only pressed, as "ctrl+s" or "ctrl+shift+z", and goes by its cap.

    `cursor` is in shares of the window, from its top left. While the left button points, `click` is
    where it went down, `pointing` says that it still is, and `let_go` is where it last came up.
    """

    held: frozenset[str] = frozenset()
    pressed: frozenset[str] = frozenset()
    drag_px: tuple[float, float] = (0.0, 0.0)
    scroll: float = 0.0
    dropped: tuple[Path, ...] = ()
    close_requested: bool = False
    cursor: tuple[float, float] = (0.5, 0.5)
    click: tuple[float, float] | None = None
    pointing: bool = False
    let_go: tuple[float, float] = (0.5, 0.5)
    left_drag: bool = False


class InputCollector:
    """Gathers GLFW's callbacks into one WindowInput a frame.

    Dear ImGui only knows whether a click or a scroll was on a panel once it has run a frame with
    that event, and it works through a burst of events over several frames. So while there is an
    overlay, a drag waits for its verdict and scrolling comes by way of it.
    """

    def __init__(self, window: Any) -> None:
        self.left_points = False
        self._window = window
        self._overlay: Overlay | None = None
        self._held: set[str] = set()
        self._pressed: set[str] = set()
        self._dropped: list[Path] = []
        self._buttons: set[int] = set()
        self._cursor_px = glfw.get_cursor_pos(window)
        self._drag_px = (0.0, 0.0)
        self._scroll = 0.0
        self._undecided_click = False
        self._captured = self._pointing = self._left_drag = False
        self._click: tuple[float, float] | None = None
        self._let_go = (0.5, 0.5)
        glfw.set_key_callback(window, self._on_key)
        glfw.set_char_callback(window, self._on_char)
        glfw.set_mouse_button_callback(window, self._on_button)
        glfw.set_cursor_pos_callback(window, self._on_cursor)
        glfw.set_scroll_callback(window, self._on_scroll)
        glfw.set_drop_callback(window, self._on_drop)  # type: ignore[arg-type]

    def share_with(self, overlay: "Overlay | None") -> None:
        """Name the overlay that has just been drawn, or None, and settle what was undecided."""
        if overlay is not self._overlay:
            if self._overlay is not None:
                self._overlay.forget_input()
            if overlay is not None:
                overlay.mouse_pos_callback(self._window, *self._cursor_px)
            self._overlay = overlay
        if overlay is None:
            self._undecided_click = False
        elif overlay.io.want_capture_mouse:
            if overlay.saw_click and self._undecided_click:
                self._undecided_click = False
                self._buttons.clear()
                self._click, self._pointing = None, False
                self._drag_px = (0.0, 0.0)
        else:
            self._scroll += overlay.scroll
            if overlay.saw_click and self._undecided_click:
                self._undecided_click = False
                overlay.stop_typing()

    def take(self) -> WindowInput:
        drag_px, click = (0.0, 0.0), None
        if not self._undecided_click:
            click, self._click = self._click, None
            drag_px, self._drag_px = self._drag_px, drag_px
            self._capture(bool(self._buttons))
        taken = WindowInput(
            held=frozenset(self._held),
            pressed=frozenset(self._pressed),
            drag_px=drag_px,
            scroll=self._scroll,
            dropped=tuple(self._dropped),
            close_requested=bool(glfw.window_should_close(self._window)),
            cursor=self._cursor() if self.left_points else (0.5, 0.5),
            click=click,
            pointing=self._pointing and not self._undecided_click,
            let_go=self._let_go,
            left_drag=self._left_drag and (self._captured or any(drag_px)),
        )
        self._pressed.clear()
        self._dropped.clear()
        self._scroll = 0.0
        return taken

    def _cursor(self) -> tuple[float, float]:
        width, height = glfw.get_window_size(self._window)
        return (self._cursor_px[0] + 0.5) / max(width, 1), (self._cursor_px[1] + 0.5) / max(
            height, 1
        )

    def _capture(self, captured: bool) -> None:
        if captured != self._captured:
            self._captured = captured
            mode = glfw.CURSOR_DISABLED if captured else glfw.CURSOR_NORMAL
            glfw.set_input_mode(self._window, glfw.CURSOR, mode)
            self._cursor_px = glfw.get_cursor_pos(self._window)

    def _on_key(self, window: Any, key: int, scancode: int, action: int, mods: int) -> None:
        typing = False
        if self._overlay is not None:
            # Dear ImGui spends a frame on each key between two characters, so typing would lag
            # at low frame rates. It needs the printing keys only for shortcuts.
            prints = key < glfw.KEY_ESCAPE and not mods & _CHORD
            if action == glfw.RELEASE or not prints:
                self._overlay.keyboard_callback(window, key, scancode, action, mods)
            typing = self._overlay.io.want_capture_keyboard
        if key not in _KEY_NAMES:
            return
        if action == glfw.RELEASE:
            self._held.discard(_KEY_NAMES[key])
        elif action == glfw.PRESS and not typing and mods & _CHORD and key < glfw.KEY_ESCAPE:
            cap = glfw.get_key_name(key, scancode) or ""
            name = cap.lower() if cap.isascii() and cap.isalpha() else _KEY_NAMES[key]
            self._pressed.add(f"ctrl+{'shift+' if mods & glfw.MOD_SHIFT else ''}{name}")
        elif action == glfw.PRESS and not typing:
            self._held.add(_KEY_NAMES[key])
            self._pressed.add(_KEY_NAMES[key])

    def _on_char(self, window: Any, character: int) -> None:
        if self._overlay is not None:
            self._overlay.char_callback(window, character)

    def _on_button(self, window: Any, button: int, action: int, mods: int) -> None:
        if button > glfw.MOUSE_BUTTON_MIDDLE:
            return
        if self._overlay is not None:
            self._overlay.mouse_button_callback(window, button, action, mods)
        if action == glfw.RELEASE:
            self._buttons.discard(button)
            self._left_drag |= self._buttons == {glfw.MOUSE_BUTTON_LEFT}
            if button == glfw.MOUSE_BUTTON_LEFT and self._pointing:
                self._pointing, self._let_go = False, self._cursor()
            return
        if self._overlay is not None and not self._buttons:
            self._undecided_click = True
        if button == glfw.MOUSE_BUTTON_LEFT and self.left_points:
            self._click, self._pointing = self._cursor(), True
        else:
            self._buttons.add(button)
            self._left_drag = self._buttons == {glfw.MOUSE_BUTTON_LEFT}

    def _on_cursor(self, window: Any, x: float, y: float) -> None:
        if self._buttons:
            self._drag_px = (
                self._drag_px[0] + x - self._cursor_px[0],
                self._drag_px[1] + y - self._cursor_px[1],
            )
        self._cursor_px = x, y
        if self._overlay is not None and not self._captured:
            self._overlay.mouse_pos_callback(window, x, y)

    def _on_scroll(self, window: Any, sideways: float, away: float) -> None:
        if self._overlay is None:
            self._scroll += away
        else:
            self._overlay.scroll_callback(window, sideways, away)

    def _on_drop(self, _window: Any, paths: list[str]) -> None:
        self._dropped.extend(map(Path, paths))
