"""The rocks in range: one group for each octave of diameter, made by workers as the focus moves."""

import math
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.mesh import MeshMaterial
from immersive.geometry.vectors import Array, Vec3, unit, vec3
from immersive.render.focus import Focus
from immersive.render.gl.resources import Resources
from immersive.render.objects.instances import EMPTY, Group, Instances
from immersive.render.objects.layout import FIRST_ROCK_LABEL, INSTANCE, PLACED_GROUP, Flag
from immersive.render.objects.meshes import Meshes
from immersive.terrain.compiled import kernel
from immersive.terrain.rock_edits import NO_EDITS, RockEdits
from immersive.terrain.rock_rows import MIN_DIAMETER_M, Rocks
from immersive.terrain.rocks import Cell, RockField
from immersive.terrain.small_body.rocks import ShapeRocks
from immersive.terrain.soil import PEBBLE_M
from immersive.terrain.turns import wait_for_turn, worker_pool

# An octave that would hold more than this by its law is held less far.
_OCTAVE_ROCKS = 60_000
# A group's centre snaps to a lattice whose step is this share of its reach.
_STEP_REACH = 0.125
_PLACED_STEP_M = 64.0
_FLAGS = int(Flag.SEEN | Flag.CASTS | Flag.ROCK)
_PEBBLE = int(Flag.PEBBLE)


@dataclass
class _Octave:
    index: int
    reach_m: float
    place: tuple[int, int, int] | None = None
    cells: dict[Cell, Rocks] = field(default_factory=dict)
    job: "Future[tuple[Group, dict[Cell, Rocks]]] | None" = None


class RockStream:
    """`reach_diameters` is how far an octave is held, in its smallest diameters."""

    def __init__(
        self,
        owner: Resources,
        rocks: RockField,
        meshes: Meshes,
        instances: Instances,
        reach_diameters: float,
    ) -> None:
        self._field, self._instances = rocks, instances
        self._radius_m = rocks.surface.body.radius_m
        self._on_shape = isinstance(rocks, ShapeRocks)
        self._pool = worker_pool("rocks", most=3)
        owner.callback(self._pool.shutdown, cancel_futures=True)
        self._edits, self._in_order = NO_EDITS, False
        self._placed_at: tuple[int, int, int] | None = (0, 0, 0)
        self._octaves: list[_Octave] = []
        self._bare = rocks.surface.detail is None
        if self._bare:
            return
        exponent = rocks.spec.power_law()[1]
        for index in rocks.octaves:
            smallest_m = MIN_DIAMETER_M * 2.0**index
            per_m2 = rocks.per_m2(index) / (1 - 2.0**-exponent)
            room_m = math.sqrt(_OCTAVE_ROCKS / (math.pi * per_m2 + 1e-30))
            self._octaves.append(_Octave(index, min(reach_diameters * smallest_m, room_m)))
        self._lods = np.array([meshes.lod_of(shape) for shape in rocks.shapes], np.uint32)
        stones = [MeshMaterial(k.name, k.albedo, k.gloss, k.roughness) for k in rocks.spec.kinds]
        self._materials = np.array([meshes.material_of(stone) for stone in stones], np.uint32)

    @property
    def count(self) -> int:
        return sum(self._instances.count(index) for index in range(PLACED_GROUP + 1))

    @property
    def uploads(self) -> int:
        return sum(self._instances.writes[: PLACED_GROUP + 1])

    @property
    def busy(self) -> bool:
        return any(octave.job is not None for octave in self._octaves)

    def wait(self) -> None:
        """Wait until some group is ready."""
        jobs = [octave.job for octave in self._octaves if octave.job is not None]
        wait(jobs, return_when=FIRST_COMPLETED)

    def start_afresh(self) -> None:
        """From now on, give each group an order and an anchor that the route has no part in."""
        self._placed_at = None
        if not self._in_order:
            self._in_order = True
            for octave in self._octaves:
                octave.place = None if octave.place is None else (1 << 60, 0, 0)

    def take_in(self) -> None:
        """Upload one finished group."""
        for octave in self._octaves:
            if octave.job is not None and octave.job.done():
                (group, octave.cells), octave.job = octave.job.result(), None
                self._instances.replace(octave.index, group)
                return

    def update(self, focus: Focus, edits: RockEdits) -> bool:
        """Start what is missing, and say if `edits` are new."""
        if self._bare:
            return False
        x, y, z = centre_m = vec3(
            focus.up_body * (self._radius_m + focus.ground_m * self._on_shape)
        )
        edited = self._edit(edits, centre_m)
        for octave in self._octaves:
            per_m = 1 / (_STEP_REACH * octave.reach_m)
            place = round(x * per_m), round(y * per_m), round(z * per_m)
            wanted = place if focus.distance_m < octave.reach_m else None
            if wanted != octave.place and octave.job is None:
                octave.place = wanted
                octave.job = self._pool.submit(self._gather, octave, edits)
        return edited

    def _edit(self, edits: RockEdits, centre_m: Vec3) -> bool:
        old, self._edits = self._edits, edits
        if edits is old and not edits.placed:
            return False
        changed = edits is not old and edits != old
        if changed and (touched := list(set(edits.removed) ^ set(old.removed))):
            for octave in self._octaves:
                if octave.job is not None:
                    octave.cells, octave.job = octave.job.result()[1], None
                elif not any(np.isin(part["id"], touched).any() for part in octave.cells.values()):
                    continue
                self._instances.replace(octave.index, self._group(octave, octave.cells, edits))
        x, y, z = (round(part / _PLACED_STEP_M) for part in centre_m)
        if changed or (x, y, z) != self._placed_at:
            self._placed_at, rocks = (x, y, z), self._field.placed(edits)
            anchor_m = np.array(centre_m)
            if len(rocks):
                away_m = np.linalg.norm(rocks["centre_body_m"] - anchor_m, axis=1)
                anchor_m = rocks["centre_body_m"][away_m.argmin()]
            rows = self._rows(rocks, anchor_m, PLACED_GROUP)
            self._instances.replace(PLACED_GROUP, Group(rows, anchor_m, len(rows)))
        return changed

    def _gather(self, octave: _Octave, edits: RockEdits) -> tuple[Group, dict[Cell, Rocks]]:
        if octave.place is None:
            return EMPTY, {}
        wait_for_turn()
        centre_m = np.array(octave.place) * _STEP_REACH * octave.reach_m
        if not self._on_shape:
            centre_m = unit(centre_m if centre_m.any() else (0, 0, 1)) * self._radius_m
        wanted = self._field.cells_round(octave.index, centre_m, octave.reach_m)
        cells = {cell: octave.cells[cell] for cell in wanted if cell in octave.cells}
        kept = sum(map(len, cells.values()))
        for cell in wanted:
            if cell not in cells:
                wait_for_turn()
                cells[cell] = self._field.cell(cell)
        if self._in_order:
            cells, kept = {cell: cells[cell] for cell in wanted}, 0
        wait_for_turn()
        return self._group(octave, cells, edits, kept), cells

    def _group(
        self, octave: _Octave, cells: dict[Cell, Rocks], edits: RockEdits, kept: int = 0
    ) -> Group:
        parts = [rocks for rocks in cells.values() if len(rocks)]
        if not parts:
            return EMPTY
        # Joined as bytes: numpy would copy records field by field, holding the interpreter.
        rocks = np.concatenate([part.view(np.uint8) for part in parts]).view(parts[0].dtype)
        anchor_m = rocks["centre_body_m"][0].copy()
        if edits.removed:
            stays = ~np.isin(rocks["id"], edits.removed)
            rocks, kept = rocks[stays], int(stays[:kept].sum())
        return Group(self._rows(rocks, anchor_m, octave.index), anchor_m, kept)

    def _rows(self, rocks: Rocks, anchor_m: Array, group: int) -> NDArray[Any]:
        rows = np.empty(len(rocks), INSTANCE)
        _fill(rocks, np.array(anchor_m), group, self._lods, self._materials, rows)
        if self._on_shape:
            wait_for_turn()
            rows["ground_m"] = _packed_grounds(rocks)
        return rows


def _packed_grounds(rocks: Rocks) -> NDArray[np.float32]:
    """Return the bits that `rock_ground` in skin.glsl reads."""
    ups = rocks["up_body"] / np.abs(rocks["up_body"]).sum(axis=1, keepdims=True)
    below = np.copysign(1 - np.abs(ups[:, 1::-1]), ups[:, :2])
    words = np.empty((len(rocks), 4), np.int8)
    words[:, :2] = np.rint(127 * np.where(ups[:, 2:] < 0, below, ups[:, :2]))
    # Some cards flush a float that is this near zero, bits and all.
    ground_m = np.where(np.abs(rocks["ground_m"]) < 1e-4, 1e-4, rocks["ground_m"])
    words[:, 2:] = ground_m.astype(np.float16)[:, None].view(np.int8)
    return words.view(np.float32)[:, 0]


@kernel
def _fill(
    rocks: Rocks,
    anchor_m: Array,
    group: int,
    lods: NDArray[np.uint32],
    materials: NDArray[np.uint32],
    rows: NDArray[Any],
) -> None:
    for n in range(len(rocks)):
        rock, row = rocks[n], rows[n]
        x, y, z, w = rock["body_from_rock"]
        turn = (
            (1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)),
            (2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)),
            (2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)),
        )
        pose = row["anchor_from_mesh"]
        for i in range(3):
            for j in range(3):
                pose[i, j] = turn[i][j] * rock["stretch"][j] * rock["diameter_m"]
            pose[i, 3] = rock["centre_body_m"][i] - anchor_m[i]
        row["lod"], row["material"] = lods[rock["shape"]], materials[rock["kind"]]
        row["label"] = FIRST_ROCK_LABEL + rock["id"] % (2**32 - FIRST_ROCK_LABEL)
        row["flags"], row["group"], row["ground_m"] = _FLAGS, group, rock["ground_m"]
        if rock["diameter_m"] < PEBBLE_M:
            row["flags"] |= _PEBBLE
