"""What a node holds: its windows, and the scene that it paints into them."""

import logging
import re
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from displays.cluster.files import Manifest
from displays.context import OffscreenContext, choose_platform, has_desktop
from displays.wall.check import check_layout
from displays.wall.shots import Painter
from immersive.app.wall.belongings import with_files
from immersive.app.wall.drawing_feed import DrawingFeed
from immersive.app.wall.messages import EDITS, Cue, Luggage, Moment, Pattern, Report, Setup
from immersive.errors import ImmersiveError
from immersive.exercise.wire import decoded
from immersive.render.frame import save_image
from immersive.scene.drawing import Drawing
from immersive.terrain.rock_edits import NO_EDITS, RockEdits
from immersive.terrain.turns import frame_first

if TYPE_CHECKING:
    from immersive.app.wall.painter import ScenePainter
    from immersive.exercise.soil_feed import SoilReceiver

Kept = Callable[[str], bytes | None]
_OFFSCREEN = "no desktop answers, so it draws offscreen"
# A new view's light takes this long to reach the master and come back as its exposure.
_METERING_FRAMES = 3
_MAX_NOTES = 300
_log = logging.getLogger(__name__)


class Seat:
    """`paths` gives this machine's copy of each of the layout's files."""

    def __init__(self, setup: Setup, name: str, folder: Path, paths: dict[str, str]) -> None:
        check_layout(setup.layout)
        self._setup, self._folder = replace(setup, scene=None), folder
        self._layout = layout = with_files(setup.layout, paths)
        indices = setup.seats.get(name, ())
        if not indices or not set(indices) <= set(range(len(layout.nodes))):
            raise ImmersiveError(f"The master's layout gives the node {name!r} no screens.")
        owners = [index for index, node in enumerate(layout.nodes) for _ in node.windows]
        self._numbers = [number for number, index in enumerate(owners) if index in indices]
        windowed = has_desktop()
        choose_platform(windowed)
        with ExitStack() as held:
            if not windowed:
                held.enter_context(closing(OffscreenContext()))
            from displays.wall.outputs import Outputs
            from displays.wall.patterns import Patterns

            nodes = [layout.nodes[index] for index in indices]
            self.outputs = held.enter_context(
                Outputs(layout, nodes, windowed, setup.scale, setup.tiled)
            )
            self._patterns = held.enter_context(closing(Patterns(layout)))
            self._scene_held = held.enter_context(ExitStack())
            self._saver = held.enter_context(ThreadPoolExecutor(1, "pictures"))
            self._held = held.pop_all()
        notes = (*self.outputs.notes, *(() if windowed else (_OFFSCREEN,)))
        self._notes = "; ".join(notes)[:_MAX_NOTES]
        self._luggage: Luggage | None = None
        self._painter: ScenePainter | None = None
        self._soil: SoilReceiver | None = None
        self._drawing = DrawingFeed(), Drawing()
        self._arrived = False
        self._edits: tuple[bytes | None, RockEdits] = None, NO_EDITS
        self._captured: str | None = None
        self._preset: str | None = None
        self._unseen_frames = 0

    def close(self) -> None:
        self._held.close()

    def suits(self, setup: Setup) -> bool:
        """Return whether the windows can stay as they are."""
        return replace(setup, scene=None) == self._setup

    def load(
        self,
        luggage: Luggage | None,
        fetch: Callable[[Manifest], dict[str, str]],
        progress: Callable[[str, float | None], None],
    ) -> None:
        if luggage is None or luggage == self._luggage:
            return
        progress("Opening the scene", None)
        from immersive.app.presets import candidates
        from immersive.app.steady import steady_interpreter
        from immersive.app.wall.painter import ScenePainter
        from immersive.exercise.soil_feed import SoilReceiver
        from immersive.scene.luggage import moved, unpacked
        from immersive.scene.world import World

        self._luggage, self._painter, self._arrived = None, None, False
        self._scene_held.close()
        hold = self._scene_held.enter_context
        scene = moved(unpacked(luggage.scene), fetch(luggage.files).__getitem__)
        world = hold(closing(World(scene, luggage.detail, progress)))
        self._soil, self._drawing = SoilReceiver(world), (DrawingFeed(), world.drawing)
        if luggage.detail:
            world.soil.warm_up()
        # Nodes try nothing and have no governor: screens that differed would show seams.
        quality, shots = candidates(luggage.quality)[0], self.outputs.shots()
        self._painter = hold(closing(ScenePainter(world, self._layout, shots, quality, live=True)))
        hold(steady_interpreter())
        self._luggage = luggage

    def needs_arrival(self, cue: Cue) -> bool:
        return isinstance(cue.shows, Moment) and not self._arrived

    def arrive(self, cue: Cue, kept: Kept) -> None:
        """Wait for the ground, and draw once unseen, so that the first frame is whole and quick."""
        assert isinstance(cue.shows, Moment)
        painter = self._cued(cue, cue.shows, kept)
        painter.stand_by()
        painter.settle()
        painter.stream()
        self.outputs.draw(painter.paint)
        self.outputs.finish()
        self._arrived, self._preset = True, None

    def draw(self, cue: Cue, number: int, kept: Kept, barrier: Callable[[bytes], None]) -> None:
        outputs, scene = self.outputs, None
        with frame_first():
            if isinstance(cue.shows, Moment):
                scene = self._cued(cue, cue.shows, kept)
                scene.stream()
                painter: Painter = scene.paint
            else:
                painter = self._patterns.painter(cue.shows, number, cue.heads)
            outputs.draw(painter)
        outputs.finish()
        seen, shots = self._is_exposed(cue.shows), outputs.shots()
        if self._captured is None:  # A node that joins later must not repeat an old capture.
            self._captured = cue.capture
        if seen and cue.capture not in ("", self._captured):
            self._capture(cue.capture)
        views, lights = sum(len(shot.sides) for shot in shots), scene.lights(shots) if scene else {}
        barrier(msgspec.msgpack.encode(Report(cue.setup, seen, views, lights, self._notes)))
        if seen:
            outputs.swap()

    def _is_exposed(self, shows: Moment | Pattern) -> bool:
        """The screens keep their last picture while a preset is metered, or they would flash."""
        if not isinstance(shows, Moment):
            self._preset = None
            return True
        if shows.preset != self._preset:
            self._preset = shows.preset
            self._unseen_frames = _METERING_FRAMES if shows.state.exposure.automatic else 0
        self._unseen_frames -= 1
        return self._unseen_frames < 0

    def _cued(self, cue: Cue, moment: Moment, kept: Kept) -> "ScenePainter":
        if self._painter is None or self._soil is None:
            raise ImmersiveError("The master has sent a frame, but no scene.")
        self._soil.receive(kept)
        self._drawing[0].receive(self._drawing[1], kept)
        if (edits := kept(EDITS)) is not self._edits[0]:
            self._edits = edits, NO_EDITS if edits is None else decoded(edits, RockEdits)
        self._painter.cue(moment, cue.heads, self._edits[1])
        return self._painter

    def _capture(self, stem: str) -> None:
        self._captured, stem = stem, re.sub(r"[^\w-]", "", stem)[:64]
        for number, image in zip(self._numbers, self.outputs.images(), strict=True):
            path = self._folder.absolute() / f"{stem}-{number}.png"
            self._saver.submit(save_image, image, path).add_done_callback(_tell_failure)


def _tell_failure(saving: Future[None]) -> None:
    if saving.exception() is not None:
        _log.error("%s", saving.exception())
