"""Where a camera's picture is shown, and what its frame says."""

import math

from immersive.geometry.triples import Pose, crossed, moved
from immersive.geometry.vectors import Array, Vec3
from immersive.geometry.view import Tangents, View, centred_tangents, pose_looking
from immersive.scene.dig import CAMERA_FOV_DEG, Dig
from immersive.scene.dig_spec import ScreenMode
from immersive.scene.state import Rig, Screen, State
from immersive.simulation.rig import Room, head_heading_rad, window_head

Corners = tuple[Vec3, Vec3, Vec3]
ASPECT = 4 / 3
# In linear display colours.
LIVE, SILENT, STOPPED, DONE = (
    (0.1, 0.35, 0.9),
    (1.0, 0.5, 0.02),
    (1.0, 0.03, 0.02),
    (0.05, 0.8, 0.15),
)
# In a window it is nearer than anything that could hide it.
_WINDOW_M, _WINDOW_SHARE, _MARGIN_SHARE = 0.06, 0.42, 0.012
# In a headset it stands above the line of sight to the work, tilted to face the eyes.
# A sensor's stands higher still, where it hides only sky. Each is a height and a dip in degrees.
_ROOM_M = 0.9
_ROOM_PLACES = {"small": (0.39, 14.0), "full": (0.9, 14.0), "sensor": (0.55, -17.0)}


class ScreenPlacer:
    """In a headset the screen keeps its place in the room, ahead of where it was asked for."""

    def __init__(self) -> None:
        self._tracking_m: Corners | None = None
        self._shows_sensor = False

    def forget(self) -> None:
        self._tracking_m = None

    def screen(
        self, state: State, mode: ScreenMode, head: Array | None, window: Tangents
    ) -> Screen | None:
        dig = state.dig
        if self._shows_sensor != (state.camera is not None):
            self._shows_sensor, self._tracking_m = not self._shows_sensor, None
        if self._shows_sensor:  # In a window it is the whole picture.
            return None if head is None else Screen(self._placed(state, head, "sensor"), LIVE)
        if dig is None or dig.camera is None or mode == "off" or (head is None and mode == "full"):
            return None
        if head is None:
            corners_m = _in_window(state.rig, window[1], window[3])
        else:
            corners_m = self._placed(state, head, mode)
        progress = min(dig.reading.delivered_kg / dig.goal_kg, 1.0) if dig.goal_kg else 0.0
        return Screen(corners_m, color_of(dig), progress)

    def _placed(self, state: State, head: Array, size: str) -> Corners:
        self._tracking_m = self._tracking_m or _in_room(head, *_ROOM_PLACES[size])
        point, (a, b, c) = Room(state.rig).point, self._tracking_m
        return point(a), point(b), point(c)


def color_of(dig: Dig) -> Vec3:
    if dig.stopped:
        return STOPPED
    if dig.phase == "stalled" or not dig.reading.has_signal:
        return SILENT
    return DONE if 0 < dig.goal_kg <= dig.reading.delivered_kg else LIVE


def camera_view(camera: Pose, size_px: tuple[int, int]) -> View:
    pose = pose_looking(camera.origin_m, camera.forward, crossed(camera.forward, camera.up))
    # A wide window shows more at the sides, and no less above and below.
    tangent = math.tan(math.radians(CAMERA_FOV_DEG / 2)) * max(
        size_px[0] / size_px[1] / ASPECT, 1.0
    )
    return View(pose, centred_tangents(2 * math.degrees(math.atan(tangent)), size_px))


def _in_window(rig: Rig, half_width: float, half_height: float) -> Corners:
    """Fill the top right corner."""
    eye_m, forward, up = window_head(rig)
    right, whole_m = crossed(forward, up), 2 * _WINDOW_M * min(half_height, half_width / ASPECT)
    height_m, margin_m = _WINDOW_SHARE * whole_m, _MARGIN_SHARE * whole_m
    corner_m = moved(eye_m, forward, _WINDOW_M)
    corner_m = moved(corner_m, right, _WINDOW_M * half_width - margin_m - ASPECT * height_m)
    corner_m = moved(corner_m, up, _WINDOW_M * half_height - margin_m - height_m)
    return corner_m, moved(corner_m, right, ASPECT * height_m), moved(corner_m, up, height_m)


def _in_room(head: Array, height_m: float, dip_deg: float) -> Corners:
    heading_rad = head_heading_rad(head)
    sin, cos = math.sin(heading_rad), math.cos(heading_rad)
    down, out = math.sin(math.radians(dip_deg)), math.cos(math.radians(dip_deg))
    right, up = (cos, 0.0, -sin), (-sin * down, out, -cos * down)
    eye_m = head.item(0, 3), head.item(1, 3), head.item(2, 3)
    middle_m = moved(eye_m, (-sin * out, -down, -cos * out), _ROOM_M)
    corner_m = moved(moved(middle_m, right, -ASPECT * height_m / 2), up, -height_m / 2)
    return corner_m, moved(corner_m, right, ASPECT * height_m), moved(corner_m, up, height_m)
