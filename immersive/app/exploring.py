"""The Simulator's methods for shapes, orbiters, flights and exports."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from immersive.errors import ImmersiveError
from immersive.files import user_path
from immersive.scene.orbit_spec import MAX_ORBITERS, MAX_WAYPOINTS, Orbiter, Waypoint
from immersive.scene.scene import Scene, with_paths
from immersive.scene.sites import Source
from immersive.scene.toml_files import checked
from immersive.terrain.small_body.report import ShapeReport
from immersive.terrain.small_body.spec import ShapeSpec

if TYPE_CHECKING:
    from immersive.scene.world import World


class Exploring(ABC):
    _scene: Scene
    _progress: Callable[[str, float], None] | None

    @abstractmethod
    def _world(self, detail_by_default: bool) -> "World": ...

    @abstractmethod
    def _rescene(self, scene: Scene) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    def shape(self, **keys: Any) -> ShapeReport:
        """Import the scene's shape, unless it is cached, and say how true its cube map is.

        `keys` change those of `[shape]`: `draw="mesh"`, `resolution=512`, `body="EROS"`.
        """
        from immersive.sky.dsk import read_dsk
        from immersive.terrain.small_body.model import ShapeModel

        if (spec := self._scene.shape) is None:
            raise ImmersiveError("This scene has no shape. Name a shape file, such as bennu.obj.")
        if keys:
            spec = checked(msgspec.to_builtins(spec) | keys, ShapeSpec, "shape")
            self.close()
            self._scene = replace(self._scene, shape=spec)
        return ShapeModel(spec, self._scene.seed, read_dsk, self._progress).report

    def add_orbiter(self, name: str = "", **keys: Any) -> str:
        """Add a spacecraft or another body, and return its name.

        `keys` are those of `[[orbiters]]`. Pictures then show trails, unless `trails=False`.
        """
        keys = {k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in keys.items()}
        if isinstance(keys.get("shape"), str):
            keys["shape"] = {"path": keys["shape"]}
        given = Scene(orbiters=(checked({"name": name, **keys}, Orbiter, "orbiter"),))
        (spec,) = with_paths(given, lambda path: str(user_path(path).absolute())).orbiters
        old = self._scene
        if len(old.orbiters) >= MAX_ORBITERS:
            raise ImmersiveError(f"A scene holds at most {MAX_ORBITERS} orbiters.")
        start = replace(old.start, trails=True)
        self._rescene(replace(old, orbiters=(*old.orbiters, spec), start=start))
        try:
            _ = self._world(True).orbits
        except ImmersiveError:
            self._rescene(old)
            raise
        return spec.title

    def locate(self, name: str, time: str | datetime) -> tuple[float, float, float] | None:
        """Return an orbiter's body-fixed position in metres, or None if nothing places it then."""
        from immersive.geometry.vectors import vec3
        from immersive.scene.viewpoint import et_s_of

        orbits = self._world(True).orbits
        names = [each.casefold() for each in orbits.names]
        if name.strip().casefold() not in names:
            raise ImmersiveError(f"The scene has no orbiter {name!r}.")
        pose = orbits.pose(names.index(name.strip().casefold()), et_s_of(time))
        return None if pose is None else vec3(pose[0])

    def set_flight(self, waypoints: Sequence[Mapping[str, Any]]) -> None:
        """Set the flight that `ride="flight"` follows. Keys are those of `[[flight]]`."""
        if len(waypoints) > MAX_WAYPOINTS:
            raise ImmersiveError(f"A flight has at most {MAX_WAYPOINTS:,} waypoints.")
        flight = tuple(checked(dict(each), Waypoint, "waypoint") for each in waypoints)
        self._rescene(replace(self._scene, flight=flight))

    def export(
        self,
        path: Source,
        *,
        at: Sequence[float] | None = None,
        radius: float | None = None,
        spacing: float | None = None,
        tile: int = 512,
        rocks: float | None = None,
    ) -> list[Path]:
        """Write the ground, with what is invented, as .tif, .glb or .obj tiles. Return the files.

        That is the square within `radius` of `at`, or all of a shape, in cells of `spacing`.
        A tile has `tile` cells a side. Meshes take the rocks from a diameter of `rocks` up.
        """
        from immersive.scene.export import Request, export_ground

        request = checked(
            {"at": at, "radius": radius, "spacing": spacing, "tile": tile, "rocks": rocks},
            Request,
            "export",
        )
        return export_ground(self._world(True), user_path(path), request, self._progress)
