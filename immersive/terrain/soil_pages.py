"""The lasting soil as pages of bytes, for files and for a wall's nodes.

A page is a tile of dug ground, or a run of marks. Each stands alone, so any order will do.
"""

import zlib
from collections.abc import Iterable

import numpy as np

from immersive.errors import ImmersiveError
from immersive.terrain.soil import CHARTS, MOST_MARKS, MOST_TILES, Dug, LastingSoil, Marked
from immersive.terrain.soil_marks import BOOT, LARGEST_M, MARK, NONE, WHEEL, Marks
from immersive.terrain.soil_tiles import CHANGE, LOOSE, STAMP, TILE_NODES

# A chart, and a tile's column and row on it; or MARKS, the number of a run, and 0.
Key = tuple[int, int, int]
MARKS = -1
_RUN_MARKS = 32
MOST_PAGES = MOST_TILES + MOST_MARKS // _RUN_MARKS
_FARTHEST_TILE, _MOST_SERIAL = 2**24, 2**30
_SQUARE = (TILE_NODES, TILE_NODES)
_TILE = np.dtype([("change", "<i2", _SQUARE), ("loose", "u1", _SQUARE), ("stamp", "<i4", _SQUARE)])
_PARTS = {"change": CHANGE, "loose": LOOSE, "stamp": STAMP}
_BOUNDS = {
    "length_m": (0.001, LARGEST_M),
    "width_m": (0.001, LARGEST_M),
    "depth_m": (0.0, 0.2),
    "bends": (-2.0, 2.0),
    "phase": (0.0, 1.0),
    "slopes": (-1e6, 1e6),
    "ground_m": (-1e6, 1e6),
    "kind": (BOOT, WHEEL),
    "serial": (0, _MOST_SERIAL),
}


def all_keys(soil: LastingSoil) -> list[Key]:
    runs = range(-(-len(soil.marks) // _RUN_MARKS))
    return [*((MARKS, run, 0) for run in runs), *keys_of(soil.dug_tiles())]


def keys_of(changes: Iterable[Dug | Marked]) -> list[Key]:
    keys: list[Key] = []
    for change in changes:
        if isinstance(change, Marked):
            keys += [(MARKS, slot // _RUN_MARKS, 0) for slot in change.slots]
        else:
            columns, rows = _tiles(change.column, change.width), _tiles(change.row, change.height)
            keys += [(change.chart, column, row) for row in rows for column in columns]
    return list(dict.fromkeys(keys))


def page_of(soil: LastingSoil, key: Key) -> bytes:
    if key[0] == MARKS:
        return zlib.compress(soil.marks[key[1] * _RUN_MARKS :][:_RUN_MARKS].tobytes(), 1)
    nodes, tile = soil.nodes(_square(key)), np.empty((), _TILE)
    for name, part in _PARTS.items():
        tile[name] = nodes[..., part]
    return zlib.compress(tile.tobytes(), 1)


def take_page(soil: LastingSoil, key: Key, page: bytes) -> None:
    """Put a page in the soil, or raise with a phrase that says what is wrong with it."""
    chart, column, row = key
    if chart == MARKS and 0 <= column < MOST_MARKS // _RUN_MARKS:
        soil.put_marks(column * _RUN_MARKS, _checked(_inflated(page, MARK, _RUN_MARKS)))
        return
    if not (0 <= chart < CHARTS and max(abs(column), abs(row)) < _FARTHEST_TILE):
        raise ImmersiveError("a page lies nowhere on the body")
    tile, nodes = _inflated(page, _TILE, 1)[0], np.empty((*_SQUARE, 3), np.int32)
    for name, part in _PARTS.items():
        nodes[..., part] = tile[name]
    soil.put_nodes(_square(key), nodes, min(int(tile["stamp"].max()), _MOST_SERIAL))
    if soil.full:
        raise ImmersiveError("it has more dug ground than a scene can hold")


def _tiles(first: int, count: int) -> range:
    return range(first // TILE_NODES, (first + count - 1) // TILE_NODES + 1)


def _square(key: Key) -> Dug:
    return Dug(key[0], key[1] * TILE_NODES, key[2] * TILE_NODES, *_SQUARE)


def _inflated(page: bytes, row: np.dtype[np.void], most_rows: int) -> Marks:
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(page, most_rows * row.itemsize + 1)
    except zlib.error:
        data = b""
    if not data or not inflater.eof or len(data) % row.itemsize:
        raise ImmersiveError("a page is damaged")
    return np.frombuffer(bytearray(data), row)


def _checked(marks: Marks) -> Marks:
    marks[marks["kind"] == NONE] = np.zeros((), MARK)
    real = marks[marks["kind"] != NONE]
    with np.errstate(all="ignore"):
        wrong = [n for n in ("up", "forward") if not (abs((real[n] ** 2).sum(1) - 1) < 1e-5).all()]
        wrong += [n for n, (a, b) in _BOUNDS.items() if not ((real[n] >= a) & (real[n] <= b)).all()]
    if wrong:
        raise ImmersiveError(f"a mark's `{wrong[0]}` is out of range")
    return marks
