"""The server, over real sockets. Its ground is a plain with a block on it, a rock and a lander."""

import math
import socket
import struct
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from immersive import ImmersiveError, Simulator
from immersive.remote.pangu import listener, wire
from tests.app import landmark as site
from tests.remote.pangu_client import Client, RefusedError, d, f, pixels, u
from tests.support.child import PATIENCE_S, wait_until

VECTORS = {
    1.0: ("0000007f", "000003ff00000000"),
    -2.5: ("40000180", "00000c0040000000"),
    0.1: ("99999a7b", "9999a3fb99999999"),
    30.0: ("e0000083", "00000403e0000000"),
    -90.0: ("68000185", "00000c0568000000"),
}
WIDTH, HEIGHT, ABOVE_M = 64, 48, 40.0
DOWN_ANGLES, DOWN_QUATERNION = (0, 14, ABOVE_M, 0, -90, 0), (0, 14, ABOVE_M, 0, 1, 0, 0)
HALF_TANGENT = math.tan(math.radians(20))
ASKED = set()


@pytest.mark.parametrize("value", VECTORS)
def test_numbers_are_encoded_as_the_real_library_encodes_them(value):
    single, double = map(bytes.fromhex, VECTORS[value])
    assert f(value) == wire.floats(value) == single and d(value) == wire.doubles(value) == double
    assert wire.read_arguments("fd", single + double, 0) == ([pytest.approx(value), value], 12)


@given(st.floats(allow_nan=False, width=32), st.floats(allow_nan=False), st.integers(0, 19))
def test_arguments_decode_whole_or_not_at_all(single, double, cut):
    data = d(double) + u(1) + f(single, single)
    (first, rows), end = wire.read_arguments("d2", data, 0)
    assert (first, rows.tolist(), end) == (double, [[single] * 2], 20)
    with pytest.raises(wire.IncompleteError):
        wire.read_arguments("d2", data[:cut], 0)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder, ready = tmp_path_factory.mktemp("served"), Future()
    scene = site.write_yard(folder)
    site.write_landmark(folder / "plain.tif")

    def serve():
        with Simulator(scene) as simulator:
            simulator.add_model("lander", (0.002, 0.002))
            keys = {
                "width": WIDTH,
                "height": HEIGHT,
                "time_s": 0.004,
                "f_number": 16,
                "on": ["motion_blur", "bias"],
            }
            cameras = (
                simulator.camera("ideal", **keys).spec,
                simulator.camera("helmet", size=16).spec,
            )
            simulator.serve(*cameras, port=0, quality="low", ready=ready.set_result)

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(serve)
        wait_until(lambda: ready.done() or running.done(), "the server", 5 * PATIENCE_S)
        port = running.result() if running.done() else ready.result()
        yield port, running
        if not running.done():
            with Client(port) as client:
                client.ask(27)


@pytest.fixture
def client(server):
    with Client(server[0]) as made:
        for number, arguments in (
            (288, u(0)),
            (296, u(0, 0)),
            (262, f(1)),
            (261, f(40)),
            (299, u(0) + d(*[0] * 18)),
            (271, d(1.5e11, 180, 45)),
            (256, f(*DOWN_ANGLES)),
        ):
            assert made.ask(number, arguments) is None
        yield made
        ASKED.update(made.asked)


def ground_m(u_share, v_share):
    """Return where a place in the image, from its bottom left, meets the plain."""
    half_m = ABOVE_M * HALF_TANGENT
    return (2 * u_share - 1) * half_m, 14 + (2 * v_share - 1) * half_m * HEIGHT / WIDTH, 0


def shadow_centre(image):
    rows, columns = np.nonzero(image[..., 0] < 0.3 * np.median(image))
    return np.median(columns) - (WIDTH - 1) / 2, np.median(rows) - (HEIGHT - 1) / 2


def test_every_way_of_giving_one_viewpoint_gives_one_image(client):
    first = client.ask(1)
    assert first.startswith(b"P6\n64 48 255\n") and 20 < np.median(pixels(first)) < 250
    radians = (*DOWN_ANGLES[:3], *map(math.radians, DOWN_ANGLES[3:]))
    for setter, getter, arguments in (
        (256, 11, f(*DOWN_ANGLES)),
        (268, 16, d(*DOWN_ANGLES)),
        (278, 26, d(*radians)),
        (257, 12, f(*DOWN_QUATERNION)),
        (269, 17, d(*DOWN_QUATERNION)),
    ):
        for requests in [(getter, arguments)], [(setter, arguments), (1, b"")]:
            client.ask(256, f(5, 5, 9, 1, 2, 3))
            *_, image = (client.ask(*request) for request in requests)
            assert abs(pixels(image).astype(int) - pixels(first)).mean() < 0.2
    assert client.ask(30, u(0)) == client.ask(30, u(1)) and client.ask(30, u(9)) == b""
    assert pixels(client.ask(30, u(2))).shape == (9, 16, 3)
    assert client.ask(33) == pytest.approx(time.time() * 1e6, abs=PATIENCE_S * 1e6)


def test_the_shadow_falls_away_from_the_sun_and_turns_with_yaw_and_roll(client):
    x, y = shadow_centre(pixels(client.ask(1)))
    assert abs(x) < 2 and y < -5  # North, which is up.
    client.ask(280, d(1.5e11, math.pi / 2, math.pi / 4))
    x, y = shadow_centre(pixels(client.ask(1)))
    assert x < -5 and abs(y) < 2
    # After a turn to the left, west is ahead. After the right side dips, it is behind.
    assert shadow_centre(pixels(client.ask(11, f(0, 14, ABOVE_M, 90, -90, 0))))[1] < -5
    assert shadow_centre(pixels(client.ask(11, f(0, 14, ABOVE_M, 0, -90, 90))))[1] > 5


def test_the_camera_tells_its_properties(client):
    client.ask(279, f(0.5))
    client.ask(262, f(2))
    width, height, *values = client.ask(29, u(1))
    down_rad = 2 * math.atan(math.tan(0.25) * HEIGHT / WIDTH / 2)
    assert (width, height) == (WIDTH, HEIGHT) and client.ask(29, u(3)) == 0
    assert np.abs(values) == pytest.approx((0.5, down_rad, *DOWN_QUATERNION), abs=1e-6)
    client.ask(288, u(2))
    assert pixels(client.ask(1)).shape == (9, 16, 3)


def test_points_and_heights_are_those_of_the_plain_and_the_block(client):
    top_m = site.TOP_M
    assert client.ask(2) == pytest.approx(ABOVE_M - top_m, abs=0.01)
    assert client.ask(3, u(2) + f(0, 14, 10, 20, 0, -3)) == pytest.approx(
        (10 - top_m, -3), abs=0.01
    )
    assert client.ask(4, f(0.1, 0.2)) == pytest.approx(ground_m(0.1, 0.2), abs=0.01)
    points_m = client.ask(5, u(3) + f(0.5, 0.5, 0.9, 1, 2, 0))
    assert points_m[:2].ravel() == pytest.approx((0, 14, top_m, *ground_m(0.9, 1)), abs=0.01)
    assert np.isnan(points_m[2]).all()
    assert client.ask(6, f(1, 0, -2)) == pytest.approx((20, 14, 0), abs=0.01)
    points_m = client.ask(7, u(2) + f(0, 0, -5, 0, 0, 1))
    assert points_m[0] == pytest.approx((0, 14, top_m), abs=0.01) and np.isnan(points_m[1]).all()
    assert len(client.ask(7, u(0))) == len(client.ask(3, u(0))) == len(client.ask(5, u(0))) == 0
    assert client.ask(13, f(30, 0, 10, 3, 0, -4)) == pytest.approx((12.5, 0.8), abs=0.01)
    assert client.ask(13, f(30, 0, 10, 0, 0, 1)) == (0, 0)


def test_grids_of_heights_run_the_ways_that_they_should(client):
    bare, rocky = (client.ask(23, flag + f(0, 5)) for flag in (b"\0", b"\1"))
    assert abs(bare) < 0.01 and 0.3 < rocky < 1.5
    assert client.ask(6, f(0, 5 - 14, rocky - ABOVE_M))[2] == pytest.approx(rocky, abs=0.1)
    assert client.ask(24, b"\0" + u(2) + f(0, 14, 9, 9)) == pytest.approx((4, 0), abs=0.01)
    patch = b"\0" + f(0, 6.25) + u(1, 3) + f(8)
    assert client.ask(25, patch + f(0)) == pytest.approx((0, 0, 4), abs=0.05)
    turned = b"\0" + f(8, 14.25) + u(1, 3) + f(8, math.pi / 2)  # Rising y now runs west.
    assert client.ask(25, turned) == pytest.approx((0, 0, 4), abs=0.05)
    client.ask(256, f(0, 6.25, ABOVE_M, 0, -90, 0))
    assert client.ask(31, u(0) + b"\0" + u(1, 3) + f(8, 8, 50)) == pytest.approx(
        (14, 10, 10), abs=0.05
    )
    client.ask(256, f(30, 0, 10, 0, -30, 0))
    slanted = client.ask(31, u(0) + b"\1" + u(1, 2) + f(2, 2, 20))
    assert slanted == pytest.approx((-math.sqrt(3), math.sqrt(3)), abs=0.01)


def test_range_images_hold_the_range_of_each_pixel(client):
    ramp = pixels(client.ask(10))
    assert ramp.shape == (1, 256, 3)
    corner_m = math.dist(ground_m(0.5 / WIDTH, 1 - 0.5 / HEIGHT), DOWN_ANGLES[:3])
    image = pixels(client.ask(9, f(30, 0.05)))
    for pixel, range_m in ((24, 32), ABOVE_M - site.TOP_M), ((0, 0), corner_m):
        assert image[pixel][0] == pytest.approx(
            ramp[0, round((range_m - 30) * 0.05 * 255), 0], abs=1
        )
    snapshot = client.ask(35, u(0) + d(*DOWN_QUATERNION))
    assert snapshot[0, 0] == pytest.approx((corner_m, math.acos(ABOVE_M / corner_m), 1), abs=0.01)
    assert not client.ask(35, u(0) + d(0, 0, 9, 1, 0, 0, 0)).any()


def test_a_lidar_scan_follows_the_motion_that_it_is_given(client):
    words = (f(10, 10) + u(2, 1) + f(0, 2) + u(1, 3, 0, 0b1111)).ljust(128, b"\0")
    client.ask(265, words)
    state = 40, 0, 30, 0, 1, 0, 0, 0, 0, -3, 0, 0, 0, 0, 0, -2, *[0] * 9
    for number, encoded in (14, f), (34, f), (32, d):
        echoed, data = client.ask(number, encoded(*state))
        (range_m, slope), (right, up), cubes, (time_s, _) = data.reshape(4, 6, 2).transpose(0, 2, 1)
        assert echoed == words and not cubes.any()
        assert right == pytest.approx([-2.5, 2.5] * 3) and up[::2] == pytest.approx(
            [10 / 3, 0, -10 / 3], abs=1e-5
        )
        assert time_s[::2] == pytest.approx([1 / 3, 1, 5 / 3])
        cosines = np.cos(np.radians(right)) * np.cos(np.radians(up))
        assert range_m * cosines == pytest.approx(30 - 3 * time_s - time_s**2, abs=0.01)
        assert slope == pytest.approx(cosines, abs=1e-3)


def test_an_orthographic_camera_has_no_perspective(client):
    client.ask(297, u(0) + d(16, 12))
    client.ask(296, u(0, 1))
    points_m = client.ask(5, u(2) + f(0.5625, 0.5, 0, 0))
    assert points_m.ravel() == pytest.approx(
        (1, 14, client.ask(23, b"\0" + f(1, 14)), -8, 8, 0), abs=0.03
    )
    assert (pixels(client.ask(1))[8, :, 0] < 20).sum() == pytest.approx(4 * 5, abs=1)  # The shadow.


def test_an_object_can_be_moved_and_hidden(client):
    ray = f(0.3, 30.2, 20, 0, 0, -1)
    client.ask(270, u(0) + d(0, 30, 0, 1, 0, 0, 0))
    assert 12 < client.ask(13, ray)[0] < 17
    client.ask(277, u(0, 0))
    assert client.ask(13, ray)[0] == pytest.approx(20, abs=0.01)
    assert client.ask(277, u(7, 1)) is None


def test_motion_blurs_and_the_detectors_settings_hold(client):
    def image():
        return pixels(client.ask(1))[..., 0].astype(float)

    sharp = image()
    client.ask(299, u(0) + d(1500, *[0] * 17))
    blurred, steps = image(), np.diff(sharp, axis=1)
    assert abs(np.diff(blurred, axis=1)).max() < 0.3 * abs(steps).max()
    plain = np.median(sharp)
    for number, arguments, undo, expected in (
        (307, d(0.002), d(0.004), plain / 2),
        (309, d(4, 4, 4), d(1, 1, 1), plain / 4),
        (310, d(*[2602] * 3), d(32, 32, 32), plain + 10),
        (311, d(0.2, 0.2, 0.2), d(0.6, 0.6, 0.6), plain / 3),
    ):
        client.ask(number, u(0) + arguments)
        assert np.median(image()) == pytest.approx(expected, abs=1.5)
        client.ask(number, u(0) + undo)
    helmet = pixels(client.ask(30, u(2)))
    for number, arguments in (307, d(1e-9)), (313, d(0, 0, 0)), (308, d(200)):
        client.ask(number, u(2) + arguments)
    assert pixels(client.ask(30, u(2))).max() < 20 < helmet.max()
    client.ask(307, u(2) + d(1e-5))
    dim = np.median(pixels(client.ask(30, u(2))))
    client.ask(312, u(2) + d(30, 30, 30))
    assert np.median(pixels(client.ask(30, u(2)))) > 2 * dim


def test_time_and_cosmetic_settings_are_taken(client):
    before = client.ask(1)
    for number, arguments in (
        *((number, f(0.1, 0.2, 0.3)) for number in (258, 259, 282, 283)),
        (260, u(2)),
        (263, u(1) + b"\1"),
        (264, u(1) + b"\1\0"),
        (273, d(1, 0, 0, 0)),
        (274, d(2)),
        (275, d(1, 2, 3)),
        (281, d(1, 2, 3)),
    ):
        assert client.ask(number, arguments) is None
    assert client.ask(1) == before and client.ask(8, u(5) + b"hello") == b"hello"
    assert client.ask(276, d(3600)) is None
    client.link.sendall(u(0))
    assert client.was_closed()


@pytest.mark.parametrize(
    ("number", "arguments", "cause"),
    [
        (256, f(0, 0, math.nan, 0, 0, 0), "not finite"),
        (268, d(1e20, 0, 0, 0, 0, 0), "from the origin"),
        (257, f(0, 0, 9, 0, 0, 0, 0), "is zero"),
        (6, f(0, 0, 0), "is zero"),
        (261, f(400), "fov_deg"),
        (25, b"\0" + f(0, 0) + u(2**32 - 1, 2**32 - 1) + f(1, 0), "over the limit"),
        (31, u(0) + b"\0" + u(0, 2**32 - 1) + f(1, 1, 1), "over the limit"),
        (265, (f(10, 10) + u(2**31, 2**31) + f(0, 0) + u(9, 9)).ljust(128, b"\0"), "samples"),
        (276, d(1e12), "kernels cover"),
        (288, u(5), "no camera 5"),
        (307, u(0) + d(-1), "time_s"),
    ],
)
def test_a_refused_request_changes_nothing(client, number, arguments, cause):
    with pytest.raises(RefusedError, match=cause):
        client.ask(number, arguments)
    assert client.ask(4, f(0.1, 0.2)) == pytest.approx(ground_m(0.1, 0.2), abs=0.01)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (u(0x114, 15) + bytes(300), "15 is not supported"),
        (u(0x114, 3, 2**32 - 1), "over the limit"),
        (u(0x114, 8, 2**31), "over the limit"),
        (b"GET / HTTP/1.1\r\n\r\n", "not PANGU's protocol"),
    ],
)
def test_what_cannot_be_skipped_ends_only_that_connection(server, client, data, cause):
    with Client(server[0], greet=False) as other:
        other.link.sendall(data)
        with pytest.raises(RefusedError, match=cause):
            other.reply() or other.reply()
        assert other.was_closed()
    assert client.ask(8, u(2) + b"up") == b"up"


def test_requests_may_come_a_byte_at_a_time_or_all_at_once(server, client):
    requests = u(3, 2) + f(0, 14, 10, 20, 0, -3) + u(8, 3) + b"abc" + u(2)
    with Client(server[0], greet=False) as slow:
        for byte in u(0x116) + requests:
            slow.link.sendall(bytes([byte]))
            client.ask(8, u(0))  # The server has now read that byte, alone.
        client.link.sendall(requests)
        assert slow.reply() is None
        for each in slow, client:
            assert each.reply() == pytest.approx((6, -3), abs=0.01) and each.reply() == b"abc"
            assert each.reply() == pytest.approx(36, abs=0.01)


def test_clients_that_stall_or_vanish_hold_up_no_other(server, client, monkeypatch, caplog):
    caplog.set_level("INFO", "immersive")
    large = u(8, wire.MAX_ECHO_BYTES) + bytes(wire.MAX_ECHO_BYTES)
    with ExitStack() as stack:
        mute = stack.enter_context(Client(server[0], greet=False))
        halting, deaf, gone, idle = (stack.enter_context(Client(server[0])) for _ in range(4))
        halting.link.sendall(u(16) + d(1, 2))
        deaf.link.sendall(large)
        gone.link.sendall(large + u(1))
        gone.link.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        gone.link.close()
        assert pixels(client.ask(1)).any()
        monkeypatch.setattr(listener, "PATIENCE_S", 0.3)
        wait_until(lambda: caplog.text.count("stalled") == 3, "three to be dropped")
        assert mute.was_closed() and halting.was_closed()
        with pytest.raises((AssertionError, ConnectionResetError)):
            deaf.reply()
        monkeypatch.undo()
        assert idle.ask(8, u(2) + b"up") == b"up"


def test_several_clients_each_keep_their_own_viewpoint_up_to_a_limit(server, client):
    start = threading.Barrier(6)

    def fly(height_m):
        with Client(server[0]) as own:
            own.ask(268, d(20, 0, height_m, 0, -90, 0))
            start.wait(PATIENCE_S)
            return [(pixels(own.ask(1)).shape, round(own.ask(2))) for _ in range(2)]

    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(fly, range(34, 40)))
    assert found == [[((HEIGHT, WIDTH, 3), height_m)] * 2 for height_m in range(34, 40)]
    with ExitStack() as stack, pytest.raises(RefusedError, match="limit of 32 clients"):
        for _ in range(listener.MAX_CLIENTS):
            stack.enter_context(Client(server[0]))
    assert client.ask(2) == pytest.approx(36, abs=0.01)


def test_a_port_that_is_taken_is_refused(server):
    with pytest.raises(ImmersiveError, match=f"port {server[0]}.*another --port"):
        listener.Listener("127.0.0.1", server[0])


def test_quit_stops_the_server_once_every_request_has_been_made(server):
    with Client(server[0]) as client:
        assert client.ask(27) is None
    assert server[1].result(PATIENCE_S) is None
    tabulated = {*range(1, 15), 16, 17, *range(23, 27), *range(29, 36), *range(256, 266)}
    tabulated |= {*range(268, 272), *range(273, 284), 288, 296, 297, 299, *range(307, 314)}
    assert tabulated == ASKED
