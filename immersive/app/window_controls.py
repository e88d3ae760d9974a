"""From keys, mouse and gamepad to Inputs."""

from collections.abc import Set

import msgspec
from msgspec.structs import replace

from devices.gamepad import GamepadState
from displays.window_input import WindowInput
from immersive.app.cockpit.cockpit import Cockpit
from immersive.app.cockpit.mouse import steer
from immersive.files import shipped
from immersive.planning.kinds import KINDS
from immersive.scene import commands
from immersive.scene.exposure import Exposure
from immersive.scene.plan_spec import Seat
from immersive.scene.state import State
from immersive.scene.toml_files import read_toml
from immersive.simulation.inputs import Inputs

_DRAG_DEG_PER_PX = 0.12
_TURN_DEG_PER_S = 80.0
_SPEED_PER_NOTCH = 1.25
_TIME_JUMP_S = 6 * 3600.0
_EXPOSURE_STEP_EV = 0.5
_NEXT_SEAT: dict[str, Seat] = {"off": "seat", "seat": "chase", "chase": "off"}
_PAD_SHIFT = "right_thumb"


class Binding(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    keys: tuple[str, ...]
    help: str


class _Bindings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    actions: dict[str, Binding]
    digging: dict[str, Binding]


class WindowControls:
    def __init__(self) -> None:
        path = shipped("config") / "bindings" / "window.toml"
        file = read_toml(path, _Bindings, 1, "bindings file")
        self.bindings, self.dig_bindings = file.actions, file.digging
        self._action_of, self._dig_action_of = (
            {key: name for name, binding in table.items() for key in binding.keys}
            for table in (file.actions, file.digging)
        )

    def read(
        self,
        window: WindowInput,
        pad: GamepadState | None,
        state: State,
        dt_s: float,
        into: Inputs,
        cockpit: Cockpit | None = None,
    ) -> Set[str]:
        """Add to `into`, or steer the cockpit's tool. Return the actions that were pressed."""
        buttons: Set[str] = pad.pressed if pad else frozenset()
        if pad is not None and _PAD_SHIFT in pad.held:
            buttons = {f"{_PAD_SHIFT}+{button}" for button in buttons}
        pressed = self._actions(window.pressed, buttons, state)
        # A tap that is over within one slow frame still counts for that frame.
        held = self._actions(window.held, pad.held if pad else frozenset(), state) | pressed

        def axis(more: str, less: str) -> float:
            return float((more in held) - (less in held))

        right, forward, up = axis("right", "left"), axis("forward", "back"), axis("up", "down")
        turn, tilt = axis("turn_right", "turn_left"), 0.0
        if pad is not None:
            right, forward = right + pad.left_stick[0], forward + pad.left_stick[1]
            up += pad.right_trigger - pad.left_trigger
            turn, tilt = turn + pad.right_stick[0], pad.right_stick[1]
        drag_px, scroll = window.drag_px, window.scroll
        if cockpit is not None and steer(
            cockpit, state, window, held, (right, forward, up), turn, dt_s
        ):
            right = forward = up = turn = scroll = 0.0
            drag_px = (0.0, 0.0) if window.left_drag else drag_px
        if state.rover is not None and state.rover.seat != "off":
            # The arrows steer, the triggers drive, and the right stick still looks.
            into.steer, forward, up = axis("turn_right", "turn_left"), forward + up, 0.0
            turn -= into.steer
        into.move = into.move[0] + right, into.move[1] + forward, into.move[2] + up
        into.fast |= "fast" in held
        into.turn_deg += turn * _TURN_DEG_PER_S * dt_s + drag_px[0] * _DRAG_DEG_PER_PX
        into.pitch_deg += tilt * _TURN_DEG_PER_S * dt_s - drag_px[1] * _DRAG_DEG_PER_PX
        if up > 0 and not state.rig.flying:
            into.commands.append(commands.SetFlying(True))
        if scroll and state.editing.mark is None:  # Or else it scales the rock.
            speed_m_s = state.rig.speed_m_s * _SPEED_PER_NOTCH**scroll
            into.commands.append(commands.SetSpeed(speed_m_s))
        into.commands += filter(None, (_command(action, state) for action in sorted(pressed)))
        return pressed

    def _actions(self, keys: Set[str], buttons: Set[str], state: State) -> set[str]:
        actions = set()
        for name in (*keys, *(f"pad_{button}" for button in buttons)):
            action = self._dig_action_of.get(name)
            if action is None or not _applies(action, state):
                action = self._action_of.get(name)
            if action is not None:
                actions.add(action)
        return actions


def _applies(dig_action: str, state: State) -> bool:
    """Editing rocks keeps its keys, and a stop that is latched gives its own back."""
    if state.dig is None:
        return False
    if dig_action in ("stop", "reset"):
        return state.dig.stopped == (dig_action == "reset")
    return state.editing.tool == state.plan.tool == "off"


def _command(action: str, state: State) -> commands.Command | None:
    clock = state.clock
    match action:
        case "fly":
            return commands.SetFlying(not state.rig.flying)
        case "pause":
            return commands.SetPlayback(clock.rate, not clock.paused)
        case "faster_time" | "slower_time" | "reverse_time":
            factor = {"faster_time": 10.0, "slower_time": 0.1, "reverse_time": -1.0}[action]
            return commands.SetPlayback(clock.rate * factor, paused=False)
        case "later" | "earlier":
            return commands.SetTime(clock.et_s + _TIME_JUMP_S * (1 if action == "later" else -1))
        case "brighter" | "darker":
            stops = _EXPOSURE_STEP_EV * (1 if action == "brighter" else -1)
            return commands.SetExposure(_brightened(state.exposure, stops))
        case "recentre":
            return commands.Recentre()
        case "helmet_lamps":
            return commands.SetHelmetLamps(not state.helmet_lamps)
        case "vehicle_lamps":
            return commands.SetVehicleLamps()
        case "visor":
            return commands.SetVisor("gold" if state.exposure.visor == "clear" else "clear")
        case "camera":
            return commands.NextCamera()
        case "eye":
            return commands.SetCamera(None)
        case "pages":
            return commands.ShowPages(not state.shows_pages)
        case "trails":
            return commands.ShowTrails(not state.shows_trails)
        case "source":
            return commands.ShowSource(not state.shows_source)
        case "ride":
            return commands.NextRide()
        case "overhead":
            return commands.ShowOverhead(state.overhead is None)
        case "map":
            overlay, kinds = state.plan.overlay, [*KINDS, None]
            index = kinds.index(overlay.map) + 1 if overlay.map in kinds else 0
            return commands.SetOverlay(replace(overlay, map=kinds[index % len(kinds)]))
        case "rover":
            return commands.SetSeat(_NEXT_SEAT[state.rover.seat if state.rover else "off"])
        case "dig":
            return commands.StartDig() if state.dig is None else commands.StopDig()
        case "edit":
            return commands.SetTool("pick" if state.editing.tool == "off" else "off")
        case "photograph" | "sample" | "marker":
            deeds = commands.Photograph(), commands.TakeSample(), commands.DropMarker()
            return deeds[("photograph", "sample", "marker").index(action)]
        case "cuff":
            return commands.ShowCuff(not (state.duty and state.duty.shows_cuff))
        case "mute":
            return commands.SetMuted(not (state.duty and state.duty.muted))
        case "follow":
            names = [*(each.name for each in state.crew), None]
            now = state.duty and state.duty.follows
            return commands.Follow(
                names[(names.index(now) + 1) % len(names)] if now in names else None
            )
        case "undo":
            return commands.Undo()
        case "redo":
            return commands.Redo()
    return None


def _brightened(exposure: Exposure, stops: float) -> Exposure:
    bias_ev = exposure.bias_ev + stops * exposure.automatic
    return replace(exposure, ev100=exposure.ev100 - stops, bias_ev=bias_ev)
