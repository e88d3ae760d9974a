"""The real haptic controller, link, arm and pit on a simulated clock, in a simulated hand."""

import numpy as np
from msgspec.structs import replace

from devices.haptics.controller import STATES, Controller
from devices.haptics.drivers import Sample
from devices.haptics.shared import Shared
from immersive.app.digging.device_hand import DeviceHand
from immersive.app.digging.outing import tool_stiffness_n_m
from immersive.geometry.quaternions import about
from immersive.scene.dig import Grip
from immersive.simulation.dig_packets import Orders
from immersive.simulation.dig_run import DigRun
from tests.devices.haptics.bench import PROFILES, TICK_S
from tests.support.dig_sites import SLAB_M, level_site

GAP_M = 0.02  # From the tool down to the ground, when the hand takes over.


class DigBench:
    """The solver answers every `ticks` ticks of the haptic loop."""

    def __init__(self, hand, spec, rock=False, name="home-built", pitch_rad=0.0, ticks=2):
        scales = {"workspace_scale": spec.workspace_scale, "force_scale": spec.force_scale}
        self.profile = replace(PROFILES[name], axes=("x", "y", "z"), **scales)
        self.hand, self.shared, self.now_s, self._ticks = hand, Shared.create(), 0.0, ticks
        device = DeviceHand(self.shared.name, lambda: self.now_s)
        self.shared.unlink()
        self.controller = Controller(self.profile, self.shared)
        self.controller.attach(has_watchdog=True)
        setup, maps = level_site(spec, tool_stiffness_n_m(self.profile), rock)
        start = Grip((0.0, 0.0, GAP_M + rock * SLAB_M), about((1.0, 0.0, 0.0), pitch_rad))
        setup = replace(setup, layout=replace(setup.layout, home_m=start.position_m))
        self.dig, self.orders = DigRun(setup, maps, device), Orders(spec.mode, spec.link, start)
        self.is_held, self._sample = True, None
        self._forces_n, self._positions_m = [], []

    def run(self, seconds):
        hand = self.hand
        for _ in range(round(seconds / TICK_S)):
            self.now_s += TICK_S
            hand.advance(self.now_s)
            self.shared.dead_man.write(self.now_s if self.is_held else -1.0)
            hand.force_n = self.controller.tick(self._sample, self.now_s)
            self._sample = Sample(hand.reading_m(), 0, hand.orientation)
            self._forces_n.append(hand.force_n)
            self._positions_m.append(hand.position_m)
            if len(self._forces_n) % self._ticks == 0:
                self.dig.step(self.orders, self.now_s, self._ticks * self.dig.tick_s)
            if len(self._forces_n) % 32 == 0:
                self.dig.look(self.now_s)
        return self

    @property
    def forces_n(self):
        return np.array(self._forces_n)

    @property
    def positions_m(self):
        return np.array(self._positions_m)

    @property
    def tool_m(self):
        return self.dig.remote.answer.tool_m

    @property
    def state(self):
        return STATES[self.shared.status.read()[1]]
