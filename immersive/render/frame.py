"""A rendered picture with its truth layers, and the files that hold it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from immersive.errors import ImmersiveError
from immersive.files import atomic_write

_LAYERS = ("radiance", "position", "sun", "normal", "range", "object", "body_from_camera")
_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")


@dataclass(frozen=True)
class Frame:
    """Arrays are (height, width, ...), top row first. A stereo pair is side by side, left first.

    Attributes:
        image: sRGB bytes, exposed and tone mapped.
        radiance: W/m²/sr; each channel is scaled so that sunlight is 1,361 W/m² at 1 AU.
        position: body-fixed metres, float64; NaN for sky.
        sun: the visible share of a uniform solar disc; 0 for sky.
        normal: body-fixed unit vectors; NaN for sky.
        range: metres from the eye; NaN for sky.
        object: 0 for ground and sky; models from 1, in the scene's order; 65,535 for loose soil;
            rocks from 65,536.
        body_from_camera: 4 x 4 (2 x 4 x 4 in stereo); camera x is right, y down and z forward.
        ev100: the exposure of `image`.
    """

    image: NDArray[np.uint8]
    radiance: NDArray[np.float32]
    position: NDArray[np.float64]
    sun: NDArray[np.float32]
    normal: NDArray[np.float32]
    range: NDArray[np.float64]
    object: NDArray[np.uint32]
    body_from_camera: NDArray[np.float64]
    ev100: float

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the picture (.png, .jpg) or the layers (.npz), atomically."""
        path = check_output(Path(path))
        if path.suffix.lower() in _PICTURE_SUFFIXES:
            save_image(self.image, path)
            return
        layers: dict[str, Any] = {name: getattr(self, name) for name in _LAYERS}
        with atomic_write(path) as partial, partial.open("wb") as file:
            np.savez(file, **layers)


def check_output(path: Path) -> Path:
    """Refuse a file name that `Frame.save` would, before any work is done."""
    if path.suffix.lower() not in (*_PICTURE_SUFFIXES, ".npz"):
        raise ImmersiveError(
            f"Cannot write {path}: end the name in .png or .jpg for a picture, or .npz for layers."
        )
    if path.is_dir():
        raise ImmersiveError(f"Cannot write {path}: it is a folder.")
    return path


def save_image(image: NDArray[np.uint8], path: Path) -> None:
    from PIL import Image

    with atomic_write(path) as partial:
        Image.fromarray(np.ascontiguousarray(image)).save(partial, quality=92, subsampling=0)
