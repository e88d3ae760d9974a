"""A recording, open for reading: its frames by number, and the world as it was at each."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
import numpy as np
from msgspec.structs import replace

from immersive.errors import ImmersiveError
from immersive.exercise.recording import shots, topics
from immersive.exercise.recording.chunks import Chunks
from immersive.exercise.recording.shots import About, Shot, Versioned
from immersive.exercise.recording.topics import Kept
from immersive.geometry.vectors import Array
from immersive.scene.plan import Draft
from immersive.scene.radio_spec import Tower
from immersive.scene.scene import Scene, with_paths
from immersive.scene.traverse import Traverse
from immersive.terrain.rock_edits import RockEdits

if TYPE_CHECKING:
    from immersive.exercise.lookout import Chart
    from immersive.scene.world import World

T = TypeVar("T")


class Tape:
    """Its times are seconds from its first frame."""

    def __init__(self, path: Path) -> None:
        self.path, self._chunks = path, Chunks(path)
        try:
            self._frames_ns = self._chunks.times_ns(topics.FRAMES)
            if not all(len(self._chunks.times_ns(t)) for t in (topics.ABOUT, topics.FRAMES)):
                raise ImmersiveError(f"{path} is not a recording of Immersive's, or has no frame.")
            about = self._chunks.message(topics.ABOUT, 0)
            if (found := self.decoded(about, Versioned, True).version) != topics.VERSION:
                raise ImmersiveError(
                    f"{path} is a recording of version {found}, and this release reads up to "
                    f"version {topics.VERSION}. Update Immersive."
                )
            self.about = self.decoded(about, About, True)
        except BaseException:
            self._chunks.close()
            raise
        self.is_whole, self.times_s = self._chunks.is_whole, self.times_of(topics.FRAMES)

    def close(self) -> None:
        self._chunks.close()

    @cached_property
    def scene(self) -> Scene:
        """A file that is no longer where it was is looked for beside the recording."""

        def found(name: str) -> str:
            beside = self.path.absolute().with_name(
                name.replace("\\", "/").rpartition("/")[2] or "?"
            )
            return str(beside) if beside.is_file() and not Path(name).exists() else name

        scene = self.about.scene
        dig = replace(scene.dig, device=None, address=None, log=None)
        moved = with_paths(replace(scene, dig=dig), found)
        # Its props name their models as they were.
        pairs = zip(scene.models, moved.models, strict=True)
        models = (
            new if new.name == old.name else replace(new, known_as=old.key) for old, new in pairs
        )
        return replace(moved, models=tuple(models))

    def times_of(self, topic: str) -> Array:
        return (self._chunks.times_ns(topic) - self._frames_ns[0]) / 1e9

    def frame_at(self, time_s: float) -> int:
        """Return the last frame that had been drawn by then."""
        return max(int(self.times_s.searchsorted(time_s + 1e-9, "right")) - 1, 0)

    def shot(self, frame: int) -> Shot:
        return self.decoded(self._chunks.message(topics.FRAMES, frame), Shot)

    def all_of(self, topic: str, kind: type[T]) -> list[T]:
        count = len(self._chunks.times_ns(topic))
        return [self.decoded(self._chunks.message(topic, n), kind, True) for n in range(count)]

    def last_before(self, topic: str, frame: int) -> int:
        """Return the index of a topic's last message up to a frame, or -1."""
        return int(self._chunks.times_ns(topic).searchsorted(self._frames_ns[frame], "right")) - 1

    def message(self, topic: str, index: int) -> bytes:
        return self._chunks.message(topic, index)

    def kept(self, frame: int, known: tuple[int, Kept] | None = None) -> Kept:
        """`known` is another frame and what was kept at it, which may save reading a keyframe."""
        if (keyframe := self.last_before(topics.KEYFRAMES, frame)) < 0:
            raise ImmersiveError(f"{self.path} is damaged: it has no keyframe.")
        if known and known[0] <= frame and self.last_before(topics.KEYFRAMES, known[0]) == keyframe:
            kept, first = known[1], self.last_before(topics.CHANGES, known[0]) + 1
        else:
            kept = self.decoded(self.message(topics.KEYFRAMES, keyframe), Kept)
            since_ns = self._chunks.times_ns(topics.KEYFRAMES)[keyframe]
            first = int(np.searchsorted(self._chunks.times_ns(topics.CHANGES), since_ns, "right"))
        new: Kept = {}
        for index in range(first, self.last_before(topics.CHANGES, frame) + 1):
            new |= self.decoded(self.message(topics.CHANGES, index), Kept)
        return kept | new if new else kept

    def draft(self, kept: Kept) -> Draft:
        return self.decoded(kept.get(shots.DRAFT, b""), tuple[Traverse, tuple[Tower, ...]])

    def decoded(self, data: bytes, kind: type[T], in_json: bool = False) -> T:
        try:
            return (msgspec.json if in_json else msgspec.msgpack).decode(data, type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise ImmersiveError(f"{self.path} is damaged: {error}.") from error


class Head:
    """It moves along a tape, and keeps a World's soil as it was there."""

    def __init__(self, tape: Tape, world: "World") -> None:
        self._tape, self._world = tape, world
        self._known: tuple[int, Kept] | None = None
        self._parts: dict[str, tuple[bytes, Any]] = {}
        self._loose: int | None = None
        self.chart: Chart | None = None

    def seek(self, frame: int) -> Shot:
        """Return the frame, with its whole state."""
        from immersive.exercise.lookout import Chart
        from immersive.exercise.soil_feed import unpacked_loose

        tape, world = self._tape, self._world
        kept = tape.kept(frame, self._known)
        if self._known is None or kept is not self._known[1]:
            self._lay(kept, frame)
        self._known = frame, kept
        if (loose := tape.last_before(topics.LOOSE, frame)) != self._loose:
            self._loose, blob = loose, tape.message(topics.LOOSE, loose) if loose >= 0 else b""
            world.loose_soil = unpacked_loose(blob) if blob else None
        shot, self.chart = tape.shot(frame), self._part(kept, shots.CHART, Chart | None)
        traverse, towers = self._part(kept, shots.DRAFT, Draft)
        state = replace(
            shot.state,
            rock_edits=self._part(kept, shots.EDITS, RockEdits),
            plan=replace(shot.state.plan, traverse=traverse, towers=towers),
            soil_version=world.soil.version,
        )
        return replace(shot, state=state)

    def _part(self, kept: Kept, name: str, kind: Any) -> Any:
        blob = kept.get(name, b"")
        if name not in self._parts or self._parts[name][0] != blob:
            self._parts[name] = blob, self._tape.decoded(blob, kind)
        return self._parts[name][1]

    def _lay(self, kept: Kept, frame: int) -> None:
        from immersive.terrain.soil_pages import MARKS, take_page

        soil, runs = self._world.soil, f"{shots.PAGE} {MARKS} "
        last, was = self._known or (0, {})
        # A page cannot be taken out again, nor a run of marks made shorter.
        undone = (
            frame < last and name.startswith(runs) and kept[name] != was[name] for name in was
        )
        if not was or not was.keys() <= kept.keys() or any(undone):
            was = {}
            if not soil.empty:
                soil.clear()
        for name, page in kept.items():
            if name.startswith(shots.PAGE) and was.get(name) != page:
                try:
                    chart, column, row = map(int, name.split()[1:])
                    take_page(soil, (chart, column, row), page)
                except (ImmersiveError, ValueError) as error:
                    raise ImmersiveError(f"{self._tape.path} is damaged: {error}.") from error
