"""The lines and points of a GIS file, as one route."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from msgspec.structs import replace

from immersive.scene.traverse import MAX_PINS, Pin, Traverse, ups_of
from immersive.scene.traverse_files.records import (
    BadTraverseError,
    Record,
    pin_of,
    point_of,
    split,
    traverse_of,
)

# On the Moon, 0.5 m and 10 m. A point lies on a vertex, or beside the line, or else is a landmark.
_ON_RAD, _BESIDE_RAD = 2.9e-7, 5.8e-6
_MOST_SEARCHES = 2e7
_NO_PLACE = {"lat": 0.0, "lon": 0.0}


@contextmanager
def at(place: str) -> Iterator[None]:
    try:
        yield
    except BadTraverseError as error:
        raise BadTraverseError(f"has, {place}: {error}") from None


class Shapes:
    """Lines are joined in the file's order. With none, the points are the route."""

    def __init__(self, mark: str | None = ".") -> None:
        self.about: Record = {}
        self._mark, self._count = mark, 0
        self._lines: list[tuple[list[Pin], Record]] = []
        self._points: list[tuple[Pin, int | None]] = []
        self._landmarks: list[Pin] = []
        self._radii: list[float] = []

    def add_line(self, places: list[Any], record: Record, times: list[Any] | None = None) -> None:
        """A place is a longitude, a latitude and perhaps a height."""
        self._make_room(len(places))
        whens = times if times and len(times) == len(places) else [None] * len(places)
        pairs = zip(places, whens, strict=True)
        if pins := [pin_of(*split(_named(place) | {"time": when})) for place, when in pairs]:
            self._lines.append((pins, record))

    def add_point(self, record: Record, place: Any = None) -> None:
        self._make_room(1)
        known, extra = split(record, self._mark)
        if place is not None:  # It wins, as it is what editors move.
            known |= split(_named(place))[0]
        pin = pin_of(known, extra, self._mark)
        if "lat" not in known or "lon" not in known:
            self._radii.append(float(np.linalg.norm(point_of(extra, self._mark) or 0.0)))
        if known.get("landmark"):
            self._landmarks.append(pin)
        else:
            self._points.append((pin, known.get("pin")))

    def traverse(self) -> Traverse:
        if self._radii and not 100 < 0.95 * max(self._radii) <= min(self._radii):
            raise BadTraverseError(
                "has x, y and z that do not count from the body's centre. Give lat and lon"
            )
        if not self._lines:
            return traverse_of(self.about, [pin for pin, _ in self._points], self._landmarks)
        pins: list[Pin] = []
        alone = len(self._lines) == 1
        for line, record in self._lines:
            if pins and (pins[-1].lat_deg, pins[-1].lon_deg) == (line[0].lat_deg, line[0].lon_deg):
                line[0] = _merged(pins.pop(), line[0])
            if not alone:  # What is said of a leg goes with its first pin.
                known, extra = split(record, self._mark)
                line[0] = _merged(line[0], pin_of(known | _NO_PLACE, extra))
            pins += line
        about = self.about | (self._lines[0][1] if alone else {})
        return traverse_of(about, self._with_points(pins), self._landmarks)

    def _with_points(self, pins: list[Pin]) -> list[Pin]:
        ups, searches, last = ups_of(tuple(pins)), 0, -1
        between: list[tuple[float, Pin]] = []
        for point, index in self._points:
            up = ups_of((point,))[0]
            if index is None or not 0 <= index < len(pins) or abs(ups[index] - up).max() > _ON_RAD:
                if (searches := searches + len(pins)) > _MOST_SEARCHES:
                    raise BadTraverseError("has too many points beside its lines. Keep one kind")
                on = np.flatnonzero(np.linalg.norm(ups - up, axis=1) < _ON_RAD)
                # Where a route passes twice, points come in its order.
                index = int(next(iter(on[on > last]), on[0])) if len(on) else None
            if index is not None:
                pins[index], last = _merged(pins[index], point), index
                continue
            runs = np.diff(ups, axis=0, append=ups[-1:])
            shares = ((up - ups) * runs).sum(axis=1) / ((runs * runs).sum(axis=1) + 1e-300)
            gaps = np.linalg.norm(ups + shares.clip(0, 1)[:, None] * runs - up, axis=1)
            if gaps[leg := int(gaps.argmin())] < _BESIDE_RAD:
                between.append((leg + shares[leg], point))
            else:
                self._landmarks.append(point)
        return [pin for _, pin in sorted([*enumerate(pins), *between], key=lambda pair: pair[0])]

    def _make_room(self, count: int) -> None:
        self._count += count
        if self._count > 3 * MAX_PINS:
            raise BadTraverseError(f"more than the limit of {MAX_PINS:,} pins. Simplify the route")


def _named(place: Any) -> Record:
    if not isinstance(place, list) or len(place) < 2:
        raise BadTraverseError(f"{str(place)[:40]!r} is not a longitude and a latitude")
    return dict(zip(("lon", "lat", "height"), place, strict=False))


def _merged(vertex: Pin, point: Pin) -> Pin:
    return replace(
        vertex,
        name=point.name or vertex.name,
        dwell_s=point.dwell_s or vertex.dwell_s,
        speed_m_s=point.speed_m_s or vertex.speed_m_s,
        time=point.time or vertex.time,
        extra=vertex.extra | point.extra,
    )
