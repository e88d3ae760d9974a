from contextlib import closing

import numpy as np
import pytest

from displays.context import OffscreenContext
from immersive import Simulator
from immersive.scene.instruments import camera_named
from tests.support.grounds import write_hills, write_sphere


class Laboratory:
    """The optics and the detector with no scene before them."""

    def __init__(self):
        self.context = OffscreenContext()
        from immersive.render.gl.resources import Resources
        from immersive.sensors.detector import Detector
        from immersive.sensors.optics import Optics
        from immersive.sensors.passes import Passes
        from immersive.sensors.picture import PictureMaker

        self.owner = Resources()
        passes = Passes(self.owner)
        self.optics, self.detector = Optics(self.owner, passes), Detector(self.owner, passes)
        self.picture = PictureMaker(self.owner, passes)

    def close(self):
        self.context.make_current()
        self.owner.close()
        self.context.close()

    @staticmethod
    def camera(*stages, source="ideal", **keys):
        """Return a camera with only these stages on."""
        spec = camera_named(source, {"off": "all"})
        return camera_named(spec, {"on": stages, **keys})

    def rates(self, spec, scene, take=None, exposure_s=0.0, widening_rad=0.0, range_m=np.inf):
        """`scene` gives the radiance at tangents x and y. It lies on a plane `range_m` ahead."""
        from immersive.render.views import NEAR_M
        from immersive.sensors.pinhole import pinhole_for

        self.context.make_current()
        pinhole = pinhole_for(spec, 16384).widened(widening_rad)
        (left, right, top, bottom), (width, height) = pinhole.frustum, pinhole.size_px
        x = left + (np.arange(width) + 0.5) * (right - left) / width
        y = top + (np.arange(height) + 0.5) * (bottom - top) / height
        light = np.broadcast_to(np.atleast_3d(scene(*np.meshgrid(x, y))), (height, width, 3))
        with self.owner.child() as owner:
            radiance = self._texture(owner, np.pad(light[::-1], ((0, 0), (0, 0), (0, 1))))
            depth = self._texture(owner, np.full((1, 1, 1), NEAR_M / range_m))
            self.optics.aim(spec, pinhole, take)
            self.detector.open(spec, 0, exposure_s)
            return self._read(self.optics.run(radiance, depth))

    def expose(self, spec, rates_e_s, exposure_s=1.0, frame=0):
        """Return the digital numbers."""
        self.context.make_current()
        with self.owner.child() as owner:
            rates = np.broadcast_to(rates_e_s, (spec.height, spec.width))[..., None]
            self.detector.open(spec, frame, exposure_s)
            self.detector.expose(self._texture(owner, rates))
            return self.detector.read()

    def charge(self, spec, rates_e_s, exposure_s=1.0, frame=0):
        self.expose(spec, rates_e_s, exposure_s, frame)
        return self._read(self.detector.charge)

    @staticmethod
    def _texture(owner, pixels):
        from OpenGL import GL

        from immersive.render.gl.resources import Texture

        kinds = (GL.GL_R32F, GL.GL_RED) if pixels.shape[2] == 1 else (GL.GL_RGBA32F, GL.GL_RGBA)
        texture = Texture(owner, kinds[0], (pixels.shape[1], len(pixels), 1), linear=True)
        texture.write(pixels.astype(np.float32), kinds[1], GL.GL_FLOAT)
        return texture

    @staticmethod
    def _read(texture):
        from OpenGL import GL

        return texture.read(GL.GL_RED, 1)[0, ::-1, :, 0].astype(np.float64)


@pytest.fixture(scope="package")
def lab():
    with closing(Laboratory()) as laboratory:
        yield laboratory


@pytest.fixture(scope="package")
def sphere(tmp_path_factory):
    path = write_sphere(tmp_path_factory.mktemp("sphere"))
    with Simulator(path, detail=False, surface="lambert:0.2") as simulator:
        yield simulator


@pytest.fixture(scope="package")
def hills(tmp_path_factory):
    files = write_hills(tmp_path_factory.mktemp("hills"))
    with Simulator(*files, detail=False, surface="lambert:0.2") as simulator:
        yield simulator
