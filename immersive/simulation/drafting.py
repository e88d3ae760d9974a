"""Changes to the plan, which can be undone, and the view from overhead."""

from typing import TypeVar

import numpy as np
from msgspec.structs import asdict, replace

from immersive.errors import ImmersiveError
from immersive.geometry.body import level_axes
from immersive.geometry.triples import scaled
from immersive.geometry.vectors import unit, vec3
from immersive.scene import commands
from immersive.scene.plan import Plan
from immersive.scene.radio_spec import MAX_TOWERS
from immersive.scene.state import State
from immersive.scene.toml_files import checked
from immersive.scene.traverse import MAX_PINS, Traverse, ups_of
from immersive.scene.world import World

T = TypeVar("T")
_MOST_UNDO = 200
_LEAST_OVERHEAD_M, _OVERHEAD_RADII = 300.0, 2.8


def drafted(plan: Plan, command: commands.PlanCommand | commands.Undo | commands.Redo) -> Plan:
    traverse, towers = now = plan.traverse, plan.towers
    match command:
        case commands.SetPlanTool(tool):
            ends_m = plan.ends_body_m if tool == "off" else ()
            return replace(plan, tool=tool, selected=None, ends_body_m=ends_m)
        case commands.Select(chosen):
            return replace(plan, selected=chosen)
        case commands.SetOverlay(overlay):
            return replace(plan, overlay=_checked(overlay, "overlay"))
        case commands.MeasureAt(point_body_m):
            first = plan.ends_body_m if len(plan.ends_body_m) == 1 else ()
            return replace(plan, ends_body_m=(*first, point_body_m))
        case commands.SetSpot(at):
            overlay = plan.overlay
            if overlay.chart not in ("skyline", "timeline"):
                overlay = replace(overlay, chart="skyline")
            return replace(plan, spot=at, overlay=overlay)
        case commands.Undo() | commands.Redo():
            forward = isinstance(command, commands.Redo)
            taken, given = (plan.redo, plan.undo) if forward else (plan.undo, plan.redo)
            if not taken:
                raise ImmersiveError(f"There is nothing to {'redo' if forward else 'undo'}.")
            undo, redo = (taken[:-1], (*given, now))[:: -1 if forward else 1]
            traverse, towers = taken[-1]
            return replace(
                plan, traverse=traverse, towers=towers, selected=None, undo=undo, redo=redo
            )
    selected: int | None = None
    continues = False
    match command:
        case commands.SetTraverse(given_traverse):
            traverse = given_traverse
            _checked(Traverse(speed_m_s=traverse.speed_m_s), "traverse")
        case commands.PutPin(index, pin, inserts, continues):
            pin = pin and replace(_checked(replace(pin, extra={}), "pin"), extra=pin.extra)
            traverse = replace(traverse, pins=_put(traverse.pins, index, pin, inserts, MAX_PINS))
            selected = index if pin else None
        case commands.PutTower(index, tower, inserts, continues):
            towers = _put(towers, index, tower and _checked(tower, "tower"), inserts, MAX_TOWERS)
            selected = index if tower else None
    undo = plan.undo if continues and plan.undo else (*plan.undo[1 - _MOST_UNDO :], now)
    return replace(plan, traverse=traverse, towers=towers, selected=selected, undo=undo, redo=())


def overhead(world: World, state: State, shown: bool) -> State:
    """Look straight down, with north up, on all of the traverse; or go back."""
    if not shown or state.overhead is not None:
        back = state.overhead if not shown else None
        return replace(state, rig=back, overhead=None) if back else state
    ups = ups_of(state.plan.traverse.pins)
    ups = ups if len(ups) > 1 else unit(state.rig.floor_body_m)[None]
    middle = unit(ups.max(axis=0) + ups.min(axis=0))
    reach_m = world.body.radius_m * float(np.linalg.norm(ups - middle, axis=1).max())
    height_m = world.surface.height_m(middle) + max(_OVERHEAD_RADII * reach_m, _LEAST_OVERHEAD_M)
    floor_m = scaled(vec3(middle), world.body.radius_m + height_m)
    up = world.surface.up_at(floor_m)
    rig = replace(
        state.rig,
        floor_body_m=floor_m,
        forward_body=vec3(level_axes(up)[:, 1]),
        pitch_deg=-90.0,
        flying=True,
        up_body=state.rig.up_body and up,
    )
    rover = state.rover and replace(state.rover, seat="off")
    return replace(state, rig=rig, overhead=state.rig, ride=None, rover=rover)


def _put(
    items: tuple[T, ...], index: int, item: T | None, inserts: bool, most: int
) -> tuple[T, ...]:
    if not 0 <= index < len(items) + inserts:
        raise ImmersiveError("That is no longer there.")
    if inserts and len(items) >= most:
        raise ImmersiveError(f"There can be at most {most:,} of those.")
    return (*items[:index], *([] if item is None else [item]), *items[index + (not inserts) :])


def _checked(table: T, what: str) -> T:
    return checked(asdict(table), type(table), what)  # type: ignore[arg-type]
