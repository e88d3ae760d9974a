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
            halos=Rows(_MAX_HALOS),
        )
        self._spec: CameraSpec | None = None
        self._shape: tuple[object, ...] = ()

    def run(
        self,
        spec: CameraSpec,
        pinhole: Pinhole,
        radiance: Texture,
        depth: Texture,
        take: Take | None = None,
        exposure_s: float = 0.0,
    ) -> Texture:
        """Return `rates`. The inputs are a precise Target's. With no `take`, nothing moves."""
        self._describe(spec, pinhole, take, exposure_s)
        self._block.send()
        passes = self._passes
        passes.fill("warp", self._samples, radiance, depth, self._map)
        self._bin(self._weights, self._reach)
        if self._halos:
            passes.fill("scatter_across", self._scattered[0], self._pixels)
            passes.fill("scatter_down", self._scattered[1], self._scattered[0])
        passes.fill("mosaic", self.rates, self._pixels, self._scattered[1])
        return self.rates

    def read_radiance(self, radiance: Texture, depth: Texture) -> np.ndarray:
        """Return the last run's mean radiance over each pixel, with only its geometry applied."""
        self._spec, samples = None, self._samples.size[0] // self._pixels.size[0]
        self._block["band"], self._block["frame"][0, 3] = np.eye(3, 4), 0.0
        self._bound.bind()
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

    def _describe(
        self, spec: CameraSpec, pinhole: Pinhole, take: Take | None, exposure_s: float
    ) -> None:
        block = self._block
        self._bound.bind()
        if spec is not self._spec:
            self._adopt(spec)
        block["frustum"] = pinhole.frustum
        if take is None or not take.moves:
            block["velocity"] = block["spin"] = 0.0
            return
        rates = np.array((take.velocity_m_s, take.angular_velocity_rad_s))
        velocity_m_s, spin_rad_s = (rates @ take.body_from_camera[:3, :3]).tolist()
        block["velocity"], block["spin"] = (*velocity_m_s, 1 / NEAR_M), (*spin_rad_s, 1.0)
        block["shutter"] = *line_delays_s(spec), exposure_s * spec.on("motion_blur"), 0.0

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

        # A halo is found on a grid half its width apart. Interpolation supplies some of the blur.
        self._halos, nodes = halos, (1, 1)
        for row, halo in zip(self._block["halos"], halos, strict=False):
            step_px = max(halo.sigma_px / 2, 1.0)
            row[:3] = step_px, math.sqrt(halo.sigma_px**2 - step_px**2 / 3), halo.energy
            nodes = max(nodes, (int(width / step_px) + 4, int(height / step_px) + 4))
        layers = max(len(halos), 1)
        self._scattered = (
            Texture(owner, GL.GL_RGBA32F, (nodes[0], height, layers)),
            Texture(owner, GL.GL_RGBA32F, (*nodes, layers), linear=True),
        )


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
