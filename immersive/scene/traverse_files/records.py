"""Pins to and from records of named values, which all the formats come down to."""

import json
import math
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import msgspec

from immersive.errors import ImmersiveError
from immersive.geometry.body import lat_lon_deg
from immersive.scene.catalogue_fields import METRES, name_and_unit
from immersive.scene.catalogue_numbers import NumberError, angle_deg, number, tidy
from immersive.scene.traverse import Pin, Traverse
from immersive.sky.time import format_time, parse_duration, parse_time

FORMAT_KEY, VERSION = "immersive_traverse", 1
Record = dict[str, Any]
# What a key that would be taken for one of ours is written under.
_EXTRA = "extra."
_SECONDS = {"": 1, "s": 1, "sec": 1, "seconds": 1, "min": 60, "mins": 60, "minutes": 60}
_SECONDS |= {"h": 3600, "hr": 3600, "hrs": 3600, "hours": 3600}
_M_S = {"": 1.0, "ms": 1.0, "mps": 1.0, "cms": 0.01, "mh": 1 / 3600, "mph": 0.44704}
_M_S |= dict.fromkeys(("kmh", "kph", "kmhr"), 1 / 3.6)
# The likeliest spelling first, and then the units that may follow.
_SPELLINGS: dict[str, tuple[str, Mapping[str, float]]] = {
    "lat": ("lat latitude latn", {"": 1, "deg": 1, "rad": math.degrees(1)}),
    "lon": ("lon longitude long lng lone", {"": 1, "deg": 1, "rad": math.degrees(1)}),
    "name": ("name label title station waypoint", {"": 1}),
    "dwell_s": ("dwell dwelltime wait stoptime", _SECONDS),
    "speed_m_s": ("speed velocity", _M_S),
    "height_m": ("height elevation elev altitude alt ele", {"": 1, **METRES}),
    "time": ("time utc timeutc timestamp datetime date when arrival start starttime", {"": 1}),
    "pin": ("pin", {"": 1}),
    "landmark": ("landmark", {"": 1}),
}
_ROLES = {
    word + unit: (role, rank, factor)
    for role, (words, units) in _SPELLINGS.items()
    for rank, word in enumerate(words.split())
    for unit, factor in units.items()
}
_STRUCTURE = (FORMAT_KEY, "pins", "landmarks", "type", "features", "wkt")
_NO_DATE = re.compile(r"[-+\d.,e]*|\d+:\d\d(:\d\d)?")


class BadTraverseError(Exception):
    """What is wrong and how to mend it, worded to follow a file's name."""


@lru_cache(1024)
def role_of(key: str) -> tuple[str, int, float] | None:
    """Return what a key holds, its rank among the spellings, and the factor to our unit."""
    name, unit = name_and_unit(key)
    return _ROLES.get(name + (unit or ""))


def with_unit(key: str, unit: str) -> str:
    """Return a header, joined to the unit that stands in a row below it."""
    if not tidy(unit) or not (own := role_of(key)) or len(_SPELLINGS[own[0]][1]) == 1:
        return key
    word = _SPELLINGS[own[0]][0].split()[own[1]]
    given = role_of(f"{word} {unit}")
    if given and name_and_unit(key) == (word, None):
        return f"{key} {unit}"
    if given is None or given[2] != own[2]:
        raise BadTraverseError(f"has {unit[:20]!r} under {key[:40]!r}, which is not its unit")
    return key


def axis_of(key: str) -> str | None:
    found = re.fullmatch("(?:body|me)?([xyz])(?:body|me)?", name_and_unit(key)[0])
    return found[1] if found else None


def split(record: Record, mark: str | None = ".") -> tuple[Record, Record]:
    """Return the values that have a role, in our units, and the rest."""
    keys: dict[str, str] = {}
    for key, (role, _, _) in sorted(
        ((key, found) for key in record if (found := role_of(key))), key=lambda pair: pair[1]
    ):
        if _serves(role, record[key]):
            keys.setdefault(role, key)
    known = {role: _value(role, key, record[key], mark) for role, key in keys.items()}
    blank = (None, "")
    rest = {
        key.removeprefix(_EXTRA): value
        for key, value in record.items()
        if key not in keys.values() and not (value in blank and role_of(key))
    }
    return {role: value for role, value in known.items() if value is not None}, rest


def pin_of(known: Record, extra: Record, mark: str | None = ".") -> Pin:
    """Without a latitude and a longitude, x, y and z are body-fixed."""
    if not {"lat", "lon"} <= known.keys():
        if (point := point_of(extra, mark)) is None:
            raise BadTraverseError("no latitude and longitude, and no body-fixed x, y and z")
        known = known | dict(zip(("lat", "lon"), lat_lon_deg(point), strict=True))
    fields = {key: known[key] for key in Pin.__struct_fields__ if key in known}
    return _checked({"lat_deg": known["lat"], "lon_deg": known["lon"], **fields}, Pin, extra)


def point_of(record: Record, mark: str | None = ".") -> tuple[float, ...] | None:
    axes = {axis_of(key): value for key, value in record.items()}
    try:
        point = tuple(_number(axes[axis], mark) for axis in "xyz")
    except (KeyError, NumberError):
        return None
    return point if 0 < math.hypot(*point) < math.inf else None


def traverse_of(about: Record, pins: list[Pin], landmarks: list[Pin]) -> Traverse:
    about = dict(about)
    if str(version := about.pop(FORMAT_KEY, VERSION)) not in (f"{VERSION}", f"{VERSION}.0"):
        raise BadTraverseError(
            f"is a traverse of version {version}, and this release reads up to version "
            f"{VERSION}. Update Immersive"
        )
    ours = {
        k: v for k, v in about.items() if (role_of(k) or "_")[0] in ("name", "time", "speed_m_s")
    }
    known, extra = split(ours)
    extra |= {key.removeprefix(_EXTRA): value for key, value in about.items() if key not in ours}
    known["start"] = known.pop("time", None)
    whole = _checked(known, Traverse, extra)
    return msgspec.structs.replace(whole, pins=tuple(pins), landmarks=tuple(landmarks))


def record_of(pin: Pin) -> Record:
    own = {"lat": pin.lat_deg, "lon": pin.lon_deg, "name": pin.name or None}
    own |= {"dwell_s": pin.dwell_s or None, "speed_m_s": pin.speed_m_s, "height_m": pin.height_m}
    return _joined(own | {"time": pin.time}, pin.extra)


def about(traverse: Traverse) -> Record:
    own = {FORMAT_KEY: VERSION, "name": traverse.name or None, "start": traverse.start}
    return _joined(own | {"speed_m_s": traverse.speed_m_s}, traverse.extra)


def cell_of(value: Any) -> str:
    """Return text that `value_of` undoes, and that a spreadsheet does not run."""
    if not isinstance(value, str) or not value.isprintable() or value != value.rstrip():
        return json.dumps(value)
    plain = value[:1] not in "=+-@#'" and value_of(value) == value
    return value if plain else f"'{value}"


def value_of(cell: str) -> Any:
    """A cell is text, unless it is just what JSON would write for something else."""
    if (cell := cell.strip()).startswith("'"):
        return cell[1:]
    if cell in ("TRUE", "FALSE", "True", "False"):  # As spreadsheets and pandas write them.
        return cell[0] == "T"
    try:
        value = json.loads(cell)
    except (ValueError, RecursionError):
        return cell
    finite = not isinstance(value, float) or math.isfinite(value)
    return value if finite and json.dumps(value) == cell else cell


def _joined(own: Record, extra: Record) -> Record:
    def safe(key: str) -> str:
        taken = role_of(key) or key.casefold() in _STRUCTURE or key.startswith(_EXTRA)
        return _EXTRA + key if taken or not key else key

    kept = {key: value for key, value in own.items() if value is not None}
    return kept | {safe(key): value for key, value in extra.items()}


def _serves(role: str, value: Any) -> bool:
    if value is None or value == "" or isinstance(value, dict | list):
        return False
    if role in ("pin", "landmark"):
        return isinstance(value, int) and isinstance(value, bool) == (role == "landmark")
    return role != "time" or not _NO_DATE.fullmatch(tidy(value))


def _value(role: str, key: str, value: Any, mark: str | None) -> Any:
    found = role_of(key)
    assert found is not None
    try:
        if role in ("pin", "landmark", "name"):
            return str(value) if role == "name" else value
        if role == "time":
            return format_time(parse_time(tidy(value)), milliseconds=True).replace(".000Z", "Z")
        if role in ("lat", "lon") and isinstance(value, str):
            amount = angle_deg(value, "ns" if role == "lat" else "ew")[0]
        elif role == "dwell_s" and re.search(r"\d ?[:a-df-z]", str(value), re.I):
            return parse_duration(value) if re.search("[1-9]", value) else 0.0
        elif role == "speed_m_s" and (own := re.fullmatch(r"(.*\d) ?([a-z/]+)", tidy(value))):
            return _number(own[1], mark) * _M_S[own[2].replace("/", "")]
        else:
            amount = _number(value, mark, found[2] if role == "height_m" else None) / (
                found[2] if role == "height_m" and isinstance(value, str) else 1
            )
    except (NumberError, ImmersiveError, KeyError, OverflowError) as error:
        cause = str(error).partition(" Say which")[0].rstrip(".")
        cause = cause if isinstance(error, NumberError) else f"cannot be read: {cause}"
        raise BadTraverseError(f"{key} {str(value)[:40]!r} {cause}") from None
    # The last pin of a route is often given no speed by a zero.
    return None if math.isnan(amount) or (role, amount) == ("speed_m_s", 0) else amount * found[2]


def _number(value: Any, mark: str | None, metres: float | None = None) -> float:
    if isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300:
        return float(value)
    return number(value, mark, metres)


def _checked(fields: Record, kind: Any, extra: Record) -> Any:
    try:
        return msgspec.structs.replace(msgspec.convert(fields, kind), extra=extra)
    except msgspec.ValidationError as error:
        key = str(error).rpartition("$.")[2].rstrip("`")
        hint = ". Places are in degrees, and not a map's metres" if key.endswith("deg") else ""
        raise BadTraverseError(f"{key} {fields.get(key)} is out of range{hint}") from None
