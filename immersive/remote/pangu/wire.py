"""PANGU's encodings. Its floats are IEEE bits turned left, so that sign and exponent come last."""

import struct
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from immersive.geometry.vectors import Array

MAX_POINTS, MAX_ECHO_BYTES = 1 << 18, 16 << 20
LIDAR_WORDS = 32
_SIZES = {"u": 4, "f": 4, "d": 8, "b": 1, "w": 4 * LIDAR_WORDS}
_FLAGGED = {n: np.dtype([("values", ">u4", (n,)), ("valid", "u1")]) for n in (1, 3)}


class Reply(IntEnum):
    OKAY = 0
    ERROR = 1
    IMAGE = 2
    FLOAT = 3
    FLOAT_ARRAY = 4
    POINT = 5
    POINT_ARRAY = 6
    ECHO = 8
    LIDAR_PULSE = 9
    LIDAR_MEASUREMENT = 10
    DOUBLE = 12
    CAMERA_PROPERTIES = 16
    RAW_IMAGE = 17


class IncompleteError(Exception):
    """More bytes must come before a request can be read."""


class UnreadableError(Exception):
    """The request's end cannot be found, so nothing after it can be read either."""


def read_arguments(form: str, data: bytes | bytearray, at: int) -> tuple[list[Any], int]:
    """Return the values, and where they end.

    A letter of `form` is one value: u, b, f, d, or w for the LiDAR's words. 2 or 3 is a count and
    then as many rows of that many floats. * is a count and then as many bytes.
    """
    values: list[Any] = []
    for letter in form:
        size = _SIZES.get(letter, 4)
        if len(data) < at + size:
            raise IncompleteError
        chunk, at = bytes(data[at : at + size]), at + size
        if letter in "23*":
            count, most = int.from_bytes(chunk), MAX_ECHO_BYTES if letter == "*" else MAX_POINTS
            if count > most:
                raise UnreadableError(f"A count of {count:,} is over the limit of {most:,}.")
            size = count if letter == "*" else 4 * int(letter) * count
            if len(data) < at + size:
                raise IncompleteError
            chunk, at = bytes(data[at : at + size]), at + size
            values.append(chunk if letter == "*" else floats_in(chunk).reshape(-1, int(letter)))
        else:
            values.append(_value(letter, chunk))
    return values, at


def _value(letter: str, chunk: bytes) -> Any:
    if letter == "w":
        return chunk
    if letter == "d":
        bits = int.from_bytes(chunk[4:] + chunk[:4])
        return struct.unpack(">d", (bits >> 12 | (bits & 0xFFF) << 52).to_bytes(8))[0]
    bits = int.from_bytes(chunk)
    if letter == "f":
        return struct.unpack(">f", (bits >> 9 | (bits & 0x1FF) << 23).to_bytes(4))[0]
    return bool(bits) if letter == "b" else bits


def floats_in(data: bytes) -> Array:
    bits = np.frombuffer(data, ">u4").astype(np.uint32)
    with np.errstate(invalid="ignore"):
        return (bits >> 9 | bits << 23).view(np.float32).astype(np.float64)


def _float_bits(values: ArrayLike) -> np.ndarray:
    with np.errstate(over="ignore"):
        bits = np.array(values, np.float32, ndmin=1).view(np.uint32)
    return (bits << 9 | bits >> 23).astype(">u4")


def floats(values: ArrayLike) -> bytes:
    return _float_bits(values).tobytes()


def doubles(*values: float) -> bytes:
    parts: list[bytes] = []
    for value in values:
        bits = int.from_bytes(struct.pack(">d", value))
        turned = ((bits << 12 | bits >> 52) & (1 << 64) - 1).to_bytes(8)
        parts += turned[4:], turned[:4]
    return b"".join(parts)


def words(*values: int) -> bytes:
    return struct.pack(f">{len(values)}I", *values)


def flagged(rows: Array) -> bytes:
    """Return rows (n, 1 or 3), each followed by whether it is valid. NaN goes as invalid zeros."""
    table = np.empty(len(rows), _FLAGGED[rows.shape[1]])
    table["valid"] = np.isfinite(rows).all(axis=1)
    table["values"] = _float_bits(np.where(table["valid"][:, None], rows, 0.0))
    return table.tobytes()


def error(text: str, code: int = 1) -> bytes:
    body = text.replace("°", " deg").encode("ascii", "replace")[:1000] + b"\0"
    body += b"\0" * (len(body) % 2)
    return words(Reply.ERROR, code) + struct.pack(">H", len(body)) + body
