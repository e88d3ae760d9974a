"""The pit, as callers see it."""

import math
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from immersive.errors import ImmersiveError
from immersive.geometry.vectors import Array, VectorLike
from immersive.regolith.checks import MAX_DISTANCE_M, numbers, within
from immersive.regolith.grains import GRAIN
from immersive.regolith.pit.bin import Bin
from immersive.regolith.pit.books import keep_books, list_loose
from immersive.regolith.pit.closing import close_ground
from immersive.regolith.pit.guard import guard
from immersive.regolith.pit.opening import open_ground
from immersive.regolith.pit.probes import probes_of, spread_over
from immersive.regolith.pit.setting import lay_ground
from immersive.regolith.pit.slump import slump
from immersive.regolith.shapes import ToolShape
from immersive.regolith.soil import Soil
from immersive.regolith.solver import Regolith
from immersive.regolith.stepping import advance
from immersive.regolith.tools import UPRIGHT

Patch = tuple[int, int, NDArray[np.float64]]

_TICK_S = 0.001
_ROUND = 12  # Ticks. Each kind of exchange has its own among them.
_TOOL_PARTICLES = 120  # The tool's mass. A lighter one would ring on its many contacts.
_WRIST_M = 1.0  # The arm at which the spring resists turning: a wrist gives way very little.
_COAST_S = 0.05
_UNCHANGED = 1 << 30, 0, 1 << 30, 0


class Pit:
    """Ground that one tool digs. It is a height field, but for the particles round the tool.

    Maps are [row, column], with x = y = 0 at the middle node and z up. No tool enters `hard_m`.
    `disturbed_m` is the depth that is already loose. The same calls give the same result.
    """

    def __init__(
        self,
        soil: Soil,
        gravity_m_s2: float,
        spacing_m: float,
        ground_m: Any,
        hard_m: Any,
        shape: ToolShape,
        surface: str | float = "steel",
        radius_m: float = 0.005,
        seed: int = 0,
        disturbed_m: Any = None,
        max_particles: int | None = None,
    ) -> None:
        radius_m = within(radius_m, 0.002, 0.02, "A pit's particles' radius", "m")
        within(gravity_m_s2, 0.01, 100, "Gravity", "m/s2")
        spacing_m = within(spacing_m, radius_m / 3, 5 * radius_m, "The ground's spacing", "m")
        if max_particles is None:
            max_particles = round(7500 * max(0.005 / radius_m, 1) ** 2)
        most = int(within(max_particles, 500, 200_000, "The most particles"))
        bed = Regolith(soil, radius_m, gravity_m_s2, seed)
        self._tool = bed.add_tool(shape, surface=surface)
        self._tool.couple(_TOOL_PARTICLES * bed.mean_mass_kg, 0.0)
        self._arrays, self._ground = lay_ground(bed, most, spacing_m, ground_m, hard_m, disturbed_m)
        self._head, self._state = self._arrays.head[0], self._ground.state[0]
        self._record = record = self._arrays.tools[0]
        record["gyration"], self._state["changed"] = _WRIST_M, _UNCHANGED
        self.tool_mass_kg = float(record["mass"])
        self._wrist = [record[f"hand_{name}"] for name in ("position", "velocity", "turn")]
        self._probes = probes_of(shape, 0.8 * spacing_m)
        self._points = spread_over(self._probes, 3.5 * radius_m)
        self._loads = np.zeros((max(int(_TICK_S / bed.step_s), 1), 1, 6))
        self._grains = np.zeros(most, GRAIN)
        self._node_kg_m = soil.bulk_density_kg_m3 * spacing_m**2
        self._bin: Bin | None = None
        self._ticks, self._owed_s = 0, 0.0
        self.tick_s = len(self._loads) * bed.step_s
        self.force_n: Array = np.zeros(3)
        # Everything is compiled or loaded now, off the clock.
        self.place_tool((0, 0, float(self._arrays.floor.max()) + 2 * record["reach"] + 0.2))
        self.advance(2 * _ROUND * self.tick_s)
        self.picture()
        self._ticks, self._owed_s = 0, 0.0

    @property
    def time_s(self) -> float:
        return self._ticks * self.tick_s

    @property
    def tool_position_m(self) -> Array:
        return self._tool.position_m

    @property
    def tool_velocity_m_s(self) -> Array:
        return self._tool.velocity_m_s

    @property
    def tool_orientation(self) -> Array:
        return self._tool.orientation

    @property
    def particles(self) -> int:
        return int(self._head["count"])

    @property
    def awake(self) -> int:
        return min(int(self._head["awake"]), self.particles)

    @property
    def carried_kg(self) -> float:
        """What is in or on the tool, clear of the ground."""
        return float(self._state["carried_kg"])

    @property
    def delivered_kg(self) -> float:
        if self._bin is None:
            return 0.0
        return self._bin.fill_m * self._node_kg_m + float(self._state["binned_kg"])

    @property
    def total_kg(self) -> float:
        """All the soil above z = 0, less what is missing below it. This sums the whole map."""
        sum_m = self._ground.level.sum() - (self._bin.plinth_m if self._bin else 0.0)
        return float(sum_m * self._node_kg_m + self._state["loose_kg"])

    @property
    def heights_m(self) -> Array:
        """The whole ground, as it should be drawn."""
        return self._ground.level.copy()

    def place_tool(self, position_m: VectorLike, orientation: Any = UPRIGHT) -> None:
        """Put the tool somewhere at once, at rest: empty, and lifted clear of the ground."""
        self._tool.place(position_m, orientation)
        self._state["low"] = math.inf
        self.close_up()
        self._tool.place(self._tool.position_m, orientation)

    def add_bin(self, centre_m: VectorLike, size_m: VectorLike) -> None:
        """Stand an open box on the ground, unturned. `centre_m` is the middle of its bottom."""
        if self._bin is not None:
            raise ImmersiveError("This pit has a bin already. Remove that first.")
        centre = numbers(centre_m, (3,), MAX_DISTANCE_M, "The bin's centre")
        size = numbers(size_m, (3,), 10, "The bin's size")
        self.close_up()
        self._bin = Bin(self._arrays, self._ground, centre, size)
        self.close_up()

    def remove_bin(self) -> None:
        """Take away the bin, if there is one, and leave what it held on the ground."""
        if self._bin is not None:
            self.close_up()
            self._bin.remove()
            self._bin = None
            self.close_up()

    def pull(
        self,
        position_m: VectorLike,
        velocity_m_s: VectorLike,
        orientation: Any,
        stiffness_n_m: float,
        damping_n_s_m: float,
    ) -> None:
        """Set the wrist, and the spring and damper from it. It coasts for 50 ms at most.

        The damping is raised to the critical, if it is less.
        """
        size = math.hypot(*orientation)
        everything = math.hypot(*position_m, *velocity_m_s, size, stiffness_n_m, damping_n_s_m)
        if not (everything < 1e7 and size > 1e-6 and stiffness_n_m >= 0 and damping_n_s_m >= 0):
            raise ImmersiveError(
                "The wrist needs a finite pose and velocity, and a spring and damper of 0 or more."
            )
        position, velocity, turn = self._wrist
        position[:], velocity[:], turn[:] = position_m, velocity_m_s, orientation
        turn /= size
        self._record["spring"], self._state["coast_s"] = stiffness_n_m, _COAST_S
        self._record["damper"] = max(
            damping_n_s_m, 2 * math.sqrt(stiffness_n_m * self.tool_mass_kg)
        )

    def advance(self, seconds: float, budget_s: float | None = None) -> float:
        """Simulate so long, or until `budget_s` of wall time is spent. Returns how long it did.

        Time passes in ticks of `tick_s`, and what is left of one is kept for the next call.
        `force_n` becomes the mean force of soil and rock on the tool.
        """
        if not 0 <= seconds <= 1e6:
            raise ImmersiveError(f"A pit cannot advance by {seconds} s. Give 0 or more.")
        now_s = time.perf_counter()
        stop_s = math.inf if budget_s is None else now_s + budget_s
        due, self._owed_s = divmod(self._owed_s + seconds, self.tick_s)
        done = 0
        while done < due:
            self._tick()
            done += 1
            then_s, now_s = now_s, time.perf_counter()
            if 2 * now_s - then_s > stop_s:
                break
        if self._head["crowded"]:
            raise ImmersiveError("The tool has crushed the particles together. Use less force.")
        if done:
            self.force_n = self._state["impulse"] / (done * self.tick_s)
            self._state["impulse"] = 0
        return seconds - (due - done) * self.tick_s

    def picture(self) -> tuple[Patch | None, NDArray[np.void]]:
        """Return the row, column and heights of what has changed, and the loose particles."""
        first_row, rows, first_column, columns = self._state["changed"].tolist()
        self._state["changed"] = _UNCHANGED
        heights_m = self._ground.level[first_row:rows, first_column:columns].copy()
        grains = self._grains[: list_loose(self._arrays, self._ground.entries, self._grains)]
        return (first_row, first_column, heights_m) if rows else None, grains.copy()

    def close_up(self) -> None:
        """Put all the soil that is not in the tool back in the height field, and let it slump.

        A tool that is then in the ground is emptied and lifted out.
        """
        for _ in range(2):
            keep_books(self._arrays, self._ground, math.inf)
            close_ground(self._arrays, self._ground, self._probes, math.inf)
            while slump(self._arrays.head, self._arrays.floor, self._ground, math.inf):
                pass
            height_m = self._record["position"][2]
            self._guard(self._loads[:0])
            if self._record["position"][2] == height_m:
                break
            self._state["low"] = math.inf
        keep_books(self._arrays, self._ground, 0.0)

    def _guard(self, loads: Array) -> None:
        arrays = self._arrays
        guard(arrays.head, arrays.tools, arrays.floor, self._probes, self._ground.state, loads)

    def _tick(self) -> None:
        arrays, ground, turn = self._arrays, self._ground, self._ticks % (2 * _ROUND)
        advance(arrays, self._loads)
        self._guard(self._loads)
        self._ticks += 1
        if turn % _ROUND == 0:
            open_ground(arrays, ground, self._points)
        elif turn % _ROUND == 6:
            keep_books(arrays, ground, _ROUND * self.tick_s)
        elif turn == 9:
            close_ground(arrays, ground, self._probes, 2 * _ROUND * self.tick_s)
        elif turn % _ROUND == 3:
            slump(arrays.head, arrays.floor, ground, _ROUND * self.tick_s)
