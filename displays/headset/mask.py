"""The part of each eye's image that its lens hides, from XR_KHR_visibility_mask."""

import ctypes as ct
from functools import lru_cache

import numpy as np
import xr
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from displays.frame import LENS_BANDS, Spans
from displays.headset.runtime import MASK_EXTENSION, STEREO, Runtime

_BAND_CELLS = 8
_SIDE_CELLS = LENS_BANDS * _BAND_CELLS
_MARGIN_CELLS = 2  # For the cells that an edge only touches, and for filters at the rim.
# No lens hides more, so such a mask is in other units, or the wrong one.
_MOST_HIDDEN = 0.45


def spans_from(hidden: NDArray[np.float32], tangents: tuple[float, ...]) -> Spans:
    """`hidden` holds triangles, (n, 3, 2), on the plane at unit distance, with y up."""
    left, right, down, up = tangents
    cells = (hidden - (left, down)) / (right - left, up - down) * _SIDE_CELLS
    image = Image.new("1", (_SIDE_CELLS, _SIDE_CELLS), 1)
    draw = ImageDraw.Draw(image)
    for corners in np.nan_to_num(cells).clip(-4 * _SIDE_CELLS, 5 * _SIDE_CELLS):
        draw.polygon(corners.ravel().tolist(), fill=0)
    shown = np.array(image)
    if shown.mean() < 1 - _MOST_HIDDEN:
        return ()
    spans = []
    for first in range(0, _SIDE_CELLS, _BAND_CELLS):
        rows = shown[max(first - _MARGIN_CELLS, 0) : first + _BAND_CELLS + _MARGIN_CELLS]
        columns = np.flatnonzero(rows.any(axis=0)).tolist() or [_SIDE_CELLS // 2]
        ends = columns[0] - _MARGIN_CELLS, columns[-1] + 1 + _MARGIN_CELLS
        spans.append((max(ends[0] / _SIDE_CELLS, 0.0), min(ends[1] / _SIDE_CELLS, 1.0)))
    return tuple(spans)


class Masks:
    """A runtime that has no mask, or fails to give it, hides nothing."""

    def __init__(self, runtime: Runtime, session: xr.Session) -> None:
        self._session, self._ask = session, None
        if MASK_EXTENSION in runtime.extensions:
            address = xr.get_instance_proc_addr(runtime.instance, "xrGetVisibilityMaskKHR")
            self._ask = ct.cast(address, xr.PFN_xrGetVisibilityMaskKHR)
        self._cached = lru_cache(maxsize=8)(self._spans)

    def forget(self) -> None:
        self._cached.cache_clear()

    def spans(self, eye: int, tangents: tuple[float, ...]) -> Spans:
        # Rounded, as the field may tremble from frame to frame. The margin covers that.
        return self._cached(eye, tuple(round(tangent, 2) for tangent in tangents))

    def _spans(self, eye: int, tangents: tuple[float, ...]) -> Spans:
        if self._ask is None or tangents[1] <= tangents[0] or tangents[3] <= tangents[2]:
            return ()
        mask, kind = xr.VisibilityMaskKHR(), xr.VisibilityMaskTypeKHR.HIDDEN_TRIANGLE_MESH
        question = self._session, STEREO.value, eye, kind.value, ct.byref(mask)
        if self._ask(*question) < 0 or not mask.index_count_output:
            return ()
        corners = np.zeros((mask.vertex_count_output, 2), np.float32)
        indices = np.zeros(mask.index_count_output, np.uint32)
        mask.vertex_capacity_input, mask.index_capacity_input = len(corners), len(indices)
        mask.vertices = corners.ctypes.data_as(ct.POINTER(xr.Vector2f))
        mask.indices = indices.ctypes.data_as(ct.POINTER(ct.c_uint32))
        if self._ask(*question) < 0 or len(indices) % 3 or indices.max() >= len(corners):
            return ()
        return spans_from(corners[indices].reshape(-1, 3, 2), tangents)
