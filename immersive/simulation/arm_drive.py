"""The arm's controller: it leads a set point toward a goal, within the arm's limits."""

import math

from immersive.geometry.quaternions import toward
from immersive.geometry.triples import mixed, moved
from immersive.geometry.vectors import Vec3
from immersive.scene.dig import Grip
from immersive.scene.dig_spec import DigSpec
from immersive.simulation.arm import Arm, Joints
from immersive.simulation.dig_layout import Layout
from immersive.simulation.dig_packets import Limit

JOINT_RATE_RAD_S = 2.0
TURN_RATE_RAD_S = 1.8
_NOTICED_M = 0.005  # A smaller lag is not worth telling the operator of.


class ArmDrive:
    """The tool hangs on a spring from `set_point`, so a limit on the stretch is one on force."""

    def __init__(self, layout: Layout, spec: DigSpec, stiffness_n_m: float) -> None:
        self._arm, self._speed_m_s = Arm(layout.base_m, layout.flange_m), spec.speed_m_s
        self._stretch_m = spec.max_force_n / stiffness_n_m
        self.rest_at(Grip(layout.home_m))

    def rest_at(self, grip: Grip) -> None:
        self._joints = self._arm.joints(grip)[0]
        self.set_point = self._goal = self._asked = self._arm.grip(self._joints)
        self._reaches, self._is_halted = True, False
        self.limit: Limit = ""

    def step(self, asked: Grip | None, tool_m: Vec3, step_s: float) -> None:
        """Asked nothing, it halts: it goes to where the tool was then, and stays."""
        if asked is None:
            asked = self._asked if self._is_halted else Grip(tool_m, self.set_point.orientation)
            self._is_halted = True
        else:
            self._is_halted = False
        if asked != self._asked:
            self._asked, self._goal = asked, self._arm.within_reach(asked)
            self._reaches = self._goal is asked
        goal, now = self._goal, self.set_point
        free_m = nearer(now.position_m, goal.position_m, self._speed_m_s * step_s)
        position_m = nearer(tool_m, free_m, self._stretch_m)
        wanted = Grip(
            position_m, toward(now.orientation, goal.orientation, TURN_RATE_RAD_S * step_s)
        )
        if wanted != now:
            self._move(wanted, JOINT_RATE_RAD_S * step_s)
        lags = math.dist(self.set_point.position_m, goal.position_m) > _NOTICED_M
        if position_m != free_m:
            self.limit = "force"
        else:
            self.limit = "reach" if not self._reaches else "speed" if lags else ""

    def _move(self, wanted: Grip, most_rad: float) -> None:
        joints, reaches = self._arm.joints(wanted)
        pairs = list(zip(self._joints, joints, strict=True))
        largest_rad = max(abs(b - a) for a, b in pairs)
        if largest_rad > most_rad:
            joints = Joints(*(a + (b - a) * most_rad / largest_rad for a, b in pairs))
        self._joints = joints
        self.set_point = wanted if reaches and largest_rad <= most_rad else self._arm.grip(joints)


def nearer(start_m: Vec3, goal_m: Vec3, most_m: float) -> Vec3:
    """Return the goal, or the point on the way there that is `most_m` from the start."""
    gap_m = math.dist(start_m, goal_m)
    return goal_m if gap_m <= most_m else moved(start_m, moved(goal_m, start_m, -1), most_m / gap_m)


def eased(now: Grip, wanted: Grip, step_s: float, lag_s: float) -> Grip:
    """Take a step of a first-order lag, which ends exactly at the wanted pose."""
    if now is wanted or lag_s <= 0:
        return wanted
    share = step_s / (step_s + lag_s)
    turn = toward(now.orientation, wanted.orientation, math.pi, share)
    if turn == wanted.orientation and math.dist(now.position_m, wanted.position_m) < 1e-7:
        return wanted
    return Grip(mixed(now.position_m, 1 - share, wanted.position_m, share), turn)
