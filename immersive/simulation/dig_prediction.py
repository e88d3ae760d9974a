"""Model-mediated mode: a twin of the arm, digging the operator's own model of the ground."""

import math
from collections import deque

import numpy as np

from immersive.geometry.plot import PLOT_NODES
from immersive.geometry.triples import moved, scaled
from immersive.geometry.vectors import Array
from immersive.regolith.tools import friction_of
from immersive.scene.dig import Grip
from immersive.scene.tool_models import tool_shape
from immersive.simulation.arm_drive import ArmDrive
from immersive.simulation.dig_packets import Answer, Command, Maps, Setup
from immersive.simulation.soil_model import SoilModel

_SPRINT = 3.0  # A tool that comes free catches up at so many times the arm's speed.
_MEMORY_M = 0.15  # Of cutting, over which the soil's strength is judged.
_DOUBT_N = 1.0
_STRENGTHS = 0.2, 5.0
_MOST_UNANSWERED = 65_536


class Prediction:
    """It scales its soil's strength until its forces match those that the link reports."""

    def __init__(self, setup: Setup, maps: Maps) -> None:
        spec, layout = setup.spec, setup.layout
        self._layout, self._stiffness_n_m = layout, setup.stiffness_n_m
        self._speed_m_s = _SPRINT * spec.speed_m_s
        self._drive = ArmDrive(layout, spec, setup.stiffness_n_m)
        self.ghost = self._drive.set_point
        self.model = SoilModel(
            setup.soil,
            layout.gravity_m_s2,
            layout.spacing_m,
            maps.ground_m,
            _with_bin(setup, maps.hard_m),
            tool_shape(spec.tool),
            friction_of(spec.tool_surface),
            spec.radius_m,  # No edge cuts finer than the particles.
        )
        # When each cut was commanded, its length, and its force at a strength of 1.
        self._cuts: deque[tuple[float, float, float]] = deque(maxlen=_MOST_UNANSWERED)
        self._reported_n = self._modelled_n = 0.0

    def rest_at(self, grip: Grip) -> None:
        self._drive.rest_at(grip)
        self.ghost = self._drive.set_point

    def step(self, command: Command, step_s: float) -> Answer:
        drive, layout, from_m = self._drive, self._layout, self.ghost.position_m
        drive.step(command.goal, from_m, step_s)
        set_point = drive.set_point
        wanted_m = layout.in_plot(set_point.position_m)
        came_m = self.model.step(
            layout.in_plot(from_m),
            wanted_m,
            layout.turn_in_plot(set_point.orientation),
            self._stiffness_n_m,
            self._speed_m_s * step_s,
            command.sent_s,
        )
        to_m = set_point.position_m if came_m == wanted_m else layout.in_work(came_m)
        self.ghost = Grip(to_m, set_point.orientation)
        velocity_m_s = scaled(moved(to_m, from_m, -1.0), 1 / step_s)
        force_n = scaled(moved(to_m, set_point.position_m, -1.0), self._stiffness_n_m)
        if self.model.yields and (length_m := math.dist(from_m, to_m)) > 1e-9:
            modelled_n = math.hypot(*force_n) / self.model.strength
            self._cuts.append((command.sent_s, length_m, modelled_n))
        return Answer(to_m, velocity_m_s, set_point.position_m, force_n, drive.limit, command)

    def learn(self, answer: Answer) -> None:
        cuts, answered_s = self._cuts, answer.command.sent_s
        while cuts and cuts[0][0] <= answered_s:
            sent_s, length_m, force_n = cuts.popleft()
            if answered_s - sent_s < 0.05:  # The answers to older ones were lost.
                share = length_m / _MEMORY_M
                self._reported_n += share * (math.hypot(*answer.force_n) - self._reported_n)
                self._modelled_n += share * (force_n - self._modelled_n)
                strength = (self._reported_n + _DOUBT_N) / (self._modelled_n + _DOUBT_N)
                self.model.strength = min(max(strength, _STRENGTHS[0]), _STRENGTHS[1])


def _with_bin(setup: Setup, hard_m: Array) -> Array:
    layout = setup.layout
    if layout.bin_m is None:
        return hard_m
    x_m, y_m, floor_m = layout.in_plot(layout.bin_m)
    width_m, length_m, height_m = layout.bin_in_plot_m(setup.spec.bin_size_m)
    steps_m = (np.arange(PLOT_NODES) - PLOT_NODES // 2) * layout.spacing_m
    beyond_m = np.maximum(
        abs(steps_m - x_m) - width_m / 2, abs(steps_m[:, None] - y_m) - length_m / 2
    )
    bin_m = floor_m + height_m * (beyond_m > -layout.spacing_m)
    return np.where(beyond_m < layout.spacing_m, np.maximum(hard_m, bin_m), hard_m)
