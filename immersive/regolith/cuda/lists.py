"""Editing the lists of partners between steps, on copies of the GPU's arrays."""

from typing import Any

import numpy as np

from immersive.regolith.cuda.layout import (
    IN_CONTACT,
    LISTED,
    MET,
    PARTICLE_AXES,
    TICKS_A_RADIUS,
)

_BOND = 3


def without(held: dict[str, Any], gone: Any) -> dict[str, Any]:
    """Drop the particles of a mask. The rest keep their contacts, and forget other partners."""
    partners, touching = held["partners"], _slots_below(held, IN_CONTACT)
    _keep(held, touching & ~gone[np.where(touching, partners, 0)])
    held["partners"] = (np.cumsum(~gone) - 1).take(held["partners"], mode="clip")
    return {name: held[name].compress(~gone, axis) for name, axis in PARTICLE_AXES.items()}


def bond(held: dict[str, Any], chosen: Any, side: int, gap_radii: float) -> None:
    """Bond the chosen particles wherever they are closer than a gap. Others are forgotten."""
    touching, listed = _slots_below(held, IN_CONTACT), _slots_below(held, MET)
    partners, places = np.where(listed, held["partners"], 0), held["places"][side]
    others = places[partners]
    gaps = np.linalg.norm(places[:, :3] - others[..., :3], axis=2) - (places[:, 3] + others[..., 3])
    bonded = listed & (gaps < gap_radii * TICKS_A_RADIUS) & chosen & chosen[partners]
    held["history"][~touching] = 0
    held["history"][bonded, _BOND] = 1
    _keep(held, touching | bonded)


def bonds(notes: Any, history: Any) -> int:
    touching = np.arange(len(history))[:, None] < notes[IN_CONTACT]
    return int(np.count_nonzero(touching & (history[..., _BOND] > 0))) // 2


def _slots_below(held: dict[str, Any], note: int) -> Any:
    return np.arange(len(held["partners"]))[:, None] < held["notes"][note]


def _keep(held: dict[str, Any], kept: Any) -> None:
    """Make these the whole of each list, in the order of their numbers."""
    counts = kept.sum(axis=0)
    order = np.argsort(np.where(kept, held["partners"], 2**30), axis=0)[: counts.max(initial=0)]
    columns = np.arange(len(counts))
    for name in "partners", "history":
        held[name] = held[name][order, columns]
    held["notes"][[IN_CONTACT, LISTED, MET]] = counts
