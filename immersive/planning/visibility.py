"""When each pixel of a sheet sees a light or a station."""

import math
import threading
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.vectors import Array
from immersive.planning.nest import Floats
from immersive.planning.survey import NO_SIGNAL_DB, Link, Station, Survey
from immersive.planning.sweep import Sheet, in_parallel
from immersive.scene.sky_paths import SkyPath
from immersive.terrain.compiled import kernel
from immersive.terrain.horizon import disc_visible

BEARINGS = 720
# A row for each time, and a bit for each pixel, the first in the lowest place.
Bits = NDArray[np.uint8]
_STEEPEST_RAD = 1.57
# A light that is this far under a sheet's lowest level shows nowhere on it.
_DEEPEST_RAD = 0.35
_GRAZING_DB = 6.0  # What a knife edge takes from a link that just clears it.
_RAYS_AT_ONCE = 4096


class Visibility:
    """Eyes are `above_m` over the ground. `report` hears how much of a period has been traced."""

    def __init__(
        self,
        survey: Survey,
        sheet: Sheet,
        above_m: float,
        bearings: int = BEARINGS,
        report: Callable[[float], None] = lambda _: None,
    ) -> None:
        self._survey, self._sheet, self._above_m = survey, sheet, above_m
        self._bearings, self._report, self._shape = bearings, report, sheet.off_map.shape

    def disc(self, path: SkyPath) -> Array:
        """Return the share of a disc that shows at the path's first time."""
        bearings_rad, elevations_rad, radii_rad = self._angles_rad(path)
        skyline_rad = np.arctan(self._sheet.skyline(bearings_rad[0], self._above_m))
        return path.uncovered[0] * disc_visible(elevations_rad[0] - skyline_rad, radii_rad[0])

    def share(self, path: SkyPath) -> Array:
        """Return the share of the path's times at which any of its disc shows."""
        counts, lock = np.zeros(self._shape, np.int32), threading.Lock()

        def count(_: NDArray[np.intp], tops: Floats, skyline: Floats) -> None:
            own = np.empty(skyline.shape, np.int32)
            _count_above(np.sort(tops), skyline.ravel(), own.ravel())
            with lock:
                np.add(counts, own, out=counts)

        self._sweep(path, count)
        return counts / len(path.uncovered)

    def bits(self, path: SkyPath, into: Bits | None = None) -> Bits:
        """Return when any of the disc shows, or add that to what `into` holds."""
        bits = self._no_bits(len(path.uncovered)) if into is None else into

        def note(steps: NDArray[np.intp], tops: Floats, skyline: Floats) -> None:
            for step, top in zip(steps, tops, strict=True):
                bits[step] |= np.packbits(skyline < top, bitorder="little")

        self._sweep(path, note)
        return bits

    def contact(self, stations: Sequence[Station], steps: int, by_margin: bool = False) -> Bits:
        """Return when any station is in sight. With `by_margin`, links must also close."""
        bits = self._no_bits(steps)
        for station in stations:
            if station.tower is not None:
                link = self.link([station])
                good = link.margin_db >= 0 if by_margin else link.in_sight
                bits |= np.packbits(good, bitorder="little")
                continue
            path = station.path
            if by_margin:
                middle_m, up = self._sheet.nest.ground_body_m, self._sheet.nest.axes[:, 2]
                # From high over the middle, so that only the range counts.
                eye_m = middle_m + 2e4 * up
                open_db = self._survey.link(self._sheet.nest, eye_m, station, path.points_body_m)
                path = path._replace(uncovered=(open_db.margin_db >= _GRAZING_DB).astype(float))
            self.bits(path, bits)
        return bits

    def link(self, stations: Sequence[Station]) -> Link:
        """Return the best link at the stations' first time."""
        ground_m = self._sheet.points_body_m.reshape(-1, 3)
        eyes_m = ground_m * (1 + self._above_m / np.linalg.norm(ground_m, axis=1, keepdims=True))
        best = Link(np.zeros(len(eyes_m), bool), np.full(len(eyes_m), NO_SIGNAL_DB))

        def trace(start: int) -> None:
            self._survey.pulse()
            run = slice(start, start + _RAYS_AT_ONCE)
            for each in stations:
                at_m = each.path.points_body_m[0]
                link = self._survey.link(self._sheet.nest, eyes_m[run], each, at_m)
                best.in_sight[run] |= link.in_sight
                best.margin_db[run] = np.maximum(best.margin_db[run], link.margin_db)

        for station in stations:
            self._survey.prepare(station)
        in_parallel(trace, range(0, len(eyes_m), _RAYS_AT_ONCE))
        return Link(best.in_sight.reshape(self._shape), best.margin_db.reshape(self._shape))

    def longest_gap(self, bits: Bits) -> Array:
        """Return the most times in a row that have no bit."""
        longest = np.zeros(8 * bits.shape[1], np.int32)
        _longest_gaps(bits, longest)
        return longest[: math.prod(self._shape)].reshape(self._shape).astype(float)

    def share_of(self, bits: Bits) -> Array:
        counts = np.zeros(math.prod(self._shape), np.int32)
        for row in bits:
            counts += np.unpackbits(row, count=len(counts), bitorder="little")
        return counts.reshape(self._shape) / len(bits)

    def _no_bits(self, steps: int) -> Bits:
        return np.zeros((steps, -(-math.prod(self._shape) // 8)), np.uint8)

    def _angles_rad(self, path: SkyPath) -> tuple[Array, Array, Array]:
        toward, radii_rad = path.seen_from(self._sheet.nest.ground_body_m)
        x, y, z = (toward @ self._sheet.nest.axes).T
        return np.arctan2(y, x), np.arctan2(z, np.hypot(x, y)), radii_rad

    def _sweep(
        self, path: SkyPath, take: Callable[[NDArray[np.intp], Floats, Floats], None]
    ) -> None:
        """Hand over each bearing's times, the tangents of the disc's top then, and the skyline."""
        bearings_rad, elevations_rad, radii_rad = self._angles_rad(path)
        lowest_rad = -_DEEPEST_RAD - 1.5 * self._sheet.nest.half_m / self._survey.radius_m
        up = np.flatnonzero((elevations_rad > lowest_rad) & (path.uncovered > 0))
        tops = np.tan(np.minimum(elevations_rad + radii_rad, _STEEPEST_RAD)).astype(np.float32)
        sectors = np.floor(bearings_rad[up] * self._bearings / math.tau)
        groups, done = [up[sectors == sector] for sector in np.unique(sectors)], list[int]()

        def trace(steps: NDArray[np.intp]) -> None:
            self._survey.pulse()
            skyline = self._sheet.skyline(float(bearings_rad[steps].mean()), self._above_m)
            take(steps, tops[steps], skyline)
            done.append(1)
            self._report(len(done) / len(groups))

        in_parallel(trace, groups)


@kernel
def _count_above(sorted_tops: Floats, skyline: Floats, counts: NDArray[np.int32]) -> None:
    for n in range(len(skyline)):
        low, size = 0, len(sorted_tops)
        while size > 1:
            low += size // 2 * (sorted_tops[low + size // 2 - 1] <= skyline[n])
            size -= size // 2
        counts[n] = len(sorted_tops) - low - (sorted_tops[low] <= skyline[n])


@kernel
def _longest_gaps(bits: Bits, longest: NDArray[np.int32]) -> None:
    for start in range(0, bits.shape[1], 256):  # So that the runs stay in the cache.
        width = min(256, bits.shape[1] - start)
        runs, most = np.zeros((8, 256), np.int32), np.zeros((8, 256), np.int32)
        for step in range(len(bits)):
            for bit in range(8):
                for n in range(width):
                    runs[bit, n] = 0 if bits[step, start + n] >> bit & 1 else runs[bit, n] + 1
                    most[bit, n] = max(most[bit, n], runs[bit, n])
        for n in range(8 * width):
            longest[8 * start + n] = most[n % 8, n // 8]
