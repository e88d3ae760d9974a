"""The marks that a walker leaves, and those of a model that drives round its circle."""

import math
import random
from functools import cached_property

import numpy as np

from immersive.geometry.body import body_from_local, local_from_az_el
from immersive.geometry.mesh import Model
from immersive.geometry.triples import crossed, dot, mixed, moved, normalised
from immersive.geometry.vectors import Vec3
from immersive.scene.fixtures import ModelSpec
from immersive.scene.skeleton import prop_from_nodes
from immersive.scene.stance import wheels_of
from immersive.terrain.soil_marks import BOOT, CONTACT_M, LARGEST_M, MARK, PITCHES_M, WHEEL, Marks
from immersive.terrain.surface import Surface

PACE_M = 0.6
_BOOT_M = (0.33, 0.15)
_BOOT_DEPTH_M, _TRACK_DEPTH_M = 0.015, 0.012
_STRADDLE_M, _TOE_OUT_RAD = 0.13, math.radians(8.0)
_PIECE_M = 0.33
_SAME_TRACK_M = 0.03
_AIRBORNE_M = 0.05


def boot_print(up_body: Vec3, facing_body: Vec3, side: int, radius_m: float) -> tuple[object, ...]:
    """Return a MARK row beside a place: on the left for a `side` of 1, or -1. No two are alike."""
    chance = random.Random(hash((*up_body, side))).uniform
    forward = normalised(moved(facing_body, up_body, -dot(facing_body, up_body)))
    left, turn_rad = crossed(up_body, forward), side * _TOE_OUT_RAD + chance(-0.1, 0.1)
    aside_m = side * _STRADDLE_M + chance(-0.025, 0.025)
    up = normalised(
        moved(up_body, mixed(left, aside_m, forward, chance(-0.05, 0.05)), 1 / radius_m)
    )
    forward = mixed(forward, math.cos(turn_rad), left, math.sin(turn_rad))
    return (
        up,
        forward,
        *_BOOT_M,
        _BOOT_DEPTH_M * chance(0.65, 1.3),
        0.0,
        0.5,
        BOOT,
        0,
        (0.0, 0.0),
        0.0,
    )


def seated(marks: Marks, surface: Surface, on_dug_ground: bool = True) -> Marks:
    """Give marks the planes of the ground that they meet, and return them."""
    up, forward, radius_m = marks["up"], marks["forward"], surface.body.radius_m
    left = up[:, (1, 2, 0)] * forward[:, (2, 0, 1)] - up[:, (2, 0, 1)] * forward[:, (1, 2, 0)]
    halves_m = np.array((marks["length_m"], marks["width_m"])) / 2
    reaches = halves_m[..., None] / radius_m * (forward, left)
    ups = np.concatenate((up + reaches, up - reaches)).reshape(-1, 3)
    ground_m = surface.untouched_m(ups, CONTACT_M)
    if on_dug_ground and surface.soil.is_dug:
        ground_m = ground_m + surface.soil.dug_m(ups, CONTACT_M)
    ahead_m, behind_m = ground_m.reshape(2, 2, -1)
    marks["slopes"] = ((ahead_m - behind_m) / (2 * halves_m)).T
    # By its ends alone, so that pieces of track meet.
    marks["ground_m"] = (ahead_m[0] + behind_m[0]) / 2
    return marks


class Gait:
    """Puts down one boot after the other, along whatever way it is led."""

    def __init__(self, surface: Surface, up_body: Vec3) -> None:
        self._surface, self._radius_m = surface, surface.body.radius_m
        self._last, self._side = up_body, 1

    def to(
        self, up_body: Vec3, facing_body: Vec3 | None = None, pace_m: float = PACE_M
    ) -> Marks | None:
        """Return the prints of any whole paces toward a place. One may walk backward."""
        rows = []
        while (gap_m := math.dist(up_body, self._last) * self._radius_m) >= pace_m:
            way = normalised(moved(up_body, self._last, -1.0))
            self._last = normalised(mixed(self._last, 1 - pace_m / gap_m, up_body, pace_m / gap_m))
            if facing_body is not None and dot(way, facing_body) < -0.3:
                way = -way[0], -way[1], -way[2]
            self._side = -self._side
            rows.append(boot_print(self._last, way, self._side, self._radius_m))
        return seated(np.array(rows, MARK), self._surface) if rows else None


class Rut:
    """One ring of marks. Its first and its last wheel are `leads_rad` ahead of the model."""

    def __init__(
        self,
        spec: ModelSpec,
        surface: Surface,
        ring_m: float,
        width_m: float | None,
        leads_rad: list[float],
    ) -> None:
        """Without a `width_m`, the marks are those of boots."""
        assert spec.drives is not None
        self.spec, self._drive = spec, spec.drives
        self._surface, self._ring_m, self._width_m = surface, ring_m, width_m
        self.is_of_boots = width_m is None
        self._count = 2 * max(
            round(math.pi * ring_m / (PACE_M if width_m is None else _PIECE_M)), 6
        )
        self._way = 1 if spec.drives.speed_m_s > 0 else -1
        leads = [self._way * lead_rad * self._count / math.tau for lead_rad in leads_rad]
        self._last_wheel, self._first_wheel = min(leads), max(leads)
        self._per_s = abs(spec.drives.speed_m_s) / spec.drives.radius_m * self._count / math.tau

    def between(self, from_s: float, to_s: float) -> bytes:
        """Return the rows that are laid in a stretch of play, oldest first."""
        end = math.ceil(self._first_wheel + self._per_s * to_s)
        start = math.ceil(self._first_wheel + self._per_s * from_s if from_s else self._last_wheel)
        if end <= start:
            return b""
        steps = np.arange(max(start, end - self._count), end)
        return self.ring.take(self._way * steps % self._count).tobytes()

    @cached_property
    def ring(self) -> Marks:
        """As the model itself, they are seated on the untouched ground."""
        return seated(self._unseated(self._surface.body.radius_m), self._surface, False)

    def _unseated(self, body_m: float) -> Marks:
        spec, ring_m, count = self.spec, self._ring_m, self._count
        axes, left = body_from_local(*spec.at), 1 if self._drive.turns == "left" else -1
        up, forward = axes[:, 2], axes @ local_from_az_el(spec.heading_deg, 0.0)
        inward, turns = left * np.cross(up, forward), np.arange(count) * math.tau / count
        sin, cos = np.sin(turns)[:, None], np.cos(turns)[:, None]
        offsets_m = ring_m * sin * forward + (self._drive.radius_m - ring_m * cos) * inward
        ups, ways = up + offsets_m / body_m, cos * forward + sin * inward
        ups /= np.linalg.norm(ups, axis=1, keepdims=True)
        ways -= ups * (ups * ways).sum(axis=1, keepdims=True)
        if self._width_m is None:
            steps = enumerate(zip(ups.tolist(), ways.tolist(), strict=True))
            rows = [boot_print(at, way, n % 2 * 2 - 1, body_m) for n, (at, way) in steps]
            return np.array(rows, MARK)
        marks = np.zeros(count, MARK)
        marks["up"], marks["forward"], marks["kind"] = ups, ways, WHEEL
        marks["length_m"], marks["width_m"] = math.tau * ring_m / count, self._width_m
        marks["bends"], marks["phase"] = left / ring_m, turns * ring_m / PITCHES_M[WHEEL] % 1.0
        # Soil is softer in some places.
        soft = np.random.default_rng(count).uniform(0.55, 1.45, count)
        marks["depth_m"] = _TRACK_DEPTH_M * (soft + np.roll(soft, 1)) / 2
        return marks


def ruts_of(spec: ModelSpec, model: Model, surface: Surface) -> list[Rut]:
    """Return the rings that a model's wheels make, or a crew member's boots."""
    drive = spec.drives
    if drive is None or not drive.speed_m_s or spec.height_m > _AIRBORNE_M:
        return []
    if spec.name == "suit":
        return [Rut(spec, surface, drive.radius_m, None, [0.0])]
    rings: dict[float, tuple[float, list[float]]] = {}
    for name, (x_m, y_m, _) in wheels_of(model).items():
        out_m = drive.radius_m + (x_m if drive.turns == "left" else -x_m) * spec.scale
        own_m = math.hypot(out_m, y_m * spec.scale)
        ring_m = next((each for each in rings if abs(each - own_m) < _SAME_TRACK_M), own_m)
        width_m = min(tyre_m(model, name) * spec.scale, LARGEST_M)
        if width_m > 0.01 and ring_m > max(
            width_m, 0.5
        ):  # Or else the wheel only turns on the spot.
            rings.setdefault(ring_m, (width_m, []))[1].append(math.atan2(y_m * spec.scale, out_m))
    return [Rut(spec, surface, ring_m, *ring) for ring_m, ring in rings.items()]


def tyre_m(model: Model, name: str) -> float:
    """Return the width of a wheel, with all that turns with it, where it nears the ground."""
    turning, points_m = set(), [np.zeros((0, 3))]
    for index, (node, pose) in enumerate(zip(model.nodes, prop_from_nodes(model, ()), strict=True)):
        if node.name == name or node.parent in turning:
            turning.add(index)
            points_m += [
                mesh.positions_m @ pose[:3, :3].T + pose[:3, 3] for mesh in node.meshes[:1]
            ]
    x_m, _, z_m = np.concatenate(points_m).T
    return float(np.ptp(x_m[z_m <= z_m.min() + 0.03 * np.ptp(z_m)])) if len(x_m) else 0.0
