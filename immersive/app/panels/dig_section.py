"""The controls and the readings of a dig."""

import math
from pathlib import Path
from typing import get_args

import numpy as np
from msgspec.structs import replace
from slimgui import imgui

from immersive.app.cockpit.result import clock, result_of
from immersive.app.panels.form import BAD_COLOR, GOOD_COLOR, NOTICE_COLOR, Form, labelled, row
from immersive.scene import commands
from immersive.scene.dig import Dig
from immersive.scene.dig_spec import MAX_ROUND_TRIP_S, DigMode, ScreenMode
from immersive.scene.soils import soil_names
from immersive.scene.tool_models import TOOLS

_PLOT_S, _PLOT_POINTS, _PLOT_EM = 10.0, 200, 4.0
_LEAST_SPAN_N = 5.0
_FELT_COLOR, _REMOTE_COLOR = (0.45, 0.75, 1.0, 1.0), (1.0, 0.62, 0.25, 1.0)
_STOP_COLOR, _BAR_COLOR = (0.72, 0.1, 0.08, 1.0), (0.1, 0.45, 0.2, 1.0)
_SLOW = 0.95
_SLIDER_S = 6.0
_MODES: dict[DigMode, str] = {"direct": "Direct", "model": "Model-mediated"}


def dig_button(form: Form) -> None:
    """Start or end a dig, and say what the last one came to."""
    if form.visit.state.dig is not None:
        if imgui.button("End the dig"):
            form.send(commands.StopDig())
        return
    if imgui.button("Dig here"):
        form.send(commands.StartDig())
    if (summary := form.visit.cockpit.digger.summary) is not None:
        has_failed = summary.goal_kg and summary.goal_s is None
        _wrapped(NOTICE_COLOR if has_failed else GOOD_COLOR, result_of(summary))


def dig_section(form: Form, hint: str = "") -> None:
    """The `hint` takes the row that a haptic device would have."""
    dig, digger = form.visit.state.dig, form.visit.cockpit.digger
    dig_button(form)
    if dig is None:
        return
    imgui.same_line()
    if imgui.button("Again"):
        form.send(commands.StartDig())
    imgui.same_line()
    imgui.push_style_color(imgui.Col.BUTTON, _STOP_COLOR)
    if imgui.button("Reset###Stop" if dig.stopped else "STOP###Stop", (-1, 0)):
        (digger.reset if dig.stopped else digger.stop)()
    imgui.pop_style_color()
    reading = dig.reading
    _wrapped(BAD_COLOR if dig.stopped else NOTICE_COLOR, dig.status)
    if dig.phase == "starting":
        return
    mass = f"{1e3 * reading.delivered_kg:,.0f}"
    mass += f" of {1e3 * dig.goal_kg:,.0f} g" if dig.goal_kg else " g"
    if digger.goal_s is not None:
        mass += f", done in {clock(digger.goal_s)}"
    labelled("In bin")
    imgui.push_style_color(imgui.Col.PLOT_HISTOGRAM, _BAR_COLOR)
    imgui.progress_bar(reading.delivered_kg / (dig.goal_kg or math.inf), (-1, 0), mass)
    imgui.pop_style_color()
    row("Load", f"{1e3 * reading.carried_kg:,.0f} g in the tool, at {clock(reading.time_s)}")
    labelled("Solver", framed=False)
    speed = f"{reading.real_time_factor:.2f} x real time, {reading.awake:,} awake"
    if reading.real_time_factor < _SLOW:
        imgui.text_colored(NOTICE_COLOR, speed)
    else:
        imgui.text(speed)
    if digger.device_state:
        row("Device", digger.device_state)
    elif hint:
        imgui.text_disabled(hint)
    _force_plot(form, dig)


def arm_section(form: Form) -> None:
    """A new tool or soil begins the dig again."""
    cockpit, dig = form.visit.cockpit, form.visit.state.dig
    spec, link = cockpit.spec, cockpit.spec.link
    labelled("Tool")
    half_px = (imgui.get_content_region_avail()[0] - imgui.get_style().item_spacing[0]) / 2
    tool = _choice("##Tool", spec.tool, TOOLS, half_px)
    imgui.same_line()
    soil = _choice("##Soil", spec.soil, soil_names(), -1)
    if (tool, soil) != (spec.tool, spec.soil):
        cockpit.spec = replace(spec, tool=tool, soil=soil)
        if dig is not None:
            form.send(commands.StartDig())
    labelled("Mode")
    for mode, title in _MODES.items():
        if imgui.radio_button(f"{title}##{mode}", spec.mode == mode):
            form.send(commands.SetDigMode(mode))
        imgui.same_line()
    imgui.new_line()

    name = labelled("Delay", spare_em=7.5)
    slid, delay_s = imgui.slider_float(name, link.round_trip_s, 0, _SLIDER_S, "%.1f s")
    if slid and 0 <= delay_s <= MAX_ROUND_TRIP_S:
        form.send(commands.SetLink(replace(link, round_trip_s=round(delay_s, 3))))
    imgui.same_line()
    imgui.begin_disabled(dig is None)
    toggled, is_dark = imgui.checkbox("Blackout", dig is not None and dig.blackout)
    imgui.end_disabled()
    if toggled:
        form.send(commands.SetBlackout(is_dark))
    clamped, name = imgui.SliderFlags.ALWAYS_CLAMP, labelled("Link")
    imgui.set_next_item_width(half_px)
    shaken, jitter_s = imgui.slider_float(name, link.jitter_s, 0, 1, "jitter %.2f s", clamped)
    imgui.same_line()
    imgui.set_next_item_width(-1)
    lossy, loss = imgui.slider_float("##Loss", 100 * link.loss, 0, 90, "loss %.0f%%", clamped)
    if shaken or lossy:
        changed = replace(link, jitter_s=round(jitter_s, 3), loss=round(loss / 100, 3))
        form.send(commands.SetLink(changed))

    flags = clamped | imgui.SliderFlags.LOGARITHMIC
    slid, scale = imgui.slider_float(labelled("Scale"), spec.hand_scale, 0.1, 4, "%.2f x", flags)
    if slid:
        cockpit.spec = replace(cockpit.spec, hand_scale=round(scale, 2))
    labelled("Camera")
    for screen in get_args(ScreenMode):
        if imgui.radio_button(f"{screen.title()}##{screen}", spec.screen == screen):
            cockpit.show(screen)
        imgui.same_line()
    imgui.new_line()


def _force_plot(form: Form, dig: Dig) -> None:
    """Plot the sizes of the force that is felt, and of that which the far end has reported."""
    rows = form.visit.cockpit.digger.forces(_PLOT_S)
    lines = [
        (title, color, np.linalg.norm(rows[name], axis=1), math.hypot(*now_n))
        for title, color, name, now_n in (
            ("tool", _REMOTE_COLOR, "force_n", dig.reading.force_n),
            ("felt", _FELT_COLOR, "felt_n", dig.reading.felt_n),
        )
    ]
    most_n = max(float(sizes_n.max(initial=0.0)) for _, _, sizes_n, _ in lines)
    span_n = _LEAST_SPAN_N * max(math.ceil(1.1 * most_n / _LEAST_SPAN_N), 1)
    labelled("Force", framed=False)
    for title, color, _, now_n in lines:
        imgui.text_colored(color, f"{title} {now_n:4.1f} N")
        imgui.same_line()
    imgui.new_line()
    (x, y), width = imgui.get_cursor_screen_pos(), imgui.get_content_region_avail()[0]
    height, pen = _PLOT_EM * imgui.get_font_size(), imgui.get_window_draw_list()
    imgui.dummy((width, height))
    pen.add_rect_filled((x, y), (x + width, y + height), imgui.get_color_u32(imgui.Col.FRAME_BG))
    if len(rows) > 1:
        # Each point is the greatest of its stretch, so that a knock is not lost.
        starts = np.arange(0, len(rows), -(-len(rows) // _PLOT_POINTS))
        xs = x + width * (1 + (rows["time_s"][starts] - rows["time_s"][-1]) / _PLOT_S).clip(0, 1)
        for _, color, sizes_n, _ in lines:
            ys = y + (height - 1) * (1 - np.maximum.reduceat(sizes_n, starts) / span_n)
            points = np.column_stack((xs, ys)).astype(np.float32)
            pen.add_polyline(points, imgui.get_color_u32(color), imgui.DrawFlags.NONE, height / 40)
    faint = imgui.get_color_u32(imgui.Col.TEXT_DISABLED)
    pen.add_text((x + 3, y + 1), faint, f"{span_n:g} N, {_PLOT_S:g} s")


def _choice(name: str, now: str, names: tuple[str, ...], width_px: float) -> str:
    imgui.set_next_item_width(width_px)
    chosen = now
    if imgui.begin_combo(name, Path(now).name):
        for each in names:
            if imgui.selectable(each, each == now)[0]:
                chosen = each
        imgui.end_combo()
    return chosen


def _wrapped(color: tuple[float, float, float, float], text: str) -> None:
    imgui.push_text_wrap_pos(0.0)
    imgui.text_colored(color, text)
    imgui.pop_text_wrap_pos()
