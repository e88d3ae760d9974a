"""The kernel that sums each particle's contacts and moves it.

Both ends of a contact solve it, from the same numbers in the same order, and each keeps the
history. So the forces are equal and opposite to the bit, and no thread writes to another's sum.
"""

import math
from typing import Any

import numpy as np
from numba import cuda

from immersive.regolith.algebra import along, dot, minus, read, times
from immersive.regolith.contact import Law, contact, slip
from immersive.regolith.cuda.compiled import device, kernel, put_quad, quad
from immersive.regolith.cuda.layout import IN_CONTACT, LISTED, MET, NEAR, SLOTS, STEPS
from immersive.regolith.cuda.neighbours import (
    between,
    enter_cell,
    note_walls,
    position_of,
    singles,
)

_ZERO: Any = np.float32(0)
_HALF: Any = np.float32(0.5)
_ONE: Any = np.float32(1)
_TINY_M2: Any = np.float32(1e-20)


@device
def _sort_partners(i: int, unit: Any, places: Any, notes: Any, partners: Any) -> Any:
    """Drop the far partners and move up those that have come into contact. Returns how many are.

    They join in the order of their numbers, so the race that listed them leaves no trace.
    """
    own = quad(places[i], 0)
    old = touching = kept = np.int64(notes[IN_CONTACT, i])
    for slot in range(old, min(notes[MET, i], SLOTS)):
        j = partners[slot, i]
        other = quad(places[j], 0)
        apart = times(singles(between(own, other)), unit.short_tick_m)
        square_m2, span_m = dot(apart, apart), np.float32(own[3] + other[3]) * unit.short_tick_m
        far_m, close_m = span_m + unit.skin_m + unit.skin_m, span_m + unit.reach_m
        if square_m2 < far_m * far_m:
            at = kept
            kept += 1
            if square_m2 < close_m * close_m:
                partners[at, i] = partners[touching, i]
                at = touching
                touching += 1
                while at > old and partners[at - 1, i] > j:
                    partners[at, i] = partners[at - 1, i]
                    at -= 1
            if at != slot:
                partners[at, i] = j
    notes[LISTED, i] = notes[MET, i] = kept
    return touching


@device
def _solve(law: Law, tick_m: float, places: Any, motion: Any, a: int, b: int, past: Any) -> Any:
    """Return what the contact law gives for two particles, their arms, and their overlap."""
    place_a, place_b = quad(places[a], 0), quad(places[b], 0)
    moving_a, moving_b = quad(motion[a], 0), quad(motion[b], 0)
    spin_a, spin_b = quad(motion[a], 4)[:3], quad(motion[b], 4)[:3]
    apart = times(singles(between(place_a, place_b)), tick_m)
    distance_m = math.sqrt(dot(apart, apart) + _TINY_M2)
    normal = times(apart, _ONE / distance_m)
    radius_a, radius_b = np.float32(place_a[3]) * tick_m, np.float32(place_b[3]) * tick_m
    overlap_m = radius_a + radius_b - distance_m
    arm_a, arm_b = radius_a - _HALF * overlap_m, radius_b - _HALF * overlap_m
    rim = along(times(spin_a, arm_a), spin_b, arm_b)
    solved = contact(
        law,
        normal,
        overlap_m,
        slip(minus(moving_a[:3], moving_b[:3]), rim, normal),
        minus(spin_a, spin_b),
        _ONE / (moving_a[3] + moving_b[3]),
        radius_a * radius_b / (radius_a + radius_b),
        past[0][:3],
        past[1][:3],
        past[0][3],
    )
    return solved, arm_a, arm_b, overlap_m


@device
def _sum_contacts(i: int, law: Law, unit: Any, held: Any) -> Any:
    """Return the force and torque of a particle's partners, and close up its ended contacts."""
    places, motion, notes, partners, history = held
    force = torque = (_ZERO, _ZERO, _ZERO)
    old, kept = notes[IN_CONTACT, i], 0
    for slot in range(_sort_partners(i, unit, places, notes, partners)):
        j = partners[slot, i]
        past = (_ZERO, _ZERO, _ZERO, _ZERO), (_ZERO, _ZERO, _ZERO, _ZERO)
        if slot < old:
            past = quad(history[slot, i], 0), quad(history[slot, i], 4)
        solved, arm_a, arm_b, overlap_m = _solve(
            law, unit.short_tick_m, places, motion, min(i, j), max(i, j), past
        )
        push, turning, rolling, shear, roll, bond = solved
        sign, arm_m = (_ONE, arm_a) if i < j else (-_ONE, arm_b)
        force = along(force, push, sign)
        torque = along(along(torque, rolling, sign), turning, arm_m)
        if overlap_m > -unit.reach_m or bond > _ZERO:
            if kept != slot:
                partners[slot, i], partners[kept, i] = partners[kept, i], j
            put_quad(history[kept, i], 0, (shear[0], shear[1], shear[2], bond))
            put_quad(history[kept, i], 4, (roll[0], roll[1], roll[2], _ZERO))
            kept += 1
    notes[IN_CONTACT, i] = kept
    return force, torque


@device
def _moved(start: int, ticks: float) -> Any:
    return start + np.int64(ticks + math.copysign(_HALF, ticks))


@kernel
def move_particles(
    head: Any,
    units: Any,
    counters: Any,
    anchors: Any,
    places: Any,
    motion: Any,
    notes: Any,
    partners: Any,
    history: Any,
    wall_loads: Any,
    cells: Any,
    strays: Any,
    tools: Any,
    grid_starts: Any,
    by_walls: Any,
) -> None:
    """The tools have moved already, and the step has been counted."""
    bed, unit, new = head[0], units[0], counters[STEPS] & 1
    old, c = 1 - new, bed.law
    law = Law(c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7])
    for i in range(cuda.grid(1), bed.count, cuda.gridsize(1)):
        contacts = places[old], motion[old], notes, partners, history
        force, torque = _sum_contacts(i, law, unit, contacts)
        if notes[NEAR, i]:
            force = along(force, quad(wall_loads[i], 0)[:3], _ONE)
            torque = along(torque, quad(wall_loads[i], 4)[:3], _ONE)
        moving, turning = quad(motion[old, i], 0), quad(motion[old, i], 4)
        x, y, z = along(moving[:3], force, moving[3] * law.step_s)
        z -= unit.fall_m_s
        spin = along(turning[:3], torque, turning[3] * law.step_s)
        put_quad(motion[new, i], 0, (x, y, z, moving[3]))
        put_quad(motion[new, i], 4, (spin[0], spin[1], spin[2], turning[3]))

        place = quad(places[old, i], 0)
        start, stride = position_of(read(anchors[i]), place), times((x, y, z), unit.stride_s_m)
        to = _moved(start[0], stride[0]), _moved(start[1], stride[1]), _moved(start[2], stride[2])
        put_quad(places[new, i], 0, (np.int32(to[0]), np.int32(to[1]), np.int32(to[2]), place[3]))
        enter_cell(i, to, False, unit, (counters, anchors, notes, cells, strays))
        walls = counters, notes, tools, grid_starts, by_walls
        note_walls(i, times(to, unit.tick_m), place[3] * unit.tick_m, bed, walls)
