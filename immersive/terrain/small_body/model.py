"""A shape that has been imported: its figures, and how true they are. All is cached on disk."""

import hashlib
import math
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from immersive.errors import ImmersiveError
from immersive.files import atomic_write, cache_dir
from immersive.geometry.vectors import Array
from immersive.terrain.small_body import meshes
from immersive.terrain.small_body.figure import Figure
from immersive.terrain.small_body.files import Reader, read_shape
from immersive.terrain.small_body.generate import generated_shape
from immersive.terrain.small_body.report import ShapeReport, Stray
from immersive.terrain.small_body.scan import fitted_ellipsoid, folded, scan
from immersive.terrain.small_body.spec import MAX_RESOLUTION, ShapeSpec
from immersive.terrain.small_body.tree import Tree, build_tree, nearest_points

MAX_DRAWN_TRIANGLES = 2_000_000
_EDITION = 2  # Raise it with any change to what is cached.
_CELLS_PER_FACET = 2.5
_LEAST_CELLS = 128
_SAMPLES = 40_000
# A map holds a shape if it strays no more than these shares of its diameter: at 99% of the area,
# and anywhere. Nor may its largest cells have more than so many times the mean area.
_HOLDS_P99, _HOLDS_MOST, _HOLDS_STRETCH = 0.001, 0.02, 3.5
_DIVIDED_TRIANGLES = 100_000
_PARTS = (*Tree._fields, "normals", "ids")
_NO_IDS = np.empty((6, 0, 0), np.int32)

Progress = Callable[[str, float], None]


class ShapeModel:
    """The first use of a file reads and scans it. Later ones map the cache's files."""

    def __init__(
        self, spec: ShapeSpec, seed: int, read_dsk: Reader, progress: Progress | None = None
    ) -> None:
        self.spec, self._seed, self._read_dsk = spec, seed, read_dsk
        self.name = Path(spec.path).name if spec.path else f"generated {spec.generated}"
        self._progress = progress or (lambda _title, _share: None)
        self._folder = cache_dir() / "shapes" / self._key()
        try:
            text = _intact(self._folder / "report.json").read_bytes()
            self.report = msgspec.json.decode(text, type=ShapeReport)
            self.source, self.map = self._load("source", False), self._load("map", False)
        except (OSError, ValueError, EOFError, msgspec.DecodeError):
            self._import()
        self.report = msgspec.structs.replace(self.report, name=self.name)
        self.mapped = self.report.holds if spec.draw == "auto" else spec.draw == "map"

    def figure(self, smooth: bool) -> Figure:
        """Return the figure to draw: as measured, or with its facets rounded off."""
        if not smooth:
            return self.map if self.mapped else self.source
        name = "smooth-map" if self.mapped else "smooth-mesh"
        try:
            return self._load(name, self.mapped)
        except (OSError, ValueError, EOFError):
            self._store(name, *(self._smooth_map() if self.mapped else self._smooth_mesh()))
        return self._load(name, self.mapped)

    def _key(self) -> str:
        spec = self.spec
        origin: object = spec.generated, spec.radii_m, self._seed
        if spec.path is not None:
            try:
                status = Path(spec.path).stat()
            except OSError as error:
                raise ImmersiveError(
                    f"Cannot read the shape {spec.path}: {error.strerror or error}. None is "
                    "shipped: fetch one, as from the Small Bodies Node of NASA's Planetary Data "
                    "System, and name it after the scene."
                ) from error
            origin = str(Path(spec.path).resolve()), status.st_size, status.st_mtime_ns, spec.units
        text = ascii((_EDITION, origin, spec.resolution, spec.blur))
        return hashlib.sha256(text.encode()).hexdigest()[:24]

    def _import(self) -> None:
        def stage(start: float, end: float) -> Callable[[float], None]:
            title = f"Importing {self.name}"
            self._progress(title, start)
            return lambda share: self._progress(title, start + (end - start) * share)

        spec = self.spec
        if spec.path is None:
            mesh = generated_shape(spec, self._seed)
        else:
            scale = 1000.0 if spec.units == "km" else 1.0
            mesh = read_shape(Path(spec.path), scale, self._read_dsk, stage(0.0, 0.2))
        stage(0.2, 0.35)
        moments, tree = meshes.moments_of(*mesh), build_tree(*mesh)
        del mesh
        facets = _CELLS_PER_FACET * math.sqrt(len(tree.triangles) / 12)
        cells = min(max(2 ** math.ceil(math.log2(facets)), _LEAST_CELLS), MAX_RESOLUTION)
        cube, points_m = scan(tree, moments, spec.resolution or cells, spec.blur, stage(0.35, 0.75))
        stage(0.75, 0.85)
        self._store("map", points_m, cube.triangles, cube.ids)
        self.map = self._load("map", False)
        stage(0.85, 0.9)
        wide = meshes.smoothed(self.map.normals, cube.triangles, 3)
        wrinkles = float(folded(cube, points_m, wide).mean())
        del wide
        self.report = self._measure(tree, moments, wrinkles, _stretch(points_m, cube.ids))
        del cube, points_m
        stage(0.9, 1.0)
        self._store("source", *_thinned(tree, moments), _NO_IDS)
        self.source = self._load("source", False)
        with atomic_write(self._folder / "report.json") as partial:
            partial.write_bytes(msgspec.json.encode(self.report))
        _seal(self._folder / "report.json")
        stage(1.0, 1.0)

    def _measure(
        self, tree: Tree, moments: meshes.Moments, wrinkles: float, stretch: float
    ) -> ShapeReport:
        diameter_m = (6 * moments.volume_m3 / math.pi) ** (1 / 3)
        strays = _stray(self.map.tree, tree), _stray(tree, self.map.tree)
        return ShapeReport(
            name=self.name,
            vertices=len(tree.vertices_m),
            triangles=len(tree.triangles),
            volume_m3=moments.volume_m3,
            area_m2=moments.area_m2,
            diameter_m=diameter_m,
            facet_m=moments.facet_m,
            extents_m=tuple(np.ptp(tree.boxes_m[1].reshape(2, 3), axis=0).tolist()),
            ellipsoid_m=tuple(np.linalg.eigvalsh(fitted_ellipsoid(moments))[::-1].tolist()),
            resolution=self.map.cells,
            map_from_mesh=strays[0],
            mesh_from_map=strays[1],
            wrinkled_percent=100 * wrinkles,
            stretch=stretch,
            holds=max(stray.p99_m for stray in strays) <= _HOLDS_P99 * diameter_m
            and max(stray.most_m for stray in strays) <= _HOLDS_MOST * diameter_m
            and stretch <= _HOLDS_STRETCH,
        )

    def _smooth_map(self) -> tuple[Any, ...]:
        tree, cells = self.map.tree, self.map.cells
        cells_per_facet = self.report.facet_m / math.sqrt(self.report.area_m2 / 6) * cells
        rounds = min(round(0.25 * cells_per_facet**2), 400)
        return meshes.rounded(tree.vertices_m, tree.triangles, rounds), tree.triangles, self.map.ids

    def _smooth_mesh(self) -> tuple[Any, ...]:
        vertices_m, triangles = (
            self.source.tree.vertices_m.astype(float),
            self.source.tree.triangles,
        )
        rounds = 0.4
        while len(triangles) < _DIVIDED_TRIANGLES:
            (vertices_m, triangles), rounds = meshes.divided(vertices_m, triangles), 4 * rounds
        return meshes.rounded(vertices_m, triangles, round(rounds)), triangles, _NO_IDS

    def _store(self, name: str, vertices_m: Array, triangles: Any, ids: Any) -> None:
        normals = meshes.vertex_normals(vertices_m, triangles).astype(np.float32)
        arrays = *build_tree(vertices_m, triangles), normals, ids
        for part, array in zip(_PARTS, arrays, strict=True):
            with atomic_write(path := self._folder / f"{name}-{part}.npy") as partial:
                np.save(partial, array)
            _seal(path)

    def _load(self, name: str, curved: bool) -> Figure:
        # Copy on write gives arrays of the kind that the kernels were compiled for.
        paths = (_intact(self._folder / f"{name}-{part}.npy") for part in _PARTS)
        *tree, normals, ids = (np.asarray(np.load(path, mmap_mode="c")) for path in paths)
        return Figure(Tree(*tree), normals, ids, curved)


def _checksum(path: Path) -> bytes:
    crc = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            crc = zlib.crc32(block, crc)
    return crc.to_bytes(4)


def _seal(path: Path) -> None:
    with atomic_write(path.with_suffix(".crc")) as partial:
        partial.write_bytes(_checksum(path))


def _intact(path: Path) -> Path:
    """Compiled code follows these indices unchecked, so a damaged file must never reach it."""
    if path.with_suffix(".crc").read_bytes() != _checksum(path):
        raise ValueError(f"{path} is damaged")
    return path


def _stray(of: Tree, other: Tree) -> Stray:
    points_m = meshes.random_points(of.vertices_m, of.triangles, _SAMPLES)
    gaps_m = np.linalg.norm(nearest_points(other, points_m) - points_m, axis=1)
    return Stray(float(np.mean(gaps_m**2)) ** 0.5, *np.percentile(gaps_m, (99, 100)).tolist())


def _stretch(points_m: Array, ids: np.ndarray) -> float:
    """Return the area of the largest of 16 x 16 parts of a face, over the mean."""
    step = (ids.shape[1] - 1) // 16
    grid_m = points_m[ids[:, ::step, ::step]]
    diagonals_m = grid_m[:, 1:, 1:] - grid_m[:, :-1, :-1], grid_m[:, 1:, :-1] - grid_m[:, :-1, 1:]
    areas_m2 = np.linalg.norm(np.cross(*diagonals_m), axis=-1)
    return float(areas_m2.max() / areas_m2.mean())


def _thinned(tree: Tree, moments: meshes.Moments) -> tuple[Array, np.ndarray]:
    """Return the mesh welded, and with no more triangles than can be drawn."""
    excess = len(tree.triangles) / MAX_DRAWN_TRIANGLES
    cell_m = max(moments.facet_m * (1.3 * excess**0.5 if excess > 1 else 0.01), 0.0)
    cell_m = max(cell_m, float(np.ptp(tree.boxes_m[1])) / 2**20)
    while True:
        vertices_m, triangles = meshes.merged(tree.vertices_m, tree.triangles, cell_m)
        if len(triangles) <= MAX_DRAWN_TRIANGLES:
            return vertices_m, triangles
        cell_m *= 1.2
