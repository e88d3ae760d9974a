"""Values of the right type, at the very ends of what a field allows. They parse, and get used."""

import math
from functools import cache
from random import Random
from typing import Any

from msgspec import inspect

_FLOATS = math.nan, math.inf, -math.inf, 1e308, -1e308, 1e30, 1e9, 5e-324, 1e-9, 0.0, -1.0, 1.0
_INTS = 0, 1, -1, 3, 10**6, 2**31, 2**63 - 1, -(2**63)
_TEXTS = "", " ", "a", "rover", "a\0.toml", "~nobody-here/a.obj", "x" * 300 + ".csv", ".", "é$^{"
_info = cache(inspect.type_info)


def with_edge(tree: Any, kind: Any, random: Random) -> Any:
    """Return a decoded sample with one field, which it may have lacked, set to an extreme."""
    return _edged(tree, _info(kind), random)


def _edged(was: Any, info: inspect.Type, random: Random) -> Any:
    match info:
        case inspect.Metadata():
            return _edged(was, info.type, random)
        case inspect.UnionType():
            types = [each for each in info.types if not isinstance(each, inspect.NoneType)]
            return _edged(was, random.choice(types), random)
        case inspect.StructType(array_like=False) | inspect.DataclassType():
            return _table(was, info, random)
        case inspect.TupleType():
            return _row(was, info.item_types, random)
        case inspect.NamedTupleType():
            return _row(was, tuple(field.type for field in info.fields), random)
        case inspect.VarTupleType() | inspect.ListType():
            count = len(was) if isinstance(was, list) and was else 1
            return _row(was, (info.item_type,) * count, random) * random.choice((0, 2, *[1] * 8))
        case inspect.FloatType() | inspect.IntType():
            return _number(info, random)
        case inspect.LiteralType():
            return random.choice(info.values)
        case inspect.BoolType():
            return not was
        case inspect.StrType():
            return random.choice(_TEXTS)
    return was


def _table(was: Any, info: inspect.StructType | inspect.DataclassType, random: Random) -> Any:
    table = dict(was) if isinstance(was, dict) else {}
    if isinstance(info, inspect.StructType) and info.tag_field:
        table = table if table.get(info.tag_field) == info.tag else {info.tag_field: info.tag}
    if not info.fields:
        return table
    chosen = random.choices(info.fields, [_weight(field.type) for field in info.fields])[0]
    for field in info.fields:
        if field is chosen or (field.required and field.encode_name not in table):
            table[field.encode_name] = _edged(table.get(field.encode_name), field.type, random)
    return table


def _row(was: Any, types: tuple[inspect.Type, ...], random: Random) -> list[Any]:
    if not isinstance(was, list) or len(was) != len(types):
        return [_edged(None, each, random) for each in types]
    at = random.randrange(len(was))
    return [*was[:at], _edged(was[at], types[at], random), *was[at + 1 :]]


def _weight(info: inspect.Type) -> int:
    """Return how many plain values lie under a field, so that all are tried alike."""
    parts = [field.type for field in getattr(info, "fields", ())] + [*getattr(info, "types", ())]
    parts += [info.item_type] if hasattr(info, "item_type") else []
    return sum(map(_weight, parts)) or 1


def _number(info: inspect.FloatType | inspect.IntType, random: Random) -> float:
    whole = isinstance(info, inspect.IntType)
    low, high = info.ge, info.le
    if info.gt is not None:
        low = info.gt + 1 if whole else math.nextafter(info.gt, math.inf)
    if info.lt is not None:
        high = info.lt - 1 if whole else math.nextafter(info.lt, -math.inf)
    value = random.choice(_INTS if whole else _FLOATS)
    if low is not None and not value >= low:
        return low
    return high if high is not None and not value <= high else value
