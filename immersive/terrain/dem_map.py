"""Where a direction from the body's centre falls in a raster. Pixel centres are whole numbers."""

import math
from pathlib import Path

import numpy as np
from pyproj import CRS, Proj
from pyproj.exceptions import CRSError, ProjError

from immersive.errors import ImmersiveError
from immersive.geometry.body import body_from_local, lat_lon_deg
from immersive.geometry.vectors import Array
from immersive.terrain.dem_crs import CRS_REMEDY

Geotransform = tuple[float, float, float, float, float, float]

IDENTITY = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0)  # What GDAL reports for a file that has none.
_MAX_RADII = 20  # No map of a body is this tall.


class _Projection:
    """Map coordinates from planetocentric longitude and latitude in radians, and back."""

    def __init__(self, crs: CRS) -> None:
        assert crs.ellipsoid is not None
        self._proj = Proj(crs) if crs.is_projected else None
        axes = " ".join(axis.name for axis in crs.axis_info)
        centric = self._proj is None and "ocentric" in f"{crs.name} {axes}".lower()
        axis_ratio = crs.ellipsoid.semi_major_metre / crs.ellipsoid.semi_minor_metre
        # tan(geodetic latitude) / tan(planetocentric latitude), on the ellipsoid.
        self._tan_ratio = 1.0 if centric else axis_ratio**2
        self._y_unit_rad = crs.axis_info[0].unit_conversion_factor
        westward = any(axis.direction == "west" for axis in crs.axis_info)
        self._x_unit_rad = -self._y_unit_rad if westward else self._y_unit_rad
        meridian = crs.prime_meridian
        assert meridian is not None
        self._meridian_rad = meridian.longitude * float(meridian.unit_conversion_factor)

    def forward(self, lon_rad: Array, lat_rad: Array) -> tuple[Array, Array]:
        if self._tan_ratio != 1.0:
            lat_rad = np.arctan2(self._tan_ratio * np.sin(lat_rad), np.cos(lat_rad))
        if self._proj is None:
            return (lon_rad - self._meridian_rad) / self._x_unit_rad, lat_rad / self._y_unit_rad
        return self._proj.transform(lon_rad, lat_rad, radians=True)

    def inverse(self, x: Array, y: Array) -> tuple[Array, Array]:
        if self._proj is None:
            lon_rad, lat_rad = x * self._x_unit_rad + self._meridian_rad, y * self._y_unit_rad
        else:
            lon_rad, lat_rad = self._proj.transform(x, y, radians=True, direction="INVERSE")
        lat_rad = np.where(np.abs(lat_rad) <= math.pi / 2, lat_rad, np.nan)
        return lon_rad, np.arctan2(np.sin(lat_rad), self._tan_ratio * np.cos(lat_rad))

    def period(self) -> float:
        """Return the span of x in one turn of a cylindrical map, or 0 for any other map."""
        lon_rad, lat_rad = np.meshgrid(np.arange(8) * math.tau / 8 + 0.1, (-0.9, 0.2, 1.1))
        x, y = self.forward(lon_rad, lat_rad)
        steps = np.diff(x, axis=1)
        step = float(np.median(steps))
        # One step in each row may cross the map's seam.
        even = np.isclose(steps, step, rtol=1e-9).sum(axis=1).min() >= 6
        level = np.ptp(y, axis=1).max() < 1e-9 * abs(step)
        return 8 * abs(step) if even and level else 0.0


class PixelMap:
    """A raster's place on its body.

    `period` is the step in (column, row) of one turn of a cylindrical map, and zero for others.
    `wraps` says that the columns go all the way round; `pole_rows` then holds the poles' rows.
    No pixel lies further than `reach_rad` from `centre_up_body`.
    """

    def __init__(
        self, path: Path, crs: CRS, geotransform: Geotransform, shape: tuple[int, int]
    ) -> None:
        assert crs.ellipsoid is not None
        a, b, c, d, e, f = geotransform
        if not np.isfinite(geotransform).all() or a * e == b * d or geotransform == IDENTITY:
            raise ImmersiveError(
                f"{path} does not say where its pixels lie (it has no geotransform). Use a "
                "map-projected product, or add one with `gdal_edit -a_ullr`."
            )
        try:
            self._projection = _Projection(crs)
        except (CRSError, ProjError) as error:
            raise ImmersiveError(
                f"The projection of {path} is not supported. Give another with {CRS_REMEDY}."
            ) from error
        self.crs, self.geotransform, (self.rows, self.cols) = crs, geotransform, shape
        self._map_from_pixel = np.array(((a, b), (d, e)))
        self._origin = np.array((c + (a + b) / 2, f + (d + e) / 2))
        self._pixel_from_map = np.linalg.inv(self._map_from_pixel)
        centre = np.array((self.cols - 1, self.rows - 1)) / 2
        self._centre_x = float((self._map_from_pixel @ centre + self._origin)[0])
        with np.errstate(invalid="ignore"):
            self._period_x = self._projection.period()
            self.centre_up_body = self.up_body(centre[:1], centre[1:])[0]
            self.pixel_m = self._pixel_size_m(crs.ellipsoid.semi_major_metre)
            if not self.rows * self.pixel_m[1] < _MAX_RADII * crs.ellipsoid.semi_major_metre:
                raise ImmersiveError(
                    f"{path} lies off the body in its CRS ({crs.name}): its coordinates may be in "
                    f"other units. Give the true CRS with {CRS_REMEDY}."
                )
            self.reach_rad = self._reach_rad()
        self.period = self._pixel_from_map[:, 0] * self._period_x
        self.wraps = b == d == 0 and 0 < abs(self.period[0]) < self.cols + 1
        self.pole_rows: list[float] = []
        if self.wraps:
            _, rows = self.pixels(np.array(((0.0, 0.0, 1.0), (0.0, 0.0, -1.0))))
            self.pole_rows = sorted(rows.tolist()) if np.isfinite(rows).all() else []
        # What a compiled kernel needs to repeat `pixels` from `project`.
        self.affine = np.array(
            (*self._origin, *self._pixel_from_map.ravel(), self._period_x, self._centre_x)
        )

    def project(self, lon_rad: Array, lat_rad: Array) -> tuple[Array, Array]:
        """Return map coordinates, not yet brought onto the raster's turn; infinite off the map."""
        return self._projection.forward(lon_rad, lat_rad)

    def pixels(self, up_body: Array) -> tuple[Array, Array]:
        """Return columns and rows for unit vectors, shape (n, 3); NaN off the map."""
        x_body, y_body, z_body = up_body.T
        lat_rad = np.arctan2(z_body, np.sqrt(x_body * x_body + y_body * y_body))
        x, y = self.project(np.arctan2(y_body, x_body), lat_rad)
        x = np.where(np.isfinite(x) & np.isfinite(y), x, np.nan)
        if self._period_x:
            x -= self._period_x * np.rint((x - self._centre_x) / self._period_x)
        x, y = x - self._origin[0], np.where(np.isnan(x), np.nan, y) - self._origin[1]
        (a, b), (d, e) = self._pixel_from_map
        return a * x + b * y, d * x + e * y

    def up_body(self, cols: Array, rows: Array) -> Array:
        """Return unit vectors, shape (n, 3), for columns and rows; NaN off the map."""
        x, y = self._map_from_pixel @ np.stack((cols, rows)) + self._origin[:, None]
        lon_rad, lat_rad = self._projection.inverse(x, y)
        ring = np.cos(lat_rad)
        return np.stack((ring * np.cos(lon_rad), ring * np.sin(lon_rad), np.sin(lat_rad)), axis=-1)

    def _pixel_size_m(self, radius_m: float) -> tuple[float, float]:
        """Return the ground length of a step in column and in row, at the raster's centre."""
        step_rad = 1e-6
        east, north, up = body_from_local(*lat_lon_deg(self.centre_up_body)).T
        cols, rows = self.pixels(up + step_rad * np.stack((east, north, -east, -north)))
        pixel_from_ground = np.stack((cols[:2] - cols[2:], rows[:2] - rows[2:]))
        pixel_from_ground /= 2 * step_rad * radius_m
        area = abs(np.linalg.det(pixel_from_ground))
        if not area > 0:
            return math.nan, math.nan
        row_rate, col_rate = np.hypot(*pixel_from_ground[::-1].T)
        return float(row_rate / area), float(col_rate / area)

    def _reach_rad(self) -> float:
        cols, rows = np.meshgrid(np.linspace(-1, self.cols, 33), np.linspace(-1, self.rows, 33))
        chord = np.linalg.norm(
            self.up_body(cols.ravel(), rows.ravel()) - self.centre_up_body, axis=1
        )
        # The margin is for what bulges between the samples.
        return 2.1 * math.asin(chord.max() / 2) if chord.max() < 1.8 else math.pi
