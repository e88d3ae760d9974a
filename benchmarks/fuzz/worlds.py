"""Targets that need a World: input that parses, and is then used as a run would use it."""

import io
import math
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from random import Random

import msgspec
import numpy as np
from mcap.reader import make_reader

from benchmarks.fuzz import samples
from benchmarks.fuzz.files import finite
from benchmarks.fuzz.mutations import mutated
from benchmarks.fuzz.running import Opener, Target
from immersive import ImmersiveError, Pin, PlacedRock, Replay, Simulator
from immersive.app.training import messages
from immersive.app.training.console import Console
from immersive.app.training.messages import Deed, Presence
from immersive.exercise.orders import Order
from immersive.exercise.recording import topics
from immersive.exercise.recording.scribe import Scribe
from immersive.exercise.recording.shots import Shot
from immersive.scene import commands
from immersive.scene.camera_spec import CameraSpec
from immersive.scene.lidar_spec import LidarSpec
from immersive.scene.plan_spec import Limits, Vehicle
from immersive.scene.radio_spec import EarthRadio, Tower
from immersive.scene.scene import Scene
from immersive.scene.state import Change
from immersive.scene.traverse import Traverse
from immersive.sky.dsk import read_dsk
from immersive.terrain.ground_spec import GroundSpec
from immersive.terrain.rock_edits import RockEdits
from immersive.terrain.rock_spec import RockSpec
from immersive.terrain.small_body.model import ShapeModel
from immersive.terrain.small_body.spec import ShapeSpec
from tests.app.landmark import write_yard
from tests.exercise.crowd import Crowd
from tests.support.grounds import write_sphere

_YARD = """\
dems = ["plain.tif"]
traverse = "route.csv"
start = { at = [0, 0], time = "2026-11-24T12:00:00Z", lamps = true }
catalogues = [{ path = "rocks.csv" }]
models = [{ name = "rover", at = [0.0002, 0], drives = { radius_m = 8 } }]
lamps = [{ at = [0, 0.0002] }]
cameras = [{ camera = "helmet" }]
towers = [{ name = "Mast", at = [0.0003, 0] }]
edits = { placed = [{ lat_deg = 0.0001, lon_deg = 0, diameter_m = 1.5 }] }
"""
_EXERCISE = """\
[exercise]
roles = [{ name = "EV1" }, { name = "EV2", equipment = ["rover", "bags", "camera", "arm"] }]
objectives = [{ name = "Bag", do = "sample", at = [0, 0] }, { name = "Home", do = "return" }]
events = [{ say = "Go", fault = "lamps" }]
"""
_FLIGHT = """\
orbiters = [{ oem = "orbit.oem", model = "lander" }]
flight = [{ time_s = 0, at = [0, 0], height = 3000 }, { time_s = 9, at = [0.1, 0], height = 2 }]
"""
_ORDERS = (
    b'{"do": "move", "who": "EV1", "at": [0, 0]}',
    b'{"do": "date", "time": "2026-11-25T00:00:00Z"}',
    b'{"do": "fault", "kind": "delay", "round_trip_s": 2, "who": "EV1"}',
    b'{"do": "say", "text": "Go"}',
)


def _write_site(folder: Path) -> Path:
    write_yard(folder)
    (folder / "route.csv").write_text("lat,lon\n0,0\n0.0005,0.0005\n")
    (folder / "rocks.csv").write_text("lat,lon,diameter_m\n0.0004,0,1.5\n")
    (folder / "orbit.oem").write_bytes(samples.oem(9))
    (path := folder / "site.toml").write_text(_YARD + _EXERCISE)
    return path


def _all_finite(value: object, where: str = "state") -> None:
    assert not isinstance(value, float) or math.isfinite(value), f"{where} is {value}"
    for name in getattr(value, "__struct_fields__", ()):
        _all_finite(getattr(value, name), f"{where}.{name}")
    for item in value if isinstance(value, tuple) else ():
        _all_finite(item, where)


@contextmanager
def _visits(folder: Path) -> Iterator[Target]:
    def use(path: Path) -> None:
        with Simulator(path, detail=True) as simulator:
            simulator.probe(height=2.0)
        with Crowd(path, host=False) as crowd:
            host = crowd.host
            host.move = 0.0, 1.0, 0.0
            for command in (
                commands.NextCamera(),
                commands.NextRide(),
                commands.StartRover("physics"),
            ):
                host.do(command)
                host.frame(0.2)
            _all_finite(host.state)
            finite(host.world.surface.heights_m(np.array([(1.0, 0.0, 0.0), (1.0, 1e-5, 0.0)])))

    _write_site(folder)
    scenes = {"walk.toml": _YARD + _EXERCISE, "flight.toml": _YARD + _FLIGHT}
    yield Target({k: v.encode() for k, v in scenes.items()}, use, Scene, False, 15.0)


class _Plan(msgspec.Struct):
    """The part of a scene that a traverse's report depends on."""

    vehicle: Vehicle
    limits: Limits
    towers: tuple[Tower, ...]
    earth: EarthRadio


class _Ground(msgspec.Struct):
    """The part that invented ground depends on."""

    ground: GroundSpec
    rocks: RockSpec
    edits: RockEdits


@contextmanager
def _parts(folder: Path, kind: type) -> Iterator[Target]:
    def use(path: Path) -> None:
        with Simulator(path, detail=kind is _Ground) as simulator:
            if kind is _Plan:
                simulator.assess().save(path.with_suffix(".csv"))
                with simulator.drive("physics") as drive:
                    _all_finite(drive.go(2.0))
                return
            world, ups = simulator._world(True), np.array([(1.0, n / 2e6, 0.0) for n in range(9)])
            finite(world.surface.heights_m(ups))
            rocks = world.rocks.near(world.surface.point_m(ups[0]), 4.0, 0.05, world.scene.edits)
            finite(rocks["centre_body_m"])

    _write_site(folder)
    yield Target({"site.toml": _YARD.encode()}, use, kind, False, 15.0)


@contextmanager
def _captures(folder: Path, of_lidar: bool) -> Iterator[Target]:
    """These need OpenGL. The frame is kept small, whatever the file says."""

    def use(path: Path) -> None:
        view = {"at": (0, 0), "height": 2.0, "look": (0, -30), "sun": (170, 40)}
        if of_lidar:
            with simulator.lidar(path, quality="low", size=(8, 8)) as lidar:
                assert not np.isinf(lidar.scan(**view).range).any(), "a range is infinite"
        else:
            with simulator.camera(path, quality="low", size=(16, 16)) as camera:
                finite(camera.capture(**view).dn)

    name = f"tests/scene/samples/{'lidar' if of_lidar else 'camera'}_v1.toml"
    with Simulator(write_yard(folder), detail=False) as simulator:
        yield Target(samples.kept(name), use, LidarSpec if of_lidar else CameraSpec, False, 60.0)


@contextmanager
def trajectories(folder: Path) -> Iterator[Target]:
    def use(path: Path) -> object:
        found = camera.trajectory(path, at=(0, 0), time="2026-11-24T12:00:00Z")
        return finite(found.et_s, found.body_from_camera, found.rates)

    with Simulator(write_sphere(folder, 100.0), detail=False) as simulator:
        camera = simulator.camera()
        tables = {"path.csv": samples.trajectory(3), "places.csv": samples.trajectory_of_places(3)}
        yield Target(tables | {"path.fli": samples.flight(2)}, use)


@contextmanager
def _crew(folder: Path, of_deeds: bool) -> Iterator[Target]:
    """A guest's messages, as the host's switchboard gets them. No message may end a frame."""

    def use(path: Path) -> None:
        data = path.read_bytes()
        if b"StartDig" in data:  # That is well formed, and starts a solver.
            return
        host.state = start
        host.company.roster.entries.pop("Ben", None)
        hear("Ben", messages.PRESENCE, msgspec.msgpack.encode(presence))
        hear("Ben", messages.DEED if of_deeds else messages.PRESENCE, data)
        try:
            for _ in range(3):
                host.frame(0.06)
        except ImmersiveError as error:
            raise AssertionError(f"the host ends: {error}") from error
        _all_finite(state := host.state)
        # Nor may it make the host send what other guests refuse.
        shared = state.rock_edits, state.plan.traverse, state.plan.towers, host.company._tick(state)
        kinds = tuple[RockEdits, Traverse, tuple[Tower, ...], messages.Tick]
        msgspec.msgpack.decode(msgspec.msgpack.encode(shared), type=kinds)

    path = _write_site(folder)
    path.write_text(_YARD)  # With no exercise, no rule refuses a deed.
    with Crowd(path) as crowd:
        host, hear = crowd.host, crowd.host.company.board._hear
        start, person = host.state, host.company.me
        deed, presence = partial(Deed, 1, 1, 1, person), Presence(1, None, person)
        rock = PlacedRock(0.0002, 0.0002, 1.0, id=5)
        deeds = deed(commands.StartRover("follow")), deed(commands.DropMarker())
        edits = deed(rocks=(Change(5, rock, False),)), deed(pins=(Pin(0.0, 0.0), Pin(0.001, 0.0)))
        chosen = (*deeds, *edits) if of_deeds else (presence,)
        found = {f"{n}.bin": msgspec.msgpack.encode(each) for n, each in enumerate(chosen)}
        yield Target(found, use, Deed if of_deeds else Presence, limit_s=15.0)


@contextmanager
def _orders(folder: Path) -> Iterator[Target]:
    def use(path: Path) -> None:
        try:
            order = msgspec.json.decode(path.read_bytes(), type=Order)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise ImmersiveError(error) from error  # As the web server does.
        host.state = console._obeyed(start, order)
        for _ in range(3):
            host.frame(0.4)
        _all_finite(host.state)

    with Crowd(_write_site(folder), host=False, instructor=True, web_port=0) as crowd:
        host, start, console = crowd.host, crowd.host.state, Console(crowd.host.company)
        host.frame(0.1)
        yield Target({f"{n}.json": each for n, each in enumerate(_ORDERS)}, use, Order, False, 15.0)


@contextmanager
def _recordings(folder: Path) -> Iterator[Target]:
    def use(path: Path) -> None:
        with Replay(path) as replay:
            for frame in 0, replay.frames - 1, 0:
                replay._seen(frame, None, {})
            assert replay.events is not None
            replay.report(path.with_suffix(".html"))

    def mutate(data: bytes, random: Random) -> bytes:
        """Checksums catch most damage, so most cases spoil a message and sum it again."""
        if random.random() < 0.3:
            return mutated(data, random)
        topic = random.choice([each for each in topics.TOPICS if each in {m[0] for m in letters}])
        own = [n for n, letter in enumerate(letters) if letter[0] == topic]
        chosen, scribe = random.choice((own[0], own[-1])), Scribe(file := io.BytesIO())
        kind = Shot if topic == topics.FRAMES else topics.IN_JSON.get(topic)
        for n, (topic, time_ns, payload) in enumerate(letters):
            scribe._write(
                topic, time_ns, mutated(payload, random, kind) if n == chosen else payload
            )
        scribe.finish()
        return file.getvalue()

    write_yard(folder)
    found = samples.kept("tests/exercise/samples/recording_v1.mcap")
    records = make_reader(io.BytesIO(found["recording_v1.mcap"])).iter_messages()
    letters = [(channel.topic, each.log_time, each.data) for _, channel, each in records]
    yield Target(found, use, names_file=False, limit_s=15.0, mutate=mutate)


@contextmanager
def _shape_caches(folder: Path) -> Iterator[Target]:
    """One file of a shape's cache is damaged. It must be made again, and give the same body."""

    def use(path: Path) -> None:
        for name, data in found.items():
            (cache / name).write_bytes(data)
        (cache / path.name.removeprefix("case-")).write_bytes(path.read_bytes())
        again = opened()
        for figure, was in zip((again.source, again.map), arrays, strict=True):
            now = *figure.tree, figure.normals
            assert all(map(np.array_equal, now, was)), "the shape has changed"

    with ExitStack() as held:
        held.callback(os.environ.update, os.environ.copy())
        os.environ["IMMERSIVE_CACHE"] = str(folder / "cache")
        (source := folder / "cube.icq").write_bytes(samples.icq(2))
        opened = partial(ShapeModel, ShapeSpec(str(source), resolution=32), 0, read_dsk)
        first = opened()
        arrays = [
            [*map(np.array, (*each.tree, each.normals))] for each in (first.source, first.map)
        ]
        cache = first._folder
        found = {path.name: path.read_bytes() for path in cache.iterdir()}
        yield Target(found, use, limit_s=15.0)


def targets() -> dict[str, Opener]:
    return {
        "visit": _visits,
        "plan": partial(_parts, kind=_Plan),
        "ground": partial(_parts, kind=_Ground),
        "capture": partial(_captures, of_lidar=False),
        "scan": partial(_captures, of_lidar=True),
        "trajectory": trajectories,
        "crew-presence": partial(_crew, of_deeds=False),
        "crew-deed": partial(_crew, of_deeds=True),
        "order": _orders,
        "recording": _recordings,
        "shape-cache": _shape_caches,
    }
