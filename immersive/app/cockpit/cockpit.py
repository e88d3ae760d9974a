"""A visit's dig: where it begins, whose hand leads it, and what the operator is shown."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from immersive.app.cockpit.screen import ScreenPlacer
from immersive.app.cockpit.stance import is_near, kneeling, level_forward
from immersive.app.digging import Digger
from immersive.geometry.body import up_from_lat_lon
from immersive.geometry.quaternions import IDENTITY, Quaternion, about, product, rotate, toward
from immersive.geometry.triples import moved
from immersive.geometry.vectors import Array, Vec3, vec3
from immersive.geometry.view import Tangents
from immersive.scene import commands
from immersive.scene.dig import Grip
from immersive.scene.dig_spec import DigSpec, ScreenMode
from immersive.scene.state import Rig, State
from immersive.scene.world import World
from immersive.simulation.rig import head_on_body

AHEAD_M = 1.3
# From farther away, a later dig begins ahead of the viewer and not where the scene has it.
_NEAR_M = 4.0
_X, _Z, _STILL = (1.0, 0.0, 0.0), (0.0, 0.0, 1.0), (0.0, 0.0, 0.0)


@dataclass(slots=True)
class Steering:
    """What hands ask of the tool in one frame, in the work frame.

    Attributes:
        held: the dead-man switch. Without it, or while `clutched`, the tool is not moved.
        shift_m: the hand's own travel, which is yet to be scaled.
        tip_rad: about the tool's own axis. A positive angle lifts a scoop's lip.
        level_rad: how far it may turn toward level.
    """

    held: bool = False
    clutched: bool = False
    shift_m: Vec3 = _STILL
    turn: Quaternion = IDENTITY
    tip_rad: float = 0.0
    level_rad: float = 0.0

    def add(self, later: "Steering") -> None:
        self.held, self.clutched = self.held or later.held, self.clutched or later.clutched
        self.shift_m, self.turn = (
            moved(self.shift_m, later.shift_m, 1.0),
            product(later.turn, self.turn),
        )
        self.tip_rad, self.level_rad = (
            self.tip_rad + later.tip_rad,
            self.level_rad + later.level_rad,
        )


class Cockpit:
    """`spec` is that of the next dig, and follows what is changed during this one.

    If it `kneels`, the viewer is brought close to the work, and back when that ends.
    """

    def __init__(self, world: World, spec: DigSpec | None = None, live: bool = True) -> None:
        self.digger, self.spec = Digger(world, live), spec or world.scene.dig
        self.steering, self.kneels = Steering(), False
        self._stood: tuple[Rig, Vec3] | None = None
        self._digs = 0
        self._placer = ScreenPlacer()
        self._must_let_go = False

    def close(self) -> None:
        self.digger.close()

    def show(self, screen: ScreenMode | None = None) -> None:
        """Choose how the camera is shown. None takes the next way."""
        modes = get_args(ScreenMode)
        chosen = screen or modes[(modes.index(self.spec.screen) + 1) % len(modes)]
        self.spec = replace(self.spec, screen=chosen)
        self._placer.forget()

    def obey(self, command: commands.DigCommand, state: State, head: Array | None) -> None:
        """`head` is in tracking space."""
        match command:
            case commands.StartDig(spec):
                self._start(state, spec or self.spec, head)
                return
            case commands.SetLink(link):
                self.spec = replace(self.spec, link=link)
            case commands.SetDigMode(mode):
                self.spec = replace(self.spec, mode=mode)
        if self.digger.is_digging:
            self.digger.obey(command, state)

    def follow(self, state: State, dt_s: float = 0.0) -> State:
        """Pass on this frame's steering, and take in what has come over the link."""
        if state.dig is not None:
            steering, self.steering = self.steering, Steering()
            # After an emergency stop, a switch that was held all along does not count.
            self._must_let_go = state.dig.stopped or (self._must_let_go and steering.held)
            self.digger.hold(steering.held)
            self.digger.clutch(steering.clutched)
            free = not (self._must_let_go or steering.clutched)
            if steering.held and free and state.dig.phase == "digging":
                self.digger.steer(self._steered(steering))
        state = self.digger.follow(state, dt_s)
        return self._with_stance(state) if self.kneels else state

    def with_screen(self, state: State, head: Array | None, window: Tangents) -> State:
        return replace(state, screen=self._placer.screen(state, self.spec.screen, head, window))

    def recentre(self) -> None:
        self._placer.forget()

    def _with_stance(self, state: State) -> State:
        """A viewer who has moved away since kneeling is left there."""
        if state.dig is None and self._stood is not None:
            (rig, knelt_m), self._stood = self._stood, None
            if math.dist(state.rig.floor_body_m, knelt_m) < AHEAD_M:
                return replace(state, rig=rig)
        elif state.dig is not None and state.dig.camera is not None and self._stood is None:
            knelt = kneeling(state, state.dig.work)
            self._stood = state.rig, knelt.rig.floor_body_m
            return knelt
        return state

    def _steered(self, steering: Steering) -> Grip:
        was = self.digger.steered
        turn = product(steering.turn, product(was.orientation, about(_X, steering.tip_rad)))
        if steering.level_rad:
            x, y, _ = rotate(turn, _X)
            turn = toward(turn, about(_Z, math.atan2(y, x)), steering.level_rad)
        size = math.hypot(*turn)
        return Grip(
            moved(was.position_m, steering.shift_m, self.spec.hand_scale),
            (turn[0] / size, turn[1] / size, turn[2] / size, turn[3] / size),
        )

    def _start(self, state: State, spec: DigSpec, head: Array | None) -> None:
        """A dig that is under way begins again where it is."""
        eye, own = head_on_body(state.rig, head), spec
        if spec.log is not None and self._digs:  # No dig's log replaces that of the one before.
            path = Path(spec.log)
            own = replace(spec, log=str(path.with_stem(f"{path.stem}-{self._digs + 1}")))
        is_first = spec.starts and not self._digs
        if state.dig is not None:
            self.digger.start(state, own, state.dig.work.origin_m, state.dig.work.forward)
        elif spec.at and (is_first or is_near(eye, vec3(up_from_lat_lon(*spec.at)), _NEAR_M)):
            self.digger.start(state, own)
        else:
            forward = level_forward(eye)
            own_heading = is_first and spec.heading_deg is not None
            at_m = moved(eye.origin_m, forward, AHEAD_M)
            self.digger.start(state, own, at_m, None if own_heading else forward)
        self.spec, self._digs = spec, self._digs + 1
        self._placer.forget()
