"""Oblique stereographic charts: flat, conformal coordinates with no pole and no date line."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from immersive.geometry.body import body_from_local, lat_lon_deg, up_from_lat_lon
from immersive.geometry.vectors import Array, VectorLike

# Origins lie on a fixed lattice, so that what is drawn does not depend on the route taken.
LATTICE_DEG = 30.0
# A chart is kept this far from its origin, where its scale is 1.07.
_KEEP_COS = float(np.cos(np.radians(30.0)))

Origin = tuple[float, float]


def chart_origin(up_body: VectorLike, current: Origin | None = None) -> Origin:
    """Return the latitude and longitude of the chart for a place: `current`, while it serves."""
    if current is not None and up_from_lat_lon(*current) @ up_body > _KEEP_COS:
        return current
    if isinstance(up_body, np.ndarray):
        up_body = up_body.tolist()
    lat_deg, lon_deg = (round(angle / LATTICE_DEG) * LATTICE_DEG for angle in lat_lon_deg(up_body))
    return lat_deg, 0.0 if abs(lat_deg) == 90.0 else lon_deg % 360.0


@dataclass(frozen=True)
class Chart:
    """Metres east (x) and north (y) of `origin`, true to scale there."""

    origin: Origin
    radius_m: float

    @cached_property
    def body_from_chart(self) -> Array:
        """The rotation from the chart's axes (x, y and up at the origin) to body-fixed axes."""
        return body_from_local(*self.origin)

    def up_body(self, x_m: Array | float, y_m: Array | float) -> Array:
        """Return body-fixed unit vectors, shape (..., 3), of chart points."""
        x, y = np.broadcast_arrays(x_m / (2 * self.radius_m), y_m / (2 * self.radius_m))
        scale = 2.0 / (1.0 + x * x + y * y)
        return np.stack((x * scale, y * scale, scale - 1.0), axis=-1) @ self.body_from_chart.T

    @cached_property
    def _axes(self) -> list[list[float]]:
        return self.body_from_chart.T.tolist()

    def place_m(self, up_body: VectorLike) -> tuple[float, float]:
        """Do as `xy_m` for one point, in a tenth of the time."""
        a, b, c = up_body.tolist() if isinstance(up_body, np.ndarray) else up_body
        x, y, z = (axis[0] * a + axis[1] * b + axis[2] * c for axis in self._axes)
        scale_m = 2 * self.radius_m / max(1.0 + z, 1e-12)
        return x * scale_m, y * scale_m

    def xy_m(self, up_body: Array) -> Array:
        """Return chart points, shape (..., 2), of body-fixed unit vectors."""
        up_chart = up_body @ self.body_from_chart
        return up_chart[..., :2] * (2 * self.radius_m / (1.0 + up_chart[..., 2:]))

    def bounded_xy_m(self, up_body: Array) -> Array:
        """Do as `xy_m`, with finite results even at the far side of the body."""
        up_chart = up_body @ self.body_from_chart
        return up_chart[..., :2] * (2 * self.radius_m / np.maximum(1.0 + up_chart[..., 2:], 1e-4))


@dataclass(frozen=True)
class Grid:
    """`count` x `count` chart points. Sample [j, i] lies at (x0 + i, y0 + j) * spacing_m."""

    chart: Chart
    x0: int
    y0: int
    count: int
    spacing_m: float

    def up_body(self) -> Array:
        """Return the points' body-fixed unit vectors, shape (count, count, 3)."""
        steps = np.arange(self.count, dtype=np.float64)
        return self.chart.up_body(
            (self.x0 + steps)[None, :] * self.spacing_m, (self.y0 + steps)[:, None] * self.spacing_m
        )
