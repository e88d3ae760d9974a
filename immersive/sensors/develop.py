"""From digital numbers to an 8-bit picture. shaders/develop.glsl does the same on the GPU."""

import numpy as np
from numpy.typing import NDArray

from immersive.scene.camera_spec import CameraSpec
from immersive.sensors.band import white_balance


def black_and_white_dn(spec: CameraSpec) -> tuple[float, float]:
    """A linear picture spans the ADC, so that an 8-bit camera's picture is its DN."""
    if spec.adc.gamma == 1:
        return 0.0, spec.adc.top_dn
    return spec.bias_dn, spec.bias_dn + spec.saturation_e / spec.adc.gain_e_dn


def developed(spec: CameraSpec, dn: NDArray[np.uint16]) -> NDArray[np.uint8]:
    """Return (height, width) bytes, or for a colour camera (height, width, 3)."""
    values = dn.astype(np.float32)
    if spec.bayer:
        gains = np.array(white_balance(spec), np.float32)
        values = (_demosaiced(values, spec.bayer) - spec.bias_dn) * gains + spec.bias_dn
    black, white = black_and_white_dn(spec)
    levels = np.clip((values - black) / (white - black), 0, 1) ** (1 / spec.adc.gamma)
    return np.rint(255 * levels).astype(np.uint8)


def _demosaiced(values: np.ndarray, pattern: str) -> np.ndarray:
    """A pixel keeps its own colour, and takes the others from its eight neighbours."""
    height, width = values.shape
    block = np.array([[colour == each for each in "rgb"] for colour in pattern]).reshape(2, 2, 3)
    filters = np.tile(block, (height // 2 + 1, width // 2 + 1, 1))[:height, :width]

    def around(image: np.ndarray) -> np.ndarray:
        padded = np.pad(image, ((1, 1), (1, 1), (0, 0)))
        rows = padded[:-2] + padded[1:-1] + padded[2:]
        return rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:]

    own = values[..., None] * filters
    return np.where(filters, own, around(own) / np.maximum(around(filters.astype("f4")), 1))
