"""Where an instrument is for one frame, and how it is moving."""

from dataclasses import dataclass, replace

import numpy as np

from immersive.geometry.rotations import turned
from immersive.geometry.vectors import Array, Vec3, cross, vec3
from immersive.scene.camera_spec import StereoSpec

STILL: Vec3 = (0.0, 0.0, 0.0)


@dataclass(frozen=True, slots=True)
class Take:
    """The pose is that of the middle of the frame's time. Both rates are in body-fixed axes.

    `frame` chooses the noise. With no `exposure_s`, the camera's own setting holds.
    """

    body_from_camera: Array
    velocity_m_s: Vec3 = STILL
    angular_velocity_rad_s: Vec3 = STILL
    frame: int = 0
    exposure_s: float | None = None

    @property
    def moves(self) -> bool:
        return any(self.velocity_m_s) or any(self.angular_velocity_rad_s)

    def rays_body(self, rays_camera: Array, after_s: Array) -> tuple[Array, Array]:
        """Return the origins and directions (n, 3) of rays that leave at times (n,) from now."""
        directions = rays_camera @ self.body_from_camera[:3, :3].T
        origins_m = self.body_from_camera[:3, 3] + after_s[:, None] * self.velocity_m_s
        if any(self.angular_velocity_rad_s) and after_s.any():
            directions = turned(directions, after_s[:, None] * self.angular_velocity_rad_s)
        return origins_m, directions

    def of_eye(self, rig: StereoSpec, side: int) -> "Take":
        """Return the take of a rig's left (-1) or right (1) camera."""
        axes, pose = self.body_from_camera[:3, :3], np.eye(4)
        arm_m = side * rig.baseline_m / 2 * axes[:, 0]
        pose[:3, :3] = turned(axes.T, -side * np.radians(rig.toe_in_deg) * axes[:, 1]).T
        pose[:3, 3] = self.body_from_camera[:3, 3] + arm_m
        velocity_m_s = vec3(self.velocity_m_s + cross(self.angular_velocity_rad_s, arm_m))
        return replace(self, body_from_camera=pose, velocity_m_s=velocity_m_s)
