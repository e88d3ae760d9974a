"""The Trick client over real sockets: against scripted bytes, and against the stand-in."""

import ast
import math
import socket
import time
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from immersive import ImmersiveError, Simulator
from immersive.remote.trick.client import Client, Sample
from immersive.remote.trick.link import Link
from immersive.remote.trick.mapping import (
    Commands,
    Direction,
    Mapping,
    Moved,
    check_name,
    read_mapping,
)
from immersive.remote.trick.stand_in import StandIn
from immersive.scene.viewpoint import Viewpoint, place
from tests.app.landmark import east_north_m, east_north_up_m, write_yard
from tests.support.child import PATIENCE_S, wait_until

SAMPLE = Path(__file__).parents[1] / "planning/samples/trick_v1.toml"
PLANAR = Mapping(models=(Moved(("veh.p[0]", "veh.p[1]")),), silence_s=PATIENCE_S)


@contextmanager
def scripted(mapping=PLANAR):
    """Yield a client, a way to take its next connection, and what it has said."""
    told = []
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(PATIENCE_S)

        def accept():
            link, heard = server.accept()[0], b""
            while b"var_unpause" not in heard:
                heard += link.recv(4096)
            return link, heard.decode().splitlines()

        with closing(Client(replace(mapping, port=server.getsockname()[1]), told.append)) as client:
            yield client, accept, told


def newest(client):
    found = client.around(math.inf)
    return found and found[1].tolist()


def test_lines_are_whole_however_they_are_split_and_the_newest_counts():
    with scripted() as (client, accept, _):
        link, heard = accept()
        assert heard[1] == "trick.var_pause()" and "trick.var_set_copy_mode(1)" in heard
        assert heard[-4:-1] == [
            'trick.var_add("time")',
            *(f'trick.var_add("veh.p[{n}]", "m")' for n in "01"),
        ]
        with link:
            link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for byte in b"0\t1 {s}\t5 {m}\t1e-05 {meter}\n":
                link.send(bytes([byte]))
                time.sleep(0.001)
            wait_until(lambda: newest(client) == [1, 5, 1e-5])
            link.sendall(b"0\t2 {s}\t6 {m}\t0 {m}\n1\t1\n0\t3 {s}\t7 {m}\t0 {m}\r\n0\t4 {s}\t8")
            wait_until(lambda: newest(client) == [3, 7, 0])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("0\t2 {s}\t6 {m}\tBAD_REF", "has no variable veh.p[1]"),
        ("0\t2 {s}\t6\t0 {m}", "cannot give veh.p[0] in m"),
        ("0\t2 {s}\t6 {--}\t0 {m}", "cannot give veh.p[0] in m"),
        ("0\t2 {s}\t1,2,3 {m}\t0 {m}", "Name each element"),
        ("0\t2 {s}\tnan {m}\t0 {m}", "no usable number"),
        ("0\t2 {s}\t6 {m}", "sent 2 values for 3 variables"),
    ],
)
def test_a_bad_value_is_named_once_and_never_used(line, cause):
    with scripted() as (client, accept, told), accept()[0] as link:
        link.sendall(b"0\t1 {s}\t5 {m}\t0 {m}\n" + 3 * f"{line}\n".encode())
        wait_until(lambda: cause in client.trouble)
        assert newest(client) == [1, 5, 0]
        link.sendall(b"0\t3 {s}\t7 {m}\t0 {m}\n")
        wait_until(lambda: not client.trouble)
        assert newest(client) == [3, 7, 0] and len(told) == 3


def test_silence_and_an_endless_line_each_bring_a_new_connection():
    with scripted(replace(PLANAR, silence_s=0.3)) as (client, accept, told), accept()[0]:
        with accept()[0] as second:
            assert "silent" in told[0]
            second.sendall(b"0\t" + b"9" * (1 << 20))
            wait_until(lambda: any("a line of over" in text for text in told))
        with accept()[0] as third:
            third.sendall(b"0\t1 {s}\t5 {m}\t0 {m}\n")
            wait_until(lambda: newest(client) == [1, 5, 0])


def test_bursts_are_spread_by_the_simulations_own_clock():
    with scripted() as (client, _, _):
        # Samples 50 ms apart arrive in pairs.
        client._samples.extend(
            Sample(0.1 * (n // 2), np.array((0.05 * n, n, 0.0))) for n in range(21)
        )
        shown = [
            b[1] * share + a[1] * (1 - share)
            for a, b, share in map(client.around, np.arange(0.3, 0.9, 0.01))
        ]
    assert np.diff(shown) == pytest.approx(0.2)


HOSTILE = (
    'x"); import os; os.system("id',
    "a\ntrick.stop()",
    "a\n",
    "a[-1]",
    "a b",
    "ａ",
    "a()",
    "",
    "a" * 300,
)


@pytest.mark.parametrize("name", HOSTILE, ids=range(len(HOSTILE)))
def test_a_hostile_name_is_refused_before_any_connection(name):
    with socket.create_server(("127.0.0.1", 0)) as server:
        here = Mapping(port=server.getsockname()[1])
        for mapping in (
            replace(here, models=(Moved(("x", name)),)),
            replace(here, commands=Commands(name)),
        ):
            with pytest.raises(ImmersiveError, match="not the name of a Trick variable"):
                Client(mapping, print)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@given(st.text("ab_.[]01\"'\\\n\r\0();", max_size=8))
def test_a_name_that_passes_is_only_a_string_to_python(name):
    try:
        check_name(name)
    except ImmersiveError:
        return
    (call,) = ast.parse(f'trick.var_add("{name}")').body
    assert [each.value for each in call.value.args] == [name]


@pytest.fixture
def yard(tmp_path):
    with Simulator(write_yard(tmp_path)) as simulator:
        yield simulator


def test_the_stand_ins_rover_is_driven_and_found_again_after_a_restart(yard):
    server = StandIn()
    with yard.drive(trick=f"{SAMPLE}@{server.port}") as rover:
        client, state = rover._link.client, rover._state
        assert math.degrees(math.asin(state.sun_body[0])) == pytest.approx(12)
        wait_until(lambda: east_north_m(rover.go(0.1, throttle=0.5))[0] > 0.5)
        assert server.values["veh.speed_command"][
            0
        ] == 2.1 and rover.reading.heading_deg == pytest.approx(90)
        wait_until(lambda: rover.go(0.1, 0.5, steering=1).heading_deg > 95)
        assert rover._state.clock.et_s > state.clock.et_s + 0.3
        server.close()
        wait_until(lambda: "var_allow_connections" in client.trouble)
        with closing(StandIn(server.port)) as again:
            wait_until(lambda: client.session == 2)
            rover.go(0.1, throttle=-0.25)
            wait_until(lambda: east_north_m(rover.go(0.1, throttle=-0.25))[0] < -0.1)
            rover.close()
            wait_until(lambda: again.values["veh.speed_command"][0] == 0, "the stop")


@pytest.mark.parametrize(
    ("frame", "keys", "numbers", "forward", "up"),
    [
        ("enu", {"yaw": "a"}, [math.pi / 2], (0, 1, 0), (0, 0, 1)),
        (
            "enu",
            {"heading": "a", "pitch": "b"},
            [math.pi / 2, math.asin(0.6)],
            (0.8, 0, 0.6),
            (-0.6, 0, 0.8),
        ),
        ("ned", {"yaw": "a", "roll": "b"}, [0, math.pi / 2], (0, 1, 0), (1, 0, 0)),
        ("ned", {"quaternion": tuple("abcd")}, [0.5**0.5, 0, 0, 0.5**0.5], (1, 0, 0), (0, 0, 1)),
    ],
)
def test_poses_and_lights_follow_the_frame(yard, frame, keys, numbers, forward, up):
    world = yard._world(True)
    state = place(world, Viewpoint()).state
    models, earth = (Moved(tuple("xyz"), **keys),), Direction(vector=tuple("uvw"))
    with closing(StandIn()) as server:
        mapping = Mapping(server.port, frame=frame, earth=earth, models=models)
        with closing(Link(mapping, world, state, print)) as link:
            state = link.placed(state, np.array([0, 2, 0, 0, 1, 2, 3, *numbers], float))
    ((_, prop),), enu = state.moved, frame == "enu"
    assert east_north_up_m(prop.origin_body_m) == pytest.approx(
        (1, 2, 3) if enu else (2, 1, -3), abs=1e-3
    )
    assert np.roll((prop.forward_body, prop.up_body), -1, 1) == pytest.approx(
        np.array((forward, up)), abs=1e-6
    )
    assert np.roll(world.lighting(state).earth.toward_body, -1) == pytest.approx(
        (1 * enu, 1 - enu, 0), abs=1e-6
    )


def test_a_mapping_of_version_1_still_opens_and_a_wrong_one_names_its_file(tmp_path):
    assert len(read_mapping(SAMPLE).variables()) == 7
    (tmp_path / "bad.toml").write_text(SAMPLE.read_text().replace("veh.yaw", "veh.yaw; 1"))
    with pytest.raises(
        ImmersiveError, match=r"bad\.toml is not a valid Trick mapping\. 'veh\.yaw; 1'"
    ):
        read_mapping(tmp_path / "bad.toml")
