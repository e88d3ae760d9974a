"""Traverses as delimited text, with a header or as bare body-fixed coordinates."""

import io
import math
import re
from itertools import islice, zip_longest

from immersive.scene.catalogue_fields import UNITS
from immersive.scene.catalogue_numbers import NumberError, decimal_mark, number, tidy
from immersive.scene.catalogue_tables import split_rows
from immersive.scene.traverse_files.records import (
    BadTraverseError,
    axis_of,
    role_of,
    value_of,
    with_unit,
)
from immersive.scene.traverse_files.shapes import Shapes, at

_TITLE_LINES, _MOST_COLUMNS = 1000, 1000
_COMMENT = re.compile(r"\s*(#(?![A-Z/0]+[!?]|N/A|\d)|//)")
_WKT = re.compile(r"(?:MULTI)?(POINT|LINESTRING)[ ZM]*\((.*)\)", re.I | re.S)
ABOUT = "# about"  # Begins a row that holds a key and a value of the whole traverse.
# A body-fixed point is at least this far from the centre, in kilometres or in metres.
_LEAST_RADIUS = 1000.0


def read_table(text: str) -> Shapes:
    skipped, delimiter, headers, named = _layout(text)
    titles = [
        next(split_rows(iter([line]), delimiter), (0, []))[1] for line in _head(text, skipped)
    ]
    rows = list(split_rows(islice(io.StringIO(text), skipped, None), delimiter))
    roles = [(role_of(header) or ("",))[0] for header in headers]
    body = [
        (line + skipped, cells)
        for line, cells in rows[named:]
        if any(map(tidy, cells)) and not _COMMENT.match(cells[0]) and cells != rows[0][1] * named
    ]
    if body and _are_units(body[0][1]):
        units = zip_longest(headers, body.pop(0)[1][: len(headers)], fillvalue="")
        headers = [with_unit(key, unit) for key, unit in units]
    numeric = [
        n for n, role in enumerate(roles) if role.endswith(("_s", "_m")) or axis_of(headers[n])
    ]
    angles = [n for n, role in enumerate(roles) if role in ("lat", "lon")]
    mark = decimal_mark(
        *(
            (cells[n] for _, cells in body[:1000] for n in kind if n < len(cells))
            for kind in (numeric, angles)
        )
    )
    shapes = Shapes(mark or (None if delimiter == ";" else "."))
    for cells in titles:
        if len(cells) > 2 and cells[0].strip() == ABOUT:
            shapes.about[str(value_of(cells[1]))] = value_of(cells[2])
    for line, cells in body:
        with at(f"on line {line}"):
            if any(map(tidy, cells[len(headers) :])):
                raise BadTraverseError(
                    f"{len(cells)} values under {len(headers)} names. Quote any {delimiter!r}"
                )
            pairs = zip(headers, roles, cells, strict=False)
            record = {
                key: cell.strip() if role.endswith(("_s", "_m")) else value_of(cell)
                for key, role, cell in pairs
                if cell.strip()
            }
            key = next((key for key in record if key.casefold() == "wkt"), "")
            if not (found := _WKT.fullmatch(str(record.get(key)))):
                shapes.add_point(record)
                continue
            del record[key]
            places = [each.split() for each in re.sub("[()]", "", found[2]).split(",")]
            if found[1].upper() == "POINT":
                shapes.add_point(record, places[0])
            else:
                shapes.add_line(places, record)
    return shapes


def _are_units(cells: list[str]) -> bool:
    words = {tidy(cell).strip("()[]").casefold() for cell in cells}
    return bool(words & {*UNITS, "°", "s", "min", "h"}) and not re.search(r"\d", "".join(words))


def _head(text: str, count: int) -> list[str]:
    return list(islice(io.StringIO(text), count))


def _layout(text: str) -> tuple[int, str, list[str], bool]:
    """Return the lines to skip, the delimiter, the columns' names, and whether a row has those."""
    lines = [line[:100_000] for line in _head(text, _TITLE_LINES)]
    for named in True, False:
        for delimiters in ";\t|,", " ":  # A title has spaces too, so they come last.
            for skipped, line in enumerate(lines):
                for delimiter in delimiters:
                    bare = line.lstrip("#% ") if named else line
                    cells = next(split_rows(iter([bare]), delimiter), (0, []))[1][:_MOST_COLUMNS]
                    if headers := _headers(cells) if named else _guessed(cells):
                        return skipped, delimiter, headers, named
    first = next((line.strip() for line in lines if line.strip()), "")
    raise BadTraverseError(
        f"has no header that names a position; it starts {first[:60]!r}. Name the columns lat and "
        "lon, or body-fixed x, y and z"
    )


def _headers(cells: list[str]) -> list[str]:
    names = [str(value_of(cell)) or f"column {n}" for n, cell in enumerate(cells, 1)]
    roles = {axis_of(name) or (role_of(name) or (name.casefold(),))[0] for name in names}
    if not ({"lat", "lon"} <= roles or {*"xyz"} <= roles or "wkt" in roles):
        return []
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise BadTraverseError(f"has two columns named {twice[:40]!r}. Rename one")
    return names


def _guessed(cells: list[str]) -> list[str]:
    """Name the last three of the first run of numbers x, y and z, and the first text the name."""
    values = []
    for cell in cells:
        try:
            values.append(
                number(cell, None if re.search(r",\d{3}\b", cell) else "," if "," in cell else ".")
            )
        except NumberError:
            values.append(math.nan)
    run = re.search("111+", "".join("0" if math.isnan(value) else "1" for value in values))
    if run is None or run.end() - run.start() > 4 or _COMMENT.match(cells[0]):
        return []
    first = run.end() - 3
    # A latitude, a longitude and a height have two small numbers.
    if (
        sorted(map(abs, values[first : run.end()]))[1] <= 360
        or math.hypot(*values[first : run.end()]) < _LEAST_RADIUS
    ):
        return []
    names = [f"column {n}" for n in range(1, len(cells) + 1)]
    names[first : run.end()] = "xyz"
    if texts := [n for n, value in enumerate(values) if math.isnan(value)]:
        names[texts[0]] = "name"
    return names
