"""The assignments in a SPICE text kernel.

SPICE's own reader cuts lines at 132 characters and strings at 80 without a word, and stumbles
over byte-order marks and foreign line endings. So we split the text, and SPICE gets clean tokens.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from immersive.errors import ImmersiveError
from immersive.files import read_text

_MAX_BYTES = 64 << 20  # Clock kernels reach a few megabytes.
_MAX_NAME = 32
_OPERATORS = ("=", "+=")
_TOKEN = re.compile(r"'(?:[^']|'')*'|\+=|[=()']|(?:(?!\+=)[^\s,=()'])+")
_VALUE = re.compile(r"'.*'|@\S+|[+-]?(\d++\.?\d*+|\.\d+)([DE][+-]?\d+)?", re.IGNORECASE | re.ASCII)


@dataclass(frozen=True)
class Assignment:
    """`NAME = ( values )` or `NAME += ( values )`. Strings keep their quotes."""

    name: str
    operator: str
    values: tuple[str, ...]

    def strings(self) -> list[str]:
        return [value[1:-1].replace("''", "'") for value in self.values if value[0] == "'"]

    def lines(self) -> list[str]:
        """Return text for SPICE, a value a line, so that no line is too long."""
        values = [value.encode("ascii", "replace").decode() for value in self.values]
        return [f"{self.name} {self.operator} ( {values[0]}", *values[1:], ")"]


def read_assignments(path: Path) -> list[Assignment]:
    """Return a text kernel's assignments in order."""
    tokens = _data_tokens(read_text(path, _MAX_BYTES))
    assignments = [_assignment(path, line, name, tokens) for line, name in tokens]
    if not assignments:
        raise ImmersiveError(
            f"{path} is not a SPICE kernel: it is neither a binary one nor text with "
            "assignments after a \\begindata line. If it was downloaded, fetch it again."
        )
    return assignments


def _data_tokens(text: str) -> Iterator[tuple[int, str]]:
    in_data = False
    for number, line in enumerate(text.split("\n"), 1):
        if (marker := line.strip(" \t\xa0\ufeff\x1a")) in ("\\begindata", "\\begintext"):
            in_data = marker == "\\begindata"
        elif in_data:
            yield from ((number, token) for token in _tidied(_TOKEN.findall(marker)))


def _tidied(words: list[str]) -> list[str]:
    """SPICE takes a list on one line without its brackets, and ignores what follows a list."""
    if len(words) > 3 and words[1] in _OPERATORS:
        values = list(takewhile(_VALUE.fullmatch, words[2:]))
        if len(values) > 1:
            words = [*words[:2], "(", *values, ")", *words[2 + len(values) :]]
    end = words.index(")") + 1 if ")" in words else len(words)
    assigns_more = len(words) > end + 1 and words[end + 1] in _OPERATORS
    return words if assigns_more else words[:end]


def _assignment(path: Path, line: int, name: str, tokens: Iterator[tuple[int, str]]) -> Assignment:
    """Take the rest of one assignment from `tokens`."""
    operator = next(tokens, (line, ""))[1]
    if operator not in _OPERATORS or not name.isascii() or len(name) > _MAX_NAME:
        raise ImmersiveError(
            f"{path}, line {line}: expected NAME = VALUE or NAME = ( VALUES ), "
            f"but found {name[:40]!r}. Comments belong after a \\begintext line."
        )
    items = [next(tokens, (line, ""))]
    if items[0][1] == "(":
        items.clear()
        while (item := next(tokens, None)) and item[1] != ")":
            items.append(item)
        if item is None or not items:
            raise ImmersiveError(
                f"{path}, line {line}: the list for {name} is empty or never closed. "
                "Is the file cut off?"
            )
    for number, value in items:
        if not _VALUE.fullmatch(value):
            raise ImmersiveError(
                f"{path}, line {number}: {value[:40]!r} in {name} is not a number, "
                "an @date or text in straight single quotes."
            )
    return Assignment(name, operator, tuple(value for _, value in items))
