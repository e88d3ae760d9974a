"""The constants that one renderer's shaders are compiled with."""

from immersive.render.basis import Basis
from immersive.render.gl.driver import Driver
from immersive.render.gl.program import Macros
from immersive.render.grain import GRAIN_MACROS
from immersive.render.inset import MAX_BLOOM_CELLS
from immersive.render.lamps import MAX_LAMPS
from immersive.render.objects.layout import layout_macros
from immersive.render.objects.pages import page_macros
from immersive.render.quality import Quality
from immersive.render.raster import RASTER_MACROS
from immersive.render.stars import SIRIUS_W_M2, STAR_CELLS
from immersive.render.treads import TREAD_MACROS
from immersive.scene.lamps import EDGE_SHARE
from immersive.scene.materials import MODELS
from immersive.scene.world import World
from immersive.sky.earthshine import SIDE_DIMMING


def shader_macros(world: World, quality: Quality, driver: Driver, basis: Basis) -> Macros:
    return {
        **basis.macros,
        **GRAIN_MACROS,
        **RASTER_MACROS,
        **TREAD_MACROS,
        **layout_macros(),
        **page_macros(quality, basis.scale, world.shape.figure.reach_m if world.shape else None),
        **{f"MODEL_{name.upper().replace('-', '_')}": i for i, name in enumerate(MODELS)},
        "AIR": int(world.dust is not None and world.shape is None),
        "GROUND_MODEL": MODELS.index(world.material.model),
        "SHADING_TAPS": quality.shading_taps,
        "SHADING_BLOCKS": driver.shading_blocks,
        "SHADING_GROUP": (8 * driver.shading_blocks) ** 2,
        "NEAR_STEPS": quality.near_steps,
        "MARCH_STEPS": quality.march_steps,
        "TILE_PROBES": quality.tile_probes,
        "BOUNCE_BEARINGS": quality.bounce_bearings,
        "BOUNCE_RISE": quality.bounce_rise,
        "EARTH_GROWTH": 1 + 2 / quality.march_steps,
        "GRAIN_SCALES": 0 if world.surface.detail is None else quality.grain_scales,
        "GRAIN_SEED": 8 * (world.surface.seed % 100_003),
        "ANISOTROPY": driver.anisotropy,
        "GRAIN_TEXELS": quality.grain_texels,
        "GRAIN_CORNERS": quality.grain_corners,
        "LOD_ERROR_PX": quality.mesh_error_px,
        "MAX_LAMPS": MAX_LAMPS,
        "LAMP_EDGE_SHARE": EDGE_SHARE,
        "EARTH_SIDE_DIMMING": SIDE_DIMMING,
        "STAR_CELLS": STAR_CELLS,
        "SIRIUS_W_M2": SIRIUS_W_M2,
        "MAX_BLOOM_CELLS": MAX_BLOOM_CELLS,
    }
