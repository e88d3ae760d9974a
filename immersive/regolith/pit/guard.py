"""Keeps the tool out of the floor: rock, the bin, and ground that is not yet particles.

After each tick the tool is moved back out, less what friction holds. Such a contact has no
spring, so it is as stiff as can be and cannot ring.
"""

import math
from typing import Any

from immersive.geometry.vectors import Vec3
from immersive.regolith.algebra import (
    along,
    angle_between,
    dot,
    minus,
    plus,
    read,
    read_turn,
    rotated,
    spun,
    times,
    write,
    write_turn,
)
from immersive.regolith.compiled import helper, kernel
from immersive.regolith.walls import over_floor

_FASTEST_M_S = 2.0  # So that no tick takes the tool through a wall, or a particle.
_LEVER_M_S = 0.1  # How fast the wrist may prise it off a rock.
_ROCK_FRICTION, _PUSHES = 0.5, 8
_TOUCH_M, _WEDGED_M = 1e-6, 2e-4
_ZERO = (0.0, 0.0, 0.0)


@kernel
def guard(heads: Any, tools: Any, floor: Any, probes: Any, states: Any, loads: Any) -> None:
    """Follow a tick whose loads are given. With none, lift a tool that was placed in the floor."""
    head, tool, state = heads[0], tools[0], states[0]
    if len(loads):
        _hold_back(head, tool, floor, probes, state, loads)
    else:
        depth_m = _deepest(head, tool, floor, probes, state)[1]
        while depth_m > _WEDGED_M:
            tool.position[2] += max(depth_m, 0.001)
            depth_m = _deepest(head, tool, floor, probes, state)[1]
    write(state.position, read(tool.position))
    write(state.velocity, read(tool.velocity))
    write_turn(state.turn, read_turn(tool.turn))


@helper
def _hold_back(head: Any, tool: Any, floor: Any, probes: Any, state: Any, loads: Any) -> None:
    tick_s, start = len(loads) * head.step_s, read(state.position)
    state.coast_s -= tick_s
    if state.coast_s < 0:
        write(tool.hand_velocity, _ZERO)
    moved = minus(read(tool.position), start)
    free_m = math.sqrt(dot(moved, moved))
    if free_m > _FASTEST_M_S * tick_s:
        share, free_m = _FASTEST_M_S * tick_s / free_m, _FASTEST_M_S * tick_s
        write(tool.position, along(start, moved, share))
        write(tool.velocity, times(read(tool.velocity), share))
    _limit_turn(tool, state, _FASTEST_M_S / 2 * tick_s)
    if _deepest(head, tool, floor, probes, state)[1] <= _TOUCH_M:
        for step in range(len(loads)):
            write(state.impulse, along(read(state.impulse), read(loads[step, 0]), head.step_s))
        return
    free = read(tool.position)
    for lever_m in _LEVER_M_S * tick_s, 0.0:
        write(tool.position, free)
        _limit_turn(tool, state, lever_m)
        depth_m = _push_out(head, tool, floor, probes, state)
        moved = minus(read(tool.position), start)
        if depth_m <= _WEDGED_M and dot(moved, moved) <= (free_m + 2 * _LEVER_M_S * tick_s) ** 2:
            break
    else:
        # It is wedged. If the floor has risen beside a cliff, it is also eased out of that.
        write(tool.position, start)
        normal, depth_m = _deepest(head, tool, floor, probes, state)
        write(tool.position, along(start, normal, min(max(depth_m, 0.0), _LEVER_M_S * tick_s)))
    velocity = times(minus(read(tool.position), start), 1 / tick_s)
    write(tool.velocity, velocity)
    # Soil and rock together gave whatever the wrist did not.
    pull = times(minus(read(tool.hand_position), read(tool.position)), tool.spring)
    pull = along(pull, minus(read(tool.hand_velocity), velocity), tool.damper)
    gained = times(minus(velocity, read(state.velocity)), tool.mass)
    write(state.impulse, plus(read(state.impulse), along(gained, pull, -tick_s)))


@helper
def _push_out(head: Any, tool: Any, floor: Any, probes: Any, state: Any) -> float:
    """Returns the depth that is left."""
    for left in range(_PUSHES, -1, -1):
        normal, depth_m = _deepest(head, tool, floor, probes, state)
        if depth_m <= _TOUCH_M or not left:
            break
        moved = minus(read(tool.position), read(state.position))
        slid = along(moved, normal, -dot(moved, normal))
        held = min(_ROCK_FRICTION * depth_m / math.sqrt(dot(slid, slid) + 1e-30), 1.0)
        write(tool.position, along(along(read(tool.position), normal, depth_m), slid, -held))
    return depth_m


@helper
def _limit_turn(tool: Any, state: Any, most_m: float) -> None:
    turned = angle_between(read_turn(tool.turn), read_turn(state.turn))
    share = most_m / (tool.reach * math.sqrt(dot(turned, turned)) + 1e-30)
    if share < 1:
        write_turn(tool.turn, spun(read_turn(state.turn), times(turned, share)))
        write(tool.spin, times(read(tool.spin), share))


@helper
def _deepest(head: Any, tool: Any, floor: Any, probes: Any, state: Any) -> tuple[Vec3, float]:
    """Return the way out for the deepest probe, and its depth. Also puts a box round the tool."""
    turn, way, depth_m = read_turn(tool.turn), (0.0, 0.0, 1.0), -math.inf
    low = high = read(tool.position)
    for k in range(len(probes)):
        x, y, z = plus(read(tool.position), rotated(turn, read(probes[k])))
        low = min(low[0], x), min(low[1], y), min(low[2], z)
        high = max(high[0], x), max(high[1], y), max(high[2], z)
        # Lowering it by its rounding is true on level ground, and harmless beside a cliff.
        normal, distance_m = over_floor(head, floor, (x, y, z - probes[k, 3]))
        if -distance_m > depth_m:
            way, depth_m = normal, -distance_m
    write(state.low, low)
    write(state.high, high)
    return way, depth_m
