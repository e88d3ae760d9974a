"""The one sentence that tells the operator what matters most just now."""

from devices.haptics.controller import State
from devices.haptics.loop import ADVICE, HapticLoop
from immersive.scene.dig import Dig

_PHASES = {
    "starting": "Setting the arm down. The first time, the solver takes a minute to compile.",
    "stalled": "The soil's solver is not answering.",
    "ending": "Putting the soil back.",
}
_LIMITS = {
    "reach": "The arm can reach no farther.",
    "speed": "The arm is catching up.",
    "force": "The arm can push no harder.",
}
# A busy machine passes through the others for a few milliseconds at a time.
_LASTING = State.RELEASED, State.CLUTCHED, State.FROZEN, State.UNPLUGGED, State.ENDED


def status_of(dig: Dig, haptics: HapticLoop | None) -> str:
    if dig.phase in _PHASES:
        return _PHASES[dig.phase]
    if dig.stopped:
        return "Emergency stop. Reset it to go on."
    if not dig.reading.has_signal:
        return "No signal. The arm waits where it is."
    if haptics is not None and (state := haptics.state) in _LASTING:
        return ADVICE[state]
    return _LIMITS.get(dig.reading.limit, "Digging.")
