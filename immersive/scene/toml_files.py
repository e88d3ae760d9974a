"""Versioned TOML files, read into typed structures."""

import re
import tomllib
from datetime import date, datetime
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from immersive.errors import ImmersiveError
from immersive.files import read_text

T = TypeVar("T")
# What web pages and word processors put in place of spaces, quotes and minus signs.
_PASTED = str.maketrans("\u00a0\u202f“”‘’−", "  \"\"''-")
_KEYWORD_KEYS = (
    "model",
    "mode",
    "generated",
    "units",
    "values",
    "up",
    "turns",
    "visor",
    "law",
    "screen",
    "direction",
    "along",
    "bayer",
    "returns",
    "chart",
    "view",
    "do",
    "fault",
    "side",
)


def read_toml(path: Path, kind: type[T], version: int, what: str, text: str | None = None) -> T:
    """Return the file, or `text` in its place, as a `kind`. With no `version` it is version 1."""
    text = read_text(path) if text is None else text
    try:
        table = _tidy(_parse(text))
    except (ValueError, RecursionError) as error:
        raise ImmersiveError(
            f"{path} is not a {what}: it is not TOML ({error}).{_hint(text, str(error))}"
        ) from error
    found = table.pop("version", 1)
    if str(found) not in map(str, range(1, version + 1)):
        raise ImmersiveError(
            f"{path} is a {what} of version {found}, and this release reads up to version "
            f"{version}. Update Immersive."
        )
    return _converted(table, kind, f"{path} is not a valid {what}")


def checked(values: dict[str, Any], kind: type[T], what: str) -> T:
    """Return a caller's keyword arguments as a `kind`, held to the same rules as a file's."""

    def plain(value: Any) -> Any:
        if not hasattr(value, "tolist"):
            raise ImmersiveError(f"That is not a valid {what}: it holds a {type(value).__name__}.")
        return value.tolist()

    table = _tidy(msgspec.to_builtins(values, enc_hook=plain))
    return _converted(table, kind, f"That is not a valid {what}")


def _converted(table: dict[str, Any], kind: type[T], refusal: str) -> T:
    try:
        return msgspec.convert(table, kind, strict=False)
    except msgspec.ValidationError as error:
        problem = str(error).replace("`$.", "`").replace("Object contains", "it has an")
        raise ImmersiveError(f"{refusal}: {problem}.{_choices(kind, problem)}") from error


def _parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return tomllib.loads(text.translate(_PASTED))


def _hint(text: str, problem: str) -> str:
    if re.search(r"escape|hex value", problem, re.IGNORECASE):
        return " Write Windows paths with / or in 'single quotes'."
    if found := re.search(r"at line (\d+)", problem):
        line = text.split("\n")[int(found[1]) - 1].strip()
        return f" That line reads {line[:60]!r}."
    return ""


def _choices(kind: type, problem: str) -> str:
    """Name the keys or the words that are allowed where a problem lies."""
    place = re.search(r"at `(.*)`$", problem)
    info = inspect.type_info(kind)
    for key in re.findall(r"[a-z_]+|\[", place[1] if place else ""):
        if isinstance(info, inspect.StructType):
            info = next(field.type for field in info.fields if field.encode_name == key)
        elif isinstance(info, inspect.VarTupleType):
            info = info.item_type
        if isinstance(info, inspect.UnionType):
            info = info.types[0]
    if "enum value" in problem and isinstance(info, inspect.LiteralType):
        return f" Use {', '.join(map(str, info.values))}."
    if "unknown field" in problem and isinstance(info, inspect.StructType):
        return f" The keys there are {', '.join(field.encode_name for field in info.fields)}."
    return ""


def _tidy(value: Any, key: str = "") -> Any:
    """Let keys and keywords have any case, and dates go without quotes."""
    if isinstance(value, dict):
        names = (name.lower().replace("-", "_") for name in value)
        return {name: _tidy(item, name) for name, item in zip(names, value.values(), strict=True)}
    if isinstance(value, str) and key in _KEYWORD_KEYS:
        return re.sub("[ _]", "-", value.strip().lower())
    if isinstance(value, list):
        return [_tidy(item) for item in value]
    return value.isoformat() if isinstance(value, date | datetime) else value
