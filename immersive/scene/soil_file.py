"""Soil files: what was done to a scene's ground. docs/formats/data.md describes the format."""

import itertools
import os
import re
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec.structs import replace

from immersive.errors import ImmersiveError
from immersive.files import atomic_write
from immersive.scene.scene import Scene
from immersive.terrain.soil import LastingSoil
from immersive.terrain.soil_pages import MOST_PAGES, Key, all_keys, page_of, take_page

VERSION = 1
MAX_BYTES = 64 << 20
_MAGIC = b"Immersive soil\n"


class _Versioned(msgspec.Struct):
    version: int


class _Contents(_Versioned):
    radius_m: float
    pages: Annotated[list[tuple[Key, bytes]], msgspec.Meta(max_length=MOST_PAGES)]


def write_soil(soil: LastingSoil, path: Path) -> None:
    pages = [(key, page_of(soil, key)) for key in all_keys(soil)]
    contents = msgspec.msgpack.encode(_Contents(VERSION, float(soil.radius_m), pages))
    with atomic_write(path) as partial:
        partial.write_bytes(_MAGIC + contents)


def read_soil(path: Path, soil: LastingSoil) -> None:
    """Add a file's pages to a soil."""
    try:
        if not path.is_file():
            raise ImmersiveError("there is no such file")
        if path.stat().st_size > MAX_BYTES:
            raise ImmersiveError(f"it is over the limit of {MAX_BYTES >> 20} MiB")
        _take(path.read_bytes(), soil)
    except (OSError, ImmersiveError) as error:
        reason = getattr(error, "strerror", None) or error
        raise ImmersiveError(
            f"Cannot read the soil file {path}: {reason}. To open the scene without it, remove "
            "`file` under [soil]."
        ) from error


def _take(data: bytes, soil: LastingSoil) -> None:
    if not data.startswith(_MAGIC):
        raise ImmersiveError("it is not a soil file")
    body = memoryview(data)[len(_MAGIC) :]
    try:
        if (version := msgspec.msgpack.decode(body, type=_Versioned).version) != VERSION:
            raise ImmersiveError(f"it is of version {version}, and this release reads {VERSION}")
        contents = msgspec.msgpack.decode(body, type=_Contents)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ImmersiveError(f"it is damaged or cut short ({error})") from error
    if not abs(contents.radius_m - soil.radius_m) < 1e-3:
        raise ImmersiveError(
            f"it is for a body of radius {contents.radius_m:,.0f} m, not {soil.radius_m:,.0f} m"
        )
    for key, page in contents.pages:
        take_page(soil, key, page)


def with_soil_file(scene: Scene, soil: LastingSoil, scene_path: Path) -> Scene:
    """Return the scene, naming the file beside it in which to write the soil, if there is any.

    No file is chosen that another scene may name.
    """
    folder, stem = scene_path.absolute().parent, scene_path.stem
    old = Path(os.path.normpath(scene.soil.file or "."))
    is_own = re.fullmatch(rf"{re.escape(stem)}(\.\d+)?\.soil", old.name)
    if soil.empty:
        file = None
    elif is_own and scene_path.is_file() and old.parent == Path(os.path.normpath(folder)):
        file = scene.soil.file
    else:
        names = (f"{stem}{f'.{count}' if count > 1 else ''}.soil" for count in itertools.count(1))
        file = next(str(folder / name) for name in names if not os.path.lexists(folder / name))
    return replace(scene, soil=replace(scene.soil, file=file))
