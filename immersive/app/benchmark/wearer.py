"""A headset that a script wears."""

import math

import numpy as np

from displays.frame import LENS_BANDS, Eye, Picture, Spans
from displays.headset import Actions, HeadsetFrame
from immersive.app.benchmark.course import Course
from immersive.geometry.view import EYE_SEPARATION_M, centred_tangents
from immersive.scene.state import State
from immersive.simulation.rig import body_from_tracking

FOV_DEG = 100.0
_EYE_M = 2.0
_SEATED_EYE_M = 1.2


class ScriptedHeadset:
    """A wearer who pushes the stick forward and swings the head, looking 20° down.

    At a dig the wearer looks to and fro over the work, and stands or walks round it, 2 to 6 m off.
    On a ride the wearer looks to and fro, as far down as the ride first does, or 60° at most.
    Pictures are copied into sRGB and depth targets by the code that fills a real swapchain.
    """

    def __init__(self, course: Course, state: State) -> None:
        self._course = course
        self._riding_deg = state.rig.pitch_deg if state.ride else None
        self._tangents = centred_tangents(FOV_DEG, course.size_px)
        self._sides = (-0.5, 0.5) if course.stereo else (0.0,)
        self._spans = round_lens() if course.lens else ()
        self._frame = HeadsetFrame("idle", course.size_px)
        self._swapchain = None
        if course.stereo:
            from displays.transfer import StandInSwapchain

            self._swapchain = StandInSwapchain()

    def close(self) -> None:
        if self._swapchain is not None:
            self._swapchain.close()

    def pose_for(self, time_s: float, state: State) -> None:
        course, (yaw, pitch_deg, move) = self._course, self._gaze(time_s, state)
        sy, cy = math.sin(yaw), math.cos(yaw)
        sp, cp = math.sin(math.radians(pitch_deg)), math.cos(math.radians(pitch_deg))
        eyes, eye_m = [], _SEATED_EYE_M if course.drives else _EYE_M
        for side in self._sides:
            pose = np.eye(4)
            pose[:3, :3] = (cy, sy * sp, sy * cp), (0, cp, -sp), (-sy, cy * sp, cy * cp)
            pose[:3, 3] = (0, eye_m, 0) + side * EYE_SEPARATION_M * pose[:3, 0]
            eyes.append(Eye(pose, self._tangents, self._spans))
        self._frame = HeadsetFrame(
            "focused",
            course.size_px,
            tuple(eyes),
            paced=True,
            actions=Actions(move=move),
            period_s=1 / course.refresh_hz,
        )

    def begin_frame(self) -> HeadsetFrame:
        return self._frame

    def end_frame(self, picture: Picture | None) -> None:
        if self._swapchain is not None and picture is not None:
            self._swapchain.submit(picture)

    def vibrate(self, hand: int, amplitude: float, seconds: float) -> None:
        """It has no controllers."""

    def _gaze(self, time_s: float, state: State) -> tuple[float, float, tuple[float, float]]:
        """Return the head's yaw in radians, its pitch in degrees, and the stick."""
        swing = math.sin(1.3 * time_s)
        if state.dig is not None and self._course.speed_m_s:
            room = body_from_tracking(state.rig)
            x, _, z = (np.array(state.dig.work.origin_m) - room[:3, 3]) @ room[:3, :3]
            too_far_m = math.hypot(x, z) - (4.0 - 2.0 * math.cos(0.4 * time_s))
            heading = math.atan(too_far_m) - 0.4 * swing  # From the head's right.
            stick = math.cos(heading), math.sin(heading)
            return math.atan2(-x, -z) + 0.4 * swing, -25.0, stick
        if self._course.dig.starts:
            return 0.4 * swing, -40.0, (0.0, 0.0)
        if self._riding_deg is not None:
            return 0.8 * swing, max(self._riding_deg, -60.0), (0.0, 0.0)
        if self._course.drives:
            return 0.8 * swing, -15.0, (0.3 * math.sin(0.3 * time_s), 0.95)
        return 0.25 * time_s + 0.8 * swing, -20.0, (0.0, 1.0)


def round_lens() -> Spans:
    """A lens that just touches the image's four sides."""
    edges = np.linspace(-1, 1, LENS_BANDS + 1)
    half_widths = 0.5 * np.sqrt(1 - np.minimum(edges[:-1] ** 2, edges[1:] ** 2))
    return tuple((0.5 - half, 0.5 + half) for half in half_widths.tolist())
