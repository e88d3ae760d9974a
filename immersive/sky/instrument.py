"""An instrument that SPICE kernels place and point: SPK, CK and IK."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.rotations import pose_of
from immersive.geometry.vectors import Array, cross, unit
from immersive.sky.ephemeris import Ephemeris
from immersive.sky.pool import explain
from immersive.sky.time import format_time

_MOST_CORNERS = 10_000


class SpiceInstrument:
    """The camera's z is the boresight, and its x the nearest to that of the instrument's frame.

    `bounds` holds the least and greatest x/z and y/z of the field of view, and `pixels` the
    detector's samples and lines if the kernel gives them. Positions are geometric.
    """

    def __init__(self, ephemeris: Ephemeris, name: str) -> None:
        import spiceypy

        self._spice, self._ephemeris, self.name = spiceypy, ephemeris, name.strip()
        remedy = "Name it as its kernels do, and add its IK and FK with --kernel."
        with self._asking(f"The kernels describe no instrument {self.name!r}", remedy):
            code = spiceypy.bods2c(self.name.encode("ascii", "replace").decode() or "?")
            shape, self._frame, boresight, _, corners = spiceypy.getfov(code, _MOST_CORNERS)
            self._craft = str(spiceypy.frinfo(spiceypy.namfrm(self._frame))[0])
            with spiceypy.no_found_check():
                counts = [
                    spiceypy.gdpool(f"INS{code}_PIXEL_{n}", 0, 1) for n in ("SAMPLES", "LINES")
                ]
        self.pixels = tuple(int(values[0]) for values, found in counts if found)
        forward = unit(boresight)
        down = unit(cross(forward, (1, 0, 0) if abs(forward[0]) < 0.7 else (0, 1, 0)))
        self._axes = np.stack((cross(down, forward), down, forward), axis=1)
        seen = np.array(corners) @ self._axes
        tangents = seen[:, :2] / np.maximum(seen[:, 2:], 1e-9)
        if shape in ("CIRCLE", "ELLIPSE"):
            # An ellipse comes as the ends of its two half axes, which may be slanted.
            half = np.hypot(*tangents) if shape == "ELLIPSE" else [math.hypot(*tangents[0])] * 2
            tangents = np.array((half, np.negative(half)))
        self.bounds: Array = np.array((tangents.min(axis=0), tangents.max(axis=0)))

    def pose_and_rates(self, et_s: float) -> tuple[Array, Array]:
        """Return `body_from_camera`, and the velocity and angular velocity in the body's axes."""
        spice, frame, body = self._spice, self._ephemeris.frame, self._ephemeris.centre
        cause = f"The kernels do not place {self.name} at {format_time(et_s)}"
        with self._asking(cause, "Give a --time that they cover, or add SPK, CK and SCLK kernels."):
            state_km = spice.spkezr(self._craft, et_s, frame, "NONE", body)[0]
            try:
                turn, spin_rad_s = spice.xf2rav(spice.sxform(frame, self._frame, et_s))
            except spice.SpiceyError:  # A CK need not hold rates.
                turn, spin_rad_s = spice.pxform(frame, self._frame, et_s), np.zeros(3)
        pose = pose_of(turn.T @ self._axes, 1000.0 * state_km[:3])
        return pose, np.array((1000.0 * state_km[3:], spin_rad_s))

    @contextmanager
    def _asking(self, cause: str, remedy: str) -> Iterator[None]:
        with self._ephemeris.pool:
            try:
                yield
            except self._spice.SpiceyError as error:
                raise ImmersiveError(f"{cause}: {explain(error)} {remedy}") from None
