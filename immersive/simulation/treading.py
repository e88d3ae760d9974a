"""Leaving boot prints and wheel tracks in the World's soil, as a visit goes on."""

import math

import numpy as np
from msgspec.structs import replace

from immersive.geometry.triples import Pose, crossed, normalised
from immersive.geometry.vectors import Array, Vec3
from immersive.scene.state import State
from immersive.scene.trails import PACE_M, Gait, boot_print, seated
from immersive.scene.world import World
from immersive.simulation.rig import head_on_body
from immersive.simulation.step import LONGEST_STRIDE_S
from immersive.simulation.wake import Wake
from immersive.simulation.walker import FAST
from immersive.terrain.soil_marks import MARK

# Above a walk, paces lengthen into a lope.
_WALK_M_S, _LOPE_S, _LONGEST_PACE_M = 1.4, 0.15, 2.0
_TRACKS_EVERY_S = 0.12  # All vehicles at once, since each change has a fixed cost.
_LEAN_M = 0.3  # How far a tracked head may go in a frame by itself.


class Treading:
    """Bare ground, being measured data alone, takes no marks. Nor does a small body."""

    def __init__(self, world: World) -> None:
        self._world, self._play_s = world, 0.0
        self._gait: Gait | None = None
        self._wake = Wake(world)
        self._stood: tuple[Vec3, Vec3] = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)

    def follow(self, state: State, tracking_from_head: Array | None, dt_s: float) -> None:
        """Lay what a step of `dt_s` has left. It need not hold up that step's picture."""
        world = self._world
        if world.surface.detail is None or world.shape is not None:
            return
        if abs(state.play_s - self._play_s) >= _TRACKS_EVERY_S:
            if (marks := world.stage.trails(self._play_s, state.play_s)) is not None:
                world.soil.add_marks(marks)
            self._play_s = state.play_s
        rover = state.rover if world.scene.soil.tracks else None
        if rover is not None and (marks := self._wake.tracks(rover)) is not None:
            world.soil.add_marks(marks)
        rig = state.rig
        walks = not rig.flying and (state.duty is None or state.duty.embodied)
        self.walk(head_on_body(rig, tracking_from_head) if walks else None, rig.speed_m_s, dt_s)

    def with_dust(self, state: State, dt_s: float) -> State:
        """Let the rover's wheels throw dust, unless a dig has the loose soil."""
        world = self._world
        if state.rover is None or state.dig is not None or world.surface.detail is None:
            return state
        passed_s = 0.0 if state.clock.paused else min(dt_s, LONGEST_STRIDE_S)
        world.loose_soil = dust = self._wake.dust(state.rover, passed_s)
        return replace(state, loose_version=dust.version if dust else 0)

    def walk(self, head: Pose | None, speed_m_s: float, dt_s: float) -> None:
        """Lay one walker's prints. Without a `head`, they are off the ground."""
        world, dt_s = self._world, min(dt_s, LONGEST_STRIDE_S)
        radius_m, soil = world.body.radius_m, world.soil
        if (
            head is None
            or not world.scene.soil.prints
            or world.surface.detail is None
            or world.shape
        ):
            self._gait = None
            return
        up = normalised(head.origin_m)
        facing = crossed(up, crossed(head.forward, head.up))
        stood, self._stood = self._stood, (up, facing if any(facing) else head.forward)
        moved_m = math.dist(up, stood[0]) * radius_m
        if self._gait is not None and moved_m > FAST * speed_m_s * dt_s + _LEAN_M:
            # One who is teleported leaves the two prints that they stood in.
            pair = np.array([boot_print(*stood, side, radius_m) for side in (1, -1)], MARK)
            soil.add_marks(seated(pair, self._world.surface))
            self._gait = None
        if self._gait is None:
            self._gait = Gait(self._world.surface, up)
        elif moved_m and dt_s:
            pace_m = min(PACE_M + _LOPE_S * max(moved_m / dt_s - _WALK_M_S, 0.0), _LONGEST_PACE_M)
            if (marks := self._gait.to(up, facing, pace_m)) is not None:
                soil.add_marks(marks)
