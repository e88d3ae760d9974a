"""The particle solver, as callers see it."""

import math
import time
from typing import Any

import numpy as np
from numpy.typing import NDArray

from immersive.errors import ImmersiveError
from immersive.geometry.vectors import Array, VectorLike
from immersive.regolith import layout, particles
from immersive.regolith.checks import MAX_DISTANCE_M, MAX_SPEED_M_S, numbers, within
from immersive.regolith.cuda.support import gpu_name
from immersive.regolith.floor import with_floor
from immersive.regolith.shapes import ToolShape
from immersive.regolith.soil import Soil
from immersive.regolith.tools import UPRIGHT, Tool, friction_of, part_grid

EARTH_GRAVITY_M_S2 = 9.80665
MAX_PARTICLES = 1_000_000
MAX_STEPS = 10_000_000
BOND_GAP = 0.002  # In mean radii.
# Radians of a contact's oscillation in a step. Beds stop settling from about 0.55.
_STEP_RAD = 0.48
# A particle stirs by moving this share of a radius. It sleeps after so many times sqrt(R / g).
_STIR, _CALM = 0.05, 2.0
_PARTICLE_STEPS_A_CALL = 5_000_000  # So that Ctrl-C is heard.


class Regolith:
    """Macroparticles of one soil over a floor, with z up. The same calls give the same result.

    Arrays of particles are in the order of adding, which `ids` follows through removals.
    `backend="cuda"` steps them on an NVIDIA GPU, where none sleeps.
    """

    _clock = staticmethod(time.thread_time)

    def __new__(cls, *_: Any, backend: str = "cpu", **__: Any) -> "Regolith":
        if (name := str(backend).strip().lower()) == "cpu":
            return super().__new__(cls)
        if name != "cuda":
            raise ImmersiveError(f"The back end {backend!r} is not known. Use cpu or cuda.")
        gpu_name()
        from immersive.regolith.cuda.solver import CudaRegolith

        return super().__new__(CudaRegolith)

    def __init__(
        self,
        soil: Soil,
        radius_m: float = 0.005,
        gravity_m_s2: float = EARTH_GRAVITY_M_S2,
        seed: int = 0,
        sleeping: bool = True,
        *,
        backend: str = "cpu",
    ) -> None:
        if not isinstance(soil, Soil):
            raise ImmersiveError(f"{soil!r} is not a Soil. Get one from soil_named('lms-1').")
        self.soil = soil
        self.radius_m = radius_m = within(radius_m, 1e-4, 0.5, "The particles' radius", "m")
        self.gravity_m_s2 = within(gravity_m_s2, 0, 100, "Gravity", "m/s2")
        within(seed, -(2**63), 2**64, "The seed")
        self.random = np.random.default_rng(int(seed) % 2**64)
        self._arrays = layout.allocate(256)
        self._head = head = self._arrays.head[0]
        self._tools: dict[int, tuple[Tool, Any, Any]] = {}
        self._next_id, self._cpu_s = 0, 0.0
        head["radius"], head["gravity"] = radius_m, self.gravity_m_s2
        head["cell_m"] = (2 + layout.SKIN) * radius_m
        head["mass_per_m3"] = 4 / 3 * math.pi * soil.bulk_density_kg_m3 / soil.packing
        head["stir_m"] = _STIR * radius_m
        rate = math.sqrt(2 * soil.stiffness_pa / head["mass_per_m3"]) / radius_m
        head["step_s"] = self.step_s = _STEP_RAD / rate
        area_m2 = math.pi * radius_m**2
        head["law"] = (
            *(self.step_s, rate**2, 2 * soil.damping_ratio * rate),
            *(soil.friction, soil.rolling_friction),
            *(soil.adhesion_pa * area_m2, soil.bond_pa * area_m2, layout.BOND_REACH * radius_m),
        )
        self.set_floor(np.zeros((2, 2)), 1.0)
        self.set_sleeping(sleeping)

    def __len__(self) -> int:
        return int(self._head["count"])

    @property
    def ids(self) -> NDArray[np.int64]:
        return self._arrays.grains["id"][: len(self)].copy()

    @property
    def positions_m(self) -> Array:
        return particles.positions_m(self._arrays)

    @property
    def radii_m(self) -> Array:
        return self._arrays.motion[: len(self), layout.RADIUS].astype(float)

    @property
    def masses_kg(self) -> Array:
        return self._head["mass_per_m3"] * self.radii_m**3

    @property
    def velocities_m_s(self) -> Array:
        return self._arrays.motion[: len(self), layout.VELOCITY : layout.VELOCITY + 3].astype(float)

    @property
    def spins_rad_s(self) -> Array:
        return self._arrays.motion[: len(self), layout.SPIN : layout.SPIN + 3].astype(float)

    @property
    def awake(self) -> NDArray[np.bool_]:
        return ~self._arrays.asleep[: len(self)]

    @property
    def bonds(self) -> int:
        return particles.bonds(self._arrays)

    @property
    def time_s(self) -> float:
        return float(self._head["time_s"])

    @property
    def real_time_factor(self) -> float:
        """Simulated seconds for each second of a core's time, over all steps so far."""
        return self.time_s / max(self._cpu_s, 1e-9)

    @property
    def mean_mass_kg(self) -> float:
        return float(self._head["mass_per_m3"]) * self.radius_m**3 * (1 + self.soil.spread**2)

    def draw_radii_m(self, count: int) -> Array:
        return self.radius_m * (1 + self.soil.spread * self.random.uniform(-1, 1, count))

    def add(self, positions_m: Any, velocities_m_s: Any = None, radii_m: Any = None) -> Any:
        """Add particles where there is room, and return their ids. Radii are drawn unless given."""
        centres = numbers(positions_m, (-1, 3), MAX_DISTANCE_M, "Particles' positions")
        count = len(centres)
        within(len(self) + count, 0, MAX_PARTICLES, "The count of particles")
        velocities = np.zeros((count, 3)) if velocities_m_s is None else velocities_m_s
        velocities = numbers(velocities, (count, 3), MAX_SPEED_M_S, "Particles' velocities")
        radii = self.draw_radii_m(count) if radii_m is None else radii_m
        radii = numbers(radii, (count,), 1, "Particles' radii")
        ids = np.arange(self._next_id, self._next_id + count)
        if count:
            for extreme in radii.min(), radii.max():
                share = round(extreme / self.radius_m, 6)
                within(share, layout.SMALLEST, layout.LARGEST, "A radius", "times the mean")
            self._arrays = particles.with_added(self._arrays, centres, radii, velocities, ids)
            self._next_id += count
            if (cell_m := 2 * radii.max() + layout.SKIN * self.radius_m) > self._head["cell_m"]:
                self._widen_cells(cell_m)
        return ids

    def remove(self, chosen: Any) -> float:
        """Remove the particles of a mask, and return their mass in kilograms."""
        gone = self._mask(chosen)
        mass_kg = float(self.masses_kg[gone].sum())
        if mass_kg:
            particles.remove(self._arrays, gone)
        return mass_kg

    def bond(self, chosen: Any = None) -> None:
        """Make the soil, or a mask of it, undisturbed: bond the particles that touch."""
        mask = np.ones(len(self), bool) if chosen is None else self._mask(chosen)
        self.step(0)
        if self.soil.bond_pa:
            particles.bond(self._arrays, mask, BOND_GAP * self.radius_m)

    def set_floor(
        self,
        heights_m: Any,
        spacing_m: float,
        corner_m: tuple[float, float] = (0.0, 0.0),
        surface: str | float = "rough",
    ) -> None:
        """Make the floor a height field, with rows along y from the corner. Its edges extend."""
        heights = numbers(heights_m, (-1, -1), MAX_DISTANCE_M, "The floor's heights")
        if min(heights.shape) < 2:
            raise ImmersiveError("The floor needs at least 2 x 2 heights.")
        spacing_m = within(spacing_m, 1e-5, MAX_DISTANCE_M, "The floor's spacing", "m")
        corner = numbers(corner_m, (2,), MAX_DISTANCE_M, "The floor's corner")
        self._arrays = with_floor(self._arrays, heights, spacing_m, corner, friction_of(surface))

    def set_sleeping(self, sleeping: bool) -> None:
        rests = sleeping and self.gravity_m_s2 > 0
        calm_s = _CALM * math.sqrt(self.radius_m / self.gravity_m_s2) if rests else math.inf
        self._head["calm_s"], self._head["changed"] = calm_s, True

    def add_tool(
        self,
        shape: ToolShape,
        position_m: VectorLike = (0, 0, 0),
        orientation: Any = UPRIGHT,
        surface: str | float = "steel",
    ) -> Tool:
        """Add a tool or a vessel. It stays where it is until moved."""
        if not isinstance(shape, ToolShape):
            raise ImmersiveError(f"{shape!r} is not a shape. Make one, such as ToolShape.scoop().")
        index = min(set(range(layout.MAX_TOOLS + 1)) - self._tools.keys())
        within(index + 1, 1, layout.MAX_TOOLS, "The count of tools")
        self._arrays.tools[index : index + 1] = 0
        record = self._arrays.tools[index]
        tool = Tool(shape, record, self._head)
        record["friction"] = friction_of(surface)
        tool.place(position_m, orientation)
        self._tools[index] = tool, *part_grid(shape, record, self.radius_m)
        record["present"] = True
        self._head["tools"] = max(self._head["tools"], index + 1)
        self._join_tools()
        return tool

    def remove_tool(self, tool: Tool) -> None:
        index = next((k for k, (held, _, _) in self._tools.items() if held is tool), None)
        if index is None:
            raise ImmersiveError("That tool is not in this soil, so it cannot be removed.")
        del self._tools[index]
        tool._record = self._arrays.tools[index].copy()
        self._arrays.tools[index]["present"] = False
        self._arrays.tools[index]["placed"] = self._head["changed"] = True

    def run(self, seconds: float) -> None:
        """Take the nearest whole number of steps, and at least one."""
        seconds = within(seconds, 0, math.floor(MAX_STEPS * self.step_s), "A run's time", "s")
        self.step(max(round(seconds / self.step_s), 1))

    def step(self, count: int = 1) -> None:
        count = int(within(count, 0, MAX_STEPS, "The count of steps"))
        loads = np.zeros((count, self._head["tools"], 6))
        if not count or not self._cpu_s:
            self._advance(loads[:0])  # Compiles, off the clock.
        start_s = self._clock()
        if count:
            self._advance(loads)
        if self._head["crowded"]:
            raise ImmersiveError(
                "The particles lie inside each other. Start again, adding them a diameter apart."
            )
        if count:
            self._cpu_s += self._clock() - start_s
            for index, (tool, _, _) in self._tools.items():
                tool.loads = loads[:, index]

    def _advance(self, loads: Array) -> None:
        from immersive.regolith.stepping import advance

        batch = _PARTICLE_STEPS_A_CALL // (len(self) + 1)
        for first in range(0, max(len(loads), 1), batch):
            advance(self._arrays, loads[first : first + batch])

    def _mask(self, chosen: Any) -> Any:
        mask = np.asarray(chosen)
        if mask.dtype != bool or mask.shape != (len(self),):
            raise ImmersiveError(f"Choose particles with {len(self):,} booleans, one for each.")
        return mask

    def _widen_cells(self, cell_m: float) -> None:
        """Cells must span the largest pair. Particles with no cell find theirs at the next step."""
        usual_m = (2 * (1 + self.soil.spread) + layout.SKIN) * self.radius_m
        widest_m = (2 * layout.LARGEST + layout.SKIN) * self.radius_m
        self._head["cell_m"] = 1.0001 * (usual_m if cell_m <= usual_m else widest_m)
        self._arrays.cells[:] = self._arrays.grains["cell"] = -1
        self._arrays.grains["stirred_s"] = self.time_s

    def _join_tools(self) -> None:
        parts: list[Any] = []
        starts: list[Any] = []
        lists: list[Any] = []
        for index, (tool, own_starts, own_lists) in self._tools.items():
            self._arrays.tools[index]["grid_start"] = sum(map(len, starts))
            starts.append(own_starts + sum(map(len, lists)))
            lists.append(own_lists + sum(map(len, parts)))
            parts.append(tool.shape.parts)
        self._arrays = self._arrays._replace(
            parts=np.concatenate(parts, dtype=layout.PART),
            grid_starts=np.concatenate(starts, dtype=np.int32),
            grid_parts=np.concatenate(lists, dtype=np.int32),
        )
