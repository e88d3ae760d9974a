"""Several people in one world, over real sockets."""

import fcntl
import heapq
import os
import random
import select
import struct
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from devices.sound import FRAME_BYTES, tones
from displays.cluster.keys import write_key
from immersive import ImmersiveError, Instructor, Pin, PlacedRock, join
from immersive.app.cockpit.cockpit import Steering
from immersive.exercise.voice import Station, VoiceLoop
from immersive.scene import commands
from immersive.scene.dig_spec import LinkSpec
from immersive.scene.state import Comfort
from tests.app import landmark as site
from tests.exercise.crowd import Crowd, at, near
from tests.support import child

TOKEN = "a" * 16
EXERCISE = f"""
[exercise]
link = {{round_trip_s = 0.6}}
roles = [{{name = "EV1"}}, {{name = "EV2", at = {at(-3, 0)}, heading_deg = 90}}]
objectives = [{{name = "Bag", do = "sample", at = {at(0, 0)}}}, {{name = "Home", do = "return"}}]
"""


def rock(east_m, north_m, diameter_m=0.5):
    return commands.PutRock(PlacedRock(*site.place_deg(east_m, north_m), diameter_m))


def busy_day(crowd, near_guest, far_guest):
    """Everyone changes the world at once. Return it when all agree."""
    host = crowd.host
    for index, someone in enumerate(crowd.everyone):
        someone.do(rock(-8, 3 * index), commands.DropMarker(), commands.SetHelmetLamps(index > 0))
        someone.move = 0.0, -1.0, 0.0
    far_guest.do(
        rock(9, 9), commands.Undo(), commands.RemoveRock(1), commands.PutPin(0, Pin(0, 0), True)
    )
    crowd.until(lambda: all(each.place_m[1] < -5 for each in crowd.everyone), "the walk")
    for someone in crowd.everyone:
        someone.move = 0.0, 0.0, 0.0
    crowd.until(lambda: len(host.state.plan.traverse.landmarks) == 3, "the markers")
    far_guest.do(commands.SetSeat("seat"))
    crowd.until(lambda: host.company.driver == far_guest.company.name, "the driver")
    crowd.until(lambda: near_guest.state.rover, "the rover")
    near_guest.do(commands.SetSeat("seat"))
    start_m, far_guest.move, near_guest.move = host.state.rover.pose.origin_m, (0, -1, 0), (0, 1, 0)
    crowd.until(lambda: host.state.rover.pose.origin_m[2] < start_m[2] - 1.5, "the rover to back")
    far_guest.move = near_guest.move = 0.0, 0.0, 0.0
    far_guest.do(commands.SetPlayback(1.0, paused=True))
    crowd.until(lambda: host.state.clock.paused, "the pause")
    world = crowd.converge()
    assert sorted(round(site.east_north_m(each)[1]) for each in world["edits"][0]) == [0, 3, 6]
    assert len(world["plan"][0].pins) == 1 and len(host.world.soil.marks) > 18
    assert sorted(person[2] for person in world["people"]) == ["drives", "rides", "stands"]
    return world


def test_all_share_rocks_markers_prints_and_a_rover_and_one_who_is_late_gets_it_all(tmp_path):
    with Crowd(site.write_yard(tmp_path)) as crowd:
        ana, ben = crowd.join("Ana"), crowd.join("Ben")
        assert near(ana, 1.6, 0) and near(ben, -1.6, 0)
        busy_day(crowd, ana, ben)
        assert [prop.model for prop in crowd.host.state.props].count("suit") == 2
        assert len(crowd.host.state.lamps) == 4 + 2  # Theirs, and the rover's.
        late = crowd.join("Cy")
        assert len(crowd.converge()["people"]) == 4 and late.state.rover is not None


class BadRoad(threading.Thread):
    """Packets for 192.0.2.2 come back from there, 200 ms later, or 5% of them never."""

    def __init__(self):
        super().__init__(daemon=True)
        self.lost = self.passed = 0
        self._device = os.open("/dev/net/tun", os.O_RDWR)
        fcntl.ioctl(self._device, 0x400454CA, struct.pack("16sH", b"road", 0x1001))
        for words in "link set lo up", "address add 192.0.2.1/24 dev road", "link set road up":
            subprocess.run(["ip", *words.split()], check=True)
        self.start()

    def run(self):
        dice, flying = random.Random(1), []
        while True:
            wait_s = max(flying[0][0] - time.monotonic(), 0) if flying else None
            if select.select([self._device], [], [], wait_s)[0]:
                packet = os.read(self._device, 65536)
                if dice.random() < 0.05:
                    self.lost += 1
                elif packet[0] >> 4 == 4:  # Swapping the addresses keeps every checksum.
                    back = packet[:12] + packet[16:20] + packet[12:16] + packet[20:]
                    heapq.heappush(flying, (time.monotonic() + 0.2, back))
            else:
                os.write(self._device, heapq.heappop(flying)[1])
                self.passed += 1


def over_a_bad_road(scene, key_file):
    road, key = BadRoad(), write_key(key_file)
    with Crowd(scene, listen="0.0.0.0", key=key_file) as crowd:
        ana, ben = crowd.join("Ana", key=key), crowd.join("Ben", address="192.0.2.2", key=key)
        busy_day(crowd, ana, ben)
        trips_s = crowd.host.company.board.round_trips_s()
    assert trips_s["Ben"] > 0.4 and road.lost > 5 and road.passed > 100, (trips_s, road.lost)


def test_with_delay_and_loss_on_one_member_all_copies_converge(tmp_path):
    if sys.platform != "linux" or os.geteuid() or not Path("/dev/net/tun").exists():
        pytest.skip("a private network with a tunnel needs Linux and root")
    scenario = child.command_for(over_a_bad_road, site.write_yard(tmp_path), tmp_path / "key")
    assert child.run(["unshare", "--net", *scenario]).returncode == 0


def test_one_who_has_stopped_reading_holds_up_nobody_and_is_sent_little(tmp_path):
    with Crowd(site.write_yard(tmp_path)) as crowd:
        ana, ben = crowd.join("Ana"), crowd.join("Ben")
        link, party = ben.company._link, crowd.host.company.board._party
        link._closing.set()
        link._thread.join()
        first = party._ticks
        crowd.host.do(rock(4, 4))
        crowd.until(lambda: party._ticks > first + 60, "many ticks")
        assert len(ana.state.rock_edits.placed) == 2 and len(ben.state.rock_edits.placed) == 1
        assert max(len(guest.unanswered) for guest in party._guests.values()) == 24


def test_roles_rules_faults_rejoining_and_comfort(tmp_path, monkeypatch):
    monkeypatch.setenv("IMMERSIVE_DATA", str(tmp_path))
    scene = site.write_yard(tmp_path, EXERCISE)
    with Crowd(scene, instructor=True, web_port=0, token=TOKEN) as crowd:
        host, ana, watcher = crowd.host, crowd.join("Ana"), crowd.join("Cy", role="EV1")
        instructor = Instructor(f"127.0.0.1:{host.company.kit.portal.port}", TOKEN)

        def order(name, *arguments, **keys):
            call = threading.Thread(target=getattr(instructor, name), args=arguments, kwargs=keys)
            call.start()
            crowd.until(lambda: not call.is_alive(), name)

        assert near(ana, -3, 0) and ana.state.rig.forward_body == pytest.approx((0, 1, 0), abs=1e-5)
        crowd.until(lambda: "'EV1' is not free" in " ".join(watcher.told), "the refusal")
        crowd.until(lambda: len(ana.state.duty.progress.gauges) == 2, "gauges")
        assert watcher.state.duty.role is None
        ana.do(commands.SetTime(0.0), commands.SetFlying(True), commands.StartDig())
        ana.do(commands.SetHelmetLamps(True), commands.SetComfort(Comfort(snap_turn_deg=0.0)))
        watcher.do(commands.Follow("Ana"))
        crowd.until(lambda: len(host.state.lamps) == 2, "her lamps")
        assert [text[-12:] for text in ana.told if "." in text][-3:] == [
            "or's to set.",
            "or by rover.",
            "have no arm.",
        ]
        assert [prop.model for prop in host.state.props] == ["suit"]

        order("fault", "lamps", "ana")
        crowd.until(lambda: not host.state.lamps, "her lamps to fail")
        order("move", "EV2", at(7, 7))
        crowd.until(lambda: ana.state.fade == 1.0, "black")
        assert near(ana, -3, 0)
        crowd.until(lambda: near(ana, 7, 7) and ana.state.fade == 0.0, "the move")
        crowd.until(lambda: near(watcher, 7, 7), "the watcher to go along")
        order("freeze")
        crowd.until(lambda: ana.state.clock.paused, "the freeze")
        ana.move, began = (0.0, 1.0, 0.0), host.company.board._party._ticks
        crowd.until(lambda: host.company.board._party._ticks > began + 5, "some frames")
        assert near(ana, 7, 7) and host.company.progress.gauges["EV2"].walked_m < 0.01

        crowd.leave(ana)
        crowd.until(lambda: not host.state.props, "her to be gone")
        ana = crowd.join("Ana")
        assert (
            near(ana, 7, 7) and ana.state.duty.role == "EV2" and not ana.state.comfort.snap_turn_deg
        )
        crowd.until(lambda: host.state.props, "the host to see her")  # The absent owe no return.
        order("resume")
        host.do(commands.TakeSample())
        crowd.until(lambda: 0 in ana.state.duty.progress.done_s, "the sample")
        assert not host.company.progress.outcome
        order("move", "Ana", at(-3, 1))
        crowd.until(lambda: any("is complete" in text for text in ana.told), "the end")

        order("fault", "signal", "EV2")
        crowd.until(lambda: "No signal" in ana.company._face.alarms, "the cuff's alarm")
        assert np.frombuffer(ana.world.drawing.cuff.pixels, np.uint8).std() > 0
    with Crowd(scene, name="Ana", host=False) as crowd:
        assert crowd.host.state.comfort.snap_turn_deg == 0


def pitch_hz(frames):
    samples = np.frombuffer(b"".join(frames), "<i2")
    return np.fft.rfftfreq(len(samples), 1 / 16000)[abs(np.fft.rfft(samples)).argmax()]


def test_speech_reaches_the_other_suit_unless_muted_and_a_lost_signal_sounds_an_alarm(tmp_path):
    with Crowd(site.write_yard(tmp_path, EXERCISE)) as crowd:
        host, ana, note = crowd.host, crowd.join("Ana"), tones(500, each_s=0.2)
        hers, his = ana.company.kit.sound, host.company.kit.sound
        crowd.until(lambda: "Ana" in host.company.board.voice.stations, "her station")

        def say():
            for start in range(0, len(note), FRAME_BYTES):
                hers.exchange(note[start : start + FRAME_BYTES])

        def heard(sound, source, frames):
            crowd.until(lambda: len(sound._mixer._sources.get(source, ())) >= frames, source)
            for other in sound._mixer._sources.keys() - {source}:
                sound._mixer._sources[other].clear()
            return [sound.exchange(bytes(FRAME_BYTES)) for _ in range(frames + 3)]

        ana.do(commands.SetMuted(True))
        crowd.until(lambda: ana.state.duty.muted, "the mute")
        say()
        ana.do(commands.SetMuted(False))
        crowd.until(lambda: not ana.state.duty.muted, "its end")
        assert "Ana" not in his._mixer._sources
        say()
        assert pitch_hz(heard(his, "Ana", 10)) == pytest.approx(500, abs=5)
        host.company.referee.inject("signal", "EV2", None, None)
        assert pitch_hz(heard(hers, "alarm", 8)[:9]) == pytest.approx(880, abs=10)


def test_the_loop_to_the_earth_is_late_and_lossy_as_its_link_is():
    got, frame = [], b"\1" * FRAME_BYTES
    loop = VoiceLoop(lambda listener, _, heard: got.append((listener, time.monotonic(), heard)))
    loop.link = LinkSpec(round_trip_s=0.6, loss=0.25)
    loop.stations = {"EV1": Station(False), "EV2": Station(False), "Earth": Station(True)}
    loop.stations |= {"Deaf": Station(False, working=False), "Dark": Station(True, contact=False)}
    began_s = time.monotonic()
    for _ in range(400):
        loop.say("EV1", frame)
    loop.say("Deaf", frame)
    child.wait_until(lambda: len(got) >= 800)
    loop.close()
    assert [listener for listener, *_ in got] == ["EV2"] * 400 + ["Earth"] * 400
    assert got[400][1] - began_s >= 0.3 and all(heard == frame for *_, heard in got[:400])
    assert np.mean([heard != frame for *_, heard in got[400:]]) == pytest.approx(0.25, abs=0.06)


def test_a_wrong_key_a_taken_name_and_no_host_are_each_told(tmp_path):
    for name in "ours", "theirs":
        write_key(tmp_path / name)
    with Crowd(site.write_yard(tmp_path), key=tmp_path / "ours") as crowd:
        address = f"127.0.0.1:{crowd.port}"
        with pytest.raises(ImmersiveError, match="key differs"):
            join(address, key=tmp_path / "theirs")
        with pytest.raises(ImmersiveError, match="host's name is 'host' too"):
            join(address, key=tmp_path / "ours", name="host")
        with pytest.raises(ImmersiveError, match="plain characters"):
            join(address, name="two\nlines")
    with pytest.raises(ImmersiveError, match="No host answers"):
        join(address, wait_s=0.3)


def test_a_guest_leads_the_arm_stops_it_and_all_see_its_trench(tmp_path):
    with Crowd(site.write_yard(tmp_path)) as crowd:
        host, ana = crowd.host, crowd.join("Ana")
        ana.do(commands.StartDig())
        crowd.until(lambda: ana.state.dig and ana.state.dig.phase == "digging", "the dig", 240)
        assert site.east_north_up_m(host.state.dig.work.origin_m)[:2] == pytest.approx(
            (1.6, 1.3), abs=0.02
        )

        def press():
            low = ana.state.dig.reading.commanded.position_m[2] < -0.04
            ana.cockpit.steering = Steering(True, shift_m=(0.0, 0.0005, 0.0 if low else -0.003))
            return ana.world.soil.is_dug and ana.world.loose_soil

        crowd.until(press, "the trench, on her machine")
        ana.cockpit.digger.stop()
        crowd.until(lambda: host.state.dig.stopped, "the stop")
        ana.do(commands.StopDig(), commands.SetPlayback(1.0, paused=True))
        crowd.until(lambda: ana.state.dig is None and ana.state.clock.paused, "its end")
        assert any(key[0] >= 0 for key in crowd.converge()["soil"])
