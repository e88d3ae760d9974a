"""A plot: a few square metres of ground, small enough to be flat, on the soil's lattice."""

import math
from functools import lru_cache

import msgspec
import numpy as np

from immersive.geometry.chart import Chart, Grid, Origin, chart_origin
from immersive.geometry.vectors import Array

SOIL_SPACING_M = 2.0**-7  # On the chart.
PLOT_NODES = 512


class Plot(msgspec.Struct, frozen=True):
    """PLOT_NODES x PLOT_NODES nodes of a chart, round node (`column`, `row`).

    Its frame has x and y along the chart's and z up. The origin is that node, at `height_m` above
    a datum of `radius_m`. Arrays over it are [row, column], with the origin at PLOT_NODES // 2.
    """

    chart: Origin
    column: int
    row: int
    radius_m: float
    height_m: float

    @property
    def grid(self) -> Grid:
        chart, half = Chart(self.chart, self.radius_m), PLOT_NODES // 2
        return Grid(chart, self.column - half, self.row - half, PLOT_NODES, SOIL_SPACING_M)

    @property
    def spacing_m(self) -> float:
        """The true distance between nodes."""
        p = math.hypot(self.column, self.row) * SOIL_SPACING_M / (2 * self.radius_m)
        return SOIL_SPACING_M * (1 + self.height_m / self.radius_m) / (1 + p * p)

    @property
    def body_from_plot(self) -> Array:
        return _body_from(self).copy()


@lru_cache(8)
def _body_from(plot: Plot) -> Array:
    chart = Chart(plot.chart, plot.radius_m)
    x_m, y_m = plot.column * SOIL_SPACING_M, plot.row * SOIL_SPACING_M
    up, behind, ahead = chart.up_body(x_m + np.array((0.0, -1.0, 1.0)), y_m)
    x = (ahead - behind) / np.linalg.norm(ahead - behind)
    pose = np.eye(4)
    pose[:3] = np.column_stack((x, np.cross(up, x), up, up * (plot.radius_m + plot.height_m)))
    return pose


def plot_at(up_body: Array, radius_m: float, height_m: float) -> Plot:
    """Return the plot whose origin is the node nearest to a place."""
    origin = chart_origin(up_body)
    column, row = (round(m / SOIL_SPACING_M) for m in Chart(origin, radius_m).place_m(up_body))
    return Plot(origin, column, row, radius_m, height_m)
