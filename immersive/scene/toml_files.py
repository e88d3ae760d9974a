"""Versioned TOML files, read into typed structures."""

import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from functools import cache, reduce
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from immersive.errors import ImmersiveError
from immersive.files import read_text

T = TypeVar("T")
# What web pages and word processors put in place of spaces, quotes and minus signs.
_PASTED = str.maketrans("\u00a0\u202f“”‘’−", "  \"\"''-")
# A key of 33 parts. tomllib takes time and memory with the square of their count.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")
_type_info: Callable[[Any], inspect.Type] = cache(inspect.type_info)


def read_toml(path: Path, kind: type[T], version: int, what: str, text: str | None = None) -> T:
    """Return the file, or `text` in its place, as a `kind`. With no `version` it is version 1."""
    text = read_text(path) if text is None else text
    try:
        table = _tidy(_parse(text), f"{path} is not a valid {what}")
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

    refusal = f"That is not a valid {what}"
    return _converted(_tidy(msgspec.to_builtins(values, enc_hook=plain), refusal), kind, refusal)


def _converted(table: dict[str, Any], kind: type[T], refusal: str) -> T:
    try:
        with suppress(msgspec.ValidationError):
            return msgspec.convert(table, kind, strict=False)
        return msgspec.convert(_respelt(table, _type_info(kind)), kind, strict=False)
    except UnicodeEncodeError as error:
        raise ImmersiveError(f"{refusal}: {error.object!a} is not Unicode.") from error
    except msgspec.ValidationError as error:
        problem = str(error).replace("`$.", "`").replace("Object contains", "it has an")
        raise ImmersiveError(f"{refusal}: {problem}.{_choices(kind, problem)}") from error


def _parse(text: str) -> dict[str, Any]:
    if _DEEP_KEY.search(text.translate(_PASTED)):
        raise ValueError("a key has more than 32 dotted parts")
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
    info: inspect.Type | None = _type_info(kind)
    for key in re.findall(r"[a-z_]\w*|\[", place[1] if place else ""):
        if isinstance(info, inspect.StructType):
            info = next((field.type for field in info.fields if field.encode_name == key), None)
        elif isinstance(info, inspect.VarTupleType):
            info = info.item_type
        if isinstance(info, inspect.UnionType):
            info = info.types[0]
    if "enum value" in problem and isinstance(info, inspect.LiteralType):
        return f" Use {', '.join(map(str, info.values))}."
    if "unknown field" in problem and isinstance(info, inspect.StructType):
        return f" The keys there are {', '.join(field.encode_name for field in info.fields)}."
    return ""


def _tidy(value: Any, refusal: str) -> Any:
    """Let keys have any case, and dates go without quotes."""
    if isinstance(value, dict):
        table: dict[str, Any] = {}
        for key, item in value.items():
            if (name := key.lower().replace("-", "_")) in table:
                raise ImmersiveError(f"{refusal}: it has `{name}` twice. Keep one.")
            table[name] = _tidy(item, refusal)
        return table
    if isinstance(value, list):
        return [_tidy(item, refusal) for item in value]
    return value.isoformat() if isinstance(value, date | datetime) else value


def _respelt(value: Any, info: inspect.Type) -> Any:
    """Let keywords have any case and separator. The type tells them from names and paths."""
    match info, value:
        case inspect.UnionType(types=options), _:
            return reduce(_respelt, options, value)
        case inspect.LiteralType(values=words), str():
            return next((word for word in words if _bare(str(word)) == _bare(value)), value)
        case inspect.VarTupleType(item_type=each), list() | tuple():
            return [_respelt(item, each) for item in value]
        case inspect.StructType(fields=fields), dict():
            own = (field for field in fields if field.encode_name in value)
            return value | {f.encode_name: _respelt(value[f.encode_name], f.type) for f in own}
    return value


def _bare(word: str) -> str:
    return re.sub("[ _]", "-", word.strip().lower())
