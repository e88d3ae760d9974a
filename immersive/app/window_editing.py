"""Editing rocks and plans with the mouse and the keys."""

from collections.abc import Set

from displays.window_input import WindowInput
from immersive.app.planning.tool import PlanTool, removal
from immersive.app.rock_tool import RockTool, new_rock, reshaped
from immersive.geometry.vectors import unit
from immersive.geometry.view import View
from immersive.scene import commands
from immersive.scene.commands import Command
from immersive.scene.state import State
from immersive.scene.world import World
from immersive.simulation.picking import Ray

_SIZE_STEP, _TURN_STEP_DEG = 1.15, 15.0


class WindowEditing:
    def __init__(self) -> None:
        self._tool, self._plan_tool = RockTool(), PlanTool()

    def read(
        self,
        window: WindowInput,
        actions: Set[str],
        world: World,
        state: State,
        view: View,
        dt_s: float,
    ) -> list[Command]:
        """`view` is what the window shows."""
        if state.plan.tool != "off":
            return self._plan(window, actions, world, state, view, dt_s)
        tool, mark = self._tool, state.editing.mark
        factor = _SIZE_STEP ** (window.scroll + ("larger" in actions) - ("smaller" in actions))
        turn_deg = _TURN_STEP_DEG * (("turn_rock" in actions) - ("turn_rock_back" in actions))
        if window.click is not None:
            return [tool.press(world, state, _ray(view, window.click))]
        if "new_rock" in actions:
            return [new_rock(world, state, _ray(view, window.cursor))]
        if mark is not None and "delete_rock" in actions:
            return [commands.RemoveRock(mark.rock.id or 0)]
        if tool.holding and window.pointing:
            return tool.drag(world, state, _ray(view, window.cursor), dt_s, factor, turn_deg)
        if tool.holding:
            last = tool.drag(world, state, _ray(view, window.let_go), 1.0)
            tool.release()
            return last
        if mark is not None and (rock := reshaped(mark.rock, factor, turn_deg)) != mark.rock:
            return [commands.PutRock(rock)]
        return []

    def _plan(
        self,
        window: WindowInput,
        actions: Set[str],
        world: World,
        state: State,
        view: View,
        dt_s: float,
    ) -> list[Command]:
        tool = self._plan_tool
        if window.click is not None:
            return [tool.press(world, state, _ray(view, window.click))]
        if tool.holding and window.pointing:
            return tool.drag(world, state, _ray(view, window.cursor), dt_s)
        try:
            last = tool.drag(world, state, _ray(view, window.let_go), 1.0)
        finally:
            tool.release()
        return last + removal(state.plan) * ("delete_rock" in actions)


def _ray(view: View, cursor: tuple[float, float]) -> Ray:
    left, right, down, up = view.tangents
    camera = left + cursor[0] * (right - left), cursor[1] * (up - down) - up, 1.0
    return Ray(view.eye_body_m, unit(view.body_from_camera[:3, :3] @ camera))
