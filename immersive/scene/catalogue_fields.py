"""Which of a catalogue's columns holds what, and in which unit."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from msgspec.structs import asdict

from immersive.scene.catalogue_spec import FORMAT_KEY, Fields

METRES = {"mm": 1e-3, "cm": 1e-2, "m": 1.0, "km": 1e3, "ft": 0.3048}
_SPELLINGS = {
    "mm": "mm millimeters millimetres",
    "cm": "cm centimeters centimetres",
    "m": "m meter meters metre metres",
    "km": "km kilometers kilometres",
    "ft": "ft feet",
    "px": "px pixels",
    "deg": "deg degree degrees dd",
    "rad": "rad radians",
    "%": "percent pct",
}
UNITS = {word: unit for unit, words in _SPELLINGS.items() for word in words.split()}

# The likeliest first. "circimg" is from the columns of Robbins's lunar crater database.
_GUESSES = {
    "lat": "lat latitude latn latituden centerlat centrelat centerlatitude centrelatitude "
    "latcircimg",
    "lon": "lon longitude long lng lone longitudee eastlongitude centerlon centrelon "
    "centerlongitude centrelongitude loncircimg lonw longitudew westlongitude",
    "x": "x easting east xcoord",
    "y": "y northing north ycoord",
    "diameter": "diameter diam dia diamcircimg craterdiameter rockdiameter boulderdiameter d size",
    "radius": "radius",
    "type": "type objecttype featuretype class category kind",
    "kind": "kind lithology rocktype",
    "heading": "heading azimuth",
    "tilt": "tilt",
    "roll": "roll",
    "burial": "burial",
    "age": "age",
    "depth": "depth",
}
# Elsewhere these words mean other things, so only our own exports are searched for them.
_OURS = ("id", "shape", "stretch_x", "stretch_y", "stretch_z")


class CatalogueError(Exception):
    """What is wrong and how to mend it, worded to follow the catalogue's name."""


@lru_cache(maxsize=1024)
def name_and_unit(header: str) -> tuple[str, str | None]:
    """Return ("diam", "km") for "Diam_km", "diam (km)", "diamKm" or "DIAM [KM]"."""
    text = unicodedata.normalize("NFKC", header[:200]).replace("%", " pct")
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", text).casefold())
    unit = UNITS.get(words[-1]) if len(words) > 1 else None
    while unit and len(words) > 1 and UNITS.get(words[-1]) == unit:  # Twice, in "height_m (m)".
        words.pop()
    name = "".join(word for word in words if word != "in")
    return name, unit or ("km" if name == "diamcircimg" else None)


def is_header(cells: Iterable[str], fields: Fields) -> bool:
    """Say whether a row names at least two of the columns that a catalogue must have."""
    names = {name_and_unit(cell)[0] for cell in cells}
    given = asdict(fields)
    wanted = (
        [name_and_unit(given[role])[0]] if given[role] else _GUESSES[role].split()
        for role in ("lat", "lon", "x", "y", "diameter", "radius")
    )
    return sum(not names.isdisjoint(guesses) for guesses in wanted) >= 2


def match_columns(headers: list[str], fields: Fields) -> dict[str, int]:
    """Return the column of each value that the catalogue has."""
    given, found = asdict(fields), {}
    for role, name in given.items():
        if name:
            columns = [n for n, header in enumerate(headers) if header.strip() == name.strip()]
            columns = columns or _named(headers, name_and_unit(name), whole=True)
            if not columns:
                raise CatalogueError(
                    f"has no column {name!r}, which `fields.{role}` names. {listing(headers)}"
                )
            found[role] = _only(columns, headers, role)
    taken = set(found.values())
    free = ["" if n in taken else header for n, header in enumerate(headers)]
    guesses = dict(_GUESSES)
    if _named(free, name_and_unit(FORMAT_KEY)):
        guesses |= {role: name_and_unit(role)[0] for role in (FORMAT_KEY, *_OURS)}
    # A name that was given outranks a guess at the same thing by another name.
    for ours, rivals in (("x", ("lat", "lon")), ("radius", ("diameter",))):
        if ours in found:
            guesses = {role: names for role, names in guesses.items() if role not in rivals}
    for role, names in guesses.items():
        spare = (role in ("x", "y") and "lat" in found) or (
            role == "radius" and "diameter" in found
        )
        if given.get(role) is None and not spare:
            for name in names.split():
                if columns := _named(free, (name, None)):
                    found[role] = _only(columns, headers, role)
                    break
    return found


def listing(headers: list[str]) -> str:
    names = [repr(header[:40]) for header in headers if header.strip()]
    return f"Its columns are {', '.join(names[:30]) or 'unnamed'}{', ...' * (len(names) > 30)}."


def _named(headers: list[str], wanted: tuple[str, str | None], whole: bool = False) -> list[int]:
    def matching(texts: Iterable[str]) -> list[int]:
        parsed = enumerate(map(name_and_unit, texts))
        return [n for n, (name, unit) in parsed if name == wanted[0] and wanted[1] in (None, unit)]

    # In JSON, "position.lat" is a latitude, but "scale.x" is no position.
    leaves = (
        re.sub(r"(?i)^(properties|attributes|position|location|cent(er|re)|coord\w*)\.", "", header)
        for header in headers
    )
    return matching(headers) or ([] if whole else matching(leaves))


def _only(columns: list[int], headers: list[str], role: str) -> int:
    if len(columns) > 1:
        first, second = (headers[n] for n in columns[:2])
        fix = "Rename one" if first == second else f'Choose one: fields.{role} = "{first}"'
        raise CatalogueError(f"has two columns for {role}, {first!r} and {second!r}. {fix}.")
    return columns[0]
