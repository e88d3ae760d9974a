"""What every display gives to the frame loop, and what it takes back."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

LENS_BANDS = 32
Spans = tuple[tuple[float, float], ...]


@dataclass(frozen=True, slots=True)
class Eye:
    """One view that a headset wants drawn.

    Tracking space is OpenXR's: metres, x right, y up, -z forward, the floor at y = 0.
    `tangents` bound the frustum at unit distance: left, right, down, up (left and down negative).
    If the lens hides part of the image, `spans` gives, for each of LENS_BANDS bands of rows from
    the bottom up, the shares of the width between which anything shows.
    """

    tracking_from_eye: NDArray[np.float64]
    tangents: tuple[float, float, float, float]
    spans: Spans = ()


@dataclass(frozen=True, slots=True)
class Picture:
    """Finished views, as GL_TEXTURE_2D_ARRAY names with one layer a view and the bottom row first.

    `color` is GL_RGBA8 holding sRGB-encoded bytes. `depth` is GL_R32F, of any size, holding
    near_m / z: reversed, with the far plane at infinity. Only a headset reads it.
    """

    color: int
    depth: int
    size_px: tuple[int, int]
    layers: int
    near_m: float
