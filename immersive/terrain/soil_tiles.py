"""Dug ground: sparse tiles of nodes on the soil's lattice, with a pyramid of coarser copies.

A node holds its CHANGE of height in steps, how LOOSE it is, and a STAMP: marks with a lower serial
number have been dug away there. All are integers, so the pyramid depends on the nodes alone.
"""

import math

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.vectors import Array
from immersive.terrain.compiled import helper, kernel

CHANGE, LOOSE, STAMP = range(3)
STEP_M = 2.0**-14
MOST_STEPS = 2**15 - 1
WHOLLY_LOOSE = 255
TILE_NODES = 32
MIPS = 8
_TILE_BITS, _PLACE_BITS = 5, 26
_PLACE_MIDDLE = 1 << (_PLACE_BITS - 1)
# Ground that has moved by this much, 3 mm, looks wholly loose.
_LOOSENING_STEPS = 48
_NEVER = np.False_  # For a plain False, numba would compile a function once more.

Nodes = NDArray[np.int32]
# A hash table of slots plus one, which ends with their count; each slot's key; and its nodes.
Tiles = tuple[NDArray[np.int32], NDArray[np.int64], Nodes]
# Tiles; the layers to read; their charts' axes, as rows; and the body's diameter in their nodes.
Layers = tuple[Tiles, NDArray[np.int64], Array, float]


def no_tiles(most: int) -> Tiles:
    """`most` is a power of two."""
    nodes = np.zeros((most, TILE_NODES, TILE_NODES, 3), np.int32)
    return np.zeros(2 * most + 1, np.int32), np.zeros(most, np.int64), nodes


def finest_tiles(tiles: Tiles) -> list[tuple[int, int, int]]:
    """Return the chart, and the first node's column and row, of each tile at full resolution."""
    keys, mask = tiles[1][: tiles[0][-1]].tolist(), (1 << _PLACE_BITS) - 1
    return [
        (
            key >> 2 * _PLACE_BITS + 3,
            ((key >> _PLACE_BITS & mask) - _PLACE_MIDDLE) * TILE_NODES,
            ((key & mask) - _PLACE_MIDDLE) * TILE_NODES,
        )
        for key in sorted(keys)
        if (key >> 2 * _PLACE_BITS) % MIPS == 0
    ]


@helper
def _slot(tiles: Tiles, layer: int, column: int, row: int, create: bool) -> int:
    """Return where a tile is kept, or -1. Its `layer` is chart * MIPS + mip."""
    table, keys, _ = tiles
    key = ((layer << _PLACE_BITS) + column + _PLACE_MIDDLE << _PLACE_BITS) + row + _PLACE_MIDDLE
    mask = len(table) - 2
    at = (column * 7919 + row * 104729 + layer * 613) & mask
    while table[at] != 0:
        if keys[table[at] - 1] == key:
            return table[at] - 1
        at = (at + 1) & mask
    slot = table[-1]
    if not create or slot == len(keys):
        return -1
    keys[slot] = key
    table[at] = table[-1] = slot + 1
    return slot


@kernel
def exchange(tiles: Tiles, layer: int, x0: int, y0: int, window: Nodes, writing: bool) -> None:
    """Copy between tiles and a window (rows, columns, 3). One that is read into starts as zeros."""
    height, width, _ = window.shape
    for row in range(y0 >> _TILE_BITS, (y0 + height - 1 >> _TILE_BITS) + 1):
        for column in range(x0 >> _TILE_BITS, (x0 + width - 1 >> _TILE_BITS) + 1):
            slot = _slot(tiles, layer, column, row, _NEVER)
            left, low = column * TILE_NODES - x0, row * TILE_NODES - y0
            first, end = max(left, 0), min(left + TILE_NODES, width)
            for j in range(max(low, 0), min(low + TILE_NODES, height)):
                line = window[j, first:end].reshape(-1)
                if slot < 0 and writing:
                    for value in line:
                        if value != 0 and slot < 0:
                            slot = _slot(tiles, layer, column, row, writing)
                if slot >= 0:
                    kept = tiles[2][slot, j - low, first - left :].reshape(-1)
                    source, target = (line, kept) if writing else (kept, line)
                    for n in range(len(line)):
                        target[n] = source[n]


@kernel
def put(tiles: Tiles, chart: int, x0: int, y0: int, window: Nodes, writing: bool) -> None:
    """Write a window of nodes, and bring the pyramid up to date.

    `writing` is true: as a constant, it would have `exchange` compiled again for each value.
    """
    for mip in range(MIPS):
        exchange(tiles, chart * MIPS + mip, x0, y0, window, writing)
        if mip == MIPS - 1:
            break
        height = (y0 + window.shape[0] >> 1) - (y0 >> 1) + 1
        width = (x0 + window.shape[1] >> 1) - (x0 >> 1) + 1
        x0, y0 = x0 >> 1, y0 >> 1
        fine = np.zeros((2 * height + 1, 2 * width + 1, 3), np.int32)
        exchange(tiles, chart * MIPS + mip, 2 * x0 - 1, 2 * y0 - 1, fine, not writing)
        window = np.zeros((height, width, 3), np.int32)
        for j in range(height):
            for i in range(width):
                for part in (CHANGE, LOOSE):
                    total = 8
                    for n in range(3):
                        a, b = fine[2 * j + n, 2 * i, part], fine[2 * j + n, 2 * i + 2, part]
                        total += (a + 2 * fine[2 * j + n, 2 * i + 1, part] + b) << (n & 1)
                    window[j, i, part] = total >> 4
                window[j, i, STAMP] = fine[2 * j + 1, 2 * i + 1, STAMP]


@kernel
def cut(
    window: Nodes, heights_m: Array, plot_m: Array, row: int, column: int, stamp: int
) -> tuple[int, int, int, int]:
    """Change the nodes whose heights are not as they were last told, and return the box of them.

    `plot_m` holds two planes: the ground that this chart's nodes add to, and what was last told.
    The box is the first row, the first column, and the ends of both.
    """
    low, left, high, right = len(window), window.shape[1], 0, 0
    for j in range(len(window)):
        for i in range(window.shape[1]):
            height_m = heights_m[j, i]
            if abs(height_m - plot_m[1, row + j, column + i]) > STEP_M / 2:
                plot_m[1, row + j, column + i] = height_m
                steps = (height_m - plot_m[0, row + j, column + i]) / STEP_M
                change = math.floor(min(max(steps, -MOST_STEPS), MOST_STEPS) + 0.5)
                loose = min(abs(change) * WHOLLY_LOOSE // _LOOSENING_STEPS, WHOLLY_LOOSE)
                window[j, i, CHANGE], window[j, i, STAMP] = change, stamp
                window[j, i, LOOSE] = max(window[j, i, LOOSE], loose)
                low, left, high, right = min(low, j), min(left, i), j + 1, max(right, i + 1)
    return low, left, high, right


@kernel
def dug_at(layers: Layers, ups: Array) -> Array:
    """Return the nodes (n, 3) at unit vectors (n, 3): metres, 0 to 1, and a stamp."""
    tiles, numbers, axes, across = layers
    dug = np.zeros((len(ups), 3))
    for n in range(len(numbers)):
        _add_layer(tiles, numbers[n], axes[n], across, ups, dug)
    return dug


@helper
def _add_layer(
    tiles: Tiles, layer: int, axes: Array, across: float, ups: Array, dug: Array
) -> None:
    nodes, slot, last_column, last_row = tiles[2], -1, _PLACE_MIDDLE, _PLACE_MIDDLE
    for n in range(len(ups)):
        a, b, c = ups[n, 0], ups[n, 1], ups[n, 2]
        z = axes[2, 0] * a + axes[2, 1] * b + axes[2, 2] * c
        if not z > 0.5:
            continue
        # In 4096ths of a node, so that rounding cannot push a sample off one.
        scale = 4096.0 * across / (1.0 + z)
        x = math.floor((axes[0, 0] * a + axes[0, 1] * b + axes[0, 2] * c) * scale + 0.5)
        y = math.floor((axes[1, 0] * a + axes[1, 1] * b + axes[1, 2] * c) * scale + 0.5)
        u, v = x & 4095, y & 4095
        for up in range(1 + (v > 0)):
            for right in range(1 + (u > 0)):
                i, j = (x >> 12) + right, (y >> 12) + up
                if i >> _TILE_BITS != last_column or j >> _TILE_BITS != last_row:
                    last_column, last_row = i >> _TILE_BITS, j >> _TILE_BITS
                    slot = _slot(tiles, layer, last_column, last_row, _NEVER)
                if slot >= 0:
                    weight = (u if right else 4096 - u) * (v if up else 4096 - v) / 4096**2
                    i, j = i & TILE_NODES - 1, j & TILE_NODES - 1
                    dug[n, CHANGE] += weight * STEP_M * nodes[slot, j, i, CHANGE]
                    dug[n, LOOSE] += weight / WHOLLY_LOOSE * nodes[slot, j, i, LOOSE]
                    if weight >= 0.25:
                        dug[n, STAMP] = max(dug[n, STAMP], nodes[slot, j, i, STAMP])
