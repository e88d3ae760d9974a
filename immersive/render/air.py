"""Dusty air: what shaders/air.glsl reads. docs/models.md derives it."""

import numpy as np
from OpenGL import GL

from immersive.geometry.body import up_from_lat_lon
from immersive.render.gl.resources import Resources, Rows, Texture, UniformBlock
from immersive.render.gl.slots import BlockSlot, TextureSlot
from immersive.scene.world import World
from immersive.sky import dust


class Air:
    """The optical depth counts from the ground where the scene starts."""

    def __init__(self, owner: Resources, world: World) -> None:
        at, surface = world.scene.start.at, world.surface
        home = surface.centre_up_body if at is None else up_from_lat_lon(*at)
        self._radius_m = world.body.radius_m + surface.height_m(home)
        # Seen from all round, soil is darker than from the Sun's side.
        self._ground = 0.75 * np.array(world.material.normal_albedo()).clip(0, 1)
        size = dust.SUN_STEPS, dust.HEIGHT_STEPS, 2
        self._table = Texture(owner, GL.GL_RGBA32F, size, slot=TextureSlot.AIR, linear=True)
        self._block = UniformBlock(owner, BlockSlot.AIR, rows=Rows(6))
        self._depth: float | None = None

    def update(self, optical_depth: float | None) -> None:
        if optical_depth is None or optical_depth == self._depth:
            return
        self._depth = optical_depth
        table = dust.diffuse_light(optical_depth, self._radius_m, self._ground)
        self._table.write(
            np.pad(table, [(0, 0)] * 3 + [(0, 1)]).astype("f4"), GL.GL_RGBA, GL.GL_FLOAT
        )
        rows = self._block["rows"]
        rows[:, :3] = (
            optical_depth * dust.DEPTHS,
            dust.KEPT_DEPTH,
            dust.ALBEDOS / dust.KEPT_DEPTH,
            dust.NARROW_G,
            dust.WIDE_G,
            dust.SCALED_ALBEDOS,
        )
        rows[:4, 3] = self._radius_m, dust.SCALE_HEIGHT_M, dust.NARROW_SHARE, dust.SCALED_G.mean()
        self._block.send()
