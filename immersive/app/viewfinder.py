"""What one of the scene's cameras sends, on a display. The GL context must be current."""

from collections.abc import Hashable

from OpenGL import GL

from displays.frame import Picture
from immersive.geometry.vectors import Array
from immersive.render.gl.resources import Resources, Texture
from immersive.render.renderer import Renderer
from immersive.render.views import NEAR_M
from immersive.scene.state import State
from immersive.sensors.live import LiveSensor
from immersive.sensors.picture import Rect

_MOST_IMAGES = 16


class Viewfinder:
    """It lives as long as its renderer, whose ground then follows the camera."""

    def __init__(self, renderer: Renderer, supersampled: bool = True) -> None:
        self.renderer, self.live = renderer, LiveSensor(renderer, supersampled)
        self._owner = renderer.owner.enter_context(Resources())
        self._images: dict[Hashable, Texture] = {}

    def expose(self, name: str, state: State, body_from_camera: Array, wait: bool = False) -> None:
        """With `wait`, the ground and its light are complete first."""
        self.live.draw(self.renderer.world.mounts[name].camera, state, body_from_camera, wait)

    def picture(
        self, size: tuple[int, int, int], histogram: bool, room: Rect | None = None
    ) -> Picture:
        """Return the last frame, the same in each layer. The next of this size replaces it."""
        if size not in self._images:
            if len(self._images) >= _MOST_IMAGES:  # A window is being resized.
                self._owner.close()
                self._images.clear()
            self._images[size] = Texture(self._owner, GL.GL_RGBA8, size, linear=True)
        self.image = image = self._images[size]
        self.live.show(image, histogram, room)
        return Picture(image.name, 0, size[:2], size[2], NEAR_M)
