"""A camera's frame as a file."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from immersive.errors import ImmersiveError
from immersive.sensors.capture import Capture
from immersive.sensors.image_files import FITS, TIFF, check_suffix, write_arrays, write_image

CAPTURE_SUFFIXES = (".png", ".jpg", ".jpeg", *TIFF, *FITS, ".npz")


def check_bits(path: Path, bits: int | None) -> None:
    if bits not in (None, 8, 16):
        raise ImmersiveError(
            f"--bits {bits} is not known. Use 8 for the picture, or 16 for the DN."
        )
    if bits == 16 and path.suffix.lower() in (".jpg", ".jpeg"):
        raise ImmersiveError(f"Cannot write {path} with 16 bits. Use .png, .tif or .fits.")


def save_captures(captures: Sequence[Capture], path: Path, bits: int | None) -> None:
    """Write one frame, or a stereo pair side by side."""
    suffix, first = check_suffix(path, CAPTURE_SUFFIXES), captures[0]
    check_bits(path, bits)
    metadata = first.metadata() | ({"right": captures[1].metadata()} if captures[1:] else {})
    if suffix == ".npz":
        arrays = {name: np.hstack([each[name] for each in captures]) for name in first.layers}
        poses = np.array([each.body_from_camera for each in captures]).squeeze()
        arrays |= {"dn": np.hstack([each.dn for each in captures]), "body_from_camera": poses}
        write_arrays(path, arrays | {"camera_matrix": first.lens.matrix}, metadata)
    else:
        raw = suffix in (*TIFF, *FITS) if bits is None else bits == 16
        write_image(
            path, np.hstack([each.dn if raw else each.image for each in captures]), metadata
        )
