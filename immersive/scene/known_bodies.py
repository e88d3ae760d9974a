"""What is known of a body by its name: content/bodies.toml."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from immersive.files import shipped
from immersive.terrain.small_body.spec import ShapeSpec

_Spec = TypeVar("_Spec", bound=msgspec.Struct)


class Traits(msgspec.Struct, frozen=True):
    """`dust` is the air's optical depth, or None if there is no air."""

    aliases: tuple[str, ...] = ()
    period_h: float = 6.0
    distance_au: float = 1.0
    surface: str = "highland"
    dust: float | None = None
    ground: dict[str, Any] = {}
    rocks: dict[str, Any] = {}


def body_name(shape: ShapeSpec) -> str:
    if shape.body:
        return shape.body.strip().upper()
    stem = Path(shape.path or "").stem.lower()
    for name, table in _tables().items():
        words = name.lower(), *table.get("aliases", ())
        if name.isupper() and any(re.search(rf"(?<![a-z]){word}", stem) for word in words):
            return name
    return "UNKNOWN"


def traits_of(name: str, kind: str | None = None) -> Traits:
    """`kind` is that of a generated shape."""
    own = _tables().get(name, {})
    return msgspec.convert(_tables().get(kind or own.get("like"), {}) | own, Traits)


def with_traits(spec: _Spec, traits: dict[str, Any]) -> _Spec:
    """Return a scene's table with the body's values for the keys that it leaves out."""
    given = msgspec.to_builtins(spec)
    # A law or a limit of the scene's own must not be half undone by the body's.
    for group in ("law", "density", "exponent"), ("smallest_crater_m", "largest_crater_m"):
        if group[0] in given or (len(group) == 2 and group[1] in given):
            traits = {key: value for key, value in traits.items() if key not in group}
    if given.get("min_diameter_m", 0.0) >= traits.get("max_diameter_m", float("inf")):
        traits = {key: value for key, value in traits.items() if key != "max_diameter_m"}
    return msgspec.convert(traits | given, type(spec)) if traits else spec


@cache
def _tables() -> dict[Any, dict[str, Any]]:
    tables = tomllib.loads((shipped("content") / "bodies.toml").read_text("utf-8"))
    return {name: table for name, table in tables.items() if name != "version"}
