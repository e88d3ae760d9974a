"""The one definition of the rocks: a pure function of seed, catalogues and position."""

import math
import threading
from collections import OrderedDict
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from immersive.errors import ImmersiveError
from immersive.geometry.body import lat_lon_deg, up_from_lat_lon
from immersive.geometry.vectors import Array, length, unit, vec3
from immersive.terrain import rock_cells
from immersive.terrain.rock_cells import CELL_DIAMETERS, Cell, Law, cells_across
from immersive.terrain.rock_edits import MAX_EDITS, PlacedRock, RockEdits
from immersive.terrain.rock_rows import (
    MIN_DIAMETER_M,
    ROCK,
    SITE,
    RockList,
    Rocks,
    Sites,
    octave_of,
)
from immersive.terrain.rock_seating import Seating
from immersive.terrain.rock_shapes import Shape, rock_shapes
from immersive.terrain.rock_spec import RockSpec
from immersive.terrain.surface import Surface

__all__ = ["Cell", "RockField"]

CACHE_BYTES = 96 << 20
_CELL_OVERHEAD_BYTES = 400
_NO_ROCKS = np.empty(0, ROCK)
_NO_CRATERS = np.empty((0, 5))


class RockField:
    """Every method is thread-safe. Rows are shared: copy them before changing them.

    On a bare surface there are no rocks at all.
    """

    def __init__(self, surface: Surface, spec: RockSpec, listed: RockList | None = None) -> None:
        self.surface, self.spec = surface, spec
        self._radius_m = float(surface.body.radius_m)
        self._law = Law(
            *map(float, (*spec.power_law(), spec.min_diameter_m, spec.max_diameter_m, spec.ejecta))
        )
        if listed is None or surface.detail is None:
            listed = RockList(np.empty(0, SITE))
        self._clearings = listed.clearings
        self._listed = _by_cell(listed.sites, self._radius_m)
        self._listed_ids = np.sort(listed.sites["id"])
        self._invented = range(0)
        if surface.detail is not None and self._law.density > 0:
            first, last = octave_of((spec.min_diameter_m, spec.max_diameter_m * (1 - 1e-9)))
            self._invented = range(first, last + 1)
        held = [*self._invented, *self._listed]
        self.octaves = range(min(held, default=0), max(held, default=-1) + 1)

        self._lock = threading.Lock()
        self._cells: OrderedDict[Cell, Rocks] = OrderedDict()
        self._bytes = 0
        self._fresh_craters = lru_cache(maxsize=256)(self._find_fresh_craters)
        self._placed_rock = lru_cache(maxsize=2 * MAX_EDITS)(self._seat_placed)
        self._last_placed: tuple[RockEdits | None, Rocks] = (None, _NO_ROCKS)

    @cached_property
    def shapes(self) -> tuple[Shape, ...]:
        return rock_shapes(self.spec)

    @cached_property
    def seating(self) -> Seating:
        return Seating(self.surface, self.spec, self.shapes)

    def cells_near(self, octave: int, up_body: Array, reach_m: float) -> list[Cell]:
        """Return the cells that may hold a rock centred within `reach_m`."""
        if octave not in self._invented and octave not in self._listed:
            return []
        across = cells_across(octave, self._radius_m)
        if octave not in self._invented and reach_m > 8 * _cell_m(octave):
            # A catalogue fills few of a wide region's cells.
            keys, sites = self._listed[octave]
            keys = np.unique(keys[within(sites["up_body"], up_body, reach_m / self._radius_m)])
            return [
                Cell(octave, key // across**2, *divmod(key % across**2, across))
                for key in keys.tolist()
            ]
        found = rock_cells.cells_touching(*vec3(up_body), reach_m / self._radius_m, across)
        return [Cell(octave, face, i, j) for _, face, i, j in sorted(found)]  # Nearest first.

    def cells_round(self, octave: int, point_body_m: Array, reach_m: float) -> list[Cell]:
        """Do as `cells_near`, for the ground under a point."""
        radius_m = max(length(point_body_m), 1e-9)
        return self.cells_near(octave, point_body_m / radius_m, reach_m * self._radius_m / radius_m)

    def per_m2(self, octave: int) -> float:
        """Return how many of an octave's rocks are invented between fresh craters."""
        return rock_cells.rocks_per_m2(octave, self._law)

    def cell(self, cell: Cell) -> Rocks:
        with self._lock:
            if (rocks := self._cells.get(cell)) is not None:
                self._cells.move_to_end(cell)
                return rocks
        rocks = self.seating.seat_cell(self.sites(cell), cell.octave)
        with self._lock:
            if cell not in self._cells:
                self._cells[cell] = rocks
                self._bytes += rocks.nbytes + _CELL_OVERHEAD_BYTES
            while self._bytes > CACHE_BYTES:
                self._bytes -= self._cells.popitem(last=False)[1].nbytes + _CELL_OVERHEAD_BYTES
        return rocks

    def sites(self, cell: Cell) -> Sites:
        """Return where a cell's rocks are and how large, without the cost of seating them."""
        sites = self._invent(cell) if cell.octave in self._invented else np.empty(0, SITE)
        if cell.octave not in self._listed:
            return sites
        keys, listed = self._listed[cell.octave]
        across = cells_across(cell.octave, self._radius_m)
        start, end = np.searchsorted(
            keys, (cell.face * across + cell.i) * across + cell.j + np.arange(2)
        )
        return np.concatenate((sites, listed[start:end]), dtype=SITE)

    def near(
        self,
        up_body: Array,
        within_m: float,
        min_diameter_m: float = 0.0,
        edits: RockEdits | None = None,
    ) -> Rocks:
        """Return the rocks centred within `within_m` of a place, measured on the datum."""
        up_body = unit(up_body)
        cells = [
            cell
            for octave in range(int(octave_of(min_diameter_m)), self.octaves.stop)
            for cell in self.cells_near(octave, up_body, within_m)
        ]
        rocks = self.gather(cells, edits)
        centres_m = rocks["centre_body_m"]
        ups = centres_m / np.linalg.norm(centres_m, axis=1, keepdims=True)
        inside = within(ups, up_body, within_m / self._radius_m)
        return rocks[inside & (rocks["diameter_m"] >= min_diameter_m)]

    def gather(self, cells: list[Cell], edits: RockEdits | None) -> Rocks:
        """Return these cells' rocks less those removed, and every placed rock."""
        rocks = joined([self.cell(cell) for cell in cells])
        if edits is None:
            return rocks
        if edits.removed:
            rocks = rocks[~np.isin(rocks["id"], edits.removed)]
        return joined([rocks, self.placed(edits)]) if edits.placed else rocks

    def placed(self, edits: RockEdits) -> Rocks:
        """Return the rows of `edits.placed`: the very same array while the edits stay the same."""
        last, rocks = self._last_placed
        if edits is not last and self.surface.detail is not None:
            if last is None or edits.placed != last.placed:
                rocks = joined([self._placed_rock(rock) for rock in edits.numbered()])
            self._last_placed = edits, rocks
        return rocks

    def as_placed(self, rock: np.void) -> PlacedRock:
        """Return a row as a placed rock with the same id, which seats in the same pose."""
        site = self.seating.sites(np.array([rock], ROCK))[0]
        return PlacedRock(
            *lat_lon_deg(site["up_body"]),
            diameter_m=float(str(site["diameter_m"])),  # The shortest digits for a float32.
            heading_deg=round(float(site["heading_deg"]), 5),
            tilt_deg=round(float(site["tilt_deg"]), 5),
            roll_deg=round(float(site["roll_deg"]), 5),
            burial=min(max(round(float(site["burial"]), 7), 0.0), 1.0),
            stretch=vec3([float(str(part)) for part in site["stretch"]]),
            shape=int(site["shape"]),
            kind=self.spec.kinds[site["kind"]].name,
            id=int(site["id"]),
        )

    def _seat_placed(self, rock: PlacedRock) -> Rocks:
        where = f"The rock placed at {rock.lat_deg:.6f},{rock.lon_deg:.6f}"
        kind = self.spec.kind_index(rock.kind) if rock.kind else 0
        if kind is None:
            names = ", ".join(kind.name for kind in self.spec.kinds)
            raise ImmersiveError(f"{where} is of an unknown kind, {rock.kind!r}. Use {names}.")
        if rock.shape >= len(self.shapes):
            raise ImmersiveError(
                f"{where} has shape {rock.shape}. Use 0 to {len(self.shapes) - 1}."
            )
        up_body = self._site_place(up_from_lat_lon(rock.lat_deg, rock.lon_deg))
        pose = (rock.heading_deg, rock.tilt_deg, rock.roll_deg, rock.burial, rock.stretch)
        sites = np.array([(rock.id, up_body, *pose, rock.diameter_m, rock.shape, kind)], SITE)
        return self.seating.seat_cell(sites, int(octave_of(sites["diameter_m"][0])))

    def _site_place(self, up_body: Array) -> Array:
        """Return a site's `up_body`, for unit vectors."""
        return up_body

    def _invent(self, cell: Cell) -> Sites:
        craters = _NO_CRATERS
        if self._law.ejecta > 0:
            # Neighbouring cells share one search.
            block_m = max(3 * _cell_m(cell.octave), 64.0)
            up = rock_cells.cell_up(*cell[1:], cells_across(cell.octave, self._radius_m))
            block = tuple(round(part * self._radius_m / block_m) for part in up)
            craters = self._fresh_craters(cell.octave, block, block_m)
        sites = rock_cells.scatter(*cell, self.surface.seed, self._radius_m, self._law, craters)
        return self._unlisted(sites)

    def _unlisted(self, sites: Sites) -> Sites:
        """Return the invented sites that the catalogues leave room for."""
        for up_body, within_m, min_diameter_m in self._clearings:
            place = self._site_place(np.array(up_body))
            inside = within(sites["up_body"], place, within_m / self._radius_m)
            sites = sites[~inside | (sites["diameter_m"] < min_diameter_m)]
        if len(self._listed_ids):
            at = np.searchsorted(self._listed_ids, sites["id"]) % len(self._listed_ids)
            sites = sites[self._listed_ids[at] != sites["id"]]
        return sites

    def _find_fresh_craters(self, octave: int, block: tuple[int, ...], block_m: float) -> Array:
        # On a body not much larger than a block, the search takes in all of it.
        whole = self._radius_m < 4 * block_m
        craters = self.surface.craters(
            unit((0, 0, 1) if whole else block),
            2 * self._radius_m if whole else block_m + _cell_m(octave),
            rock_cells.smallest_source_m(MIN_DIAMETER_M * 2.0**octave),
            rock_cells.EJECTA_RADII / 2,
        )
        fresh = craters[craters["age"] < rock_cells.FRESH_AGE]
        ups = fresh["centre_body_m"] / self._radius_m
        return np.ascontiguousarray(np.column_stack((ups, fresh["diameter_m"], fresh["age"])))


def joined(parts: list[Rocks]) -> Rocks:
    """Do as `numpy.concatenate`, which is slow to compare structured types."""
    return np.frombuffer(bytearray().join(part.view(np.uint8).data for part in parts), ROCK)


def within(ups_body: Array, up_body: Array, angle_rad: float) -> NDArray[np.bool_]:
    offsets = ups_body - up_body
    chord = 2 * math.sin(angle_rad / 2) if angle_rad < math.pi else 3.0
    return np.einsum("ij,ij->i", offsets, offsets) <= chord**2


def _cell_m(octave: int) -> float:
    return CELL_DIAMETERS * MIN_DIAMETER_M * 2.0**octave


def _by_cell(sites: Sites, radius_m: float) -> dict[int, tuple[NDArray[np.int64], Sites]]:
    """Return each octave's cell keys, sorted, and the sites in that order."""
    octaves, index = octave_of(sites["diameter_m"]), {}
    for octave in np.unique(octaves).tolist():
        members = sites[octaves == octave]
        keys = rock_cells.cell_keys(members["up_body"], cells_across(octave, radius_m))
        order = np.argsort(keys, kind="stable")
        index[octave] = keys[order], members[order]
    return index
