"""Ways of spoiling a valid sample: as bytes, as words, and as a tree."""

import json
import math
import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from random import Random
from typing import Any

import msgspec
import tomli_w

from benchmarks.fuzz.edges import with_edge

# None is an address or an absolute path, so no case can lead a reader out of its folder.
_WORDS = [
    word.encode()
    for word in (
        *["nan", "NaN", "inf", "-inf", "Infinity", "1e999", "1e308", "-1e308", "1e-320", "1e39"],
        *["0", "-0", "-1", "1", "0.5", "255", "65536", "2147483648", "99999999999", "1e18"],
        *["9" * 30, "9" * 400, "9" * 5000, "²", "٣", "½", "1_0", "0x10", "1,5", "1.2.3", "-", "."],
        *["", "null", "true", "[]", "{}", '""', '"', "'", "\0", "\n", "é", "\\", "\\u0000"],
        *["\\ud800", "~nobody-here", "x" * 300, "0001-01-01T00:00:00", "9999-12-31T23:59:60"],
    )
]
_VALUES: list[Any] = [
    *(math.nan, math.inf, -math.inf, 1e308, -1e308, 5e-324, 1e39, 1e15, 0.0, 0.5),
    *(0, -1, 1, 2**31, 2**63 - 1, -(2**63), 10**9, True, False, None),
    *("", " ", "nan", "inf", "a\0b.toml", "~nobody-here/a.toml", "x" * 5000 + ".toml", "²", "."),
    *([], [[]], [0], [0, 0], [0, 0, 0], [math.nan] * 3, [None], ["a"], {}, {"a": 1}, [{}]),
]
_OPENERS = b"[", b'{"a":', b"{a=", b"<a>", b"(", b"a.", b"\x91", b"- ", b"/*", b"<!--"
_WORD = re.compile(rb"[-+]?\d[\d.]*(?:e[-+]?\d+)?|[A-Za-z_]+")
_NUMBER = re.compile(rb"-?\d[\d.]*")
_CODECS: tuple[tuple[Callable[[bytes], Any], Callable[[Any], bytes]], ...] = (
    (json.loads, lambda tree: json.dumps(tree).encode()),
    (lambda data: tomllib.loads(data.decode()), lambda tree: tomli_w.dumps(tree).encode()),
    (msgspec.msgpack.decode, msgspec.msgpack.encode),
)


def mutated(data: bytes, random: Random, kind: Any = None) -> bytes:
    """With the `kind` that the data decodes to, keys that the sample lacks are tried too."""
    if random.random() < (0.8 if kind else 0.5) and (tree := _as_tree(data, random, kind)):
        return tree
    if random.random() < 0.05:
        return swollen(data, random)
    for _ in range(random.choice((1, 1, 1, 2, 4))):
        data = random.choice((_bytes, _words, _words, _numbers, _lines, _bytes))(data, random)
    return data


def _bytes(data: bytes, random: Random) -> bytes:
    # Headers come first, and hold the counts.
    at = random.randint(0, min(len(data), random.choice((64, 512, len(data)))))
    size = random.choice((1, 1, 2, 4, 8, 64))
    fill = random.choice((random.randbytes(size), b"\xff" * size, bytes(size), b"\x7f" * size))
    head, tail = data[:at], data[at + size :]
    return random.choice((head + fill + tail, head + fill + tail, head + tail, head))


def _words(data: bytes, random: Random, pattern: re.Pattern[bytes] = _WORD) -> bytes:
    if not (found := list(pattern.finditer(data[:20_000]))):
        return data
    old, new = random.choice(found), random.choice((*_WORDS, *[random.choice(found)[0]] * 8))
    if random.random() < 0.1:
        return data.replace(old[0], new, 50)
    return data[: old.start()] + new + data[old.end() :]


def _numbers(data: bytes, random: Random) -> bytes:
    return _words(data, random, _NUMBER)


def _lines(data: bytes, random: Random) -> bytes:
    lines = data.split(b"\n")
    at, other = random.randrange(len(lines)), random.choice(lines)
    lines[at : at + 1] = random.choice(([], [lines[at]] * 2, [other], [other, lines[at]]))
    return b"\n".join(lines)


def swollen(data: bytes, random: Random) -> bytes:
    """Long runs find deep recursion, and patterns that take quadratic time."""
    starts = [0, *(found.start() for found in _WORD.finditer(data[:20_000]))]
    at = random.choice((random.randint(0, len(data)), random.choice(starts)))
    own = data[at : at + random.choice((1, 1, 2, 5, 12))] or b" "
    run = random.choice((own, own, b" ", b"\n", b"1", random.choice(_OPENERS)))
    end = random.choice((b"", b"", b"x", b"!"))
    return data[:at] + run * (200_000 // len(run)) + end + data[at:]


def _as_tree(data: bytes, random: Random, kind: Any) -> bytes | None:
    for decode, encode in _CODECS:
        # It is not in this format, or the format has no way to write the new value.
        with suppress(ValueError, TypeError, OverflowError, AttributeError, msgspec.DecodeError):
            tree = decode(data)
            for _ in range(random.choice((1, 1, 2))):
                edged = kind and random.random() < 0.8
                tree = with_edge(tree, kind, random) if edged else _changed(tree, random)
            return encode(tree)
    return None


def _changed(tree: Any, random: Random, is_root: bool = True) -> Any:
    if not isinstance(tree, dict | list) or not tree or (not is_root and random.random() < 0.15):
        return random.choice((*_VALUES, [tree], [tree] * 3))
    copy: Any = tree.copy()
    key = random.choice(list(tree) if isinstance(tree, dict) else range(len(tree)))
    if (chance := random.random()) < 0.05:
        del copy[key]
    elif chance < 0.1 and isinstance(copy, list):
        copy.append(copy[key])
    else:
        copy[key] = _changed(copy[key], random, False)
    return copy
