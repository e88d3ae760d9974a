"""A simulation's values as a State's time, lights and models; and the driver's controls back."""

import math
import time
from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from immersive.errors import ImmersiveError
from immersive.geometry.body import lat_lon_deg, level_axes, local_from_az_el, up_from_lat_lon
from immersive.geometry.rotations import matrix_from_quaternion, turned
from immersive.geometry.triples import Pose, dot, moved, scaled
from immersive.geometry.vectors import Array, Vec3, unit, vec3
from immersive.remote.trick.client import Client
from immersive.remote.trick.mapping import Direction, Mapping, Moved
from immersive.scene.chassis import chassis_of, rover_model
from immersive.scene.following import carrying, level, rolling, stood
from immersive.scene.plan import Rover
from immersive.scene.props import Prop
from immersive.scene.stance import wheels_of
from immersive.scene.state import Clock, State
from immersive.scene.world import World
from immersive.sky.time import parse_time

_TURN_RAD_S = 0.5
# The columns are a frame's axes in east, north and up. A model's own are forward, left and up, or
# with "ned" forward, right and down.
_FRAMES = {"enu": np.eye(3), "ned": np.array(((0.0, 1.0, 0.0), (1.0, 0.0, 0.0), (0.0, 0.0, -1.0)))}
Values = dict[str, float]


class Link:
    """`start` gives the origin and the epoch, where the mapping does not."""

    def __init__(
        self, mapping: Mapping, world: World, start: State, tell: Callable[[str], None]
    ) -> None:
        self._mapping, self._world = mapping, world
        at = mapping.origin or lat_lon_deg(start.rig.floor_body_m)
        self._local = world.surface.terrace(*at).body_from_local
        self._origin_m, self._axes = np.zeros(3), np.eye(3)
        if mapping.frame != "body":
            self._origin_m = world.surface.point_m(up_from_lat_lon(*at))
            self._axes = self._local @ _FRAMES[mapping.frame]
        epoch = mapping.time and mapping.time.epoch
        self._epoch_et_s = parse_time(epoch) if epoch else start.clock.et_s
        self._indices = [rover_model(world, each.model) for each in mapping.models]
        self._rover: int | None = None
        for index, each in zip(self._indices, mapping.models, strict=True):
            model = world.model(world.stage.spec_of(index).key)
            nodes = {node.name for node in model.nodes}
            if unknown := {joint.node for joint in each.joints} - nodes:
                raise ImmersiveError(
                    f"The model {each.model} has no node {min(unknown)!r}. It has: "
                    f"{', '.join(sorted(nodes))[:300]}."
                )
            if self._rover is None and len(wheels_of(model)) > 2 and world.shape is None:
                self._rover = index
        self.client = Client(mapping, tell)
        self._names = [each.name for each in self.client.variables]
        self._angles = np.array([each.unit == "rad" for each in self.client.variables])
        self._seat = world.scene.rover.view

    def close(self) -> None:
        self.client.close()

    def follow(self, state: State, dt_s: float) -> State:
        """Call this before `step`. With no news, all stays where it was."""
        if (found := self.client.around(time.monotonic())) is None:
            return state
        before, after, share = found
        change = after - before
        change[self._angles] = (change[self._angles] + math.pi) % math.tau - math.pi
        for each in self._mapping.models:  # A quaternion and its opposite are one attitude.
            parts = [self._names.index(name) for name in each.quaternion]
            if before[parts] @ after[parts] < 0:
                change[parts] = -after[parts] - before[parts]
        self.drive(*(state.rover.asked if state.rover and not state.clock.paused else (0.0, 0.0)))
        return self.placed(state, before + share * change, dt_s)

    def drive(self, throttle: float, steering: float) -> None:
        """Each is from -1 to 1, and steering is to the right."""
        turn = _TURN_RAD_S * steering * (1 if self._mapping.frame == "ned" else -1) + 0.0
        speed = throttle * self._world.scene.vehicle.top_speed_m_s
        values = {"speed": speed, "turn": turn, "throttle": throttle, "steering": steering}
        self.client.set({v: round(values[k], 3) for k, v in self._mapping.set_variables().items()})

    def placed(self, state: State, numbers: Array, dt_s: float = 0.0) -> State:
        mapping, values = self._mapping, dict(zip(self._names, numbers.tolist(), strict=True))
        if mapping.time is not None:
            first_s, last_s = self._world.ephemeris.span_et_s
            et_s = self._epoch_et_s + values[mapping.time.variable]
            et_s = min(max(et_s, first_s), last_s) if self._world.ephemeris.available else et_s
            state = replace(state, clock=Clock(et_s, 0.0, state.clock.paused))
        if mapping.sun is not None:
            state = replace(state, sun_body=self._toward(mapping.sun, values))
        if mapping.earth is not None:
            state = replace(state, earth_body=self._toward(mapping.earth, values))
        props = dict(state.moved)
        for index, each in zip(self._indices, mapping.models, strict=True):
            pose, spec = self._pose(each, values), self._world.stage.spec_of(index)
            joints = tuple((joint.node, values[joint.variable]) for joint in each.joints)
            props[index] = Prop(spec.key, *pose, spec.scale, joints)
            if index == self._rover:
                state = self._with_rover(state, index, pose, len(each.position) == 2, dt_s)
                assert state.rover is not None
                own = chassis_of(self._world, index).prop(state.rover)
                props[index] = replace(own, joints=tuple((dict(own.joints) | dict(joints)).items()))
        return replace(state, moved=tuple(props.items()))

    def _toward(self, light: Direction, values: Values) -> Vec3 | None:
        if light.azimuth and light.elevation:
            angles_deg = math.degrees(values[light.azimuth]), math.degrees(values[light.elevation])
            return vec3(self._local @ local_from_az_el(*angles_deg))
        vector = np.array([values[name] for name in light.vector])
        return vec3(unit(self._axes @ vector)) if np.linalg.norm(vector) > 1e-12 else None

    def _pose(self, each: Moved, values: Values) -> Pose:
        place_m = [values[name] for name in each.position]
        origin_m = self._origin_m + self._axes[:, : len(place_m)] @ place_m
        if np.linalg.norm(origin_m) < 1.0:  # A simulation that has not begun.
            origin_m = self._world.surface.point_m(self._local[:, 2])
        if len(place_m) == 2:
            up = unit(origin_m)
            origin_m = up * (self._world.body.radius_m + self._world.surface.footing_m(up))
        axes, down = self._axes, self._mapping.frame == "ned"
        quaternion = [values[name] for name in each.quaternion]
        if quaternion and math.hypot(*quaternion) > 1e-9:
            axes = axes @ matrix_from_quaternion(quaternion)
        else:
            yaw, pitch, roll = (
                values.get(name or "", 0.0) for name in (each.yaw, each.pitch, each.roll)
            )
            if each.heading or self._mapping.frame == "body":
                local = level_axes(origin_m) if self._mapping.frame == "body" else self._local
                axes, yaw, down = local @ _FRAMES["ned"], values.get(each.heading or "", 0.0), True
            for axis, angle in (2, yaw), (1, pitch), (0, roll):
                axes = turned(axes.T, angle * axes[:, axis]).T
        return Pose(vec3(origin_m), vec3(axes[:, 0]), vec3(-axes[:, 2] if down else axes[:, 2]))

    def _with_rover(
        self, state: State, index: int, pose: Pose, grounded: bool, dt_s: float
    ) -> State:
        chassis, was = chassis_of(self._world, index), state.rover
        lifts_m = [0.0] * len(chassis.names)
        if grounded:
            pose, lifts_m = stood(self._world, chassis, pose.origin_m, pose.forward)
        step_m = moved(pose.origin_m, (was.pose if was else pose).origin_m, -1.0)
        velocity_m_s = scaled(
            step_m, 1 / dt_s if dt_s and dot(step_m, step_m) < 2500 * dt_s**2 else 0.0
        )
        distance_m = (was.distance_m if was else 0.0) + dot(step_m, pose.forward)
        wheels = rolling(chassis, lifts_m, distance_m, dot(velocity_m_s, pose.forward), 0.0)
        if not grounded and self._world.surface.altitude_m(np.array(pose.origin_m)) > 0.1:
            wheels = tuple(wheel._replace(sinkage_m=0.0) for wheel in wheels)
        seat, asked = (was.seat, was.asked) if was else (self._seat, (0.0, 0.0))
        rover = Rover(
            index, "trick", seat, pose, wheels, velocity_m_s, distance_m=distance_m, asked=asked
        )
        rig, up = state.rig, vec3(unit(pose.origin_m))
        if seat != "off":
            # The viewer turns as it does, and at first faces its way.
            before, after = level((was.pose if was else pose).forward, up), level(pose.forward, up)
            turn_rad = math.atan2(np.cross(before, after) @ up, dot(before, after)) * (
                seat == "seat"
            )
            forward = (
                vec3(turned(np.array(rig.forward_body), np.multiply(up, turn_rad)))
                if was
                else after
            )
            rig = carrying(
                self._world,
                rover,
                replace(rig, forward_body=forward, pitch_deg=rig.pitch_deg if was else -12.0),
            )
        return replace(state, rover=rover, rig=rig)
