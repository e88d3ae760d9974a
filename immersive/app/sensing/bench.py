"""What one instrument draws with: a GL context and a renderer of its own, made when needed."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING

from immersive.app.display_errors import display_errors
from immersive.render.quality import quality_named

if TYPE_CHECKING:
    from displays.context import OffscreenContext
    from immersive.scene.world import World
    from immersive.sensors.sensor import Sensor

# A camera's picture, and the views that rays are cast into.
_TARGETS = 2


class Bench:
    """Its clipmap follows this instrument alone. Use it from one thread."""

    def __init__(self, world: Callable[[], "World"], quality: str | None) -> None:
        self.world, self.quality = world, quality_named(quality or "high")
        self._context: OffscreenContext | None = None
        self._sensor: Sensor | None = None

    def sensor(self) -> "Sensor":
        """Return the sensor, with its context current."""
        from displays.context import OffscreenContext

        world = self.world()
        if self._sensor is not None and self._sensor.renderer.world is not world:
            self.close()
        with display_errors():
            self._context = self._context or OffscreenContext()
            self._context.make_current()
        if self._sensor is None:
            from immersive.render.renderer import Renderer
            from immersive.sensors.sensor import Sensor

            self._sensor = Sensor(Renderer(world, self.quality, _TARGETS))
        return self._sensor

    def close(self) -> None:
        context, sensor, self._context, self._sensor = self._context, self._sensor, None, None
        if context is not None:
            with ExitStack() as last:
                last.callback(context.close)
                if sensor is not None:
                    context.make_current()
                    sensor.renderer.close()
