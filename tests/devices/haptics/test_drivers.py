"""Drivers against emulators, and against bytes written out from the makers' descriptions."""

import json
import math
import os
import random
import select
import struct
import threading
import time
from contextlib import closing
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from websockets.sync.server import serve

from devices.errors import DeviceError
from devices.haptics.drivers import home_built, inverse3, make_driver, openhaptics
from devices.haptics.drivers.pantograph import arm_angles_deg, handle_m, torques_n_m
from devices.haptics.emulators import libraries
from devices.haptics.emulators.firmware import TwoDiyFirmware
from devices.haptics.emulators.hand import Hand
from devices.haptics.vectors import ZERO, minus
from tests.devices.haptics.bench import PROFILES
from tests.devices.haptics.rigs import exchange, rig
from tests.support.child import wait_until

SERIAL = ["inverse3", "2diy", "home-built"]


class Wire:
    """The device's end of a bare pseudo-terminal."""

    def __init__(self):
        self.ours, self.theirs = os.openpty()

    def driver(self, name):
        return closing(make_driver(replace(PROFILES[name], address=os.ttyname(self.theirs))))

    def take(self, count):
        data = b""
        while len(data) < count:
            assert select.select([self.ours], [], [], 60)[0]
            data += os.read(self.ours, count - len(data))
        return data

    def give(self, data):
        os.write(self.ours, data)


@pytest.fixture
def wire():
    made = Wire()
    yield made
    os.close(made.ours)
    os.close(made.theirs)


def test_the_2diy_meets_its_test_vector_on_the_wire(wire):
    with wire.driver("2diy") as driver:
        driver.open()
        set_up = bytes.fromhex("01 05 03 01 01 03 01 01 00 00")
        assert wire.take(26) == set_up + struct.pack("<4f", 12, 4880, 168, 4880)
        assert wire.take(10) == b"\x02\x05" + bytes(8)
        for _ in range(2):
            wire.give(b"\x05" + struct.pack("<2f", 60, 120))
            sample = wait_until(driver.receive)
        assert sample.position_m == pytest.approx((0.019, 0.132622, 0), abs=1e-6)
        driver.send((0, 1, 0))
        torque = struct.unpack("<2B2f", wire.take(10))
        assert torque == pytest.approx((2, 5, 0.040233, -0.040233), abs=1e-6)
        time.sleep(0.01)
        driver.send((0, 100, 0))
        assert struct.unpack("<2B2f", wire.take(10))[2:] == pytest.approx((0.123, -0.123))
    assert wire.take(10) == b"\x02\x05" + bytes(8)


def test_the_emulated_2diy_counts_every_other_edge():
    hand = Hand(lambda time_s: ZERO)
    firmware = TwoDiyFirmware(PROFILES["2diy"], hand)
    set_up = bytes.fromhex("01 05 03 01 01 03 01 01 00 00") + struct.pack("<4f", 0, 4880, 0, 4880)
    firmware.run(set_up, 0.0)
    for millimetres in range(1, 9):
        hand.position_m = 0.0, millimetres / 1000, 0.0
        [reply] = firmware.run(b"\x02\x05" + bytes(8), 0.0)
        counts = struct.unpack("<B2f", reply)[1] * 2440 / 360
        assert counts and counts == pytest.approx(round(counts), abs=1e-3)


@given(st.sampled_from(["2diy", "2diy-v2"]), st.floats(-0.04, 0.06), st.floats(0.05, 0.13))
def test_torques_do_the_work_of_the_force(name, x_m, y_m):
    linkage, force_n = PROFILES[name].linkage, (0.6, -0.8)
    angles_deg = arm_angles_deg(linkage, (x_m, y_m))
    assert handle_m(linkage, angles_deg) == pytest.approx((x_m, y_m), abs=1e-9)
    for arm, torque in enumerate(torques_n_m(linkage, angles_deg, force_n)):
        turned = [angle + math.degrees(1e-7) * (i == arm) for i, angle in enumerate(angles_deg)]
        x, y = handle_m(linkage, turned)
        assert torque == pytest.approx((0.6 * (x - x_m) - 0.8 * (y - y_m)) / 1e-7, abs=1e-5)


def test_the_inverse3_speaks_the_makers_bytes(wire):
    with wire.driver("inverse3") as driver:
        opening = threading.Thread(target=driver.open)
        opening.start()
        assert wire.take(1) == b"\x0a"
        wire.give(b"left over\x0b\x34\x12\x03\x01\x07" + bytes(16))
        opening.join()
        driver.send((1.0, -2.0, 0.5))
        while (mark := wire.take(1)) == b"\x0a":  # A slow machine is woken twice.
            pass
        assert mark + wire.take(12) == bytes.fromhex("2a 0000803f 000000c0 0000003f")
        wire.give(b"\x2b" + struct.pack("<6f", 0.25, -0.125, 0.5, 9, 9, 9))
        assert wait_until(driver.receive).position_m == (0.25, -0.125, 0.5)


def test_a_port_that_does_not_wake_is_sent_no_force(wire, monkeypatch):
    monkeypatch.setattr(inverse3, "_WAKE_S", 0.005)
    with wire.driver("inverse3") as driver, pytest.raises(DeviceError, match="does not answer"):
        driver.open()
    assert wire.take(6) == b"\x0a" * 6 and not select.select([wire.ours], [], [], 0.05)[0]


def with_crc(data):
    crc = 0xFFFF
    for byte in data:
        crc ^= byte << 8
        for _ in range(8):
            crc = (crc << 1 ^ (0x1021 if crc & 0x8000 else 0)) & 0xFFFF
    return data + crc.to_bytes(2, "little")


def test_the_home_built_protocol_is_as_documented(wire):
    assert with_crc(b"123456789")[-2:] == b"\xb1\x29"  # The catalogued check of this CRC.
    with wire.driver("home-built") as driver:
        driver.open()
        driver.send((0.0, 0.0, 1.0))
        assert wire.take(18) == with_crc(bytes.fromhex("a5 01 46 01 00000000 00000000 0000803f"))
        reply = with_crc(b"\xa5\x01P\x01\x05" + struct.pack("<3f", 0.25, 0, -0.125))
        wire.give(reply)
        assert wait_until(driver.receive) == ((0.25, 0, -0.125), 5, None)
        for old in reply, with_crc(b"\xa5\x01P\x80\x05" + bytes(12)):
            wire.give(old)
            select.select([wire.theirs], [], [], 60)
            assert driver.receive() is None


@given(st.lists(st.binary(max_size=30), min_size=1, max_size=6), st.integers(1, 40))
def test_frames_are_found_among_noise_however_they_are_split(noises, piece):
    frames = [home_built.POSITION.pack(count, 0, 1, 2, 3) for count in range(len(noises))]
    stream = b"".join(noise + f[:9] + f for noise, f in zip(noises, frames, strict=True))
    counts, pending = [], b""
    for start in range(0, len(stream), piece):
        bodies, pending = home_built.POSITION.scan(pending + stream[start : start + piece])
        counts += [body[0] for body in bodies]
        assert len(pending) < home_built.POSITION.size
    assert counts == list(range(len(noises)))


def test_the_home_built_watchdog_cuts_the_force():
    with rig("home-built") as made, closing(make_driver(made.profile)) as driver:
        driver.open()
        wait_until(lambda: exchange(driver, (0, 0, 1)) and made.force_n == 1)
        wait_until(lambda: made.force_n == 0)


def assert_pushes_the_hand(driver, hand):
    start_m, force_n = exchange(driver).position_m, (0.3, 0.9, 0.0)

    def has_yielded():
        moved_m = minus(exchange(driver, force_n).position_m, start_m)
        return moved_m == pytest.approx((0.001, 0.003, 0), abs=2e-4)  # At 300 N/m.

    wait_until(has_yielded, "the hand to yield")
    driver.close()
    wait_until(lambda: hand.force_n == ZERO, "zero force")


@pytest.mark.parametrize("name", [*SERIAL, "2diy-v2", "inverse3-service"])
def test_force_moves_the_emulated_hand_and_closing_ends_it(name):
    with rig(name, damping_n_s_m=12.0) as made, closing(make_driver(made.profile)) as driver:
        driver.open()
        assert_pushes_the_hand(driver, made.hand)


@pytest.mark.parametrize("name", SERIAL)
def test_split_short_and_garbled_replies_never_shift_those_that_follow(name):
    chance = random.Random(1)

    def damage(reply):
        cut = chance.randrange(1, len(reply))
        return chance.choice(
            [
                (reply[:cut], reply[cut:]),
                (reply[:cut], b""),
                (b"", b""),
                (b"\xee" + reply[1:], b""),
                (b"\xee" * cut + reply, b""),
                (reply + reply, b""),
            ]
        )

    with rig(name) as made, closing(make_driver(made.profile)) as driver:
        driver.open()
        truth = exchange(driver)
        made.emulator.damage = lambda reply: (reply[:4], reply[4:])
        assert [exchange(driver) for _ in range(5)] == [truth] * 5
        made.emulator.damage = damage
        # Without a checksum, two broken replies can add up to one. The loop checks for those.
        samples = [exchange(driver) for _ in range(15)]
        assert samples.count(truth) >= (15 if name == "home-built" else 11)
        made.emulator.damage = lambda reply: (reply, b"")
        wait_until(lambda: [exchange(driver) for _ in range(5)] == [truth] * 5)


def test_the_service_driver_talks_to_an_independent_server():
    def report(x):
        arm = {"device_id": "7", "state": {"cursor_position": {"x": x, "y": -0.1, "z": 0.2}}}
        grip = {"state": {"buttons": {"a": False, "b": True, "c": True}}}
        return json.dumps({"inverse3": [arm], "wireless_verse_grip": [grip], "session_id": 1})

    heard = []
    answers = [report(0.5)[:30], b"\xff\xfe", "[]", report(None), '{"inverse3": []}']

    def handle(client):
        client.send(report(0))
        for message in client:
            heard.append(json.loads(message))
            if heard[-1]["inverse3"][0]["commands"]["set_cursor_force"]["vector"]["x"]:
                client.send(answers.pop() if answers else [report(0.25)[:9], report(0.25)[9:]])

    with serve(handle, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"127.0.0.1:{server.socket.getsockname()[1]}"
        with closing(make_driver(replace(PROFILES["inverse3-service"], address=address))) as driver:
            driver.open()
            assert exchange(driver, (1.0, 2.0, 3.0)) == ((0.25, -0.1, 0.2), 0b110, None)
        force, zero = {"x": 1, "y": 2, "z": 3}, {"x": 0, "y": 0, "z": 0}
        commands = {"set_cursor_force": {"vector": force, "values": force}}
        assert not answers and heard[0] == {"inverse3": [{"device_id": "7", "commands": commands}]}
        wait_until(
            lambda: heard[-1]["inverse3"][0]["commands"]["set_cursor_force"]["vector"] == zero
        )


def test_the_services_statuses_are_heeded():
    def heard(arm_status, grip_status):
        state = {"cursor_position": {"x": 0.0, "y": -0.12, "z": 0.15}}
        arm = {"device_id": "049D", "state": state, "status": arm_status}
        grip = {"state": {"buttons": {"a": True}}, "status": grip_status}
        message = json.dumps({"inverse3": [arm], "wireless_verse_grip": [grip]})
        driver = make_driver(PROFILES["inverse3-service"])
        driver._socket = SimpleNamespace(receive=lambda: [message])
        return driver.receive()

    assert heard({"calibrated": True}, {"connected": True, "awake": True}).buttons == 1
    assert heard({"calibrated": True}, {"connected": True, "awake": False}).buttons == 0
    assert heard({"calibrated": True}, {"connected": False, "awake": True}).buttons == 0
    with pytest.raises(DeviceError, match="not calibrated"):
        heard({"calibrated": False}, {})


DHD, HD = ("force-dimension", libraries.Dhd), ("openhaptics", libraries.Hd)


@pytest.fixture(params=[DHD, HD])
def maker(request, monkeypatch):
    name, kind = request.param
    library = kind(Hand(lambda time_s: ZERO, damping_n_s_m=12.0, buttons=0b10))
    monkeypatch.setattr(libraries, "stand_in", lambda profile: library)
    with closing(make_driver(replace(PROFILES[name], address="stand-in"))) as driver:
        yield driver, library


def test_a_makers_library_moves_the_hand_and_is_left_closed(maker):
    driver, library = maker
    driver.open()
    assert exchange(driver).buttons == 0b10
    time.sleep(0.03)  # Past the watchdog, which must not leave force off for good.
    assert_pushes_the_hand(driver, library.hand)
    assert not library.is_open and not library.is_enabled


def test_a_makers_library_reports_a_pulled_cable_and_opens_again(maker):
    driver, library = maker
    driver.open()
    library.is_plugged = False
    with pytest.raises(DeviceError, match="cable"):
        wait_until(lambda: driver.receive() and False)
    driver.close()
    with pytest.raises(DeviceError, match="cable"):
        driver.open()
    library.is_plugged = True
    driver.open()
    assert exchange(driver).position_m == ZERO


@pytest.mark.parametrize("has_watchdog", [True, False])
def test_force_dimension_says_whether_its_watchdog_is_set(has_watchdog, monkeypatch):
    library = libraries.Dhd(Hand(lambda time_s: ZERO))
    library.has_watchdog = has_watchdog
    monkeypatch.setattr(libraries, "stand_in", lambda profile: library)
    with closing(make_driver(replace(PROFILES["force-dimension"], address="stand-in"))) as driver:
        driver.open()
        assert driver.has_watchdog == has_watchdog


@pytest.mark.parametrize("maker", [DHD], indirect=True)
def test_force_dimension_must_be_calibrated_and_its_gripper_is_button_1(maker):
    driver, library = maker
    library.is_calibrated, library.has_gripper, library.hand.buttons = False, True, 1
    with pytest.raises(DeviceError, match="not calibrated"):
        driver.open()
    assert not library.is_enabled
    driver.close()
    library.is_calibrated = True
    driver.open()
    assert driver.receive().buttons == 1


@pytest.mark.parametrize("maker", [DHD], indirect=True)
@pytest.mark.parametrize(("cause", "is_undone"), [(1, False), (2, False), (3, True), (6, False)])
def test_force_dimension_undoes_the_watchdogs_cut_but_no_safety_switchs(maker, cause, is_undone):
    """The causes are dhdc.h's: the force button, speed, the watchdog and the dead-man switch."""
    driver, library = maker
    enablings, enable = [], library.enable_force
    library.enable_force = lambda is_on, device: enablings.append(is_on) or enable(is_on, device)
    driver.open()
    enablings.clear()
    library.is_enabled, library.off_cause = False, cause
    time.sleep(0.021)
    driver.send((0.0, 0.0, 1.0))
    assert bool(enablings) == is_undone


@pytest.mark.parametrize("maker", [HD], indirect=True)
@pytest.mark.parametrize(("styles", "chosen"), [(0b111, 2), (0b101, 4), (0b001, 0)])
def test_openhaptics_updates_calibration_but_never_resets_encoders(maker, styles, chosen):
    """In hdDefines.h, 1 is an encoder reset, 2 is automatic and 4 is the inkwell."""
    driver, library = maker
    library.styles, library.calibration = styles, 0x5001
    driver.open()
    exchange(driver)
    assert library.calibrated_by == chosen


@pytest.mark.parametrize("maker", [HD], indirect=True)
def test_openhaptics_gives_no_position_until_the_stylus_is_docked(maker, monkeypatch):
    driver, library = maker
    monkeypatch.setattr(openhaptics, "_INKWELL_S", 0.01)
    library.calibration = 0x5002
    driver.open()
    with pytest.raises(DeviceError, match="inkwell"):
        wait_until(driver.receive)


@pytest.mark.parametrize("maker", [HD], indirect=True)
def test_openhaptics_names_the_first_of_its_stacked_errors_and_leaves_none(maker):
    driver, library = maker
    driver.open()
    library.errors += [0x0200, 0x0402, 0x0402]
    with pytest.raises(DeviceError, match=r"0x0200.*cool"):
        wait_until(lambda: driver.receive() and False)
    library.stop_scheduler()
    library.errors.append(0x0302)
    driver.close()
    driver.open()
    assert exchange(driver).position_m == ZERO
