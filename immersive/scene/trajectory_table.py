"""Trajectories in CSV: a time, a position and an attitude in each row."""

import csv
import io
import math
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from immersive.errors import ImmersiveError
from immersive.files import read_text
from immersive.geometry.body import body_from_local
from immersive.geometry.local_frame import LocalFrame
from immersive.geometry.rotations import local_from_camera, pose_of
from immersive.geometry.vectors import Array
from immersive.scene.catalogue_fields import METRES, UNITS, name_and_unit
from immersive.scene.catalogue_numbers import NumberError, angle_deg, decimal_mark, number, tidy
from immersive.scene.conventions import Conventions
from immersive.scene.flight_file import MAX_BYTES
from immersive.scene.trajectory import check_count
from immersive.sky.time import parse_time
from immersive.terrain.surface import Surface

_TITLE_LINES = 100
_COMMENT = re.compile(r"\s*#(?![A-Z/0]+[!?]|N/A)")  # Not a spreadsheet's #DIV/0!
_OTHER_TIME = re.compile(r"(?i)\s*+(t|time|timestamp)[ _(\[]++([mun]s|min|h|hours|days)\b")
# Days as spreadsheets count them, Modified Julian Dates and Julian Dates.
_DAY_COUNTS = (20_000, 80_000), (2_400_000, 2_500_000)
_SPELLINGS = {
    "time": "time utc timeutc utctime date datetime timestamp epoch t ts times timesec seconds",
    "lat": "lat latitude",
    "lon": "lon long longitude",
    "height": "height agl heightagl",
    "altitude": "altitude alt",
    "x": "x east",
    "y": "y north",
    "z": "z up",
    **{f"{axis}_body": f"{axis}body body{axis}" for axis in "xyz"},
    "azimuth": "azimuth az heading",
    "elevation": "elevation el",
    **{name: name for name in ("yaw", "pitch", "roll", "qx", "qy", "qz", "q1", "q2", "q3", "q0")},
    "qw": "qw",
}
_ROLES = {word: role for role, words in _SPELLINGS.items() for word in words.split()}
_POSITIONS = (
    ("x", "y", "z"),
    ("x_body", "y_body", "z_body"),
    ("lat", "lon", "height"),
    ("lat", "lon", "altitude"),
)
_ATTITUDES = (
    ("qw", "qx", "qy", "qz"),
    ("q0", "q1", "q2", "q3"),
    ("azimuth", "elevation"),
    ("azimuth", "pitch"),
    ("yaw", "pitch"),
)
_ANGLES = {"lat": "ns", "lon": "ew"} | dict.fromkeys(
    ("azimuth", "elevation", "yaw", "pitch", "roll"), ""
)


class _Table:
    def __init__(self, path: Path) -> None:
        self.path, text = path, read_text(path, MAX_BYTES).replace("\ufeff", "")
        skipped, delimiter, headers = self._header(text)
        self.columns: dict[str, int] = {}
        for index, header in enumerate(headers):
            role = _role(header)
            if role is not None and self.columns.setdefault(role, index) != index:
                first = headers[self.columns[role]]
                raise ImmersiveError(f"{path} has both {first!r} and {header!r}. Keep one.")
        self._headers, self.lines, self._rows = [*headers], list[int](), list[list[str]]()
        if "time" not in self.columns and (odd := next(filter(_OTHER_TIME.match, headers), None)):
            raise ImmersiveError(f"{path} has {odd!r}. Give times in UTC, or in seconds as time_s.")
        for line, cells in _rows(text, skipped + 1, delimiter):
            if not any(map(tidy, cells)) or _COMMENT.match(cells[0]) or cells == headers:
                continue
            if any(map(tidy, cells[len(headers) :])):
                raise ImmersiveError(
                    f"{path} has {len(cells)} values on line {line}, under {len(headers)} names."
                )
            if not self._rows and _are_units(cells):
                self._add_units(line, cells)
                continue
            self.lines.append(line)
            self._rows.append(cells + [""] * (len(headers) - len(cells)))
            check_count(len(self._rows), path)
        check_count(len(self._rows), path)
        numeric = [index for role, index in self.columns.items() if role != "time"]
        self._mark = decimal_mark((row[i] for row in self._rows[:1000] for i in numeric), ())
        if self._mark is None and delimiter != ";":
            self._mark = "."

    def has(self, choices: tuple[tuple[str, ...], ...]) -> tuple[str, ...] | None:
        return next((roles for roles in choices if self.columns.keys() >= set(roles)), None)

    def header(self, role: str) -> str:
        return self._headers[self.columns[role]]

    def cells(self, role: str) -> list[str]:
        return [row[self.columns[role]] for row in self._rows]

    def numbers(self, role: str) -> Array:
        """Return a column in metres, degrees or plain numbers."""
        header = self.header(role)
        unit, values = name_and_unit(header)[1], []
        is_length = (role[0] in "xyz" and role != "yaw") or role in ("height", "altitude")
        if unit and unit not in (METRES if is_length else ("deg", "rad")):
            raise ImmersiveError(f"{self.path} has {header!r}, which is in the wrong kind of unit.")
        for line, cell in zip(self.lines, self.cells(role), strict=True):
            try:
                if role in _ANGLES:
                    value = angle_deg(cell, _ANGLES[role])[0]
                    value = math.degrees(value) if unit == "rad" else value
                else:
                    metres = METRES.get(unit or "m", 1.0) if is_length else None
                    value = number(cell, self._mark, metres)
                if not abs(value) <= (90.0 if role == "lat" else 1e12):
                    raise NumberError("is out of range" if tidy(cell) else "has no value")
            except NumberError as error:
                cause = str(error).partition(" Say which")[0].rstrip(".")
                raise self.refusal(line, f"{header} {cell[:40]!r} {cause}.") from None
            values.append(value)
        return np.array(values)

    def refusal(self, line: int, cause: str) -> ImmersiveError:
        return ImmersiveError(f"{self.path}, line {line}: {cause}")

    def _add_units(self, line: int, cells: list[str]) -> None:
        for role, index in self.columns.items():
            header, word = self._headers[index], _unit_word("".join(cells[index : index + 1]))
            if role == "time" and word in ("s", "sec", "seconds"):
                self._headers[index] = f"{header} (s)"
            elif word in UNITS and name_and_unit(header)[1] in (None, UNITS[word]):
                self._headers[index] = f"{header} ({word})"
            elif word not in ("", "°", "utc"):
                raise self.refusal(line, f"{word[:20]!r} is not the unit of {header}.")

    def _header(self, text: str) -> tuple[int, str, list[str]]:
        for skipped, line in enumerate(islice(io.StringIO(text), _TITLE_LINES)):
            for delimiter in ",;\t| ":
                cells = next(_rows(line.lstrip("#% "), 0, delimiter), (0, []))[1]
                if any(set(map(_role, cells)) >= set(roles) for roles in _POSITIONS):
                    return skipped, delimiter, cells
        forms = "; or ".join(", ".join(roles) for roles in _POSITIONS)
        raise ImmersiveError(f"{self.path} has no header that names a position. Use {forms}.")


def read_table(
    path: Path, surface: Surface, frame: LocalFrame, conventions: Conventions, start_et_s: float
) -> tuple[Array | None, Array]:
    """Return the rows' times, if they have any, and their poses."""
    try:
        table = _Table(path)
    except csv.Error as error:
        raise ImmersiveError(f"{path} is not CSV ({error}). Look for an open quote.") from None
    position, attitude = table.has(_POSITIONS), table.has(_ATTITUDES)
    assert position is not None
    if attitude is None:
        forms = "; or ".join(", ".join(roles) for roles in _ATTITUDES)
        raise ImmersiveError(f"{path} has no attitude. Add the columns {forms}.")
    origins_m, frames = _positions(table, position, surface, frame)
    values = np.stack([table.numbers(role) for role in attitude], axis=1)
    rolls_deg = table.numbers("roll") if "roll" in table.columns else np.zeros(len(values))
    poses = []
    for n, row in enumerate(values.tolist()):
        if len(row) == 4:
            if math.hypot(*row) < 1e-6:
                raise table.refusal(table.lines[n], "a quaternion of zero is no attitude.")
            outer = np.eye(3) if position[0] == "x_body" else frames[n]
            axes = outer @ conventions.axes_from_quaternion(row)
        elif attitude[0] == "yaw":
            axes = frames[n] @ conventions.axes_from_angles(row[0], row[1], rolls_deg[n])
        else:
            axes = frames[n] @ local_from_camera(row[0], row[1], rolls_deg[n])
        poses.append(pose_of(axes, origins_m[n]))
    return _times_s(table, start_et_s) if "time" in table.columns else None, np.array(poses)


def _positions(
    table: _Table, roles: tuple[str, ...], surface: Surface, frame: LocalFrame
) -> tuple[Array, Array]:
    """Return body-fixed points, and at each the east-north-up axes that its angles refer to."""
    a, b, c = values = np.array([table.numbers(role) for role in roles])
    if roles[0] == "x":
        return frame.to_body(values.T), np.broadcast_to(frame.body_from_local, (len(a), 3, 3))
    if roles[0] == "x_body":
        a, b = np.degrees((np.arctan2(c, np.hypot(a, b)), np.arctan2(b, a)))
    frames = np.array([body_from_local(*place) for place in zip(a, b, strict=True)])
    if roles[0] == "x_body":
        return values.T, frames
    ups = np.ascontiguousarray(frames[:, :, 2])
    ground_m = surface.heights_m(ups) if roles[2] == "height" else 0.0
    return ups * (surface.body.radius_m + ground_m + c)[:, None], frames


def _times_s(table: _Table, start_et_s: float) -> Array:
    """A column of plain numbers is seconds from the start."""
    cells = table.cells("time")
    if all(re.fullmatch(r"[-+]?(\d{0,7}([.,]\d*)?|[\d.,]+[eE][-+]?\d+)", tidy(c)) for c in cells):
        seconds, header = table.numbers("time"), table.header("time")
        says_so = re.search(r"(?i)(?<![a-z])(s|sec|seconds)(?![a-z])", header)
        if not says_so and any(low < seconds[0] < high for low, high in _DAY_COUNTS):
            cause = f"{cells[0]} may be seconds or a date. Write UTC, or name the column time_s."
            raise table.refusal(table.lines[0], cause)
        times_s = start_et_s + seconds
    else:
        times_s = np.empty(len(cells))
        for n, cell in enumerate(cells):
            try:
                times_s[n] = parse_time(tidy(cell))
            except ImmersiveError as error:
                raise table.refusal(table.lines[n], str(error)) from None
    if len(back := np.flatnonzero(np.diff(times_s) < 0)):
        raise table.refusal(table.lines[back[0] + 1], "time runs backward. Sort the rows by time.")
    return times_s


def _unit_word(cell: str) -> str:
    return tidy(cell).strip("()[]").casefold()


def _are_units(cells: list[str]) -> bool:
    words = set(map(_unit_word, cells))
    return bool(words & {*UNITS, "s", "°"}) and not re.search(r"\d", "".join(words))


def _role(header: str) -> str | None:
    return _ROLES.get(name_and_unit(header)[0])


def _rows(text: str, skipped: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    lines: Iterator[str] = islice(io.StringIO(text), skipped, None)
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        yield skipped + reader.line_num, cells
