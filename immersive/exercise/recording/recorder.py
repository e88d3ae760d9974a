"""The frame loop's side of a recording. It only encodes; a helper compresses and writes."""

import os
import threading
import time
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from displays.stream.sidecar import Sidecar
from immersive.errors import ImmersiveError
from immersive.exercise.lookout import Chart
from immersive.exercise.recording import shots, topics
from immersive.exercise.recording.shots import About, Shot
from immersive.exercise.recording.topics import Force, Kept
from immersive.exercise.soil_feed import packed_loose
from immersive.scene.dig_spec import LinkSpec
from immersive.scene.world import World
from immersive.terrain.soil_pages import Key, all_keys, keys_of, page_of

FRAME_S = 1 / 35  # So every third frame of a headset's, and every second of a monitor's.
_STARTING_S = 60.0


def check_recordable(path: Path) -> None:
    if path.suffix.lower() != ".mcap":
        raise ImmersiveError(f"Cannot record to {path}: end the name in .mcap.")
    if os.path.lexists(path):
        raise ImmersiveError(f"Cannot record to {path}: it exists already. Give another name.")


class Recorder:
    """It never replaces a file. `trouble` says why it has stopped, if it has."""

    def __init__(self, path: Path, world: World, link: LinkSpec) -> None:
        check_recordable(path)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(exist_ok=False)
        except OSError as error:
            cause = error.strerror
            raise ImmersiveError(f"Cannot record to {path}: {cause}. Give another name.") from error
        self.path, self.frames, self._world, self._failure = path.absolute(), 0, world, ""
        self._ready, self._first_ns = threading.Event(), time.time_ns() - time.perf_counter_ns()
        self._scribe = Sidecar("immersive.exercise.recording.scribe", self._hear)
        self._scribe.send("path", os.fsencode(self.path))
        began, scene = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}", shots.recorded_scene(world.scene)
        detail = world.surface.detail is not None
        self.about = About(topics.VERSION, version("immersive"), began, scene, detail, link)
        self.add(topics.ABOUT, self.about)
        self._due_s, self._soil_version, self._force_s = 0.0, -1, -1.0
        self._last: dict[str, object] = {}
        self._parts: Kept = {}

    def wait(self) -> None:
        """Return once the helper writes, so that a kill can lose no more than the last second."""
        deadline_s = time.monotonic() + _STARTING_S
        while not (
            self._ready.wait(0.05) or self._scribe.has_ended or time.monotonic() > deadline_s
        ):
            pass
        if self.trouble:
            raise ImmersiveError(self.trouble)

    def close(self) -> None:
        self._scribe.close(patience_s=120.0)
        if not self.frames:
            self.path.unlink(missing_ok=True)

    @property
    def trouble(self) -> str:
        cause = self._failure or ("its helper has ended" if self._scribe.has_ended else "")
        return cause and f"The recording {self.path.name} has stopped: {cause}."

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._due_s and not self._failure

    def add(self, topic: str, message: object) -> None:
        """Record one of the messages that are in JSON."""
        self._send(topic, msgspec.json.encode(message))

    def frame(self, shot: Shot, chart: Chart | None) -> None:
        self._due_s, state, soil = time.monotonic() + FRAME_S, shot.state, self._world.soil
        draft = state.plan.traverse, state.plan.towers
        new = {
            name: msgspec.msgpack.encode(part)
            for name, part in ((shots.EDITS, state.rock_edits), (shots.CHART, chart))
            if self._is_new(name, part)
        }
        if self._is_new("traverse", draft[0]) | self._is_new("towers", draft[1]):
            new[shots.DRAFT] = msgspec.msgpack.encode(draft)
        self._parts |= new
        changes = None if self._soil_version < 0 else soil.since(self._soil_version)
        self._soil_version = soil.version
        if changes is None:
            whole = self._parts | self._pages(all_keys(soil))
            self._send(topics.KEYFRAMES, msgspec.msgpack.encode(whole))
        elif changes or new:
            self._send(topics.CHANGES, msgspec.msgpack.encode(new | self._pages(keys_of(changes))))
        if self._is_new("loose", self._world.loose_soil):
            self._send(topics.LOOSE, packed_loose(self._world.loose_soil))
        self._send(topics.FRAMES, msgspec.msgpack.encode(replace(shot, state=shots.light(state))))
        self.frames += 1

    def forces(self, samples: NDArray[np.void]) -> None:
        """Record those of a dig's latest samples that are new."""
        if not len(samples):
            return
        times_s = samples["time_s"]
        since_s = self._force_s if times_s[-1] >= self._force_s else -1.0  # Or it is a new dig.
        rows, self._force_s = samples[times_s > since_s], float(times_s[-1])
        offsets_ns = (1e9 * (rows["time_s"] - self._force_s)).astype(np.int64).tolist()
        columns = [rows[name].round(5).tolist() for name in Force.__struct_fields__[:-1]]
        forces = map(Force, *columns, (rows["has_signal"] > 0).tolist())
        self._send(topics.FORCES, msgspec.msgpack.encode([*zip(offsets_ns, forces, strict=True)]))

    def _is_new(self, name: str, part: object) -> bool:
        was, self._last[name] = self._last.get(name, self), part
        return was is not part

    def _pages(self, keys: list[Key]) -> Kept:
        return {"{} {} {} {}".format(shots.PAGE, *k): page_of(self._world.soil, k) for k in keys}

    def _send(self, topic: str, payload: bytes) -> None:
        address = f"{topic}\t{self._first_ns + time.perf_counter_ns()}"
        if not (self._failure or self._scribe.send(address, payload) or self._scribe.has_ended):
            self._failure = "the disk cannot keep up"

    def _hear(self, address: str, payload: bytes) -> None:
        if address == "failed":
            self._failure = payload.decode()
        self._ready.set()
