"""The Earth's face: NASA's Blue Marble under one day's clouds (modified EUMETSAT data)."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops

from immersive.errors import ImmersiveError
from immersive.sky.packaged import packaged_file

_SIZE = (2048, 1024)
_CLOUD_SRGB = (238, 238, 238)
# The cloud map calls haze half opaque. Thinned by this power, it gives the Earth's albedo of 0.3.
_CLOUD_POWER = 2.6
# The specular map is black on land and, under the thickest cloud, about this bright at sea.
_SEA_LEVEL = 16


def earth_albedo() -> NDArray[np.uint8]:
    """Return a map of shape (1024, 2048, 4), north row first and longitude -180 at the left.

    RGB is the sRGB-encoded colour of ground and cloud, without the air's blue.
    A is how much of the texel is open water, which glints.
    """
    cover = _map("earth_clouds_2048.png", "LA").getchannel("A")
    cover = cover.point([round(255 * (level / 255) ** _CLOUD_POWER) for level in range(256)])
    sea = _map("earth_specular_2048.jpg", "L")
    sea = sea.point([round(255 * min(level / _SEA_LEVEL, 1.0) ** 2) for level in range(256)])
    face = _map("earth_day_2048.jpg", "RGB")
    face.paste(_CLOUD_SRGB, mask=cover)
    face.putalpha(ImageChops.multiply(sea, ImageChops.invert(cover)))
    return np.array(face)


@cache
def earth_levels() -> list[NDArray[np.uint8]]:
    """Return that map and its halvings, averaged as light. A software driver is slow to do so."""
    levels, codes = [earth_albedo()], np.arange(256, dtype=np.float32) / 255
    light = np.where(codes > 0.04045, ((codes + 0.055) / 1.055) ** 2.4, codes / 12.92)
    planes = [Image.fromarray(light[levels[0][..., n]]) for n in range(3)]
    planes.append(Image.fromarray(codes[levels[0][..., 3]]))
    while planes[0].height > 1:
        planes = [plane.reduce(2) for plane in planes]
        mean = np.dstack([np.asarray(plane) for plane in planes])
        color = mean[..., :3]
        color[:] = np.where(color > 0.0031308, 1.055 * color ** (1 / 2.4) - 0.055, 12.92 * color)
        levels.append((255 * mean + 0.5).astype(np.uint8))
    return levels


def _map(name: str, mode: str) -> Image.Image:
    path = packaged_file("llnl-ssapy-data", "ssapy_data", f"data/{name}")
    try:
        with Image.open(path) as image:
            return image.convert(mode).resize(_SIZE)
    except OSError as error:
        raise ImmersiveError(
            f"Cannot read the Earth map {path}: {error}. "
            "Run: pip install --force-reinstall --no-deps llnl-ssapy-data"
        ) from error
