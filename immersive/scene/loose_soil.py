"""Soil that is not part of the ground: carried, falling, or lying in a bin. And its dust."""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.plot import Plot
from immersive.regolith.grains import GRAIN as GRAIN

# Fines thrown from one place at one time. They leave at `velocity_m_s`, give or take `spread_m_s`,
# and end on the ground or at the height `lowest_m`. Together they hide `area_m2`.
PUFF = np.dtype(
    [
        ("position_m", "f4", 3),
        ("age_s", "f4"),
        ("velocity_m_s", "f4", 3),
        ("spread_m_s", "f4"),
        ("lowest_m", "f4"),
        ("area_m2", "f4"),
        ("left_s", "f4"),
        ("seed", "u4"),
    ]
)
MAX_GRAINS = 16384  # Any more are not drawn.
MAX_PUFFS = 512
_NEW_PUFFS_PER_S = 900
_LEAST_JOLT_M_S = 0.1
_GATHERING_S = 0.02  # In which a grain that has landed pulls itself together again.
_LONGEST_GAP_S = 0.25


@dataclass(frozen=True)
class LooseSoil:
    """Macroparticles, as GRAIN rows in a plot's frame. A State names one of these by `version`.

    Attributes:
        time_s: the solver's own clock.
        aloft_s: how long each grain has been in free fall; or empty, if none is.
        puffs: PUFF rows, of the dust that is in flight.
    """

    version: int
    plot: Plot
    time_s: float
    gravity_m_s2: float
    grains: NDArray[np.void]
    aloft_s: NDArray[np.float32] = field(default_factory=lambda: np.zeros(0, np.float32))
    puffs: NDArray[np.void] = field(default_factory=lambda: np.zeros(0, PUFF))


def with_dust(now: LooseSoil, before: LooseSoil | None) -> LooseSoil:
    """Return `now` with what follows from the picture before it: who falls, and who raises dust.

    Dust is there to be seen. It takes no mass from the grains.
    """
    if before is None or before.plot != now.plot or now.time_s < before.time_s:
        return now
    dt_s, grains = now.time_s - before.time_s, now.grains
    puffs = _rows(before.puffs, before.puffs["left_s"] > dt_s)
    puffs["age_s"] += dt_s
    puffs["left_s"] -= dt_s
    aloft_s = np.zeros(len(grains), np.float32)
    if len(grains) and len(before.grains) and dt_s <= _LONGEST_GAP_S:
        was, known = _rows_before(grains["id"], before.grains["id"])
        kicks_m_s = grains["velocity_m_s"] - _rows(before.grains, was)["velocity_m_s"]
        fall_m_s = np.float32(now.gravity_m_s2 * dt_s)
        kicks_m_s[:, 2] += fall_m_s
        jolts_m_s = np.sqrt(np.einsum("ij,ij->i", kicks_m_s, kicks_m_s)) * known
        if len(before.aloft_s):
            aloft_s = before.aloft_s[was] * known
        falling = known & (jolts_m_s < 0.5 * fall_m_s)
        aloft_s = np.where(falling, aloft_s + dt_s, aloft_s * math.exp(-dt_s / _GATHERING_S))
        aloft_s[aloft_s < 1e-3] = 0
        # Merely lying on something is a jolt of `fall_m_s`.
        struck = np.flatnonzero(jolts_m_s > _LEAST_JOLT_M_S + 2 * fall_m_s)
        room = min(MAX_PUFFS - len(puffs), math.ceil(_NEW_PUFFS_PER_S * dt_s))
        if len(struck) and room:
            struck = struck[:: -(-len(struck) // room)]
            thrown = _thrown(now, _rows(grains, struck), jolts_m_s[struck])
            puffs = np.frombuffer(bytearray().join((puffs.data, thrown.data)), PUFF)
    return LooseSoil(now.version, now.plot, now.time_s, now.gravity_m_s2, grains, aloft_s, puffs)


def _rows(table: NDArray[np.void], which: NDArray[np.intp | np.bool_]) -> NDArray[np.void]:
    """Pick rows as plain bytes, which is many times faster than field by field."""
    return table.view(f"V{table.itemsize}")[which].view(table.dtype)


def _rows_before(
    ids: NDArray[np.uint32], old_ids: NDArray[np.uint32]
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    order = np.argsort(old_ids, kind="stable")
    was = order[np.minimum(np.searchsorted(old_ids[order], ids), len(order) - 1)]
    return was, old_ids[was] == ids


def _thrown(
    soil: LooseSoil, grains: NDArray[np.void], jolts_m_s: NDArray[np.float32]
) -> NDArray[np.void]:
    """Fines splash up at a share of the jolt, and come down at the level that they left."""
    puffs, radii_m = np.zeros(len(grains), PUFF), grains["radius_m"]
    puffs["position_m"], puffs["velocity_m_s"] = grains["position_m"], 0.6 * grains["velocity_m_s"]
    puffs["spread_m_s"] = spreads_m_s = 0.3 * np.minimum(jolts_m_s, 3)
    puffs["velocity_m_s"][:, 2] = rises_m_s = spreads_m_s + puffs["velocity_m_s"][:, 2].clip(0)
    puffs["lowest_m"] = grains["position_m"][:, 2] - radii_m
    puffs["area_m2"] = np.pi * radii_m**2 * np.minimum(1.2 * jolts_m_s, 1)
    fastest_m_s, gravity_m_s2 = rises_m_s + spreads_m_s, soil.gravity_m_s2
    landing_m_s = np.sqrt(fastest_m_s**2 + 2 * gravity_m_s2 * radii_m)
    puffs["left_s"] = (fastest_m_s + landing_m_s) / gravity_m_s2
    puffs["seed"] = grains["id"] + np.uint32(round(soil.time_s * 1000) * 65537 % (1 << 32))
    return puffs
