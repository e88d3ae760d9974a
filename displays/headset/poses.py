"""OpenXR's poses and fields of view as matrices and tangents."""

import struct
from math import tan

import numpy as np
import xr
from numpy.typing import NDArray

# Unpacking at once is several times faster than reading ctypes fields.
_POSE = struct.Struct("7f")
_FOV = struct.Struct("4f")


def matrix_of(pose: xr.Posef) -> NDArray[np.float64]:
    x, y, z, w, *position_m = _POSE.unpack(pose)
    # Dividing by the norm keeps the rotation orthonormal despite the quaternion's 32 bits.
    s = 2.0 / (x * x + y * y + z * z + w * w)
    return np.array((
        1.0 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w), position_m[0],
        s * (x * y + z * w), 1.0 - s * (x * x + z * z), s * (y * z - x * w), position_m[1],
        s * (x * z - y * w), s * (y * z + x * w), 1.0 - s * (x * x + y * y), position_m[2],
        0.0, 0.0, 0.0, 1.0,
    )).reshape(4, 4)  # fmt: skip


def tangents_of(fov: xr.Fovf) -> tuple[float, float, float, float]:
    left_rad, right_rad, up_rad, down_rad = _FOV.unpack(fov)
    return tan(left_rad), tan(right_rad), tan(down_rad), tan(up_rad)
