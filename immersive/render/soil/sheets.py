"""The flat sheets of tools and bins, which loose soil is drawn up to and never through."""

import functools
from collections.abc import Iterable

import numpy as np

from immersive.geometry.vectors import Array
from immersive.scene.props import Prop, body_from_prop
from immersive.scene.tool_models import equipment_plates

MAX_SHEETS = 16
_NONE = np.zeros((0, 3, 4))


def sheets_of(props: Iterable[Prop], body_from_plot: Array) -> Array:
    """Return rows (n, 3, 4) in the plot's frame: the middle, then each side and its half length."""
    found = [_NONE]
    for prop in props:
        pose, rows = body_from_prop(prop), _own_sheets(prop.model).copy()
        rows[..., :3] = rows[..., :3] @ (pose[:3, :3].T @ body_from_plot[:3, :3])
        rows[:, 0, :3] += (pose[:3, 3] - body_from_plot[:3, 3]) @ body_from_plot[:3, :3]
        found.append(rows)
    return np.concatenate(found)[:MAX_SHEETS]


@functools.lru_cache(maxsize=16)
def _own_sheets(model: str) -> Array:
    plates = equipment_plates(model)
    rows = np.zeros((len(plates), 3, 4))
    rows[..., :3] = np.stack((plates["a"], plates["b"], plates["c"]), axis=1)
    rows[:, 1:, 3] = plates["half"]
    return rows
