"""The window's sheet of controls, made from its bindings."""

from slimgui import imgui

from immersive.app.window_controls import Binding, WindowControls

_CAPS = {
    "period": ".",
    "comma": ",",
    "left_bracket": "[",
    "right_bracket": "]",
    "equal": "=",
    "minus": "-",
    "escape": "Esc",
    "kp_enter": "Enter",
    "left_shift": "Shift",
    "right_shift": "Shift",
    "page_up": "PgUp",
    "page_down": "PgDn",
    "left_thumb": "Left stick click",
    "right_thumb": "Right thumb",
}
_ANALOGUE = (
    ("Look", "Drag", "Right stick"),
    ("Select, move a rock", "Click, drag (right button looks)", ""),
    ("Pace, or the rock's size", "Wheel", ""),
    ("Open a DEM", "Drop it here", ""),
)
_DIGGING = (
    ("Move the tool", "Drag (right button looks)", ""),
    ("Lift or lower it", "Wheel, while dragging", ""),
)
_GAP = ("", "", "")
_PAD_AXES = {"up": "Right trigger", "down": "Left trigger"} | dict.fromkeys(
    ("forward", "back", "left", "right"), "Left stick"
)


def draw_help(controls: WindowControls, digging: bool, left_px: float) -> bool:
    """Return False once the user has closed the sheet."""
    imgui.set_next_window_pos((left_px, 8), imgui.Cond.FIRST_USE_EVER)
    flags = imgui.WindowFlags.ALWAYS_AUTO_RESIZE | imgui.WindowFlags.NO_FOCUS_ON_APPEARING
    _, is_open = imgui.begin("Help", closable=True, flags=flags)
    if imgui.begin_table("Controls", 3, imgui.TableFlags.ROW_BG | imgui.TableFlags.BORDERS_INNER_V):
        for title in "", "Keys and mouse", "Gamepad":
            imgui.table_setup_column(title)
        imgui.table_headers_row()
        rows = [*_ANALOGUE, *(_row(*item) for item in controls.bindings.items())]
        if digging:
            rows = [
                *_DIGGING,
                *(_row(*item) for item in controls.dig_bindings.items()),
                _GAP,
                *rows,
            ]
        for row in rows:
            for cell in row:
                imgui.table_next_column()
                imgui.text(cell)
        imgui.end_table()
    imgui.end()
    return is_open


def _row(action: str, binding: Binding) -> tuple[str, str, str]:
    keys = [_cap(key) for key in binding.keys if not key.startswith("pad_")]
    buttons = [_cap(key.removeprefix("pad_")) for key in binding.keys if key.startswith("pad_")]
    pad = " or ".join(buttons) or _PAD_AXES.get(action, "")
    return binding.help, " or ".join(dict.fromkeys(keys)), pad


def _cap(name: str) -> str:
    if "+" in name:
        return "+".join(map(_cap, name.split("+")))
    return _CAPS.get(name) or name.replace("dpad", "d-pad").replace("_", " ").capitalize()
