"""A rover in lock-step, for Python and for `immersive traverse --drive`."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from msgspec.structs import replace

from immersive.errors import ImmersiveError
from immersive.geometry.body import az_el_deg, lat_lon_deg, level_axes
from immersive.geometry.triples import crossed, dot, normalised
from immersive.geometry.view import View, centred_tangents
from immersive.render.frame import Frame
from immersive.scene.plan_spec import RoverMode
from immersive.scene.sites import Source
from immersive.scene.state import State

if TYPE_CHECKING:
    from immersive.scene.world import World

MAX_SECONDS, _STEP_S, _ROW_S = 86_400.0, 0.1, 1.0
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class RoverReading:
    """`height_m` counts from the datum. Pitch raises the nose, and roll dips the right side.

    Attributes:
        distance_m: along the traverse.
        sinkage_m, slip: the means over the wheels.
        stuck: whether it has tried to move on for a minute, and has not.
    """

    time: str
    elapsed_s: float
    lat_deg: float
    lon_deg: float
    height_m: float
    heading_deg: float
    pitch_deg: float
    roll_deg: float
    speed_m_s: float
    distance_m: float
    sinkage_m: float
    slip: float
    stuck: bool
    arrived: bool


class Drive:
    """Time passes only in its calls; with Trick, those take real time. Its tracks stay."""

    def __init__(
        self,
        world: "World",
        state: State,
        mode: RoverMode,
        placed: bool,
        trick: Source | None,
        draw: Callable[..., Frame],
    ) -> None:
        from immersive.app.planning.staging import first_values, open_link
        from immersive.scene.following import started
        from immersive.simulation.treading import Treading

        self._world, self._draw, self._treading, self._elapsed_s = world, draw, Treading(world), 0.0
        self._link = None if trick is None else open_link(trick, world, state, _log.info)
        try:
            if self._link is None:
                here = (state.rig.floor_body_m, state.rig.forward_body) if placed else None
                state = started(world, state, mode, "chase", here=here)
            elif (state := first_values(self._link, state)).rover is None:
                raise ImmersiveError(f"{trick} moves no model that has wheels.")
        except BaseException:
            self.close()
            raise
        self._state = state
        self.log: list[RoverReading] = [self.reading]

    @property
    def reading(self) -> RoverReading:
        from immersive.simulation.driving import STUCK_S
        from immersive.sky.time import format_time

        world, state, rover = self._world, self._state, self._state.rover
        assert rover is not None
        (origin_m, forward, top), up = rover.pose, normalised(rover.pose.origin_m)
        ends_s = (
            world.schedule(state.plan.traverse).duration_s
            if rover.mode in ("follow", "physics")
            else None
        )
        return RoverReading(
            format_time(state.clock.et_s),
            self._elapsed_s,
            *lat_lon_deg(origin_m),
            math.hypot(*origin_m) - world.body.radius_m,
            *az_el_deg(forward @ level_axes(up)),
            math.degrees(math.atan2(-dot(crossed(forward, top), up), dot(top, up))),
            dot(rover.velocity_m_s, forward),
            rover.distance_m,
            float(np.mean([wheel.sinkage_m for wheel in rover.wheels])),
            float(np.mean([wheel.slip for wheel in rover.wheels])),
            rover.held_s > STUCK_S,
            rover.time_s == ends_s and math.hypot(*rover.velocity_m_s) < 0.05,
        )

    def go(self, seconds: float, throttle: float = 0.0, steering: float = 0.0) -> RoverReading:
        """Let time pass. The controls are from -1 to 1, and positive steering is to the right."""
        from immersive.simulation.inputs import Inputs
        from immersive.simulation.step import step

        if not (0 <= seconds <= MAX_SECONDS and abs(throttle) <= 1 and abs(steering) <= 1):
            raise ImmersiveError("Give up to a day's seconds, and controls from -1 to 1.")
        world, steps = self._world, math.ceil(seconds / _STEP_S - 1e-9)
        for _ in range(steps):
            state, dt_s = self._state, seconds / steps
            if self._link is not None and state.rover is not None:
                time.sleep(dt_s)
                state = self._link.follow(
                    replace(state, rover=replace(state.rover, asked=(throttle, steering))), dt_s
                )
            state = step(world, state, Inputs(move=(steering, throttle, 0.0)), dt_s)
            self._treading.follow(state, None, dt_s)
            self._state, self._elapsed_s = (
                self._treading.with_dust(state, dt_s),
                self._elapsed_s + dt_s,
            )
            if self._elapsed_s >= self.log[-1].elapsed_s + _ROW_S - 1e-6:
                self.log.append(self.reading)
        return self.reading

    def finish(self) -> RoverReading:
        """Follow the traverse until it has arrived, is stuck, or has taken thrice its time."""
        if self._state.rover is None or self._state.rover.mode not in ("follow", "physics"):
            raise ImmersiveError('Only a rover in the mode "follow" or "physics" has an end.')
        planned_s = self._world.schedule(self._state.plan.traverse).duration_s
        if planned_s > MAX_SECONDS:
            raise ImmersiveError("The traverse takes over a day, which is too long to drive here.")
        while not (
            (now := self.reading).arrived or now.stuck or now.elapsed_s > 3 * planned_s + 60
        ):
            self.go(_ROW_S)
        return now

    def save(self, path: Source) -> None:
        """Write `log`, which has a reading for each second, as CSV."""
        from immersive.planning.saving import save_table

        rows = list(map(asdict, self.log))
        save_table({key: np.array([row[key] for row in rows]) for key in rows[0]}, Path(path))

    def render(
        self,
        view: str = "chase",
        *,
        fov: float = 75.0,
        size: tuple[int, int] = (1280, 720),
        quality: str | None = None,
    ) -> Frame:
        """Return a picture from the "seat", or from the "chase" camera."""
        from immersive.app.simulator import check_lens
        from immersive.scene.following import boarded
        from immersive.simulation.rig import body_from_window, window_head

        check_lens(fov, size)
        if view not in ("seat", "chase"):
            raise ImmersiveError(f"There is no view {view!r}. Use seat or chase.")
        state = boarded(self._world, self._state, "seat" if view == "seat" else "chase")
        state = self._world.stage.dressed(state, window_head(state.rig))
        lens = View(body_from_window(state.rig), centred_tangents(fov, size))
        return self._draw(state, (lens,), size, quality)

    def close(self) -> None:
        if self._link is not None:
            self._link.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()
