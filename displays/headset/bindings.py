"""The bindings file, checked: which control of which controller drives which action."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from displays.errors import DisplayError

VERSION = 1
SIDES = ("left", "right")
STICKS = ("move", "turn")
BUTTONS = ("teleport", "select", "grab", "menu", "recentre", "seated", "stop")
# For controllers without sticks.
STICK_BUTTONS = ("forward", "turn_left", "turn_right")
_ACTIONS = STICKS + BUTTONS + STICK_BUTTONS


@dataclass(frozen=True, slots=True)
class Bindings:
    """`profiles` maps an interaction profile's path to pairs of action name and input path."""

    dead_zone: float
    profiles: dict[str, list[tuple[str, str]]]


def parse_bindings(document: Mapping[str, Any]) -> Bindings:
    if document.get("version") != VERSION:
        raise _refusal(f"version is {document.get('version')}", f"Write 'version = {VERSION}'")
    if unknown := sorted(document.keys() - {"version", "dead_zone", "profiles"}):
        raise _refusal(f"'{unknown[0]}' is not a setting", "Use version, dead_zone or profiles")
    dead_zone = document.get("dead_zone", 0.0)
    if not isinstance(dead_zone, int | float) or not 0.0 <= dead_zone < 1.0:
        raise _refusal(f"dead_zone is {dead_zone!r}", "Give a number from 0 up to, but not, 1")
    profiles = document.get("profiles")
    if not isinstance(profiles, Mapping) or not profiles:
        raise _refusal("no controller is named", 'Add a table like [profiles."vendor/controller"]')
    return Bindings(
        dead_zone,
        {f"/interaction_profiles/{name}": _pairs(name, table) for name, table in profiles.items()},
    )


def _pairs(profile: str, table: object) -> list[tuple[str, str]]:
    if not isinstance(table, Mapping):
        raise _refusal(f"{profile} is not a table", f'Write [profiles."{profile}"]')
    pairs = []
    for action, controls in table.items():
        if action not in _ACTIONS:
            cause = f"{profile} binds '{action}', which is not an action"
            raise _refusal(cause, f"Use one of {', '.join(_ACTIONS)}")
        for control in controls if isinstance(controls, list) else [controls]:
            side, _, component = str(control).partition("/")
            if side not in SIDES or not component:
                cause = f"{profile} binds {action} to {control!r}"
                raise _refusal(cause, "Name a hand and a control, like 'left/trigger/value'")
            pairs.append((action, f"/user/hand/{side}/input/{component}"))
    return pairs


def _refusal(cause: str, remedy: str) -> DisplayError:
    return DisplayError(f"In the headset's bindings, {cause}. {remedy}.")
