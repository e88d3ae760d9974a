"""What one of the scene's cameras sends, on a display. The GL context must be current."""

from collections.abc import Hashable

from OpenGL import GL

from displays.frame import Picture
from immersive.geometry.vectors import Array
from immersive.render.gl.resources import Resources, Texture
from immersive.render.renderer import Renderer
from immersive.render.views import NEAR_M
from immersive.scene.state import State
from immersive.sensors.live import Ground, LiveSensor
from immersive.sensors.picture import Rect
from immersive.simulation.rig import head_on_body

_MOST_IMAGES = 16
# A narrower camera needs sharper ground than the eye does.
_WIDE_DEG = 30.0


class Viewfinder:
    """It lives as long as its renderer."""

    def __init__(self, renderer: Renderer, supersampled: bool = True) -> None:
        self.renderer, self.live = renderer, LiveSensor(renderer, supersampled)
        self._owner = renderer.owner.enter_context(Resources())
        self._images: dict[Hashable, Texture] = {}

    def expose(self, name: str, state: State, body_from_camera: Array, ground: Ground) -> None:
        self.live.draw(self.renderer.world.mounts[name].camera, state, body_from_camera, ground)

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


class Viewfinders:
    """A visit's. In a window the camera takes the renderer over.

    On a headset's panel it borrows the wearer's ground if it is worn and wide. Otherwise it has a
    second renderer.
    """

    def __init__(self, renderer: Renderer) -> None:
        self._renderer = renderer
        self._made: dict[tuple[bool, bool], Viewfinder] = {}

    def close(self) -> None:
        for finder in self._made.values():
            if finder.renderer is not self._renderer:
                finder.renderer.close()

    def expose(self, state: State, tracking_from_head: Array | None, on_panel: bool) -> Viewfinder:
        assert state.camera is not None
        first = self._renderer
        mount = first.world.mounts[state.camera]
        borrows = on_panel and mount.model is None and mount.field_deg >= _WIDE_DEG
        if (key := (on_panel, borrows)) not in self._made:
            renderer = Renderer(first.world, first.quality) if on_panel and not borrows else first
            self._made[key] = Viewfinder(renderer, supersampled=not on_panel)
        pose = mount.body_from_camera(state, head_on_body(state.rig, tracking_from_head))
        self._made[key].expose(state.camera, state, pose, "borrowed" if borrows else "streamed")
        return self._made[key]
