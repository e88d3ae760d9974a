"""opentrack's "UDP over network": x, y, z in centimetres, then yaw, pitch and roll in degrees.

Its x and its roll are positive to the head's left, where ours are to the right.
"""

import struct

from devices.tracking.poses import Pose, angles_deg, checked_pose, from_angles

_DATAGRAM = struct.Struct("<6d")
_MAX_ANGLE_DEG = 720.0


def parse(datagram: bytes) -> Pose:
    """Raise ValueError if it is garbled."""
    if len(datagram) != _DATAGRAM.size:
        raise ValueError("not six numbers")
    x_cm, y_cm, z_cm, *angles = _DATAGRAM.unpack(datagram)
    if not all(abs(angle_deg) <= _MAX_ANGLE_DEG for angle_deg in angles):
        raise ValueError("not angles")
    yaw_deg, pitch_deg, roll_deg = angles
    turn = from_angles(yaw_deg, pitch_deg, -roll_deg)
    return checked_pose((-x_cm / 100, y_cm / 100, z_cm / 100), turn)


def frame(pose: Pose) -> bytes:
    (x_m, y_m, z_m), (yaw_deg, pitch_deg, roll_deg) = pose.position_m, angles_deg(pose.orientation)
    return _DATAGRAM.pack(-100 * x_m, 100 * y_m, 100 * z_m, yaw_deg, pitch_deg, -roll_deg)
