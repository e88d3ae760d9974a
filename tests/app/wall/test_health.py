"""What the master makes of its nodes' reports, and of nodes that fail or never come."""

import logging
import shlex
import sys
from contextlib import closing

import msgspec
import pytest

from displays.cluster.follower import Follower
from immersive import ImmersiveError
from immersive.app.wall import cluster, master
from immersive.app.wall.bulletin import Bulletin
from immersive.app.wall.messages import Cue, Report
from immersive.app.wall.standing import Standing
from immersive.exercise.wire import decoded
from immersive.scene.exposure import Light
from immersive.scene.sites import scene_from
from immersive.scene.viewpoint import Viewpoint, place
from immersive.scene.world import World
from immersive.simulation.rig import window_head
from tests.app.wall.walls import running, write_wall
from tests.support.child import wait_until
from tests.support.grounds import write_sphere


def test_49_nodes_take_a_line_for_each_event(caplog):
    caplog.set_level(logging.INFO)
    bulletin, nodes = Bulletin(0.0), [("absent", "")] * 49
    for second in range(70):
        if second < 49:
            nodes[second] = "locked", "no swap group"
        elif second in (55, 60):
            nodes[:6] = [("lost" if second == 55 else "locked", "")] * 6
        standings = [Standing(f"n{i}", *node, 0, 0.0, Report()) for i, node in enumerate(nodes)]
        bulletin.tell(standings, second)
    assert caplog.messages == [
        "n0, n1, n2, n3 and 13 more: no swap group.",
        "Waiting for: n17, n18, n19, n20 and 28 more.",
        "Waiting for: n34, n35, n36, n37 and 11 more.",
        "Every node is locked.",
        "Lost: n0, n1, n2, n3 and 2 more.",
        "Locked again: n0, n1, n2, n3 and 2 more.",
    ]


def test_counting_frames_gives_up_on_a_node_that_never_comes(tmp_path, monkeypatch):
    monkeypatch.setitem(master._PATIENCE_S, "absent", 0.1)
    monkeypatch.setattr(cluster, "_OVERDUE_S", 0.1)
    # In place of SSH, something that runs and connects to nothing.
    idle = shlex.join([sys.executable, "-c", "import sys; sys.stdin.read()"])
    monkeypatch.setenv("IMMERSIVE_SSH", idle)
    addresses = cluster.Addresses("127.0.0.1", "127.0.0.1", {"far": "127.0.0.1"})
    monkeypatch.setattr(cluster, "addresses_for", lambda *_: addresses)
    layout = write_wall(tmp_path / "wall.toml", 1, 1, (64, 36), hosts=["far"])
    with running(layout, tmp_path, port=0) as wall:
        wait_until(lambda: wall.wait(0.1) or wall.standings[0].note)
        wall.check(every_node=False)
        with pytest.raises(ImmersiveError, match=r"far has been absent.*firewall"):
            wall.check(every_node=True)


def test_another_site_is_exposed_at_once_and_a_black_node_counts_frames(tmp_path):
    layout = write_wall(tmp_path / "wall.toml", 1, 1, (64, 36))
    scene = scene_from([write_sphere(tmp_path)])
    with (
        running(layout, tmp_path, launch=False, port=0) as wall,
        Follower("localhost", "127.0.0.1", wall.cluster.master.port) as node,
    ):

        def ev100_after(world, stops):
            state, frames = place(world, Viewpoint(at=(0, 0))).state, wall.frames
            lights, cues = {"panorama": Light(1.0, stops, 0.0, 1.0)}, []

            def step():
                wall.show(world, state, window_head(state.rig), waits=True)
                if tick := node.next(0.01):
                    cues.append(decoded(tick.payload, Cue))
                    node.drawn(msgspec.msgpack.encode(Report(cues[-1].setup, True, 0, lights)))
                wall.wait(0.01)
                return wall.frames > frames + 3

            wait_until(step, "frames")
            return cues[-1].shows.sights["panorama"].exposure.ev100

        with closing(World(scene, detail=False)) as world:
            bright = ev100_after(world, 5.0)
        with closing(World(msgspec.structs.replace(scene, seed=1), detail=False)) as world:
            assert ev100_after(world, 1.0) == pytest.approx(bright - 4)
