"""The scene, painted for some of a wall's screens. The GL context must be current."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass

from msgspec.structs import replace

from displays.frame import Eye, Picture
from displays.wall.layout import BUILT_IN_VIEWS, Head, Layout
from displays.wall.shots import Painting, Shot
from immersive.app.viewfinder import Viewfinder
from immersive.app.wall.cameras import body_from_view, seen_in
from immersive.app.wall.messages import Moment
from immersive.app.wall.presets import presets_of, views_of
from immersive.app.wall.spans import Framing, Span
from immersive.geometry.vectors import Array
from immersive.geometry.view import View
from immersive.render.quality import Quality
from immersive.render.renderer import Renderer
from immersive.render.still import develop_still, meter_still
from immersive.render.target import Target
from immersive.render.views import NEAR_M
from immersive.scene.exposure import Light
from immersive.scene.state import State
from immersive.scene.world import World
from immersive.simulation.rig import EYE_FROM_CAMERA, window_head
from immersive.terrain.rock_edits import RockEdits

_MOST_SIZES = 8


@dataclass(frozen=True)
class _Take:
    """One view in one frame."""

    span: Span
    renderer: Renderer
    state: State
    body_from_view: Array
    camera: str | None

    def views(self, eyes: Sequence[Eye]) -> list[View]:
        pose = self.body_from_view
        return [View(pose @ eye.tracking_from_eye @ EYE_FROM_CAMERA, eye.tangents) for eye in eyes]


class ScenePainter:
    """Each view has a renderer, and so a clipmap, of its own. A change of preset hands them on."""

    def __init__(
        self, world: World, layout: Layout, shots: Sequence[Shot], quality: Quality, live: bool
    ) -> None:
        self._world, self._layout, self._quality = world, layout, quality
        self._presets, self._views = presets_of(layout), views_of(layout)
        self._screens = sorted({shot.screen for shot in shots})
        kinds = {(shot.size_px, len(shot.sides)) for shot in shots}
        self._sizes = min(len(shots), 2 * len(kinds), _MOST_SIZES) if live else 1
        self._owned, self._live = ExitStack(), live
        self._spare: list[Renderer] = []
        self._renderers: dict[str, Renderer] = {}
        self._finders: dict[Renderer, Viewfinder] = {}
        self._spans: dict[str, Span] = {}
        self._takes: dict[str, _Take] = {}
        self._preset, self._heads = "", tuple[Head, ...]()

    def close(self) -> None:
        self._owned.close()

    def cue(self, moment: Moment, heads: tuple[Head, ...], edits: RockEdits) -> None:
        if moment.preset != self._preset:
            self._recast(moment.preset)
        self._heads = heads
        for name, span in self._spans.items():
            sight = moment.sights[name]
            state = replace(moment.state, exposure=sight.exposure, rock_edits=edits)
            state = seen_in(self._views[name], state, moment.head_body)
            pose = body_from_view(sight.pose_body)
            self._takes[name] = _Take(span, self._renderers[name], state, pose, sight.camera)

    def settle(self) -> None:
        """Wait for all that the cued frame needs."""
        self._follow(wait=True)

    def stand_by(self) -> None:
        """Make ready the renderers that other presets need, so that no change holds the wall up."""
        most = max(len({shown[n] for n in self._screens}) for shown in self._presets.values())
        while len(self._spare) + len(self._renderers) < most:
            self._spare.append(self._new_renderer())
        for take in list(self._takes.values())[:1]:
            state = seen_in(BUILT_IN_VIEWS["chase"], take.state, window_head(take.state.rig))
            views = take.views([take.span.whole(self._heads)])
            for renderer in *self._spare, *self._renderers.values():
                renderer.ground.warm_up()
                renderer.settle(state, views)
                renderer.draw(state, views, (16, 9))

    def stream(self) -> None:
        self._follow(wait=False)

    def paint(self, shot: Shot) -> Painting:
        """Draw live, after `stream`."""
        take, framing, views = self._framed(shot)
        if take.camera is not None:
            return self._sensor_painting(take, framing, len(views))
        size_px, part = framing.shot.size_px, self._part(shot)
        return _painting(
            take.renderer.draw_inset(take.state, views, size_px, framing.inset, part), framing
        )

    def lights(self, shots: Sequence[Shot], wait: bool = False) -> dict[str, Light]:
        """Return what the meters have found in the live pictures, by view."""
        lights = dict.fromkeys(self._takes, Light())
        for shot in shots:
            name = self._presets[self._preset][shot.screen]
            light = self._takes[name].renderer.meter.light(wait, self._part(shot))
            lights[name] = lights[name].plus(light, self._spans[name].framing(shot).weight_sr)
        return lights

    def meter_still(self, shot: Shot) -> dict[str, Light]:
        take, framing, views = self._framed(shot)
        if take.camera is not None:
            return {}
        target = take.renderer.target(framing.shot.size_px, len(views), precise=True)
        light = meter_still(take.renderer, take.state, views, target, framing.inset)
        return {self._presets[self._preset][shot.screen]: Light().plus(light, framing.weight_sr)}

    def paint_still(self, shot: Shot) -> Painting:
        """Draw a finished picture, after `settle`."""
        self.meter_still(shot)
        take, framing, views = self._framed(shot)
        if take.camera is not None:
            return self._sensor_painting(take, framing, len(views))
        target = take.renderer.target(framing.shot.size_px, len(views), precise=True)
        develop_still(take.renderer, take.state, views, target, framing.inset)
        return _painting(target, framing)

    def _follow(self, wait: bool) -> None:
        for take in self._takes.values():
            if take.camera is None:
                views = take.views([take.span.whole(self._heads)])
                if wait:
                    take.renderer.settle(take.state, views, for_stills=not self._live)
                else:
                    take.renderer.stream(take.state, views)
                (take.renderer.plan.view,) = take.views([take.span.front(self._heads)])
                continue
            if take.renderer not in self._finders:
                self._finders[take.renderer] = Viewfinder(take.renderer)
            pose = take.body_from_view @ EYE_FROM_CAMERA
            finder = self._finders[take.renderer]
            finder.expose(take.camera, take.state, pose, "settled" if wait else "streamed")

    def _sensor_painting(self, take: _Take, framing: Framing, layers: int) -> Painting:
        """Screens in one plane share one picture between them."""
        size, inset = (*framing.shot.size_px, layers), framing.inset
        finder = self._finders[take.renderer]
        return Painting(
            finder.picture(size, take.state.shows_histogram, inset.whole_px), inset.own_px[:2]
        )

    def _framed(self, shot: Shot) -> tuple[_Take, Framing, list[View]]:
        take = self._takes[self._presets[self._preset][shot.screen]]
        framing = take.span.framing(shot)
        return take, framing, take.views(take.span.eyes(framing, self._heads))

    def _part(self, shot: Shot) -> tuple[object, ...]:
        return self._presets[self._preset][shot.screen], shot.screen, shot.plane

    def _recast(self, preset: str) -> None:
        self._preset, shown = preset, self._presets[preset]
        names = sorted({shown[number] for number in self._screens})
        self._spare += [self._renderers.pop(n) for n in list(self._renderers) if n not in names]
        self._spans, self._takes = {}, {}
        for name in names:
            screens = [screen for screen in self._layout.screens() if shown[screen.number] == name]
            self._spans[name] = Span(self._layout, screens, self._views[name])
            if name not in self._renderers:
                self._renderers[name] = self._spare.pop() if self._spare else self._new_renderer()

    def _new_renderer(self) -> Renderer:
        return self._owned.enter_context(closing(Renderer(self._world, self._quality, self._sizes)))


def _painting(target: Target, framing: Framing) -> Painting:
    picture = Picture(
        target.color.name, target.coarse_depth.name, target.size_px, target.size[2], NEAR_M
    )
    return Painting(picture, framing.inset.own_px[:2])
