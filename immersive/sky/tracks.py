"""Where a spacecraft or another body is, from the body that the scene is on. It is geometric."""

from pathlib import Path

import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.vectors import Array
from immersive.sky.ephemeris import Ephemeris
from immersive.sky.oem import read_oem
from immersive.sky.pool import explain

_MOST_WINDOWS = 20_000


class Track:
    """`span_et_s` runs from its first time to its last. There may be gaps between."""

    def __init__(
        self, ephemeris: Ephemeris, name: str, oem: Path | None, frame: str | None
    ) -> None:
        import spiceypy

        self._spice, self._ephemeris = spiceypy, ephemeris
        self._name = name.encode("ascii", "replace").decode()
        self._segments = [] if oem is None else read_oem(oem)
        if not ephemeris.available:
            raise ImmersiveError(
                f"{name} needs kernels that place the body. Add them with --kernel."
            )
        with ephemeris.pool, spiceypy.no_found_check():
            try:
                spans_s = [(each.et_s[0], each.et_s[-1]) for each in self._segments]
                spans_s = spans_s or self._spans_in_kernels_s()
                self._frame = frame or self._own_frame()
                for each in self._segments:
                    self._state_km(each.et_s[0], ephemeris.frame)
                if frame and not spiceypy.namfrm(frame.encode("ascii", "replace").decode()):
                    raise ImmersiveError(f"The kernels describe no frame {frame!r}, for {name}.")
            except spiceypy.SpiceyError as error:
                raise ImmersiveError(
                    f"SPICE cannot place {oem or name}: {explain(error)}"
                ) from None
        self.span_et_s = float(min(spans_s)[0]), float(max(end for _, end in spans_s))

    def states_m(self, times_et_s: list[float], inertial: bool = False) -> Array:
        """Return positions and velocities (n, 6), body-fixed or in J2000. NaN is out of reach."""
        states_km = np.full((len(times_et_s), 6), np.nan)
        with self._ephemeris.pool:
            for row, et_s in zip(states_km, times_et_s, strict=True):
                try:
                    if self.span_et_s[0] <= et_s <= self.span_et_s[1]:
                        row[:] = self._state_km(
                            et_s, "J2000" if inertial else self._ephemeris.frame
                        )
                except self._spice.SpiceyError:
                    continue
        return 1000.0 * states_km

    def body_from_own(self, et_s: float) -> Array | None:
        """Return its attitude, if the kernels give that."""
        if not self._frame:
            return None
        with self._ephemeris.pool:
            try:
                return self._spice.pxform(self._frame, self._ephemeris.frame, et_s)
            except self._spice.SpiceyError:
                return None

    def _own_frame(self) -> str:
        _, frame, found = self._spice.cnmfrm(self._name or "?")
        if not found:  # That call takes no number for a name.
            code, found = self._spice.bods2c(self._name or "?")
            if found:
                _, frame, found = self._spice.cidfrm(code)
        return frame if found else ""

    def _state_km(self, et_s: float, frame: str) -> Array | float:
        fast, home = self._spice.cyice, self._ephemeris.centre
        if not self._segments:
            return fast.spkezr_s(self._name, et_s, frame, "NONE", home)[0]
        for each in reversed(self._segments):
            if each.et_s[0] <= et_s <= each.et_s[-1]:
                state_km = fast.sxform_s(each.frame, frame, et_s) @ each.at(et_s)
                return state_km + fast.spkezr_s(each.centre, et_s, frame, "NONE", home)[0]
        return np.nan

    def _spans_in_kernels_s(self) -> list[tuple[float, float]]:
        spice = self._spice
        code, known = spice.bods2c(self._name)
        windows = spice.cell_double(2 * _MOST_WINDOWS)
        for index in range(spice.ktotal("SPK") if known else 0):
            spice.spkcov(spice.kdata(index, "SPK")[0], code, windows)
        if not spice.wncard(windows):
            raise ImmersiveError(
                f"No SPK kernel places {self._name!r}. Add one with --kernel, and name it as the "
                "kernel does, or by its NAIF number."
            )
        return [spice.wnfetd(windows, index) for index in range(spice.wncard(windows))]
