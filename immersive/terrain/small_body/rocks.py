"""A small body's rocks. Cells are the cubes of a lattice; laws and seats are as on the Moon.

A site's `up_body` is here its point on the figure, over the datum's radius.
"""

from functools import cached_property

import numpy as np

from immersive.geometry.vectors import Array
from immersive.terrain.compiled import kernel
from immersive.terrain.hashing import scramble, share, stream_for
from immersive.terrain.rock_cells import CELL_DIAMETERS, Cell, Law, diameter_of_m, rocks_per_m2
from immersive.terrain.rock_rows import (
    FIRST_INVENTED_ID,
    MIN_DIAMETER_M,
    RockList,
    Rocks,
    Sites,
    blank_sites,
)
from immersive.terrain.rock_seating import Seating, rock_feet, seat_spacing_m
from immersive.terrain.rock_spec import RockSpec
from immersive.terrain.rocks import RockField
from immersive.terrain.small_body.scatter import points_in_cube
from immersive.terrain.small_body.surface import ShapeSurface
from immersive.terrain.small_body.tree import Floats, Tree, Triangles, nearest_points

_STREAM = 103
_HALF_DIAGONAL = 0.867
_FINEST_SIDE_M = CELL_DIAMETERS / 2 * MIN_DIAMETER_M


class ShapeRocks(RockField):
    """A Cell's `face`, `i` and `j` count cubes along x, y and z."""

    surface: ShapeSurface

    def __init__(self, surface: ShapeSurface, spec: RockSpec, listed: RockList | None) -> None:
        super().__init__(surface, spec, listed)
        self._cubes: dict[Cell, Sites] = {}
        for octave, (_, sites) in self._listed.items():
            sites["up_body"] = self._site_place(sites["up_body"])
            cubes = np.floor(sites["up_body"] * self._radius_m / _side_m(octave)).astype(np.int64)
            cubes, homes = np.unique(cubes, axis=0, return_inverse=True)
            order = np.argsort(homes, kind="stable")
            parts = np.split(sites[order], np.flatnonzero(np.diff(homes[order])) + 1)
            self._cubes |= zip((Cell(octave, *cube) for cube in cubes.tolist()), parts, strict=True)

    @cached_property
    def seating(self) -> Seating:
        return _ShapeSeating(self.surface, self.spec, self.shapes)

    def cells_near(self, octave: int, up_body: Array, reach_m: float) -> list[Cell]:
        # Directions that are so far apart on the datum are farther apart on a long body's ends.
        stretch = self.surface.figure.reach_m / self._radius_m
        return self.cells_round(octave, self.surface.figure_points_m(up_body), stretch**2 * reach_m)

    def cells_round(self, octave: int, point_body_m: Array, reach_m: float) -> list[Cell]:
        if octave not in self._invented and octave not in self._listed:
            return []
        figure, side_m = self.surface.figure, _side_m(octave)
        centre_m, (low_m, high_m) = (
            figure.feet(point_body_m)[0][0],
            figure.tree.boxes_m[1].reshape(2, 3),
        )
        low = np.floor(np.maximum(centre_m - reach_m, low_m) / side_m).astype(np.int64)
        high = np.floor(np.minimum(centre_m + reach_m, high_m) / side_m).astype(np.int64)
        # Cubes are halved from a size at which there are few, so empty space costs little.
        shift = max(int(np.max(high - low)).bit_length() - 2, 0)
        spans = (np.arange(a, b + 1) for a, b in zip(low >> shift, high >> shift, strict=True))
        cubes = np.stack(np.meshgrid(*spans), axis=-1).reshape(-1, 3)
        while True:
            size_m = side_m * 2**shift
            gaps_m = np.maximum(np.abs((cubes + 0.5) * size_m - centre_m) - size_m / 2, 0.0)
            cubes = cubes[np.linalg.norm(gaps_m, axis=1) <= reach_m]
            middles_m = (cubes + 0.5) * size_m
            off_m = np.linalg.norm(nearest_points(figure.tree, middles_m) - middles_m, axis=1)
            cubes = cubes[off_m <= _HALF_DIAGONAL * size_m]
            if not shift:
                return [Cell(octave, *cube) for cube in cubes.tolist()]
            shift, cubes = (
                shift - 1,
                (2 * cubes[:, None] + np.argwhere(np.ones((2, 2, 2)))).reshape(-1, 3),
            )

    def sites(self, cell: Cell) -> Sites:
        sites = self._invent(cell) if cell.octave in self._invented else blank_sites(0)
        return (
            np.concatenate((sites, self._cubes[cell]), dtype=sites.dtype)
            if cell in self._cubes
            else sites
        )

    def _site_place(self, up_body: Array) -> Array:
        return self.surface.figure_points_m(up_body) / self._radius_m

    def _invent(self, cell: Cell) -> Sites:
        rows = _scatter(*self.surface.figure.tree, *cell, self.surface.seed, self._law)
        rows = rows[
            (rows[:, 4] >= self._law.min_diameter_m) & (rows[:, 4] <= self._law.max_diameter_m)
        ]
        sites = blank_sites(len(rows))
        sites["id"] = FIRST_INVENTED_ID + rows[:, 3].astype(np.int64)
        sites["up_body"], sites["diameter_m"] = rows[:, :3] / self._radius_m, rows[:, 4]
        return self._unlisted(sites)


class _ShapeSeating(Seating):
    """Each rock is seated as on a sphere of its own, which touches the figure under it."""

    _surface: ShapeSurface

    def _places(self, rocks: Rocks) -> Array:
        return self._surface.figure.feet(rocks["centre_body_m"])[0] / self._radius_m

    def _level(self, sites: Sites, octave: int) -> tuple[Sites, Array, Array | None]:
        figure, radius_m, level = self._surface.figure, self._radius_m, sites.copy()
        feet_m, level["up_body"] = figure.feet(sites["up_body"] * radius_m)
        centres_m = feet_m - radius_m * level["up_body"]
        points_m = centres_m.repeat(3, axis=0) + radius_m * rock_feet(level, radius_m)
        # Under a rock much smaller than a facet, the figure is flat.
        rises_m = np.zeros(len(points_m))
        if 8 * seat_spacing_m(octave) > self._surface.resolution_m / 16:
            under_m, normals = figure.feet(points_m)
            points_m, rises_m = under_m, np.einsum("ij,ij->i", under_m - points_m, normals)
        relief = self._surface.relief(points_m, seat_spacing_m(octave), compact=True)
        return level, rises_m + relief.height_m, centres_m


def _side_m(octave: int) -> float:
    return _FINEST_SIDE_M * 2.0**octave


@kernel
def _scatter(
    vertices_m: Floats,
    triangles: Triangles,
    boxes_m: Floats,
    octave: int,
    i: int,
    j: int,
    k: int,
    seed: int,
    law: Law,
) -> Array:
    """Return rows of a point, a random number and a diameter."""
    tree, side_m = Tree(vertices_m, triangles, boxes_m), _FINEST_SIDE_M * 2.0**octave
    per_m2, stream = rocks_per_m2(octave, law), stream_for(seed, _STREAM, octave)
    rows, anywhere = np.empty((int(2 * per_m2 * side_m**2) + 16, 5)), ((0.0, 0.0, 0.0), 1e30)
    while True:
        count = points_in_cube(
            tree, (i, j, k), side_m, per_m2, stream, *anywhere, rows, np.int64(0)
        )
        if count <= len(rows):
            break
        rows = np.empty((count, 5))
    for n in range(count):
        rows[n, 4] = diameter_of_m(octave, law, share(scramble(~np.uint64(rows[n, 3])), 0))
    return rows[:count]
