"""The lens and the shutter: from a pinhole's radiance to each pixel's photo-electrons a second."""

import math

import numpy as np
from OpenGL import GL

from immersive.geometry.lens import Lens
from immersive.geometry.vectors import Array
from immersive.render.gl.resources import Buffer, Resources, Rows, Texture, UniformBlock
from immersive.render.gl.slots import BlockSlot
from immersive.render.views import NEAR_M
from immersive.scene.camera_spec import CameraSpec, Halo
from immersive.sensors.band import electrons_from_radiance
from immersive.sensors.passes import Passes
from immersive.sensors.pinhole import Pinhole
from immersive.sensors.take import Take

DIRECTIONS = {"down": (0, 1), "up": (0, -1), "right": (1, 0), "left": (-1, 0)}
_MAP_CELLS = 256
_MAX_HALOS = 8
_PSF_SIGMAS = 4.0
# The least blur that the base grid holds without aliasing, and its nodes beyond the frame.
_BASE_SIGMA_STEPS, _BASE_MARGIN = 0.72, 4


class Optics:
    """Its images have the top row first. `rates` is in e⁻/s, through each pixel's own filter."""

    def __init__(self, owner: Resources, passes: Passes) -> None:
        self._passes = passes
        self._bound, self._owner = owner.enter_context(Resources()), owner.child()
        self._block = UniformBlock(
            self._bound,
            BlockSlot.OPTICS,
            frustum=Rows(),
            frame=Rows(),
            band=Rows(3),
            velocity=Rows(),
            spin=Rows(),
            shutter=Rows(),
            filters=Rows(integer=True),
            halo_base=Rows(),
            halos=Rows(_MAX_HALOS),
        )
        self._spec: CameraSpec | None = None
        self._shape: tuple[object, ...] = ()

    def aim(self, spec: CameraSpec, pinhole: Pinhole, take: Take | None = None) -> None:
        """Describe the next pinhole picture. With no `take`, nothing moves."""
        block = self._block
        self._bound.bind()
        if spec is not self._spec:
            self._adopt(spec)
        block["frustum"] = pinhole.frustum
        if take is None or not take.moves:
            block["velocity"] = block["spin"] = 0.0
        else:
            rates = np.array((take.velocity_m_s, take.angular_velocity_rad_s))
            velocity_m_s, spin_rad_s = (rates @ take.body_from_camera[:3, :3]).tolist()
            block["velocity"], block["spin"] = (*velocity_m_s, 1 / NEAR_M), (*spin_rad_s, 1.0)
        block.send()

    def run(self, radiance: Texture, depth: Texture) -> Texture:
        """Return `rates`, once the detector is open. The images are a precise Target's."""
        passes = self._passes
        passes.fill("warp", self._samples, radiance, depth, self._map)
        self._bin(self._weights, self._reach)
        images = self._pixels, *self._blurs
        for step in range(4 if self._halos else 0):
            program = passes.ready("scatter", images[step + 1], images[step])
            program.set_ints(0, step % 2, step // 2)
            program.dispatch_over(images[step + 1].size)
        passes.fill("mosaic", self.rates, self._pixels, self._blurs[-1])
        return self.rates

    def read_radiance(self, radiance: Texture, depth: Texture) -> np.ndarray:
        """Return the last run's mean radiance over each pixel, with only its geometry applied."""
        self._spec, samples = None, self._samples.size[0] // self._pixels.size[0]
        self._block["band"], self._block["frame"][0, 3] = np.eye(3, 4), 0.0
        self._block.send()
        self._passes.fill("warp", self._samples, radiance, depth, self._map)
        with Resources() as owner:
            self._bin(Buffer(owner, pixel_weights(0.0, samples)), 0)
        return np.ascontiguousarray(self._pixels.read(GL.GL_RGBA, 4)[0, ::-1, :, :3])

    def _bin(self, weights: Buffer, reach: int) -> None:
        weights.bind_storage(0)
        images = self._samples, self._rows, self._pixels
        for axis in 0, 1:
            program = self._passes.ready("bin", images[axis + 1], images[axis])
            program.set_ints(0, axis, reach)
            program.dispatch_over(images[axis + 1].size)

    def _adopt(self, spec: CameraSpec) -> None:
        lens, optics, block = spec.intrinsics, spec.optics, self._block
        sigma_px = optics.psf_sigma_px * spec.on("psf")
        halos = tuple(halo for halo in optics.scatter if halo.energy and spec.on("scatter"))
        if (shape := (lens, spec.supersampling, sigma_px, halos)) != self._shape:
            self._shape = ()
            self._build(*shape)
            self._shape = shape
        power = optics.vignetting_power * spec.on("vignetting")
        block["frame"] = spec.supersampling, 0.0, len(halos), power
        block["band"][:, :3] = electrons_from_radiance(spec).T
        block["shutter"] = *line_delays_s(spec), spec.on("motion_blur"), 0.0
        block["filters"] = ["rgb".index(colour) for colour in spec.bayer or "gggg"]
        self._spec = spec

    def _build(self, lens: Lens, samples: int, sigma_px: float, halos: tuple[Halo, ...]) -> None:
        owner, width, height = self._owner, lens.width, lens.height
        owner.close()
        tangents = _tangent_map(lens)
        self._map = Texture(owner, GL.GL_RG32F, (tangents.shape[1], len(tangents), 1))
        self._map.write(tangents, GL.GL_RG, GL.GL_FLOAT)
        weights = pixel_weights(sigma_px, samples)
        self._weights, self._reach = Buffer(owner, weights), (len(weights) - samples) // 2
        self._samples = Texture(owner, GL.GL_RGBA32F, (samples * width, samples * height, 1))
        self._rows = Texture(owner, GL.GL_RGBA32F, (width, samples * height, 1))
        self._pixels = Texture(owner, GL.GL_RGBA32F, (width, height, 1))
        self.rates = Texture(owner, GL.GL_R32F, (width, height, 1))

        self._build_halos(width, height, halos)

    def _build_halos(self, width: int, height: int, halos: tuple[Halo, ...]) -> None:
        """A halo is found on a grid half its sigma apart, and interpolation adds to its blur."""
        self._halos, owner, block = halos, self._owner, self._block
        base_px = min((halo.sigma_px / 2 for halo in halos), default=max(width, height))
        first_px = _BASE_SIGMA_STEPS * base_px
        block["halo_base"] = base_px, first_px, 0.0, _BASE_MARGIN
        for row, halo in zip(block["halos"], halos, strict=False):
            step_px = halo.sigma_px / 2
            rest_px = math.sqrt(halo.sigma_px**2 - step_px**2 / 3 - first_px**2)
            row[:] = step_px, rest_px, halo.energy, 1.0
        across, down = (int(side / base_px) + 2 * _BASE_MARGIN + 1 for side in (width, height))
        layers = max(len(halos), 1)
        sizes = (across, height, 1), (across, down, 1), *[(across, down, layers)] * 2
        self._blurs = [Texture(owner, GL.GL_RGBA32F, size, linear=True) for size in sizes]


def line_delays_s(spec: CameraSpec) -> tuple[float, float]:
    """Return how much later a pixel is exposed than the one to its left, and the one above it."""
    x, y = DIRECTIONS[spec.shutter.direction]
    rolling_s = spec.shutter.rolling_s * spec.on("rolling_shutter")
    return x * rolling_s / max(spec.width - 1, 1), y * rolling_s / max(spec.height - 1, 1)


def pixel_weights(sigma_px: float, samples: int) -> np.ndarray:
    """Return the share of each sample's light, along one axis, that a Gaussian puts in a pixel."""
    reach = math.ceil(_PSF_SIGMAS * sigma_px * samples)
    apart_px = (np.arange(-reach, samples + reach) + 0.5) / samples - 0.5
    width = max(sigma_px, 1e-6) * math.sqrt(2)
    shares = [math.erf((x + 0.5) / width) - math.erf((x - 0.5) / width) for x in apart_px]
    return (np.array(shares) / sum(shares)).astype(np.float32)


def _cell_px(lens: Lens) -> int:
    longer_px = max(lens.width, lens.height)
    return longer_px if lens.is_pinhole else -(-longer_px // _MAP_CELLS)


def _tangent_map(lens: Lens) -> Array:
    """Return the rays through an even grid that runs from edge to edge of the frame."""
    u, v = (
        np.linspace(-0.5, side - 0.5, -(-side // _cell_px(lens)) + 1)
        for side in (lens.width, lens.height)
    )
    return lens.tangents(np.stack(np.meshgrid(u, v), axis=-1)).astype(np.float32)
