"""A LiDAR's scan as a file."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from immersive.files import atomic_write
from immersive.sensors.image_files import FITS, TIFF, check_suffix, write_arrays, write_image
from immersive.sensors.lidar import Scan

SCAN_SUFFIXES = (".ply", ".csv", ".png", *TIFF, *FITS, ".npz")
_COLUMNS = ("x", "y", "z", "intensity", "time_s")


def save_scan(scan: Scan, path: Path) -> None:
    suffix, metadata = check_suffix(path, SCAN_SUFFIXES), scan.metadata()
    if suffix == ".npz":
        names = "range", "intensity", "points", "points_body", "time_s", "body_from_camera"
        arrays = {name: getattr(scan, name) for name in names}
        write_arrays(path, arrays | {f"true_{k}": v for k, v in scan.layers.items()}, metadata)
    elif suffix in (".ply", ".csv"):
        hit = np.isfinite(scan.range)
        rows = np.column_stack((scan.points[hit], scan.intensity[hit], scan.time_s[hit]))
        with atomic_write(path) as partial:
            if suffix == ".csv":
                np.savetxt(partial, rows, "%.6f", ",", header=",".join(_COLUMNS), comments="")
            else:
                partial.write_bytes(_ply_header(len(rows), metadata) + rows.astype("<f4").tobytes())
    else:
        pixels = range_picture(scan) if suffix == ".png" else scan.range.astype(np.float32)
        write_image(path, pixels, metadata)


def range_picture(scan: Scan) -> NDArray[np.uint8]:
    """Return colours from yellow, the nearest, to blue, by the logarithm. A miss is black."""
    from matplotlib import colormaps

    hit, levels = scan.range > 0, np.zeros(scan.range.shape)
    if hit.any():
        logs = np.log(scan.range[hit])
        levels[hit] = (logs.max() - logs) / (np.ptp(logs) or 1.0)
    return colormaps["viridis"](levels, bytes=True)[..., :3] * hit[..., None]


def _ply_header(count: int, metadata: dict[str, object]) -> bytes:
    lines = ["ply", "format binary_little_endian 1.0", f"comment {json.dumps(metadata)}"]
    lines += [f"element vertex {count}", *(f"property float {name}" for name in _COLUMNS)]
    return "\n".join((*lines, "end_header", "")).encode()
