"""One person's own part in a shared world, which is the same on the host and on a guest."""

import math
import time
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING

from msgspec.structs import replace

from devices.sound import tones
from immersive.app.company import Company
from immersive.app.training import figures, rules
from immersive.app.training.kit import Kit
from immersive.app.training.messages import Move, Place
from immersive.errors import ImmersiveError
from immersive.exercise.cuff import Face, card_of, face_of
from immersive.exercise.lookout import Chart
from immersive.exercise.notes import Note
from immersive.exercise.referee import role_of
from immersive.exercise.suit import alarms_of
from immersive.geometry.body import level_axes, local_from_az_el
from immersive.geometry.chart import chart_origin
from immersive.geometry.triples import Pose, crossed, moved, normalised
from immersive.geometry.vectors import Array, Vec3, unit, vec3
from immersive.scene import commands
from immersive.scene.crew import Duty, Person, Progress
from immersive.scene.drawing import CUFF_PX
from immersive.scene.following import boarded
from immersive.scene.state import State
from immersive.scene.world import World
from immersive.simulation.inputs import Inputs
from immersive.simulation.rig import Room, head_on_body
from immersive.simulation.step import apply
from immersive.terrain.turns import wait_for_turn

if TYPE_CHECKING:
    from immersive.app.player import Player

_FADE_OUT_S, _FADE_IN_S = 0.3, 0.6
_CUFF_S, _ALARM_S, _AT_HAND_M = 0.25, 20.0, 6.0
_CUFF_WIDTH_M, _WRIST_M, _OVER_WRIST_M = 0.15, 0.12, 0.05
_ALARM, _CHIME = tones(880, 660, 880, 660, 880, 660), tones(660, 990, each_s=0.1)
_SHUTTER = tones(2000, 0, 1400, each_s=0.02)


class Member(Company):
    """A host or a guest keeps `place`, `progress`, `others`, `driver` and `chart` up to date."""

    holds_site = True

    def __init__(self, world: World, name: str, kit: Kit) -> None:
        self.world, self.name, self.kit, self.exercise = world, name, kit, world.scene.exercise
        self.place, self.progress = Place(0, None), Progress()
        self.others: tuple[Person, ...] = ()
        self.driver: str | None = None
        self.chart: Chart | None = None
        self.me: Person | None = None
        self.muted, self.frame_ms = False, 0.0
        self._moved, self._moves = 0, 0
        self._painter = ThreadPoolExecutor(1, "cuff")
        self._painting: Future[None] | None = None
        self._face: Face | None = None
        self._cuff_due_s = self._alarm_due_s = 0.0
        self._alarms: tuple[str, ...] = ()
        self._wants_cuff, self._brief = True, ""

    def close(self) -> None:
        self._painter.shutdown()

    def begin(self, player: "Player") -> None:
        self.player, role = player, self.place.role
        state = replace(player.state, duty=self._duty(None))
        state = replace(state, comfort=self.place.comfort or state.comfort)
        if player.state.comfort.seated:
            state = replace(state, comfort=replace(state.comfort, seated=True))
        if self.place.move is not None:
            state = self._put(state, self.place.move, None)
        if not rules.has(self.exercise, role, "arm"):
            player.cockpit.show("off")
        head = head_on_body(state.rig, None)
        player.state, self.me = state, figures.person_of(self.world, state, head, None, 0, 0.0)
        if self.exercise is not None:
            part = f"You are {role}." if role else "You have no role, and are not seen."
            self._brief = f"{part} {self.exercise.brief}".strip()

    def before(self, state: State, inputs: Inputs, dt_s: float) -> State:
        duty, head, move = self._duty(state.duty), inputs.tracking_from_head, self.place.move
        if self._brief:  # Not before there is a picture to read it on.
            self.player.tell(self._brief + f" {self.place.refusal[1]}".rstrip())
            self._brief = ""
        fade = max(state.fade - dt_s / _FADE_IN_S, 0.0)
        if move is not None and move.serial != self._moved:
            # It is black for a whole frame before the move.
            fade = min(state.fade + dt_s / _FADE_OUT_S, 1.0)
            state = self._put(state, move, head) if state.fade == 1.0 else state
        if duty.role is not None and self.progress.frozen:
            inputs.move, inputs.tracking_from_aim = (0.0, 0.0, 0.0), None
        if duty.role is not None and self.exercise is not None:
            inputs.fast = False
        was, rover = {each.name: each for each in state.crew}, state.rover
        crew = tuple(figures.eased_person(was.get(p.name), p, dt_s) for p in self.others)
        if rover is not None:
            rover = replace(rover, passenger=self.driver not in (None, self.name))
        lamps = state.helmet_lamps and rules.lamps_work(self.progress, duty.role)
        state = replace(state, duty=duty, crew=crew, fade=fade, rover=rover, helmet_lamps=lamps)
        return self._following(state, inputs)

    def obey(self, state: State, command: commands.Command, head: Array | None) -> State | None:
        assert state.duty is not None
        if isinstance(command, commands.SetSeat) and command.seat != "off":
            self._check_boarding(state)
        self.check(command)
        match command:
            case commands.ShowCuff(shown):
                self._wants_cuff = shown
            case commands.SetMuted(muted):
                self.muted = muted
            case commands.Follow(name):
                return replace(state, duty=replace(state.duty, follows=name))
            case commands.Seek():
                raise ImmersiveError("This is no recording.")
            case commands.Photograph():
                self.kit.wants_photograph = True
                self.kit.play("shutter", _SHUTTER)
                return None
            case _:
                return None
        return state

    def _check_boarding(self, state: State) -> None:
        if (rover := state.rover) is None:
            self.check(commands.StartRover("drive"))
            return
        far = math.dist(state.rig.floor_body_m, rover.pose.origin_m) > _AT_HAND_M
        if far and rover.seat == "off" and self.exercise is not None and self.place.role:
            raise ImmersiveError("Walk to the rover first.")

    def check(self, command: commands.Command) -> None:
        rules.check(self.exercise, self.progress, self.place.role, command)

    def after(self, state: State, inputs: Inputs, dt_s: float) -> State:
        assert state.duty is not None
        duty, head = state.duty, head_on_body(state.rig, inputs.tracking_from_head)
        self.me = figures.person_of(self.world, state, head, self.me, self._moves, dt_s)
        self.frame_ms += 0.1 * (1e3 * dt_s - self.frame_ms)
        if state.rover is not None and any(each.sits for each in state.crew):
            crew = tuple(figures.in_seat(self.world, each, state.rover) for each in state.crew)
            hands = tuple(prop for prop in state.props if prop.model.startswith("glove"))
            state = self.world.stage.dressed(replace(state, crew=crew), head, hands)
        if time.monotonic() > self._cuff_due_s and self.exercise is not None:
            self._cuff_due_s = time.monotonic() + _CUFF_S
            self.paint_cuff(state, head)
            self._sound_alarms()
        if self.kit.wants_photograph:
            duty = replace(duty, shows_cuff=False)
        elif duty.shows_cuff and inputs.tracking_from_head is not None:
            corners_m = _on_wrist(state, inputs, head)
            duty = replace(duty, cuff_m=corners_m, shows_cuff=corners_m is not None)
        return state if duty is state.duty else replace(state, duty=duty)

    def has_arm(self, state: State) -> bool:
        if self.exercise is not None:
            return self.place.role is not None and rules.has(self.exercise, self.place.role, "arm")
        if state.dig is None or not self.others:
            return True
        return math.dist(state.rig.floor_body_m, state.dig.work.origin_m) < _AT_HAND_M

    def shows_aids(self, state: State) -> bool:
        """A photograph is of the scene alone."""
        duty = state.duty
        hidden = duty is not None and duty.role is not None and not duty.progress.aids
        return not (hidden or self.kit.wants_photograph)

    def hear(self, note: Note) -> None:
        if note.told and note.role in (None, self.place.role):
            self.player.tell(note.text)
            self.kit.play("chime", _CHIME)

    def paint_cuff(self, state: State, head: Pose, wait: bool = False) -> None:
        if self._painting is not None and self._painting.done():
            self._painting.result()  # A fault of the worker's must not pass unseen.
            self._painting = None
        face = face_of(self.world, state, head, self.chart) if self._painting is None else None
        if face is not None and self.player.head is not None:  # A wearer has no other notices.
            face = face._replace(message=self.player.notice)
        if face is not None and face != self._face:
            self._face, self._painting = face, self._painter.submit(self._hang, face)
        if wait and self._painting is not None:
            self._painting.result()

    def _hang(self, face: Face) -> None:
        wait_for_turn()
        self.world.drawing.cuff = card_of(face)

    def _duty(self, was: Duty | None) -> Duty:
        role = self.place.role
        cuffed = rules.has(self.exercise, role, "cuff")
        return Duty(
            self.name,
            role,
            self.progress,
            role is not None and role_of(self.exercise, role).side == "surface",
            was.follows if was else None,
            self.muted,
            cuffed and self._wants_cuff,
        )

    def _put(self, state: State, move: Move, head: Array | None) -> State:
        self._moved, self._moves = move.serial, self._moves + 1
        if move.aboard and state.rover is not None:
            return boarded(self.world, state, "seat")
        state = apply(self.world, state, commands.GoTo(*move.at), head)
        if move.heading_deg is None:
            return state
        forward = vec3(level_axes(state.rig.up) @ local_from_az_el(move.heading_deg, 0.0))
        return replace(state, rig=replace(state.rig, forward_body=forward))

    def _following(self, state: State, inputs: Inputs) -> State:
        """Moving lets go. A wearer goes along, but is not turned."""
        assert state.duty is not None
        if state.duty.follows is None:
            return state
        person = next((each for each in state.crew if each.name == state.duty.follows), None)
        if person is None or any(inputs.move):
            return replace(state, duty=replace(state.duty, follows=None))
        up, turns = (
            self.world.surface.up_at(person.head.origin_m),
            inputs.tracking_from_head is None,
        )
        rig = figures.rig_at(state.rig, person.head, up, turns)
        return replace(state, rig=rig, chart=chart_origin(unit(rig.floor_body_m), state.chart))

    def _sound_alarms(self) -> None:
        """A new one sounds at once, and any that stands sounds again now and then."""
        gauges, now_s = self.progress.gauges.get(self.place.role or ""), time.monotonic()
        if gauges is None or self.progress.frozen or self.progress.outcome:
            return
        role = role_of(self.exercise, self.place.role or "")
        alarms = alarms_of(gauges, role, self.world.scene.limits.walk_back_s)
        if set(alarms) - set(self._alarms) or (alarms and now_s > self._alarm_due_s):
            self._alarm_due_s = now_s + _ALARM_S
            self.kit.play("alarm", _ALARM)
        self._alarms = alarms


def _on_wrist(state: State, inputs: Inputs, head: Pose) -> tuple[Vec3, Vec3, Vec3] | None:
    """It faces the eyes from over the left forearm, unless the wrist panel is there."""
    hands = inputs.hands
    grip, aim = (
        (hands.tracking_from_grips[0], hands.tracking_from_aims[0]) if hands else (None, None)
    )
    if grip is None or aim is None or state.panel is not None:
        return None
    room = Room(state.rig)
    middle_m = moved(room.pose(grip).origin_m, room.pose(aim).forward, -_WRIST_M)
    middle_m = moved(middle_m, state.rig.up, _OVER_WRIST_M)
    away_m = moved(middle_m, head.origin_m, -1.0)
    if not any(across := crossed(away_m, head.up)):
        return None
    right, tall_m = normalised(across), _CUFF_WIDTH_M * CUFF_PX[1] / CUFF_PX[0]
    up = normalised(crossed(right, away_m))
    corner_m = moved(moved(middle_m, right, -_CUFF_WIDTH_M / 2), up, -tall_m / 2)
    return corner_m, moved(corner_m, right, _CUFF_WIDTH_M), moved(corner_m, up, tall_m)
