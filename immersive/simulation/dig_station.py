"""The operator's end of the link. It knows of the far end only what has arrived."""

import math
from typing import Protocol

import numpy as np

from immersive.geometry.vectors import Vec3
from immersive.scene.dig import Grip, Reading
from immersive.scene.loose_soil import GRAIN, LooseSoil, with_dust
from immersive.simulation.arm import Arm
from immersive.simulation.arm_drive import eased
from immersive.simulation.dig_cast import DigCast
from immersive.simulation.dig_packets import (
    Answer,
    Changes,
    Command,
    Maps,
    Orders,
    Picture,
    Report,
    Setup,
    box_round,
    within,
)
from immersive.simulation.dig_prediction import Prediction
from immersive.simulation.dig_script import Script

_SMOOTHING_S = 0.025  # A mouse or a controller moves in jumps, a frame apart.
_ZERO: Vec3 = (0.0, 0.0, 0.0)


class Device(Protocol):
    """A haptic device. `time_s` and `force_n` are those of the last call of `goal`."""

    time_s: float
    force_n: Vec3

    def goal(self, steered: Grip, stopped: bool) -> Grip: ...

    def feel(self, answer: Answer) -> None: ...


class Station:
    def __init__(self, setup: Setup, maps: Maps, answer: Answer, device: Device | None) -> None:
        layout = setup.layout
        self._ground_m, self._device = maps.ground_m, device
        self._cast = DigCast(setup.spec, layout, setup.work)
        self._arm = Arm(layout.base_m, layout.flange_m)
        self._prediction, self._predicted = Prediction(setup, maps), answer
        self._is_predicting, self._changes = False, Changes()
        self.answer, self.has_signal = answer, True
        self._wanted = self._steered = self._goal = home = self._prediction.ghost
        self._script: Script | None = None
        self._script_s = 0.0
        grains = np.zeros(0, GRAIN)
        self._picture = Picture(0, 0.0, -math.inf, 0.0, home, None, grains, 0, 0)
        self.loose = LooseSoil(0, setup.plot, 0.0, layout.gravity_m_s2, grains)

    def play(self, script: Script) -> None:
        self._script, self._script_s = script, 0.0

    def command(self, orders: Orders, now_s: float, step_s: float) -> Command:
        """Take the hand's next step, and try it on the model."""
        if orders.steered is not None:
            self._wanted, self._script = orders.steered, None
        elif self._script is not None:
            self._script_s += step_s
            self._wanted = self._script.at(self._script_s % self._script.seconds)
        self._goal = self._steered = eased(self._steered, self._wanted, step_s, _SMOOTHING_S)
        hand_s = now_s
        if self._device is not None:
            self._goal = self._device.goal(self._steered, orders.stopped)
            hand_s = self._device.time_s
        goal = None if orders.stopped else self._goal
        command = Command(goal, now_s, hand_s, self._picture.number)
        was_predicting, self._is_predicting = self._is_predicting, orders.mode == "model"
        if self._is_predicting:
            if not was_predicting:
                self._prediction.rest_at(self._picture.tool)
            self._prediction.learn(self.answer)
            self._predicted = self._prediction.step(command, step_s)
        return command

    def give_force(self) -> None:
        """A device that is told nothing lets go, and starts softly when it is told again."""
        if self._device is not None and (felt := self._felt()):
            self._device.feel(felt)

    def see(self, picture: Picture) -> None:
        self._picture, before = picture, self.loose
        self._prediction.model.confirmed_s = picture.commanded_s
        if picture.patch is not None:
            box, heights_m = picture.patch
            known_m = within(self._ground_m, box)
            if (differs := known_m != heights_m).any():
                known_m[:] = heights_m
                a, b, c, d = box_round(differs.any(axis=1), differs.any(axis=0))
                self._changes.mark(picture.number, (box[0] + a, box[0] + b, box[2] + c, box[2] + d))
        now = LooseSoil(
            picture.number, before.plot, picture.soil_s, before.gravity_m_s2, picture.grains
        )
        self.loose = with_dust(now, before)

    def sample(self, now_s: float) -> tuple[float, ...]:
        """Return the numbers of a SAMPLE row."""
        answer, felt = self.answer, self._felt()
        return (
            now_s,
            *answer.force_n,
            *(felt.force_n if felt else _ZERO),
            *(self._device.force_n if self._device else _ZERO),
            *answer.tool_m,
            *self._goal.position_m,
            answer.carried_kg,
            answer.delivered_kg,
            self.has_signal,
        )

    def report(self, now_s: float, taken: int, real_time_factor: float, load: float) -> Report:
        """`taken` is the number of the last report whose ground the frame loop has taken."""
        answer, picture, felt = self.answer, self._picture, self._felt()
        reading = Reading(
            time_s=now_s,
            tool=picture.tool,
            joints_rad=tuple(self._arm.joints(picture.tool)[0]),
            commanded=self._arm.within_reach(self._goal),
            ghost=self._prediction.ghost if self._is_predicting else None,
            force_n=answer.force_n,
            hand_force_n=self._device.force_n if self._device else _ZERO,
            felt_n=felt.force_n if felt else _ZERO,
            peak_force_n=answer.peak_force_n,
            carried_kg=answer.carried_kg,
            delivered_kg=answer.delivered_kg,
            limit=felt.limit if felt else "",
            has_signal=self.has_signal,
            age_s=now_s - picture.sent_s,
            real_time_factor=real_time_factor,
            load=load,
            particles=picture.particles,
            awake=picture.awake,
        )
        return Report(
            self._cast.dressed(reading), self._wanted, picture.number, self._changes.since(taken)
        )

    def _felt(self) -> Answer | None:
        if self._is_predicting:
            return self._predicted
        return self.answer if self.has_signal else None
