from contextlib import closing

import numpy as np

from displays.context import OffscreenContext


def test_a_filtered_texture_starts_black_whatever_the_driver_left(monkeypatch):
    with closing(OffscreenContext()):
        from OpenGL import GL

        from immersive.render.gl.resources import Resources, Texture

        allocate = GL.glTextureStorage3D

        def allocate_rubbish(name, *form):
            allocate(name, *form)
            GL.glClearTexImage(name, 0, GL.GL_RGBA, GL.GL_FLOAT, np.full(4, np.nan, np.float32))

        monkeypatch.setattr(GL, "glTextureStorage3D", allocate_rubbish)
        with Resources() as owner:
            plain = Texture(owner, GL.GL_RGBA16F, (4, 4, 2))
            filtered = Texture(owner, GL.GL_RGBA16F, (4, 4, 2), linear=True)
            assert np.isnan(plain.read(GL.GL_RGBA, 4)).all()
            assert not filtered.read(GL.GL_RGBA, 4).any()
