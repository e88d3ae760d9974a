"""All that users may rely on, a line a fact. `python -m tests.promises.offered` adds new lines.

A line is never taken out of promised.txt once it has been released.
"""

import dataclasses
import inspect
import re
from pathlib import Path

import msgspec
import typer
from msgspec import inspect as types

import immersive
from tests.support.child import ROOT

PROMISED = Path(__file__).with_name("promised.txt")
DOCUMENTED = set(re.findall(r"[`.](\w+)", (ROOT / "docs" / "python.md").read_text("utf-8")))
INTERNAL = {"take", "setting", "adopt", "saved", "draw_radii_m", "parts"}


def call_lines(name, call):
    """A positional argument keeps its place. None may lose or change its default."""
    parameters = [p for p in inspect.signature(call).parameters.values() if p.name != "self"]
    yield f"{name}()"
    for place, each in enumerate(parameters):
        stars = {each.VAR_POSITIONAL: "*", each.VAR_KEYWORD: "**"}.get(each.kind, "")
        if not each.name.startswith("_"):
            at = f"{place}: " * (each.kind == each.POSITIONAL_OR_KEYWORD)
            default = "" if each.default is each.empty else f"={plain(each.default)}"
            yield f"{name}({stars or at + each.name + default})"


def plain(value):
    simple = type(value) in (bool, int, float, str, tuple, type(None)) and len(repr(value)) < 60
    return repr(value) if simple else "..."


def class_lines(name, kind):
    fields = [f.name for f in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else ()
    sources = (
        inspect.getsource(base)
        for base in kind.__mro__
        if base.__module__.startswith(("immersive.", "devices."))
    )
    attributes = set(re.findall(r"self\.(\w+)[,:]? ", "".join(sources))) & DOCUMENTED
    for member in {*dir(kind), *fields, *attributes} - {*dir(Exception), *dir(tuple)}:
        if not member.startswith("_") and member not in INTERNAL:
            value = getattr(kind, member, None)
            is_call = inspect.isfunction(value) or inspect.ismethod(value)
            yield from call_lines(f"{name}.{member}", value) if is_call else [f"{name}.{member}"]


def python_lines():
    from immersive.app.soil import Soil
    from immersive.app.training.options import Sharing
    from immersive.scene.viewpoint import Viewpoint

    made_by_users = (
        *("FarEnd", "Haptics", "Instructor", "Pin", "PlacedRock", "Regolith", "Replay"),
        *("Simulator", "Soil", "Trajectory", "Traverse"),
    )
    for name in immersive.__all__:
        value = getattr(immersive, name)
        yield name
        if inspect.isfunction(value) or name in made_by_users:
            yield from call_lines(name, value)
        if inspect.isclass(value):
            yield from class_lines(name, value)
    yield from class_lines("Simulator.soil", Soil)
    for name, kind in ("viewpoint", Viewpoint), ("together", Sharing):
        keys = [each.name for each in dataclasses.fields(kind)]
        yield from (f"**{name}: {key}" for key in keys[: (*keys, "company").index("company")])


def command_lines(command, words):
    yield words
    for name, each in getattr(command, "commands", {}).items():
        yield from command_lines(each, f"{words} {name}")
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for place, each in enumerate(arguments):
        yield f"{words} <{place}{'...' * (each.nargs < 0)}{', required' * each.required}>"
    for each in command.params:
        if each not in arguments and not each.hidden:
            default = getattr(each.default, "value", each.default)
            default = str(default) if isinstance(default, Path) else default
            takes = "" if each.is_flag else " REQUIRED" if each.required else f" [{plain(default)}]"
            for option in *each.opts, *each.secondary_opts:
                yield f"{words} {option}{takes}{'...' * each.multiple}"


def key_lines(path, kind, seen=()):
    """A stored file means the same only while its keys, and what they default to, stay."""
    if isinstance(kind, types.StructType) and kind.cls not in seen:
        path += f"[{kind.tag}]" * (kind.tag is not None)
        yield path
        for field in kind.fields:
            default = "" if field.default is msgspec.NODEFAULT else f" = {plain(field.default)}"
            yield f"{path}.{field.encode_name}{default}{', required' * field.required}"
            for line in key_lines(f"{path}.{field.encode_name}", field.type, (*seen, kind.cls)):
                yield from [line] * (line != f"{path}.{field.encode_name}")
    elif isinstance(kind, types.LiteralType):
        yield from (f"{path} may be {value!r}" for value in kind.values)
    for name in "types", "item_types", "item_type", "value_type":
        inner = getattr(kind, name, ())
        for each in inner if isinstance(inner, tuple) else (inner,):
            yield from key_lines(path, each, seen)


def file_lines():
    from devices.haptics.profile import Profile
    from displays.wall.files.schema import LayoutKeys
    from immersive.exercise.orders import Order
    from immersive.remote.trick.mapping import Mapping
    from immersive.scene.camera_spec import CameraSpec
    from immersive.scene.lidar_spec import LidarSpec
    from immersive.scene.materials import Material
    from immersive.scene.scene import Scene

    kinds = {"scene": Scene, "camera": CameraSpec, "lidar": LidarSpec, "material": Material}
    kinds |= {"layout": LayoutKeys, "profile": Profile, "trick": Mapping, "soil": immersive.Soil}
    for name, kind in (*kinds.items(), ("order", Order)):
        yield from key_lines(name, types.type_info(kind))


def route_lines():
    from immersive.remote.web import server

    routes = re.findall(r'web\.(get|post)\("(.*?)"', inspect.getsource(server))
    return [f"{method.upper()} {path}" for method, path in routes]


def offered():
    from immersive.app.cli import app

    parts = {
        "python": python_lines(),
        "command": command_lines(typer.main.get_command(app), "immersive"),
        "file": file_lines(),
        "http": route_lines(),
    }
    return {f"{part}: {line}" for part, lines in parts.items() for line in lines}


def promised():
    return set(PROMISED.read_text("utf-8").splitlines())


if __name__ == "__main__":
    PROMISED.write_text("".join(f"{line}\n" for line in sorted(promised() | offered())), "utf-8")
