"""WebRTC: each view as a video track, and the voice loop as sound both ways."""

import asyncio
import contextlib
import io
import re
import time
from collections import Counter
from collections.abc import Callable, Coroutine
from fractions import Fraction

import aioice.ice
import av
import numpy as np
from aiortc import (
    MediaStreamTrack,
    RTCConfiguration,
    RTCIceServer,
    RTCPeerConnection,
    RTCSessionDescription,
)
from aiortc.codecs import vpx
from aiortc.mediastreams import MediaStreamError
from PIL import Image

from devices.sound import FRAME_BYTES, FRAME_S, FRAME_SAMPLES, RATE_HZ, Mixer, Squelch
from displays.cluster.routes import is_loopback
from displays.stream.darkroom import jpeg_of, video_frame

MAX_CALLS = 32
_CLOCK_HZ, _REPEAT_S, _CONNECT_S, _LINGER_S = 90_000, 1.0, 20.0, 3.0
_LARGEST_JPEG_PX, _MOST_VIEWS = 2048, 256
# Regolith is all fine grain, which the library's 1.5 Mbit/s smears.
_BITS_PER_S = 300_000, 3_000_000, 12_000_000


class View:
    """One view's newest picture, as it came: planes and their width, or a JPEG and 0."""

    def __init__(self) -> None:
        self.picture: tuple[bytes, int] | None = None
        self.changed, self.asked_s = asyncio.Event(), 0.0

    def show(self, data: bytes, width_px: int) -> None:
        self.picture = data, width_px
        self.changed.set()
        self.changed = asyncio.Event()

    def frame(self) -> av.VideoFrame | None:
        if self.picture is None or self.picture[1]:
            return self.picture and video_frame(*self.picture)
        with contextlib.suppress(OSError, Image.DecompressionBombError):
            image = Image.open(io.BytesIO(self.picture[0]), formats=["JPEG"])
            if max(image.size) <= _LARGEST_JPEG_PX:
                return av.VideoFrame.from_image(image.convert("RGB"))
        return None

    def jpeg(self) -> bytes | None:
        frame = self.frame()
        return frame and jpeg_of(frame)


class _Video(MediaStreamTrack):
    kind = "video"

    def __init__(self, view: View) -> None:
        super().__init__()
        self._view, self._began_s = view, time.monotonic()
        self._sent: object = None

    async def recv(self) -> av.VideoFrame:
        while True:
            if self._view.picture is self._sent:  # A still picture is sent again, for the decoder.
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._view.changed.wait(), _REPEAT_S)
            self._sent = self._view.picture
            if (frame := self._view.frame()) is not None:
                frame.pts = round((time.monotonic() - self._began_s) * _CLOCK_HZ)
                frame.time_base = Fraction(1, _CLOCK_HZ)
                return frame


class _Ear(MediaStreamTrack):
    kind = "audio"

    def __init__(self) -> None:
        super().__init__()
        self.mixer, self._due_s, self._samples = Mixer(), 0.0, 0

    async def recv(self) -> av.AudioFrame:
        self._due_s = max(self._due_s + FRAME_S, time.monotonic() - 5 * FRAME_S)
        await asyncio.sleep(self._due_s - time.monotonic())
        frame = av.AudioFrame.from_ndarray(
            np.frombuffer(self.mixer.take(), "<i2")[None], "s16", "mono"
        )
        frame.sample_rate, frame.time_base, frame.pts = RATE_HZ, Fraction(1, RATE_HZ), self._samples
        self._samples += FRAME_SAMPLES
        return frame


class Media:
    """`said(rank, frame)` gets speech. Calls use only the addresses that the server listens on."""

    def __init__(self, host: str, stun: str | None, said: Callable[[str, bytes], None]) -> None:
        self.views: dict[str, View] = {}
        self.calls: set[RTCPeerConnection] = set()
        self._stun, self._said = stun, said
        self._watchers: Counter[str] = Counter()
        self._ears: dict[_Ear, str] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        vpx.MIN_BITRATE, vpx.DEFAULT_BITRATE, vpx.MAX_BITRATE = _BITS_PER_S
        others = aioice.ice.get_host_addresses

        def addresses(use_ipv4: bool, use_ipv6: bool) -> list[str]:
            if host in ("0.0.0.0", "::"):
                return [*others(use_ipv4, use_ipv6), "127.0.0.1"]
            return ["127.0.0.1" if is_loopback(host) else host]

        aioice.ice.get_host_addresses = addresses

    async def close(self) -> None:
        await asyncio.gather(*(call.close() for call in list(self.calls)))

    @property
    def watched(self) -> set[str]:
        lately_s = time.monotonic() - _LINGER_S
        return {
            name for name, v in self.views.items() if self._watchers[name] or v.asked_s > lately_s
        }

    def view(self, name: str) -> View:
        if name not in self.views and len(self.views) >= _MOST_VIEWS:
            self.views = {each: self.views[each] for each in self.watched}
        return self.views.setdefault(name, View())

    def play(self, rank: str, source: str, samples: bytes) -> None:
        """A viewer hears what the instructor does."""
        for ear, own in self._ears.items():
            if own == rank or (own, rank) == ("viewer", "instructor"):
                ear.mixer.add(source, samples)

    async def answer(self, offer: str, view: str | None, rank: str) -> str:
        """Answer a call for a view, or with None for the voice loop."""
        servers = [RTCIceServer(f"stun:{self._stun.removeprefix('stun:')}")] if self._stun else []
        call = RTCPeerConnection(RTCConfiguration(servers))
        track = _Ear() if view is None else _Video(self.view(view))
        self.calls.add(call)
        if isinstance(track, _Ear):
            self._ears[track] = rank
        self._watchers.update([] if view is None else [view])

        @call.on("connectionstatechange")
        async def on_change() -> None:
            if call.connectionState in ("failed", "closed"):
                await hang_up()

        @call.on("track")
        def on_track(incoming: MediaStreamTrack) -> None:
            speaks = incoming.kind == "audio" and rank != "viewer"
            self._start(self._listen(incoming, rank if speaks else None))

        async def hang_up() -> None:
            if call in self.calls:
                self.calls.discard(call)
                self._ears.pop(track, None)
                self._watchers.subtract([] if view is None else [view])
                await call.close()

        async def give_up() -> None:
            await asyncio.sleep(_CONNECT_S)
            if call.connectionState != "connected":
                await hang_up()

        try:
            # The browser reaches us. We send to no address that it merely names, and look none up.
            unwanted = r"candidate:.*\.local " if self._stun else "candidate:"
            offer = re.sub(rf"(?m)^a=(?:{unwanted}|end-of-candidates).*\n", "", offer)
            await call.setRemoteDescription(RTCSessionDescription(offer, "offer"))
            call.addTrack(track)
            await call.setLocalDescription(await call.createAnswer())
        except BaseException:
            await hang_up()
            raise
        self._start(give_up())
        return str(call.localDescription.sdp)

    def _start(self, work: Coroutine[None, None, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    async def _listen(self, track: MediaStreamTrack, rank: str | None) -> None:
        resampler, squelch = av.AudioResampler("s16", "mono", RATE_HZ, FRAME_SAMPLES), Squelch()
        with contextlib.suppress(MediaStreamError):
            while True:
                heard = await track.recv()
                for frame in resampler.resample(heard) if rank else ():
                    if rank and squelch.passes(samples := bytes(frame.planes[0])[:FRAME_BYTES]):
                        self._said(rank, samples)
