"""A long run that travels, changes its date, and loses and regains wall nodes and crew.

    python -m benchmarks.soak [SCENE...] [--minutes 30] [--jumps 130] [--quality low]

It needs a desktop, such as Xvfb's. Jumps to new places first fill the caches, whose sizes are
bounded. Each round then ends with a row of what the host holds, and of what the wall's one lasting
node does. The status is 1 if any of them grew from the run's second quarter to its last.
"""

import argparse
import contextlib
import itertools
import logging
import re
import signal
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from immersive.geometry.body import lat_lon_deg
from tests.app.driver import drive
from tests.app.wall.walls import write_wall
from tests.support.browser import Running

_ROUND_S, _FARTHEST_DEG, _GL_NAMES = 60.0, 0.15, 4096
_GL_KINDS = "Texture", "Buffer", "Program", "Shader", "Query", "Framebuffer", "VertexArray"
# How far each column's highest may rise from the second quarter to the last: noise, and no more.
_COLUMNS = {
    **{"MB": 25, "GL objects": 0, "Threads": 1, "Files": 2, "Processes": 0, "Shared memory": 0},
    **{"Node's MB": 25, "Node's threads": 1, "Node's files": 2},
}


class Heard(logging.Handler):
    text = ""

    def emit(self, record):
        self.text += record.getMessage() + "\n"


def nodes():
    found = []
    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            found += [child] * ("node" in child.cmdline())
    return sorted(found, key=psutil.Process.create_time)


def holdings(lasting_node):
    from OpenGL import GL

    tests = [getattr(GL, f"glIs{kind}") for kind in _GL_KINDS]
    objects = sum(bool(test(name)) for test in tests for name in range(1, _GL_NAMES))
    own, node = (
        (each.memory_info().rss >> 20, each.num_threads(), each.num_fds())
        for each in (psutil.Process(), lasting_node)
    )
    others = len(psutil.Process().children(recursive=True)), len(list(Path("/dev/shm").iterdir()))
    return own[0], objects, *own[1:], *others, *node


def rounds(app, asked, heard, rows):
    from immersive.scene import commands
    from immersive.simulation.inputs import Inputs

    def walking(until, patience_s=10 * _ROUND_S):
        deadline_s = time.monotonic() + patience_s
        while not until():
            assert time.monotonic() < deadline_s, heard.text
            app.loop.visit.advance(Inputs(move=(0, 1, 0), turn_deg=1.0), 0.05)
            yield

    def joined():
        return len(app.state.crew)

    yield
    yield from walking(lambda: app.loop.wall.frames > 1)
    address, random = re.search(r"immersive join (\S+)", heard.text)[1], np.random.default_rng(0)
    lat_deg, lon_deg = lat_lon_deg(app.state.rig.floor_body_m)
    first_et_s, lasting_node = app.state.clock.et_s, nodes()[0]

    def jump():
        north_deg, east_deg = random.uniform(-_FARTHEST_DEG, _FARTHEST_DEG, 2)
        go = commands.GoTo(max(lat_deg + north_deg, -90.0), lon_deg + 5 * east_deg)
        date = commands.SetTime(first_et_s + random.uniform(0, 3e7))
        app.loop.visit.advance(Inputs(commands=[go, date]), 0.0)

    for _ in range(asked.jumps):
        jump()
        yield
        yield from walking(lambda: not app.loop.visit.renderer.objects.rocks.busy)
    began_s = time.monotonic()
    print("| Minute | Frames | " + " | ".join(_COLUMNS) + " |", flush=True)
    for index in itertools.count():
        ends_s = time.monotonic() + _ROUND_S
        jump()
        (victim := next(node for node in nodes() if node != lasting_node)).kill()
        small = "--display", "window", "--size", "64x36", "--quality", "low", "--audio", "none"
        with (
            contextlib.redirect_stdout(None),
            Running("join", address, "--name", f"Guest {index % 5}", *small) as guest,
        ):
            yield from walking(joined)
            yield from walking(lambda ends_s=ends_s: time.monotonic() > ends_s - _ROUND_S / 3)
            guest.process.send_signal(signal.SIGKILL if index % 2 else signal.SIGINT)
            yield from walking(lambda: guest.process.poll() is not None and not joined())
        yield from walking(lambda victim=victim: len(set(nodes()) - {victim}) == 2)
        yield from walking(lambda ends_s=ends_s: time.monotonic() > ends_s)
        rows.append(holdings(lasting_node))
        minute = (time.monotonic() - began_s) / 60
        cells = f"{minute:.1f}", app.loop.frames, *rows[-1]
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
        if minute >= asked.minutes and len(rows) >= 4:
            return app.stop()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sources", nargs="*", default=["polar-highlands"])
    parser.add_argument("--minutes", type=float, default=30.0)
    parser.add_argument("--jumps", type=int, default=130)
    parser.add_argument("--quality", default="low")
    asked, heard, rows = parser.parse_args(), Heard(), []
    logging.getLogger("immersive").addHandler(heard)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    with tempfile.TemporaryDirectory() as folder:
        drive(
            lambda app: rounds(app, asked, heard, rows),
            *("run", *asked.sources, "--quality", asked.quality, "--out", folder),
            *("--display", write_wall(Path(folder, "wall.toml"), 1, 2, (64, 36)), "--local"),
            *("--port", 0, "--console", "window", "--size", "128x72", "--host", "--instructor"),
            *("--crew-port", 0, "--web-port", 0, "--record", Path(folder, "soak.mcap")),
            *("--audio", "none"),
        )
    _, second, _, last = np.array_split(rows, 4)
    rises = dict(zip(_COLUMNS, last.max(axis=0) - second.max(axis=0), strict=True))
    print("Rises:", ", ".join(f"{name} {rise:+d}" for name, rise in rises.items()))
    sys.exit(any(rise > _COLUMNS[name] for name, rise in rises.items()))


if __name__ == "__main__":
    main()
