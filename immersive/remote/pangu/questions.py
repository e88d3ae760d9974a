"""The requests that are answered with pictures, points, heights and ranges."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.vectors import Array, vec3
from immersive.remote.pangu import wire
from immersive.remote.pangu.lidar import Raster, incidence_as
from immersive.remote.pangu.settings import Viewer, checked_position, unit_rows
from immersive.remote.pangu.wire import Reply, words
from immersive.scene.lidar_spec import grid_shares

if TYPE_CHECKING:
    from immersive.remote.pangu.session import Session

Buffers = list[Any]
_DOWN = np.array((0.0, 0.0, -1.0))
_RAMP = np.arange(256, dtype=np.uint8)
# A grid's heights leave out relief finer than this share of its spacing.
_GRID_DETAIL = 1 / 16


def _image_reply(session: "Session", pixels: np.ndarray) -> Buffers:
    """One client finds the pixels by skipping two newlines, so the header has just two."""
    service = session.service
    if pixels.ndim == 2:
        pixels = np.repeat(pixels[..., None], 1 if service.grey else 3, axis=2)
    height, width, _ = pixels.shape
    header = b"" if service.raw else f"P{5 if service.grey else 6}\n{width} {height} 255\n".encode()
    return [words(Reply.IMAGE, len(header) + pixels.nbytes) + header, pixels]


def _image(session: "Session", camera: int | None = None) -> Buffers:
    settings = session.settings
    if settings.index_of(camera) is None:
        return [words(Reply.IMAGE, 0)]
    pixels = session.service.picture(settings, settings.viewer(camera), session.frame)
    session.frame, session.imaged_us = session.frame + 1, time.time() * 1e6
    return _image_reply(session, pixels)


def _image_after(change: int, session: "Session", *values: float) -> Buffers:
    session.change(change, *values)
    return _image(session)


def _one(reply: Reply, rows: Array) -> Buffers:
    return [words(reply) + wire.flagged(rows.reshape(1, -1))]


def _many(reply: Reply, rows: Array) -> Buffers:
    return [words(reply, len(rows)) + wire.flagged(rows if rows.ndim == 2 else rows[:, None])]


def _elevation(session: "Session") -> Buffers:
    position_m = np.array([session.settings.viewer().position_m])
    return _one(Reply.FLOAT, session.service.along(position_m, _DOWN, rocks=False))


def _elevations(session: "Session", points_m: Array) -> Buffers:
    return _many(Reply.FLOAT_ARRAY, session.service.along(points_m, _DOWN, rocks=False))


def _surface_m(session: "Session", rocks: bool, places_m: Array, spacing_m: float = 0.0) -> Array:
    return -session.service.along(np.pad(places_m, ((0, 0), (0, 1))), _DOWN, rocks, spacing_m)


def _grid_m(nx: int, ny: int, dx_m: float, dy_m: float) -> Array:
    if nx * ny > wire.MAX_POINTS or max(nx, ny) > wire.MAX_POINTS:
        raise ImmersiveError(f"A grid of {nx} x {ny} is over the limit of {wire.MAX_POINTS:,}.")
    across, down = grid_shares(nx, ny)
    return np.stack((across * nx * dx_m, down * ny * dy_m), axis=1)


def _patch(session: "Session", rocks: bool, *values: Any) -> Buffers:
    x_m, y_m, nx, ny, spacing_m, turn_rad = values
    cos, sin = math.cos(turn_rad), math.sin(turn_rad)
    places_m = (x_m, y_m) + _grid_m(nx, ny, spacing_m, spacing_m) @ ((cos, sin), (-sin, cos))
    heights_m = _surface_m(session, rocks, places_m, abs(spacing_m) * _GRID_DETAIL)
    return _many(Reply.FLOAT_ARRAY, heights_m)


def _view_as_dem(session: "Session", camera: int, rocks: bool, *values: Any) -> Buffers:
    nx, ny, dx_m, dy_m, distance_m = values
    viewer = session.settings.viewer(camera)
    origins_m = viewer.position_m + _grid_m(nx, ny, dx_m, dy_m) @ viewer.axes[:, :2].T
    detail_m = min(abs(dx_m), abs(dy_m)) * _GRID_DETAIL
    ranges_m = session.service.along(origins_m, viewer.axes[:, 2], rocks, detail_m)
    return _many(Reply.FLOAT_ARRAY, distance_m - np.where(ranges_m >= 0, ranges_m, np.nan))


def _looked_up(session: "Session", shares: Array) -> Array:
    viewer = session.settings.viewer()
    inside = ((shares >= 0) & (shares <= 1)).all(axis=1, keepdims=True)
    pixels = ((0, 1) + shares * (1, -1)) * (viewer.spec.width, viewer.spec.height) - 0.5
    return session.service.seen_at(session.settings, viewer, np.where(inside, pixels, np.nan))[0]


def _pointed_at(session: "Session", directions: Array) -> Array:
    position_m, rays = np.array(session.settings.viewer().position_m), unit_rows(directions)
    return position_m + session.service.cast(session.settings, position_m, rays)[0][:, None] * rays


def _every_pixel(session: "Session", viewer: Viewer) -> tuple[Array, Array]:
    pixels = viewer.spec.intrinsics.pixel_centres()
    _, ranges_m, cosines = session.service.seen_at(session.settings, viewer, pixels.reshape(-1, 2))
    return ranges_m.reshape(pixels.shape[:2]), cosines.reshape(pixels.shape[:2])


def _range_image(session: "Session", offset_m: float, scale_per_m: float) -> Buffers:
    ranges_m = _every_pixel(session, session.settings.viewer())[0]
    shares = np.nan_to_num(np.clip((ranges_m - offset_m) * scale_per_m, 0, 1), nan=1.0)
    return _image_reply(session, _RAMP[np.rint(shares * (len(_RAMP) - 1)).astype(int)])


def _pulse(session: "Session", *values: float) -> Buffers:
    origin_m, ray = np.array(checked_position(vec3(values))), unit_rows(np.array([values[3:]]))
    found = session.service.cast(session.settings, origin_m, ray)
    return [words(Reply.LIDAR_PULSE) + wire.floats(np.nan_to_num(np.ravel(found)))]


def _measurement(session: "Session", *values: float) -> Buffers:
    service, settings = session.service, session.settings
    rules, raster = service.conventions, Raster.of(settings.lidar_words)
    axes = rules.axes_from_quaternion(unit_rows(np.array(values[3:7])))
    motion = service.world_rates(axes, np.reshape(values[7:], (3, 2, 3)))
    origins_m, rays = raster.rays(np.array(values[:3]), axes, motion)
    checked_position(vec3(abs(origins_m).max(axis=0)))
    ranges_m, cosines = service.cast(settings, origins_m, rays)
    data = raster.blocks(ranges_m, incidence_as(rules.lidar_slope, cosines))
    size = len(data) * (4 if rules.lidar_size == "bytes" else 1)
    return [words(Reply.LIDAR_MEASUREMENT) + settings.lidar_words + words(size), wire.floats(data)]


def _snapshot(session: "Session", camera: int, *values: float) -> Buffers:
    rules = session.service.conventions
    axes = rules.axes_from_quaternion(unit_rows(np.array(values[3:])))
    viewer = session.settings.viewer(camera)
    viewer = replace(viewer, position_m=checked_position(vec3(values)), axes=axes)
    ranges_m, cosines = _every_pixel(session, viewer)
    planes = ranges_m, incidence_as(rules.snapshot_angle, cosines), np.isfinite(ranges_m)
    data = np.nan_to_num(np.stack(planes, axis=2)).astype(">f4").tobytes()
    return [words(Reply.RAW_IMAGE, 0, 0, viewer.spec.width, viewer.spec.height, len(data)), data]


def _properties(session: "Session", camera: int) -> Buffers:
    if session.settings.index_of(camera) is None:
        return [words(Reply.CAMERA_PROPERTIES, 0)]
    viewer = session.settings.viewer(camera)
    fields_rad = map(math.radians, viewer.spec.intrinsics.field_deg())
    attitude = session.service.conventions.quaternion_from_axes(viewer.axes)
    body = words(viewer.spec.width, viewer.spec.height)
    body += wire.doubles(*fields_rad, *viewer.position_m, *attitude)
    return [words(Reply.CAMERA_PROPERTIES, len(body)) + body]


def _time_tag(session: "Session") -> Buffers:
    valid = math.isfinite(session.imaged_us)
    return [
        words(Reply.DOUBLE) + wire.doubles(session.imaged_us if valid else 0.0) + bytes([valid])
    ]


# Each has the form of its arguments, as `read_arguments` takes it, and what returns the reply.
QUESTIONS: dict[int, tuple[str, Callable[..., Buffers]]] = {
    1: ("", _image),
    2: ("", _elevation),
    3: ("3", _elevations),
    4: ("ff", lambda session, *at: _one(Reply.POINT, _looked_up(session, np.array([at])))),
    5: ("2", lambda session, at: _many(Reply.POINT_ARRAY, _looked_up(session, at))),
    6: ("fff", lambda session, *ray: _one(Reply.POINT, _pointed_at(session, np.array([ray])))),
    7: ("3", lambda session, rays: _many(Reply.POINT_ARRAY, _pointed_at(session, rays))),
    8: ("*", lambda _, data: [words(Reply.ECHO, len(data)), data]),
    9: ("ff", _range_image),
    10: ("", lambda session: _image_reply(session, _RAMP[None])),
    11: ("f" * 6, partial(_image_after, 256)),
    12: ("f" * 7, partial(_image_after, 257)),
    13: ("f" * 6, _pulse),
    14: ("f" * 25, _measurement),
    16: ("d" * 6, partial(_image_after, 268)),
    17: ("d" * 7, partial(_image_after, 269)),
    23: ("bff", lambda s, rocks, *at: _one(Reply.FLOAT, _surface_m(s, rocks, np.array([at])))),
    24: ("b2", lambda s, rocks, at: _many(Reply.FLOAT_ARRAY, _surface_m(s, rocks, at))),
    25: ("bffuuff", _patch),
    26: ("d" * 6, partial(_image_after, 278)),
    29: ("u", _properties),
    30: ("u", _image),
    31: ("ubuufff", _view_as_dem),
    32: ("d" * 25, _measurement),
    33: ("", _time_tag),
    34: ("f" * 25, _measurement),
    35: ("u" + "d" * 7, _snapshot),
}
