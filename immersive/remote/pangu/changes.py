"""The requests that set something, and are answered with Okay."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.vectors import vec3
from immersive.remote.pangu.lidar import Raster
from immersive.remote.pangu.settings import Settings, checked_position, unit_rows
from immersive.scene.instruments import camera_named

if TYPE_CHECKING:
    from immersive.remote.pangu.service import Service

_DEG_PER_RAD = 180 / math.pi
_KELVIN_AT_0_C = 273.15
_FASTEST = 1e6


def _angles(per_unit: float, service: "Service", old: Settings, *values: float) -> Settings:
    axes = service.conventions.axes_from_angles(*(per_unit * angle for angle in values[3:]))
    return old.with_viewer(None, position_m=checked_position(vec3(values)), axes=axes)


def _quaternion(service: "Service", old: Settings, *values: float) -> Settings:
    axes = service.conventions.axes_from_quaternion(unit_rows(np.array(values[3:])))
    return old.with_viewer(None, position_m=checked_position(vec3(values)), axes=axes)


def _with_keys(old: Settings, camera: int | None, **keys: Any) -> Settings:
    spec = old.viewer(camera).spec
    changed = camera_named(spec, keys)
    return old if changed == spec else old.with_viewer(camera, spec=changed)


def _field(per_unit: float, _: "Service", old: Settings, angle: float) -> Settings:
    return _with_keys(old, None, fov_deg=per_unit * angle)


def _aspect(_: "Service", old: Settings, width_over_height: float) -> Settings:
    spec = old.viewer().spec
    if not 0.01 <= width_over_height <= 100:
        raise ImmersiveError("A pixel's aspect ratio must be from 0.01 to 100.")
    pitch_um, fx = spec.detector.pitch_um[0], spec.intrinsics.fx
    shape = {"focal_px": (fx, fx * width_over_height)} if spec.lens.focal_px else {}
    return _with_keys(old, None, pitch_um=(pitch_um, pitch_um / width_over_height), **shape)


def _detector(key: str, offset: float, _: "Service", old: Settings, *values: Any) -> Settings:
    """Of three values, for red, green and blue, the green is taken."""
    return _with_keys(old, values[0], **{key: values[len(values) // 2] + offset})


def _lidar(_: "Service", old: Settings, words: bytes) -> Settings:
    Raster.of(words)
    return replace(old, lidar_words=words)


def _sun(per_unit: float, service: "Service", old: Settings, *values: float) -> Settings:
    toward = service.conventions.toward_sun(per_unit * values[1], per_unit * values[2])
    return replace(old, sun_local=toward)


def _time(service: "Service", old: Settings, time_s: float) -> Settings:
    first_s, last_s = service.times_s
    if not first_s <= time_s <= last_s:
        raise ImmersiveError(f"The SPICE kernels cover times from {first_s:.0f} to {last_s:.0f} s.")
    return replace(old, time_s=time_s)


def _model_index(service: "Service", number: int) -> int | None:
    index = number - service.conventions.first_object
    if 0 <= index < len(service.world.scene.models):
        return index
    service.tell_once(f"A client named object {number}, and the scene has no such model.")
    return None


def _object_pose(service: "Service", old: Settings, number: int, *values: float) -> Settings:
    axes = service.conventions.axes_from_quaternion(unit_rows(np.array(values[3:])))
    if (index := _model_index(service, number)) is None:
        return old
    return replace(old, objects=old.objects | {index: (checked_position(vec3(values)), axes)})


def _object_view(service: "Service", old: Settings, number: int, shown: int) -> Settings:
    if (index := _model_index(service, number)) is None:
        return old
    return replace(old, hidden=old.hidden - {index} if shown else old.hidden | {index})


def _select(_: "Service", old: Settings, camera: int) -> Settings:
    return replace(old, selected=old.known(camera))


def _projection(_: "Service", old: Settings, camera: int, mode: int) -> Settings:
    if mode > 1:
        raise ImmersiveError(f"Projection {mode} is not known. 0 is perspective, 1 orthographic.")
    return old.with_viewer(camera, orthographic=bool(mode))


def _orthographic_size(_: "Service", old: Settings, camera: int, *size_m: float) -> Settings:
    if not 1e-3 <= min(size_m) <= max(size_m) <= 1e7:
        raise ImmersiveError("An orthographic size must be from 1 mm to 10,000 km.")
    return old.with_viewer(camera, size_m=size_m)


def _motion(_: "Service", old: Settings, camera: int, *values: float) -> Settings:
    if max(map(abs, values[:6])) > _FASTEST:
        raise ImmersiveError(f"A velocity may be {_FASTEST:,.0f} at most.")
    return old.with_viewer(camera, velocity_m_s=vec3(values), spin_rad_s=vec3(values[3:]))


def _passed_over(what: str, service: "Service", old: Settings, *_: Any) -> Settings:
    service.tell_once(f"A client set {what}. The scene's own stays.")
    return old


def _cosmetic(form: str, what: str) -> tuple[str, Callable[..., Settings]]:
    return form, partial(_passed_over, what)


# Each has the form of its arguments, as `read_arguments` takes it, and what makes the settings.
CHANGES: dict[int, tuple[str, Callable[..., Settings]]] = {
    256: ("f" * 6, partial(_angles, 1.0)),
    257: ("f" * 7, _quaternion),
    258: _cosmetic("fff", "the ambient light"),
    259: _cosmetic("fff", "the Sun's colour"),
    260: _cosmetic("u", "the kind of sky"),
    261: ("f", partial(_field, 1.0)),
    262: ("f", _aspect),
    263: _cosmetic("ub", "the look of boulders"),
    264: _cosmetic("ubb", "the look of the surface"),
    265: ("w", _lidar),
    268: ("d" * 6, partial(_angles, 1.0)),
    269: ("d" * 7, _quaternion),
    270: ("u" + "d" * 7, _object_pose),
    271: ("ddd", partial(_sun, 1.0)),
    273: _cosmetic("dddd", "the stars' attitude"),
    274: _cosmetic("d", "the stars' brightness"),
    275: _cosmetic("ddd", "a second light"),
    276: ("d", _time),
    277: ("uu", _object_view),
    278: ("d" * 6, partial(_angles, _DEG_PER_RAD)),
    279: ("f", partial(_field, _DEG_PER_RAD)),
    280: ("ddd", partial(_sun, _DEG_PER_RAD)),
    281: _cosmetic("ddd", "a second light"),
    282: _cosmetic("fff", "the sky's colour"),
    283: _cosmetic("fff", "the sky's colour"),
    288: ("u", _select),
    296: ("uu", _projection),
    297: ("udd", _orthographic_size),
    299: ("u" + "d" * 18, _motion),
    307: ("ud", partial(_detector, "time_s", 0.0)),
    308: ("ud", partial(_detector, "temperature_c", -_KELVIN_AT_0_C)),
    309: ("uddd", partial(_detector, "gain_e_dn", 0.0)),
    310: ("uddd", partial(_detector, "bias_dn", 0.0)),
    311: ("uddd", partial(_detector, "quantum_efficiency", 0.0)),
    312: ("uddd", partial(_detector, "full_well_e", 0.0)),
    313: ("uddd", partial(_detector, "read_noise_e", 0.0)),
}
DETECTOR_REQUESTS = range(307, 314)
