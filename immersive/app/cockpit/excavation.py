"""A dig that a Python program leads, in lock-step with the solver."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from immersive.errors import ImmersiveError
from immersive.geometry.quaternions import about, product, toward
from immersive.geometry.triples import Pose, mixed
from immersive.geometry.vectors import Array, Vec3, vec3
from immersive.scene import commands
from immersive.scene.dig import Dig, Grip, Reading
from immersive.scene.dig_spec import DigSpec
from immersive.scene.state import State

if TYPE_CHECKING:
    from immersive.app.digging import DigSummary
    from immersive.geometry.view import View
    from immersive.render.frame import Frame
    from immersive.scene.world import World

Draw = Callable[[State, Sequence["View"], tuple[int, int], str | None], "Frame"]
MAX_SECONDS = 3600.0
_STEP_S = 0.02


class Excavation:
    """What `Simulator.dig` returns. Time passes only in its calls. Close it, or use `with`.

    Places are in metres from the middle of the work: x right, y the way that the tool cuts, z up.
    """

    def __init__(self, world: "World", state: State, spec: DigSpec, draw: Draw) -> None:
        from immersive.app.digging import Digger

        if spec.device is not None or spec.emulate:
            raise ImmersiveError("A haptic device needs real time: use run(dig=...) for one.")
        self._world, self._draw, self._digger = world, draw, Digger(world, live=False)
        self._spec = spec
        self._digger.start(state, spec)
        self._state = self._digger.follow(state)

    @property
    def reading(self) -> Reading:
        """What has come over the link: the tool, its force, and the masses."""
        return self._dig.reading

    @property
    def summary(self) -> "DigSummary":
        assert self._digger.summary is not None
        return self._digger.summary

    @property
    def bin_m(self) -> Vec3 | None:
        """The middle of the bin's rim."""
        if self._dig.bin_m is None:
            return None
        (x, y, z), (_, _, height_m) = self._dig.bin_m
        return x, y, z + height_m

    def forces(self, seconds: float = 10.0) -> NDArray[np.void]:
        """Return the last rows of the log, which has 100 a second."""
        return self._digger.forces(seconds)

    def move(
        self, to: Sequence[float], *, tip: float = 0.0, turn: float = 0.0, seconds: float = 1.0
    ) -> Reading:
        """Lead the tool straight. `tip` lifts its lip and `turn` swings it right, in degrees."""
        if len(to) != 3 or not all(abs(number) < 1e6 for number in (*to, tip, turn)):
            raise ImmersiveError("A move takes x, y and z in metres, and finite angles.")
        tipped = about((1.0, 0.0, 0.0), math.radians(tip))
        goal = product(about((0.0, 0.0, 1.0), -math.radians(turn)), tipped)
        start, steps = self._digger.steered, self._steps(seconds)
        for index in range(1, steps + 1):
            share = index / steps
            at_m = mixed(start.position_m, 1 - share, vec3(to), share)
            self._digger.steer(Grip(at_m, toward(start.orientation, goal, math.pi, share)))
            self._state = self._digger.follow(self._state, seconds / steps)
        return self.reading

    def wait(self, seconds: float) -> Reading:
        for _ in range(steps := self._steps(seconds)):
            self._state = self._digger.follow(self._state, seconds / steps)
        return self.reading

    def scoop(self, times: int = 1) -> Reading:
        """Have the scripted hand cut, carry and pour, and wait for word of it."""
        from immersive.app.digging import scoop_and_deliver

        self._steps(0.0)
        if not 1 <= times <= 100:
            raise ImmersiveError("The scripted hand scoops from 1 to 100 times.")
        assert self._digger.layout is not None
        script = scoop_and_deliver(self._digger.layout, self._spec, scoops=times)
        self._digger.play(script)
        return self.wait(script.seconds + self._dig.link.round_trip_s)

    def black_out(self, on: bool = True) -> None:
        self._digger.obey(commands.SetBlackout(on), self._state)

    def render(
        self,
        *,
        camera: bool = False,
        eye: Sequence[float] | None = None,
        target: Sequence[float] = (0.0, 0.0, 0.0),
        fov: float = 75.0,
        size: tuple[int, int] = (1280, 720),
        quality: str | None = None,
    ) -> "Frame":
        """Return the work as seen by a kneeling operator, the arm's `camera`, or an `eye`."""
        from immersive.app.cockpit.screen import camera_view
        from immersive.app.cockpit.stance import kneeling
        from immersive.app.simulator import check_lens
        from immersive.geometry.view import View, centred_tangents
        from immersive.simulation.rig import body_from_window, window_head

        check_lens(fov, size)
        dig = self._dig
        assert dig.camera is not None
        state = kneeling(self._state, dig.work)
        state = self._world.stage.dressed(state, window_head(state.rig))
        standing = View(body_from_window(state.rig), centred_tangents(fov, size))
        if eye is not None:
            standing = View(_looking(dig.work, eye, target), standing.tangents)
        view = camera_view(dig.camera, size) if camera else standing
        return self._draw(state, (view,), size, quality)

    def close(self) -> None:
        """Put loose soil back in the ground. Trenches and heaps stay, for later pictures."""
        self._digger.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self.close()

    @property
    def _dig(self) -> Dig:
        assert self._state.dig is not None
        return self._state.dig

    def _steps(self, seconds: float) -> int:
        if not self._digger.is_digging:
            raise ImmersiveError("This dig has been closed.")
        if not 0 <= seconds <= MAX_SECONDS:
            raise ImmersiveError(f"`seconds` must be from 0 to {MAX_SECONDS:g}.")
        return max(math.ceil(seconds / _STEP_S), 1)


def _looking(work: Pose, eye_m: Sequence[float], target_m: Sequence[float]) -> Array:
    """Return `body_from_camera`, upright, for two places in the work frame."""
    from immersive.geometry.view import pose_looking

    sound = len(eye_m) == len(target_m) == 3 and all(abs(m) < 1e4 for m in (*eye_m, *target_m))
    if not sound or math.dist(eye_m, target_m) < 1e-3:
        raise ImmersiveError("`eye` and `target` are two different places: x, y and z in metres.")
    axes = np.column_stack((np.cross(work.forward, work.up), work.forward, work.up))
    x, y, z = np.subtract(target_m, eye_m)
    right = (y, -x, 0.0) if math.hypot(x, y) > 1e-9 else (1.0, 0.0, 0.0)
    return pose_looking(work.origin_m + axes @ eye_m, axes @ (x, y, z), axes @ right)
