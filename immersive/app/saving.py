"""Keeping a visit's rock edits and its plan in a scene file, and its soil beside that."""

import itertools
import os
import re
from pathlib import Path

from msgspec.structs import replace

from immersive.app.report import report_of
from immersive.errors import ImmersiveError
from immersive.files import data_dir
from immersive.scene.plan import Draft, Plan
from immersive.scene.scene import Scene, is_same, read_scene, rewrite_edits, write_scene
from immersive.scene.soil_file import with_soil_file, write_soil
from immersive.scene.state import State
from immersive.scene.world import World
from immersive.terrain.rock_edits import RockEdits


class Saver:
    """`path` is the user's own scene file, if there is one. New files go in `folder`."""

    def __init__(self, world: World, path: Path | None, folder: Path) -> None:
        self._world, self._scene, self._path, self._folder = world, world.scene, path, folder
        self._compared: tuple[RockEdits, bool] = world.scene.edits, False
        self._dug_version = world.soil.dug_version
        self._draft: Draft = world.traverse, world.scene.towers
        self._is_ours = False

    def unsaved(self, edits: RockEdits, plan: Plan | None = None) -> bool:
        """Digging counts. Prints and tracks do not, or no visit would end without a file."""
        if plan is not None and (plan.traverse, plan.towers) != self._draft:
            return True
        if edits is not self._compared[0]:
            self._compared = edits, _contents(edits) != _contents(self._scene.edits)
        return self._compared[1] or self._dug_version != self._world.soil.dug_version

    def save(self, state: State) -> Path:
        """Write into the user's file if it still describes this scene, and else into a new one."""
        if self._path is not None:
            scene = self._with_soil(self._changed(state), self._path)
            if rewrite_edits(scene, self._path, lambda: self._write_soil(scene)):
                return self._note(scene, self._path, state)
            if self._is_ours and _is_as_written(self._scene, self._path):
                return self._write(scene, self._path, state)
        return self._write_new(state, "edited")

    def rescue(self, state: State) -> Path | None:
        """Write unsaved edits to a new file, since the user may have meant to discard them."""
        return (
            self._write_new(state, "unsaved")
            if self.unsaved(state.rock_edits, state.plan)
            else None
        )

    def _changed(self, state: State) -> Scene:
        scene, plan = (
            replace(self._scene, edits=state.rock_edits, towers=state.plan.towers),
            state.plan,
        )
        return scene if plan.traverse == self._draft[0] else replace(scene, traverse=plan.traverse)

    def _write_new(self, state: State, suffix: str) -> Path:
        now = report_of(self._world, state, "", 0, 0)
        start = replace(
            self._scene.start,
            time=now.time,
            at=(round(now.lat_deg, 8), round(now.lon_deg, 8)),
            height=max(round(now.height_m, 2), 0.0) if state.rig.flying else None,
            look=(round(now.azimuth_deg, 1), round(state.rig.pitch_deg, 1)),
        )
        scene = replace(self._changed(state), title=now.site, start=start)
        stem = f"{re.sub(r'[^a-z0-9]+', '-', now.site.lower())[:60].strip('-') or 'scene'}-{suffix}"
        try:
            return self._write(scene, _unused(self._folder.absolute(), stem), state)
        except ImmersiveError:
            return self._write(scene, _unused(data_dir() / "scenes", stem), state)

    def _write(self, scene: Scene, path: Path, state: State) -> Path:
        scene = self._with_soil(scene, path)
        self._write_soil(scene)
        scene, self._is_ours = write_scene(scene, path), True
        return self._note(scene, path, state)

    def _with_soil(self, scene: Scene, path: Path) -> Scene:
        """Bare ground has not read the soil file, and leaves it as it is."""
        is_bare = self._world.surface.detail is None
        return scene if is_bare else with_soil_file(scene, self._world.soil, path)

    def _write_soil(self, scene: Scene) -> None:
        if scene.soil.file is not None and self._world.surface.detail is not None:
            write_soil(self._world.soil, Path(scene.soil.file))

    def _note(self, scene: Scene, path: Path, state: State) -> Path:
        self._draft = state.plan.traverse, state.plan.towers
        self._scene, self._path, self._compared = scene, path, (scene.edits, False)
        self._dug_version = self._world.soil.dug_version
        return path


def _is_as_written(scene: Scene, path: Path) -> bool:
    try:
        return is_same(read_scene(path), scene)
    except ImmersiveError:
        return False


def _contents(edits: RockEdits) -> tuple[set[object], set[int]]:
    return set(edits.numbered()), set(edits.removed)


def _unused(folder: Path, stem: str) -> Path:
    names = (f"{stem}{f'-{count}' if count > 1 else ''}.toml" for count in itertools.count(1))
    return next(folder / name for name in names if not os.path.lexists(folder / name))
