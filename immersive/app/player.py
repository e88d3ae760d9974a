"""One person's State in a world, stepped a frame at a time. It needs no OpenGL."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from immersive.app.cockpit.cockpit import Cockpit
from immersive.app.company import Company
from immersive.app.planning.planner import Planner
from immersive.errors import ImmersiveError
from immersive.geometry.vectors import Array
from immersive.geometry.view import Tangents
from immersive.scene import commands
from immersive.scene.dig_spec import DigSpec
from immersive.scene.state import State
from immersive.scene.world import World
from immersive.simulation.inputs import Inputs
from immersive.simulation.step import apply, step
from immersive.simulation.treading import Treading

_NOTICE_S, _READ_A_SECOND = 10.0, 8
_log = logging.getLogger(__name__)


class Player:
    """`head` is the last frame's, in tracking space. `window` is that of its view."""

    def __init__(self, world: World, state: State, dig: DigSpec | None = None) -> None:
        self.world, self.state = world, state
        self.treading, self.company = Treading(world), Company()
        self.cockpit, self.planner = Cockpit(world, dig), Planner(world)
        self.head: Array | None = None
        self.window: Tangents = -0.8, 0.8, -0.45, 0.45
        self._notice, self._notice_until_s = "", 0.0

    def close(self) -> None:
        try:
            self.cockpit.close()
        finally:
            self.planner.close()

    @property
    def notice(self) -> str:
        """What the user was last told, while it is fresh."""
        return self._notice if time.monotonic() < self._notice_until_s else ""

    def tell(self, text: str, logged: bool = True) -> None:
        self._notice, self._notice_until_s = (
            text,
            time.monotonic() + max(_NOTICE_S, len(text) / _READ_A_SECOND),
        )
        if logged:
            _log.info("%s", text)

    @contextmanager
    def telling_refusals(self) -> Iterator[None]:
        try:
            yield
        except ImmersiveError as error:
            self.tell(str(error))

    def keep_company(self, company: Company) -> None:
        self.company = company
        company.begin(self)

    def begin(self, demo: bool = False) -> None:
        """Set the arm down, if the scene or the options ask for that."""
        if self.cockpit.spec.starts and self.company.leads:
            self.cockpit.obey(commands.StartDig(), self.state, None)
            if demo:
                self.cockpit.digger.play()
            self.state = self.cockpit.follow(self.state)

    def end_dig(self) -> None:
        """Wait until the ground is final, and the viewer stands as before."""
        self.cockpit.close()
        self.state = self.cockpit.follow(self.state)

    def advance(self, inputs: Inputs, dt_s: float) -> None:
        cockpit, planner, company = self.cockpit, self.planner, self.company
        self.head = head = inputs.tracking_from_head
        state = company.before(self.state, inputs, dt_s)
        for command in inputs.commands:
            with self.telling_refusals():
                state = company.obey(state, command, head) or self.obey(state, command, head)
        cockpit.kneels = cockpit.kneels and company.has_arm(state)
        state = cockpit.follow(state)
        while cockpit.digger.news:
            self.tell(cockpit.digger.news.pop(0))
        if planner.link is not None:
            state = planner.link.follow(state, dt_s)
        while planner.news:
            self.tell(planner.news.popleft())
        stepped = step(self.world, state, inputs, dt_s)
        if stepped.clock.paused and not state.clock.paused:
            self.tell("Time has stopped where the SPICE kernels end. Add more with --kernel.")
        try:
            self.world.lighting(stepped)
        except ImmersiveError as error:  # A gap in the user's kernels.
            stepped = replace(stepped, clock=replace(state.clock, paused=True))
            self.tell(str(error))
        if company.leads:
            stepped = self.treading.with_dust(stepped, dt_s)
        stepped = company.after(stepped, inputs, dt_s)
        if stepped.dig or stepped.screen or stepped.camera:
            stepped = cockpit.with_screen(stepped, head, self.window)
        stepped = planner.illustrated(stepped, head)
        self.state = stepped if company.shows_aids(stepped) else replace(stepped, board=None)

    def obey(self, state: State, command: commands.Command, head: Array | None) -> State:
        if isinstance(command, commands.DigCommand):
            self.cockpit.obey(command, state, head)
            return state
        if isinstance(command, commands.Recentre):
            self.cockpit.recentre()
            self.planner.recentre()
        return apply(self.world, state, command, head)

    def tread(self, dt_s: float) -> None:
        """Lay what the last step has left on the ground."""
        if self.company.leads:
            self.treading.follow(self.state, self.head, dt_s)
