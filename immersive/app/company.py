"""Whoever else has a hand in a visit. This one is nobody; `training` has the others."""

from typing import TYPE_CHECKING

from immersive.errors import ImmersiveError
from immersive.geometry.vectors import Array
from immersive.scene import commands
from immersive.scene.state import State
from immersive.simulation.inputs import Inputs

if TYPE_CHECKING:
    from displays.frame import Picture
    from immersive.app.player import Player
    from immersive.app.visit import Visit


class Company:
    """A frame calls `before`, `obey` for each command, `after` the step, and then `shown`.

    Attributes:
        leads: whether physics is stepped, and the ground changed, on this machine.
        holds_site: whether no other site may be opened.
        keeps_edits: whether unsaved edits are written when the visit ends.
    """

    leads = keeps_edits = True
    holds_site = expects_crew = finished = False

    def close(self) -> None:
        pass

    def begin(self, player: "Player") -> None:
        """Take up the player, before its first frame."""

    def before(self, state: State, inputs: Inputs, dt_s: float) -> State:
        return state

    def obey(self, state: State, command: commands.Command, head: Array | None) -> State | None:
        """Return None for a command that is the player's own to carry out."""
        if isinstance(command, commands.CrewCommand):
            raise ImmersiveError("That needs an exercise, --host or --record.")
        return None

    def after(self, state: State, inputs: Inputs, dt_s: float) -> State:
        return state

    def has_arm(self, state: State) -> bool:
        """Return whether a dig is this viewer's to lead, and to be brought close to."""
        return True

    def shows_aids(self, state: State) -> bool:
        return True

    def shown(self, visit: "Visit", picture: "Picture | None") -> None:
        pass
