"""What is seen of a dig: the arm with its lamp and camera, the tool, the ghost and the bin."""

import math
import operator

import numpy as np
from msgspec.structs import replace

from immersive.geometry.quaternions import IDENTITY, rotate
from immersive.geometry.triples import Pose, crossed, moved
from immersive.geometry.vectors import Vec3
from immersive.scene.dig import Dig, Grip, Reading
from immersive.scene.dig_spec import DigSpec
from immersive.scene.lamps import Beam, Lamp
from immersive.scene.props import Prop
from immersive.scene.tool_models import bin_prop, tool_prop
from immersive.simulation.arm import (
    CAMERA_M,
    JOINTS,
    LAMP_M,
    REST,
    Arm,
    Joints,
    leg_rad,
)
from immersive.simulation.dig_layout import Layout

ARM_MODEL = "arm"
ARM_BEAM = Beam(lumens=3000.0, width_deg=90.0, height_deg=90.0, field_deg=150.0, spill=0.3)
_GHOST_APART_M, _GHOST_ALIGNED = 0.002, math.cos(math.radians(0.5))
_FORWARD, _UP = (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)


class DigCast:
    def __init__(self, spec: DigSpec, layout: Layout, work: Pose) -> None:
        bin_m = layout.bin_m and (layout.bin_m, spec.bin_size_m)
        self._dig = Dig("digging", "", work, goal_kg=spec.goal_kg, bin_m=bin_m)
        self._work, self._right = work, crossed(work.forward, work.up)
        self._arm, self._lit = Arm(layout.base_m, layout.flange_m), spec.lamp
        base = self._on_body(Pose(layout.base_m, _FORWARD, _UP))
        self._base = Prop(ARM_MODEL, *base)
        self._legs: tuple[tuple[str, float], ...] = ()
        for index, foot_m in enumerate(layout.feet_m):
            angle_rad = leg_rad(layout.base_m[2] - foot_m) - leg_rad(0.0)
            self._legs += (f"leg_{index}", -angle_rad), (f"foot_{index}", angle_rad)
        self._tool = tool_prop(spec.tool, np.eye(4))
        self._ghost = tool_prop(spec.tool, np.eye(4), ghost=True)
        self._bin: tuple[Prop, ...] = ()
        if layout.bin_m is not None:
            box = bin_prop(np.eye(4), layout.bin_in_plot_m(spec.bin_size_m))
            self._bin = (self._held(box, Grip(layout.bin_m, layout.turn_in_work(IDENTITY))),)

    @property
    def models(self) -> tuple[str, ...]:
        return tuple(prop.model for prop in (self._base, self._tool, *self._bin))

    def dressed(self, reading: Reading) -> Dig:
        joints, tool, ghost = Joints(*reading.joints_rad), reading.tool, reading.ghost
        bends = zip(JOINTS, map(operator.sub, joints, REST), strict=True)
        arm = replace(self._base, joints=(*self._legs, *bends))
        props = (*self._bin, arm, self._held(self._tool, tool))
        if ghost is not None and not _coincide(ghost, tool):
            props += (self._held(self._ghost, ghost),)
        lamps = (Lamp(*self._eye(joints, LAMP_M), ARM_BEAM),) if self._lit else ()
        camera = self._eye(joints, CAMERA_M)
        return replace(self._dig, reading=reading, props=props, lamps=lamps, camera=camera)

    def _eye(self, joints: Joints, at_m: Vec3) -> Pose:
        return self._on_body(self._arm.eye(joints, at_m))

    def _held(self, prop: Prop, grip: Grip) -> Prop:
        turn = grip.orientation
        pose = self._on_body(Pose(grip.position_m, rotate(turn, _FORWARD), rotate(turn, _UP)))
        return replace(prop, origin_body_m=pose[0], forward_body=pose[1], up_body=pose[2])

    def _on_body(self, pose: Pose) -> Pose:
        offset_m, forward, up = (_direction(self._work, self._right, each) for each in pose)
        return Pose(moved(self._work.origin_m, offset_m, 1.0), forward, up)


def _direction(work: Pose, right: Vec3, vector: Vec3) -> Vec3:
    (x, y, z), (a, b, c), (d, e, f), (g, h, i) = vector, right, work.forward, work.up
    return x * a + y * d + z * g, x * b + y * e + z * h, x * c + y * f + z * i


def _coincide(a: Grip, b: Grip) -> bool:
    aligned = abs(sum(p * q for p, q in zip(a.orientation, b.orientation, strict=True)))
    return aligned > _GHOST_ALIGNED and math.dist(a.position_m, b.position_m) < _GHOST_APART_M
