"""A running wall, as the frame loop and the panels see it."""

import math
import time
import zlib
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from displays.errors import DisplayError
from immersive import __version__
from immersive.app.requests import NEXT, Requests
from immersive.app.wall.belongings import layout_files, luggage_of
from immersive.app.wall.cluster import Cluster
from immersive.app.wall.director import Director, summed
from immersive.app.wall.drawing_feed import DrawingFeed
from immersive.app.wall.heads import Heads
from immersive.app.wall.messages import EDITS, SETUP, Cue, Luggage, Moment, Pattern, Setup
from immersive.app.wall.options import NO_PATTERN, PATTERNS, WallOptions, pattern_named
from immersive.app.wall.standing import Standing
from immersive.errors import ImmersiveError
from immersive.geometry.triples import Pose
from immersive.scene.state import State

if TYPE_CHECKING:
    from immersive.exercise.soil_feed import SoilSender
    from immersive.scene.world import World

# Nodes without vertical sync would otherwise draw as fast as they can, and unlocked ones not pace.
_SHORTEST_FRAME_S, _IDLE_S = 1 / 240, 1 / 60
_HEALTH_S = 0.04
# A run that counts frames gives up on a node that makes no headway for this long.
_PATIENCE_S = {"absent": 120.0, "lost": 120.0, "loading": 600.0}


class Wall:
    """Nothing here waits for a node but `wait`.

    Attributes:
        pattern: shown in place of the scene.
        news: for the operator, to be taken.
        frames, views: those that the whole wall has shown, with every node that can draw.
    """

    def __init__(self, options: WallOptions, folder: Path, quality: str | None = None) -> None:
        self.options, self.pattern, self._quality = options, options.pattern, quality
        layout = options.layout
        files = layout_files(layout)
        with ExitStack() as held:
            self.heads = held.enter_context(closing(Heads(layout, options.local)))
            self.cluster = cluster = held.enter_context(closing(Cluster(options, folder)))
            self._packer = held.enter_context(ThreadPoolExecutor(1, "packing"))
            self._held = held.pop_all()
        self._setup = Setup(
            __version__, layout, cluster.seats, files, options.scale, cluster.tiled, None
        )
        self.director = Director(layout, options.preset)
        self.standings: list[Standing] = cluster.standings()
        self.frames = self.views = 0
        self.news: list[str] = []
        self._world: World | None = None
        self._packing: Future[tuple[Luggage, SoilSender]] | None = None
        self._soil: SoilSender | None = None
        self._edits: object = None
        self._drawing = DrawingFeed()
        self._checksum, self._capture = 0, ""
        self._heard: set[str] = set()
        self._counted: dict[str, int] = {}
        self._announced = self._swapping = self._whole = False
        self._cued_s = self._health_s = 0.0

    def close(self) -> None:
        self._held.close()

    def attend(self, asked: Requests) -> None:
        if asked.preset is not None:
            self.director.preset = _chosen(
                list(self.director.presets), self.director.preset, asked.preset
            )
            self.news.append(f"The wall shows the preset {self.director.preset}.")
        if asked.pattern is not None:
            name = _chosen([NO_PATTERN, *PATTERNS], self.pattern or NO_PATTERN, asked.pattern)
            self.pattern = None if name == NO_PATTERN else pattern_named(name)
        if asked.restart is not None:
            self.cluster.restart(asked.restart)
        if asked.screenshot:
            self.capture(f"wall-{datetime.now(UTC):%Y%m%d-%H%M%S}")

    def capture(self, stem: str) -> None:
        """Have each node save its windows, in the next frame, as STEM-0.png, STEM-1.png, ..."""
        self._capture = stem

    def show(self, world: "World", state: State, head_body: Pose, waits: bool) -> None:
        """Cue a frame of the scene. A master that `waits` lets the last one finish first."""
        if world is not self._world:
            self.enter(world)
        if self._packing is not None and self._packing.done():
            packing, self._packing = self._packing, None
            try:
                luggage, self._soil = packing.result()
                self._announce(luggage)
            except (DisplayError, ImmersiveError) as error:
                if self._setup.scene is None:
                    raise
                self.news.append(f"The wall keeps its last picture. {error}")
        if not self._announced or (waits and self._swapping):
            return
        if state.rock_edits is not self._edits:
            self._edits = state.rock_edits
            self.cluster.master.keep(EDITS, msgspec.msgpack.encode(state.rock_edits))
        if self._soil is not None:
            self._soil.send(self.cluster.master.keep)
        self._drawing.send(world.drawing, self.cluster.master.keep)
        self._cue(self.pattern or self._moment(world, state, head_body))

    def show_pattern(self) -> None:
        """Cue a frame of a wall that has no scene."""
        if not self._announced:
            self._announce(None)
        if not self._swapping:
            self._cue(self.pattern or "grid")

    def wait(self, timeout_s: float) -> None:
        """Wait for the cued frame, for a while at most. 0 only takes the nodes' news."""
        swapped = self._swapping and self.cluster.master.wait(timeout_s)
        urgent = (swapped and timeout_s) or self.director.awaits_light
        if urgent or time.perf_counter() > self._health_s:
            self._take_news()
        if swapped:
            self._swapping = False
            self._count()
        if timeout_s and swapped:
            locked = any(each.status == "locked" for each in self.standings)
            least_s = _SHORTEST_FRAME_S if locked else _IDLE_S
            time.sleep(max(self._cued_s + least_s - time.perf_counter(), 0.0))
        elif timeout_s and not self._swapping:
            time.sleep(_IDLE_S)

    def check(self, every_node: bool) -> None:
        """Raise if no node can draw or, with `every_node`, if one cannot."""
        if (failure := self.cluster.master.failure) is not None:
            raise ImmersiveError(failure)
        failed = [each for each in self.standings if each.status == "failed"]
        if failed and (every_node or len(failed) == len(self.standings)):
            raise ImmersiveError(f"The node {failed[0].name} cannot draw. {failed[0].note}")
        for node in self.standings if every_node else ():
            if node.unchanged_s > (limit_s := _PATIENCE_S.get(node.status, math.inf)):
                raise ImmersiveError(
                    f"--frames needs every node, and {node.name} has been {node.status} for "
                    f"{limit_s:.0f} s. {node.note or 'Start it, or leave it out of the layout.'}"
                )

    def enter(self, world: "World") -> None:
        """Begin to pack a scene for the nodes. Until that is done, they keep their last picture."""
        self.director.enter(world)
        self._announced = False
        self._world, self._packing = world, self._packer.submit(_packed, world, self._quality)

    def _announce(self, luggage: Luggage | None) -> None:
        self._setup, master = replace(self._setup, scene=luggage), self.cluster.master
        master.offer(
            self._setup.layout_files.offered() | (luggage.files.offered() if luggage else {})
        )
        blob = msgspec.msgpack.encode(self._setup)
        master.keep(SETUP, blob)
        self._checksum, self._announced, self._whole = zlib.crc32(blob), True, False
        self._heard.clear()

    def _moment(self, world: "World", state: State, head_body: Pose) -> Moment:
        drawing = {s.name: s.report.lights for s in self.standings if self._is_current(s)}
        # As the wall starts, each node's first light counts at once.
        first = {name for name, lights in drawing.items() if lights} - self._heard
        self._heard |= first
        dt_s = math.inf if first else time.perf_counter() - self._cued_s
        return self.director.moment(world, state, head_body, summed(drawing.values()), dt_s)

    def _cue(self, shows: Moment | Pattern) -> None:
        cue = Cue(self._checksum, self.heads.poll(), shows, self._capture)
        self.cluster.master.publish(msgspec.msgpack.encode(cue))
        self._swapping, self._cued_s = True, time.perf_counter()

    def _is_current(self, node: Standing) -> bool:
        return node.draws and node.report.setup == self._checksum

    def _count(self) -> None:
        able = [each for each in self.standings if each.status != "failed"]
        whole = bool(able) and all(self._is_current(each) and each.report.shown for each in able)
        if whole and self._whole:
            self.frames += 1
            # A slow node leaves frames out.
            new = (each for each in able if each.frame != self._counted.get(each.name))
            self.views += sum(each.report.views for each in new)
        self._whole, self._counted = whole, {each.name: each.frame for each in able}

    def _take_news(self) -> None:
        self.standings, self._health_s = self.cluster.standings(), time.perf_counter() + _HEALTH_S


def _packed(world: "World", quality: str | None) -> "tuple[Luggage, SoilSender]":
    from immersive.exercise.soil_feed import SoilSender

    return luggage_of(world, quality), SoilSender(world)


def _chosen(names: list[str], now: str, asked: str) -> str:
    return names[(names.index(now) + 1) % len(names)] if asked == NEXT else asked
