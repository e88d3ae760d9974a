"""Immersive's live frame: bare ground, with its shadows and bounce light."""

import numpy as np

from benchmarks.peers.site import AT, FOV_DEG, SUN_DEG
from displays.context import OffscreenContext
from immersive.geometry.view import View, centred_tangents
from immersive.render.quality import quality_named
from immersive.scene.sites import scene_from
from immersive.scene.viewpoint import Viewpoint, place
from immersive.scene.world import World


class Ours:
    def __init__(self, site, size_px, quality):
        self._context, self._size_px, self._height_m = OffscreenContext(), size_px, None
        from immersive.render.renderer import Renderer

        self._renderer = Renderer(World(scene_from([site.path]), False), quality_named(quality))
        self.driver = self._renderer.driver.renderer

    def aim(self, shot):
        look = shot.azimuth_deg, shot.elevation_deg
        viewpoint = Viewpoint(at=AT, height=shot.height_m, look=look, sun=SUN_DEG, exposure=12)
        placement = place(self._renderer.world, viewpoint)
        view = View(placement.body_from_camera, centred_tangents(FOV_DEG, self._size_px))
        self._scene = placement.state, [view]
        if shot.height_m != self._height_m:  # The others have all their ground loaded too.
            self._height_m = shot.height_m
            self._renderer.settle(*self._scene)

    def draw(self):
        from OpenGL import GL

        self._target = self._renderer.draw(*self._scene, self._size_px)
        GL.glFinish()

    def read(self):
        from OpenGL import GL

        from immersive.render.views import NEAR_M

        closeness = self._target.depth.read(GL.GL_RED, 1).reshape(self._size_px[::-1])
        return self._target.image(), NEAR_M / np.where(closeness > 0, closeness, np.nan)
