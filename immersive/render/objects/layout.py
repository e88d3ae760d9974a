"""The records and constants that Python shares with shaders/objects.glsl."""

from enum import IntFlag, auto

import numpy as np

MAX_GROUPS = 20
# Octaves of rocks come before these.
PLACED_GROUP, PROP_GROUP, SHAPE_GROUP, SOIL_GROUP = range(MAX_GROUPS - 4, MAX_GROUPS)
# A label from here up is a rock's. Smaller ones count props from 1.
FIRST_ROCK_LABEL = 1 << 16
SOIL_LABEL = FIRST_ROCK_LABEL - 1
# A bit above the material in a triangle's fourth word.
ONE_SIDED = 1 << 16

VERTEX = np.dtype(
    [("position_m", "f4", 3), ("color", "u1", 4), ("uv", "f4", 2), ("normal", "i2", 4)]
)
LOD = np.dtype(
    [
        ("centre_m", "f4", 3),
        ("error_m", "f4"),
        ("half_m", "f4", 3),
        ("first_bundle", "u4"),
        ("bundles", "u4"),
        ("coarser", "u4"),
        ("padding", "u4", 2),
    ]
)
MATERIAL = np.dtype(
    [
        ("color", "f4", 3),
        ("metallic", "f4"),
        ("emission_w_m2_sr", "f4", 3),
        ("roughness", "f4"),
        ("maps", "i4", 4),
    ]
)
INSTANCE = np.dtype(
    [
        ("anchor_from_mesh", "f4", (3, 4)),
        ("lod", "u4"),
        ("label", "u4"),
        ("flags", "u1"),
        ("group", "u1"),
        ("material", "u2"),
        ("ground_m", "f4"),
    ]
)


class Flag(IntFlag):
    SEEN = auto()
    CASTS = auto()
    ROCK = auto()
    GLOWING = auto()
    GONE = auto()  # Where a caster stood a frame ago.
    SOIL = auto()  # Loose soil, or a small body's patch: it has vertices of its own.
    PEBBLE = auto()
    SUNK = auto()  # Set by pebbles.comp.glsl.


def layout_macros() -> dict[str, int]:
    return {
        "MAX_GROUPS": MAX_GROUPS,
        "SHAPE_GROUP": SHAPE_GROUP,
        "SOIL_GROUP": SOIL_GROUP,
        "SOIL_LABEL": SOIL_LABEL,
        "ONE_SIDED": ONE_SIDED,
        **{f"FLAG_{flag.name}": flag.value for flag in Flag},
    }
