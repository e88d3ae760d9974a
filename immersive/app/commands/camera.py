"""`immersive camera`: the presets, and what any camera file holds."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from immersive.app import options
from immersive.app.commands import sensor_options
from immersive.errors import ImmersiveError
from immersive.scene.camera_spec import CameraSpec
from immersive.scene.instruments import camera_named, lidar_named, preset_names, write_instrument

camera = typer.Typer(help="List and inspect cameras and LiDARs.", no_args_is_help=True)


@camera.command("list")
def list_presets(as_json: options.Json = False) -> None:
    """Name the presets."""
    found = {
        "cameras": {name: camera_named(name).description for name in preset_names()},
        "lidars": {name: lidar_named(name).description for name in preset_names("lidars")},
    }
    if as_json:
        options.print_json(found)
        return
    for option, presets in zip(("--camera", "--lidar"), found.values(), strict=True):
        print(option, *(f"  {name:<18}{text}" for name, text in presets.items()), sep="\n")


@camera.command()
def show(
    source: Annotated[str, typer.Argument(metavar="NAME|FILE", help="A preset, or any file.")],
    lidar: Annotated[bool, typer.Option("--lidar", help="The file describes a LiDAR.")] = False,
    changes: sensor_options.Changes = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE.toml", help="Save it, to edit.")] = None,
    as_json: options.Json = False,
) -> None:
    """Print every key of a camera, and mark the values that are unconfirmed."""
    named = lidar_named if lidar or source.lower() in preset_names("lidars") else camera_named
    spec = named(source, sensor_options.changes_from({"changes": changes}))
    if out is not None:
        if out.suffix.lower() != ".toml":
            raise ImmersiveError(f"Cannot write {out}: end the name in .toml.")
        write_instrument(spec, out)
    values = dict(_values(spec, ""))
    doubtful = values.pop("unconfirmed", ())
    if isinstance(spec, CameraSpec):
        values["field_deg"] = tuple(round(angle, 4) for angle in spec.intrinsics.field_deg())
    if as_json:
        options.print_json(values | {"unconfirmed": doubtful})
        return
    for key, value in values.items():
        if value is not None:
            text = msgspec.json.encode(value).decode()
            print(f"{key:<32}{text}{'  (unconfirmed)' * (key in doubtful)}")
    if out is not None:
        print("Wrote", out)


def _values(section: msgspec.Struct, within: str) -> Iterator[tuple[str, Any]]:
    for key, value in msgspec.structs.asdict(section).items():
        if isinstance(value, msgspec.Struct):
            yield from _values(value, f"{within}{key}.")
        else:
            yield within + key, value
