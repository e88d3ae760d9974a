"""A recording in place of a host: the world is the tape's, and the viewpoint anyone's."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from immersive.app.training import figures, messages
from immersive.app.training.guest import FarDigger
from immersive.app.training.kit import Kit
from immersive.app.training.member import Member
from immersive.errors import ImmersiveError
from immersive.exercise.notes import Note
from immersive.exercise.recording import topics
from immersive.exercise.recording.shots import Shot
from immersive.exercise.recording.tape import Head, Tape
from immersive.geometry.vectors import Array
from immersive.scene import commands
from immersive.scene.crew import Person
from immersive.scene.exercise_spec import is_named
from immersive.scene.state import Clock, Editing, State
from immersive.scene.world import World
from immersive.simulation.inputs import Inputs
from immersive.simulation.rig import head_on_body

if TYPE_CHECKING:
    from immersive.app.player import Player

FREE, SKIP_S, _FASTEST = "free", 10.0, 1000.0
_CHANGES = messages.SharedCommand | commands.EditCommand | commands.SetSeat | commands.SetPlanTool


def people_of(shot: Shot) -> tuple[Person, ...]:
    return (shot.host, *shot.state.crew)


def person_named(shot: Shot, name: str) -> Person | None:
    named = (p for p in people_of(shot) if is_named(p.name, name) or is_named(p.role or "", name))
    return next(named, None)


def seen_by(world: World, shot: Shot, person: Person | None, own: State) -> State:
    """Return a frame for another viewer than its host: one of its people, or `own`'s."""
    state, duty = shot.state, shot.state.duty
    assert duty is not None
    state = replace(
        messages.with_common(replace(own, rover=None), messages.common_of(state)),
        rock_edits=state.rock_edits,
        plan=replace(own.plan, traverse=state.plan.traverse, towers=state.plan.towers),
        soil_version=state.soil_version,
        crew=people_of(shot),
        duty=replace(duty, name="", role=None, embodied=False, shows_cuff=False, cuff_m=None),
    )
    assert state.duty is not None
    duty = replace(state.duty, follows=person and person.name, role=person and person.role)
    return replace(state, duty=replace(duty, shows_cuff=bool(duty.role and world.scene.exercise)))


class Replayer(Member):
    """`view` is whose eyes it looks through, or FREE. One that `waits` draws nothing late.

    Unless it is `placed`, a free viewer begins where the host was.
    """

    leads = keeps_edits = False

    def __init__(
        self,
        world: World,
        kit: Kit,
        tape: Tape,
        time_s: float,
        view: str | None,
        waits: bool = False,
        placed: bool = False,
    ) -> None:
        super().__init__(world, "", kit)
        self.tape, self._head, self._waits = tape, Head(tape, world), waits
        self.notes = list(
            zip(tape.times_of(topics.EVENTS), tape.all_of(topics.EVENTS, Note), strict=True)
        )
        self.time_s, self.rate, self.paused = time_s, 1.0, False
        self._frame = tape.frame_at(time_s)
        self.shot = self._head.seek(self._frame)
        self._placed, self._is_recorded = placed, False
        self._camera: str | None = None
        self.view = self.shot.host.name if view is None else view

    def begin(self, player: "Player") -> None:
        self.player, player.cockpit.digger = player, FarDigger(self.world)
        self.rate, player.planner.waits = player.state.clock.rate, self._waits
        state, recorded, self._camera = player.state, self.shot.state, player.state.camera
        if not self._placed:
            state = replace(
                state, rig=recorded.rig, chart=recorded.chart, exposure=recorded.exposure
            )
        player.state = self.after(self.before(state, Inputs(), 0.0), Inputs(), 0.0)

    def before(self, state: State, inputs: Inputs, dt_s: float) -> State:
        was_s, end_s = self.time_s, float(self.tape.times_s[-1])
        self.time_s = min(max(was_s + self.rate * dt_s * (not self.paused), 0.0), end_s)
        for at_s, note in self.notes:
            if was_s < at_s <= self.time_s and note.kind != "start":
                self.player.tell(note.text, logged=False)
        if (frame := self.tape.frame_at(self.time_s)) != self._frame:
            self._frame, self.shot = frame, self._head.seek(frame)
        if self._is_recorded:  # What was the host's own is not the viewer's.
            own = {
                "helmet_lamps": False,
                "shows_suit": False,
                "editing": Editing(),
                "overhead": None,
            }
            state, self._is_recorded = replace(state, camera=self._camera, **own), False
        self.view = FREE if any(inputs.move) else self.view
        self.chart, person = self._head.chart, person_named(self.shot, self.view)
        state = seen_by(self.world, self.shot, None if self.view == FREE else person, state)
        inputs.rover = state.rover
        return replace(self._following(state, inputs), clock=self._clock(), fade=0.0)

    def obey(self, state: State, command: commands.Command, head: Array | None) -> State | None:
        match command:
            case commands.Seek(time_s):
                self.time_s = time_s
            case commands.SetTime(et_s):
                self.time_s += SKIP_S if et_s > state.clock.et_s else -SKIP_S
            case commands.SetPlayback(rate, paused):
                self.rate, self.paused = min(max(rate, -_FASTEST), _FASTEST), paused
            case commands.Follow(name):
                self.view = name or FREE
            case commands.ShowCuff(shown):
                self._wants_cuff = shown
            case commands.GoTo() | commands.Teleport() | commands.ShowOverhead():
                self.view = FREE
                return None
            case _ if isinstance(command, _CHANGES | commands.CrewCommand):
                raise ImmersiveError("A recording cannot be changed. Go on from it with --resume.")
            case _:
                return None
        return state

    def after(self, state: State, inputs: Inputs, dt_s: float) -> State:
        shot, person = self.shot, person_named(self.shot, self.view)
        state, self._camera = (
            replace(state, clock=self._clock(), play_s=shot.state.play_s),
            state.camera,
        )
        if person is shot.host and inputs.tracking_from_head is None and self.view != FREE:
            # The very frame that was drawn, though through any camera that is chosen now.
            recorded, worn = shot.state, len(shot.eyes) > 1
            rig = (
                figures.rig_at(recorded.rig, person.head, person.body.up) if worn else recorded.rig
            )
            camera = state.camera or (None if worn else recorded.camera)
            state = replace(recorded, clock=state.clock, rig=rig, camera=camera, vignette=0.0)
            state, self._is_recorded = replace(state, comfort=self.player.state.comfort), True
        if state.duty is not None and state.duty.shows_cuff:
            head = person.head if person else head_on_body(state.rig, inputs.tracking_from_head)
            self.paint_cuff(state, head, self._waits)
            shown = self._wants_cuff and inputs.tracking_from_head is None
            state = replace(state, duty=replace(state.duty, shows_cuff=shown))
        return state

    def has_arm(self, state: State) -> bool:
        return False

    def _clock(self) -> Clock:
        """Its rate is the playback's, so that the keys for time work on that."""
        return Clock(self.shot.state.clock.et_s, self.rate, self.paused)
