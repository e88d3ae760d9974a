"""Forces of tools and the floor on particles, and of particles on tools."""

from typing import Any

import numpy as np

from immersive.geometry.vectors import Vec3
from immersive.regolith import columns
from immersive.regolith.algebra import (
    along,
    cross,
    dot,
    minus,
    plus,
    read,
    times,
    write,
)
from immersive.regolith.compiled import helper, inlined
from immersive.regolith.contact import Law, slip
from immersive.regolith.layout import (
    BLOCK,
    FLOOR,
    MAX_TOUCHES,
    OFFSET,
    PER_MASS,
    RADIUS,
    ROLL,
    SHEAR,
    SPIN,
    TORQUE,
    VELOCITY,
    Arrays,
)
from immersive.regolith.pair_forces import solve_block
from immersive.regolith.walls import SAME, find_contacts, find_terraces, over_floor

_NO_BOND: Any = np.float32(0)
# Friction beyond this comes from bumps. Without them a heap of sand spreads on its bottom layer.
_ROUGH: Any = np.float32(0.5)


@helper
def add_wall_forces(arrays: Arrays, law: Law) -> None:
    head, count = arrays.head[0], 0
    for i in arrays.awake[: head.awake]:
        arrays.by_walls[count] = i
        count += arrays.near[i] != 0
    for i in arrays.by_walls[:count]:
        arrays.grains[i].touched, arrays.grains[i].touches = arrays.grains[i].touches, 0
    for wall in range(head.tools + 1):
        index = wall if wall < head.tools else FLOOR
        own = wall_law(law, head.floor_friction if index == FLOOR else arrays.tools[index].friction)
        done = 0
        while done < count:
            done, staged = _stage(arrays, own, index, done, count)
            solve_block(own, arrays.scratch, arrays.staged, staged)
            _apply(arrays, index, staged)


@inlined
def wall_law(law: Law, friction: float) -> Law:
    grip: Any = np.float32(friction)
    # A smooth wall cannot resist rolling, and a rough one seats even round grains.
    rolling = max(min(law.rolling, grip), grip - _ROUGH)
    return Law(law[0], law[1], law[2], grip, rolling, law[5], _NO_BOND, law[7])


@inlined
def _stage(arrays: Arrays, law: Law, index: int, start: int, stop: int) -> tuple[int, int]:
    """Fill the block with one wall's contacts. Returns where to go on, and their count."""
    block, found, tool, k = arrays.scratch, arrays.found, arrays.tools[min(index, FLOOR - 1)], 0
    for listed in range(start, stop):
        if k > BLOCK - MAX_TOUCHES:
            return listed, k
        i = arrays.by_walls[listed]
        if not arrays.near[i] >> index & 1:
            continue
        grain, motion = arrays.grains[i], arrays.motion[i]
        centre, radius_m = plus(read(grain.anchor), read(motion, OFFSET)), motion[RADIUS]
        if index == FLOOR and arrays.head[0].terraced:
            count = find_terraces(arrays.head[0], arrays.floor, found, centre, radius_m)
        elif index == FLOOR:
            normal, distance_m = over_floor(arrays.head[0], arrays.floor, centre)
            write(found[0], normal)
            found[0, 3], count = radius_m - distance_m, int(distance_m < radius_m)
        else:
            count = find_contacts(arrays, tool, centre, radius_m)
        for one in range(count):
            normal, overlap_m = read(found[one]), found[one, 3]
            slot = touch_for(arrays.touches[i], grain.touched, grain.touches, index, normal)
            if slot < 0:
                continue
            grain.touches |= 1 << slot
            touch, arm_m = arrays.touches[i, slot], radius_m - overlap_m
            spin = velocity = (0.0, 0.0, 0.0)
            if index != FLOOR:
                lever = along(minus(centre, read(tool.position)), normal, -arm_m)
                write(touch.lever, lever)
                spin = read(tool.spin)
                velocity = plus(read(tool.velocity), cross(spin, lever))
            velocity = minus(read(motion, VELOCITY), velocity)
            write(touch.normal, normal)
            write(block, normal, columns.NORMAL + k, BLOCK)
            write(
                block,
                slip(velocity, times(read(motion, SPIN), arm_m), normal),
                columns.SLIP + k,
                BLOCK,
            )
            write(block, minus(read(motion, SPIN), spin), columns.RELATIVE_SPIN + k, BLOCK)
            # Adhesion acts from the first touch, so the spring is at rest a little way in.
            sunk_m = law.adhesion_n * motion[PER_MASS] / law.spring_s2
            block[columns.OVERLAP + k] = overlap_m - sunk_m
            block[columns.REDUCED_MASS + k] = 1 / motion[PER_MASS]
            block[columns.REDUCED_RADIUS + k] = radius_m
            block[columns.FIRST_ARM + k], block[columns.SECOND_ARM + k] = arm_m, 0
            write(arrays.staged, read(touch.shear), SHEAR + k, BLOCK)
            write(arrays.staged, read(touch.roll), ROLL + k, BLOCK)
            arrays.staged_touches[k, 0], arrays.staged_touches[k, 1] = i, slot
            k += 1
    return stop, k


@inlined
def _apply(arrays: Arrays, index: int, count: int) -> None:
    block = arrays.scratch
    for k in range(count):
        i = arrays.staged_touches[k, 0]
        touch = arrays.touches[i, arrays.staged_touches[k, 1]]
        write(touch.shear, read(arrays.staged, SHEAR + k, BLOCK))
        write(touch.roll, read(arrays.staged, ROLL + k, BLOCK))
        force = read(block, columns.FORCE + k, BLOCK)
        add_load(arrays.loads[i], force, read(block, columns.FIRST_TORQUE + k, BLOCK), TORQUE)
        if index != FLOOR:
            push = times(force, -1.0)
            twist = plus(
                cross(read(touch.lever), push), read(block, columns.SECOND_TORQUE + k, BLOCK)
            )
            write(touch.force, push)
            write(touch.torque, twist)
            add_load(arrays.tools[index].load, push, twist, 3)


@inlined
def touch_for(touches: Any, before: int, now: int, index: int, normal: Vec3) -> int:
    """Return the record of the same contact a step ago, else a cleared one, else -1."""
    for slot in range(MAX_TOUCHES):
        touch = touches[slot]
        waiting = (before & ~now) >> slot & 1
        if waiting and touch.tool == index and dot(normal, read(touch.normal)) > SAME:
            return slot
    for slot in range(MAX_TOUCHES):
        if not (before | now) >> slot & 1:
            touches[slot].tool = index
            write(touches[slot].shear, (0.0, 0.0, 0.0))
            write(touches[slot].roll, (0.0, 0.0, 0.0))
            return slot
    return -1


@inlined
def add_load(load: Any, force: Vec3, torque: Vec3, torque_at: int) -> None:
    write(load, plus(read(load, 0), force), 0)
    write(load, plus(read(load, torque_at), torque), torque_at)
