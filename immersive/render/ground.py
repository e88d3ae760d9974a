# ruff: noqa: B027
"""What the renderer asks of its ground, and the kind that is a height field on a sphere."""

from abc import ABC, abstractmethod

from immersive.render.clipmap import Clipmap
from immersive.render.focus import Focus
from immersive.render.gl.timing import PassTimer
from immersive.render.ground_mesh import GroundMesh
from immersive.render.skyline import Skyline
from immersive.render.streaming import Shift
from immersive.render.target import Target
from immersive.scene.lighting import Lighting
from immersive.scene.state import State


class Ground(ABC):
    """The light of a height field is kept from frame to frame. Other ground has none to keep."""

    tiles_uploaded: int
    late: bool
    """Whether streaming keeps detail that is needed from being drawn."""

    @abstractmethod
    def stream(self, state: State, focus: Focus, hurry: bool) -> None:
        """Take in what the workers have finished. `hurry` lifts the budget."""

    @property
    @abstractmethod
    def busy(self) -> bool: ...

    @abstractmethod
    def wait(self) -> None: ...

    def place(self) -> None:
        """Called once the objects' meshes are on the GPU."""

    def take_in(self) -> None:
        """Called last in a live frame, when the GPU is busy and uploads delay nothing."""

    def draw_depth(self) -> None:
        """Called once the target's depth is empty."""

    def follow_light(self, lighting: Lighting, settling: bool) -> None:
        """Called after `stream`. While `settling`, the work is left to `finish_light`."""

    def follow_soil(self, lighting: Lighting, settling: bool) -> None:
        """Called after `follow_light`."""

    def gather_lazily(self, lazily: bool) -> None:
        """See Skyline, for this and the next five."""

    def finish_light(self, bounce: bool) -> None: ...

    def keep_up(self) -> None: ...

    def catch_up(self) -> None: ...

    def forget_light(self) -> None: ...

    def trace_seen(self, target: Target, timer: PassTimer) -> None: ...

    def warm_up(self) -> None:
        """Load the code that a first change of the soil would wait for."""


class HeightGround(Ground):
    def __init__(self, clipmap: Clipmap, skyline: Skyline, mesh: GroundMesh) -> None:
        self.clipmap, self.skyline, self._mesh = clipmap, skyline, mesh
        self._shifts: list[Shift] = []

    def stream(self, state: State, focus: Focus, hurry: bool) -> None:
        self._shifts = self.clipmap.update(state.chart, focus, hurry)
        self.tiles_uploaded, self.late = self.clipmap.tiles_uploaded, self.clipmap.late

    @property
    def busy(self) -> bool:
        return self.clipmap.streamer.busy or self.clipmap.patcher.busy

    def wait(self) -> None:
        self.clipmap.streamer.wait()
        self.clipmap.patcher.wait()

    def take_in(self) -> None:
        self.clipmap.stage()

    def draw_depth(self) -> None:
        self._mesh.draw()

    def follow_light(self, lighting: Lighting, settling: bool) -> None:
        self.skyline.update(lighting, self._shifts, settling)

    def follow_soil(self, lighting: Lighting, settling: bool) -> None:
        patch = self.clipmap.patch(self._shifts, lighting.sun.toward_body)
        self.skyline.note(patch)
        if not settling:
            self.skyline.mend(patch)

    def gather_lazily(self, lazily: bool) -> None:
        self.skyline.gather_lazily(lazily)

    def finish_light(self, bounce: bool) -> None:
        self.skyline.finish(bounce)

    def keep_up(self) -> None:
        self.skyline.keep_up()

    def catch_up(self) -> None:
        self.skyline.catch_up()

    def forget_light(self) -> None:
        self.skyline.forget()

    def trace_seen(self, target: Target, timer: PassTimer) -> None:
        self.skyline.trace_seen(target, timer)

    def warm_up(self) -> None:
        self.clipmap.patcher.warm_up()
