"""Gamepads, in the Xbox layout that GLFW maps every known pad to."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass

# In GLFW's order.
BUTTONS = (
    "a", "b", "x", "y", "left_bumper", "right_bumper", "back", "start", "guide",
    "left_thumb", "right_thumb", "dpad_up", "dpad_right", "dpad_down", "dpad_left",
)  # fmt: skip

# Worn sticks rest this far from the centre.
STICK_DEAD_ZONE = 0.2
TRIGGER_DEAD_ZONE = 0.1

# Buttons and axes as GLFW has them: stick y points down, and a trigger rests at -1.
Reading = tuple[Sequence[int], Sequence[float]]


@dataclass(frozen=True, slots=True)
class GamepadState:
    """Sticks are x right, y up, within the unit circle. Triggers run from 0 to 1."""

    left_stick: tuple[float, float]
    right_stick: tuple[float, float]
    left_trigger: float
    right_trigger: float
    held: frozenset[str]
    pressed: frozenset[str]


class Gamepad:
    """The first gamepad that is plugged in, whichever that is at the time.

    GLFW notices a new pad while a window polls its events.
    """

    def __init__(self, read: Callable[[], Reading | None] | None = None) -> None:
        self._read = read or _glfw_reader()
        self._held: frozenset[str] = frozenset()

    def poll(self) -> GamepadState | None:
        """Return None while there is no gamepad."""
        reading = self._read()
        if reading is None:
            self._held = frozenset()
            return None
        buttons, axes = reading
        held = frozenset(name for name, down in zip(BUTTONS, buttons, strict=True) if down)
        pressed, self._held = held - self._held, held
        return GamepadState(
            left_stick=_stick(axes[0], -axes[1]),
            right_stick=_stick(axes[2], -axes[3]),
            left_trigger=_beyond((axes[4] + 1.0) / 2.0, TRIGGER_DEAD_ZONE),
            right_trigger=_beyond((axes[5] + 1.0) / 2.0, TRIGGER_DEAD_ZONE),
            held=held,
            pressed=pressed,
        )


class EmulatedGamepad(Gamepad):
    """A gamepad that a script works. It starts plugged in and at rest."""

    def __init__(self) -> None:
        super().__init__(lambda: self._reading)
        self._reading: Reading | None = None
        self.set()

    def set(
        self,
        *,
        left_stick: tuple[float, float] = (0.0, 0.0),
        right_stick: tuple[float, float] = (0.0, 0.0),
        left_trigger: float = 0.0,
        right_trigger: float = 0.0,
        held: Sequence[str] = (),
    ) -> None:
        """Plug the pad in and put every control where given, before dead zones."""
        if unknown := [name for name in held if name not in BUTTONS]:
            raise ValueError(f"No gamepad button is called {unknown[0]!r}. Use one of {BUTTONS}.")
        sticks = left_stick[0], -left_stick[1], right_stick[0], -right_stick[1]
        triggers = 2.0 * left_trigger - 1.0, 2.0 * right_trigger - 1.0
        self._reading = [name in held for name in BUTTONS], sticks + triggers

    def unplug(self) -> None:
        self._reading = None


def _beyond(travel: float, dead_zone: float) -> float:
    """Rescale so that the output rises from 0 at the dead zone's edge, without a step."""
    return min(max((travel - dead_zone) / (1.0 - dead_zone), 0.0), 1.0)


def _stick(x: float, y: float) -> tuple[float, float]:
    # A round dead zone keeps the direction; one for each axis would snap it to the axes.
    travel = math.hypot(x, y)
    scale = _beyond(travel, STICK_DEAD_ZONE) / max(travel, STICK_DEAD_ZONE)
    return x * scale, y * scale


def _glfw_reader() -> Callable[[], Reading | None]:
    import glfw

    with warnings.catch_warnings(action="ignore", category=glfw.GLFWError):
        if not glfw.init():  # No desktop, so no gamepads.
            return lambda: None

    def read() -> Reading | None:
        for slot in range(glfw.JOYSTICK_LAST + 1):
            if glfw.joystick_is_gamepad(slot) and (state := glfw.get_gamepad_state(slot)):
                # A trigger that the pad lacks reads exactly 0, which would be half pressed.
                return state.buttons, [*state.axes[:4], *(axis or -1.0 for axis in state.axes[4:])]
        return None

    return read
