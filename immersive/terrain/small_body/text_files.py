"""Shapes in text: OBJ, ICQ, and the PDS's vertex-facet and plate tables.

A compiled scanner reads them a block at a time, as a shape may have tens of millions of lines.
"""

import codecs
import math
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.mesh_sources import BadModelError
from immersive.geometry.vectors import Array
from immersive.terrain.compiled import helper, kernel

_BLOCK_BYTES = 1 << 23
# A row holds its kind, how many numbers its line has, and the first four.
_VERTEX, _FACE, _PLAIN, _BAD = range(4)
_SPACE, _NEWLINE = 32, 10

Shape = tuple[Array, NDArray[np.int32]]


def read_text_shape(path: Path, most_triangles: int, report: Callable[[float], None]) -> Shape:
    """Return the vertices and the triangles, which count from 0. `report` hears the share read."""
    vertices, triangles, plain = [], [], []
    vertex_count = row_count = 0
    for block in _blocks(path, report):
        rows = _scan(block, vertex_count)
        kinds = rows[:, 0]
        if len(bad := rows[kinds == _BAD]):
            line = bytes(block[int(bad[0, 1]) :][:60]).split(b"\n")[0].decode("ascii", "replace")
            raise BadModelError(f"the line {line.strip()!r} does not hold the numbers it should.")
        vertices.append(rows[kinds == _VERTEX, 2:5])
        triangles.append(rows[kinds == _FACE, 2:5].clip(-1, 2**31 - 1).astype(np.int32))
        plain.append(rows[kinds == _PLAIN, 1:])
        vertex_count, row_count = vertex_count + len(vertices[-1]), row_count + len(rows)
        if row_count > 2 * most_triangles:
            raise BadModelError(f"it has over {most_triangles:,} triangles. Simplify it.")
    if vertex_count:
        return np.concatenate(vertices), np.concatenate(triangles) - 1
    return _from_table(np.concatenate(plain) if plain else np.empty((0, 5)))


def _blocks(path: Path, report: Callable[[float], None]) -> Iterator[NDArray[np.uint8]]:
    """Yield whole lines, in ASCII with plain line endings."""
    size, rest = max(path.stat().st_size, 1), b""
    with path.open("rb") as file:
        wide = file.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        decoder = codecs.getincrementaldecoder("utf-16")("replace")
        while data := file.read(_BLOCK_BYTES):
            data = decoder.decode(data).encode() if wide else data
            data = (rest + data).removeprefix(codecs.BOM_UTF8).replace(b"\r", b"\n")
            if not data.isascii():
                data = data.replace("−".encode(), b"-").replace("\xa0".encode(), b" ")
            lines, end, rest = data.rpartition(b"\n")
            if len(rest) > _BLOCK_BYTES // 2 or b"\0" in lines[:4096]:
                raise BadModelError("it is not lines of text.")
            yield np.frombuffer(bytearray(lines + end), np.uint8)
            report(file.tell() / size)
    yield np.frombuffer(bytearray(rest + b"\n"), np.uint8)


def _from_table(rows: Array) -> Shape:
    """Read an ICQ file, or vertices and then plates under their counts, numbered or not."""
    if len(rows) < 2 or rows[0, 0] > 2 or not 1 <= rows[0, 1] < len(rows):
        raise BadModelError("it has no vertices: no `v` lines, and no first line with their count.")
    count, body = int(rows[0, 1]), rows[1:]
    if len(body) == 6 * (count + 1) ** 2 and body[:, 0].min() >= 3:
        return body[:, 1:4].copy(), _icq_triangles(count)
    vertices, plates = body[:count], body[count:]
    stated = rows[0, 2] if rows[0, 0] == 2 else math.nan
    if len(plates) and plates[0, 0] == 1:
        stated, plates = plates[0, 1], plates[1:]
    if stated != len(plates) or min(vertices[:, 0].min(), plates[:, 0].min(initial=3)) < 3:
        raise BadModelError(
            f"it is cut off, or miscounted: {len(body):,} rows follow the count {count:,}."
        )
    first_vertex, first_plate = (1 + int(part[:1, 0].sum() > 3) for part in (vertices, plates))
    corners = plates[:, first_plate : first_plate + 3].clip(-1, 2**31 - 1).astype(np.int32)
    return vertices[:, first_vertex : first_vertex + 3].copy(), corners - (corners.min() > 0)


def _icq_triangles(cells: int) -> NDArray[np.int32]:
    """Gaskell's implicitly connected quadrilaterals: six square grids, row by row."""
    ids = np.arange(6 * (cells + 1) ** 2, dtype=np.int32).reshape(6, cells + 1, cells + 1)
    a, b, c, d = ids[:, :-1, :-1], ids[:, 1:, :-1], ids[:, 1:, 1:], ids[:, :-1, 1:]
    return np.stack((a, b, c, a, c, d), axis=-1).reshape(-1, 3)


@helper
def _is_gap(byte: int) -> bool:
    return byte != _NEWLINE and (byte <= _SPACE or byte == 44 or byte == 59)  # Also , and ;


@helper
def _number(text: NDArray[np.uint8], at: int) -> tuple[float, int]:
    """Return the number at a place, or NaN, and where its word ends. `1/2/3` is 1."""
    sign = -1.0 if text[at] == 45 else 1.0
    at += text[at] == 45 or text[at] == 43
    value, digits, power, dotted = 0.0, 0, 0.0, False
    while 48 <= text[at] <= 57 or (text[at] == 46 and not dotted):
        if text[at] == 46:
            dotted = True
        else:
            value, digits, power = 10.0 * value + (text[at] - 48), digits + 1, power - dotted
        at += 1
    if digits and (text[at] | 32 == 101 or text[at] | 32 == 100):  # e, or Fortran's d.
        down, exponent = text[at + 1] == 45, 0.0
        at += 1 + (down or text[at + 1] == 43)
        while 48 <= text[at] <= 57:
            exponent, at = 10.0 * exponent + (text[at] - 48), at + 1
        power += -exponent if down else exponent
    whole = digits > 0 and (text[at] == 47 or text[at] == _NEWLINE or _is_gap(text[at]))
    while text[at] != _NEWLINE and not _is_gap(text[at]):
        at += 1
    if power:
        value = value * 10.0**power if power > 0 else value / 10.0**-power
    return (sign * value if whole else math.nan), at


@kernel
def _scan(text: NDArray[np.uint8], vertex_count: int) -> Array:
    """Return a row for each line of numbers, and for each triangle of a face."""
    rows, count, at = np.empty((len(text) // 2 + 1, 6)), 0, 0
    while at < len(text):
        start, kind = at, _PLAIN
        while _is_gap(text[at]):
            at += 1
        if text[at] != _NEWLINE and _is_gap(text[at + 1]) and text[at] | 32 in (102, 118):
            kind, at = _VERTEX if text[at] | 32 == 118 else _FACE, at + 1
        numbers = 0
        while True:
            while _is_gap(text[at]):
                at += 1
            if text[at] == _NEWLINE:
                break
            value, at = _number(text, at)
            if not math.isfinite(value):
                break
            if kind == _FACE and value < 0:
                value += vertex_count + 1
            if kind == _FACE and numbers >= 3:  # A polygon is a fan.
                rows[count, 0], count = _FACE, count + 1
                rows[count, 2], rows[count, 3] = rows[count - 1, 2], rows[count - 1, 4]
                rows[count, 4] = value
            elif numbers < 4:
                rows[count, 2 + numbers] = value
            numbers += 1
        while text[at] != _NEWLINE:
            at += 1
        at += 1
        if kind != _PLAIN and numbers < 3:
            rows[count, 0], rows[count, 1] = _BAD, start
        else:
            rows[count, 0], rows[count, 1] = kind, numbers
        vertex_count += kind == _VERTEX
        count += kind != _PLAIN or numbers > 0
    return rows[:count]
