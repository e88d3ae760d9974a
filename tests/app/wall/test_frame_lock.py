"""Real nodes that draw test patterns, each on a host of its own."""

import contextlib
import os
import subprocess
import sys
import time
from itertools import pairwise
from pathlib import Path

import pytest

from displays.cluster.keys import write_key
from tests.app.wall.walls import write_wall
from tests.support import child
from tests.support.namespaces import Network

PORT = 20470


def logging_node(log, *arguments):
    """`immersive node`, which notes the frame number in its pixels at every swap."""
    from displays.wall.outputs import Outputs
    from displays.wall.patterns import frame_shown
    from immersive.app.cli import main

    swap = Outputs.swap
    with open(log, "a", buffering=1) as file:  # noqa: PTH123

        def noted(outputs):
            swap(outputs)
            print(frame_shown(outputs.images()[0]), time.monotonic(), file=file)

        Outputs.swap = noted
        sys.argv = ["immersive", "node", *arguments]
        main()


def send_garbage(address):
    import random
    import socket

    for size in 1, 64, 100_000:
        with socket.create_connection((address, PORT)) as connection:
            connection.send(random.Random(size).randbytes(size))


class Room:
    def __init__(self, network, folder):
        self.master_host, *self.hosts = network.hosts
        self.folder, self.key = folder, folder / "key"
        write_key(self.key)
        hosts = [host.address for host in self.hosts]
        self.layout = write_wall(folder / "wall.toml", 2, 2, (160, 90), hosts=hosts)

    def start_master(self):
        command = child.immersive("wall", "pattern", self.layout, "--no-launch", "--key", self.key)
        return self.master_host.start(command, {"DISPLAY": None})

    def start_node(self, index, key=None, log=None, **options):
        host, log = self.hosts[index], self.folder / f"{log or index}.log"
        log.touch()
        words = host.address, "--master", self.master_host.address, "--key", key or self.key
        return host.start(
            child.command_for(logging_node, log, *words), {"DISPLAY": None}, **options
        )

    def swaps(self, index, since_s=0.0):
        """Return the time of each frame that a node has shown."""
        lines = (self.folder / f"{index}.log").read_text().split("\n")[:-1]
        rows = ((int(number), float(at_s)) for number, at_s in map(str.split, lines))
        return {number: at_s for number, at_s in rows if at_s > since_s}

    def wait_for(self, indices, frames, since_s):
        def enough():
            time.sleep(0.1)
            return all(len(self.swaps(index, since_s)) >= frames for index in indices)

        child.wait_until(enough, f"{frames} frames", 2 * child.PATIENCE_S)

    def assert_locked(self, frames, during=lambda: None):
        """No node may show a frame until all have shown the one before."""
        self.wait_for(range(4), 3, time.monotonic())
        since_s = time.monotonic()
        during()
        self.wait_for(range(4), frames + 4, since_s)
        logs = [self.swaps(index, since_s) for index in range(4)]
        numbers = range(max(map(min, logs)), min(map(max, logs)) + 1)
        assert len(numbers) >= frames
        for number, following in pairwise(numbers):
            assert max(log[number] for log in logs) < min(log[following] for log in logs)

    def longest_stall_s(self, index, since_s):
        self.wait_for([index], 100, since_s + 0.5)
        times_s = [since_s, *self.swaps(index, since_s).values()]
        return max(later - earlier for earlier, later in pairwise(times_s))


@pytest.fixture
def room(tmp_path):
    with Network(5) as network:
        yield Room(network, tmp_path)


def test_four_nodes_show_the_same_frames_through_every_mishap(room):
    master, nodes = room.start_master(), [room.start_node(index) for index in range(4)]
    room.assert_locked(1000)

    killed_s = time.monotonic()
    nodes[1].kill()
    stall_s = room.longest_stall_s(0, killed_s)
    restarted_s = time.monotonic()
    # It would have a machine to itself, so it need not share cores with the rest as it starts.
    pid = room.start_node(1, start_new_session=True).pid
    with contextlib.suppress(OSError):
        os.setpriority(os.PRIO_PROCESS, pid, -15)
        Path(f"/proc/{pid}/autogroup").write_text("-15")  # Linux shares cores by session first.
    room.assert_locked(50)
    back_s = min(room.swaps(1, restarted_s).values()) - restarted_s

    cut_s = time.monotonic()
    room.hosts[2].cut()
    parted_s = room.longest_stall_s(0, cut_s)
    assert not room.swaps(2, cut_s + 2.0)
    room.hosts[2].heal()
    room.assert_locked(50)
    print(f"a kill stalls {stall_s:.2f} s, a cut {parted_s:.2f} s; back in {back_s:.1f} s")
    assert stall_s < 0.5
    assert back_s < 5

    def intrude():
        write_key(room.folder / "wrong")
        stranger = room.start_node(3, room.folder / "wrong", "wrong", stderr=subprocess.PIPE)
        assert any(b"its key differs" in line for line in stranger.stderr)
        garbage = child.command_for(send_garbage, room.master_host.address)
        assert room.hosts[0].start(garbage).wait() == 0

    room.assert_locked(50, during=intrude)
    assert not room.swaps("wrong")

    master.kill()
    master.wait()
    room.start_master()
    child.wait_until(lambda: room.swaps(0).get(100, 0) > cut_s, "the new master's frames")
    room.assert_locked(50)
