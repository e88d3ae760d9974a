"""From a caller's keys to a DigSpec whose names are all known."""

import os
from collections.abc import Mapping
from typing import Any

import msgspec

from immersive.errors import ImmersiveError
from immersive.files import user_path
from immersive.scene.dig_spec import DigSpec, with_dig_paths
from immersive.scene.toml_files import checked


def dig_spec(base: DigSpec, keys: Mapping[str, Any]) -> DigSpec:
    """Lay keys of `[dig]` over a scene's. Those under `link` replace only their namesakes."""
    table = msgspec.to_builtins(base)
    given = {key: os.fspath(v) if isinstance(v, os.PathLike) else v for key, v in keys.items()}
    if isinstance(link := given.get("link"), Mapping):
        given["link"] = {**table.get("link", {}), **link}
    if "device" in given:  # The scene's address was another device's.
        table.pop("address", None)
    spec = checked(table | given, DigSpec, "dig")
    return with_dig_paths(spec, lambda name: str(user_path(name).absolute()))


def chosen_dig(base: DigSpec, dig: bool | Mapping[str, Any] | None) -> DigSpec:
    """Return the dig of a run. None leaves it to the scene whether one starts."""
    if dig is not None:
        keys = {"starts": True, **dig} if isinstance(dig, Mapping) else {"starts": dig}
        base = dig_spec(base, keys)
    if base.starts or isinstance(dig, Mapping):
        check_names(base)
    return base


def with_own_device(spec: DigSpec, own: DigSpec) -> DigSpec:
    """Return another scene's dig, with the operator's device: a dropped file opens no port."""
    keys = "device", "address", "emulate", "workspace_scale", "force_scale"
    return msgspec.structs.replace(spec, **{key: getattr(own, key) for key in keys})


def check_names(spec: DigSpec) -> None:
    """Refuse a soil, a tool or a device that does not exist, before any display opens."""
    from immersive.app.commands.haptics_device import profile_named
    from immersive.scene.soils import soil_named
    from immersive.scene.tool_models import tool_shape

    soil_named(spec.soil)
    tool_shape(spec.tool)
    if spec.device is not None:
        profile_named(spec.device)
    if spec.address is not None and (spec.device is None or spec.emulate):
        raise ImmersiveError("--address needs --device, and cannot go with --emulate.")
