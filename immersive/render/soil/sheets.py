"""The flat sheets of tools and bins, which loose soil is drawn up to and never through."""

import functools

import numpy as np

from immersive.geometry.plot import Plot
from immersive.geometry.vectors import Array
from immersive.scene.props import Prop, body_from_prop
from immersive.scene.tool_models import equipment_plates

MAX_SHEETS = 16


@functools.lru_cache(maxsize=8)
def sheets_of(prop: Prop, plot: Plot) -> Array:
    """Return three rows a sheet, in the plot's frame: its middle, then each side and half of it."""
    vectors, halves_m = _own_sheets(prop.model)
    rows = vectors @ (_plot_from_body(plot) @ body_from_prop(prop)).T
    rows[:, 3] = halves_m
    return rows


@functools.lru_cache(maxsize=2)
def _plot_from_body(plot: Plot) -> Array:
    return np.linalg.inv(plot.body_from_plot).astype(np.float64)


@functools.lru_cache(maxsize=16)
def _own_sheets(model: str) -> tuple[Array, Array]:
    plates = equipment_plates(model)
    vectors = np.zeros((len(plates), 3, 4))
    vectors[..., :3] = np.stack((plates["a"], plates["b"], plates["c"]), axis=1)
    vectors[:, 0, 3] = 1
    return vectors.reshape(-1, 4), np.pad(plates["half"], ((0, 0), (1, 0))).ravel()
