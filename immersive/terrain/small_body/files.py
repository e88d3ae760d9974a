"""From a shape's file to a closed mesh in metres that faces outward."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.mesh_sources import DAMAGE, BadModelError
from immersive.terrain.small_body.meshes import moments_of, whole_triangles
from immersive.terrain.small_body.text_files import Shape, read_text_shape
from immersive.terrain.small_body.tree import Floats, Triangles

MAX_TRIANGLES = 60_000_000
MIN_WIDTH_M, MAX_WIDTH_M = 5.0, 1.2e6
# trimesh holds several copies of what it reads.
_MAX_LIBRARY_BYTES = 1 << 30
# A solid has at least this share of the volume of a sphere with its area.
_LEAST_FULLNESS = 0.02

Reader = Callable[[Path], Shape]


def read_shape(
    path: Path, metres_per_unit: float, read_dsk: Reader, report: Callable[[float], None]
) -> tuple[Floats, Triangles]:
    """`read_dsk` is SPICE's reader, which gives kilometres. `report` hears the share read."""
    suffix = path.suffix.lower()
    try:
        with np.errstate(all="ignore"):
            if suffix == ".bds":
                (vertices, triangles), metres_per_unit = read_dsk(path), 1000.0
            elif suffix in (".ply", ".stl"):
                vertices, triangles = _read_by_library(path)
            else:
                vertices, triangles = read_text_shape(path, MAX_TRIANGLES, report)
            return _checked(vertices, triangles, metres_per_unit)
    except BadModelError as error:
        raise ImmersiveError(f"Cannot read the shape {path}: {error}") from error
    except OSError as error:
        raise ImmersiveError(f"Cannot read the shape {path}: {error.strerror or error}.") from error


def _read_by_library(path: Path) -> Shape:
    import trimesh

    if path.stat().st_size > _MAX_LIBRARY_BYTES:
        raise BadModelError("PLY and STL files may hold 1 GiB. Convert it to OBJ.")
    try:
        with path.open("rb") as file:
            stated = re.search(rb"\nelement face (\d{1,12})\b", file.read(1 << 16))
            file.seek(0)
            mesh = trimesh.load_mesh(file, path.suffix[1:].lower(), process=False)
        if stated and len(mesh.faces) < int(stated[1]):
            raise BadModelError("some faces are cut off. Copy or export it again.")
        return np.array(mesh.vertices, np.float64), np.array(mesh.faces, np.int32).reshape(-1, 3)
    except (*DAMAGE, ImportError) as e:
        raise BadModelError(f"it is damaged ({type(e).__name__}: {e}). Export it again.") from e


def _checked(vertices: np.ndarray, triangles: Triangles, scale: float) -> tuple[Floats, Triangles]:
    if not len(triangles):
        raise BadModelError("it has no triangles.")
    if len(triangles) > MAX_TRIANGLES:
        raise BadModelError(f"it has over {MAX_TRIANGLES:,} triangles. Simplify it.")
    if triangles.min() < 0 or triangles.max() >= len(vertices):
        raise BadModelError(f"a face names a vertex that is not among its {len(vertices):,}.")
    if not np.isfinite(vertices).all():
        raise BadModelError("some coordinates are NaN or infinite. Clean it up and export again.")
    vertices *= scale
    width_m = float(max(np.ptp(part) for part in vertices.T))
    if not MIN_WIDTH_M <= width_m <= MAX_WIDTH_M:
        raise BadModelError(
            f"it would be {width_m:,.6g} m across, and a body is {MIN_WIDTH_M:g} m to "
            f"{MAX_WIDTH_M / 1e3:,.0f} km. Shapes are in kilometres, unless you give --units m."
        )
    vertices_m, triangles = vertices.astype(np.float32), whole_triangles(triangles)
    found = moments_of(vertices_m, triangles) if len(triangles) else None
    if found is None or abs(found.volume_m3) <= _LEAST_FULLNESS * 0.094 * found.area_m2**1.5:
        raise BadModelError("it encloses no volume. It must be a whole body, and not cut off.")
    if np.abs(found.centre_m).max() > width_m / 2:
        raise BadModelError("its origin lies far outside it. Centre it on the body.")
    return vertices_m, triangles if found.volume_m3 > 0 else np.ascontiguousarray(
        triangles[:, ::-1]
    )
