"""Kinds of fault that `python -m benchmarks.fuzz` has found, and a short seeded run of it."""

import asyncio
import io
import time
from random import Random
from types import SimpleNamespace

import msgspec
import numpy as np
import pytest
from aiohttp import web

from benchmarks.fuzz import files, messages, samples, worlds
from benchmarks.fuzz.mutations import mutated
from benchmarks.fuzz.running import REFUSALS, fault_of
from displays.errors import DisplayError
from displays.wall.files import read_layout
from immersive import ImmersiveError, Pin, PlacedRock, Traverse
from immersive.app.training.deeds import done
from immersive.app.training.messages import Deed, Presence
from immersive.exercise.wire import decoded
from immersive.files import atomic_write, user_path
from immersive.remote.web.access import Settings
from immersive.remote.web.server import MAX_STRANGERS, STRANGER_S, Server
from immersive.scene.crew import Person
from immersive.scene.instruments import camera_named, lidar_named
from immersive.scene.scene import read_scene
from immersive.scene.sites import scene_from
from immersive.scene.state import Change, Comfort
from immersive.scene.traverse import MAX_PINS
from immersive.sensors.real_images import read_image
from immersive.sky.text_kernel import read_assignments
from immersive.terrain.rock_edits import NO_EDITS
from immersive.terrain.small_body import model

RUN = 100_000
QUICK = (
    *("scene", "calibration", "lidar", "material", "soil", "haptic-profile", "trick-mapping"),
    *("warp", "oem", "mtl", "options", "tracker", "cluster-message", "luggage"),
)


@pytest.fixture
def write(tmp_path):
    def written(name, data):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return tmp_path / name

    return written


@pytest.mark.parametrize("name", QUICK)
def test_spoilt_samples_are_read_or_clearly_refused(name, tmp_path, write):
    random = Random(name)
    with (files.targets() | messages.targets())[name](tmp_path) as target:
        for _ in range(25):
            sample, data = random.choice(list(target.samples.items()))
            assert not fault_of(target, write(sample, mutated(data, random, target.kind)))


def test_only_keywords_are_respelt_and_never_paths(write):
    orbiter = '[[orbiters]]\noem = "a.oem"\nmodel = "My Craft_2.glb"\ntrail_frame = "INERTIAL"'
    path = write("a.toml", f'generated = "Polar Highlands"\nrover.model = "Big_One"\n{orbiter}')
    scene = read_scene(path)
    assert scene.orbiters[0].model == str(path.with_name("My Craft_2.glb"))
    assert (scene.generated, scene.rover.model) == ("polar-highlands", "Big_One")
    assert scene.orbiters[0].trail_frame == "inertial"
    assert lidar_named(write("b.toml", 'kind = "Scanning"')).kind == "scanning"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("dig.gravity_m_s2 = 99", "gravity_m_s2"),
        ("seed = 1\nSeed = 2", "`seed` twice"),
        ('kernels = ["a\\u0000.tm"]', "cannot be a file's name"),
        (f'kernels = ["{"k" * 300}.tm"]', "cannot be a file's name"),
        ("k" * RUN + " = 1", "unknown field"),
    ],
    ids=range(5),
)
def test_a_bad_scene_gets_one_short_message(write, line, cause):
    with pytest.raises(ImmersiveError, match=f"a.toml.*{cause}") as refusal:
        read_scene(write("a.toml", f'generated = "moon"\n{line}'))
    assert len(str(refusal.value)) < 4000 and len(str(DisplayError("k" * RUN))) < 4000


def test_a_file_held_open_on_windows_is_no_fault_if_it_has_the_same_bytes(write, monkeypatch):
    def held(*_):
        raise PermissionError(13, "Access is denied")

    path = write("cached.txt", "same")
    monkeypatch.setattr(type(path), "replace", held)
    with atomic_write(path) as partial:
        partial.write_text("same")
    with pytest.raises(ImmersiveError, match="denied"), atomic_write(path) as partial:
        partial.write_text("else")
    assert [each.read_text() for each in path.parent.iterdir()] == ["same"]


def test_odd_names_are_files_or_are_refused(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("~draft.csv", "lat,lon\n1,2\n")
    assert Traverse.read("~draft.csv").pins == (Pin(1.0, 2.0),)
    assert user_path("~/a").is_absolute()
    with pytest.raises(ImmersiveError, match="too long"):
        scene_from(["s" * 300])
    with pytest.raises(ImmersiveError, match="is a folder"), atomic_write(user_path(".")):
        pass
    with pytest.raises(ImmersiveError, match="not Unicode"):
        camera_named("ideal", {"bits": "\udcc9"})


def aliases():
    lines = (f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]" for n in range(8))
    bomb = "\n".join(("a0: &a0 [x]", *lines, "distortion_model: *a8"))
    return samples.OPENCV_YAML.replace(b"distortion_model: plumb_bob", bomb.encode())


@pytest.mark.parametrize(
    ("name", "data", "read"),
    [
        ("a.toml", "a." * 20_000 + "a = 1", read_scene),
        ("b.toml", "a." * 20_000 + "a = 1", read_layout),
        ("a.xml", "<a>" + "\n" * RUN + "</a>", camera_named),
        ("a.cahvor", "A = " + "1" * RUN + "x", camera_named),
        ("a.yaml", aliases(), camera_named),
        ("a.tpc", "\\begindata\nA = " + "1" * RUN + "x", read_assignments),
        (
            "a.kml",
            f"<Placemark><Point><coordinates>1{' ' * RUN}2</coordinates></Point></Placemark>",
            Traverse.read,
        ),
    ],
    ids=range(7),
)
def test_long_runs_are_refused_at_once(write, name, data, read):
    began_s = time.thread_time()
    with pytest.raises(REFUSALS, match=name):
        read(write(name, data))
    assert time.thread_time() - began_s < 2.0


@pytest.mark.parametrize(
    ("head", "height_m"),
    [("height_m\n-,-,m", 12), ("height_m (m)", 12), ("height\ndeg,deg,km", 12_000)],
)
def test_a_unit_given_twice_counts_once(write, head, height_m):
    assert Traverse.read(write("a.csv", f"lat,lon,{head}\n1,2,12\n")).pins[0].height_m == height_m


@pytest.mark.parametrize("head", ["height_m\n-,-,km", "dwell\ndeg,deg,days"])
def test_a_unit_is_never_ignored(write, head):
    with pytest.raises(ImmersiveError, match="not its unit"):
        Traverse.read(write("a.csv", f"lat,lon,{head}\n1,2,12\n"))


def test_a_trajectorys_units_are_used_or_refused(write, tmp_path):
    rows = "0,0,0,2,0,0\n1,0,0,3,0,0\n"
    with worlds.trajectories(tmp_path) as target:
        times_s, poses, _ = target.use(write("a.csv", f"t,x,y,z,az,el\ns,m,m,km,deg,deg\n{rows}"))
        assert np.diff(times_s) == 1 and np.diff(poses[:, 0, 3]) == pytest.approx(1000)
        for head, cause in (
            ("time_ms,x,y,z,az,el", "in seconds"),
            ("t,x_px,y,z,az,el", "wrong kind of unit"),
            ("t,x,y,z_m,az,el\ns,m,m,km,deg,deg", "not the unit of z_m"),
        ):
            with pytest.raises(ImmersiveError, match=cause):
                target.use(write("a.csv", f"{head}\n{rows}"))


def test_a_damaged_ply_is_no_shape(write):
    text = samples.mesh("text.ply", 128)
    head, mark, body = text.partition(b"end_header\n")
    x, _, rest = body.split(b" ", 2)
    for data, cause in (
        (head + mark + b" ".join((x, b"nan", rest)), "NaN"),
        (text.replace(b"vertex_indices", b"corners"), "damaged"),
        (b"\n".join(text.splitlines()[:-3]), "cut off"),
    ):
        with pytest.raises(ImmersiveError, match=f"a.ply.*{cause}"):
            files.shape(write("a.ply", data))


def test_a_damaged_or_huge_npz_is_no_image(write):
    header = {"descr": "|u1", "fortran_order": False, "shape": (10**6, 10**6)}
    np.lib.format.write_array_header_1_0(huge := io.BytesIO(), header)
    whole = samples.picture("npz")
    for data, cause in (
        (samples.zipped("dn.npy", huge.getvalue()), "over the limit"),
        (whole[:36] + b"\xff" * 8 + whole[44:], "decompressing"),
        (b"", "No data"),
    ):
        with pytest.raises(ImmersiveError, match=f"a.npz.*{cause}"):
            read_image(write("a.npz", data))


def test_a_mosaic_may_name_an_impossible_file(write):
    text = f"<VRTDataset><SourceFilename>{'s' * 300}</SourceFilename></VRTDataset>"
    with pytest.raises(ImmersiveError, match="not a local file"):
        files.dem(write("a.vrt", text))


def test_a_long_gap_in_a_material_library_is_read_at_once(write):
    path, began_s = write("a.mtl", f"newmtl paint\nKd 1{' ' * RUN}0 1 # Pink"), time.thread_time()
    assert files.library(path) == ((1.0, 0.0, 1.0),) and time.thread_time() - began_s < 2.0


def test_the_web_server_outlasts_bad_bodies_and_idle_strangers():
    async def talk(request):
        reader, writer = await asyncio.open_connection(*runner.addresses[0])
        writer.write(request)
        lines.append((reader, writer))
        return await reader.readline() if request else b""

    async def run():
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        head = b"POST /api/orders HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer key\r\n"
        assert b"400" in await talk(head + b"Content-Length: 2\r\n\r\n{}")
        for _ in range(MAX_STRANGERS + 1):
            await talk(b"")
        while len(runner.server.connections) < len(lines):
            await asyncio.sleep(0.001)
        server.drop_strangers(runner.server.connections, 0.0)
        assert await lines[1][0].read() == b"" and not lines[2][0].at_eof()
        server.drop_strangers(runner.server.connections, STRANGER_S + 1.0)
        assert await lines[-1][0].read() == b""
        # The first showed a token, and is still served.
        lines[0][1].write(head + b"Content-Encoding: gzip\r\nContent-Length: 4\r\n\r\nxxxx")
        await lines[0][0].readuntil(b"not encoded as it says")
        for _, writer in lines:
            writer.close()
        await runner.cleanup()

    server, lines = Server(Settings("127.0.0.1", 0, 0, "key", None, None), None, "127.0.0.1"), []
    runner = web.AppRunner(server.app)
    asyncio.run(asyncio.wait_for(run(), 20.0))


def test_a_damaged_cache_never_reaches_compiled_code(tmp_path):
    cached = SimpleNamespace(_folder=tmp_path)  # A real import would compile for many seconds.
    for part in model._PARTS:
        np.save(path := tmp_path / f"map-{part}.npy", np.arange(3))
        model._seal(path)
    assert model.ShapeModel._load(cached, "map", False).normals.tolist() == [0, 1, 2]
    np.save(tmp_path / "map-triangles.npy", np.array((0, 1, 2**31)))
    with pytest.raises(ValueError, match="damaged"):  # On which it is imported again.
        model.ShapeModel._load(cached, "map", False)


def test_a_guest_cannot_put_nonsense_into_the_shared_world():
    pose = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
    person, state = Person("Ben", None, pose, pose), SimpleNamespace(rock_edits=NO_EDITS, plan=None)
    for change in Change(-1, None, True), Change(4, PlacedRock(0.0, 0.0, 1.0, id=5), False):
        with pytest.raises(ImmersiveError, match="cannot be of the rock"):
            done(None, state, None, Deed(1, 1, 1, person, rocks=(change,)))
    deed = Deed(1, 1, 1, person, pins=(Pin(0.0, 0.0),) * (MAX_PINS + 1))
    with pytest.raises(ImmersiveError, match="pins"):
        decoded(msgspec.msgpack.encode(deed), Deed)
    assert not Presence(1, None, comfort=Comfort(snap_turn_deg=np.nan)).is_sane(1.0)
