"""The time step: semi-implicit Euler for particles and tools."""

import math
from typing import Any

import numpy as np

from immersive.regolith.algebra import (
    along,
    angle_between,
    dot,
    minus,
    plus,
    read,
    read_turn,
    spun,
    times,
    write,
    write_turn,
)
from immersive.regolith.compiled import helper, kernel
from immersive.regolith.contact import Law
from immersive.regolith.layout import (
    FORCE,
    LOAD_WIDTH,
    OFFSET,
    PER_INERTIA,
    PER_MASS,
    SKIN,
    SPIN,
    TOOL_SKIN,
    TORQUE,
    VELOCITY,
    Arrays,
)
from immersive.regolith.neighbours import mend_pairs
from immersive.regolith.pair_forces import add_pair_forces
from immersive.regolith.sleep import review_sleep
from immersive.regolith.wall_forces import add_wall_forces
from immersive.regolith.walls import near_tool

_REVIEW_STEPS = 16


@kernel
def advance(arrays: Arrays, tool_loads: Any) -> None:
    """Take in the caller's changes, then step once for each row of `tool_loads`."""
    head = arrays.head[0]
    c = head.law
    law = Law(c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7])
    strayed = False
    for step in range(-1, len(tool_loads)):
        if step >= 0:
            add_pair_forces(arrays, law)
            add_wall_forces(arrays, law)
            strayed = _move_particles(arrays)
            head.steps += 1
            head.time_s = head.steps * head.step_s
        moving = 0
        for index in range(head.tools):
            tool = arrays.tools[index]
            if step >= 0:
                for k in range(6):
                    tool_loads[step, index, k] = tool.load[k] + tool.sleepers_load[k]
                    tool.load[k] = 0
                move_tool(tool, tool_loads[step, index], head.time_s, head.step_s)
            if _anchor_tool(arrays, index):
                moving |= 1 << index
        if head.changed or (step >= 0 and head.steps % _REVIEW_STEPS == 0):
            review_sleep(arrays, moving)
        if head.changed or strayed:
            mend_pairs(arrays)
        head.changed = False
        if head.crowded:
            return


@helper
def _move_particles(arrays: Arrays) -> bool:
    """Returns whether any has used up its half of the skin."""
    head = arrays.head[0]
    step_s, fall_m_s = np.float32(head.step_s), np.float32(head.gravity * head.step_s)
    limit_m2, strayed = np.float32((SKIN / 2 * head.radius) ** 2), False
    for i in arrays.awake[: head.awake]:
        motion, load = arrays.motion[i], arrays.loads[i]
        x, y, z = along(read(motion, VELOCITY), read(load, FORCE), motion[PER_MASS] * step_s)
        velocity = x, y, z - fall_m_s
        spin = along(read(motion, SPIN), read(load, TORQUE), motion[PER_INERTIA] * step_s)
        offset = along(read(motion, OFFSET), velocity, step_s)
        write(motion, offset, OFFSET)
        write(motion, velocity, VELOCITY)
        write(motion, spin, SPIN)
        for column in range(LOAD_WIDTH):
            load[column] = 0
        strayed |= dot(offset, offset) > limit_m2
    return strayed


@helper
def move_tool(tool: Any, load: Any, time_s: float, step_s: float) -> None:
    velocity, spin = read(tool.hand_velocity), read(tool.hand_spin)
    position = along(read(tool.hand_position), velocity, step_s)
    turn = spun(read_turn(tool.hand_turn), times(spin, step_s))
    write(tool.hand_position, position)
    write_turn(tool.hand_turn, turn)
    if tool.shake:
        phase = tool.shake_rad_s * time_s
        x, y = tool.shake * math.sin(phase), tool.shake * math.cos(phase)
        position = plus(position, (x, y, 0.0))
        velocity = along(velocity, (y, -x, 0.0), tool.shake_rad_s)
    if tool.mass:
        # The coupling is implicit, so no spring is too stiff for the step.
        share = step_s / (tool.mass + step_s * (tool.damper + step_s * tool.spring))
        pull = along(read(load, 0), minus(position, read(tool.position)), tool.spring)
        pull = along(pull, velocity, tool.damper)
        velocity = times(along(pull, read(tool.velocity), tool.mass / step_s), share)
        twist = times(read(load, 3), 1 / tool.gyration**2)
        twist = along(twist, angle_between(turn, read_turn(tool.turn)), tool.spring)
        twist = along(twist, spin, tool.damper)
        spin = times(along(twist, read(tool.spin), tool.mass / step_s), share)
        position = along(read(tool.position), velocity, step_s)
        turn = spun(read_turn(tool.turn), times(spin, step_s))
    write(tool.position, position)
    write_turn(tool.turn, turn)
    write(tool.velocity, velocity)
    write(tool.spin, spin)


@helper
def _anchor_tool(arrays: Arrays, index: int) -> bool:
    """Find the particles near a tool again if it has strayed. Returns whether it is moving."""
    head, tool = arrays.head[0], arrays.tools[index]
    moved = minus(read(tool.position), read(tool.anchor))
    turned = angle_between(read_turn(tool.turn), read_turn(tool.anchor_turn))
    strayed_m = math.sqrt(dot(moved, moved)) + tool.reach * math.sqrt(dot(turned, turned))
    if tool.placed or strayed_m > TOOL_SKIN * head.radius:
        write(tool.anchor, read(tool.position))
        write_turn(tool.anchor_turn, read_turn(tool.turn))
        tool.placed = False
        for i in range(head.count):
            was, now = arrays.near[i] >> index & 1, near_tool(arrays, i, index)
            if was or now:
                arrays.near[i] = arrays.near[i] & ~(1 << index) | now << index
                arrays.grains[i].stirred_s = head.time_s
                head.changed |= arrays.asleep[i]
    velocity, spin = read(tool.velocity), read(tool.spin)
    return tool.mass > 0 or dot(velocity, velocity) + dot(spin, spin) > 0
