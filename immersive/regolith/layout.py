"""The solver's arrays. Its frame has z up, and its units are SI.

A particle's position is a float64 anchor plus a float32 offset of a fraction of its radius. So
contacts are solved in single precision, and as well 10 km from the origin as at it.
"""

from typing import Any, NamedTuple

import numpy as np

# In mean radii. Two particles are a pair while their anchors leave a gap of less than the skin.
SKIN = 0.4
BOND_REACH = SKIN / 2
TOOL_SKIN = 0.3
SMALLEST, LARGEST = 0.7, 1.3

# Columns of `motion` and `loads`. Each vector starts a group of four, which moves as one.
OFFSET, RADIUS, VELOCITY, PER_MASS, SPIN, PER_INERTIA, MOTION_WIDTH = 0, 3, 4, 7, 8, 11, 12
FORCE, TORQUE, LOAD_WIDTH = 0, 4, 8

# Pairs lie in blocks, and a block holds each column's values side by side.
BLOCK = 64
APART, SHEAR, ROLL, BOND, PAIR_WIDTH = (column * BLOCK for column in (0, 3, 6, 9, 10))
PAIRS_EACH = 16

CELLS_ACROSS = 64  # The cell grid wraps round, so space has no edge.
MAX_TOOLS = 30
FLOOR = MAX_TOOLS  # Its bit in `near`, after the tools'.
MAX_TOUCHES = 6
PLATE, RING, TRIANGLE = range(3)


def _record(**fields: Any) -> np.dtype:
    return np.dtype(list(fields.items()), align=True)


_VECTOR, _SINGLES, _TURN = ("f8", 3), ("f4", 3), ("f8", 4)
GRAIN = _record(
    anchor=_VECTOR,
    last_anchor=_VECTOR,
    rest=_VECTOR,  # Where it last stirred.
    stirred_s="f8",
    id="i8",
    cell="i4",
    next="i4",
    touches="i2",  # A bit for each of its TOUCH records in use.
    touched="i2",  # The same, a step ago.
    pinned="?",  # It never wakes.
)
TOUCH = _record(
    tool="i4",
    normal=_SINGLES,
    shear=_SINGLES,
    roll=_SINGLES,
    lever=_SINGLES,
    force=_SINGLES,
    torque=_SINGLES,
)
# Every part is swollen by `rounding`. A plate has a centre a, unit axes b and c and half sizes.
# A ring is the line from a to b, as (radius, z), swept round z. A triangle has corners a, b, c.
PART = _record(kind="i8", a=_VECTOR, b=_VECTOR, c=_VECTOR, half=("f8", 2), rounding="f8")
TOOL = _record(
    position=_VECTOR,
    turn=_TURN,
    velocity=_VECTOR,
    spin=_VECTOR,
    # The hand is what the caller moves. A tool with no mass follows it exactly.
    hand_position=_VECTOR,
    hand_turn=_TURN,
    hand_velocity=_VECTOR,
    hand_spin=_VECTOR,
    mass="f8",
    spring="f8",
    damper="f8",
    gyration="f8",
    shake="f8",
    shake_rad_s="f8",
    # The pose for which `near` holds.
    anchor=_VECTOR,
    anchor_turn=_TURN,
    reach="f8",
    friction="f8",
    load=("f8", 6),
    sleepers_load=("f8", 6),
    # A grid in the tool's frame lists the parts within reach of each cell.
    grid_corner=_VECTOR,
    grid_per_m="f8",
    grid_size=("i8", 3),
    grid_start="i8",
    present="?",
    placed="?",
)
HEAD = _record(
    count="i8",
    awake="i8",
    pairs="i8",
    live_pairs="i8",  # These come first, and have an end that is awake.
    tools="i8",
    steps="i8",
    time_s="f8",
    step_s="f8",
    gravity="f8",
    radius="f8",
    cell_m="f8",
    mass_per_m3="f8",  # Of radius cubed.
    stir_m="f8",
    calm_s="f8",
    floor_corner=("f8", 2),
    floor_spacing="f8",
    floor_top="f8",
    floor_friction="f8",
    law=("f4", 8),
    terraced="?",  # The floor is columns, not bilinear.
    changed="?",
    crowded="?",
)


class Arrays(NamedTuple):
    """All that a step reads and writes. The first nine have a row for each particle."""

    grains: Any
    motion: Any
    loads: Any
    touches: Any
    near: Any
    asleep: Any
    marked: Any
    awake: Any
    by_walls: Any
    ends: Any
    pairs: Any
    cells: Any
    tools: Any
    parts: Any
    grid_starts: Any
    grid_parts: Any
    floor: Any
    head: Any
    scratch: Any
    found: Any
    staged: Any
    staged_touches: Any


def allocate(capacity: int) -> Arrays:
    blocks = capacity * PAIRS_EACH // BLOCK + 1
    return Arrays(
        grains=np.zeros(capacity, GRAIN),
        motion=_aligned(capacity, MOTION_WIDTH),
        loads=_aligned(capacity, LOAD_WIDTH),
        touches=np.zeros((capacity, MAX_TOUCHES), TOUCH),
        near=np.zeros(capacity, np.int32),
        asleep=np.zeros(capacity, np.bool_),
        marked=np.zeros(capacity, np.bool_),
        awake=np.zeros(capacity, np.uint32),
        by_walls=np.zeros(capacity, np.uint32),
        ends=np.zeros((blocks * BLOCK, 2), np.uint32),
        pairs=_aligned(blocks, PAIR_WIDTH),
        cells=np.full(CELLS_ACROSS**3, -1, np.int32),
        tools=np.zeros(MAX_TOOLS, TOOL),
        parts=np.zeros(0, PART),
        grid_starts=np.zeros(0, np.int32),
        grid_parts=np.zeros(0, np.int32),
        floor=np.zeros((2, 2)),
        head=np.zeros(1, HEAD),
        scratch=_aligned(4 * MOTION_WIDTH, BLOCK).ravel(),
        found=np.zeros((MAX_TOUCHES, 4)),
        staged=_aligned(1, PAIR_WIDTH).ravel(),
        staged_touches=np.zeros((BLOCK, 2), np.uint32),
    )


def _aligned(rows: int, columns: int) -> Any:
    """Return float32 zeros that start a cache line, so that no vector straddles two."""
    spare = np.zeros(rows * columns + 16, np.float32)
    start = -spare.ctypes.data % 64 // 4
    return spare[start : start + rows * columns].reshape(rows, columns)
