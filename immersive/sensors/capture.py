"""One frame from a camera, with what is needed to use it."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from immersive.errors import ImmersiveError
from immersive.geometry.lens import Lens
from immersive.scene.camera_spec import CameraSpec
from immersive.sensors.develop import developed
from immersive.sensors.reading import Reading


@dataclass(frozen=True)
class Capture(Reading):
    """Arrays are (height, width, ...), top row first.

    Attributes:
        dn: the detector's digital numbers. A colour camera's are its raw mosaic.
        layers: if they were asked for, `radiance`, `position`, `range`, `normal`, `sun` and
            `object`, as in `Frame`. All but `radiance` belong to the ray through the pixel's
            centre, in the middle of that pixel's exposure. `capture["range"]` returns one.
    """

    camera: CameraSpec
    dn: NDArray[np.uint16]
    exposure_s: float
    layers: dict[str, np.ndarray] = field(default_factory=dict)

    @cached_property
    def image(self) -> NDArray[np.uint8]:
        """The 8-bit picture: (height, width), or from a colour camera (height, width, 3)."""
        return developed(self.camera, self.dn)

    @property
    def lens(self) -> Lens:
        """The intrinsics: `matrix`, `terms`, `project` and `unproject`."""
        return self.camera.intrinsics

    def __getitem__(self, layer: str) -> np.ndarray:
        if layer not in self.layers:
            held = ", ".join(self.layers) or "none: capture with layers=True"
            raise ImmersiveError(f"There is no layer {layer!r}. This frame has {held}.")
        return self.layers[layer]

    def metadata(self) -> dict[str, Any]:
        lens = self.lens
        return super().metadata() | {
            "seed": self.camera.seed,
            "exposure_s": self.exposure_s,
            "intrinsics": {
                "width": lens.width,
                "height": lens.height,
                "matrix": lens.matrix.tolist(),
                "model": lens.model,
                "distortion": list(lens.all_terms),
                "axis": list(lens.axis),
            },
            "camera": msgspec.to_builtins(self.camera),
        }

    def save(self, path: str | os.PathLike[str], bits: int | None = None) -> None:
        """Write .png, .jpg, .tif, .fits or .npz, atomically.

        With 16 `bits` a picture holds `dn`, and with 8 `image`. Unless given, that is 8 for .png.
        """
        from immersive.sensors.capture_files import save_captures

        save_captures([self], Path(path), bits)
