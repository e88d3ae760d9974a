"""Who has joined a host, in which role, and where each begins."""

import math
import secrets
import time
from dataclasses import dataclass, field

from msgspec.structs import replace

from immersive.app.training.messages import Move, Place, Presence
from immersive.app.training.options import NO_ROLE
from immersive.errors import ImmersiveError
from immersive.exercise.people import Comforts
from immersive.geometry.body import az_el_deg, lat_lon_deg, level_axes
from immersive.geometry.triples import crossed, moved
from immersive.scene.crew import Person
from immersive.scene.exercise_spec import Exercise, is_named
from immersive.scene.state import Rig

# After so long without a word, someone is no longer drawn, and another may take their role.
AWAY_S = 8.0
_ELBOW_ROOM_M, _MOST_ENTRIES = 1.6, 200


@dataclass
class Entry:
    place: Place
    presence: Presence
    heard_s: float = field(default_factory=time.monotonic)
    here: bool = False
    captions: list[str] = field(default_factory=list)  # Of photographs that are yet to come.


class Roster:
    """`last` holds where each role was last seen, which is where it comes back."""

    def __init__(self, exercise: Exercise | None, start: Rig) -> None:
        self.entries: dict[str, Entry] = {}
        self.last: dict[str, Person] = {}
        self.comforts, self._exercise, self._start = Comforts(), exercise, start

    @property
    def people(self) -> tuple[Person, ...]:
        return tuple(
            e.presence.person for e in self.entries.values() if e.here and e.presence.person
        )

    def entry_of(self, who: str) -> Entry:
        """`who` is a name or a role, of someone who is here."""
        for name, entry in self.entries.items():
            if entry.here and (is_named(name, who) or is_named(entry.place.role or "", who)):
                return entry
        raise ImmersiveError(f"Nobody here is {who[:60]!r}.")

    def admit(self, name: str, presence: Presence) -> Entry:
        """One who was here before has the same role again, unless they ask for another."""
        was = self.entries.pop(name, None)
        if len(self.entries) >= _MOST_ENTRIES:
            self.entries = {name: each for name, each in self.entries.items() if each.here}
        wanted = presence.wanted_role or ((was.place.role or NO_ROLE) if was else None)
        role, refusal = self._cast(name, wanted)
        for other in self.entries.values():
            if role is not None and other.place.role == role:
                other.place = replace(other.place, role=None)
        place = Place(
            presence.instance, role, self._move(role), self.comforts.of(name), 0, (0, refusal)
        )
        self.entries[name] = entry = Entry(place, presence)
        return entry

    def _cast(self, name: str, wanted: str | None) -> tuple[str | None, str]:
        if wanted is not None and is_named(wanted, NO_ROLE):
            return None, ""
        if self._exercise is None:
            return name, ""
        now_s, roles = time.monotonic(), [role.name for role in self._exercise.roles]
        # One who is still loading has been heard, though not seen.
        held = {e.place.role for e in self.entries.values() if e.here or now_s < e.heard_s + AWAY_S}
        promised = {each.place.role for each in self.entries.values()}
        free = sorted((role for role in roles if role not in held), key=promised.__contains__)
        if role := next((each for each in free if is_named(each, wanted or each)), None):
            return role, ""
        if not wanted:
            cause = "No role is free"
        elif any(is_named(each, wanted) for each in roles):
            cause = f"The role {wanted!r} is not free"
        else:
            cause = f"There is no role {wanted!r}"
        remedy = f"To take one of {', '.join(roles)}, join again with --role."
        return None, f"{cause}, so you only watch. {remedy}"

    def _move(self, name: str | None) -> Move:
        serial, start = secrets.randbits(48) + 1, self._start
        if (person := self.last.get(name or "")) is not None:
            heading_deg = az_el_deg(person.body.forward @ level_axes(person.body.up))[0]
            return Move(serial, lat_lon_deg(person.head.origin_m), heading_deg, person.sits)
        role = self._exercise.role_named(name or "") if self._exercise else None
        # Side by side, to the right and the left in turn.
        count = len(self.entries)
        aside_m = _ELBOW_ROOM_M * math.ceil(count / 2) * (1 if count % 2 else -1)
        at = lat_lon_deg(moved(start.floor_body_m, crossed(start.forward_body, start.up), aside_m))
        heading_deg = az_el_deg(start.forward_body @ level_axes(start.up))[0]
        if role is None:
            return Move(serial, at, heading_deg)
        own_deg = heading_deg if role.heading_deg is None else role.heading_deg
        return Move(serial, role.at or at, own_deg, role.aboard)
