"""Where the Sun and the Earth stand, and how the sky is turned, as seen from a body."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.body import Body
from immersive.geometry.vectors import Array, VectorLike
from immersive.sky.earth_rotation import j2000_from_earth
from immersive.sky.packaged import builtin_kernels
from immersive.sky.pool import KernelPool, explain
from immersive.sky.scales import et_from_utc, utc_from_et
from immersive.sky.time import format_time

__all__ = ["Ephemeris", "SkyPositions", "builtin_kernels"]

# The span is found from the body's centre; light time differs a little for an observer elsewhere.
_SPAN_MARGIN_S = 1.0
_RUN = 32  # Times under one hold of the lock, which a frame may be waiting for.


@dataclass(frozen=True)
class SkyPositions:
    """The sky at one moment, in the body's own axes (MOON_ME on the Moon).

    The vectors run from the observer to where the centres appear, light time and aberration
    included. `body_from_earth` turns Earth-fixed axes (x at Greenwich, z north) as they were
    when the light left.
    """

    sun_body_m: Array
    earth_body_m: Array
    body_from_earth: Array
    body_from_j2000: Array


class Ephemeris:
    """The sky over `body`. Later `kernels` override earlier ones, and all the built-in ones.

    `available` is False when the kernels cannot place or orient the body. Otherwise `at` accepts
    the times within `span_et_s`, apart from any gaps that the user's kernels leave.
    """

    def __init__(self, body: Body, kernels: Sequence[Path] = (), frame: str | None = None) -> None:
        import spiceypy
        from spiceypy import cyice

        # cyice is spiceypy's compiled subset: the same library, at half the cost a call.
        self._spice, self._cyice = spiceypy, cyice
        self.body = body
        self.centre = body.name.encode("ascii", "replace").decode()  # cyice takes only ASCII.
        self.pool = KernelPool([*builtin_kernels(), *map(Path, kernels)])
        with self.pool:
            self.frame = self._body_frame()
            if frame is not None:
                self.frame = frame.strip().encode("ascii", "replace").decode()
                if not (self.frame and spiceypy.namfrm(self.frame)):
                    raise ImmersiveError(f"The kernels describe no frame {frame!r}. Add its FK.")
            span_et_s = self._find_span() if self.frame else None
        self.available = span_et_s is not None
        self.span_et_s = span_et_s or (0.0, 0.0)

    def at(self, et_s: float, observer_body_m: VectorLike) -> SkyPositions:
        """Return the sky for an observer at rest on the body."""
        name = self.body.name.title()
        if not self.available:
            raise ImmersiveError(
                f"No SPICE kernel gives the orbit and rotation of this body ({name}). "
                "Add them with --kernel, or place the Sun with --sun."
            )
        first_et_s, last_et_s = self.span_et_s
        if not first_et_s <= et_s <= last_et_s:
            raise ImmersiveError(
                f"{format_time(et_s)} is outside the SPICE kernels, which cover "
                f"{format_time(first_et_s)} to {format_time(last_et_s)}. "
                "Choose a date in that span, or add kernels with --kernel."
            )
        observer_body_km = np.asarray(observer_body_m, np.float64) / 1000.0
        with self.pool:
            try:
                return self._positions(et_s, observer_body_km)
            except self._spice.SpiceyError as error:
                raise ImmersiveError(
                    f"The SPICE kernels have a gap for {name} at {format_time(et_s)}: "
                    f"{explain(error)} Choose another date, or add kernels with --kernel."
                ) from None

    def paths_m(self, times_et_s: Array, observer_body_m: VectorLike) -> tuple[Array, Array]:
        """Return `at`'s vectors to the Sun and to the Earth, for many times."""
        for et_s in times_et_s.min(), times_et_s.max():
            self.at(float(et_s), observer_body_m)
        observer_body_km = np.asarray(observer_body_m, np.float64) / 1000.0
        seen_from = (self.frame, "OBSERVER", "LT+S", observer_body_km, self.centre, self.frame)
        paths_km = np.empty((2, len(times_et_s), 3))
        for start in range(0, len(times_et_s), _RUN):
            run_s = np.ascontiguousarray(times_et_s[start : start + _RUN], np.float64)
            try:
                with self.pool:
                    for path_km, name in zip(paths_km, ("SUN", "EARTH"), strict=True):
                        states_km = self._cyice.spkcpo_v(name, run_s, *seen_from)[0]
                        path_km[start : start + _RUN] = states_km[:, :3]
            except self._spice.SpiceyError:
                for et_s in run_s.tolist():  # One of them is refused, by its date.
                    self.at(et_s, observer_body_m)
                raise
        return 1000.0 * paths_km[0], 1000.0 * paths_km[1]

    def _positions(self, et_s: float, observer_body_km: Array) -> SkyPositions:
        frame = self.frame
        seen_from = (frame, "OBSERVER", "LT+S", observer_body_km, self.centre, frame)
        sun_km, _ = self._cyice.spkcpo_s("SUN", et_s, *seen_from)
        earth_km, light_time_s = self._cyice.spkcpo_s("EARTH", et_s, *seen_from)
        body_from_j2000 = self._cyice.pxform_s("J2000", frame, et_s)
        return SkyPositions(
            sun_body_m=sun_km[:3] * 1000.0,
            earth_body_m=earth_km[:3] * 1000.0,
            body_from_earth=body_from_j2000 @ j2000_from_earth(et_s - light_time_s),
            body_from_j2000=body_from_j2000,
        )

    def _body_frame(self) -> str:
        """Return the name of the body-fixed frame, or "" if SPICE knows none."""
        if self.body.name.upper() == "MOON":
            return "MOON_ME"  # The frame of lunar maps, whichever one other kernels prefer.
        try:
            return self._spice.cnmfrm(self.centre)[1]
        except self._spice.SpiceyError:
            return ""

    def _find_span(self) -> tuple[float, float] | None:
        """Find by trial where all works: the chains of centres and frames can change with time."""
        pieces = list(pairwise(self.pool.segment_edges_et_s()))
        first = next((piece for piece in pieces if self._works(sum(piece) / 2)), None)
        if first is None:
            return None
        last = next(piece for piece in reversed(pieces) if self._works(sum(piece) / 2))
        first_et_s = self._last_working(sum(first) / 2, first[0]) + _SPAN_MARGIN_S
        last_et_s = self._last_working(sum(last) / 2, last[1]) - _SPAN_MARGIN_S
        # On whole seconds of UTC, the ends can be typed back as messages print them.
        return (
            et_from_utc(math.ceil(utc_from_et(first_et_s)[0])),
            et_from_utc(math.floor(utc_from_et(last_et_s)[0])),
        )

    def _last_working(self, inside_et_s: float, edge_et_s: float) -> float:
        """Bisect toward an edge. Light time keeps the span's start minutes short of the data's."""
        if self._works(edge_et_s):
            return edge_et_s
        while not math.isclose(inside_et_s, edge_et_s, rel_tol=1e-14, abs_tol=0.01):
            middle_et_s = (inside_et_s + edge_et_s) / 2
            if self._works(middle_et_s):
                inside_et_s = middle_et_s
            else:
                edge_et_s = middle_et_s
        return inside_et_s

    def _works(self, et_s: float) -> bool:
        try:
            self._positions(et_s, np.zeros(3))
        except self._spice.SpiceyError:
            return False
        return True
