"""Wavefront material libraries. trimesh's own reader keeps only the diffuse map."""

import logging
import re
from pathlib import Path

import numpy as np

from immersive.files import read_text
from immersive.geometry.mesh import MeshMaterial, Picture
from immersive.geometry.mesh_sources import Pictures, side_file
from immersive.geometry.vectors import Vec3, vec3

_log = logging.getLogger(__name__)

_MAP_OPTIONS = re.compile(
    r"^(?:-(?:(?:imfchan|type)\s+\S+|\w+(?:\s+(?:on|off|[-+]?[\d.]+)(?=\s))+)\s+)*"
)


def read_libraries(model_path: Path, written: list[str]) -> dict[str, MeshMaterial]:
    """Read the files named on an OBJ's `mtllib` lines."""
    materials = {}
    for line in dict.fromkeys(written):
        # A line is one name with spaces in it, or several names.
        for names in ([line], line.split(), [model_path.stem + ".mtl"]):
            if paths := [path for name in names if (path := side_file(model_path.parent, name))]:
                break
        else:
            _log.warning("%s: materials %.200s are not beside it; drawing grey.", model_path, line)
        for path in paths:
            pictures = Pictures(path)
            for name, fields in _blocks(read_text(path)).items():
                materials[name] = _material(name, fields, pictures)
    return materials


def _blocks(text: str) -> dict[str, dict[str, str]]:
    blocks: dict[str, dict[str, str]] = {}
    fields: dict[str, str] = {}
    for key, rest in re.findall(r"(?m)^[ \t]*+(\w++)[ \t]++(.*)", text):
        value = re.split(r"[ \t]#", rest, maxsplit=1)[0].rstrip(" \t")
        if key.lower() == "newmtl":
            fields = blocks[" ".join(value.split())] = {}
        else:
            fields[key.lower()] = value
    return blocks


def _material(name: str, fields: dict[str, str], pictures: Pictures) -> MeshMaterial:
    def numbers(key: str, absent: float, highest: float = 1.0) -> Vec3:
        try:
            values = [float(word) for word in fields[key].replace(",", ".").split()]
            return vec3(np.nan_to_num(np.clip((values * 3)[:3], 0.0, highest)))
        except (KeyError, ValueError, IndexError):
            return absent, absent, absent

    def picture(*keys: str) -> Picture | None:
        written = next((fields[key] for key in keys if key in fields), None)
        return None if written is None else pictures.named(_MAP_OPTIONS.sub("", written))

    color_map = picture("map_kd")
    normal_map = picture("norm", "map_bump", "bump")
    # `bump` may be a grey height map, which would tilt every normal the same way.
    if normal_map is not None and np.array_equal(normal_map[..., 0], normal_map[..., 2]):
        normal_map = None
    rough_map, metal_map = picture("map_pr"), picture("map_pm")
    # A Blinn-Phong exponent n matches a microfacet width of sqrt(2 / (n + 2)).
    roughness = numbers("pr", (2 / (numbers("ns", 3.0, 1e4)[0] + 2)) ** 0.25)[0]
    return MeshMaterial(
        name=name,
        # Exporters write an arbitrary Kd, often black or grey, beside a map.
        color=numbers("kd", 0.5) if color_map is None else (1.0, 1.0, 1.0),
        metallic=numbers("pm", 0.0)[0] if metal_map is None else 1.0,
        roughness=roughness if rough_map is None else 1.0,
        emission_cd_m2=numbers("ke", 0.0, 1e9),
        color_map=color_map,
        metal_rough_map=_packed(rough_map, metal_map),
        normal_map=normal_map,
    )


def _packed(rough_map: Picture | None, metal_map: Picture | None) -> Picture | None:
    given = {channel: m for channel, m in ((1, rough_map), (2, metal_map)) if m is not None}
    if not given:
        return None
    height, width = max(picture.shape[:2] for picture in given.values())
    packed = np.full((height, width, 4), 255, np.uint8)
    for channel, picture in given.items():
        rows = np.arange(height) * picture.shape[0] // height
        columns = np.arange(width) * picture.shape[1] // width
        packed[..., channel] = picture[rows[:, None], columns, 0]
    return packed
