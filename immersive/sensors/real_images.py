"""Images from missions and from other programs, as grey values with the top row first."""

import math
import warnings
import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError

import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.vectors import Array
from immersive.sensors.image_files import FITS

MAX_PIXELS = 1 << 26
_LABEL_BYTES = 1 << 17
# What the readers raise for a damaged file. numpy reads an array's header as Python's tokens.
_DAMAGE = (
    *(OSError, ValueError, KeyError, TypeError, EOFError, RuntimeError),
    *(zipfile.BadZipFile, zlib.error, TokenError),
)


def read_image(path: Path) -> Array:
    """Colours are averaged. What a file marks as missing is NaN."""
    if not path.is_file():
        raise ImmersiveError(f"There is no image {path}.")
    if path.suffix.lower() == ".lbl":  # GDAL does not follow a label into a FITS file.
        named = (each for each in path.parent.iterdir() if each.stem.lower() == path.stem.lower())
        path = next((each for each in named if each.suffix.lower() in FITS), path)
    suffix = path.suffix.lower()
    try:
        with warnings.catch_warnings(action="ignore"):
            planes = (_fits if suffix in FITS else _npz if suffix == ".npz" else _raster)(path)
    except _DAMAGE as error:
        raise ImmersiveError(f"Cannot read {path} as an image: {error}") from None
    pixels = planes.mean(axis=0) if planes.ndim == 3 else planes
    if pixels.ndim != 2 or min(pixels.shape) < 2 or not np.isfinite(pixels).any():
        raise ImmersiveError(f"{path} holds no image.")
    return pixels


def has_camera_model(path: Path) -> bool:
    with path.open("rb") as file:
        return b"MODEL_COMPONENT_1" in file.read(_LABEL_BYTES)


def _fits(path: Path) -> Array:
    from astropy.io import fits

    with fits.open(path) as units:
        unit = next((each for each in units if each.is_image and len(each.shape) >= 2), None)
        if unit is None:
            raise ValueError("it has none")
        _check_size(unit.shape)
        top_first = unit.header.get("ROWORDER") == "TOP-DOWN"
        return np.array(unit.data, np.float64)[..., :: 1 if top_first else -1, :]


def _npz(path: Path) -> Array:
    with np.load(path, allow_pickle=False) as file:
        name = "dn" if "dn" in file else "radiance"
        with file.zip.open(f"{name}.npy") as member:  # Its header alone, before it is unpacked.
            is_short = np.lib.format.read_magic(member) == (1, 0)
            read = getattr(np.lib.format, f"read_array_header_{1 if is_short else 2}_0")
            shape, _, dtype = read(member)
        if dtype.kind not in "biuf":
            raise ValueError(f"its {name} holds no numbers")
        _check_size(shape if name == "dn" else shape[::-1])
        if name == "dn":
            return file["dn"].astype(np.float64)
        return file["radiance"].mean(axis=2, dtype=np.float64)


def _raster(path: Path) -> Array:
    from immersive.terrain import dem_file

    with dem_file.gdal(), dem_file.open_image(path) as file:
        _check_size(file.shape)
        bands = [1, 2, 3] if file.count >= 3 else [1]
        return file.read(bands, masked=True).astype(np.float64).filled(np.nan)


def _check_size(shape: tuple[int, ...]) -> None:
    if math.prod(shape[-2:]) > MAX_PIXELS or math.prod(shape) > 4 * MAX_PIXELS:
        raise ValueError(f"it is over the limit of {MAX_PIXELS:,} pixels")
