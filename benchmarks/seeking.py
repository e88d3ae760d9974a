"""How soon an hour's recording opens and seeks: python -m benchmarks.seeking FILE.mcap

Unless the file exists, it is made first. Three people walk for an hour at 30 frames a second, on
the generated site. That takes some minutes, as the clock is not waited for.
"""

import sys
import time
from contextlib import closing
from pathlib import Path

import msgspec
import numpy as np
from msgspec.structs import replace

from immersive import Simulator
from immersive.app.training.figures import person_of
from immersive.exercise.recording import scribe, topics
from immersive.exercise.recording.recorder import Recorder
from immersive.exercise.recording.shots import Shot
from immersive.exercise.recording.tape import Head, Tape
from immersive.geometry.triples import moved
from immersive.scene.crew import Duty, Progress
from immersive.scene.dig_spec import LinkSpec
from immersive.scene.viewpoint import Viewpoint, place
from immersive.simulation.inputs import Inputs
from immersive.simulation.rig import window_head
from immersive.simulation.step import step
from immersive.simulation.treading import Treading

_RATE_HZ, _SECONDS = 30, 3600


def write_hour(moon: Simulator, path: Path) -> None:
    world = moon._world(True)
    state = replace(place(world, Viewpoint(look=(90, 0))).state, duty=Duty("A", "A", Progress()))
    with (
        closing(Recorder(path.with_stem("about"), world, LinkSpec())) as recorder,
        path.open("wb") as file,
    ):
        writer, now_ns, me = scribe.Scribe(file), 0, None
        recorder._send = lambda topic, payload: writer.add(topic, now_ns, payload)  # type: ignore[method-assign]
        writer.add(topics.ABOUT, 0, msgspec.json.encode(recorder.about))
        walkers = [Treading(world) for _ in range(3)]
        for frame in range(_RATE_HZ * _SECONDS):
            state = step(world, state, Inputs((0, 0.7, 0), turn_deg=0.011), 1 / _RATE_HZ)
            head, now_ns = window_head(state.rig), frame * 10**9 // _RATE_HZ
            me = person_of(world, state, head, me, 0, 1 / _RATE_HZ)
            heads = [head._replace(origin_m=moved(head.origin_m, (1, 0, 0), n)) for n in range(3)]
            for walker, own in zip(walkers, heads, strict=True):
                walker.walk(own, 1.4, 1 / _RATE_HZ)
            state = replace(state, crew=tuple(replace(me, head=own) for own in heads[1:]))
            recorder.frame(Shot(state, me, ((head, (-1, 1, -1, 1)),), (64, 64)), None)
            if frame % round(_RATE_HZ * topics.CHUNK_S) == 0:
                writer.flush()
        writer.finish()
        recorder.frames = 0  # So that its own file goes.


def main(path: Path) -> None:
    with Simulator("polar-highlands") as moon:
        if not path.exists():
            write_hour(moon, path)
        world, began_s = moon._world(True), time.perf_counter()
        with closing(Tape(path)) as tape:
            opened_s, head, seeks_s = time.perf_counter() - began_s, Head(tape, world), []
            for frame in np.random.default_rng(0).integers(len(tape.times_s), size=40).tolist():
                began_s = time.perf_counter()
                head.seek(frame)
                seeks_s.append(time.perf_counter() - began_s)
            head.seek(len(tape.times_s) - 1)
            print(f"{len(tape.times_s):,} frames, {len(world.soil.marks):,} prints at the end")
    print(f"{path.stat().st_size / 1e6:.0f} MB, opened in {opened_s:.2f} s")
    print(f"A seek takes {np.median(seeks_s):.2f} s, and {max(seeks_s):.2f} s at most")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
