"""The controls for maps, traverses, towers and the rover."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from msgspec.structs import replace
from slimgui import imgui

from immersive.app.panels.form import (
    BAD_COLOR,
    GOOD_COLOR,
    NOTICE_COLOR,
    Form,
    buttons,
    labelled,
    row,
)
from immersive.app.parsing import parse_numbers
from immersive.planning.kinds import KINDS
from immersive.scene import commands
from immersive.scene.fixtures import MAST
from immersive.scene.traverse import Traverse
from immersive.sky.time import format_span, format_time

T = TypeVar("T")
_CHARTS = {
    "none": None,
    "overhead map": "map",
    "skyline": "skyline",
    "timeline": "timeline",
    "route": "route",
}
_PERIODS = {"now": 0.0, "a day": 1.0, "a week": 7.0, "a month": 29.5, "a year": 365.25}
_CONTOURS = {"none": 0.0} | {f"every {m:g} m": float(m) for m in (1, 2, 5, 10, 20, 50, 100, 500)}
_TOOLS = {"Off": "off", "Route": "route", "Tower": "tower", "Ruler": "measure", "Spot": "spot"}
_HINTS = {
    "route": "Press on the ground for a pin; drag one.",
    "tower": "Press on the ground for a tower; drag one.",
    "measure": "Press on two points, of ground or objects.",
    "spot": "Press on the ground to chart its sky.",
}


def _choice(label: str, choices: Mapping[str, T], now: T) -> T:
    shown = next((name for name, value in choices.items() if value == now), str(now))
    if imgui.begin_combo(labelled(label), shown):
        for index, (name, value) in enumerate(choices.items()):
            if imgui.selectable(f"{name.replace('#', ' ')}##{index}", value == now)[0]:
                now = value
        imgui.end_combo()
    return now


def _radios(label: str, choices: Mapping[str, Any], now: object) -> Any:
    """Return what was pressed, if anything."""
    labelled(label)
    pressed = None
    for name, value in choices.items():
        if imgui.radio_button(f"{name}##{label}-{value}", value == now):
            pressed = value
        imgui.same_line()
    imgui.new_line()
    return pressed


def _number(form: Form, label: str, hint: str, make: Callable[[float], commands.Command]) -> None:
    form.entry(label, hint, lambda text: make(parse_numbers(text, label, "N")[0]))


def map_section(form: Form) -> None:
    state, world = form.visit.state, form.visit.world
    old = state.plan.overlay
    maps: dict[str, str | None] = {"none": None} | {kind.title: key for key, kind in KINDS.items()}
    maps |= {spec.title: spec.title for spec in world.scene.heat_maps}
    new = replace(
        old,
        map=_choice("Map", maps, old.map),
        days=_choice("Over", _PERIODS, old.days),
        contours_m=_choice("Lines", _CONTOURS, old.contours_m),
        chart=_choice("Chart", _CHARTS, old.chart),
    )
    slid, opacity = imgui.slider_float(labelled("Cover"), old.opacity, 0.0, 1.0, "%.2f")
    hint = "m above the ground" if old.height_m is None else f"{old.height_m:g} m above the ground"
    _number(form, "Height", hint, lambda m: commands.SetOverlay(replace(old, height_m=m)))
    labelled("")
    if imgui.checkbox("Overhead", state.overhead is not None)[0]:
        form.send(commands.ShowOverhead(state.overhead is None))
    if world.surface.detail is not None:
        imgui.same_line()
        new = replace(new, detail=imgui.checkbox("Invented relief", old.detail)[1])
    if slid or new != old:
        form.send(commands.SetOverlay(replace(new, opacity=opacity) if slid else new))
    if (illustrator := form.visit.planner.illustrator) is not None and illustrator.busy:
        imgui.text_colored(NOTICE_COLOR, "Working; what shows may be out of date.")


def route_section(form: Form) -> None:
    state, plan = form.visit.state, form.visit.state.plan
    x_px, y_px = imgui.get_style().item_spacing
    imgui.push_style_var(imgui.StyleVar.ITEM_SPACING, (x_px / 2, y_px))
    for name, tool in _TOOLS.items():
        if imgui.radio_button(f"{name}##plan-{tool}", tool == plan.tool):
            form.send(commands.SetPlanTool(tool))  # type: ignore[arg-type]
        imgui.same_line()
    imgui.new_line()
    imgui.pop_style_var()
    index, pins, traverse = plan.selected, plan.traverse.pins, plan.traverse
    put = commands.PutTower if plan.tool == "tower" else commands.PutPin
    for label, possible, command in (
        ("Undo", plan.undo and plan.tool != "off", commands.Undo()),
        ("Redo", plan.redo and plan.tool != "off", commands.Redo()),
        ("Delete", index is not None, put(index or 0, None)),
        ("Clear", pins, commands.SetTraverse(Traverse())),
    ):
        imgui.begin_disabled(not possible)
        if imgui.button(f"{label}##plan-{label}"):
            form.send(command)
        imgui.end_disabled()
        imgui.same_line()
    imgui.new_line()
    if index is not None and plan.tool == "route":
        pin = pins[index]

        def changed(**keys: Any) -> commands.Command:
            return commands.PutPin(index, replace(pin, **keys))

        form.entry(
            "Name",
            (pin.name or f"Pin {index + 1}").replace("#", " "),
            lambda text: changed(name=text.strip()),
        )
        _number(form, "Dwell", f"{pin.dwell_s / 60:g} minutes", lambda n: changed(dwell_s=60 * n))
        hint = f"{pin.speed_m_s:g} m/s from here" if pin.speed_m_s else "m/s from here; 0 keeps on"
        _number(form, "Speed", hint, lambda m_s: changed(speed_m_s=m_s or None))
    elif index is not None and plan.tool == "tower":
        tower = plan.towers[index]
        _number(
            form,
            "Tall",
            f"{tower.height_m:g} m",
            lambda m: commands.PutTower(index, replace(tower, height_m=m)),
        )
    elif plan.tool != "off":
        imgui.text_disabled(_HINTS[plan.tool])
    pressed = buttons("Start now", "Find route", "Export")
    if pressed == "Start now":
        form.send(commands.SetTraverse(replace(traverse, start=format_time(state.clock.et_s))))
    form.asked.find_route |= pressed == "Find route"
    form.asked.export |= pressed == "Export"
    _verdict(form)


def _verdict(form: Form) -> None:
    illustrator, plan = form.visit.planner.illustrator, form.visit.state.plan
    report = illustrator.report if illustrator else None
    if report is None or report.traverse is not plan.traverse:
        if (
            len(plan.traverse.pins) > 1
            and plan.overlay.chart != "route"
            and imgui.button("Check it")
        ):
            form.send(commands.SetOverlay(replace(plan.overlay, chart="route")))
        return
    facts = report.summary
    row("Route", f"{facts['length_m']:,.0f} m in {format_span(facts['duration_s'])}")
    imgui.push_text_wrap_pos(0.0)
    if report.warnings:
        more = f" And {len(report.warnings) - 1} more." * (len(report.warnings) > 1)
        imgui.text_colored(BAD_COLOR, report.warnings[0].text + more)
    else:
        imgui.text_colored(GOOD_COLOR, "It keeps to every limit.")
    imgui.pop_text_wrap_pos()


def rover_section(form: Form) -> None:
    state, link = form.visit.state, form.visit.planner.link
    rover = state.rover
    if link is not None:
        imgui.push_text_wrap_pos(0.0)
        imgui.text_colored(
            BAD_COLOR if link.client.trouble else GOOD_COLOR,
            link.client.trouble or "Following Trick.",
        )
        imgui.pop_text_wrap_pos()
    following = rover is not None and rover.mode in ("follow", "physics")
    time_s = rover.time_s if rover and following else 0.0
    modes = {"Drive": "drive", "Follow": "follow", "Physics": "physics"}
    if mode := _radios("Rover", modes, rover and rover.mode):
        form.send(commands.StartRover(mode, time_s))
    if seat := _radios(
        "From", {"Seat": "seat", "Chase": "chase", "Ground": "off"}, rover.seat if rover else "off"
    ):
        form.send(commands.SetSeat(seat))
    if rover is None:
        return
    labelled("")
    if imgui.checkbox("Mast camera", state.camera == MAST)[0]:
        form.send(commands.SetCamera(None if state.camera == MAST else MAST))
    imgui.same_line()
    if imgui.checkbox("Lamps##rover", form.visit.world.stage.any_lit(state.vehicle_lamps))[0]:
        form.send(commands.SetVehicleLamps())
    traverse = state.plan.traverse
    if rover.mode in ("follow", "physics") and len(traverse.pins) > 1:
        whole_s = form.visit.world.schedule(traverse).duration_s
        slid, at_s = imgui.slider_float(
            labelled("Along"), time_s, 0.0, whole_s, format_span(time_s)
        )
        if slid:
            form.send(commands.StartRover(rover.mode, at_s))
        hint = f"{traverse.speed_m_s or form.visit.world.scene.vehicle.speed_m_s:g} m/s"
        _number(
            form, "Pace", hint, lambda m_s: commands.SetTraverse(replace(traverse, speed_m_s=m_s))
        )
        labelled(f"x{state.clock.rate:g}")
        if pressed := buttons("Play " if state.clock.paused else "Pause", "x1", "x10", "x100"):
            rate = float(pressed[1:]) if pressed[0] == "x" else state.clock.rate
            form.send(commands.SetPlayback(rate, pressed == "Pause"))


SECTIONS = {"Maps": map_section, "Route": route_section, "Rover": rover_section}
