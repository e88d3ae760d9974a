"""Hand controllers: OpenXR's actions, their bindings and their state."""

import logging
import math

import numpy as np
import xr
from numpy.typing import NDArray
from xr import raw_functions as raw

from displays.headset.bindings import BUTTONS, SIDES, STICK_BUTTONS, STICKS, Bindings
from displays.headset.calls import Calls
from displays.headset.frame import Actions, Hand
from displays.headset.poses import matrix_of

# Every hand controller's profile has these, so the bindings file does not repeat them.
_PER_HAND = {
    "aim": (xr.ActionType.POSE_INPUT, "input/aim/pose"),
    "grip": (xr.ActionType.POSE_INPUT, "input/grip/pose"),
    "vibrate": (xr.ActionType.VIBRATION_OUTPUT, "output/haptic"),
}
_POSE_VALID = int(xr.SPACE_LOCATION_ORIENTATION_VALID_BIT | xr.SPACE_LOCATION_POSITION_VALID_BIT)

_log = logging.getLogger(__name__)


class Controllers:
    """Both hands of one session, located in `space`."""

    def __init__(
        self,
        instance: xr.Instance,
        session: xr.Session,
        space: xr.Space,
        bindings: Bindings,
        calls: Calls,
    ) -> None:
        self._session, self._space, self._calls = session, space, calls
        self._dead_zone = bindings.dead_zone
        action_set = xr.create_action_set(instance, xr.ActionSetCreateInfo("controls", "Controls"))
        hands = [xr.string_to_path(instance, f"/user/hand/{side}") for side in SIDES]
        kinds = {
            **dict.fromkeys(STICKS, xr.ActionType.VECTOR2F_INPUT),
            **dict.fromkeys(BUTTONS + STICK_BUTTONS, xr.ActionType.BOOLEAN_INPUT),
            **{name: kind for name, (kind, _) in _PER_HAND.items()},
        }
        actions = {
            name: xr.create_action(
                action_set,
                xr.ActionCreateInfo(
                    action_name=name,
                    action_type=kind,
                    subaction_paths=hands,
                    localized_action_name=name.replace("_", " ").capitalize(),
                ),
            )
            for name, kind in kinds.items()
        }
        for profile, pairs in bindings.profiles.items():
            _suggest(instance, profile, pairs, actions)
        attach = xr.SessionActionSetsAttachInfo(action_sets=[action_set])
        xr.attach_session_action_sets(session, attach)

        self._pose_spaces = [
            xr.create_action_space(session, xr.ActionSpaceCreateInfo(actions[name], hand))
            for hand in hands
            for name in ("aim", "grip")
        ]
        self._motors = [xr.HapticActionInfo(actions["vibrate"], hand) for hand in hands]
        self._sync = xr.ActionsSyncInfo(active_action_sets=[xr.ActiveActionSet(action_set)])
        self._queries = {name: xr.ActionStateGetInfo(action) for name, action in actions.items()}
        self._grab_queries = [xr.ActionStateGetInfo(actions["grab"], hand) for hand in hands]
        self._location = xr.SpaceLocation()
        self._stick_state = xr.ActionStateVector2f()
        self._button_state = xr.ActionStateBoolean()

    def read(self, time_ns: int) -> tuple[tuple[Hand, Hand], Actions]:
        """Without focus the runtime itself reports no poses and neutral controls."""
        self._calls.timed(raw.xrSyncActions, self._session, self._sync)
        poses = [self._locate(space, time_ns) for space in self._pose_spaces]
        held, pressed = {}, []
        state = self._button_state
        for name in BUTTONS + STICK_BUTTONS:
            held[name] = self._is_held(self._queries[name])
            if held[name] and state.changed_since_last_sync and name in BUTTONS:
                pressed.append(name)
        move = self._stick("move", 0, held.pop("forward"))
        turn = self._stick("turn", held.pop("turn_right") - held.pop("turn_left"), 0)
        actions = Actions(move, turn, pressed=frozenset(pressed), **held)
        left, right = (actions.grab and self._is_held(query) for query in self._grab_queries)
        return (Hand(poses[0], poses[1], left), Hand(poses[2], poses[3], right)), actions

    def vibrate(self, side: int, amplitude: float, seconds: float) -> None:
        vibration = xr.HapticVibration(
            duration=max(round(seconds * 1e9), 1), amplitude=min(max(amplitude, 0.0), 1.0)
        )
        xr.apply_haptic_feedback(self._session, self._motors[side], vibration)

    def _is_held(self, query: xr.ActionStateGetInfo) -> bool:
        self._calls.timed(raw.xrGetActionStateBoolean, self._session, query, self._button_state)
        return bool(self._button_state.current_state)

    def _locate(self, space: xr.Space, time_ns: int) -> NDArray[np.float64] | None:
        self._calls.timed(raw.xrLocateSpace, space, self._space, time_ns, self._location)
        if int(self._location.location_flags) & _POSE_VALID != _POSE_VALID:
            return None
        return matrix_of(self._location.pose)

    def _stick(self, name: str, button_x: int, button_y: int) -> tuple[float, float]:
        state = self._stick_state
        self._calls.timed(raw.xrGetActionStateVector2f, self._session, self._queries[name], state)
        x, y = state.current_state.x + button_x, state.current_state.y + button_y
        travel = math.hypot(x, y)
        if travel <= self._dead_zone:
            return 0.0, 0.0
        scale = min((travel - self._dead_zone) / (1.0 - self._dead_zone), 1.0) / travel
        return x * scale, y * scale


def _suggest(
    instance: xr.Instance, profile: str, pairs: list[tuple[str, str]], actions: dict[str, xr.Action]
) -> None:
    implied = [
        (name, f"/user/hand/{side}/{component}")
        for name, (_, component) in _PER_HAND.items()
        for side in SIDES
    ]
    try:
        suggestion = xr.InteractionProfileSuggestedBinding(
            interaction_profile=xr.string_to_path(instance, profile),
            suggested_bindings=[
                xr.ActionSuggestedBinding(actions[name], xr.string_to_path(instance, path))
                for name, path in pairs + implied
            ],
        )
        xr.suggest_interaction_profile_bindings(instance, suggestion)
    except (xr.PathUnsupportedError, xr.PathFormatInvalidError):
        # Not fatal: the controller in the user's hand may well be another.
        _log.warning(
            "The runtime does not know %s, or one of its controls in the headset's bindings. "
            "Check their spelling against the OpenXR specification.",
            profile,
        )
