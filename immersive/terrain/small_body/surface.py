"""A small body's ground: its figure, with the Moon's invented relief laid along the normals."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.body import Body, body_from_local, lat_lon_deg, up_from_lat_lon
from immersive.geometry.chart import Grid
from immersive.geometry.vectors import Array, Vec3, length, unit, vec3
from immersive.terrain.crater_index import NO_CRATERS, index_craters
from immersive.terrain.crater_profiles import REACH_RADII
from immersive.terrain.crater_rows import CRATER, Craters
from immersive.terrain.crater_search import search_craters
from immersive.terrain.ground_spec import GroundSpec, MapSpec
from immersive.terrain.relief import Inventor, Relief
from immersive.terrain.relief_octaves import LARGEST_PX
from immersive.terrain.small_body.figure import Figure
from immersive.terrain.small_body.meshes import unit_rows, vertex_normals
from immersive.terrain.small_body.model import Progress, ShapeModel
from immersive.terrain.small_body.tree import build_tree, cast_rays
from immersive.terrain.surface import Surface, Terrace

_NEWTON_STEPS = 4
_TERRACE_RADIUS_M = 1e7
# An eye this many times as high as a spacing does not need finer ground.
_EYE_SPACINGS = 8.0
_FOOT_M = 0.25
_SKYLINE_HALVINGS = 14


class Foot(NamedTuple):
    """The ground under a point, along the figure's normal."""

    ground_body_m: Vec3
    normal: Vec3
    clearance_m: float


class ShapeSurface(Surface):
    """It has no `stack`. Its datum is the sphere of its volume.

    A height belongs to the outermost ground in a direction from the origin. What lies under an
    overhang has none, so those who can ask by points in space should.
    """

    def __init__(
        self,
        model: ShapeModel,
        body_name: str,
        detail: GroundSpec | None,
        seed: int,
        listed_craters: Craters | None = None,
        maps: Sequence[MapSpec] = (),
        normal_albedo: float | Sequence[float] = 0.12,
        progress: Progress | None = None,
    ) -> None:
        if detail is not None and (detail.mounds or detail.dunes):
            raise ImmersiveError("Mounds and dunes need DEMs. Take them out of a shape's [ground].")
        self.model, self.name, self.resolution_m = model, model.name, model.report.facet_m
        self.figure = model.figure(smooth=detail is not None)
        self.centre_up_body = up_from_lat_lon(10.0, 270.0)
        body = Body(body_name, model.report.diameter_m / 2)
        self._open(body, detail, seed, maps, normal_albedo, progress)
        self._invent: Inventor | None = None
        self._last_foot: tuple[Vec3, Foot] | None = None
        self._listed, self._fixed_brightness = NO_CRATERS, np.zeros(1)
        self._crater_tree = self.figure.tree
        if detail is not None:
            self._add_detail(detail, listed_craters)

    def _add_detail(self, detail: GroundSpec, listed: Craters | None) -> None:
        if listed is not None and len(listed):
            listed = listed.copy()
            listed["centre_body_m"] = self.figure_points_m(unit_rows(listed["centre_body_m"]))
            self._listed = index_craters(listed, None)
        # Craters that are asked for by size are invented, even if the mesh could have shown them.
        self._pixel_m = max(self.resolution_m, 2 * (detail.largest_crater_m or 0.0) / LARGEST_PX)
        self._invent = Inventor(detail, self.seed, 1.0, math.inf, self._listed, self._crater_tree)
        if not self.model.mapped:  # A mesh is not streamed, so it takes its relief now.
            tree, normals = self.figure.tree, self.figure.normals
            spacing_m = math.sqrt(2 * self.model.report.area_m2 / len(tree.triangles))
            relief = self.relief(tree.vertices_m.astype(float), spacing_m, compact=True)
            vertices_m = tree.vertices_m + relief.height_m[:, None] * normals
            normals = vertex_normals(vertices_m, tree.triangles).astype(np.float32)
            self.figure = Figure(
                build_tree(vertices_m, tree.triangles), normals, self.figure.ids, False
            )
            self._invent, self._fixed_brightness = None, relief.brightness

    @property
    def vertex_brightness(self) -> Array:
        """What a mesh's relief adds to its albedo factor."""
        return np.broadcast_to(self._fixed_brightness, len(self.figure.normals))

    def relief(self, feet_m: Array, spacing_m: float, compact: bool = False) -> Relief:
        """Return the relief at points of the figure: a list (n, 3), or a grid."""
        if self._invent is None:
            return Relief(np.zeros(feet_m.shape[:-1]), np.zeros(feet_m.shape[:-1]))
        return self._invent(feet_m, np.full(feet_m.shape[:-1], self._pixel_m), spacing_m, compact)

    def figure_points_m(self, up_body: Array) -> Array:
        """Return the figure's outermost points in some directions, or the origin for none."""
        far_m = 1.01 * self.figure.reach_m
        ranges_m = cast_rays(self.figure.tree, far_m * up_body, -up_body, 0.0, far_m, -1)[0]
        return np.nan_to_num(far_m - ranges_m).reshape(*up_body.shape[:-1], 1) * up_body

    def ranges_m(self, origins_m: Array, directions: Array, spacing_m: float = 0.0) -> Array:
        """Return how far unit rays (n, 3) go to the ground. That is NaN if they miss the figure."""
        ranges_m = cast_rays(self.figure.tree, origins_m, directions, 0.0, math.inf, -1)[0]
        if self._invent is not None and len(hit := np.flatnonzero(np.isfinite(ranges_m))):
            origins_m, directions = (
                part[hit] for part in np.broadcast_arrays(origins_m, directions)
            )
            ranges_m[hit] += self.drops_m(
                origins_m + ranges_m[hit, None] * directions, -directions, spacing_m
            )
        return ranges_m

    def drops_m(self, points_m: Array, ups: Array, spacing_m: float = 0.0) -> Array:
        """Return how far above the nearby ground points (n, 3) are, measured along `ups`."""
        drops_m = np.zeros(len(points_m))
        for _ in range(_NEWTON_STEPS):
            _, normals, gaps_m = self._under_all(points_m - drops_m[:, None] * ups, spacing_m)
            drops_m += gaps_m / np.maximum((normals * ups).sum(axis=1), 0.3)
        return drops_m

    def foot(self, point_body_m: Vec3) -> Foot:
        """Return the ground under a point, only as finely as an eye there needs it."""
        if (last := self._last_foot) is None or last[0] != point_body_m:
            point_m = np.array((point_body_m,))
            feet_m, normals = self.figure.feet(point_m)
            above_m = ((point_m - feet_m) @ normals[0]).item()
            spacing_m = (above_m - self.resolution_m) / _EYE_SPACINGS if self._invent else 0.0
            height_m = self.relief(feet_m, max(spacing_m, _FOOT_M)).height_m.item()
            ground_m = vec3(feet_m[0] + height_m * normals[0])
            clearance_m = math.copysign(math.dist(point_body_m, ground_m), above_m - height_m)
            self._last_foot = last = point_body_m, Foot(ground_m, vec3(normals[0]), clearance_m)
        return last[1]

    def skyline_rad(self, eye_body_m: Array, toward_body: Array) -> float:
        """Return the elevation, on a bearing, of the edge of the ground that is nearest to it."""
        up = np.array(self.up_at(vec3(eye_body_m)))
        level = toward_body - (toward_body @ up) * up
        if length(level) < 1e-12:
            level = body_from_local(*lat_lon_deg(up))[:, 0]
        level, own_rad = unit(level), math.asin(min(max(toward_body @ up, -1.0), 1.0))
        eye_body_m = eye_body_m + 1e-6 * self.figure.reach_m * up

        def blocked(elevation_rad: float) -> bool:
            ray = math.cos(elevation_rad) * level + math.sin(elevation_rad) * up
            if self._invent is None:
                return cast_rays(self.figure.tree, eye_body_m, ray, 0.0, math.inf, -1)[1][0] >= 0
            ranges_m = np.geomspace(0.05, length(eye_body_m) + self.figure.reach_m, 160)
            return self.clearances_m(eye_body_m + ranges_m[:, None] * ray, _FOOT_M).min() < 0

        low_rad, high_rad = (own_rad, math.pi / 2) if blocked(own_rad) else (-math.pi / 2, own_rad)
        for _ in range(_SKYLINE_HALVINGS):
            middle_rad = (low_rad + high_rad) / 2
            low_rad, high_rad = (
                (middle_rad, high_rad) if blocked(middle_rad) else (low_rad, middle_rad)
            )
        return (low_rad + high_rad) / 2

    def up_at(self, point_body_m: Vec3) -> Vec3:
        return self.figure.up_at(point_body_m)

    def terrace(self, lat_deg: float, lon_deg: float) -> Terrace:
        ground_m = self.point_m(up_from_lat_lon(lat_deg, lon_deg))
        axes = body_from_local(*lat_lon_deg(self.up_at(vec3(ground_m))))
        centre_m = ground_m - _TERRACE_RADIUS_M * axes[:, 2]

        def heights_m(ups: Array, spacing_m: float) -> Array:
            return -self.drops_m(centre_m + _TERRACE_RADIUS_M * ups, ups, spacing_m)

        return Terrace(centre_m, _TERRACE_RADIUS_M, axes, heights_m)

    def clearances_m(self, points_body_m: Array, spacing_m: float = 0.0) -> Array:
        return self._under_all(points_body_m, spacing_m)[2]

    def altitude_m(self, eye_body_m: Array) -> float:
        return self.foot(vec3(eye_body_m)).clearance_m

    def footing_m(self, up_body: Array, spacing_m: float = 0.25) -> float:
        return float(self.heights_m(np.array((up_body,)), spacing_m)[0])

    def ground_under_m(self, up_body: Array, eye_m: float) -> float:
        return eye_m - self.altitude_m(up_body * (self.body.radius_m + eye_m))

    def slope_deg(self, up_body: Array, baseline_m: float) -> float:
        """Return the slope against gravity."""
        terrace = self.terrace(*lat_lon_deg(up_body))
        east, north, up = terrace.body_from_local.T
        around = up + np.array((east, -east, north, -north)) * baseline_m / terrace.radius_m
        e, w, n, s = terrace.heights_m(unit_rows(around), 0.0)
        return math.degrees(math.atan(math.hypot(e - w, n - s) / (2 * baseline_m)))

    def craters(
        self,
        up_body: Array,
        within_m: float,
        min_diameter_m: float,
        reach_diameters: float = REACH_RADII / 2,
    ) -> Craters:
        """Their centres are on the figure."""
        if self.detail is None:
            return np.empty(0, CRATER)
        centre_m = self.figure_points_m(np.asarray(up_body))
        search = up_body, within_m, reach_diameters, min_diameter_m, length(centre_m)
        laws = LARGEST_PX * self._pixel_m / 1.5, self.detail, self.seed
        craters = search_craters(*search, *laws, self._listed, self._crater_tree)[0]
        apart_m = np.linalg.norm(craters["centre_body_m"] - centre_m, axis=1)
        return craters[apart_m <= within_m + reach_diameters * craters["diameter_m"]]

    def _under_all(self, points_m: Array, spacing_m: float) -> tuple[Array, Array, Array]:
        feet_m, normals = self.figure.feet(points_m)
        heights_m = self.relief(feet_m, spacing_m, compact=len(feet_m) > 1024).height_m
        return feet_m, normals, np.einsum("ij,ij->i", points_m - feet_m, normals) - heights_m

    def _shape(self, grid: Grid) -> tuple[Array, Array | None]:
        return self._heights_m(grid.up_body(), grid.spacing_m, True), None

    def _heights_m(self, up_body: Array, spacing_m: float, compact: bool) -> Array:
        ups, far_m = unit_rows(np.reshape(up_body, (-1, 3))), 1.01 * self.figure.reach_m
        radii_m = np.nan_to_num(far_m - self.ranges_m(far_m * ups, -ups, spacing_m)).clip(0)
        return (radii_m - self.body.radius_m).reshape(np.shape(up_body)[:-1])
