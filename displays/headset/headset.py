"""A headset that outlives its sessions, and its runtime."""

import contextlib
import logging
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from displays.context import choose_platform, has_desktop
from displays.errors import DisplayError
from displays.frame import Picture
from displays.headset.bindings import SIDES, parse_bindings
from displays.headset.frame import HeadsetFrame, RuntimeDescription
from displays.headset.graphics import current_context

if TYPE_CHECKING:
    from displays.headset.session import Session

_RETRY_INTERVAL_S = 1.0

_log = logging.getLogger(__name__)


def _load_openxr() -> Any:
    try:
        import xr
    except (ImportError, OSError, NotImplementedError) as error:  # The last is pyopenxr on a Mac.
        raise DisplayError(
            f"OpenXR does not load here ({error}). A headset needs Linux or Windows, and pyopenxr."
        ) from error
    return xr


def describe_runtime() -> RuntimeDescription:
    """Name the active runtime and its headset, without a session. Needs no GL context."""
    choose_platform(has_desktop())
    _load_openxr()
    from displays.headset.runtime import Runtime

    with contextlib.closing(Runtime("Runtime check", ())) as runtime:
        return runtime.description


class Headset:
    """An OpenXR headset, drawn to from the GL context that is current when it is made.

    Call `begin_frame` and `end_frame` in turn, whatever the status. Neither raises for anything
    that happens to the headset or its runtime.
    """

    def __init__(self, bindings: Mapping[str, Any], app_name: str) -> None:
        self._bindings = parse_bindings(bindings)
        self._app_name = app_name
        self._context = current_context()
        self._xr_failure = _load_openxr().XrException
        self._session: Session | None = None
        self.size_px = self._connect().size_px
        self._exited = False
        self._reconnected = False
        self._retry_at_s = 0.0
        #: Time in OpenXR's calls in the last finished frame, less the waits for display and images.
        self.openxr_ms = 0.0

    def begin_frame(self) -> HeadsetFrame:
        """Wait for the runtime's next frame, if it is running, and say what to draw."""
        if self._session is None and not self._exited:
            self._retry()
        if self._session is not None:
            try:
                frame = self._session.begin_frame()
            except self._xr_failure as failure:
                self._lose(failure)
            else:
                if frame.status == "exited":
                    self.close()
                elif self._reconnected and frame.eyes:
                    self._reconnected = False
                    return replace(frame, recentred=True)
                return frame
        return HeadsetFrame("exited" if self._exited else "lost", self.size_px)

    def end_frame(self, picture: Picture | None) -> None:
        """Show a two-layer picture drawn from this frame's eyes, or nothing."""
        self.openxr_ms = 0.0
        if self._session is not None:
            try:
                self.openxr_ms = 1e3 * self._session.end_frame(picture)
            except self._xr_failure as failure:
                self._lose(failure)

    def vibrate(self, hand: int | str, amplitude: float, seconds: float) -> None:
        """Buzz a controller: "left" or 0, "right" or 1. The amplitude runs from 0 to 1."""
        side = SIDES.index(hand) if isinstance(hand, str) else hand
        if self._session is not None:
            with contextlib.suppress(self._xr_failure):  # The next frame reports a loss.
                self._session.vibrate(side, amplitude, seconds)

    def request_exit(self) -> None:
        """Ask the runtime to wind the session down. The status becomes "exited" when it has."""
        with contextlib.suppress(self._xr_failure):
            if self._session is not None and self._session.request_exit():
                return
        self.close()

    def close(self) -> None:
        """Leave at once. Call it before the GL context is closed."""
        self._exited = True
        self._disconnect()

    def _connect(self) -> "Session":
        from displays.headset.session import Session

        self._session = Session(self._app_name, self._bindings, self._context)
        return self._session

    def _disconnect(self) -> None:
        if self._session is not None:
            self._session.close()
            self._session = None

    def _lose(self, failure: Exception) -> None:
        _log.warning("Lost the headset (%s). Waiting for it to return.", type(failure).__name__)
        self._disconnect()
        self._retry_at_s = time.monotonic() + _RETRY_INTERVAL_S

    def _retry(self) -> None:
        if time.monotonic() < self._retry_at_s:
            return
        try:
            self.size_px = self._connect().size_px
        except DisplayError as error:
            _log.debug("%s", error)
            self._retry_at_s = time.monotonic() + _RETRY_INTERVAL_S
        else:
            _log.info("The headset is back.")
            self._reconnected = True
