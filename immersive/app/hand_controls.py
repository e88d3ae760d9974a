"""What a wearer's hands do: work the wrist panel, and edit rocks and plans."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from displays.headset import Hand, HeadsetFrame
from immersive.app.planning.tool import PlanTool, removal
from immersive.app.requests import Requests
from immersive.app.rock_tool import RockTool
from immersive.geometry.triples import Pose, crossed, dot, moved, normalised, scaled
from immersive.geometry.vectors import Array, Vec3
from immersive.scene import commands
from immersive.simulation.inputs import Hands, Inputs
from immersive.simulation.picking import Ray
from immersive.simulation.rig import Room

if TYPE_CHECKING:
    from immersive.app.panels.wrist import WristPanel
    from immersive.app.visit import Visit

Corners = tuple[Vec3, Vec3, Vec3]
PANEL_WIDTH_M, PANEL_HEIGHT_M = 0.32, 0.272
# The wrist lies behind the grip, and the panel's foot stands clear of the glove above it.
_WRIST_M, _OVER_WRIST_M = 0.04, 0.08
_NEAREST_PANEL_M = 0.15
# Long enough for the depth test to end it, so that a frame casts no ray.
_EDITING_POINTER_M, _IDLE_POINTER_M = 60.0, 1.0
_PLANNING_POINTER_M = 2000.0
_DOUBLINGS_PER_S, _TURN_DEG_PER_S = 1.0, 90.0
_UP = (0.0, 1.0, 0.0)


class HandControls:
    """The left hand carries the panel and the right one points. Geometry is in tracking space."""

    def __init__(self, wrist: "WristPanel | None") -> None:
        self.panel_open = False
        self._wrist, self._tool, self._plan_tool = wrist, RockTool(), PlanTool()
        self._corners_m: Corners | None = None

    def read(
        self, frame: HeadsetFrame, visit: "Visit", dt_s: float, into: Inputs, asked: Requests
    ) -> HeadsetFrame:
        """Return the frame less the stick, while that is busy with a rock."""
        if not frame.eyes:
            return frame
        (left, right), actions = frame.hands, frame.actions
        self.panel_open ^= "menu" in actions.pressed and self._wrist is not None
        planning = visit.state.plan.tool != "off"
        editing, tool = (
            planning or visit.state.editing.tool != "off",
            self._plan_tool if planning else self._tool,
        )
        grips = left.tracking_from_grip, right.tracking_from_grip
        aims = left.tracking_from_aim, right.tracking_from_aim
        if not self.panel_open:
            self._corners_m = None
            if not editing:
                into.hands = Hands(grips, aims)
                into.commands += _deeds(frame, visit)
                return frame

        aim = None if actions.teleport else right.tracking_from_aim
        hand = None if aim is None else _pose(aim)
        hit = None
        if self.panel_open and self._wrist is not None:
            self._follow(left, frame)
            hit = _panel_hit(self._corners_m, hand) if self._corners_m and hand else None
            self._wrist.draw(visit, hit and hit[:2], actions.select, dt_s, asked)
        reach_m = _PLANNING_POINTER_M if planning else _EDITING_POINTER_M
        length_m = hit[2] if hit else reach_m if editing else _IDLE_POINTER_M
        pointer_m = hand and (hand.origin_m, moved(hand.origin_m, hand.forward, length_m))
        into.hands = Hands(grips, aims, pointer_m, self._corners_m)
        if aim is None or not editing or (hit and not tool.holding):
            tool.release()
            return frame
        with visit.telling_refusals():
            self._edit(frame, visit, aim, dt_s, into)
        busy = self._tool.holding
        return replace(frame, actions=replace(actions, turn=(0.0, 0.0))) if busy else frame

    def _edit(
        self, frame: HeadsetFrame, visit: "Visit", aim: Array, dt_s: float, into: Inputs
    ) -> None:
        actions, world, state = frame.actions, visit.world, visit.state
        tool = self._tool if state.plan.tool == "off" else self._plan_tool
        if not actions.grab:
            tool.release()
        if not tool.holding and not actions.pressed & {"select", "grab"}:
            return
        origin_m, forward, _ = Room(state.rig).pose(aim)
        ray, mark = Ray(np.array(origin_m), np.array(forward)), state.editing.mark
        if not tool.holding:
            into.commands.append(tool.press(world, state, ray, "select" in actions.pressed))
        elif isinstance(tool, PlanTool):
            deletes = "select" in actions.pressed
            into.commands += removal(state.plan) if deletes else tool.drag(world, state, ray, dt_s)
        elif "select" in actions.pressed and mark is not None:
            into.commands.append(commands.RemoveRock(mark.rock.id or 0))
        else:
            turn, grow = actions.turn
            turn, grow = (turn, 0.0) if abs(turn) > abs(grow) else (0.0, grow)
            factor, turn_deg = (
                2.0 ** (grow * _DOUBLINGS_PER_S * dt_s),
                turn * _TURN_DEG_PER_S * dt_s,
            )
            into.commands += tool.drag(world, state, ray, dt_s, factor, turn_deg)

    def _follow(self, hand: Hand, frame: HeadsetFrame) -> None:
        """Stand the panel over the wrist, facing the eyes. Without a hand it stays where it is."""
        eye = _pose(frame.eyes[0].tracking_from_eye)
        if hand.tracking_from_grip is not None and hand.tracking_from_aim is not None:
            grip_m, forward = (
                _pose(hand.tracking_from_grip).origin_m,
                _pose(hand.tracking_from_aim).forward,
            )
            foot_m = moved(moved(grip_m, forward, -_WRIST_M), _UP, _OVER_WRIST_M)
        elif self._corners_m is None:
            foot_m = moved(moved(eye.origin_m, eye.forward, 0.5), _UP, -PANEL_HEIGHT_M)
        else:
            return
        away_m = moved(moved(foot_m, _UP, PANEL_HEIGHT_M / 2), eye.origin_m, -1.0)
        across_m = crossed(away_m, _UP)
        if dot(across_m, across_m) < _NEAREST_PANEL_M**2:  # Straight below, any heading would do.
            across_m = crossed(eye.forward, eye.up)
        right = normalised(across_m)
        up_m = crossed(right, away_m)
        up = normalised(up_m) if any(up_m) else _UP
        corner_m = moved(foot_m, right, -PANEL_WIDTH_M / 2)
        self._corners_m = (
            corner_m,
            moved(corner_m, right, PANEL_WIDTH_M),
            moved(corner_m, up, PANEL_HEIGHT_M),
        )


def _deeds(frame: HeadsetFrame, visit: "Visit") -> list[commands.Command]:
    """With a crew, a trigger takes a photograph and a grip a sample, unless they lead the arm."""
    duty, dig = visit.state.duty, visit.state.dig
    if duty is None or not duty.embodied or (dig and visit.company.has_arm(visit.state)):
        return []
    deeds: dict[str, commands.Command] = {
        "select": commands.Photograph(),
        "grab": commands.TakeSample(),
    }
    return [deed for action, deed in deeds.items() if action in frame.actions.pressed]


def _pose(tracking_from_thing: Array) -> Pose:
    (_, ux, bx, x), (_, uy, by, y), (_, uz, bz, z), _ = tracking_from_thing.tolist()
    return Pose((x, y, z), (-bx, -by, -bz), (ux, uy, uz))


def _panel_hit(corners_m: Corners, hand: Pose) -> Vec3 | None:
    """Return where a hand points on the panel, as shares from its top left, and how far off."""
    right = scaled(moved(corners_m[1], corners_m[0], -1.0), 1 / PANEL_WIDTH_M)
    up = scaled(moved(corners_m[2], corners_m[0], -1.0), 1 / PANEL_HEIGHT_M)
    normal, from_m = crossed(right, up), moved(hand.origin_m, corners_m[0], -1.0)
    closing = -dot(hand.forward, normal)
    if closing < 1e-3 or dot(from_m, normal) < 0.0:
        return None
    range_m = dot(from_m, normal) / closing
    at_m = moved(from_m, hand.forward, range_m)
    x, y = dot(at_m, right) / PANEL_WIDTH_M, 1.0 - dot(at_m, up) / PANEL_HEIGHT_M
    return (x, y, range_m) if 0.0 <= x <= 1.0 and 0.0 <= y <= 1.0 else None
