"""Recordings: what the `mcap` package reads in them, what survives a crash, and their replay."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import av
import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import make_reader
from PIL import Image

from immersive import ImmersiveError, PlacedRock, Replay
from immersive.exercise.recording import scribe, topics
from immersive.exercise.recording.tape import Head, Tape
from immersive.scene import commands
from immersive.scene.world import World
from immersive.terrain.soil_pages import all_keys, page_of
from tests.app import landmark as site
from tests.app.driver import drive, frames, until
from tests.exercise.crowd import Crowd, at
from tests.support import child

SAMPLE = Path(__file__).with_name("samples") / "recording_v1.mcap"
EXERCISE = f"""
[exercise]
roles = [{{name = "EV1"}}, {{name = "<i>EV2", at = {at(0.6, 3)}}}]
objectives = [
    {{name = "Back", do = "reach", at = {at(0, -7)}, by_s = 1}},
    {{name = "Home", do = "return"}},
]
"""


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    """A recording, and the host's state and soil at each of its frames."""
    folder, seen = tmp_path_factory.mktemp("walk"), {}
    with Crowd(site.write_yard(folder, EXERCISE), record=folder / "walk.mcap") as crowd:
        host, guest = crowd.host, crowd.join("Ben")
        recorder, soil = host.company.archive.recorder, host.world.soil
        host.move, guest.move = (0.0, -1.0, 0.0), (1.0, 0.0, 0.0)

        def noted(south_m):
            seen.setdefault(recorder.frames - 1, (host.state, host.copy_of_the_world()["soil"]))
            return host.place_m[1] < -south_m

        host.tread = partial(lambda own, dt_s: None if recorder.is_due else own(dt_s), host.tread)
        crowd.until(lambda: noted(4), "the first steps")
        host.do(commands.DropMarker(), commands.PutRock(PlacedRock(*at(3, 3), 0.7)))
        crowd.until(lambda: noted(11) and soil.version, "the rest")
    return folder / "walk.mcap", {frame: seen[frame] for frame in list(seen)[1:]}


def test_the_mcap_package_reads_it_and_its_json_keeps_to_its_schemas(walk):
    with walk[0].open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        counts, texts = reader.get_summary().statistics.channel_message_counts, []
        for schema, channel, message in reader.iter_messages(topics=["/events", "/crew"]):
            table = json.loads(message.data)
            assert table.keys() == json.loads(schema.data)["properties"].keys()
            texts.append((channel.topic, table.get("text") or table["role"]))
    assert {("/events", "Done: Back, by EV1"), ("/crew", "<i>EV2")} <= set(texts)
    with closing(Tape(walk[0])) as tape:
        assert tape.is_whole and len(tape.times_s) == counts[topics.TOPICS.index("/frames") + 1]


def test_any_frame_in_any_order_gives_the_state_and_the_soil_that_there_were(walk):
    path, seen = walk
    with closing(Tape(path)) as tape, closing(World(tape.scene, True)) as world:
        head = Head(tape, world)
        for frame in np.random.default_rng(0).permutation(list(seen))[:40].tolist():
            state, (live, _) = head.seek(frame).state, seen[frame]
            for name in "clock", "rig", "crew", "props", "lamps", "rock_edits", "duty":
                assert getattr(state, name) == getattr(live, name), name
            assert state.plan.traverse == live.plan.traverse
            soil = {key: page_of(world.soil, key) for key in all_keys(world.soil)}
            assert soil in (seen[frame][1], seen.get(frame - 1, seen[frame])[1])
        head.seek(len(tape.times_s) - 1)
        assert len(world.soil.marks) > 0 and len(seen) > 30


def test_a_latecomers_view_begins_when_they_arrive(walk):
    with Replay(walk[0]) as replay:
        start_s = replay._arrival_s("ben", 0.0, replay.duration_s)
        assert start_s > 0 and replay._seen(replay._tape.frame_at(start_s), "ben", {})
        assert replay._arrival_s("Zed", 0.0, replay.duration_s) == 0.0


def test_changes_are_gathered_into_keyframes(tmp_path):
    with (tmp_path / "a.mcap").open("wb") as file:
        writer = scribe.Scribe(file)
        writer.add(topics.KEYFRAMES, 0, msgspec.msgpack.encode({"first": b"1"}))
        for step in range(1, 1500):
            writer.add(topics.CHANGES, step, msgspec.msgpack.encode({str(step % 9): b"%d" % step}))
        writer.finish()
    with (tmp_path / "a.mcap").open("rb") as file:
        keyframes = [each for *_, each in make_reader(file).iter_messages(topics=["/keyframes"])]
    kept = msgspec.msgpack.decode(keyframes[-1].data)
    assert [each.log_time for each in keyframes] == [0, 601, 1202]
    assert (kept["first"], kept[str(1202 % 9)], len(kept)) == (b"1", b"1202", 10)


@given(st.floats(0, 1), st.booleans())
def test_cut_or_damaged_anywhere_it_opens_up_to_there_or_is_refused(walk, share, cut):
    data = bytearray(walk[0].read_bytes())
    place = int(share * (len(data) - 1))
    data[place] ^= 0x55
    (path := walk[0].with_name("cut.mcap")).write_bytes(data[:place] if cut else data)
    try:
        with closing(Tape(path)) as tape:
            last = len(tape.times_s) - 1
            assert tape.shot(last).host.name == "Host" and "draft" in tape.kept(last)
    except ImmersiveError as error:
        assert "cut.mcap" in str(error) and not (cut and share > 0.5)


def record_until_stopped(scene, path, most_bytes):
    """Print the time of each frame, and the pid of the recording's helper."""
    if most_bytes:  # As on a full disk, a write stops short and the next one fails.
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))
    with Crowd(scene, record=Path(path), host=False) as crowd:
        recorder, crowd.host.move = crowd.host.company.archive.recorder, (0.0, -1.0, 0.0)

        def tell():
            facts = recorder._scribe.pid, time.monotonic(), recorder.frames, crowd.host.told
            print(json.dumps(facts), flush=True)

        crowd.until(tell, "the end")


@pytest.mark.skipif(sys.platform != "linux", reason="It sends signals, and limits a file's size")
@pytest.mark.parametrize("mishap", ["kill", "full disk"])
def test_after_a_kill_or_a_full_disk_at_most_the_last_second_is_gone(tmp_path, mishap):
    scene, path = site.write_yard(tmp_path), tmp_path / "run.mcap"
    command = child.command_for(record_until_stopped, scene, path, 25_000 * (mishap != "kill"))
    lines, environment = [], os.environ | {"PYTHONPATH": str(child.ROOT)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        try:
            for line in process.stdout:
                helper, *facts = json.loads(line)
                lines.append(facts)
                if facts[2] or (mishap == "kill" and facts[1] > 60):
                    break
            if mishap == "kill":
                os.kill(helper, signal.SIGKILL)
            else:
                assert "run.mcap has stopped: File too large" in facts[2][0]
                assert json.loads(process.stdout.readline())[1] > facts[0]  # The run goes on.
        finally:
            process.kill()
    with Replay(path) as replay:
        kept_s = max(time_s for time_s, count, _ in lines if count <= replay.frames)
        assert not replay.is_whole and lines[-1][0] - kept_s < 1.0 + 0.15 * (mishap != "kill")
        replay.report(tmp_path / "report.html")
    assert "It was cut off" in (tmp_path / "report.html").read_text()


def test_a_recording_is_never_replaced_and_bad_files_are_named(walk, tmp_path):
    before = walk[0].read_bytes()
    with pytest.raises(ImmersiveError, match="exists already"):
        Crowd(walk[0].with_name("yard.toml"), record=walk[0])
    assert walk[0].read_bytes() == before
    (tmp_path / "text.mcap").write_text("hello")
    for name, cause in ("text.mcap", "not an MCAP file"), ("none.mcap", "no such file"):
        with pytest.raises(ImmersiveError, match=cause):
            Replay(tmp_path / name)
    with Replay(walk[0]) as replay:
        for asked, cause in ({"frame": 10**6}, "from 0 to"), ({"view": "Zed"}, "Nobody is 'Zed'"):
            with pytest.raises(ImmersiveError, match=cause):
                replay.render(**asked)


def test_the_kept_sample_opens_beside_its_moved_ground_and_gives_its_report(tmp_path):
    site.write_yard(tmp_path)
    with Replay(shutil.copy(SAMPLE, tmp_path)) as replay:
        assert "Done: Back, by EV1" in [event["text"] for event in replay.events]
        last = replay._shot(replay.frames - 1).state
        assert [each.name for each in last.crew] == ["Ben"] and len(last.rock_edits.placed) == 2
        assert len(last.plan.traverse.landmarks) == 1 and len(replay._world.soil.marks) > 20
        replay.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "Complete: 2 of 2 objectives" in page and "&lt;i&gt;EV2" in page and "<i>" not in page


def live_then_replayed(folder, app):
    """Walk, stand, and keep a settled live frame."""
    loop, window = app.loop, app.loop._desk._window
    window._held.add("s")
    yield from until(lambda: len(loop.visit.world.soil.marks) > 3, "prints")
    window._held.clear()
    visit, asked = loop.visit, loop._desk._drawn_asks.commands
    asked += commands.SetHelmetLamps(True), commands.SetPlayback(1.0, paused=True)
    visit.company.referee.change(frozen=True)
    yield from until(lambda: visit.company.chart, "the cuff's map")
    for _ in range(2):
        time.sleep(0.3)
        yield from frames(2)
    visit.renderer.settle(visit.state, visit.seen()[0])
    time.sleep(0.05)
    yield
    np.save(folder / "live.npy", visit.screenshot())
    (folder / "frame").write_text(str(visit.company.archive.recorder.frames - 1))
    visit.company.finished = True


def record_and_replay(folder):
    folder = Path(folder)
    options = "--size", "160x90", "--quality", "low", "--sun", "170,40", "--look", "0,-35"
    shared = "--display", "browser", "--port", 0, "--no-host", "--record", folder / "a.mcap"
    drive(partial(live_then_replayed, folder), folder / "yard.toml", *options, *shared)
    live, frame = np.load(folder / "live.npy"), int((folder / "frame").read_text())
    with Replay(folder / "a.mcap") as replay:
        at_s = float(replay._tape.times_s[frame])
        (again,) = replay.pictures(start=at_s, end=at_s, size=(160, 90), quality="low")
        Image.fromarray(np.vstack((live, again))).save(folder / "both.png")
        assert live.std() > 10 and np.array_equal(again, live), abs(again - 1.0 * live).max()

        still = replay.render(frame, quality="low")
        assert still.ev100 == replay._shot(frame).state.exposure.ev100
        # A still has no cuff, and has full floats.
        assert np.abs(still.image[:, 60:] - 1.0 * live[:, 60:]).mean() < 0.1
        eye_m = site.east_north_up_m(still.body_from_camera[:3, 3])
        behind = replay.render(
            frame, at=at(0, eye_m[1] - 4), look=(0, -10), size=(80, 45), quality="low"
        )
        suit_m = site.east_north_up_m(behind.position[(behind.object > 0) & (behind.object < 99)])
        assert len(suit_m) > 30 and np.abs(suit_m[:, :2] - eye_m[:2]).max() < 0.7

        replay.export(folder / "a.mp4", start=-1.0, fps=3, size=(160, 90), quality="low")
        with av.open(str(folder / "a.mp4")) as video:
            *_, last = pictures = [
                each.to_ndarray(format="rgb24") for each in video.decode(video=0)
            ]
        assert len(pictures) == 4 and np.abs(last - 1.0 * live).mean() < 6

        shown = {"display": "browser", "port": 0, "size": (160, 90), "quality": "low"}
        assert replay.play(0.5, frames=3, **shown).frames == 3
        ended = replay.resume(at_s, frames=2, out=folder, host=False, **shown)
        elapsed_s = replay._shot(frame).state.duty.progress.elapsed_s
        prints = len(replay._world.soil.marks)
    assert np.radians(ended.lat_deg) * site.RADIUS_M == pytest.approx(eye_m[1], abs=0.01)
    with Replay(ended.recording) as resumed:
        assert resumed._shot(0).state.duty.progress.elapsed_s == elapsed_s > 0
        assert len(resumed._world.soil.marks) == prints > 3


def test_a_replayed_frame_equals_the_live_one_and_can_be_exported_and_resumed(tmp_path):
    site.write_yard(tmp_path, EXERCISE)
    child.run_scenario(record_and_replay, tmp_path, env={"DISPLAY": None})
    out = "--out", tmp_path / "b.png", "--size", "64x64", "--quality", "low"
    command = child.immersive("render", "--replay", tmp_path / "a.mcap", "--frame", 2, *out)
    child.run([*command, "--camera", "navcam"])
    assert Image.open(tmp_path / "b.png").size == (64, 64)
    listed = child.run(child.immersive("replay", tmp_path / "a.mcap", "--events")).stdout
    assert "Host has joined, as EV1" in listed
