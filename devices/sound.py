"""A microphone and a loudspeaker, in frames of 20 ms: 16-bit samples of one channel at 16 kHz."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

import numpy as np

from devices.errors import DeviceError

RATE_HZ, FRAME_SAMPLES = 16_000, 320
FRAME_S, FRAME_BYTES = FRAME_SAMPLES / RATE_HZ, 2 * FRAME_SAMPLES
# A voice is held back until so many frames have come, against jitter. Past the most, old ones go.
_LEAST_FRAMES, _MOST_FRAMES = 3, 75
_OPENING_RMS, _HANG_FRAMES = 250.0, 25


class Mixer:
    """One thread may add while another takes."""

    def __init__(self) -> None:
        self._sources: dict[str, deque[bytes]] = {}
        self._waited: dict[str, int] = {}
        self._lock = threading.Lock()

    def add(self, source: str, samples: bytes) -> None:
        with self._lock:
            frames = self._sources.setdefault(source, deque(maxlen=_MOST_FRAMES))
            ends = range(FRAME_BYTES, len(samples) + 1, FRAME_BYTES)
            frames += (samples[end - FRAME_BYTES : end] for end in ends)

    def take(self) -> bytes:
        total = np.zeros(FRAME_SAMPLES, np.int32)
        with self._lock:
            for source, frames in list(self._sources.items()):
                self._waited[source] = self._waited.get(source, 0) + 1
                if not frames:
                    del self._sources[source], self._waited[source]
                elif self._waited[source] >= _LEAST_FRAMES:
                    total += np.frombuffer(frames.popleft(), "<i2")
        return total.clip(-32768, 32767).astype("<i2").tobytes()


class Squelch:
    """It passes speech and the half second after it, and so sends nothing of a quiet room."""

    def __init__(self) -> None:
        self._left = 0

    def passes(self, frame: bytes) -> bool:
        loud = np.frombuffer(frame, "<i2").astype(np.float32).std() > _OPENING_RMS
        self._left = _HANG_FRAMES if loud else max(self._left - 1, 0)
        return self._left > 0


class Sound:
    """`said` gets each frame of speech, on the device's thread. Until `open`, it has no device."""

    def __init__(self) -> None:
        self.said: Callable[[bytes], None] = lambda _: None
        self._mixer, self._squelch = Mixer(), Squelch()
        self._streams: list[Any] = []

    def open(self, device: str | None, listens: bool) -> None:
        """`device` is part of a name, or None for the usual one. A loudspeaker alone stays open."""
        sounddevice = _portaudio()
        form = {"blocksize": FRAME_SAMPLES, "channels": 1, "dtype": "int16"}
        ends: list[tuple[str, str, Any, Any]] = [
            ("loudspeaker", "output", sounddevice.RawOutputStream, self._on_output)
        ]
        ends += [("microphone", "input", sounddevice.RawInputStream, self._on_input)] * listens
        for name, way, kind, callback in ends:
            try:
                query = device and _unambiguous(sounddevice, device, way)
                self._streams.append(kind(RATE_HZ, device=query, callback=callback, **form))
                self._streams[-1].start()
            except (sounddevice.PortAudioError, ValueError) as error:
                raise DeviceError(f"no {name} opens: {str(error).splitlines()[0]}") from error

    def close(self) -> None:
        while self._streams:
            self._streams.pop().close()

    def play(self, source: str, samples: bytes) -> None:
        self._mixer.add(source, samples)

    def exchange(self, frame: bytes) -> bytes:
        """Stand in for the device: take the microphone's frame, and return the loudspeaker's."""
        self._on_input(frame)
        return self._mixer.take()

    def _on_input(self, frame: Any, *_: object) -> None:
        if self._squelch.passes(frame := bytes(frame)):
            self.said(frame)

    def _on_output(self, into: Any, *_: object) -> None:
        into[:] = self._mixer.take()


def usual_devices() -> tuple[str, str]:
    """Return the names of the system's loudspeaker and microphone, having opened both."""
    with closing(Sound()) as sound:
        sound.open(None, listens=True)
    speaker, microphone = (_portaudio().query_devices(kind=k)["name"] for k in ("output", "input"))
    return speaker, microphone


def _unambiguous(sounddevice: Any, device: str, way: str) -> str:
    """Windows lists each device once for each of its sound interfaces. Prefer the usual one."""
    try:
        sounddevice.query_devices(device, way)
    except ValueError:
        usual = f"{device} {sounddevice.query_hostapis(sounddevice.default.hostapi)['name']}"
        with suppress(ValueError):
            sounddevice.query_devices(usual, way)
            return usual
    return device


def _portaudio() -> Any:
    try:
        import sounddevice
    except OSError as error:
        raise DeviceError("PortAudio is not installed (libportaudio2)") from error
    return sounddevice


def tones(*pitches_hz: float, each_s: float = 0.16) -> bytes:
    """Return notes one after another. A pitch of 0 is a rest."""
    times_s = np.arange(round(each_s / FRAME_S) * FRAME_SAMPLES) / RATE_HZ
    envelope = np.minimum(np.minimum(times_s, times_s[::-1]) / 0.01, 1.0)
    notes = 6000 * envelope * np.sin(2 * np.pi * np.array(pitches_hz)[:, None] * times_s)
    return notes.astype("<i2").tobytes()
