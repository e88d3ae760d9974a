"""Soils, by name or from a file."""

import functools
import re
from pathlib import Path
from typing import Any

import msgspec

from immersive.errors import ImmersiveError
from immersive.files import shipped
from immersive.regolith.soil import Soil
from immersive.scene.toml_files import checked, read_toml


@functools.cache
def soil_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in (shipped("content") / "soils").glob("*.toml")))


def soil_named(name: str | Path, **changes: Any) -> Soil:
    """Return a shipped soil or that of a .toml file, with any of its keys changed."""
    files = {_plain(path.stem): path for path in (shipped("content") / "soils").glob("*.toml")}
    path = Path(name) if str(name).lower().endswith(".toml") else files.get(_plain(str(name)))
    if path is None:
        names = ", ".join(soil_names())
        raise ImmersiveError(
            f"The material {str(name)!r} is not known. Use {names}, or a .toml file."
        )
    soil = read_toml(path, Soil, 1, "soil file")
    values = msgspec.structs.asdict(soil) | {"name": soil.name or path.stem}
    return checked(values | changes, Soil, "soil")


def _plain(name: str) -> str:
    return re.sub(r"[-_ ]|soil|regolith", "", name.lower()).replace("moon", "lunar")
