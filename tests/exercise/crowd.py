"""A host and its guests with no displays, each in a world of its own, on real sockets."""

import time
from contextlib import ExitStack, closing

import numpy as np
from msgspec.structs import replace

from displays.cluster.guest import GuestLink
from immersive.app.player import Player
from immersive.app.training.guest import Guest
from immersive.app.training.host import Host
from immersive.app.training.kit import Kit
from immersive.app.training.messages import WELCOME
from immersive.app.training.options import Sharing
from immersive.geometry.view import View, centred_tangents
from immersive.scene.sites import scene_from
from immersive.scene.viewpoint import Viewpoint, place
from immersive.scene.world import World
from immersive.simulation.inputs import Inputs
from immersive.simulation.rig import body_from_window
from immersive.terrain.soil_pages import all_keys, page_of
from tests.app import landmark as site
from tests.support.child import PATIENCE_S

SUN = 170, 40


def at(east_m, north_m):
    return list(site.place_deg(east_m, north_m))


class Someone(Player):
    """`move` is held, and `do` gives commands for the next frame."""

    def __init__(self, scene, held):
        world = held.enter_context(closing(World(scene, detail=True)))
        super().__init__(world, place(world, Viewpoint(sun=SUN)).state)
        held.callback(self.close)
        self.move, self.told, self._commands = (0.0, 0.0, 0.0), [], []

    def tell(self, text, logged=True):
        self.told.append(text)

    def do(self, *commands):
        self._commands += commands

    def seen(self):
        return [View(body_from_window(self.state.rig), centred_tangents(75, (64, 36)))], (64, 36)

    def frame(self, dt_s):
        commands, self._commands = self._commands, []
        self.advance(Inputs(move=self.move, commands=commands), dt_s)
        self.company.shown(self, None)
        self.tread(dt_s)

    @property
    def place_m(self):
        return site.east_north_up_m(self.state.rig.floor_body_m)[:2]

    def copy_of_the_world(self):
        state, soil = self.state, self.world.soil
        people = sorted((self.company.me, *state.crew), key=lambda person: person.name)
        return {
            "clock": (state.clock, state.play_s),
            "edits": (set(state.rock_edits.placed), set(state.rock_edits.removed)),
            "plan": (state.plan.traverse, state.plan.towers),
            "soil": {key: page_of(soil, key) for key in all_keys(soil)},
            "rover": state.rover and (state.rover.pose, state.rover.wheels),
            "people": [(each.name, each.body, each.stance, each.lamps) for each in people],
        }


class Crowd(ExitStack):
    def __init__(self, path, **sharing):
        super().__init__()
        self.scene, self.everyone, self._stacks = scene_from([path]), [], {}
        options = Sharing(
            **{"name": "Host", "host": True, "instructor": False, "crew_port": 0} | sharing
        )
        self.host = self._add(
            lambda world, kit, held: Host(world, options, kit), self.scene, options
        )
        party = self.host.company.board._party
        self.port = party and party.port

    def join(self, name, role=None, address="127.0.0.1", key=None):
        def guest(world, kit, held):
            link = held.enter_context(closing(GuestLink(name, address, self.port, key)))
            self.until(lambda: link.poll(0.01) or link.kept(WELCOME) or link.refusal, "a welcome")
            assert not link.refusal, link.refusal
            link.start()
            company = Guest(world, name, role, kit, link, link.kept(WELCOME))
            sleep = self._frames  # It waits for the host, whose frames this thread must step.
            company._caught_up = lambda state, own=company._caught_up: (
                sleep(0.0) if company.me is None else None,
                own(state),
            )[1]
            return company

        scene = replace(self.scene, rover=type(self.scene.rover)())
        return self._add(guest, scene, Sharing())

    def leave(self, someone):
        self.everyone.remove(someone)
        self._stacks.pop(someone).close()

    def until(self, condition, what, patience_s=PATIENCE_S):
        deadline_s = time.monotonic() + patience_s
        while not (result := condition()):
            assert time.monotonic() < deadline_s, f"gave up waiting for {what}"
            self._frames()
        return result

    def converge(self):
        def differences():
            first, *others = (each.copy_of_the_world() for each in self.everyone)
            return [key for other in others for key in first if other[key] != first[key]]

        try:
            self.until(lambda: not differences(), "the copies to agree")
        except AssertionError as error:
            raise AssertionError(f"They differ in {differences()}") from error
        return self.host.copy_of_the_world()

    def _frames(self, pause_s=0.01):
        time.sleep(pause_s)
        for someone in self.everyone:
            someone.frame(0.04)

    def _add(self, make, scene, sharing):
        held = self.enter_context(ExitStack())
        someone = Someone(scene, held)
        kit = held.enter_context(closing(Kit(sharing, False, bool(sharing.instructor))))
        someone.keep_company(held.enter_context(closing(make(someone.world, kit, held))))
        self.everyone.append(someone)
        self._stacks[someone] = held
        return someone


def near(someone, east_m, north_m, within_m=0.05):
    return np.hypot(*(someone.place_m - (east_m, north_m))) < within_m
