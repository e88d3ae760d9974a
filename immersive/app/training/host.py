"""The machine that holds the one true world: it steps physics, judges, and tells its guests."""

import logging
import time
from collections import deque
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from immersive.app.cockpit.cockpit import Steering
from immersive.app.training import figures, messages, rules
from immersive.app.training.archive import Archive
from immersive.app.training.deeds import done
from immersive.app.training.kit import Kit
from immersive.app.training.member import Member
from immersive.app.training.messages import Deed, Presence, SharedCommand, Tick
from immersive.app.training.options import NO_ROLE, Sharing, is_on
from immersive.app.training.roster import AWAY_S, Entry, Roster
from immersive.app.training.switchboard import Switchboard
from immersive.errors import ImmersiveError
from immersive.exercise.lookout import Lookout
from immersive.exercise.notes import Note
from immersive.exercise.people import name_fault
from immersive.exercise.referee import Referee
from immersive.geometry.vectors import Array
from immersive.scene import commands
from immersive.scene.crew import Person, Progress
from immersive.scene.dig_spec import LinkSpec
from immersive.scene.state import State
from immersive.scene.world import World
from immersive.simulation.inputs import Inputs
from immersive.simulation.treading import Treading

if TYPE_CHECKING:
    from displays.frame import Picture
    from immersive.app.player import Player
    from immersive.app.training.console import Console
    from immersive.app.visit import Visit
    from immersive.app.wall.master import Wall

_JUDGE_S, _STALE_S, _FASTEST_M_S = 0.1, 0.5, 3.0
_NOTES_SENT, _NOTES_KEPT = 8, 60
_log = logging.getLogger(__name__)


class Host(Member):
    """It is a member too, though perhaps one who only watches. `wall` is set by whoever has one."""

    def __init__(self, world: World, sharing: Sharing, kit: Kit) -> None:
        exercise, wanted = world.scene.exercise, sharing.role
        if exercise is not None:
            if world.shape is not None:
                raise ImmersiveError("An exercise needs DEMs, and this scene's ground is a shape.")
            if wanted and wanted.strip().lower() != NO_ROLE and not exercise.role_named(wanted):
                roles = ", ".join(role.name for role in exercise.roles)
                raise ImmersiveError(f"There is no role {wanted!r}. Use {roles} or {NO_ROLE}.")
        super().__init__(world, sharing.name or "Host", kit)
        self.sharing, self.keeps_edits = sharing, exercise is None
        self.wall: Wall | None = None
        self.notes: deque[Note] = deque(maxlen=_NOTES_KEPT)
        self.archive: Archive | None = None
        self.resumed: tuple[Progress, tuple[Person, ...]] | None = None
        self._console: Console | None = None
        self._treadings: dict[str, Treading] = {}
        self._told, self._unjudged_s, self._tick_due_s = 0, 0.0, 0.0
        self._steering: tuple[Steering, float] | None = None
        self._linked: tuple[LinkSpec | None, bool] = None, False
        self._was_frozen = self._was_paused = self._halted = False
        with ExitStack() as held:
            shares = is_on(sharing.host, exercise is not None)
            self.board = held.enter_context(closing(Switchboard(world, sharing, self, shares)))
            self._held, self.expects_crew = held.pop_all(), shares

    def close(self) -> None:
        self._held.close()
        super().close()

    def begin(self, player: "Player") -> None:
        world, exercise, state, hold = (
            self.world,
            self.exercise,
            player.state,
            self._held.enter_context,
        )
        link = player.cockpit.spec.link
        if exercise is not None and exercise.link is not None and link == world.scene.dig.link:
            link = exercise.link  # Unless an option has changed it.
        progress, people = self.resumed or (None, ())
        self.referee, self.roster = Referee(world, link, progress), Roster(exercise, state.rig)
        self._held.callback(self.roster.comforts.close)
        self.roster.last = {each.role: each for each in people if each.role}
        instructed = self.kit.portal is not None and is_on(self.sharing.instructor, bool(exercise))
        self.lookout = hold(closing(Lookout(world, maps=instructed or exercise is not None)))
        if isinstance(self.sharing.record, Path):
            self.archive = hold(closing(Archive(self.sharing.record, world, link)))
        if instructed:
            from immersive.app.training.console import Console

            self._console = Console(self)
        self.own = self.roster.admit(self.name, Presence(0, self.sharing.role))
        role = exercise and exercise.role_named(self.own.place.role or "")
        stays = not (role and (role.at or role.aboard or role.heading_deg is not None))
        if stays and self.own.place.role not in self.roster.last:
            self.own.place = replace(self.own.place, move=None)
        self.place, self.progress = self.own.place, self.referee.progress
        if exercise is not None and state.clock.rate == 1 and self.resumed is None:
            player.state = replace(state, clock=replace(state.clock, rate=exercise.rate))
        super().begin(player)
        self.referee.tell("start", f"{world.title} {'goes on' if people else 'begins'}", told=False)
        self._apply_link(player.state)

    def before(self, state: State, inputs: Inputs, dt_s: float) -> State:
        self.own.presence = Presence(
            0, None, self.me, frame_ms=self.frame_ms, trouble=self.kit.trouble
        )
        self.own.heard_s = now_s = time.monotonic()
        while self.board.inbox:
            state = self._take(state, *self.board.inbox.popleft())
        while self.kit.photographs:
            self._file(self.own, self.kit.photographs.popleft())
        self._call_roll(now_s)
        if self._console is not None:
            state = self._console.obey(state)
        state = self._frozen(state)
        people = self.roster.people
        drivers = [p.name for p in people if p.sits and rules.has(self.exercise, p.role, "rover")]
        self.driver = self.driver if self.driver in drivers else next(iter(drivers), None)
        if self.driver != self.name:
            entry = self.roster.entries.get(self.driver or "")
            fresh = entry is not None and now_s < entry.heard_s + _STALE_S
            inputs.driver = entry.presence.driving if entry and fresh else (0.0, 0.0)
        self._steer(now_s)
        self.place, self.progress = self.own.place, self.referee.progress
        self.others = tuple(each for each in people if each.name != self.name)
        return super().before(state, inputs, dt_s)

    def obey(self, state: State, command: commands.Command, head: Array | None) -> State | None:
        if (own := super().obey(state, command, head)) is not None:
            return own
        if isinstance(command, commands.SetLink):
            self.referee.link = command.link
        if isinstance(command, commands.CrewCommand) and isinstance(command, SharedCommand):
            assert self.me is not None
            return done(self, state, self.own, Deed(0, 0, 0, self.me, command))
        return None

    def after(self, state: State, inputs: Inputs, dt_s: float) -> State:
        state, now_s = super().after(state, inputs, dt_s), time.monotonic()
        for person in state.crew:
            treading = self._treadings.get(person.name) or Treading(self.world)
            self._treadings[person.name] = treading
            treading.walk(person.head if person.stance == "stands" else None, _FASTEST_M_S, dt_s)
        self._unjudged_s += dt_s
        if self._unjudged_s >= _JUDGE_S:
            self._judge(state, self._unjudged_s)
            self._unjudged_s = 0.0
        while self.referee.notes:
            self._announce(self.referee.notes.pop(0))
        if self.board.is_open and now_s > self._tick_due_s:
            self._tick_due_s = now_s + messages.TICK_S
            self.board.publish(state, self._tick(state), self.chart)
        if self._console is not None:
            self._console.report(state)
        return state

    def shown(self, visit: "Visit", picture: "Picture | None") -> None:
        self.kit.film(picture, self.name, self.own.place.watched, at_host=True)
        if self.archive is not None and self.me is not None:
            self.archive.frame(visit, self.me, self.chart)

    def refusal_of(self, name: str) -> str | None:
        """The switchboard's thread asks this."""
        taken = name.casefold() == self.name.casefold()
        return (
            f"The host's name is {name!r} too. Give another --name." if taken else name_fault(name)
        )

    def _take(self, state: State, name: str, message: Presence | Deed) -> State:
        entry = self.roster.entries.get(name)
        known = entry is not None and entry.place.instance == message.instance
        if isinstance(message, Presence):
            entry = entry if entry and known else self.roster.admit(name, message)
            person = message.person and replace(message.person, name=name, role=entry.place.role)
            entry.presence, entry.heard_s = replace(message, person=person), time.monotonic()
            if message.comfort is not None:
                self.roster.comforts.keep(name, message.comfort)
            if message.steering and rules.has(self.exercise, entry.place.role, "arm"):
                self._add_steering(message.steering)
        elif entry and known and message.number == max(entry.place.done + 1, message.oldest):
            entry.place = replace(entry.place, done=message.number)
            try:
                if message.jpeg:
                    self._file(entry, message.jpeg)
                state = done(self, state, entry, message)
            except ImmersiveError as error:
                entry.place = replace(entry.place, refusal=(message.number, str(error)))
        return state

    def _add_steering(self, new: Steering) -> None:
        self.player.cockpit.steering.add(new)
        self._steering = Steering(new.held, new.clutched), time.monotonic()

    def _steer(self, now_s: float) -> None:
        """A guest's switches stay as they were between its messages, but not for long."""
        if self._steering is not None and now_s < self._steering[1] + _STALE_S:
            self.player.cockpit.steering.add(self._steering[0])

    def _file(self, entry: Entry, jpeg: bytes) -> None:
        if entry.captions and self.archive is not None:
            role, elapsed_s = entry.place.role or "", self.progress.elapsed_s
            self.archive.photograph(elapsed_s, role, entry.captions.pop(0), jpeg)

    def _call_roll(self, now_s: float) -> None:
        connected, watched = self.board.round_trips_s(), self.kit.portal and self.kit.portal.watched
        for name, entry in self.roster.entries.items():
            person, role = entry.presence.person, entry.place.role
            reached = entry is self.own or (name in connected and now_s < entry.heard_s + AWAY_S)
            if entry.here != (here := reached and person is not None):
                entry.here = here
                text = f"{name} has {'joined' if here else 'left'}"
                text += f", as {role}" * (here and role not in (None, name))
                self.referee.tell("crew", text, told=entry is not self.own)
            if here and person is not None and role is not None:
                self.roster.last[role] = person
            if entry.place.watched != (name in (watched or ())):
                entry.place = replace(entry.place, watched=not entry.place.watched)

    def _frozen(self, state: State) -> State:
        """Freezing stops the clock and the arm. Only what it stopped is started again."""
        frozen, digger = self.referee.progress.frozen, self.player.cockpit.digger
        if frozen == self._was_frozen:
            return state
        self._was_frozen = frozen
        if frozen:
            self._was_paused = state.clock.paused
            if self._halted or (state.dig is not None and not state.dig.stopped):
                self._halted = True
                digger.stop()
        elif self._halted:
            self._halted = False
            digger.reset()
        return replace(state, clock=replace(state.clock, paused=frozen or self._was_paused))

    def _judge(self, state: State, dt_s: float) -> None:
        people = {
            each.role: figures.in_seat(self.world, each, state.rover)
            for each in self.roster.people
            if each.role is not None
        }
        heads_m = {role: p.head.origin_m for role, p in people.items() if p.stance != "unseen"}
        self.lookout.follow(state, heads_m)
        dug_kg = state.dig.reading.delivered_kg if state.dig else 0.0
        self.referee.step(people, self.lookout.skies, dug_kg, dt_s)
        self.chart, self.progress = self.lookout.chart, self.referee.progress
        self.board.route(self.roster.people, self.progress, self.referee.link)
        self._apply_link(state)
        if self.sharing.name is not None:
            self.roster.comforts.keep(self.name, state.comfort)
        if self.archive is not None and (trouble := self.archive.follow(self, people)):
            self.referee.tell("alarm", trouble, self.place.role)

    def _apply_link(self, state: State) -> None:
        """The arm is at the far end of the same link as the voice."""
        referee, cockpit = self.referee, self.player.cockpit
        progress, link = referee.progress, referee.link
        delays_s = [each.round_trip_s for each in progress.faults if each.kind == "delay"]
        link = replace(link, round_trip_s=delays_s[-1]) if delays_s else link
        # An exercise's blackouts go by its own clock, and not the dig's.
        link = replace(link, blackouts=()) if self.exercise else link
        operators = (role for role in progress.gauges if rules.has(self.exercise, role, "arm"))
        lost = any(progress.has("signal", role) for role in (None, *operators))
        lost = lost or (self.exercise is not None and referee.blacked_out)
        if link != self._linked[0]:
            cockpit.spec = replace(cockpit.spec, link=link)
        if state.dig is not None and state.dig.phase != "ending":
            if link != state.dig.link and (self.exercise or link != self._linked[0]):
                cockpit.obey(commands.SetLink(link), state, None)
            if lost != state.dig.blackout and (lost or self._linked[1]):
                cockpit.obey(commands.SetBlackout(lost), state, None)
        self._linked = link, lost

    def _announce(self, note: Note) -> None:
        self.notes.append(note)
        self._told += note.told
        if self.archive is not None:
            self.archive.note(note)
        if note.told and note.role in (None, self.place.role):
            self.hear(note)
        elif note.kind != "start" and (self.exercise is not None or self.board.is_open):
            _log.info("%s", note.text)

    def _tick(self, state: State) -> Tick:
        told = [note for note in self.notes if note.told][-_NOTES_SENT:]
        now_s, entries = time.monotonic(), self.roster.entries
        return Tick(
            messages.common_of(state),
            self.referee.progress,
            tuple(self.me if p.name == self.name and self.me else p for p in self.roster.people),
            {name: each.place for name, each in entries.items() if now_s < each.heard_s + AWAY_S},
            self.driver,
            tuple(told),
            self._told,
        )
