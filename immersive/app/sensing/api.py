"""The Simulator's methods for cameras and LiDARs."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from datetime import datetime
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from immersive.app.sensing.bench import Bench
from immersive.app.sensing.instruments import Camera, Lidar
from immersive.files import user_path
from immersive.geometry.local_frame import LocalFrame
from immersive.scene.camera_spec import CameraSpec
from immersive.scene.conventions import Conventions
from immersive.scene.fixtures import MAST, MountSpec
from immersive.scene.instruments import (
    Source,
    Spec,
    camera_named,
    camera_of_kernel,
    flattened,
    lidar_named,
)
from immersive.scene.lidar_spec import LidarSpec
from immersive.scene.scene import Scene, model_name
from immersive.scene.toml_files import checked

if TYPE_CHECKING:
    from immersive.scene.world import World

PANGU_PORT = 10363


class Sensing(ABC):
    _scene: Scene
    _benches: list[Bench]

    @abstractmethod
    def _world(self, detail_by_default: bool) -> "World": ...

    @abstractmethod
    def _furnish(self, **fields: tuple[object, ...]) -> None: ...

    def camera(
        self,
        source: Source | CameraSpec | None = None,
        /,
        *,
        instrument: str | None = None,
        quality: str | None = None,
        **changes: Any,
    ) -> Camera:
        """Return one of the scene's cameras, a preset, or one from a file or a calibration.

        With a SPICE `instrument`, its kernels give the pose and, with no `source`, the field.
        `changes` set its keys: `bits=8`, `exposure={"time_s": 0.01}`, `off=["psf"]`, `size=256`.
        """
        mount = self._mount_named(source)
        if mount is not None:
            source = self._world(True).mounts[mount].camera
        spec = camera_named(source or "ideal")
        camera = Camera(self._bench(quality), spec, mount, instrument)
        if instrument is not None and (spice := camera._placer().spice) and source is None:
            spec = camera_of_kernel(spec, instrument, spice.bounds, spice.pixels)
        camera.spec = camera_named(self._seeded(spec), changes)
        return camera

    def lidar(
        self,
        source: Source | LidarSpec = "flash",
        /,
        *,
        instrument: str | None = None,
        mount: str | None = None,
        quality: str | None = None,
        **changes: Any,
    ) -> Lidar:
        """Return a preset LiDAR or one from a file. It may ride on the `mount` of a camera."""
        spec = lidar_named(self._seeded(lidar_named(source)), changes)
        return Lidar(self._bench(quality), spec, mount, instrument)

    def add_camera(self, camera: Source, **keys: Any) -> str:
        """Mount a preset or a file, and return its name. `keys` are those of `[[cameras]]`.

        `set` may be a table of changes. Given the name of one of the scene's cameras, it
        changes that one.
        """
        from immersive.scene.mounts import Mount

        if isinstance(keys.get("set"), Mapping):
            keys["set"] = [f"{key}={json.dumps(value)}" for key, value in flattened(keys["set"])]
        named = model_name(os.fspath(camera), lambda name: str(user_path(name).absolute()))
        old: dict[str, Any] = {"camera": named}
        for each in self._scene.cameras:
            if each.title == self._mount_named(camera):
                old = msgspec.to_builtins(each)
        keys["set"] = (*old.get("set", ()), *keys.get("set", ()))
        spec = checked(old | keys, MountSpec, "camera")
        title = Mount(self._scene, spec).name
        others = (each for each in self._scene.cameras if each.title.casefold() != title.casefold())
        self._furnish(cameras=(*others, spec))
        return title

    def local_frame(self, at: Sequence[float] | None = None) -> LocalFrame:
        """Return the flat frame whose origin is on the ground at a place: x east, y north, z up."""
        from immersive.scene.posing import local_frame_at
        from immersive.scene.viewpoint import Viewpoint, place

        world = self._world(True)
        return local_frame_at(world, place(world, Viewpoint(at=at), to_look=False))

    def serve(
        self,
        *cameras: Source | CameraSpec,
        port: int = PANGU_PORT,
        listen: str = "127.0.0.1",
        at: Sequence[float] | None = None,
        time: str | datetime | None = None,
        sun: Sequence[float] | None = None,
        sun_dir: Sequence[float] | None = None,
        grey: bool = False,
        raw: bool = False,
        conventions: Mapping[str, Any] | None = None,
        quality: str | None = None,
        ready: Callable[[int], None] | None = None,
    ) -> None:
        """Answer PANGU's clients until one says Quit. `ready` hears the port; 0 takes any."""
        from immersive.remote.pangu.listener import Listener
        from immersive.scene.viewpoint import Viewpoint, place

        rules = checked(dict(conventions or {}), Conventions, "convention")
        specs = [
            camera_named(each) if isinstance(each, CameraSpec) else self.camera(each).spec
            for each in cameras or ("ideal",)
        ]
        with closing(Listener(listen, port)) as listener, closing(self._bench(quality)) as bench:
            world = bench.world()
            start = place(world, Viewpoint(time, at, sun=sun, sun_dir=sun_dir)).state
            sensor = bench.sensor()
            from immersive.remote.pangu.service import Service

            service = Service(sensor, self.local_frame(at), start, specs, rules, grey, raw)
            if ready is not None:
                ready(listener.port)
            listener.run(service)

    def _seeded(self, spec: Spec) -> Spec:
        """An instrument with no seed of its own takes the scene's."""
        return replace(spec, seed=spec.seed or self._scene.seed % 2**32)

    def _mount_named(self, source: object) -> str | None:
        titles = {MAST: MAST} | {spec.title.casefold(): spec.title for spec in self._scene.cameras}
        return titles.get(source.strip().casefold()) if isinstance(source, str) else None

    def _bench(self, quality: str | None) -> Bench:
        self._benches.append(Bench(lambda: self._world(True), quality))
        return self._benches[-1]
