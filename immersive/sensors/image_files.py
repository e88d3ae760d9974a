"""One image and its metadata, in each of the formats that hold both. All are written atomically."""

import json
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from immersive.errors import ImmersiveError
from immersive.files import atomic_write

METADATA_KEY = "immersive"
TIFF, FITS = (".tif", ".tiff"), (".fits", ".fit", ".fts")
_TIFF_DESCRIPTION = 270


def check_suffix(path: Path, suffixes: Sequence[str]) -> str:
    """Return a file's kind, or refuse its name before any work is done."""
    if path.suffix.lower() not in suffixes:
        raise ImmersiveError(f"Cannot write {path}: end the name in one of {', '.join(suffixes)}.")
    if path.is_dir():
        raise ImmersiveError(f"Cannot write {path}: it is a folder.")
    return path.suffix.lower()


def write_image(path: Path, pixels: np.ndarray, metadata: dict[str, Any]) -> None:
    suffix, text = path.suffix.lower(), json.dumps(metadata)
    with atomic_write(path) as partial:
        if suffix in FITS:
            _write_fits(partial, pixels, metadata)
            return
        from PIL import Image, PngImagePlugin

        image = Image.fromarray(np.ascontiguousarray(pixels))
        if suffix == ".png":
            info = PngImagePlugin.PngInfo()
            info.add_text(METADATA_KEY, text)
            # Noise leaves little to gain from trying harder, which takes five times as long.
            image.save(partial, pnginfo=info, compress_level=1)
        elif suffix in TIFF:
            image.save(partial, tiffinfo={_TIFF_DESCRIPTION: text})
        else:
            image.save(partial, quality=92, subsampling=0, comment=text)


def write_arrays(path: Path, arrays: Mapping[str, Any], metadata: dict[str, Any]) -> None:
    """Write an .npz whose bytes do not depend on the day."""
    with atomic_write(path) as partial, zipfile.ZipFile(partial, "w") as archive:
        for name, array in {**arrays, "metadata": json.dumps(metadata)}.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as file:
                np.lib.format.write_array(file, np.asarray(array), allow_pickle=False)


def _write_fits(path: Path, pixels: np.ndarray, metadata: dict[str, Any]) -> None:
    from astropy.io import fits

    # FITS counts rows from the bottom, and keeps colours as planes.
    planes = np.moveaxis(pixels[::-1], 2, 0) if pixels.ndim == 3 else pixels[::-1]
    image = fits.PrimaryHDU(np.ascontiguousarray(planes))
    image.header["DATE-AVG"] = metadata["time"].rstrip("Z"), "UTC"
    image.header["OBJECT"] = metadata["body"]
    image.header["ROWORDER"] = "BOTTOM-UP"
    if "exposure_s" in metadata:
        image.header["EXPTIME"] = metadata["exposure_s"], "[s]"
    image.header["METADATA"] = json.dumps(metadata)
    image.writeto(path)
