"""Kernels for the tools and the floor. Their geometry and motion are the CPU solver's own code."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import cuda

from immersive.regolith.algebra import along, cross, minus, plus, read, times, write
from immersive.regolith.contact import Law, contact, slip
from immersive.regolith.cuda.compiled import device, kernel, put_quad, quad
from immersive.regolith.cuda.layout import (
    BY_WALLS,
    NEAR,
    ROW,
    STAMP,
    STEPS,
    STRAYS,
    STRIPES,
    TOUCHED,
)
from immersive.regolith.cuda.neighbours import position_of, singles
from immersive.regolith.layout import FLOOR, MAX_TOUCHES
from immersive.regolith.stepping import move_tool
from immersive.regolith.wall_forces import touch_for, wall_law
from immersive.regolith.walls import find_contacts, over_floor

_ZERO: Any = np.float32(0)


class _Search(NamedTuple):
    """As much of the CPU's arrays as `find_contacts` uses."""

    parts: Any
    grid_starts: Any
    grid_parts: Any
    found: Any


@device
def _press(law: Law, touch: Any, overlap_m: float, radius_m: float, own: Any, wall: Any) -> Any:
    """Advance a particle's contact with a wall. Returns the force, and the torque on each."""
    (moving, spin), (wall_velocity, wall_spin) = own, wall
    normal, arm_m = read(touch.normal), np.float32(radius_m - overlap_m)
    force, turning, rolling, shear, roll, _ = contact(
        law,
        normal,
        np.float32(overlap_m) - law.adhesion_n * moving[3] / law.spring_s2,
        slip(minus(moving[:3], singles(wall_velocity)), times(spin, arm_m), normal),
        minus(spin, singles(wall_spin)),
        np.float32(1) / moving[3],
        np.float32(radius_m),
        read(touch.shear),
        read(touch.roll),
        _ZERO,
    )
    write(touch.shear, shear)
    write(touch.roll, roll)
    return force, along(rolling, turning, arm_m), times(rolling, -1.0)


@device
def _add_counts(sums: Any, at: int, counts: Any) -> None:
    for k in range(3):
        cuda.atomic.add(sums, at + k, np.int64(math.floor(counts[k] + 0.5)))


@kernel
def press_walls(
    head: Any,
    units: Any,
    counters: Any,
    anchors: Any,
    places: Any,
    motion: Any,
    notes: Any,
    touches: Any,
    by_walls: Any,
    wall_loads: Any,
    floor: Any,
    tools: Any,
    parts: Any,
    grid_starts: Any,
    grid_parts: Any,
    sums: Any,
) -> None:
    """Solve the contacts of the particles that are near a wall."""
    bed, unit, side = head[0], units[0], counters[STEPS] & 1
    c, found = bed.law, cuda.local.array((MAX_TOUCHES, 4), np.float64)
    soil = Law(c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7])
    for listed in range(cuda.grid(1), counters[BY_WALLS], cuda.gridsize(1)):
        i = by_walls[listed]
        place = quad(places[side, i], 0)
        centre = times(position_of(read(anchors[i]), place), unit.tick_m)
        radius_m = place[3] * unit.tick_m
        own = quad(motion[side, i], 0), quad(motion[side, i], 4)[:3]
        near, before, now = notes[NEAR, i], notes[TOUCHED, i], 0
        force = torque = (_ZERO, _ZERO, _ZERO)
        for wall in range(bed.tools + 1):
            index = wall if wall < bed.tools else FLOOR
            if not near >> index & 1:
                continue
            tool = tools[min(index, FLOOR - 1)]
            if index == FLOOR:
                upward, distance_m = over_floor(bed, floor, centre)
                write(found[0], upward)
                found[0, 3], count = radius_m - distance_m, int(distance_m < radius_m)
            else:
                search: Any = _Search(parts, grid_starts, grid_parts, found)
                count = find_contacts(search, tool, centre, radius_m)
            law = wall_law(soil, bed.floor_friction if index == FLOOR else tool.friction)
            for one in range(count):
                normal, overlap_m = read(found[one]), found[one, 3]
                slot = touch_for(touches[i], before, now, index, normal)
                if slot < 0:
                    continue
                now |= 1 << slot
                write(touches[i, slot].normal, normal)
                lever = along(minus(centre, read(tool.position)), normal, overlap_m - radius_m)
                spin = velocity = (0.0, 0.0, 0.0)
                if index != FLOOR:
                    spin = read(tool.spin)
                    velocity = plus(read(tool.velocity), cross(spin, lever))
                push, twist, wall_twist = _press(
                    law, touches[i, slot], overlap_m, radius_m, own, (velocity, spin)
                )
                force, torque = plus(force, push), plus(torque, twist)
                if index != FLOOR:
                    stripe, scale = sums[listed % STRIPES], unit.counts_a_newton
                    moment = minus(wall_twist, cross(lever, push))
                    _add_counts(stripe, 6 * index, times(push, -scale))
                    _add_counts(stripe, 6 * index + 3, times(moment, scale))
        notes[TOUCHED, i] = now
        put_quad(wall_loads[i], 0, (force[0], force[1], force[2], _ZERO))
        put_quad(wall_loads[i], 4, (torque[0], torque[1], torque[2], _ZERO))


@kernel
def move_tools(
    head: Any, units: Any, counters: Any, tools: Any, sums: Any, tool_loads: Any
) -> None:
    """Record the tools' loads, move them, and count the step. It runs as one block."""
    bed, row, steps = head[0], counters[ROW], counters[STEPS] + 1
    for column in range(cuda.threadIdx.x, 6 * bed.tools, cuda.blockDim.x):
        total = 0
        for stripe in range(STRIPES):
            total += sums[stripe, column]
        for stripe in range(STRIPES):
            sums[stripe, column] = 0
        tool_loads[row, column // 6, column % 6] = total / units[0].counts_a_newton
    cuda.syncthreads()
    for index in range(cuda.threadIdx.x, bed.tools, cuda.blockDim.x):
        move_tool(tools[index], tool_loads[row, index], steps * bed.step_s, bed.step_s)
    if cuda.threadIdx.x == 0:
        counters[STEPS], counters[ROW] = steps, row + 1
        counters[STAMP] += 1
        counters[STRAYS] = counters[BY_WALLS] = 0
