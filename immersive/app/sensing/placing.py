"""From a caller's where-and-when to a State and a Take, or to a whole Trajectory."""

import logging
import math
import os
from collections.abc import Mapping
from dataclasses import fields
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from immersive.errors import ImmersiveError
from immersive.files import user_path
from immersive.geometry.rotations import rates_between, turned
from immersive.geometry.triples import Pose, pose_of_camera
from immersive.geometry.vectors import Array, Vec3, length, unit, vec3
from immersive.scene.conventions import Conventions
from immersive.scene.flight_file import read_flight
from immersive.scene.following import at_play
from immersive.scene.mounts import Mount
from immersive.scene.orbit_spec import FLIGHT
from immersive.scene.posing import check_above_ground, checked_pose, local_frame_at, posed
from immersive.scene.rides import riding_pose
from immersive.scene.state import Ride, State
from immersive.scene.toml_files import checked
from immersive.scene.trajectory import Trajectory, check_count, played_s, through
from immersive.scene.trajectory_table import read_table
from immersive.scene.viewpoint import Placement, Viewpoint, et_s_of, place
from immersive.scene.world import World
from immersive.sensors.take import STILL, Take
from immersive.sky.instrument import SpiceInstrument
from immersive.sky.time import parse_duration

When = str | datetime | float
_OF_VIEW = [field.name for field in fields(Viewpoint) if field.name not in ("exposure", "visor")]
_OF_POSE = ("pose", "roll", "velocity", "angular_velocity")
_PLACES = ("height", "look", "eye", "target", "ride")
_LARGEST, _DRIVE_STEP_S = 1e15, 0.01
_log = logging.getLogger(__name__)


class Placer:
    """An instrument may be carried: by one of the scene's mounts, or by what SPICE describes."""

    def __init__(self, world: World, mount: str | None, instrument: str | None) -> None:
        self.world, self._mount = world, mount
        self.spice = None if instrument is None else SpiceInstrument(world.ephemeris, instrument)
        self._start: tuple[object, object, Placement] | None = None

    @cached_property
    def home(self) -> Placement:
        return place(self.world, Viewpoint(), to_look=False)

    def shot(self, where: Mapping[str, Any], frame: int) -> tuple[State, Take]:
        where = {key: value for key, value in where.items() if value is not None}
        if unknown := where.keys() - {*_OF_VIEW, *_OF_POSE}:
            known = ", ".join((*_OF_VIEW, *_OF_POSE))
            raise ImmersiveError(f"There is no argument {min(unknown)!r}. Use {known}.")
        et_s, play_s = self._et_s(where.get("time")), _number(where.get("play", 0.0), "play")
        if "pose" in where:
            self._refuse_places(where, "a pose")
            pose, rates = checked_pose(where["pose"]), (STILL, STILL)
            check_above_ground(self.world, pose[:3, 3], "The pose")
            start = self.start(where)
        else:
            placement = self._placed(where)
            pose, found = self._carried(placement, where, et_s, play_s)
            start, rates = placement.state, (vec3(found[0]), vec3(found[1]))
        if roll_deg := _number(where.get("roll", 0.0), "roll"):
            pose = pose.copy()
            pose[:3, :3] = turned(pose[:3, :3].T, math.radians(roll_deg) * pose[:3, 2]).T
        velocity = _vector(where.get("velocity"), "velocity") or rates[0]
        spin = _vector(where.get("angular_velocity"), "angular_velocity") or rates[1]
        state = posed(self.world, start, pose, et_s, play_s)
        return state, Take(pose, velocity, spin, frame)

    def start(self, where: Mapping[str, Any]) -> State:
        """Return what all frames of a trajectory share: the lamps, the edits and any placed Sun."""
        if where.get("sun_dir") is None or where.get("sun") is not None:
            return self._placed(where).state
        # This Sun may move with every frame, and then nothing else need be placed again.
        sun = _vector(where["sun_dir"], "sun_dir")
        if sun is None or not length(sun):
            raise ImmersiveError("--sun-dir is zero, so it gives no direction.")
        return replace(self._placed({**where, "sun_dir": None}).state, sun_body=vec3(unit(sun)))

    def trajectory(
        self,
        file: str | os.PathLike[str] | None,
        until: When | None,
        step: str | float | None,
        conventions: Mapping[str, Any],
        where: Mapping[str, Any],
    ) -> Trajectory:
        where = {key: value for key, value in where.items() if value is not None}
        et_s, play_s = self._et_s(where.get("time")), _number(where.get("play", 0.0), "play")
        step_s = parse_duration(step) if isinstance(step, str) else _number(step or 0.0, "step")
        if file is not None:
            if until is not None:
                raise ImmersiveError("--until cannot go with --trajectory, which has its own end.")
            self._refuse_places(where, "--trajectory")
            if "roll" in where or self.spice is not None:
                raise ImmersiveError("--roll and --instrument cannot go with --trajectory.")
            rules = checked(dict(conventions), Conventions, "convention")
            return self._read(user_path(file), where, rules, et_s, step_s, play_s)
        ride, flight = self._placed(where).state.ride, self.world.flight
        if until is None and ride and flight and ride.name == FLIGHT:
            until = et_s + max(flight.end_s - play_s, 0.0)
        if until is None or step_s <= 0:
            raise ImmersiveError("Give --trajectory, or both --until and --step.")
        count = math.floor((self._et_s(until) - et_s) / step_s + 1e-6) + 1
        check_count(max(count, 0), "--until with --step")
        times_s = et_s + step_s * np.arange(count)
        plays_s, takes = play_s + times_s - et_s if ride else played_s(times_s, play_s), []
        for time_s, played in zip(times_s.tolist(), plays_s.tolist(), strict=True):
            takes.append(self.shot({**where, "time": time_s, "play": played}, 0)[1])
        rates = np.array([(take.velocity_m_s, take.angular_velocity_rad_s) for take in takes])
        return Trajectory(times_s, np.array([t.body_from_camera for t in takes]), rates, plays_s)

    def _read(
        self,
        path: Path,
        where: Mapping[str, Any],
        rules: Conventions,
        et_s: float,
        step_s: float,
        play_s: float,
    ) -> Trajectory:
        origin = place(self.world, Viewpoint(at=where.get("at")), to_look=False)
        frame = local_frame_at(self.world, origin)
        if path.suffix.lower() == ".fli":
            seconds, poses, unknown = read_flight(path, frame, rules, step_s)
            if unknown:
                more = f" and {len(unknown) - 10} more" if len(unknown) > 10 else ""
                _log.warning("%s: left out line %s%s.", path, ", ".join(unknown[:10]), more)
            made = through(et_s + seconds, poses, play_s)
            if not step_s:  # A pause is no flight.
                made.rates[:] = 0.0
        else:
            times_s, poses = read_table(path, self.world.surface, frame, rules, et_s)
            if times_s is not None and step_s:
                raise ImmersiveError(f"--step cannot go with {path}, which has its own times.")
            times_s = et_s + step_s * np.arange(len(poses)) if times_s is None else times_s
            made = through(times_s, poses, play_s)
        for n, pose in enumerate(poses):
            check_above_ground(self.world, pose[:3, 3], f"Frame {n} of {path}")
        self._et_s(made.et_s.min())
        self._et_s(made.et_s.max())
        return made

    def _placed(self, where: Mapping[str, Any]) -> Placement:
        """Placing is slow, so the last answer is kept while only the time changes."""
        given = {key: where[key] for key in _OF_VIEW if where.get(key) is not None}
        given = {key: value for key, value in given.items() if key not in ("time", "play")}
        key, scene = (
            {name: np.ravel(value).tolist() for name, value in given.items()},
            self.world.scene,
        )
        if self._start is None or self._start[0] != key or self._start[1] is not scene:
            self._start = key, scene, place(self.world, Viewpoint(**given))
        return self._start[2]

    def _carried(
        self, placement: Placement, where: Mapping[str, Any], et_s: float, play_s: float
    ) -> tuple[Array, Array]:
        if self.spice is not None:
            self._refuse_places(where, "--instrument")
            return self.spice.pose_and_rates(et_s)
        mount = None if self._mount is None else self.world.mounts[self._mount]
        if mount is not None and mount.model is not None:
            self._refuse_places(where, f"the camera {mount.name!r}, which is on a model")

        def pose_in(ahead_s: float) -> Array:
            pose, ride = placement.body_from_camera, placement.state.ride
            if ride is not None:
                ride, aim = Ride(ride.name, play_s + ahead_s), map(where.get, ("look", "target"))
                pose = riding_pose(self.world, ride, et_s + ahead_s, *aim)
            if mount is None:
                return pose
            return self._mounted(mount, placement.state, pose_of_camera(pose), play_s + ahead_s)

        now, later = pose_in(0.0), pose_in(_DRIVE_STEP_S)
        if np.array_equal(now, later):
            return now, np.zeros((2, 3))
        return now, np.array(rates_between(now, later, _DRIVE_STEP_S))

    def _mounted(self, mount: Mount, state: State, head: Pose, play_s: float) -> Array:
        state = self.world.stage.dressed(at_play(self.world, state, play_s), head)
        return mount.body_from_camera(state, head)

    def _et_s(self, time: When | None) -> float:
        if time is None:
            return self.home.state.clock.et_s
        et_s = et_s_of(time) if isinstance(time, str | datetime) else _number(time, "time")
        first_s, last_s = self.world.ephemeris.span_et_s
        if self.world.ephemeris.available and not first_s <= et_s <= last_s:
            self.world.ephemeris.at(et_s, STILL)  # It says what the kernels cover.
        return et_s

    @staticmethod
    def _refuse_places(where: Mapping[str, Any], placed_by: str) -> None:
        if given := [name for name in _PLACES if name in where]:
            raise ImmersiveError(f"--{given[0]} cannot go with {placed_by}.")


def _number(value: Any, name: str) -> float:
    try:
        if abs(number := float(value)) < _LARGEST:
            return number
    except (TypeError, ValueError):
        pass
    raise ImmersiveError(f"`{name}` must be a finite number, not {value!r}.")


def _vector(value: Any, name: str) -> Vec3 | None:
    if value is None:
        return None
    try:
        x, y, z = map(float, value)
        if math.hypot(x, y, z) < _LARGEST:
            return x, y, z
    except (TypeError, ValueError):
        pass
    raise ImmersiveError(f"`{name}` needs 3 finite numbers, in body-fixed axes.")
