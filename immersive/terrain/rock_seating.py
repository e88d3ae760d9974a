"""How a rock lies in the ground: on the plane through three points of its footprint."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.vectors import Array, Vec3
from immersive.terrain.compiled import kernel
from immersive.terrain.hashing import scramble, share
from immersive.terrain.rock_cells import cell_keys, cells_across
from immersive.terrain.rock_net import net
from immersive.terrain.rock_rows import MIN_DIAMETER_M, ROCK, SITE, Rocks, Sites, octave_of
from immersive.terrain.rock_shapes import Shape, outline_points, shapes_of_kinds
from immersive.terrain.rock_spec import RockSpec
from immersive.terrain.surface import Surface

_FOOT_DIAMETERS = 0.3
# Relief much smaller than a rock does not move it. In an octave's smallest diameters.
_SPACING_DIAMETERS = 0.25
_SIN_60 = math.sqrt(0.75)
Quaternion = tuple[float, float, float, float]


class Seating:
    def __init__(self, surface: Surface, spec: RockSpec, shapes: tuple[Shape, ...]) -> None:
        self._surface, self._radius_m = surface, float(surface.body.radius_m)
        self._hulls = np.array([_hull(shape) for shape in shapes])
        self._burial = np.array(spec.burial, np.float64)
        shares = np.cumsum([kind.share for kind in spec.kinds], dtype=np.float64)
        self._kinds = np.array(
            [
                (total / shares[-1], among.start, len(among))
                for total, among in zip(shares, shapes_of_kinds(spec), strict=True)
            ]
        )

    def seat_cell(self, sites: Sites, octave: int) -> Rocks:
        """Seat rocks of one octave that lie close together. Traits left to chance are filled in."""
        if not len(sites):
            return np.empty(0, ROCK)
        _fill_traits(sites, self._kinds, self._burial)
        level, feet_m, centres_m = self._level(sites, octave)
        rocks = _seat(level, feet_m, self._hulls, self._radius_m)
        if centres_m is not None:
            rocks["centre_body_m"] += centres_m
        return rocks

    def seat(self, sites: Sites) -> Rocks:
        rocks = np.zeros(len(sites), ROCK)
        for octave, members in self._clusters(sites):
            rocks[members] = self.seat_cell(sites[members], octave)
        return rocks

    def sites(self, rocks: Rocks) -> Sites:
        """Return the sites that seat as these rocks."""
        sites = np.zeros(len(rocks), SITE)
        for name in ("id", "stretch", "diameter_m", "shape", "kind"):
            sites[name] = rocks[name]
        sites["up_body"] = self._places(rocks)
        for octave, members in self._clusters(sites):
            some, lying = sites[members], rocks[members]
            level, feet_m, centres_m = self._level(some, octave)
            lying["centre_body_m"] -= 0.0 if centres_m is None else centres_m
            _unseat(lying, feet_m, self._hulls, self._radius_m, level)
            level["up_body"] = some["up_body"]
            sites[members] = level
        return sites

    def _places(self, rocks: Rocks) -> Array:
        centres_m = rocks["centre_body_m"]
        return centres_m / np.linalg.norm(centres_m, axis=1, keepdims=True)

    def _level(self, sites: Sites, octave: int) -> tuple[Sites, Array, Array | None]:
        """Return the sites as on spheres, their feet's heights, and any centres but the body's."""
        feet = rock_feet(sites, self._radius_m)
        return sites, self._surface.heights_near_m(feet, seat_spacing_m(octave)), None

    def _clusters(self, sites: Sites) -> Iterator[tuple[int, NDArray[np.intp]]]:
        octaves = octave_of(sites["diameter_m"])
        for octave in np.unique(octaves).tolist():
            members = np.flatnonzero(octaves == octave)
            keys = cell_keys(sites["up_body"][members], cells_across(octave, self._radius_m))
            order = np.argsort(keys, kind="stable")
            for cluster in np.split(members[order], np.flatnonzero(np.diff(keys[order])) + 1):
                yield octave, cluster


def seat_spacing_m(octave: int) -> float:
    return _SPACING_DIAMETERS * MIN_DIAMETER_M * 2.0**octave


def _hull(shape: Shape) -> Array:
    """Return a shape's outermost points in 42 directions, as (3, 42)."""
    points = outline_points(shape).astype(np.float64)
    return np.ascontiguousarray(points[(net(1)[0] @ points.T).argmax(axis=1)].T)


@kernel
def _fill_traits(sites: Sites, kinds: Array, burial: Array) -> None:
    least, usual, most = burial[0], burial[1], burial[2]
    for site in sites:
        looks = scramble(np.uint64(site["id"]))
        turns = scramble(looks)
        lie = scramble(turns)
        squash = scramble(lie)
        if site["kind"] < 0:
            site["kind"] = 0
            while share(looks, 0) > kinds[site["kind"], 0]:
                site["kind"] += 1
        if site["shape"] < 0:
            site["shape"] = int(kinds[site["kind"], 1] + share(looks, 1) * kinds[site["kind"], 2])
        if math.isnan(site["heading_deg"]):
            site["heading_deg"] = 360.0 * share(turns, 0)
        # Most lie nearly flat, on either side; a few stand on edge.
        tilt, roll = 2 * share(turns, 1) - 1, 2 * share(turns, 2) - 1
        if math.isnan(site["tilt_deg"]):
            site["tilt_deg"] = 14.0 * tilt + 26.0 * tilt**9
        if math.isnan(site["roll_deg"]):
            site["roll_deg"] = 18.0 * roll + 50.0 * roll**9 + (180.0 if share(lie, 0) < 0.5 else 0)
        if math.isnan(site["burial"]):  # A triangular distribution.
            rank = share(lie, 1) * (most - least)
            if rank < usual - least:
                site["burial"] = least + math.sqrt(rank * (usual - least))
            else:
                site["burial"] = most - math.sqrt((most - least - rank) * (most - usual))
        if math.isnan(site["stretch"][0]):
            site["stretch"][0] = 1.0
            site["stretch"][1] = 1.0 - 0.25 * share(squash, 0) ** 2
            site["stretch"][2] = 1.0 - 0.25 * share(squash, 1) ** 2


@kernel
def _turn(axis: int, angle: float) -> Quaternion:
    sine = math.sin(angle / 2)
    return sine * (axis == 0), sine * (axis == 1), sine * (axis == 2), math.cos(angle / 2)


@kernel
def _product(a: Quaternion, b: Quaternion) -> Quaternion:
    return (
        a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1],
        a[3] * b[1] + a[1] * b[3] + a[2] * b[0] - a[0] * b[2],
        a[3] * b[2] + a[2] * b[3] + a[0] * b[1] - a[1] * b[0],
        a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2],
    )


@kernel
def _east(up: Array) -> tuple[float, float]:
    across = math.sqrt(up[0] ** 2 + up[1] ** 2)
    return (-up[1] / across, up[0] / across) if across > 0.0 else (0.0, 1.0)


@kernel
def rock_feet(sites: Sites, radius_m: float) -> Array:
    """Return three directions for each rock: to its north, south-east and south-west."""
    out = np.empty((3 * len(sites), 3))
    for n in range(len(sites)):
        up, reach = sites[n]["up_body"], _FOOT_DIAMETERS * sites[n]["diameter_m"] / radius_m
        ex, ey = _east(up)
        east, north = (ex, ey, 0.0), (-up[2] * ey, up[2] * ex, up[0] * ey - up[1] * ex)
        scale = 1.0 / math.sqrt(1.0 + reach * reach)
        for foot, (x, y) in enumerate(((0.0, 1.0), (_SIN_60, -0.5), (-_SIN_60, -0.5))):
            for i in range(3):
                out[3 * n + foot, i] = scale * (up[i] + reach * (x * east[i] + y * north[i]))
    return out


@kernel
def _ground(up: Array, diameter_m: float, feet_m: Array) -> tuple[float, float, Quaternion]:
    """Return the height of the plane under a rock, its slope's cosine, and body_from_ground."""
    mean_m = (feet_m[0] + feet_m[1] + feet_m[2]) / 3
    eastward = (feet_m[1] - feet_m[2]) / (2 * _SIN_60 * _FOOT_DIAMETERS * diameter_m)
    northward = (feet_m[0] - mean_m) / (_FOOT_DIAMETERS * diameter_m)
    cosine = 1.0 / math.sqrt(1.0 + eastward**2 + northward**2)
    half = math.sqrt((1.0 + cosine) / 2)
    lean = (northward * cosine / (2 * half), -eastward * cosine / (2 * half), 0.0, half)
    ex, ey = _east(up)
    colatitude = math.atan2(up[0] * ey - up[1] * ex, up[2])
    body_from_local = _product(_turn(2, math.atan2(ey, ex)), _turn(0, colatitude))
    return mean_m, cosine, _product(body_from_local, lean)


@kernel
def _up_in_rock(ground_from_rock: Quaternion) -> Vec3:
    x, y, z, w = ground_from_rock
    return 2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)


@kernel
def _extent(hull: Array, stretch: Array, up: Vec3) -> tuple[float, float]:
    x, y, z = up[0] * stretch[0], up[1] * stretch[1], up[2] * stretch[2]
    low, high = 1.0, -1.0
    for n in range(hull.shape[1]):
        height = x * hull[0, n] + y * hull[1, n] + z * hull[2, n]
        low, high = min(low, height), max(high, height)
    return low, high


@kernel
def _seat(sites: Sites, feet_m: Array, hulls: Array, radius_m: float) -> Rocks:
    rocks = np.zeros(len(sites), ROCK)
    for n in range(len(sites)):
        site, rock = sites[n], rocks[n]
        diameter_m = np.float64(site["diameter_m"])
        height_m, cosine, body_from_ground = _ground(site["up_body"], diameter_m, feet_m[3 * n :])
        ground_from_rock = _product(
            _turn(2, math.radians(90.0 - site["heading_deg"])),
            _product(
                _turn(1, math.radians(-site["tilt_deg"])), _turn(0, math.radians(site["roll_deg"]))
            ),
        )
        low, high = _extent(hulls[site["shape"]], site["stretch"], _up_in_rock(ground_from_rock))
        ground_m = diameter_m * (low + site["burial"] * (high - low)) / cosine
        for i in range(3):
            rock["centre_body_m"][i] = site["up_body"][i] * (radius_m + height_m - ground_m)
            rock["stretch"][i], rock["up_body"][i] = site["stretch"][i], site["up_body"][i]
        for i, part in enumerate(_product(body_from_ground, ground_from_rock)):
            rock["body_from_rock"][i] = part
        rock["id"], rock["shape"], rock["kind"] = site["id"], site["shape"], site["kind"]
        rock["diameter_m"], rock["ground_m"] = diameter_m, ground_m
    return rocks


@kernel
def _unseat(rocks: Rocks, feet_m: Array, hulls: Array, radius_m: float, sites: Sites) -> None:
    for n in range(len(sites)):
        site, rock = sites[n], rocks[n]
        diameter_m = np.float64(site["diameter_m"])
        height_m, cosine, (x, y, z, w) = _ground(site["up_body"], diameter_m, feet_m[3 * n :])
        q, centre_m = rock["body_from_rock"], rock["centre_body_m"]
        turn = _product((-x, -y, -z, w), (q[0] * 1.0, q[1] * 1.0, q[2] * 1.0, q[3] * 1.0))
        x, y, z, w = turn
        # Half-angle sums and differences stay exact when the long axis stands upright.
        both, apart = math.atan2(z + x, w - y), math.atan2(z - x, w + y)
        tilt = 2 * math.atan2(math.hypot(w - y, z + x), math.hypot(w + y, z - x))
        site["heading_deg"] = (90.0 - math.degrees(both + apart)) % 360.0
        site["tilt_deg"] = math.degrees(tilt) - 90.0
        site["roll_deg"] = (math.degrees(both - apart) + 180.0) % 360.0 - 180.0
        low, high = _extent(hulls[site["shape"]], site["stretch"], _up_in_rock(turn))
        ground_m = radius_m + height_m
        ground_m -= math.sqrt(centre_m[0] ** 2 + centre_m[1] ** 2 + centre_m[2] ** 2)
        site["burial"] = (ground_m * cosine / diameter_m - low) / (high - low)
