"""Radiance from depth: the ground under the Sun, and the sky."""

import numpy as np

from immersive.render.basis import Basis
from immersive.render.gl.program import Macros
from immersive.render.gl.resources import Resources, Rows, UniformBlock
from immersive.render.gl.slots import BlockSlot
from immersive.render.sky import Sky
from immersive.render.target import Target, TargetProgram
from immersive.render.views import ViewBlock
from immersive.scene.exposure import Exposure
from immersive.scene.lighting import Lighting
from immersive.scene.materials import Material

# An eye sees the Earth's clouds at no more than this exposure, however dark the ground is.
_EARTH_CEILING = 1.6
_FAINT_EARTHSHINE = 0.005  # Exposed irradiance that would not lift a grey level.


class Shading:
    def __init__(
        self, owner: Resources, basis: Basis, material: Material, macros: Macros, software: bool
    ) -> None:
        self._basis, self._software = basis, software
        self._shine_w_m2 = self._gain = 0.0
        self._shade = TargetProgram(owner, "shade.comp.glsl", macros)
        self._blocks = int(macros["SHADING_BLOCKS"])
        self._described: tuple[Lighting, object] | None = None
        self._block = UniformBlock(
            owner,
            BlockSlot.LIGHTING,
            sun=Rows(),
            levels=Rows(),
            earthshine=Rows(),
            earth=Rows(),
            earth_axes=Rows(3),
            earth_sun=Rows(),
            eclipse=Rows(),
            star_axes=Rows(3),
            albedo=Rows(),
            hapke=Rows(),
        )
        self._block["albedo"] = *material.albedo, np.radians(material.roughness_deg)
        self._block["hapke"] = material.b, material.c, material.surge, material.surge_width
        self._sky = Sky(owner, macros)

    def set_lighting(
        self, lighting: Lighting, gain: float, seen_by: Exposure | None = None
    ) -> None:
        """`gain` scales radiance, in W/m²/sr, to what the target stores.

        An eye adapts to the Earth by itself, so the Earth is dimmed if it is `seen_by` one.
        """
        axes, described = self._basis.render_from_body, self._described
        if described is None or described[0] is not lighting or described[1] is not axes:
            self._described = lighting, axes
            self._describe(lighting)
        ceiling_w_m2_sr = _EARTH_CEILING / seen_by.gain if seen_by and seen_by.automatic else 1e30
        self._gain, whole_w_m2 = gain, lighting.irradiance_w_m2
        self._block["levels"] = (
            whole_w_m2 * lighting.sun.uncovered,
            gain,
            whole_w_m2,
            ceiling_w_m2_sr,
        )
        self._block.send()

    def _describe(self, lighting: Lighting) -> None:
        render_from_body, block = self._basis.render_from_body, self._block
        block["sun"] = *(render_from_body @ lighting.sun.toward_body), lighting.sun.radius_rad
        earth = lighting.earth
        self._shine_w_m2 = 0.0 if earth is None else float(max(earth.shine_w_m2))
        if earth is None:
            block["earth"] = block["earthshine"] = block["eclipse"] = 0.0
        else:
            block["earth"] = *(render_from_body @ earth.toward_body), earth.radius_rad
            block["earth_axes"][:, :3] = (render_from_body @ earth.body_from_earth).T
            block["earth_sun"] = *(render_from_body @ earth.sun_body), earth.irradiance_w_m2
            block["earthshine"] = *earth.shine_w_m2, 0.0
            block["eclipse"] = *earth.ring_w_m2, earth.shadow_radius_rad
        if lighting.body_from_j2000 is None:
            block["star_axes"] = 0.0
        else:
            block["star_axes"][:, :3] = (render_from_body @ lighting.body_from_j2000).T

    def draw(
        self, target: Target, views: ViewBlock, lamps: bool, objects: bool, shows_pages: bool
    ) -> None:
        """A software renderer pays for code that it skips, so there it is left out."""
        faint = self._shine_w_m2 * self._gain < _FAINT_EARTHSHINE and not target.precise
        target.radiance.bind_image(0)
        width, height, layers = target.size
        self._shade.run(
            target,
            (-(-width // self._blocks), -(-height // self._blocks), layers),
            OTHER_LIGHTS=not self._software or lamps or (self._shine_w_m2 > 0 and not faint),
            OBJECTS=not self._software or objects,
            LENSED=not self._software or (views.savings is not None and views.savings.lensed),
            # Among rocks it gains too little to be worth a second compilation.
            LAGGING=not self._software or self._basis.lags or objects,
            SHOWS_PAGES=shows_pages,
        )
        assert self._described is not None
        self._sky.draw(target, views.sent, self._described[0], self._gain)
