"""The arm's geometry and kinematics, in the work frame.

Its joints are the base's yaw, the shoulder, the elbow, and a wrist whose three axes meet: pitch,
yaw and roll. With all at zero it lies straight along +y. It holds the tool from the right, so
tipping the tool is the wrist's roll.
"""

import math
from typing import NamedTuple

from immersive.geometry.quaternions import Quaternion, about, inverted, product, rotate
from immersive.geometry.triples import Pose, moved, normalised
from immersive.geometry.vectors import Vec3
from immersive.scene.dig import Grip

BASE_AT_M = (0.95, 0.1)
SHOULDER_M, UPPER_ARM_M, FOREARM_M = 0.5, 0.75, 0.7
# From the wrist's centre to the flange, in the last link's frame.
FLANGE_M: Vec3 = (0.0, 0.12, -0.045)
# On the link that yaws, which stays level while the tool tips.
CAMERA_M: Vec3 = (0.11, 0.245, 0.19)
LAMP_M: Vec3 = (0.11, 0.19, 0.205)
GAZE: Vec3 = normalised((-0.035, -0.11, -0.39))
LEG_BEARINGS_DEG = (0.0, 120.0, 240.0)
HIP_M, LEG_M, ANKLE_M = (0.11, 0.2), 0.36, 0.035  # The hip is so far out, and so high.
JOINTS = "yaw", "shoulder", "elbow", "wrist_pitch", "wrist_yaw", "wrist_roll"
LIMITS_RAD = tuple(
    (math.radians(low), math.radians(high))
    for low, high in ((20, 160), (-20, 100), (-140, -15), (-60, 150), (-75, 75), (-110, 110))
)
_X, _Y, _Z = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
_GAZE_UP = normalised(moved(_X, GAZE, -GAZE[0]))  # The way of the cut is up in the picture.
_HAND_FROM_TOOL = about(_Z, -math.pi / 2)


class Joints(NamedTuple):
    yaw: float
    shoulder: float
    elbow: float
    wrist_pitch: float
    wrist_yaw: float
    wrist_roll: float


REST = Joints(*map(math.radians, (0, 50, -115, 65, 0, 0)))  # The model is bent so.


def leg_rad(drop_m: float) -> float:
    """Return how far a leg dips to reach ground that is so far below the base's."""
    return math.asin(min(max((HIP_M[1] + drop_m - ANKLE_M) / LEG_M, -1.0), 1.0))


class Arm:
    """`base_m` is on the ground. `flange_m` is where the tool is held, in the tool's frame."""

    def __init__(self, base_m: Vec3, flange_m: Vec3) -> None:
        self._shoulder_m = moved(base_m, _Z, SHOULDER_M)
        self._wrist_m = moved(flange_m, rotate(inverted(_HAND_FROM_TOOL), FLANGE_M), -1.0)

    def grip(self, joints: Joints) -> Grip:
        """Return where the joints put the tool."""
        wrist_m, turn = self._wrist(joints)
        turn = product(turn, product(about(_Y, joints.wrist_roll), _HAND_FROM_TOOL))
        return Grip(moved(wrist_m, rotate(turn, self._wrist_m), -1.0), turn)

    def joints(self, grip: Grip) -> tuple[Joints, bool]:
        """Return the joints for a pose, or for one near it, and whether it is within reach."""
        joints, reaches = self._solve(grip)
        if not reaches:
            # Where the wrist cannot turn far enough, the tool's place matters more.
            joints = self._solve(Grip(grip.position_m, self.grip(joints).orientation))[0]
        return joints, reaches

    def within_reach(self, grip: Grip) -> Grip:
        """Return that very pose, or one near it."""
        joints, reaches = self.joints(grip)
        return grip if reaches else self.grip(joints)

    def eye(self, joints: Joints, at_m: Vec3) -> Pose:
        """Return the pose of the camera, or of the lamp, for CAMERA_M or LAMP_M."""
        wrist_m, turn = self._wrist(joints)
        return Pose(
            moved(wrist_m, rotate(turn, at_m), 1.0), rotate(turn, GAZE), rotate(turn, _GAZE_UP)
        )

    def _wrist(self, joints: Joints) -> tuple[Vec3, Quaternion]:
        """Return the wrist's centre, and the orientation of the link that yaws."""
        yaw, shoulder, forearm = joints.yaw, joints.shoulder, joints.shoulder + joints.elbow
        out_m = UPPER_ARM_M * math.cos(shoulder) + FOREARM_M * math.cos(forearm)
        up_m = UPPER_ARM_M * math.sin(shoulder) + FOREARM_M * math.sin(forearm)
        x, y, z = self._shoulder_m
        turn = product(about(_X, forearm + joints.wrist_pitch), about(_Z, joints.wrist_yaw))
        wrist_m = x - out_m * math.sin(yaw), y + out_m * math.cos(yaw), z + up_m
        return wrist_m, product(about(_Z, yaw), turn)

    def _solve(self, grip: Grip) -> tuple[Joints, bool]:
        wrist_m = moved(grip.position_m, rotate(grip.orientation, self._wrist_m), 1.0)
        x, y, z = moved(wrist_m, self._shoulder_m, -1.0)
        # Yaw wraps behind the arm, halfway between its limits.
        wanted = [math.atan2(-y, -x) + math.pi / 2]
        yaw = _within(wanted[0], 0)
        out_m = max(y * math.cos(yaw) - x * math.sin(yaw), 0.0)
        cos = (out_m**2 + z**2 - UPPER_ARM_M**2 - FOREARM_M**2) / (2 * UPPER_ARM_M * FOREARM_M)
        bend = -math.acos(min(max(cos, -1.0), 1.0))
        elbow = _within(bend, 2)
        lift = math.atan2(FOREARM_M * math.sin(elbow), UPPER_ARM_M + FOREARM_M * math.cos(elbow))
        wanted += math.atan2(z, out_m) - lift, bend
        shoulder = _within(wanted[1], 1)
        i, j, k, w = product(about(_Z, -yaw), product(grip.orientation, inverted(_HAND_FROM_TOOL)))
        wanted += (
            math.atan2(2 * (j * k + i * w), 1 - 2 * (i * i + k * k)) - shoulder - elbow,
            math.asin(min(max(2 * (k * w - i * j), -1.0), 1.0)),
            math.atan2(2 * (i * k + j * w), 1 - 2 * (j * j + k * k)),
        )
        angles = [yaw, shoulder, elbow, *(_within(wanted[n], n) for n in (3, 4, 5))]
        return Joints(*angles), angles == wanted


def _within(angle_rad: float, joint: int) -> float:
    low, high = LIMITS_RAD[joint]
    return low if angle_rad < low else high if angle_rad > high else angle_rad
