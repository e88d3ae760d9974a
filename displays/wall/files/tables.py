"""TOML text into the schema's structures, forgiving how it was typed but not what it says."""

import re
import tomllib
from typing import Any

import msgspec
from msgspec import inspect

from displays.errors import DisplayError
from displays.wall.check import choices
from displays.wall.files.schema import VERSION, LayoutKeys
from displays.wall.files.source import PASTED

_LARGEST = 1e9
# A key of 33 parts. tomllib takes time and memory with the square of their count.
_DEEP_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")
_SPELLINGS = {"center": "centre"}
_FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_PLAIN_WORDS = {
    " | null": "",
    "`float`": "a number",
    "`int`": "a whole number",
    "`str`": "text",
    "`bool`": "true or false",
    "`array`": "a list",
    "`object`": "a table",
    "Object missing required field": "a table lacks the key",
    "Expected": "expected",
    "- at `$.": "at `",
}


def layout_keys(text: str) -> LayoutKeys:
    table = _parse(text)
    version = next((table[key] for key in table if key.lower() == "version"), VERSION)
    if str(version).strip() not in (str(VERSION), f"{VERSION}.0"):
        raise DisplayError(
            f"it is a layout of version {version!r}, and this release reads version {VERSION}. "
            "Update Immersive."
        )
    try:
        return msgspec.convert(
            _tidy(table, inspect.type_info(LayoutKeys), ""), LayoutKeys, strict=False
        )
    except msgspec.ValidationError as error:
        problem = re.sub(r"\[(\d+)\]", lambda found: f"[{int(found[1]) + 1}]", str(error))
        for word, plain in _PLAIN_WORDS.items():
            problem = problem.replace(word, plain)
        raise DisplayError(f"{problem}. Correct that value.") from error


def _parse(text: str) -> dict[str, Any]:
    if _DEEP_KEY.search(text.translate(PASTED)):
        raise DisplayError("a key has more than 32 dotted parts. Is it a layout?")
    try:
        try:
            return tomllib.loads(text)
        except tomllib.TOMLDecodeError:
            return tomllib.loads(text.translate(PASTED))
    except (ValueError, RecursionError) as error:
        hint = "Layouts are TOML, SGCT's JSON or XML, or nDisplay's JSON."
        if re.search("escape|hex value", str(error), re.IGNORECASE):
            hint = "Write Windows paths with / or in 'single quotes'."
        elif found := re.search(r"at line (\d+)", str(error)):
            line = text.split("\n")[int(found[1]) - 1].strip()
            hint = f"That line reads {line[:60]!r}. {hint}"
        raise DisplayError(f"it is not TOML: {error}. {hint}") from error


def _tidy(value: Any, kind: inspect.Type, where: str) -> Any:
    """Refuse unknown keys and words, and let known ones have any case."""
    if isinstance(kind, inspect.UnionType):
        kinds = [k for k in kind.types if not isinstance(k, inspect.NoneType)]
        kind = kinds[-1] if isinstance(value, dict | list) else kinds[0]
    if isinstance(value, float | int) and not abs(value) <= _LARGEST:
        raise DisplayError(f"`{where}` is not finite, or is far too large. Correct it.")
    match kind, value:
        case inspect.StructType(), dict():
            return _tidy_table(value, {f.encode_name: f.type for f in kind.fields}, where)
        case inspect.DictType(), dict():
            return {k: _tidy(v, kind.value_type, f"{where}.{k}") for k, v in value.items()}
        case inspect.ListType() | inspect.VarTupleType(), _:
            items = value if isinstance(value, list) else [value]
            return [_tidy(v, kind.item_type, f"{where}[{n}]") for n, v in enumerate(items, 1)]
        case inspect.TupleType(), list():
            return [_tidy(item, kind.item_types[0], where) for item in value]
        case inspect.TupleType(), str() if size := re.fullmatch(r"(\d+) ?[xX×] ?(\d+)", value):
            return _tidy(list(size.groups()), kind, where)
        case inspect.LiteralType(), _:
            word = re.sub("[ _]", "-", str(value).strip().lower())
            word = _SPELLINGS.get(word, word)
            if word not in kind.values:
                known = map(str, kind.values)
                raise DisplayError(f"`{where}` cannot be {value!r}. {choices(word, known)}")
            return word
        case inspect.BoolType(), str():
            return _FLAGS.get(value.strip().lower(), value)
        case inspect.FloatType() | inspect.IntType(), str():
            try:
                return _tidy(float(value.translate(PASTED)), kind, where)
            except ValueError:
                raise DisplayError(f"`{where}` is {value!r}. Give a bare number.") from None
        case inspect.StrType(), str():
            return value.strip()
    return value


def _tidy_table(table: dict[str, Any], kinds: dict[str, inspect.Type], where: str) -> Any:
    tidy = {}
    for typed, value in table.items():
        key = re.sub("[ -]", "_", typed.strip().lower())
        place = f" in `{where}`" if where else ""
        if key not in kinds:
            raise DisplayError(f"there is no key {typed!r}{place}. {choices(key, kinds)}")
        if key in tidy:
            raise DisplayError(f"the key {key!r} is given twice{place}. Remove one.")
        tidy[key] = _tidy(value, kinds[key], f"{where}.{key}".lstrip("."))
    return tidy
