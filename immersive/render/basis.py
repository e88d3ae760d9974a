"""The render frame, in which the GPU works, and the block that describes the ground from there."""

import numpy as np

from immersive.render.gl.resources import Resources, Rows, UniformBlock
from immersive.render.gl.slots import BlockSlot
from immersive.render.quality import Quality
from immersive.render.streaming import MAX_TINT, TILES
from immersive.render.texels import BLOCK_TEXELS, HEIGHT_STEP_M

MAX_LEVELS = 28
PATCHES = 16  # A level's mesh, each way.
# A level is drawn this many tiles out. The rest of its window is slack for streaming.
REACH_TILES = 3


class Basis:
    """Its origin is at the focus or above it. `render_from_body` is a new array only if it turns.

    `scale` is a power of two by which the shadow cascades are enlarged.
    """

    def __init__(self, owner: Resources, quality: Quality, draped: bool) -> None:
        self.origin_body_m, self.render_from_body, self.scale = np.zeros(3), np.eye(3), 1.0
        self.lags = False  # Whether any level reaches less far than it should.
        self.macros: dict[str, int | float] = {
            "TILE_TEXELS": quality.tile_texels,
            "SOIL_BLOCK_TEXELS": BLOCK_TEXELS,
            "LEVEL_TEXELS": quality.tile_texels * TILES,
            "PATCH_CELLS": quality.patch_cells,
            "PATCHES": PATCHES,
            "MAX_LEVELS": MAX_LEVELS,
            "REACH_TEXELS": float(REACH_TILES * quality.tile_texels),
            "HEIGHT_STEP_M": HEIGHT_STEP_M,
            "DRAPED": int(draped),
            "MAX_TINT": MAX_TINT,
            "SMALL_BODY": 0,
            "LAGGING": 1,
        }
        self._block = UniformBlock(
            owner,
            BlockSlot.CLIPMAP,
            origin=Rows(integer=True),
            drawn=Rows(integer=True),
            chart=Rows(),
            up=Rows(),
            focus=Rows(),
            centre=Rows(),
            levels=Rows(MAX_LEVELS),
            windows=Rows(MAX_LEVELS, integer=True),
        )
