"""A crew member on another machine than the host's. They walk here, and all else is the host's."""

import secrets
import time
from collections import deque
from typing import TYPE_CHECKING, Any

import msgspec
from msgspec.structs import replace

from displays.cluster.guest import GuestLink, News
from immersive.app.cockpit.cockpit import Steering
from immersive.app.digging import Digger
from immersive.app.training import figures, messages
from immersive.app.training.kit import Kit
from immersive.app.training.member import Member
from immersive.app.training.messages import Common, Deed, Presence, SharedCommand, Tick
from immersive.errors import ImmersiveError
from immersive.exercise.lookout import Chart
from immersive.exercise.soil_feed import SoilReceiver
from immersive.exercise.wire import decoded
from immersive.geometry.triples import moved
from immersive.geometry.vectors import Array
from immersive.scene import commands
from immersive.scene.plan import Draft, Rover
from immersive.scene.state import State
from immersive.scene.world import World
from immersive.simulation.editing import changes_between
from immersive.simulation.inputs import Inputs
from immersive.terrain.rock_edits import RockEdits

if TYPE_CHECKING:
    from displays.frame import Picture
    from immersive.app.player import Player
    from immersive.app.visit import Visit

_ARRIVAL_S, _SILENT_S, _RESEND_S, _MOST_OWED = 120.0, 2.0, 3.0, 200
_DRIFT_S, _CATCH_UP, _COASTING_S = 0.5, 0.1, 0.25


class FarDigger(Digger):
    """The dig is elsewhere. A stop or a reset waits in `halts`."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self.halts: list[commands.HaltArm] = []

    def stop(self) -> None:
        self.halts.append(commands.HaltArm(True))

    def reset(self) -> None:
        self.halts.append(commands.HaltArm(False))

    def follow(self, state: State, dt_s: float = 0.0) -> State:
        return state


class Guest(Member):
    """What it changes shows here at once, and stands until the host has had its say."""

    leads = keeps_edits = False
    expects_crew = True

    def __init__(
        self, world: World, name: str, role: str | None, kit: Kit, link: GuestLink, welcome: bytes
    ) -> None:
        super().__init__(world, name, kit)
        self._link, self._welcome, self._soil = link, welcome, SoilReceiver(world)
        self._instance, self._wanted_role = secrets.randbits(62), role
        self._news: News | None = None
        self._common: Common | None = None
        self._blobs: dict[str, tuple[bytes | None, Any]] = {}
        self._owed: deque[Deed] = deque()
        self._deeds, self._told, self._refusal = 0, -1, (0, "")
        self._sent_s = self._presence_due_s = 0.0
        self._steering, self._held_arm, self._is_silent = Steering(), False, False
        self._base: tuple[RockEdits, Draft] | None = None
        link.hear = lambda topic, frame: kit.play(topic.partition(" ")[2], frame)
        kit.said = lambda frame: None if self.muted else link.post(messages.VOICE, frame)
        kit.viewed = lambda jpeg: link.post(messages.VIEW, jpeg, heavy=True)

    def begin(self, player: "Player") -> None:
        self.player, deadline_s = player, time.monotonic() + _ARRIVAL_S
        player.cockpit.digger = self._digger = FarDigger(self.world)
        if self.world.surface.detail is not None:
            self.world.soil.warm_up()
        state = replace(player.state, rover=None)
        while self.place.instance != self._instance:
            if self._link.refusal or self._link.dismissed or time.monotonic() > deadline_s:
                raise ImmersiveError(self._link.refusal or "The host has gone, or does not answer.")
            self._post(messages.PRESENCE, Presence(self._instance, self._wanted_role))
            time.sleep(0.1)
            state = self._caught_up(state)
        player.state = state
        self._refusal = self.place.refusal  # The brief has it.
        super().begin(player)

    def before(self, state: State, inputs: Inputs, dt_s: float) -> State:
        link, cockpit = self._link, self.player.cockpit
        state = self._caught_up(self._with_edits_sent(state))
        self._tell_refusal()
        if link.dismissed or link.refusal:
            self.finished = True
            self.player.tell(link.refusal or "The host has ended the run.")
        elif self._is_silent != (link.silent_s > _SILENT_S):
            self._is_silent = not self._is_silent
            self.player.tell(f"The host {'does not answer' if self._is_silent else 'is back'}.")
        self._steering.add(cockpit.steering)
        inputs.commands += self._digger.halts
        self._digger.halts.clear()
        while self.kit.photographs:
            self._owe(jpeg=self.kit.photographs.popleft())
        inputs.rover = self._rover(state, dt_s)
        return super().before(state, inputs, dt_s)

    def obey(self, state: State, command: commands.Command, head: Array | None) -> State | None:
        if (own := super().obey(state, command, head)) is not None:
            return own
        match command:
            case commands.PutRock(rock) if rock.id is None:
                # Two people who place rocks at once must not choose one number.
                command = replace(command, rock=replace(rock, id=secrets.randbits(48) + 1))
                return self.player.obey(state, command, head)
            case commands.SetSeat(seat) if state.rover is None and seat != "off":
                self._owe(command=commands.StartRover("drive"))
            case commands.StartRover():
                self._owe(command=command)
            case commands.StartDig():
                self._owe(command=commands.StartDig(self.player.cockpit.spec))
                return state
            case _ if isinstance(command, SharedCommand):
                self._owe(command=command)
                return state
        return None

    def after(self, state: State, inputs: Inputs, dt_s: float) -> State:
        state, now_s = super().after(self._with_edits_sent(state), inputs, dt_s), time.monotonic()
        if now_s > self._presence_due_s:
            self._presence_due_s = now_s + messages.TICK_S
            steering, self._steering = self._steering, Steering()
            presence = Presence(
                self._instance,
                self.place.role or "none",
                self.me,
                state.comfort,
                state.rover.asked if state.rover else (0.0, 0.0),
                steering if state.dig and (steering.held or self._held_arm) else None,
                self.frame_ms,
                self.kit.trouble,
            )
            self._post(messages.PRESENCE, presence)
            self._held_arm = steering.held
        if self._owed and now_s > self._sent_s + _RESEND_S:
            for deed in self._owed:
                self._send(deed)
        return state

    def shown(self, visit: "Visit", picture: "Picture | None") -> None:
        self.kit.film(picture, self.name, self.place.watched, at_host=False)

    def _post(self, topic: str, message: object) -> None:
        self._link.post(topic, msgspec.msgpack.encode(message))

    def _owe(self, **what: Any) -> None:
        assert self.me is not None
        if len(self._owed) >= _MOST_OWED and "command" in what:
            raise ImmersiveError("The host has not answered what you did before.")
        self._deeds += 1
        self._owed.append(Deed(self._instance, self._deeds, 0, self.me, **what))
        self._send(self._owed[-1], renews=len(self._owed) == 1)

    def _send(self, deed: Deed, renews: bool = True) -> None:
        self._sent_s = time.monotonic() if renews else self._sent_s
        self._post(messages.DEED, replace(deed, oldest=self._owed[0].number))

    def _with_edits_sent(self, state: State) -> State:
        """Whatever has changed the rocks or the draft here, undo too, goes as its difference."""
        if self._base is None or len(self._owed) >= _MOST_OWED:
            return state
        (edits, (traverse, towers)), plan = self._base, state.plan
        what: dict[str, Any] = {}
        if state.rock_edits is not edits:
            what["rocks"] = changes_between(edits, state.rock_edits)
        if plan.traverse.pins is not traverse.pins:
            what["pins"] = plan.traverse.pins
        if plan.towers is not towers:
            what["towers"] = plan.towers
        if what:
            self._base = state.rock_edits, (plan.traverse, plan.towers)
            self._owe(**what)
        return state

    def _tell_refusal(self) -> None:
        if self.place.refusal != self._refusal:
            self._refusal = self.place.refusal
            if self._refusal[1]:
                self.player.tell(self._refusal[1])

    def _caught_up(self, state: State) -> State:
        if (news := self._link.news) is None or news is self._news:
            return state
        if news.kept.get(messages.WELCOME) != self._welcome:
            raise ImmersiveError("The host has opened another scene. Join it again.")
        self._news, tick = news, decoded(news.payload, Tick)
        self._soil.receive(news.kept.get)
        if (place := tick.places.get(self.name)) is not None and place.instance == self._instance:
            self.place = place
        while self._owed and self._owed[0].number <= self.place.done:
            self._owed.popleft()
        self.progress, self.driver, self._common = tick.progress, tick.driver, tick.common
        self.others = tuple(each for each in tick.people if each.name != self.name)
        (self.chart,) = self._kept(news, messages.CHART, tuple[Chart | None])
        if 0 <= self._told < tick.told:
            for note in tick.notes[self._told - tick.told :]:
                self.hear(note)
        self._told = tick.told
        if not self._owed:
            (edits,) = self._kept(news, messages.EDITS, tuple[RockEdits])
            self._base = edits, (draft := self._kept(news, messages.DRAFT, Draft))
            plan, most = state.plan, len(draft[1] if state.plan.tool == "tower" else draft[0].pins)
            selected = plan.selected if plan.selected is not None and plan.selected < most else None
            plan = replace(plan, traverse=draft[0], towers=draft[1], selected=selected)
            state = replace(state, rock_edits=edits, plan=plan)
        return messages.with_common(state, self._steadied(state, tick.common))

    def _kept(self, news: News, name: str, kind: Any) -> Any:
        if name not in self._blobs or self._blobs[name][0] is not news.kept.get(name):
            self._blobs[name] = news.kept.get(name), decoded(news.kept.get(name, b""), kind)
        return self._blobs[name][1]

    def _steadied(self, state: State, common: Common) -> Common:
        """The clocks run on here between ticks, and are only nudged. The rover glides."""
        clock, play_s = common.clock, common.play_s
        if not clock.paused and abs(play_s - state.play_s) < _DRIFT_S:
            play_s = state.play_s + _CATCH_UP * (play_s - state.play_s)
            if abs(behind_s := clock.et_s - state.clock.et_s) < _DRIFT_S * abs(clock.rate):
                clock = replace(clock, et_s=state.clock.et_s + _CATCH_UP * behind_s)
        rover = state.rover if common.rover or self._owed else None
        return replace(common, clock=clock, play_s=play_s, rover=rover or common.rover)

    def _rover(self, state: State, dt_s: float) -> Rover | None:
        wanted, was = self._common.rover if self._common else None, state.rover
        if wanted is None or was is None:
            return was
        pose, silent_s = wanted.pose, self._link.silent_s
        if state.clock.paused or silent_s > _COASTING_S:
            return replace(wanted, pose=figures.eased(was.pose, pose, dt_s))
        ahead = pose._replace(origin_m=moved(pose.origin_m, wanted.velocity_m_s, silent_s))
        coasted = was.pose._replace(origin_m=moved(was.pose.origin_m, wanted.velocity_m_s, dt_s))
        return replace(wanted, pose=figures.eased(coasted, ahead, dt_s))
