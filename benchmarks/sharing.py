"""What recording and streaming add to a headset's frame: python -m benchmarks.sharing [DEM...]

One walk is timed in blocks, turn about with and without them. Another process watches the view.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

import numpy as np

from displays.context import OffscreenContext
from immersive import Simulator
from immersive.app.benchmark.course import Course
from immersive.app.benchmark.wearer import ScriptedHeadset
from immersive.app.company import Company
from immersive.app.parsing import parse_place, parse_size
from immersive.app.training.options import Sharing
from immersive.app.training.session import Session
from immersive.render.quality import quality_named
from immersive.scene.viewpoint import Viewpoint, place

_TOKEN, _BLOCK, _PERIOD_S = "0" * 16, 45, 1 / 90
_WATCHER = """import sys, contextlib, immersive
while True:
    with contextlib.suppress(immersive.ImmersiveError):
        immersive.Instructor(*sys.argv[1:]).view("Host")
"""


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("sources", nargs="*")
    parser.add_argument("--at", type=lambda text: parse_place(text, "--at"))
    parser.add_argument("--size", type=parse_size, default=(2160, 2160))
    parser.add_argument("--quality", default="high")
    parser.add_argument("--blocks", type=int, default=40)
    asked = parser.parse_args()
    with ExitStack() as held:
        world = held.enter_context(Simulator(*asked.sources))._world(True)
        state = place(world, Viewpoint(at=asked.at)).state
        folder = Path(held.enter_context(tempfile.TemporaryDirectory()))
        sharing = Sharing(instructor=True, record=True, web_port=0, token=_TOKEN, audio="none")
        session = held.enter_context(closing(Session(world, sharing, folder, browser=False)))
        held.enter_context(closing(OffscreenContext()))
        from OpenGL import GL

        from immersive.app.loop import Loop
        from immersive.app.steady import steady_interpreter
        from immersive.app.visit import Visit

        visit = held.enter_context(closing(Visit(world, state, quality_named(asked.quality), 100)))
        visit.keep_company(host := session.company(held, True, None))
        visit.arrive(wholly=True)
        assert session.kit.portal is not None
        address = f"127.0.0.1:{session.kit.portal.port}"
        held.callback(subprocess.Popen([sys.executable, "-c", _WATCHER, address, _TOKEN]).kill)
        course = Course(0, asked.size)
        headset = held.enter_context(closing(ScriptedHeadset(course, state)))
        loop, timer, began_s = Loop(visit, headset, None), visit.renderer.timer, time.perf_counter()
        timer.enabled, rows = True, []
        held.enter_context(steady_interpreter())
        # The first blocks wait for the watcher and for the instructor's map.
        while len(rows) < 2 * asked.blocks * _BLOCK:
            ready = bool(rows or (session.kit.portal.watched and host.chart))
            shares = not ready or len(rows) // _BLOCK % 2 == 0
            visit.company = host if shares else Company()
            headset.pose_for((start_s := time.perf_counter()) - began_s, visit.state)
            loop.frame()
            issued_s = time.perf_counter()
            GL.glFinish()
            times_ms = 1e3 * (np.array((time.perf_counter(), issued_s)) - start_s)
            rows += [(shares, *times_ms, timer.collect_ms().get("sharing", 0.0))] * ready
            time.sleep(max(start_s + _PERIOD_S - time.perf_counter(), 0.0))
        print(visit.renderer.driver.renderer)
    table = np.array(rows)
    print(f"{'ms':32}  mean  median     p99")
    for column, name in enumerate(("Frame", "Python", "The GPU's pass"), 1):
        for shares, words in (0, "alone"), (1, "recorded and watched"):
            own = table[table[:, 0] == shares, column]
            facts = own.mean(), *np.percentile(own, (50, 99))
            print(f"{name + ', ' + words:36}" + "".join(f"{ms:8.2f}" for ms in facts))


if __name__ == "__main__":
    main()
