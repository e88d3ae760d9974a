"""What a run sees, hears and speaks through, beside its display."""

import logging
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from typing import TYPE_CHECKING

from devices.errors import DeviceError
from devices.sound import Sound
from displays.frame import Picture
from displays.stream.sidecar import Sidecar
from immersive.app.training.options import WEB_PORT, Sharing

if TYPE_CHECKING:
    from immersive.remote.web.portal import Portal
    from immersive.render.tap import Tap

VIEW_PX, PHOTOGRAPH_PX, _VIEW_S = (480, 270), (960, 540), 1 / 12
_WIDEST_STREAM_PX = 1920
_log = logging.getLogger(__name__)


class Kit:
    """`close_taps` needs the GL context that `film` and `stream` had.

    Attributes:
        said, viewed: get the wearer's speech, and JPEGs of their view, on other threads.
        photographs: JPEGs, for the caller to take.
        trouble: why there is no sound, if there is none.
    """

    def __init__(self, sharing: Sharing, browser: bool, instructor: bool) -> None:
        self.said: Callable[[bytes], None] = lambda _: None
        self.viewed: Callable[[bytes], None] = lambda _: None
        self.photographs: deque[bytes] = deque(maxlen=8)
        self.portal: Portal | None = None
        self.sound, self.trouble, self.wants_photograph = Sound(), "", False
        self.sound.said = lambda frame: self.said(frame)
        self._sharing, self._browser, self._held = sharing, browser, ExitStack()
        self._darkroom: Sidecar | None = None
        self._taps: dict[str, Tap] = {}
        self._view_due_s = 0.0
        if browser or instructor:
            from immersive.remote.web import portal

            settings = sharing.listen, sharing.web_port, WEB_PORT, sharing.token, sharing.tls
            self.portal = self._held.enter_context(closing(portal.Portal(*settings, sharing.stun)))
            self.portal.said["pilot"] = self.sound.said
            for title, address in self.portal.addresses(browser, instructor).items():
                _log.info("%s: %s", title, address)

    def close(self) -> None:
        self._held.close()

    def close_taps(self) -> None:
        while self._taps:
            self._taps.popitem()[1].close()

    def equip(self, sounds: bool, talks: bool) -> None:
        """Start the darkroom, and open the loudspeaker and the microphone."""
        darkroom = Sidecar("displays.stream.darkroom", self._developed)
        self._darkroom = self._held.enter_context(closing(darkroom))
        device = self._sharing.audio
        if sounds and not self._browser and (device or "").strip().lower() != "none":
            self._held.callback(self.sound.close)
            try:
                self.sound.open(device, listens=talks)
            except DeviceError as error:
                self.trouble = f"No sound: {error}."
                _log.info("%s", self.trouble)

    def play(self, source: str, samples: bytes) -> None:
        if self._browser and self.portal is not None:
            self.portal.play("pilot", source, samples)
        else:
            self.sound.play(source, samples)

    def prepare(self) -> None:
        """Compile now what a frame would otherwise wait for."""
        if self._darkroom is not None:
            self._tap("view", VIEW_PX), self._tap("photograph", PHOTOGRAPH_PX)

    def film(self, picture: Picture | None, name: str, watched: bool, at_host: bool) -> None:
        """Pass on the copies that are ready, and begin those that are due."""
        if self._darkroom is None:
            self.wants_photograph = False
            return
        for kind, tap in self._taps.items():
            if kind != "stream" and (planes := tap.take()) is not None:
                if kind == "view" and at_host and self.portal is not None:
                    self.portal.show(name, planes, tap.size_px[0])
                elif kind == "photograph" or self._darkroom.waiting_bytes < 4 * planes.nbytes:
                    self._darkroom.send(f"{kind}\t{tap.size_px[0]}", planes)
        self.wants_photograph &= picture is not None
        if picture is not None and self.wants_photograph:
            tap = self._tap("photograph", PHOTOGRAPH_PX)
            self.wants_photograph = not tap.offer(picture.color, picture.size_px)
        elif picture is not None and watched and time.perf_counter() > self._view_due_s:
            self._view_due_s = time.perf_counter() + _VIEW_S
            self._tap("view", VIEW_PX).offer(picture.color, picture.size_px)

    def stream(self, picture: Picture) -> None:
        """Send the browser's own display, while anyone has it open."""
        assert self.portal is not None
        if "" not in self.portal.watched:
            return
        (width, height), show = picture.size_px, partial(self.portal.show, "")
        shrink = max(width / _WIDEST_STREAM_PX, 1.0)
        tap = self._tap("stream", (round(width / shrink), round(height / shrink)))
        tap.offer(picture.color, picture.size_px)
        # No headset waits on this thread, and the copy would otherwise be a frame late.
        if (planes := tap.take(wait=True)) is not None:
            show(planes, tap.size_px[0])

    def _tap(self, kind: str, size_px: tuple[int, int]) -> "Tap":
        if kind not in self._taps:
            from immersive.render.tap import Tap

            self._taps[kind] = Tap(size_px)
        return self._taps[kind]

    def _developed(self, address: str, jpeg: bytes) -> None:
        (self.viewed if address.startswith("view") else self.photographs.append)(jpeg)
