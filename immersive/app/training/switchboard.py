"""A host's lines: to its guests, and the voice loop between them and the instructor."""

import logging
import operator
from collections import deque
from contextlib import ExitStack, closing
from functools import partial
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from devices.sound import FRAME_BYTES
from displays.cluster.keys import default_key_path, read_key
from displays.cluster.party import Party
from displays.cluster.routes import is_loopback
from displays.errors import DisplayError
from immersive import __version__
from immersive.app.training import messages
from immersive.app.training.messages import Deed, Presence, Tick, Welcome
from immersive.app.training.options import CREW_PORT, Sharing
from immersive.app.wall.belongings import luggage_of
from immersive.errors import ImmersiveError
from immersive.exercise.lookout import Chart
from immersive.exercise.people import INSTRUCTOR
from immersive.exercise.referee import role_of
from immersive.exercise.soil_feed import SoilSender
from immersive.exercise.voice import Station, VoiceLoop
from immersive.exercise.wire import decoded
from immersive.files import user_path
from immersive.scene.crew import Person, Progress
from immersive.scene.dig_spec import LinkSpec
from immersive.scene.state import State
from immersive.scene.world import World

if TYPE_CHECKING:
    from immersive.app.training.host import Host

_log = logging.getLogger(__name__)


class Switchboard:
    """It takes guests only if it `shares`. What they have sent waits in `inbox`."""

    def __init__(self, world: World, sharing: Sharing, host: "Host", shares: bool) -> None:
        self.inbox: deque[tuple[str, Presence | Deed]] = deque(maxlen=4096)
        self._world, self._host, self._party = world, host, None
        self._soil: SoilSender | None = None
        self._sent: dict[str, tuple[object, ...]] = {}
        with ExitStack() as held:
            self.voice = voice = held.enter_context(closing(VoiceLoop(self._deliver)))
            if shares:
                self._party = party = held.enter_context(closing(self._listening(sharing)))
                luggage, self._soil = luggage_of(world, None), SoilSender(world)
                party.offer(luggage.files.offered())
                party.keep(messages.WELCOME, msgspec.msgpack.encode(Welcome(__version__, luggage)))
                _log.info("Crew join with: immersive join %s:%d", _reachable(sharing), party.port)
            self._held = held.pop_all()
        host.kit.said = lambda frame: None if host.muted else voice.say(host.name, frame)
        if host.kit.portal is not None:
            host.kit.portal.said["instructor"] = partial(voice.say, INSTRUCTOR)

    def close(self) -> None:
        self._held.close()

    @property
    def is_open(self) -> bool:
        return self._party is not None

    def round_trips_s(self) -> dict[str, float]:
        return self._party.round_trips_s() if self._party else {}

    def publish(self, state: State, tick: Tick, chart: Chart | None) -> None:
        if self._party is None or self._soil is None:
            return
        keep, plan = self._party.keep, state.plan
        self._soil.send(keep)
        for name, parts in (
            (messages.EDITS, (state.rock_edits,)),
            (messages.DRAFT, (plan.traverse, plan.towers)),
            (messages.CHART, (chart,)),
        ):
            if name not in self._sent or any(map(operator.is_not, parts, self._sent[name])):
                self._sent[name] = parts
                keep(name, msgspec.msgpack.encode(parts))
        self._party.publish(msgspec.msgpack.encode(tick))

    def route(self, people: tuple[Person, ...], progress: Progress, link: LinkSpec) -> None:
        """One who only watches sits with the instructor."""
        stations = {INSTRUCTOR: Station(on_earth=True)}
        for each in people:
            gauges = progress.gauges.get(each.role or "")
            on_earth = not each.role or role_of(self._host.exercise, each.role).side == "earth"
            failed = each.role and any(
                (fault.kind, fault.role) == ("signal", each.role) for fault in progress.faults
            )
            working = on_earth or not (failed or (gauges and gauges.battery_wh <= 0))
            stations[each.name] = Station(on_earth, working, gauges is None or gauges.contact)
        self.voice.stations = stations
        self.voice.link = replace(link, round_trip_s=progress.round_trip_s)

    def _listening(self, sharing: Sharing) -> Party:
        needs_key = sharing.key is not None or not is_loopback(sharing.listen)
        key = read_key(user_path(sharing.key or default_key_path())) if needs_key else None
        party = partial(
            Party, sharing.listen, key=key, hear=self._hear, refuse=self._host.refusal_of
        )
        try:
            return party(port=CREW_PORT if sharing.crew_port is None else sharing.crew_port)
        except DisplayError:
            if sharing.crew_port is not None:
                raise
        return party(port=0)

    def _hear(self, name: str, topic: str, payload: bytes) -> None:
        portal, radius_m = self._host.kit.portal, self._world.body.radius_m
        try:
            if topic == messages.VOICE and len(payload) == FRAME_BYTES:
                self.voice.say(name, payload)
            elif topic == messages.VIEW and portal is not None:
                portal.show_jpeg(name, payload)
            elif topic == messages.PRESENCE:
                if (presence := decoded(payload, Presence)).is_sane(radius_m):
                    self.inbox.append((name, presence))
            elif topic == messages.DEED:
                deed = decoded(payload, Deed)
                if Presence(0, None, deed.person).is_sane(radius_m):
                    self.inbox.append((name, deed))
        except ImmersiveError as error:
            _log.debug("%s: %s", name, error)

    def _deliver(self, listener: str, speaker: str, frame: bytes) -> None:
        kit = self._host.kit
        if listener == self._host.name:
            kit.play(speaker, frame)
        elif listener == INSTRUCTOR and kit.portal is not None:
            kit.portal.play("instructor", speaker, frame)
        elif self._party is not None:
            self._party.post(listener, f"{messages.VOICE} {speaker}", frame)


def _reachable(sharing: Sharing) -> str:
    from immersive.remote.web.portal import shown_host

    return shown_host(sharing.listen)
