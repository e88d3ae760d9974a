"""What a rover leaves behind it: tracks in the soil, and dust in flight."""

import math

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.plot import Plot, plot_at
from immersive.geometry.triples import crossed
from immersive.geometry.vectors import Array
from immersive.scene.chassis import Chassis, chassis_of
from immersive.scene.loose_soil import GRAIN, MAX_PUFFS, PUFF, LooseSoil
from immersive.scene.plan import Rover
from immersive.scene.state import State
from immersive.scene.trails import seated
from immersive.scene.world import World
from immersive.terrain.soil_marks import LARGEST_M, MARK, PITCHES_M, WHEEL, Marks

_PIECE_M, _MOST_PIECES, _DEEPEST_M = 0.33, 200, 0.04
_PUFFS_PER_S, _LEAST_THROW_M_S = 24.0, 0.5  # For each wheel.
# The area that the soil from a metre of tread hides, when the wheel grips and when it spins.
_GRIP_M2, _SPIN_M2 = 0.008, 0.025
_PLOT_REACH_M = 200.0
_NO_GRAINS = np.zeros(0, GRAIN)


class Wake:
    def __init__(self, world: World) -> None:
        self._world = world
        self._feet_m: Array | None = None
        self._rolled_m = self._owed = self._time_s = 0.0
        self._plot: Plot | None = None
        self._puffs: NDArray[np.void] = np.zeros(0, PUFF)
        self._random = np.random.default_rng(0)
        self._version = 0

    def tracks(self, rover: Rover) -> Marks | None:
        """Return those of the leading wheels, since the last. The others run in them."""
        chassis = chassis_of(self._world, rover.model)
        leading = chassis.hubs_m[:, 1] > chassis.hubs_m[:, 1].max() - chassis.radius_m
        feet_m, was_m = _feet_m(chassis, rover)[leading], self._feet_m
        gone_m = math.inf if was_m is None else float(np.linalg.norm(feet_m - was_m, axis=1).max())
        if gone_m < _PIECE_M:
            return None
        self._feet_m, sinkages_m = feet_m, np.array([w.sinkage_m for w in rover.wheels])[leading]
        if was_m is None or gone_m > _PIECE_M * _MOST_PIECES / 4 or not sinkages_m.any():
            return None
        shares = np.linspace(0.0, 1.0, int(gone_m / _PIECE_M) + 1)[:, None, None]
        paths_m, self._rolled_m = (was_m + shares * (feet_m - was_m)), self._rolled_m + gone_m
        return ruts(self._world, chassis, paths_m, sinkages_m, self._rolled_m - gone_m)

    def dust(self, rover: Rover, dt_s: float) -> LooseSoil | None:
        """Return the dust after so much more time, if any is aloft."""
        chassis, puffs = chassis_of(self._world, rover.model), self._puffs
        puffs = puffs[puffs["left_s"] > dt_s]
        puffs["age_s"] += dt_s
        puffs["left_s"] -= dt_s
        self._time_s, self._owed = self._time_s + dt_s, self._owed + _PUFFS_PER_S * dt_s
        rounds, self._owed = divmod(self._owed, 1.0)
        treads_m_s = chassis.radius_m * np.array(
            [w.spin_rad_s * (w.sinkage_m > 0) for w in rover.wheels]
        )
        if rounds and np.abs(treads_m_s).max() > _LEAST_THROW_M_S:
            origin_m = np.array(rover.pose.origin_m)
            if (
                self._plot is None
                or math.dist(self._plot.body_from_plot[:3, 3], origin_m) > _PLOT_REACH_M
            ):
                radius_m, far_m = self._world.body.radius_m, math.hypot(*origin_m)
                self._plot, puffs = plot_at(origin_m / far_m, radius_m, far_m - radius_m), puffs[:0]
            thrown = self._thrown(self._plot, chassis, rover, treads_m_s, int(min(rounds, 48)))
            puffs = np.concatenate((puffs, thrown))[-MAX_PUFFS:]
        self._puffs, self._version = puffs, self._version + 1
        if self._plot is None or not len(puffs):
            return None
        gravity_m_s2 = self._world.gravity_m_s2
        return LooseSoil(
            self._version, self._plot, self._time_s, gravity_m_s2, _NO_GRAINS, puffs=puffs
        )

    def _thrown(
        self, plot: Plot, chassis: Chassis, rover: Rover, treads_m_s: Array, rounds: int
    ) -> NDArray[np.void]:
        """Soil rides up the back of a tread and leaves along it, on a parabola."""
        count, pose = rounds * len(treads_m_s), plot.body_from_plot
        wheel, radius_m = np.arange(count) % len(treads_m_s), chassis.radius_m
        ages_s = (np.arange(count) // len(treads_m_s) + self._random.random(count)) / _PUFFS_PER_S
        forward, up, moving_m_s = np.array((*rover.pose[1:], rover.velocity_m_s)) @ pose[:3, :3]
        turns = self._random.uniform(0.2, 0.7, (count, 1))
        back, speeds_m_s = (
            -np.sign(treads_m_s[wheel, None]) * forward,
            np.abs(treads_m_s[wheel, None]),
        )
        feet_m = (_feet_m(chassis, rover) - pose[:3, 3])[wheel] @ pose[:3, :3] - ages_s[
            :, None
        ] * moving_m_s
        puffs = np.zeros(count, PUFF)
        puffs["position_m"] = feet_m + radius_m * (np.sin(turns) * back + (1 - np.cos(turns)) * up)
        puffs["velocity_m_s"] = moving_m_s + speeds_m_s * (
            np.cos(turns) * back + 0.8 * np.sin(turns) * up
        )
        puffs["spread_m_s"], puffs["lowest_m"] = 0.16 * speeds_m_s[:, 0], feet_m[:, 2] - 0.05
        slips = np.abs([each.slip for each in rover.wheels])[wheel].clip(0, 1)
        puffs["area_m2"] = (_GRIP_M2 + _SPIN_M2 * slips) * speeds_m_s[:, 0] / _PUFFS_PER_S
        rises_m_s, gravity_m_s2 = (
            puffs["velocity_m_s"][:, 2] + puffs["spread_m_s"],
            self._world.gravity_m_s2,
        )
        flights_s = (rises_m_s + np.sqrt(rises_m_s**2 + gravity_m_s2 * radius_m)) / gravity_m_s2
        puffs["age_s"], puffs["left_s"] = ages_s, flights_s - ages_s
        puffs["seed"] = self._random.integers(1 << 24, size=count)
        return puffs[(puffs["left_s"] > 0) & (speeds_m_s[:, 0] > _LEAST_THROW_M_S)]


def ruts(
    world: World, chassis: Chassis, paths_m: Array, depths_m: Array, rolled_m: float
) -> Marks | None:
    """Return a mark for each step of some wheels' paths, shape (steps + 1, wheels, 3)."""
    ups = (paths_m[1:] + paths_m[:-1]) / 2
    ups /= np.linalg.norm(ups, axis=2, keepdims=True)
    runs_m = np.diff(paths_m, axis=0)
    runs_m -= ups * (ups * runs_m).sum(axis=2, keepdims=True)
    lengths_m = np.linalg.norm(runs_m, axis=2)
    marks = np.zeros(lengths_m.shape, MARK)
    marks["up"], marks["forward"] = ups, runs_m / np.maximum(lengths_m, 1e-9)[..., None]
    marks["length_m"], marks["width_m"] = lengths_m, min(chassis.width_m, LARGEST_M)
    marks["kind"], marks["depth_m"] = WHEEL, depths_m.clip(0, _DEEPEST_M)
    marks["phase"] = (
        (rolled_m + np.cumsum(lengths_m, axis=0) - lengths_m / 2) / PITCHES_M[WHEEL] % 1
    )
    marks = marks[(lengths_m > 0.02) & (lengths_m < LARGEST_M) & (marks["depth_m"] > 0)]
    return seated(marks, world.surface) if len(marks) else None


def trail_of(world: World, state: State) -> Marks | None:
    """Return the last of the tracks of a rover that has followed its traverse so far."""
    if (rover := state.rover) is None or rover.mode == "drive" or rover.distance_m < _PIECE_M:
        return None
    chassis, schedule = chassis_of(world, rover.model), world.schedule(state.plan.traverse)
    front_m = min(rover.distance_m + chassis.hubs_m[:, 1].max(), schedule.length_m)
    along_m = np.arange(front_m, 0.0, -_PIECE_M)[:_MOST_PIECES][::-1]
    behind, ups, ahead = (schedule.ups_at(along_m + shift_m) for shift_m in (-1.5, 0.0, 1.5))
    rights = np.cross(ahead - behind, ups)
    rights /= np.linalg.norm(rights, axis=1, keepdims=True) + 1e-30
    sides_m = np.unique(chassis.hubs_m[:, 0].round(2))[:, None]
    paths_m = world.body.radius_m * ups[:, None] + sides_m * rights[:, None]
    return ruts(world, chassis, paths_m, np.array(rover.wheels[0].sinkage_m), float(along_m[0]))


def _feet_m(chassis: Chassis, rover: Rover) -> Array:
    origin_m, forward, up = rover.pose
    return origin_m + chassis.hubs_m[:, :2] @ np.array((crossed(forward, up), forward))
