"""The far end of the link: the arm's controller, and the pit that its tool digs."""

import math

from immersive.geometry.triples import mixed, moved, scaled
from immersive.geometry.vectors import Array, Vec3, vec3
from immersive.regolith.pit import Pit
from immersive.scene.dig import Grip
from immersive.scene.loose_soil import MAX_GRAINS
from immersive.scene.tool_models import tool_shape
from immersive.simulation.arm_drive import ArmDrive, eased
from immersive.simulation.dig_packets import Answer, Changes, Command, Maps, Picture, Setup, within
from immersive.simulation.link import SILENCE_S

_SENSOR_S = 0.02  # The time constant of the wrist's force sensor.
_SCALES_S = 0.15  # And that of the carried mass.
_TREMOR_S, _TOUCH_N = 0.04, 3.0
_USUAL_GAP_S = 0.005
_CLEAR_M = 1.0


class Remote:
    def __init__(self, setup: Setup, maps: Maps) -> None:
        spec, layout = setup.spec, setup.layout
        self._layout, self._stiffness_n_m = layout, setup.stiffness_n_m
        self.pit = pit = Pit(
            setup.soil,
            layout.gravity_m_s2,
            layout.spacing_m,
            maps.ground_m.copy(),
            maps.hard_m.copy(),
            tool_shape(spec.tool),
            spec.tool_surface,
            spec.radius_m,
            spec.seed,
            maps.disturbed_m,
        )
        if layout.bin_m is not None:
            pit.add_bin(layout.in_plot(layout.bin_m), layout.bin_in_plot_m(spec.bin_size_m))
        self._drive = ArmDrive(layout, spec, setup.stiffness_n_m)
        self._goal = home = self._drive.set_point
        self._gap_s = 0.0
        pit.place_tool(layout.in_plot(home.position_m), layout.turn_in_plot(home.orientation))
        self._began_kg, self._level_m = pit.total_kg, maps.ground_m.copy()
        self._changes, self._pictures = Changes(), 0
        self._slow_m_s = still = 0.0, 0.0, 0.0
        nothing = Command(None, -math.inf, -math.inf, 0)
        self.answer = Answer(home.position_m, still, home.position_m, still, "", nothing)

    def step(self, command: Command, is_fresh: bool, step_s: float) -> None:
        """Without a fresh goal, the arm stops where it is, and lets the soil's push relax."""
        pit, drive, layout, last = self.pit, self._drive, self._layout, self.answer
        from_m = drive.set_point.position_m
        drive.step(self._smoothed(command, is_fresh, step_s), last.tool_m, step_s)
        to = drive.set_point
        velocity_m_s = self._fed_forward(
            scaled(moved(to.position_m, from_m, -1), 1 / step_s), step_s
        )
        pit.pull(
            layout.in_plot(moved(to.position_m, velocity_m_s, -step_s)),
            layout.in_plot(velocity_m_s),
            layout.turn_in_plot(to.orientation),
            self._stiffness_n_m,
            0.0,
        )
        pit.advance(step_s)
        share = step_s / (step_s + _SENSOR_S)
        force_n = mixed(last.force_n, 1 - share, self._in_work(pit.force_n), share)
        self.answer = Answer(
            self._in_work(pit.tool_position_m),
            self._in_work(pit.tool_velocity_m_s),
            to.position_m,
            force_n,
            drive.limit,
            command,
            max(last.peak_force_n, math.hypot(*force_n)),
            last.carried_kg + (pit.carried_kg - last.carried_kg) * step_s / (step_s + _SCALES_S),
            pit.delivered_kg,
        )

    def picture(self, now_s: float) -> Picture:
        pit, command = self.pit, self.answer.command
        changed, grains = pit.picture()
        self._pictures += 1
        if changed is not None:
            row, column, heights_m = changed
            new = row, row + heights_m.shape[0], column, column + heights_m.shape[1]
            within(self._level_m, new)[:] = heights_m
            self._changes.mark(self._pictures, new)
        box = self._changes.since(command.seen)
        turn = self._layout.turn_in_work(tuple(pit.tool_orientation.tolist()))
        return Picture(
            self._pictures,
            now_s,
            command.sent_s,
            pit.time_s,
            Grip(self.answer.tool_m, turn),
            box and (box, within(self._level_m, box).copy()),
            grains[:MAX_GRAINS],
            pit.particles,
            pit.awake,
        )

    def finish(self) -> tuple[Array, float]:
        """Put all the soil back. Return the ground, and the mass that it has gained."""
        pit = self.pit
        pit.place_tool(moved(vec3(pit.tool_position_m), (0.0, 0.0, 1.0), _CLEAR_M))
        pit.remove_bin()
        return pit.heights_m, pit.total_kg - self._began_kg

    def _smoothed(self, command: Command, is_fresh: bool, step_s: float) -> Grip | None:
        """Jitter and loss leave gaps between goals. To jerk across them would spill the load."""
        if 0 < (gap_s := command.sent_s - self.answer.command.sent_s) < SILENCE_S:
            self._gap_s += 0.1 * (gap_s - self._gap_s)
        if command.goal is None or not is_fresh:
            self._goal = self._drive.set_point
            return None
        self._goal = eased(self._goal, command.goal, step_s, 6 * (self._gap_s - _USUAL_GAP_S))
        return self._goal

    def _fed_forward(self, velocity_m_s: Vec3, step_s: float) -> Vec3:
        """Return the speed at which the wrist's damper gives no force.

        The hand does not feel that damper. If it passed quick motions on to a tool in springy
        soil, the tool would lead the hand and feed its tremor. So there it passes only slow ones.
        """
        share = step_s / (step_s + _TREMOR_S)
        self._slow_m_s = mixed(self._slow_m_s, 1 - share, velocity_m_s, share)
        touch = min(math.hypot(*self.answer.force_n) / _TOUCH_N, 1.0) ** 2
        return mixed(velocity_m_s, 1 - touch, self._slow_m_s, touch)

    def _in_work(self, vector: Array) -> Vec3:
        return self._layout.in_work(vector.tolist())
