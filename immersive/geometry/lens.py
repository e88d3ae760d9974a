"""A calibrated lens: rays to pixels and back, in float64.

The camera's x is right, y down and z forward, and pixel centres are whole numbers, as in OpenCV.
"""

import functools
import math
from typing import Literal, NamedTuple

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from immersive.errors import ImmersiveError
from immersive.geometry.lens_models import TERM_NAMES, distorted, undistorted

LensModel = Literal["opencv", "equidistant", "cahvor", "pangu"]
# A pinhole picture cannot hold rays near a right angle to its axis.
MAX_ANGLE_DEG = 80.0
_CHECKED_RINGS, _CHECKED_PER_SIDE = 24, 33


class Frustum(NamedTuple):
    """Bounds of x/z and y/z. As y is down, `top` is the lesser."""

    left: float
    right: float
    top: float
    bottom: float


class Lens(msgspec.Struct, frozen=True):
    """`terms` are in the order of `TERM_NAMES[model]`; `axis` is CAHVOR's O in the camera frame."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    skew: float = 0.0
    model: LensModel = "opencv"
    terms: tuple[float, ...] = ()
    axis: tuple[float, float, float] = (0.0, 0.0, 1.0)

    @property
    def matrix(self) -> np.ndarray:
        """OpenCV's camera matrix."""
        return np.array([[self.fx, self.skew, self.cx], [0, self.fy, self.cy], [0, 0, 1]], float)

    @property
    def all_terms(self) -> tuple[float, ...]:
        """The terms, with zeros for those left out."""
        return self.terms + (0.0,) * (len(TERM_NAMES[self.model]) - len(self.terms))

    @property
    def is_pinhole(self) -> bool:
        return self.model != "equidistant" and not any(self.terms)

    def pinhole(self) -> "Lens":
        """Return this lens without its distortion."""
        return msgspec.structs.replace(self, model="opencv", terms=(), axis=(0.0, 0.0, 1.0))

    def project(self, points_camera: ArrayLike) -> np.ndarray:
        """Return the pixels (..., 2) of points (..., 3); NaN for those behind the camera.

        Beyond `frustum()` a polynomial may turn back into the frame, as it does in OpenCV.
        """
        points = np.asarray(points_camera, float)
        with np.errstate(all="ignore"):
            depth = np.where(points[..., 2] > 0, points[..., 2], np.nan)
            x, y = distorted(
                self.model,
                self.all_terms,
                self.axis,
                points[..., 0] / depth,
                points[..., 1] / depth,
            )
        return np.stack([self.fx * x + self.skew * y + self.cx, self.fy * y + self.cy], axis=-1)

    def tangents(self, pixels: ArrayLike) -> np.ndarray:
        """Return x/z and y/z (..., 2) of the rays through pixels (..., 2); NaN where none is."""
        at = np.asarray(pixels, float)
        y = (at[..., 1] - self.cy) / self.fy
        x = (at[..., 0] - self.cx - self.skew * y) / self.fx
        if not self.is_pinhole:
            with np.errstate(all="ignore"):
                x, y = undistorted(self.model, self.all_terms, self.axis, x, y)
        return np.stack([x, y], axis=-1)

    def unproject(self, pixels: ArrayLike) -> np.ndarray:
        """Return the unit rays (..., 3) through pixels (..., 2)."""
        tangents = self.tangents(pixels)
        rays = np.concatenate([tangents, np.ones_like(tangents[..., :1])], axis=-1)
        return rays / np.linalg.norm(rays, axis=-1, keepdims=True)

    def pixel_centres(self) -> np.ndarray:
        """Return every pixel's (u, v), shape (height, width, 2)."""
        return np.stack(np.meshgrid(np.arange(self.width), np.arange(self.height)), -1).astype(
            float
        )

    def field_deg(self) -> tuple[float, float]:
        """Return the angles from edge to edge, across and down through the frame's middle."""
        u, v = self.width - 0.5, self.height - 0.5
        mid_u, mid_v = (self.width - 1) / 2, (self.height - 1) / 2
        rays = self.unproject([[[-0.5, mid_v], [u, mid_v]], [[mid_u, -0.5], [mid_u, v]]])
        across, down = 2 * np.arcsin(np.linalg.norm(rays[:, 0] - rays[:, 1], axis=-1) / 2)
        return math.degrees(across), math.degrees(down)

    def frustum(self, margin_px: float = 0.0) -> Frustum:
        """Return the least pinhole frustum that holds the frame, and `margin_px` around it."""
        return _frustum(self, margin_px)

    def check(self) -> None:
        """Refuse a lens that folds inside the frame or is too wide for one pinhole picture."""
        _frustum(self, 0.0)


def _border(lens: Lens, per_side: int) -> np.ndarray:
    """Return points around the outer edge of the outermost pixels, shape (4 * per_side, 2)."""
    u = np.linspace(-0.5, lens.width - 0.5, per_side)
    v = np.linspace(-0.5, lens.height - 0.5, per_side)
    sides = [(u, v[0]), (u, v[-1]), (u[0], v), (u[-1], v)]
    return np.concatenate([np.stack(np.broadcast_arrays(*side), -1) for side in sides])


@functools.lru_cache(maxsize=64)
def _frustum(lens: Lens, margin_px: float) -> Frustum:
    if not lens.is_pinhole:
        _refuse_folds(lens)
    edge = lens.tangents(_border(lens, 257))
    widest_deg = math.degrees(math.atan(np.abs(edge).max()))
    if not widest_deg <= MAX_ANGLE_DEG:
        raise _too_wide()
    # The margin is at the frame's mean scale: the model need not hold beyond the frame.
    low, high = edge.min(axis=0), edge.max(axis=0)
    margin = margin_px * (high - low) / (lens.width, lens.height)
    low, high = low - margin, high + margin
    return Frustum(float(low[0]), float(high[0]), float(low[1]), float(high[1]))


def _too_wide() -> ImmersiveError:
    return ImmersiveError(
        f"The lens sees more than {MAX_ANGLE_DEG:.0f}° to one side of its axis, the limit. "
        "Lengthen the focal length or make the frame smaller."
    )


def _refuse_folds(lens: Lens) -> None:
    """Walk from the principal point to the border: each ray must lie beyond the one before."""
    centre = np.array([lens.cx, lens.cy])
    steps = np.linspace(0, 1, _CHECKED_RINGS + 1)[:, None, None]
    pixels = centre + steps * (_border(lens, _CHECKED_PER_SIDE) - centre)
    tangents = lens.tangents(pixels)
    # A solver may leap a fold and land on a later branch, so look between its answers too.
    between = tangents[:-1] + np.linspace(0, 1, 5)[:, None, None, None] * np.diff(tangents, axis=0)
    back = lens.project(np.concatenate([between, np.ones_like(between[..., :1])], axis=-1))
    outward = np.sum(np.diff(back, axis=0) * (pixels[-1] - centre), axis=-1)
    leaving = np.sum(np.diff(tangents, axis=0) * (pixels[-1] - centre), axis=-1)
    sound = (outward >= 0).all(axis=0) & (leaving >= 0)
    if sound.all():
        return
    ring, spoke = np.argwhere(~sound)[0]
    if np.hypot(*tangents[ring, spoke]) > math.tan(math.radians(MAX_ANGLE_DEG)):
        raise _too_wide()
    u, v = pixels[ring + 1, spoke]
    raise ImmersiveError(
        f"The lens model folds back on itself inside the {lens.width} x {lens.height} frame, near "
        f"pixel ({u:.0f}, {v:.0f}): beyond there a pixel has no ray, or more than one. Check the "
        "order of the distortion terms and the frame's size, or calibrate out to the corners."
    )
