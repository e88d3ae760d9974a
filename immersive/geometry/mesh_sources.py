"""What all model formats share: limits, checks on geometry, side files and pictures."""

import hashlib
import io
import logging
import re
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.mesh import Floats, Mesh, MeshMaterial, Picture
from immersive.geometry.mesh_edit import unit_rows, with_crease_normals, with_vertices
from immersive.geometry.vectors import Array

MAX_FILE_BYTES = 256 << 20
MAX_TRIANGLES = 2_000_000
MAX_NODES = 10_000
MAX_MATERIALS = 1024
MAX_REACH_M = 1e6
MAX_PICTURE_PIXELS = 8192 * 8192
MAX_MAP_SIDE = 2048
MAX_MAP_BYTES = 1 << 30

# What parsers raise when a file's structure is not what its format promises.
DAMAGE = (
    ArithmeticError,
    AttributeError,
    LookupError,
    NameError,
    RecursionError,
    TypeError,
    ValueError,
)
# Y-up files follow glTF: the model faces +z, so its right is -x.
OURS_FROM_Y_UP: Array = np.array([[-1.0, 0, 0, 0], [0, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])

_log = logging.getLogger(__name__)
# Models that embed the same picture share one array, and so one texture.
_decoded: weakref.WeakValueDictionary[bytes, Picture] = weakref.WeakValueDictionary()
_found: ContextVar[list[Path]] = ContextVar("found")


class BadModelError(Exception):
    """The message continues "Cannot read model FILE: "."""


def linear_from_srgb(values: NDArray[Any]) -> Floats:
    values = np.clip(values, 0.0, 1.0)
    curve = np.where(values <= 0.04045, values / 12.92, ((values + 0.055) / 1.055) ** 2.4)
    return curve.astype(np.float32)


def check_count(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise BadModelError(f"it has more than the limit of {limit:,} {things}. Simplify it.")


def check_reach(coordinates_m: NDArray[Any]) -> None:
    if not np.isfinite(coordinates_m).all():
        raise BadModelError("some coordinates are NaN or infinite. Clean it up and export again.")
    if np.abs(coordinates_m).max(initial=0.0) > MAX_REACH_M:
        raise BadModelError(
            f"it reaches more than {MAX_REACH_M / 1e3:,.0f} km from its origin. "
            "Centre it, and export it in metres."
        )


def checked_mesh(
    positions_m: NDArray[Any],
    triangles: NDArray[Any],
    material: MeshMaterial,
    normals: NDArray[Any] | None = None,
    uvs: NDArray[Any] | None = None,
    colors: NDArray[Any] | None = None,
    occlusion: NDArray[Any] | None = None,
) -> Mesh:
    """Make a mesh from a file's arrays, with new normals if its own are absent or unusable."""
    check_count(len(triangles), MAX_TRIANGLES, "triangles")
    count = len(positions_m)
    if triangles.min() < 0 or triangles.max() >= count:
        raise BadModelError("a face names a vertex that does not exist. Export it again.")
    shapes = ((positions_m, (3,)), (normals, (3,)), (uvs, (2,)), (colors, (3,)), (occlusion, ()))
    if any(rows is not None and rows.shape != (count, *shape) for rows, shape in shapes):
        raise BadModelError("its vertex attributes do not match in size. Export it again.")

    def tidy(rows: NDArray[Any] | None, low: float, high: float) -> Floats | None:
        return None if rows is None else np.nan_to_num(rows.clip(low, high)).astype(np.float32)

    given = tidy(normals, -1e6, 1e6)
    mesh = Mesh(
        positions_m=positions_m.astype(np.float32),
        normals=np.zeros((count, 3), np.float32) if given is None else given,
        triangles=triangles.astype(np.uint32),
        uvs=tidy(uvs, -1e6, 1e6),
        colors=tidy(colors, 0.0, 1.0),
        occlusion=tidy(occlusion, 0.0, 1.0),
        materials=(material,),
    )
    used = np.bincount(mesh.triangles.ravel(), minlength=count) > 0
    if not used.all():
        mesh = with_vertices(mesh, used, (np.cumsum(used) - 1)[mesh.triangles])
    check_reach(mesh.positions_m)
    if not mesh.normals.any(axis=1).all():
        return with_crease_normals(mesh)
    mesh.normals[:] = unit_rows(mesh.normals)
    return mesh


def read_bytes(path: Path) -> bytes:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise BadModelError(
            f"{path.name} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB. Simplify it."
        )
    return path.read_bytes()


def side_file(folder: Path, written: str) -> Path | None:
    """Find a file that a model names, in spite of backslashes, case, or its author's own folders.

    Addresses and absolute paths are never opened: only their last part is looked for.
    """
    written = written.strip().strip('"').replace("\\", "/")
    parts = PurePosixPath(written).parts
    attempts = [parts[-1:], ("textures", *parts[-1:])]
    if not re.match(r"/|[A-Za-z][\w+.-]*:", written):
        attempts.insert(0, parts)
    for attempt in attempts:
        path = folder
        try:
            for part in attempt:
                alike = (other for other in path.iterdir() if other.name.lower() == part.lower())
                path = path / part if (path / part).exists() else min(alike)
            if path.is_file():
                _found.get([]).append(path)
                return path
        except (OSError, ValueError):
            continue
    return None


@contextmanager
def noting_side_files() -> Iterator[list[Path]]:
    """Yield a list that gains each side file which this thread finds meanwhile."""
    token = _found.set([])
    try:
        yield _found.get()
    finally:
        _found.reset(token)


class Pictures:
    """Decodes one model's pictures. One that cannot be had costs a warning, not the model."""

    def __init__(self, model_path: Path) -> None:
        self._model_path = model_path
        self._named: dict[str, Picture | None] = {}
        self._total_bytes = 0

    def named(self, written: str) -> Picture | None:
        if written not in self._named:
            path = side_file(self._model_path.parent, written)
            try:
                data = None if path is None else read_bytes(path)
            except OSError:
                data = None
            if data is None:
                self._warn(written, "is not beside it")
            self._named[written] = None if data is None else self.decoded(data, written)
        return self._named[written]

    def decoded(self, data: bytes, name: str) -> Picture | None:
        """Return RGBA rows, top first, reduced to at most MAX_MAP_SIDE."""
        digest = hashlib.sha256(data).digest()
        picture = _decoded.get(digest)
        if picture is None:
            try:
                picture = _decoded[digest] = _decode(data)
            except Exception as error:  # Pillow's decoders raise many kinds.
                self._warn(name, f"cannot be read ({error})")
                return None
        self._total_bytes += picture.nbytes
        check_count(self._total_bytes, MAX_MAP_BYTES, "bytes of decoded textures")
        return picture

    def _warn(self, name: str, cause: str) -> None:
        _log.warning("%s: texture %.200s %s; drawing without it.", self._model_path, name, cause)


def _decode(data: bytes) -> Picture:
    from PIL import Image, UnidentifiedImageError

    try:
        image: Image.Image = Image.open(
            io.BytesIO(data), formats=("PNG", "JPEG", "WEBP", "BMP", "TIFF", "TGA")
        )
    except UnidentifiedImageError:
        raise ValueError("not PNG, JPEG, WebP, BMP, TIFF or TGA") from None
    if image.width * image.height > MAX_PICTURE_PIXELS:
        raise ValueError(f"more than {MAX_PICTURE_PIXELS:,} pixels")
    if image.mode.startswith("I;16"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    image = image.convert("RGBA").convert("RGB")
    image.thumbnail((MAX_MAP_SIDE, MAX_MAP_SIDE))
    return np.asarray(image.convert("RGBA"))
