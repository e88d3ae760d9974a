"""What the current context's driver is and can do."""

from dataclasses import dataclass, replace

from OpenGL import GL

_SOFTWARE = ("llvmpipe", "softpipe", "swiftshader", "basic render")


@dataclass(frozen=True)
class Driver:
    renderer: str
    version: str
    max_size_px: int
    anisotropy: int  # Worth asking of a texture.

    @property
    def software(self) -> bool:
        return any(name in self.renderer.lower() for name in _SOFTWARE)

    @property
    def shading_blocks(self) -> int:
        """How many blocks of 8 x 8 pixels, each way, a work group of the shading passes has.

        NVIDIA's compiler gives a long shader so many registers that few threads fit, unless its
        groups are large. The largest make shading twice as fast.
        """
        return 4 if "NVIDIA" in self.version else 1


def current_driver() -> Driver:
    count = int(GL.glGetIntegerv(GL.GL_NUM_EXTENSIONS))
    offered = {GL.glGetStringi(GL.GL_EXTENSIONS, i).decode() for i in range(count)}
    driver = Driver(
        GL.glGetString(GL.GL_RENDERER).decode(),
        GL.glGetString(GL.GL_VERSION).decode(),
        int(GL.glGetIntegerv(GL.GL_MAX_TEXTURE_SIZE)),
        anisotropy=1,
    )
    if not driver.software and any(name.endswith("filter_anisotropic") for name in offered):
        return replace(driver, anisotropy=8)
    return driver
