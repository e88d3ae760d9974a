"""Quality presets. config/quality.toml explains each number."""

import tomllib

import msgspec

from immersive.errors import ImmersiveError
from immersive.files import read_text, shipped


class Quality(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    tile_texels: int
    patch_cells: int
    near_steps: int
    shading_taps: int
    skyline_tiles: int
    still_samples: int
    live_samples: int
    march_steps: int
    tile_probes: int
    bounce_bearings: int
    bounce_rise: float
    grain_scales: int
    grain_corners: int
    grain_texels: int
    rock_diameters: float
    mesh_error_px: float
    page_texels: int
    soft_cascades: int
    dust_motes: int
    exact_layers: bool


def quality_named(name: str) -> Quality:
    presets = tomllib.loads(read_text(shipped("config") / "quality.toml"))
    del presets["version"]
    key = name.strip().lower()
    if key not in presets:
        raise ImmersiveError(f"--quality {name!r} is not known. Use {', '.join(presets)}.")
    return msgspec.convert({"name": key, **presets[key]}, Quality)
