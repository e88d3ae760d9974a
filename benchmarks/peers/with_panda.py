"""Panda3D's ShaderTerrainMesh at its own default detail, lit by the Sun, with no shadows."""

from pathlib import Path

import numpy as np
from direct.showbase.ShowBase import ShowBase
from panda3d import core

from benchmarks.peers.site import (
    FAR_M,
    FOV_DEG,
    NEAR_M,
    SUN_DEG,
    depths_from_buffer_m,
    level_direction,
)

_SIDE = 2048  # It takes only a flat square whose side is a power of two, in 16 bits.


class Panda:
    def __init__(self, site, size_px):
        core.loadPrcFileData(
            "",
            "load-display p3headlessgl\nwin-size 1 1\n"
            "audio-library-name null\nsync-video false\ngl-finish true\nbackground-color 0 0 0\n"
            "stm-max-chunk-count 8192\ntextures-power-2 none\nnotify-level fatal\n",
        )
        self._base = base = ShowBase(windowType="offscreen")
        self._size_px, self.driver = size_px, base.win.getGsg().getDriverRenderer()
        self._colors, self._depths, wanted = (
            core.Texture(),
            core.Texture(),
            core.FrameBufferProperties(),
        )
        wanted.setRgbaBits(8, 8, 8, 8)
        wanted.depth_bits, wanted.float_depth = 32, True
        target = base.win.makeTextureBuffer("view", *size_px, self._colors, False, wanted)
        target.addRenderTexture(self._depths, target.RTM_bind_or_copy, target.RTP_depth)
        base.camNode.setActive(False)
        lens = base.makeCamera(target).node().getLens()
        lens.setFov(FOV_DEG)
        lens.setAspectRatio(size_px[0] / size_px[1])
        lens.setNearFar(NEAR_M, FAR_M)

        posts_m = site.posts_m()[..., :2]
        corner_m, along_m = posts_m[-1, 0], posts_m[-1, -1] - posts_m[-1, 0]
        side_m, heading = np.hypot(*along_m), np.arctan2(along_m[1], along_m[0])
        axes = np.array((along_m, (-along_m[1], along_m[0])))
        shares = (np.indices((_SIDE, _SIDE))[::-1].reshape(2, -1).T + 0.5) / _SIDE
        heights_m = site.heights_at_m(corner_m + shares @ axes)
        heights = core.Texture()
        heights.setup2dTexture(_SIDE, _SIDE, core.Texture.T_unsigned_short, core.Texture.F_r16)
        levels = 65535 * (heights_m - heights_m.min()) / np.ptp(heights_m)
        heights.setRamImage(np.rint(levels).astype(np.uint16).tobytes())
        heights.wrap_u = heights.wrap_v = core.SamplerState.WM_clamp
        mesh = core.ShaderTerrainMesh()
        mesh.heightfield = heights
        mesh.generate()
        terrain = base.render.attachNewNode(mesh)
        scale_m = side_m, side_m, np.ptp(heights_m)
        terrain.setPosHprScale((*corner_m, heights_m.min()), (np.degrees(heading), 0, 0), scale_m)
        stages = (Path(__file__).with_name(f"panda.{stage}.glsl") for stage in ("vert", "frag"))
        terrain.setShader(core.Shader.make(core.Shader.SL_GLSL, *(p.read_text() for p in stages)))
        sun = level_direction(SUN_DEG[0] + np.degrees(heading), SUN_DEG[1])
        steepness = np.ptp(heights_m) * _SIDE / (2 * side_m)
        terrain.setShaderInputs(heights=heights, sun=core.Vec3(*sun), steepness=float(steepness))

    def aim(self, shot):
        self._base.camera.setPosHpr(0, 0, shot.height_m, -shot.azimuth_deg, shot.elevation_deg, 0)

    def draw(self):
        self._base.graphicsEngine.renderFrame()

    def read(self):
        engine, shape = self._base.graphicsEngine, self._size_px[::-1]
        for texture in self._colors, self._depths:
            engine.extractTextureData(texture, self._base.win.getGsg())
        colors = np.frombuffer(self._colors.getRamImageAs("RGB"), np.uint8).reshape(*shape, 3)
        values = np.frombuffer(self._depths.getRamImage(), "f4").reshape(shape)
        return colors[::-1], depths_from_buffer_m(values)
