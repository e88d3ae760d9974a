"""`immersive run --display LAYOUT` on real monitors, with a console, and under a headset."""

import json
import os
import shlex
import signal
import socket
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from displays.cluster.follower import Follower
from displays.wall.patterns import frame_shown
from tests.app import landmark as site
from tests.app.driver import drive, frames, until
from tests.app.wall.walls import joined, write_wall
from tests.support import child, monado, x11, xorg

OPTIONS = *site.OPTIONS, "--look", "0,0"


def start(command, env):
    env = {**os.environ, "PYTHONPATH": str(child.ROOT), **env}
    return subprocess.Popen(command, env={k: str(v) for k, v in env.items() if v is not None})


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_a_node_without_the_files_fills_three_monitors_and_outlasts_its_master(tmp_path):
    data = tmp_path / "data"
    data.mkdir()
    dem = site.write_landmark(data / "landmark.tif")
    Image.new("L", (4, 4), 128).save(data / "blend.png")
    more = "[panels.r1c3]\nblend = 'data/blend.png'"
    layout = write_wall(tmp_path / "wall.toml", 1, 3, (160, 120), hosts=["localhost"], more=more)
    child.run(
        child.immersive("render", dem, *OPTIONS, "--display", layout, "--out", data / "w.png")
    )
    expected = joined([np.array(Image.open(data / f"w-{i}.png")) for i in range(3)], 3)

    monitors, port = xorg.in_a_row(3, (160, 120)), free_port()
    options = "--display", layout, "--no-launch", "--port", port, "--console", "none"
    master = child.immersive(dem, *OPTIONS, *options)
    # For the node alone, an empty disk lies over the master's files.
    node = shlex.join(child.immersive("node", "localhost", "--master", f"127.0.0.1:{port}"))
    node = ["unshare", "-m", "sh", "-c", f"mount -t tmpfs none '{data}' && exec {node}"]
    with xorg.xorg(monitors) as display:

        def error():
            shown = joined(xorg.on_monitors(monitors, display), 3)
            return abs(shown.astype(int) - expected).mean()

        processes = [start(node, {"DISPLAY": display, "IMMERSIVE_CACHE": tmp_path / "cache"})]
        try:
            for _ in range(2):
                processes.append(start(master, {"DISPLAY": None}))
                child.wait_until(lambda: error() < 1, "the picture", 3 * child.PATIENCE_S)
                processes[-1].kill()
                child.wait_until(lambda: error() > 10, "the notice")
        finally:
            for process in processes:
                with process:
                    process.kill()
    assert {"landmark.tif", "blend.png"} <= {path.name for path in (tmp_path / "cache").rglob("*")}


def operate(folder, app):
    wall = app.loop.wall

    def shot():
        wall.capture(stem := f"frame-{wall.frames}")
        yield from until((folder / f"{stem}-0.png").exists, "the picture")
        return np.array(Image.open(folder / f"{stem}-0.png"))

    yield from until(lambda: wall.frames > 3, "the wall")
    x11.focus_window("^Immersive$")
    x11.xdotool("key", "F5")
    yield from until(lambda: wall.director.preset == "panorama", "the next preset")
    assert "panorama" in app.notice
    x11.xdotool("key", "F6")
    yield from until(lambda: wall.pattern == "grid", "the pattern")
    before = wall.standings[0].frame
    assert before < frame_shown((yield from shot())) <= wall.standings[0].frame + 1
    x11.xdotool("key", "F12")
    yield from until(lambda: list(folder.glob("wall-*-0.png")), "the screenshot")

    node = subprocess.check_output(["pgrep", "-P", str(os.getpid()), "-f", "immersive node"])
    os.kill(int(node), signal.SIGKILL)
    yield from until(lambda: wall.standings[0].status != "locked", "the loss")
    count = wall.frames
    yield from until(lambda: wall.frames > count + 3, "the node's return")
    x11.focus_window("Immersive localhost")
    x11.xdotool("key", "Escape", check=False)


def run_operated(dem, layout, folder):
    options = "--display", layout, "--size", "640x360", "--out", folder, "--port", 0, "--json"
    drive(partial(operate, Path(folder)), dem, *OPTIONS, *options)


def test_an_operator_works_the_wall_and_a_dead_node_is_started_again(landmark, tmp_path):
    more = "fullscreen = false\nposition_px = [700, 0]"
    layout = write_wall(tmp_path / "wall.toml", 1, 1, (160, 90), more=more)
    with x11.xvfb((900, 400)) as display:
        result = child.run_scenario(
            run_operated, landmark, layout, tmp_path, env={"DISPLAY": display}
        )
    report = json.loads(result.stdout)
    assert report["display"] == "wall"
    assert report["views"] == report["frames"] > 6


def wear_beside_a_stuck_wall(app):
    from displays.cluster.master import Master
    from immersive.app.wall.messages import Cue
    from immersive.exercise.wire import decoded

    # A quarter of the runtime's size is enough, and far quicker without a GPU.
    draw = app.loop.visit.draw
    app.loop.visit.draw = lambda size_px, *rest: draw((size_px[0] // 4, size_px[1] // 4), *rest)
    wall, waits, wait = app.loop.wall, [], Master.wait
    yield from until(lambda: app.loop.views > 4, "the headset")
    Master.wait = lambda master, timeout_s: waits.append(timeout_s) or wait(master, timeout_s)
    remote = monado.Remote()
    remote.head.orientation = monado.turned(yaw_deg=90)
    remote.send()
    with Follower("localhost", "127.0.0.1", wall.cluster.master.port) as node:

        def sees_the_turn():
            if (tick := node.next(0.05)) is None:
                return False
            sights = decoded(tick.payload, Cue).shows.sights
            crew, panorama = (sights[name].pose_body.forward for name in ("crew", "panorama"))
            # At latitude and longitude 0, north is z and west is -y.
            return np.allclose((crew, panorama), ((0, -1, 0), (0, 0, 1)), atol=0.01)

        yield from until(sees_the_turn, "the wearer's own view")
        views = app.loop.views
        yield from frames(20)  # The node has taken a frame, and does not draw it.
        assert app.loop.views == views + 40
        assert wall.standings[0].status == "locked"
    assert set(waits) == {0.0}
    app.loop._headset.request_exit()  # With no console, nothing else is left to end the run.


def run_worn(dem, layout):
    os.environ.pop("DISPLAY", None)
    options = "--display", layout, "--no-launch", "--port", 0, "--console", "xr"
    drive(wear_beside_a_stuck_wall, dem, *OPTIONS, *options)


def test_a_headset_never_waits_for_the_wall(landmark, tmp_path):
    more = "[panels.r1c2]\nshows = 'crew'"
    layout = write_wall(tmp_path / "wall.toml", 1, 2, (64, 36), hosts=["localhost"], more=more)
    monado.run_scenario(run_worn, landmark, layout)


def test_a_node_that_cannot_draw_ends_the_run_with_its_reason(tmp_path):
    (tmp_path / "blend.png").write_text("<html>")
    more = "[panels.r1c1]\nblend = 'blend.png'"
    layout = write_wall(tmp_path / "wall.toml", 1, 1, (64, 36), more=more)
    for words in ("pattern", layout, "--port", 0), ("check", layout):
        result = child.run(child.immersive("wall", *words), {"DISPLAY": None}, check=False)
        assert result.returncode == 1
        assert "blend.png" in result.stderr.splitlines()[-1]
        assert "Traceback" not in result.stderr
