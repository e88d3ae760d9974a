"""The stars, the Sun and the Earth. Each is drawn only where it can show."""

import math
from collections.abc import Sequence

from OpenGL import GL

from immersive.geometry.view import View
from immersive.render.gl.program import Macros
from immersive.render.gl.resources import Buffer, Resources, Texture
from immersive.render.gl.slots import StorageSlot, TextureSlot
from immersive.render.stars import SIRIUS_W_M2, star_table
from immersive.render.target import Target, TargetProgram
from immersive.scene.lighting import Lighting
from immersive.sky.earth_maps import earth_levels

# How far sky.glsl draws beyond a disc: the Earth's air, and the edges that are spread over pixels.
_AIR_RADII, _SPREAD_PX = 0.02, 3.0


class Sky:
    def __init__(self, owner: Resources, macros: Macros) -> None:
        self._program = TargetProgram(owner, "sky.comp.glsl", macros)
        picture = earth_levels()[0]
        size = (picture.shape[1], picture.shape[0], 1)
        earth = Texture(
            owner,
            GL.GL_SRGB8_ALPHA8,
            size,
            slot=TextureSlot.EARTH,
            linear=True,
            repeat=(True, False),
            mip_levels=11,
        )
        for level, pixels in enumerate(earth_levels()):
            earth.write(pixels, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, level)
        Buffer(owner, star_table(), StorageSlot.STARS)

    def draw(self, target: Target, views: Sequence[View], lighting: Lighting, gain: float) -> None:
        """Draw over the radiance, which must be bound as image 0."""
        # Both are compiled at once, so that no frame stalls when the Sun comes into view.
        stars, discs = (self._program.compiled(target, DISCS=flag) for flag in (False, True))
        faintest_w_m2_sr = float(target.macros["FAINTEST"]) / gain
        for layer, view in enumerate(views):
            starry = _brightest_star_w_m2_sr(view, target.size_px) >= faintest_w_m2_sr
            if starry and lighting.body_from_j2000 is not None:
                stars.set_ints(0, 0, 0, layer)
                stars.dispatch_over((*target.size_px, 1))
            spread_rad = _SPREAD_PX * (view.tangents[1] - view.tangents[0]) / target.size_px[0]
            for disc in filter(None, (lighting.sun, lighting.earth)):
                chord = (1 + _AIR_RADII) * disc.radius_rad + spread_rad
                columns, rows = view.box_px(disc.toward_body, chord, target.size_px)
                if columns and rows:
                    discs.set_ints(0, columns.start, rows.start, layer)
                    discs.dispatch_over((len(columns), len(rows), 1))


def _brightest_star_w_m2_sr(view: View, size_px: tuple[int, int]) -> float:
    """As stars.glsl reckons it, in the corner where pixels see least of the sky."""
    left, right, down, up = view.tangents
    stretch = math.hypot(1, max(-left, right), max(-down, up))
    return 0.5 * SIRIUS_W_M2 * stretch**3 * math.prod(size_px) / ((right - left) * (up - down))
