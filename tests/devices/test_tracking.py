"""Trackers on real loopback sockets."""

import math
import signal
import socket
import subprocess
import sys
import threading
from functools import partial

import pytest

from devices.tracking import DeviceError, TrackerSettings, links, open_tracker
from devices.tracking import tracker as tracker_module
from devices.tracking.emulators import Emulator, sway
from immersive.app.commands.wall_emulate import emulate
from immersive.errors import ImmersiveError
from tests.support import tracker_bytes as wire
from tests.support.child import PATIENCE_S, ROOT, command_for, wait_until

KINDS = ("vrpn", "dtrack", "opentrack")


@pytest.fixture(autouse=True)
def quick_to_retry(monkeypatch):
    monkeypatch.setattr(links, "RETRY_S", 0.02)
    monkeypatch.setattr(links, "SILENCE_S", PATIENCE_S)
    monkeypatch.setattr(tracker_module, "LOST_AFTER_S", 0.05)


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(0.005)
        yield listener


def free_port(kind):
    with socket.socket(type=socket.SOCK_STREAM if kind == "vrpn" else socket.SOCK_DGRAM) as spare:
        spare.bind(("127.0.0.1", 0))
        return spare.getsockname()[1]


def send(port, *datagrams):
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        for datagram in datagrams:
            sender.sendto(datagram, ("127.0.0.1", port))


def says(tracker, words, meanwhile=tuple):
    wait_until(lambda: [meanwhile(), tracker.poll()] and words in tracker.status, repr(words))


def reaches(tracker, position_m):
    wait_until(lambda: (head := tracker.poll()) and head.position_m == pytest.approx(position_m))


def accepted(server, tracker):
    def attempt():
        tracker.poll()
        try:
            return server.accept()[0]
        except TimeoutError:
            return None

    connection = wait_until(attempt, "a connection")
    assert connection.recv(24, socket.MSG_WAITALL) == b"vrpn: ver. 07.38  0\0\0\0\0\0"
    return connection


def test_dtrack_gives_the_newest_pose_and_holds_it_when_the_body_is_lost():
    port = free_port("dtrack")
    with open_tracker(TrackerSettings("dtrack", port=port, sensor=1)) as tracker:
        assert tracker.poll() is None and not tracker.relative
        assert tracker.status.startswith(f"waiting for dtrack at 127.0.0.1:{port}: nothing")
        frames = [wire.dtrack_frame(wire.dtrack_body(1, (n, 1700, 0))) for n in range(1, 51)]
        send(port, *frames, b"", b"6d [" * 16_000, wire.dtrack_frame())
        assert wait_until(tracker.poll).position_m == (0.05, 1.7, 0.0)
        assert tracker.status.startswith("tracking")
        for datagram, words in (
            (wire.dtrack_frame(wire.dtrack_body(0, (1, 1, 1))), "body 1 is not in sight"),
            (wire.dtrack_frame(wire.dtrack_body(1, (1e300, 0, 0))), "check `scale`"),
            (bytes(48), "not a pose"),
        ):
            says(tracker, words, meanwhile=partial(send, port, datagram))
            assert tracker.status.startswith("holding the last pose")
    assert tracker.poll().position_m == (0.05, 1.7, 0.0)


def test_a_flood_is_read_a_bounded_part_at_a_time(monkeypatch):
    monkeypatch.setattr(links, "MAX_DATAGRAMS", 10)
    port = free_port("opentrack")
    with open_tracker(TrackerSettings("opentrack", "LocalHost", port)) as tracker:
        send(port, *(wire.opentrack_frame(-n, 0, 0, 0, 0, 0) for n in range(1, 101)))
        assert wait_until(tracker.poll).position_m[0] <= 0.1 and tracker.relative
        reaches(tracker, (1, 0, 0))


def test_vrpn_comes_back_with_new_ids_after_a_hang_up_garbage_or_silence(server, monkeypatch):
    with open_tracker(TrackerSettings("vrpn", port=server.getsockname()[1])) as tracker:
        with accepted(server, tracker) as first:
            first.sendall(wire.vrpn_opening() + wire.vrpn_pose((9, 9, 9), sender=4))
            says(tracker, "'Tracker0' sensor 0 is silent (the server reports 'Wand0' sensor 0)")
            flood = wire.vrpn_pose((0, 0, 0)) * 10_000 + wire.vrpn_pose((1, 2, 3))
            flood += wire.vrpn_pose((math.nan, 0, 0)) + wire.vrpn_pose((7, 7, 7))[:50]
            threading.Thread(target=first.sendall, args=(flood,), daemon=True).start()
            reaches(tracker, (1, 2, 3))
        says(tracker, "closed the connection")
        with accepted(server, tracker) as second:
            assert tracker.poll().position_m == (1, 2, 3)
            second.sendall(wire.vrpn_opening(2, 8) + wire.vrpn_pose((4, 5, 6), sender=2, kind=8))
            reaches(tracker, (4, 5, 6))
            second.sendall(b"\xff" * 24)
            says(tracker, "garbled")
        with accepted(server, tracker):
            monkeypatch.setattr(links, "SILENCE_S", 0.01)
            says(tracker, "silent for")


def test_a_slow_lookup_holds_up_neither_opening_polling_nor_closing(server, monkeypatch):
    asked, answer, real = threading.Event(), threading.Event(), socket.getaddrinfo

    def slow(_host, *rest):
        asked.set()
        assert answer.wait(PATIENCE_S)
        return real("127.0.0.1", *rest)

    monkeypatch.setattr(socket, "getaddrinfo", slow)
    with open_tracker(TrackerSettings("vrpn", "localhost", server.getsockname()[1])) as tracker:
        assert tracker.poll() is None and asked.wait(PATIENCE_S)
        assert tracker.poll() is None and tracker.status.endswith("connecting")
    answer.set()
    with accepted(server, tracker) as late:
        assert late.recv(1) == b""


@pytest.mark.parametrize("kind", KINDS)
def test_an_emulator_that_starts_late_is_followed(kind):
    port, pose = free_port(kind), sway(1.0, (0.0, 1.7, 0.0))
    with open_tracker(TrackerSettings(kind, port=port)) as tracker:
        says(tracker, "refused" if kind == "vrpn" else "nothing arrives")
        with Emulator(kind, port) as emulator:
            head = wait_until(lambda: emulator.send(pose) or tracker.poll())
    assert head.position_m == pytest.approx(pose.position_m, abs=1e-6)
    assert head.orientation == pytest.approx(pose.orientation, abs=1e-6)


def test_a_busy_port_is_one_message(server):
    port = free_port("dtrack")
    with (
        open_tracker(TrackerSettings("dtrack", port=port)),
        pytest.raises(DeviceError, match=f"port {port}: .* Stop the program"),
    ):
        open_tracker(TrackerSettings("opentrack", port=port))
    with pytest.raises(ImmersiveError, match="another --port"):
        emulate("vrpn", server.getsockname()[1])


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("host", "tracker"),
        ("host", ""),
        ("port", 70000),
        ("sensor", -1),
        ("scale", math.nan),
        ("orientation", (0, 0, 0, 0)),
        ("offset_m", (0, math.inf, 0)),
        ("eyes_m", (0, 500, 0)),
    ],
)
def test_a_bad_setting_is_named(key, value):
    with pytest.raises(DeviceError, match=f"`{key}` is"):
        open_tracker(TrackerSettings("dtrack", **{key: value}))


def be_command(*arguments):
    from immersive.app.cli import main

    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    sys.argv[1:] = arguments
    main()


def test_the_command_sways_a_head_until_ctrl_c():
    port = free_port("vrpn")
    command = command_for(be_command, *f"wall emulate VRPN --port {port} --centre -2,1.5,0".split())
    with (
        open_tracker(TrackerSettings("vrpn", port=port)) as tracker,
        subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process,
    ):
        try:
            first = wait_until(tracker.poll)
            wait_until(lambda: tracker.poll() != first)
        finally:
            process.send_signal(signal.SIGINT)
        assert f"Tracker0 by VRPN on 127.0.0.1:{port}" in process.stdout.read()
    assert process.returncode == 0 and math.dist(first.position_m, (-2, 1.5, 0)) < 0.33


def test_the_command_stops_in_time_and_refuses_nonsense():
    port = free_port("opentrack")
    with open_tracker(TrackerSettings("opentrack", port=port)) as tracker:
        head = wait_until(lambda: emulate("opentrack", port, 0.05) or tracker.poll())
    assert math.hypot(*head.position_m) < 0.33
    for arguments, words in (
        (("kinect", port), "vrpn, dtrack, opentrack"),
        (("dtrack", port, math.nan), "--seconds"),
        (("dtrack", port, 1.0, "1,2"), "--centre"),
    ):
        with pytest.raises(ImmersiveError, match=words):
            emulate(*arguments)
