"""The quickest way over a grid whose light and contact change: A*, with waits where all is well."""

import heapq
import math

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.vectors import Array
from immersive.terrain.compiled import kernel

DARK, SILENT = 1, 2
MOST_LABELS = 6_000_000
# A label is one way of reaching a cell. It left its parent's cell at LEFT.
CELL, PARENT, TIME, LEFT, DARK_RUN, SILENT_RUN = range(6)
_MOVES = np.array([(j, i) for j in range(-2, 3) for i in range(-2, 3) if math.gcd(j, i) == 1])
_LOADS = 8  # The steps in which two labels' shares of the limits are told apart.


@kernel
def search(
    open_cells: NDArray[np.bool_],
    heights_m: Array,
    faults: NDArray[np.uint8],
    left_s: Array,
    settings: Array,
    goal: int,
    labels: Array,
    count: int,
) -> int:
    """Return the label that first reaches `goal` and can dwell there, or -1, or -2 out of room.

    `faults` is (cells, slots). `left_s` is at most the time from each cell to the goal; with a
    goal of -1, it is instead filled with the times from the start. The first `count` labels are
    the starts. No cell within two of the edge may be open.
    """
    spacing_m, speed_m_s, slot_s = settings[0], settings[1], settings[2]
    dark_s, silent_s, dwell_s = settings[3], settings[4], settings[5]
    cols, slots = open_cells.shape[1], faults.shape[1]
    settled = np.full(faults.shape, _LOADS + 1, np.uint8)
    heap = [(labels[n, TIME], n) for n in range(count)]
    while heap:
        n = heapq.heappop(heap)[1]
        cell, time_s = int(labels[n, CELL]), labels[n, TIME]
        dark, silent = labels[n, DARK_RUN], labels[n, SILENT_RUN]
        slot = last = int(time_s / slot_s)
        load = math.ceil(_LOADS * max(dark / dark_s, silent / silent_s))
        if settled[cell, slot] <= load:
            continue
        if faults[cell, slot] == 0:
            while last + 1 < slots and faults[cell, last + 1] == 0:
                last += 1
        for k in range(slot, last + 1):
            settled[cell, k] = load
        if goal < 0:
            left_s[cell] = time_s
        elif cell == goal:
            at_s, fits = time_s, True
            while fits and at_s < time_s + dwell_s:
                k = min(int(at_s / slot_s + 1e-9), slots - 1)
                span_s = min(slot_s - at_s % slot_s + 1e-6, time_s + dwell_s - at_s + 1e-6)
                dark = (dark + span_s) * (faults[cell, k] & DARK > 0)
                silent = (silent + span_s) * (faults[cell, k] & SILENT > 0)
                at_s, fits = at_s + span_s, dark <= dark_s and silent <= silent_s
            if fits:
                labels[n, DARK_RUN], labels[n, SILENT_RUN] = dark, silent
                return n
            dark, silent = labels[n, DARK_RUN], labels[n, SILENT_RUN]
        row, col = cell // cols, cell % cols
        for move in range(len(_MOVES)):
            j, i = _MOVES[move, 0], _MOVES[move, 1]
            beside = open_cells[row + j // 2, col + (i + 1) // 2]
            beside &= open_cells[row + (j + 1) // 2, col + i // 2]
            if j % 2 == 0 or i % 2 == 0:
                beside = open_cells[row + j // 2, col + i // 2]
                beside &= open_cells[row + (j + 1) // 2, col + (i + 1) // 2]
            other = cell + j * cols + i
            if not (beside and open_cells[row + j, col + i]) or (
                goal >= 0 and left_s[other] > 1e30
            ):
                continue
            rise_m = heights_m[other] - heights_m[cell]
            span_s = math.sqrt((j * j + i * i) * spacing_m**2 + rise_m**2) / speed_m_s
            was_well = False
            for k in range(slot, last + 1):
                leave_s = max(time_s, k * slot_s)
                arrival = int((leave_s + span_s) / slot_s)
                if arrival >= slots:
                    break
                fault = faults[other, arrival]
                # To wait here for a cell that is well already gains nothing.
                needless, was_well = was_well and fault == 0, fault == 0
                then_dark = (dark + span_s) * (fault & DARK > 0)
                then_silent = (silent + span_s) * (fault & SILENT > 0)
                share = max(then_dark / dark_s, then_silent / silent_s)
                if needless or share > 1 or settled[other, arrival] <= math.ceil(_LOADS * share):
                    continue
                if count == len(labels):
                    return -2
                new = labels[count]
                new[CELL], new[PARENT], new[TIME], new[LEFT] = other, n, leave_s + span_s, leave_s
                new[DARK_RUN], new[SILENT_RUN] = then_dark, then_silent
                heapq.heappush(heap, (new[TIME] + (left_s[other] if goal >= 0 else 0.0), count))
                count += 1
    return -1
