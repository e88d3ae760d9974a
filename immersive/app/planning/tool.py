"""From a pointing ray and its buttons to pins, towers and measurements. Mouse and hand share it."""

import numpy as np
from msgspec.structs import replace

from immersive.errors import ImmersiveError
from immersive.geometry.body import lat_lon_deg, up_from_lat_lon
from immersive.geometry.vectors import Array, vec3
from immersive.scene import commands
from immersive.scene.commands import Command
from immersive.scene.plan import Plan
from immersive.scene.radio_spec import Tower
from immersive.scene.state import State
from immersive.scene.traverse import Pin, ups_of
from immersive.scene.world import World
from immersive.simulation.picking import Ray, far_ground_m, first_met_m

_PIN_M, _GRAB_RAD, _STEADY_RAD = 1.5, 0.015, 0.006
_DRAG_INTERVAL_S = 1 / 20


class PlanTool:
    def __init__(self) -> None:
        self._ray: Ray | None = None
        self._changed, self._waited_s = False, 0.0

    @property
    def holding(self) -> bool:
        return self._ray is not None

    def release(self) -> None:
        self._ray, self._changed = None, False

    def press(self, world: World, state: State, ray: Ray, may_place: bool = True) -> Command:
        """Take hold of the pin or tower that the ray meets, or add one after the selected."""
        plan = state.plan
        self.release()
        if plan.tool in ("route", "tower") and (index := _met(world, plan, ray)) is not None:
            self._ray = ray
            return commands.Select(index)
        if not may_place:
            return commands.Select(None)
        if plan.tool == "measure":
            return commands.MeasureAt(vec3(ray.at(_range_m(first_met_m(world, state, ray)))))
        at = _place(world, ray)
        if plan.tool == "spot":
            return commands.SetSpot(at)
        if plan.tool == "tower":
            like = plan.towers[-1] if plan.towers else Tower(at)
            return commands.PutTower(len(plan.towers), replace(like, at=at, name=""), inserts=True)
        index = len(plan.traverse.pins) if plan.selected is None else plan.selected + 1
        return commands.PutPin(index, Pin(*at), inserts=True)

    def drag(self, world: World, state: State, ray: Ray, dt_s: float) -> list[Command]:
        """One drag is one step to undo."""
        plan, self._waited_s = state.plan, self._waited_s + dt_s
        if self._ray is None or plan.selected is None or self._waited_s < _DRAG_INTERVAL_S:
            return []
        strayed_rad = np.abs(ray.direction_body - self._ray.direction_body).max()
        if strayed_rad <= (0.0 if self._changed else _STEADY_RAD):
            return []
        at, index, continues = _place(world, ray), plan.selected, self._changed
        self._ray, self._changed, self._waited_s = ray, True, 0.0
        if plan.tool == "tower":
            return [commands.PutTower(index, replace(plan.towers[index], at=at), False, continues)]
        pin = replace(plan.traverse.pins[index], lat_deg=at[0], lon_deg=at[1], height_m=None)
        return [commands.PutPin(index, pin, False, continues)]


def removal(plan: Plan) -> list[Command]:
    if plan.selected is None:
        return []
    return [(commands.PutTower if plan.tool == "tower" else commands.PutPin)(plan.selected, None)]


def _range_m(found_m: float | None) -> float:
    if found_m is None:
        raise ImmersiveError("Point at the ground.")
    return found_m


def _place(world: World, ray: Ray) -> tuple[float, float]:
    lat_deg, lon_deg = lat_lon_deg(ray.at(_range_m(far_ground_m(world.surface, ray))))
    return round(lat_deg, 8), round(lon_deg, 8)


def _met(world: World, plan: Plan, ray: Ray) -> int | None:
    """Return the index of the post that the ray passes nearest, if that is near enough."""
    ups, tall_m = ups_of(plan.traverse.pins), np.array([_PIN_M])
    if plan.tool == "tower":
        ups = np.reshape([up_from_lat_lon(*tower.at) for tower in plan.towers], (-1, 3))
        tall_m = np.array([tower.height_m for tower in plan.towers])
    if not len(ups):
        return None
    heights_m = world.surface.heights_m(ups, 0.5) + np.linspace(0, 1, 24)[:, None] * tall_m
    away_m: Array = ups * (world.body.radius_m + heights_m[..., None]) - ray.origin_body_m
    ways = away_m / np.linalg.norm(away_m, axis=2, keepdims=True)
    off_rad = np.linalg.norm(ways - ray.direction_body, axis=2).min(axis=0)
    return int(off_rad.argmin()) if off_rad.min() < _GRAB_RAD else None
