"""8-bit pictures joined into an MP4."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from immersive.errors import ImmersiveError
from immersive.files import atomic_write


def write_video(path: Path, pictures: Iterable[Path | NDArray[np.uint8]], fps: float) -> None:
    """Write H.264. A frame with an odd side gains a black line, as players need even ones."""
    import av
    from PIL import Image

    try:
        with atomic_write(path) as partial, av.open(str(partial), "w") as file:
            # One thread, so that the bytes do not depend on the machine's cores.
            options = {"crf": "16", "threads": "1"}
            stream = file.add_stream("libx264", Fraction(fps).limit_denominator(1001), options)
            for index, picture in enumerate(pictures):
                if isinstance(pixels := picture, Path):
                    with Image.open(pixels) as image:
                        pixels = np.asarray(image.convert("RGB"))
                pixels = np.pad(pixels, ((0, len(pixels) % 2), (0, pixels.shape[1] % 2), (0, 0)))
                if index == 0:
                    stream.height, stream.width = pixels.shape[:2]
                file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
            file.mux(stream.encode(None))
    except av.FFmpegError as error:
        raise ImmersiveError(f"Cannot write {path}: {error}.") from error
