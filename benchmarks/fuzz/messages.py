"""Targets that are packets, or text typed on a command line."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

import msgspec

from benchmarks.fuzz.files import finite
from benchmarks.fuzz.running import Opener, Target
from devices.haptics.drivers.home_built import POSITION
from devices.haptics.drivers.service import Inverse3Service, _Report
from devices.tracking import dtrack, opentrack, vrpn
from devices.tracking.poses import Pose
from displays.cluster import protocol
from displays.cluster.keys import new_key, read_key
from immersive.app import parsing
from immersive.app.commands.haptics_device import profile_named
from immersive.errors import ImmersiveError
from immersive.remote.trick.client import _value
from immersive.remote.trick.mapping import Variable
from immersive.scene.instruments import camera_named, parse_changes
from immersive.scene.luggage import packed, unpacked
from immersive.scene.materials import material_named
from immersive.scene.scene import Scene
from immersive.scene.sites import scene_from
from immersive.sky.time import format_time, parse_duration, parse_time

_POSE = Pose((0.1, 1.6, 0.3), (0.0, 0.6, 0.0, 0.8))
_REPORT = b"""{"inverse3": [{"device_id": "1",
"state": {"cursor_position": {"x": 0, "y": 0.1, "z": 0}}}],
"wireless_verse_grip": [{"state": {"buttons": {"a": true}}}]}"""
_TYPED: dict[str, tuple[Callable[[str], object], tuple[str, ...]]] = {
    "time": (
        lambda text: format_time(*finite(parse_time(text))),
        (
            "2026-11-24T12:00:00.5+01:00",
            "24 Nov 2026 3:05 pm",
            "JD 2461369.5",
            "2026-328T12:00 TDB",
        ),
    ),
    "duration": (lambda text: finite(parse_duration(text)), ("1h 30.5min", "01:30:00")),
    "place": (lambda text: finite(parsing.parse_place(text, "--at", "H")), ("89.4°S 138°W, 2 m",)),
    "numbers": (lambda text: finite(parsing.parse_numbers(text, "--look", "AZ,EL")), ("215,-14",)),
    "model": (parsing.parse_model, ("rover@-89.4,222,90",)),
    "size": (parsing.parse_size, ("1280x720",)),
    "address": (lambda text: parsing.parse_address(text, "--join", 1), ("[::1]:80", "wall:7000")),
    "surface": (material_named, ("lambert:0.2",)),
    "source": (lambda text: scene_from([text.replace("/", "")]), ("polar-camp", "site.tif")),
    "set": (
        lambda text: camera_named("ideal", parse_changes([text])),
        ("bits=8", "size=64x48", "off=psf,bias", "lens={fov_deg=20}", "distortion=0.01,0"),
    ),
}


def _typed(path: Path) -> object:
    """Arguments hold no zero byte, and what is not UTF-8 comes as lone surrogates."""
    text = path.read_bytes().replace(b"\0", b"").decode(errors="surrogateescape")
    return _TYPED[path.suffix[1:]][0](text)


def _tracker(path: Path) -> None:
    data = path.read_bytes()[:65_536]
    try:
        if path.suffix == ".vrpn":
            stream = vrpn.Stream("Tracker0", 0)
            poses = list(map(vrpn.parse, stream.feed(data[:50]) + stream.feed(data[50:])))
        else:
            pose = dtrack.parse(data, 0) if path.suffix == ".dtrack" else opentrack.parse(data)
            poses = [pose] if pose else []
    except ValueError as error:  # It is how these parsers refuse.
        raise ImmersiveError(error) from error
    for pose in poses:
        assert math.isclose(math.hypot(*pose.orientation), 1.0) and finite(pose.position_m)


def _haptic_frames(path: Path) -> None:
    bodies, rest = POSITION.scan(data := path.read_bytes())
    assert len(rest) < POSITION.size and all(POSITION.pack(*body) in data for body in bodies)


def _haptic_service(path: Path) -> None:
    driver = Inverse3Service(profile_named("inverse3-service"))
    driver._socket = cast(Any, SimpleNamespace(receive=lambda: [path.read_bytes()]))
    if (sample := driver.receive()) is None:
        raise ImmersiveError("It is dropped.")
    finite(sample[0])


def _trick_value(path: Path) -> None:
    finite(_value(Variable("rover.x", "m"), path.read_bytes().decode("ascii", "replace")))


def _cluster(path: Path) -> None:
    data = protocol._HEADER + path.read_bytes()
    if protocol.decode_to_hub(data) is None and protocol.decode_to_node(data) is None:
        raise ImmersiveError("It is dropped.")


def targets() -> dict[str, Opener]:
    typed = {
        f"{n}.{kind}": text.encode()
        for kind, (_, texts) in _TYPED.items()
        for n, text in enumerate(texts)
    }
    trackers = {"a.dtrack": dtrack.frame(1, 0.0, _POSE), "a.opentrack": opentrack.frame(_POSE)}
    trackers["a.vrpn"] = vrpn.introduction("Tracker0") + vrpn.frame(1, 0.0, _POSE)
    letters = (
        protocol.Hello("a", b"1", True),
        protocol.Ask(1, "d", 0, 9),
        protocol.Draw(1, True, b""),
    )
    packets = {f"{n}.bin": msgspec.msgpack.encode(each) for n, each in enumerate(letters)}
    luggage = {"scene.bin": packed(Scene(generated="moon", seed=3))}
    found = {
        "options": Target(typed, _typed),
        "tracker": Target(trackers, _tracker),
        "haptic-frames": Target({"a.bin": POSITION.pack(1, 0, 0.1, 0.2, 0.3) * 3}, _haptic_frames),
        "haptic-service": Target({"a.json": _REPORT}, _haptic_service, _Report),
        "trick-value": Target({"a.txt": b"-1.25e3 {m}"}, _trick_value),
        "cluster-message": Target(packets, _cluster),
        "cluster-key": Target({"a.key": new_key().text().encode()}, read_key),
        "luggage": Target(luggage, lambda path: unpacked(path.read_bytes())),
    }
    return {
        name: lambda _, target=target: nullcontext(target._replace(names_file=False))
        for name, target in found.items()
    }
