"""`Regolith` with its particles on the GPU. The CPU's arrays are a copy, fetched when asked for."""

import time
from typing import Any

import numpy as np

from immersive.geometry.vectors import Array
from immersive.regolith.cuda import layout, lists
from immersive.regolith.cuda.launcher import Launcher
from immersive.regolith.cuda.layout import PARTICLE_AXES, TICKS_A_RADIUS
from immersive.regolith.layout import RADIUS, SKIN, SMALLEST, VELOCITY
from immersive.regolith.solver import BOND_GAP, Regolith

# These are replaced, never changed in place.
_SCENERY = "floor", "parts", "grid_starts", "grid_parts"
_BY_SLOT = "partners", "history"


class CudaRegolith(Regolith):
    """No particle sleeps, and the real-time factor is by the wall clock."""

    _clock = staticmethod(time.perf_counter)

    def __init__(self, *given: Any, **named: Any) -> None:
        super().__init__(*given, **named)
        self._gpu = Launcher()
        self._counters = np.zeros(layout.COUNTERS, np.int64)
        self._sent: dict[str, Any] = {}
        self._tick_m, self._fetched = self.radius_m / TICKS_A_RADIUS, True
        for name, values in (
            layout.for_bed() | layout.for_particles(layout.FIRST_CAPACITY)
        ).items():
            self._gpu.put(name, values)
        self._send_setting()
        self._gpu.compile()

    @property
    def positions_m(self) -> Array:
        self._fetch()
        return super().positions_m

    @property
    def velocities_m_s(self) -> Array:
        self._fetch()
        return super().velocities_m_s

    @property
    def spins_rad_s(self) -> Array:
        self._fetch()
        return super().spins_rad_s

    @property
    def bonds(self) -> int:
        notes = self._gpu.get("notes")
        slots = max(int(notes[layout.IN_CONTACT].max()), 1)
        return lists.bonds(notes, self._gpu.get("history", slice(slots)))

    def add(self, positions_m: Any, velocities_m_s: Any = None, radii_m: Any = None) -> Any:
        first = len(self)
        ids = super().add(positions_m, velocities_m_s, radii_m)
        if len(self) > len(self._gpu.arrays["strays"]):
            self._lay_out(self._held(first), len(self) * 5 // 4)
        if len(ids):
            new = slice(first, len(self))
            motion, arrays = self._arrays.motion[new], self._gpu.arrays
            anchors = np.rint(self._arrays.grains["anchor"][new] / self._tick_m).astype(np.int64)
            radii = np.rint(motion[:, RADIUS].astype(float) / self._tick_m).astype(np.int64)
            arrays["anchors"][new].copy_to_device(anchors)
            places = np.column_stack((anchors, radii)).astype(np.int32)
            arrays["places"][self._side][new].copy_to_device(places)
            arrays["motion"][self._side][new].copy_to_device(motion[:, VELOCITY:].copy())
        return ids

    def remove(self, chosen: Any) -> float:
        gone = self._mask(chosen)
        if gone.any():
            self._lay_out(lists.without(self._held(len(self)), gone))
        return super().remove(gone)

    def bond(self, chosen: Any = None) -> None:
        mask = np.ones(len(self), bool) if chosen is None else self._mask(chosen)
        self.step(0)
        if self.soil.bond_pa and mask.any():
            held = self._held(len(self))
            lists.bond(held, mask, self._side, BOND_GAP)
            self._lay_out(held)

    @property
    def _side(self) -> int:
        return int(self._head["steps"]) & 1

    def _advance(self, loads: Array) -> None:
        head, counters, gpu = self._head, self._counters, self._gpu
        if head["changed"]:
            counters[layout.STAMP] += 1
            counters[[layout.STRAYS, layout.BY_WALLS]] = 0
        self._send_setting()
        if head["changed"]:
            gpu.survey()
            counters[:] = gpu.get("counters")
            counters[layout.FRESH], head["changed"] = len(self), False
        for first in range(0, len(loads), layout.BATCH):
            if counters[layout.CROWDED]:
                break
            rows, self._fetched = loads[first : first + layout.BATCH], False
            counters[layout.ROW] = 0
            gpu.put("counters", counters)
            try:
                gpu.step(len(rows))
            finally:  # After Ctrl-C too, the two copies must agree.
                gpu.stream.synchronize()
                counters[:], self._arrays.tools[:] = gpu.get("counters"), gpu.get("tools")
                head["steps"] = counters[layout.STEPS]
                head["time_s"] = head["steps"] * self.step_s
            rows[:] = gpu.get("tool_loads", slice(len(rows)))[:, : rows.shape[1]]
        head["crowded"] = counters[layout.CROWDED]

    def _send_setting(self) -> None:
        head, arrays, tick_m = self._head, self._arrays, self._tick_m
        _, spring_s2, *_, adhesion_n, _, _ = head["law"]
        lightest_kg = head["mass_per_m3"] * (SMALLEST * self.radius_m) ** 3
        reach_m = max(BOND_GAP * self.radius_m, 2 * adhesion_n / (lightest_kg * spring_s2))
        skin_m = SKIN * self.radius_m
        units = (
            *(tick_m, tick_m / head["cell_m"], 2**36 / (self.soil.stiffness_pa * self.radius_m**2)),
            *(tick_m, self.step_s / tick_m, self.gravity_m_s2 * self.step_s),
            *(min(reach_m, skin_m), skin_m, 0),
        )
        self._gpu.put("units", np.array([units], layout.UNITS))
        self._gpu.put("counters", self._counters)
        self._gpu.put("head", arrays.head)
        self._gpu.put("tools", arrays.tools)
        for name in _SCENERY:
            if (values := getattr(arrays, name)) is not self._sent.get(name):
                self._gpu.put(name, values if len(values) else np.zeros(1, values.dtype))
                self._sent[name] = values

    def _fetch(self) -> None:
        if not self._fetched and (count := len(self)):
            anchors = self._gpu.get("anchors", slice(count))
            offsets = self._gpu.get("places", self._side)[:count, :3] - anchors.astype(np.int32)
            self._arrays.grains["anchor"][:count] = (anchors + offsets) * self._tick_m
            self._arrays.motion[:count, VELOCITY:] = self._gpu.get("motion", self._side)[:count]
        self._fetched = True

    def _held(self, count: int) -> dict[str, Any]:
        """Return copies of the first particles' arrays, without the slots that none uses."""
        slots = slice(max(int(self._gpu.get("notes", layout.MET).max()), 1))
        held = {}
        for name, axis in PARTICLE_AXES.items():
            values = self._gpu.get(name, slots if name in _BY_SLOT else slice(None))
            held[name] = values[:, :count] if axis else values[:count]
        return held

    def _lay_out(self, held: dict[str, Any], capacity: int = 0) -> None:
        """Replace the particles' arrays. All of them then look for partners again."""
        for name, values in layout.for_particles(
            capacity or len(self._gpu.arrays["strays"])
        ).items():
            if name in held:
                values[tuple(map(slice, held[name].shape))] = held[name]
            self._gpu.put(name, values)
        self._counters[layout.FRESH], self._head["changed"] = 0, True
