"""The cameras that a scene carries on its models and on the helmet."""

from pathlib import Path

import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.rotations import local_from_camera, pose_of
from immersive.geometry.triples import Pose, crossed
from immersive.geometry.vectors import Array
from immersive.scene.camera_spec import CameraSpec
from immersive.scene.fixtures import HELMET, MAST, MountSpec
from immersive.scene.instruments import camera_named, parse_changes, preset_names
from immersive.scene.scene import Scene
from immersive.scene.state import State

# Whichever rover is driven carries this one.
_MAST = MountSpec("navcam", MAST, offset_m=(0.0, 1.2, 2.0), look=(0.0, -15.0))


class Mount:
    """`model` is the index of the model that carries the camera, or None for the viewer."""

    def __init__(self, scene: Scene, spec: MountSpec) -> None:
        self.name, self.model, self._on_rover = spec.title, None, spec is _MAST
        if spec.on.casefold() != HELMET:
            self.model = model_index(scene, spec.on)
            if self.model is None:
                raise ImmersiveError(
                    f"The camera {self.name!r} is on {spec.on!r}, and the scene has no such model. "
                    "Add it with --model, or use helmet."
                )
        self.camera: CameraSpec = camera_named(spec.camera, parse_changes(spec.set, "`set`"))
        self.field_deg = max(self.camera.intrinsics.field_deg())
        self._own = pose_of(local_from_camera(*spec.look, spec.roll_deg), spec.offset_m)

    def body_from_camera(self, state: State, head_body: Pose) -> Array:
        origin_m, forward, up = head_body
        if self._on_rover and state.rover is not None:
            origin_m, forward, up = state.rover.pose
        elif self.model is not None:
            prop = state.props[self.model]
            origin_m, forward, up = prop.origin_body_m, prop.forward_body, prop.up_body
        # Between the steps of a drive, a model's axes are not quite square.
        axes = np.array((right := crossed(forward, up), crossed(up, right), up)).T
        return pose_of(axes / np.linalg.norm(axes, axis=0), origin_m) @ self._own


class Mounts:
    """The scene's cameras come first. Any preset can also be held up to the viewer's eye."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._specs: dict[str, MountSpec] = {}
        for spec in scene.cameras:
            if self._specs.setdefault(spec.title.casefold(), spec) is not spec:
                raise ImmersiveError(f"Two cameras are named {spec.title!r}. Give each a `name`.")
        for name in sorted(preset_names(), key=lambda name: name != HELMET):
            self._specs.setdefault(name, MountSpec(name))
        self.names = [spec.title for spec in self._specs.values()]
        self._specs.setdefault(MAST, _MAST)
        self._made: dict[str, Mount] = {}

    def __getitem__(self, name: str) -> Mount:
        key = name.strip().casefold()
        if key not in self._specs:
            raise ImmersiveError(f"There is no camera {name!r}. Use {', '.join(self.names)}.")
        if key not in self._made:
            self._made[key] = Mount(self._scene, self._specs[key])
        return self._made[key]

    def check(self) -> None:
        """Refuse a bad camera of the scene's now, and not when someone switches to it."""
        for spec in self._scene.cameras:
            self[spec.title]

    def after(self, name: str | None) -> str | None:
        """Return the next camera in turn. None is the eye, which follows the last."""
        names = [None, *self.names, None]
        return names[names.index(name) + 1] if name in names else None


def model_index(scene: Scene, name: str) -> int | None:
    """Return the index of a model, by its name, its file's, or its number from 1."""
    if name.isdecimal() and 1 <= int(name) <= len(scene.models):
        return int(name) - 1
    paths = [Path(model.name.casefold()) for model in scene.models]
    return next((i for i, p in enumerate(paths) if name.casefold() in (p.name, p.stem)), None)
