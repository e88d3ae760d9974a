"""The master's part in a wall's picture: it places each view's camera, and exposes it."""

import logging
import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from msgspec.structs import replace

from displays.wall.layout import Layout
from immersive.app.wall.cameras import followed, from_outside, pose_of
from immersive.app.wall.messages import Moment, Sight
from immersive.app.wall.presets import preset_named, presets_of, views_of
from immersive.errors import ImmersiveError
from immersive.geometry.triples import Pose, pose_of_camera
from immersive.scene.exposure import Light
from immersive.scene.plan import Plan
from immersive.scene.state import Editing, State
from immersive.terrain.rock_edits import NO_EDITS

if TYPE_CHECKING:
    from immersive.scene.world import World

_log = logging.getLogger(__name__)


class Director:
    """`awaits_light` says that the last moment had a view whose exposure was a guess."""

    def __init__(self, layout: Layout, preset: str | None) -> None:
        self.preset = preset_named(layout, preset)
        self._views = views_of(layout)
        self.presets = {name: sorted(set(shown)) for name, shown in presets_of(layout).items()}
        self._ev100: dict[str, float] = {}
        self._adapting: set[str] = set()
        self._cameras: dict[str, str] = {}
        self.awaits_light = False

    def enter(self, world: "World") -> None:
        self._adapting.clear()
        self._cameras.clear()
        for name, view in self._views.items():
            if view is not None and view.follows and followed(world, view) is None:
                text = "The view %r follows the crew member, as the scene has no model named %r."
                _log.warning(text, name, view.follows)
            if view is not None and view.camera is not None:
                try:
                    self._cameras[name] = world.mounts[view.camera].name
                except ImmersiveError as error:
                    _log.warning("The view %r shows the operator's camera. %s", name, error)

    def moment(
        self,
        world: "World",
        state: State,
        head_body: Pose,
        lights: Mapping[str, Light],
        dt_s: float = math.inf,
    ) -> Moment:
        """Exposure adapts to `lights` for `dt_s`, or at once in a view that is new."""
        sights = {}
        for name in self.presets[self.preset]:
            view, exposure = self._views[name], state.exposure
            if view is not None and view.kind == "camera":
                mount = world.mounts[
                    self._cameras.get(name) or state.camera or world.mounts.names[0]
                ]
                pose = pose_of_camera(mount.body_from_camera(state, head_body))
                sights[name] = Sight(pose, exposure, mount.name)
                self._adapting.add(name)  # It meters itself.
                continue
            if from_outside(view):
                exposure = replace(exposure, visor="clear")
            if exposure.automatic:
                exposure = replace(exposure, ev100=self._ev100.get(name, exposure.ev100))
                metered = lights[name].radiance_w_m2_sr if name in lights else None
                exposure = exposure.adapted(metered, dt_s if name in self._adapting else math.inf)
                if metered is not None:
                    self._adapting.add(name)
            self._ev100[name] = exposure.ev100
            sights[name] = Sight(pose_of(view, world, state, head_body), exposure)
        self._adapting &= sights.keys()
        self.awaits_light = state.exposure.automatic and self._adapting != sights.keys()
        shown = replace(
            state,
            rock_edits=NO_EDITS,
            editing=Editing(mark=state.editing.mark),
            vignette=0.0,
            panel=None,
            plan=Plan(overlay=state.plan.overlay),
            board=state.board and replace(state.board, anchor=None),
            moved=(),
            duty=None,
            fade=0.0,
        )
        return Moment(shown, head_body, self.preset, sights)


def summed(parts: Iterable[Mapping[str, Light]]) -> dict[str, Light]:
    lights: dict[str, Light] = {}
    for part in parts:
        for name, light in part.items():
            if all(map(math.isfinite, light)):
                lights[name] = lights.get(name, Light()).plus(light)
    return lights
