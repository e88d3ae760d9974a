"""What an eye or a lens adds to the light: glare, bloom and the visor."""

from OpenGL import GL

from immersive.render.gl.program import Macros, Program
from immersive.render.gl.resources import Buffer, Resources, Rows, Texture, UniformBlock
from immersive.render.gl.slots import BlockSlot, TextureSlot
from immersive.render.inset import MAX_BLOOM_CELLS, bloom_cell_px
from immersive.render.lamps import MAX_LAMPS
from immersive.render.target import Target
from immersive.render.views import MAX_VIEWS
from immersive.scene.exposure import LUMENS_PER_WATT, VISORS, Exposure


class Vision:
    """`perceived`, in vision.glsl, puts together what these passes find."""

    def __init__(self, owner: Resources, macros: Macros) -> None:
        self._sources, self._gather, self._spread = (
            Program(owner, f"{name}.comp.glsl", macros={**macros, "SAMPLES": 1})
            for name in ("glare_sources", "bloom_gather", "bloom_spread")
        )
        self._glare = Buffer(owner, MAX_VIEWS * 32 * (1 + MAX_LAMPS))
        self._glare.keep_as_uniforms(owner, BlockSlot.GLARE)
        size = (MAX_BLOOM_CELLS, MAX_BLOOM_CELLS, MAX_VIEWS)
        self._excess = Texture(owner, GL.GL_RGBA32UI, size)
        self._bloom = Texture(owner, GL.GL_RGBA16F, size, slot=TextureSlot.BLOOM, linear=True)
        self._block = UniformBlock(
            owner, BlockSlot.VISION, tint=Rows(), eye=Rows(), cells=Rows(integer=True)
        )
        self._settings: tuple[object, ...] = ()
        self._cells = (0, 0, 0)

    def find_glare(self, target: Target, lamps: int) -> None:
        """Measure how much of the Sun and of each lamp reaches each eye."""
        self._glare.bind_storage(0)
        self._sources.dispatch(1 + min(lamps, MAX_LAMPS), target.size[2])

    def expose(self, target: Target, exposure: Exposure, cell_px: int | None = None) -> None:
        """Set the exposure of the finished picture, and spread what is too bright for it."""
        gain = exposure.gain if target.precise else 1.0
        # Rods matter only at night, and by day the block then stays as it is.
        white_cd_m2 = VISORS[exposure.visor][0] * LUMENS_PER_WATT / exposure.gain
        night_white_cd_m2 = white_cd_m2 if exposure.automatic and white_cd_m2 < 200 else 0.0
        cell_px = cell_px or bloom_cell_px(max(target.size_px))
        settings = target.size, gain, exposure.visor, exposure.automatic, night_white_cd_m2, cell_px
        if settings != self._settings:
            self._settings = settings
            width, height, layers = target.size
            self._cells = -(-width // cell_px), -(-height // cell_px), layers
            self._block["tint"] = *VISORS[exposure.visor][1], gain
            self._block["eye"] = exposure.automatic, night_white_cd_m2, 0.0, 0.0
            self._block["cells"] = *self._cells[:2], cell_px, 0
            self._block.send()
        self._excess.bind_image(0)
        self._gather.dispatch_over(self._cells)
        GL.glBindTextureUnit(TextureSlot.INPUT_0.value, self._excess.name)
        self._bloom.bind_image(0)
        self._spread.dispatch_over(self._cells)
