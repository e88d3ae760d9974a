"""The arrays on the GPU. A kernel's parameters are named after those that it takes.

Lengths are whole ticks. An anchor has 64 bits, and a place is the low 32 of a position. Those wrap
round every 32 radii, which still gives the exact way from one neighbour to another.
"""

from typing import Any

import numpy as np

from immersive.regolith.layout import MAX_TOOLS, MAX_TOUCHES, TOUCH

TICKS_A_RADIUS = 2**27
SLOTS = 32  # Of each particle's list of partners.
FIRST_CAPACITY = 256
CELLS_ACROSS = 128
STRIPES = 32  # Copies of a tool's sums, so that its contacts do not queue for one address.
BATCH = 1024  # Steps between the host's visits.

# Rows of `notes`. A list starts with the partners IN_CONTACT, and was LISTED long after the last
# step. The search for new partners has since made it MET long.
IN_CONTACT, LISTED, MET, NEAR, TOUCHED, NEXT, STRAYED, NOTES = range(8)
# Of `counters`. Particles from FRESH on have yet to look for partners.
STEPS, ROW, STAMP, FRESH, STRAYS, BY_WALLS, CROWDED, COUNTERS = range(8)

UNITS = np.dtype(
    [
        ("tick_m", "f8"),
        ("cells_a_tick", "f8"),
        ("counts_a_newton", "f8"),  # Tools' loads are summed as integers, in any order.
        ("short_tick_m", "f4"),
        ("stride_s_m", "f4"),  # Ticks a step, for each metre a second.
        ("fall_m_s", "f4"),
        ("reach_m", "f4"),  # No unbonded contact acts across a wider gap.
        ("skin_m", "f4"),
        ("spare", "f4"),
    ],
    align=True,
)

# The axis along which each of these has an entry for each particle.
PARTICLE_AXES = {
    "anchors": 0,
    "places": 1,
    "motion": 1,
    "notes": 1,
    "partners": 1,
    "history": 1,
    "touches": 0,
}


def for_particles(capacity: int) -> dict[str, Any]:
    """Places and motion have two sides: a step reads one and writes the other."""
    return {
        "anchors": np.zeros((capacity, 3), np.int64),
        "places": np.zeros((2, capacity, 4), np.int32),  # With the radius.
        "motion": np.zeros((2, capacity, 8), np.float32),  # As the CPU's, from the velocity on.
        "notes": np.zeros((NOTES, capacity), np.int32),
        "partners": np.zeros((SLOTS, capacity), np.int32),
        "history": np.zeros((SLOTS, capacity, 8), np.float32),  # Shear, bond, roll.
        "touches": np.zeros((capacity, MAX_TOUCHES), TOUCH),
        "wall_loads": np.zeros((capacity, 8), np.float32),
        "by_walls": np.zeros(capacity, np.int32),
        "strays": np.zeros(capacity, np.int32),
    }


def for_bed() -> dict[str, Any]:
    return {
        # A cell holds a stamp and its first particle. With an old stamp it is empty.
        "cells": np.zeros(CELLS_ACROSS**3, np.int64),
        "sums": np.zeros((STRIPES, MAX_TOOLS * 6), np.int64),
        "tool_loads": np.zeros((BATCH, MAX_TOOLS, 6)),
    }
