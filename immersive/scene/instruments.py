"""Cameras and LiDARs by name or from files, with changes."""

import json
import os
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import tomli_w
from msgspec.structs import fields, replace

from immersive.errors import ImmersiveError
from immersive.files import atomic_write, read_text, shipped, user_path
from immersive.geometry.vectors import Array
from immersive.scene.calibrations import read_calibration
from immersive.scene.camera_spec import STAGES, CameraSpec
from immersive.scene.lidar_spec import LidarSpec
from immersive.scene.toml_files import checked, read_toml

VERSION = 1
Source = str | os.PathLike[str]
Spec = TypeVar("Spec", CameraSpec, LidarSpec)
_FEWEST_LINES, _KERNEL_PX = 16, 1024
_SCALES = ("focal_length_mm", "focal_px", "fov_deg")


def preset_names(folder: str = "cameras") -> list[str]:
    return sorted(path.stem for path in (shipped("content") / folder).glob("*.toml"))


def camera_named(source: Source | CameraSpec, changes: Mapping[str, Any] = {}) -> CameraSpec:
    """Return a preset, a camera file or a calibration, with `changes` as `changed` takes them."""
    origin = ""
    if not isinstance(source, CameraSpec):
        path = _file_for(source, "cameras", "--camera")
        if path.suffix.lower() == ".toml":
            source = read_toml(path, CameraSpec, VERSION, "camera file", _text(path))
        else:
            source = read_calibration(path)
        source, origin = replace(source, name=source.name or path.stem), f" of {path}"
    spec = changed(source, changes)
    try:
        spec.intrinsics.check()
    except ImmersiveError as error:
        raise ImmersiveError(f"The camera {spec.name!r}{origin} cannot be used. {error}") from None
    return spec


def camera_of_kernel(
    plain: CameraSpec, name: str, bounds: Array, pixels: Sequence[int]
) -> CameraSpec:
    """Return a camera with an IK's field of view. A line scanner's is made square."""
    low, high = bounds
    if len(pixels) != 2 or min(pixels) < _FEWEST_LINES:
        middle, half = bounds.mean(axis=0), (high - low).max() / 2
        low, high, pixels = middle - half, middle + half, (_KERNEL_PX, _KERNEL_PX)
    focal_px = pixels / (high - low)
    lens = {"focal_px": focal_px, "centre_px": -low * focal_px - 0.5}
    return changed(plain, {"name": name, "width": pixels[0], "height": pixels[1], "lens": lens})


def lidar_named(source: Source | LidarSpec, changes: Mapping[str, Any] = {}) -> LidarSpec:
    if not isinstance(source, LidarSpec):
        path = _file_for(source, "lidars", "--lidar")
        source = read_toml(path, LidarSpec, VERSION, "LiDAR file", _text(path))
        source = replace(source, name=source.name or path.stem)
    return changed(source, changes)


def changed(spec: Spec, changes: Mapping[str, Any]) -> Spec:
    """Return a description with other values, held to the rules of a file.

    A key is dotted, or alone if only one section has it, and a value may be a table. A camera's
    `size` gives the same field other pixels. `off` and `on` switch stages, and leave the rest.
    """
    if not changes:
        return spec
    kind, table, size = type(spec), msgspec.to_builtins(spec), None
    is_camera = kind is CameraSpec
    for key, value in flattened(changes):
        if key == "size":
            size = _size(value)
        elif key in ("on", "off") and is_camera:
            names, off = _stages(value), set(table.get("off", ()))
            table["off"] = sorted(off | names if key == "off" else off - names)
        else:
            _put(table, _path(kind, key), value)
    made = checked(table, kind, "camera" if is_camera else "LiDAR")
    if size is None:
        return made
    checked(table | {"width": size[0], "height": size[-1]}, kind, "size")
    if isinstance(made, LidarSpec):
        return replace(made, width=size[0], height=size[-1])
    return made.resized(*size)


def parse_changes(texts: Iterable[str], option: str = "--set") -> dict[str, Any]:
    """Return "KEY=VALUE" texts as a table. A value is TOML, JSON, a list with commas, or a word."""
    changes: dict[str, Any] = {}
    for text in texts:
        key, equals, value = (part.strip() for part in text.partition("="))
        if not key or not equals or len(text) > 2000:
            raise ImmersiveError(f"{option} {text[:60]!r} is not KEY=VALUE, such as bits=8.")
        found = _value(value)
        if key in ("on", "off"):
            found = sorted(_stages(found) | _stages(changes.get(key, ())))
        changes[key] = found
    return changes


def write_instrument(spec: CameraSpec | LidarSpec, path: Path) -> None:
    with atomic_write(path) as partial:
        partial.write_text(
            tomli_w.dumps({"version": VERSION, **msgspec.to_builtins(spec)}), "utf-8"
        )


def _file_for(source: Source, folder: str, option: str) -> Path:
    path = user_path(source)
    name = re.sub("[ _]", "-", os.fspath(source).strip().lower())
    if name in preset_names(folder) and not path.is_file():
        return shipped("content") / folder / f"{name}.toml"
    if not path.is_file():
        known = ", ".join(preset_names(folder))
        raise ImmersiveError(f"{option} {os.fspath(source)!r} is not a file, or one of {known}.")
    return path


def _text(path: Path) -> str:
    if not (text := read_text(path)).strip():
        raise ImmersiveError(f"{path} is empty. `immersive camera show --out` writes one to edit.")
    return text


def _value(text: str) -> Any:
    for form in text, f"[{text}]":
        with suppress(ValueError, RecursionError):
            return tomllib.loads(f"value = {form}")["value"]
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    return text


def _stages(value: Any) -> set[str]:
    words = value.split(",") if isinstance(value, str) else value
    names = {re.sub("[ -]", "_", str(word).strip().lower()) for word in _listed(words)}
    if unknown := names - {*STAGES, "all"}:
        raise ImmersiveError(f"There is no stage {min(unknown)!r}. Use {', '.join(STAGES)} or all.")
    return set(STAGES) if "all" in names else names


def _size(value: Any) -> tuple[int, ...]:
    words = re.split("[xX×]", value) if isinstance(value, str) else _listed(value)
    if not 0 < len(words) <= 2 or not all(re.fullmatch(r"\s*\d{1,9}\s*", str(w)) for w in words):
        raise ImmersiveError(f"The size {value!r} is not a width, or a width and a height.")
    return tuple(map(int, words))


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) else [value]


def flattened(changes: Mapping[str, Any], within: str = "") -> Iterable[tuple[str, Any]]:
    for key, value in changes.items():
        name = within + key.strip().lower().replace("-", "_").replace("__", ".")
        if isinstance(value, Mapping):
            yield from flattened(value, f"{name}.")
        else:
            yield name, value


def _keys(kind: Any, within: str = "") -> Iterable[str]:
    for field in fields(kind):
        yield within + field.name
        for option in getattr(field.type, "__args__", (field.type,))[:1]:
            if (
                field.default != ()
                and isinstance(option, type)
                and issubclass(option, msgspec.Struct)
            ):
                yield from _keys(option, f"{within}{field.name}.")


def _path(kind: type, key: str) -> list[str]:
    known = list(_keys(kind))
    found = [key] if key in known else [each for each in known if each.endswith(f".{key}")]
    if len(found) > 1:
        raise ImmersiveError(f"The key {key!r} may be {' or '.join(found)}. Say which.")
    if not found:
        from difflib import get_close_matches

        leaves = {each.rpartition(".")[2]: each for each in known}
        near = get_close_matches(key.rpartition(".")[2], leaves, 1)
        hint = f"Did you mean {leaves[near[0]]}?" if near else "`immersive camera show` lists them."
        raise ImmersiveError(f"There is no key {key!r}. {hint}")
    return found[0].split(".")


def _put(table: dict[str, Any], path: list[str], value: Any) -> None:
    *sections, key = path
    for section in sections:
        if not isinstance(table.get(section), dict):
            table[section] = {}
        table = table[section]
    if sections == ["lens"] and key in _SCALES:
        for other in _SCALES:
            table.pop(other, None)
    if path == ["exposure", "time_s"]:
        table.pop("auto", None)
    table[key] = [value] if key == "distortion" and isinstance(value, int | float) else value
