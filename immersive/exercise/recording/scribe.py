"""The helper process that writes a recording. What it has flushed is a recording in itself."""

import os
import sys
import threading
import time
from pathlib import Path
from typing import IO

import msgspec
from mcap.writer import Writer

from displays.stream.sidecar import Parent
from immersive.exercise.recording import topics
from immersive.exercise.recording.topics import Kept

# A keyframe follows as many bytes of changes as it has itself, so keyframes at most double them.
_LEAST_BYTES, _MOST_CHANGES = 256 << 10, 600
_SYNC_S = 5.0


class Scribe:
    """Times are nanoseconds since 1970."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._writer = file, Writer(file, chunk_size=2 << 20)
        self._writer.start(topics.PROFILE)
        self._channels = {}
        for topic in topics.TOPICS:
            schema, encoding = 0, "json" if topic == topics.ABOUT else "msgpack"
            if (kind := topics.IN_JSON.get(topic)) is not None:
                text = msgspec.json.encode(msgspec.json.schema(kind)["$defs"][kind.__name__])
                schema = self._writer.register_schema(kind.__name__, "jsonschema", text)
                encoding = "json"
            self._channels[topic] = self._writer.register_channel(topic, encoding, schema)
        self._kept: Kept = {}
        self._changed_bytes = self._changes = 0

    def add(self, topic: str, time_ns: int, payload: bytes) -> None:
        if topic == topics.FORCES:
            for offset_ns, force in msgspec.msgpack.decode(payload, type=list[tuple[int, object]]):
                self._write(topic, time_ns + offset_ns, msgspec.json.encode(force))
            return
        if topic in (topics.CHANGES, topics.KEYFRAMES):
            new = msgspec.msgpack.decode(payload, type=Kept)
            self._kept = self._kept | new if topic == topics.CHANGES else new
            self._changed_bytes, self._changes = (
                self._changed_bytes + len(payload),
                self._changes + 1,
            )
            due = self._changed_bytes > _LEAST_BYTES or self._changes > _MOST_CHANGES
            if topic == topics.KEYFRAMES or (due and self._is_worth_a_keyframe()):
                topic, payload = topics.KEYFRAMES, msgspec.msgpack.encode(self._kept)
                self._changed_bytes = self._changes = 0
        self._write(topic, time_ns, payload)

    def flush(self) -> None:
        self._writer.flush()

    def finish(self) -> None:
        self._writer.finish()
        self._file.flush()

    def _is_worth_a_keyframe(self) -> bool:
        whole_bytes = sum(map(len, self._kept.values()))
        return self._changes > _MOST_CHANGES or self._changed_bytes > whole_bytes

    def _write(self, topic: str, time_ns: int, payload: bytes) -> None:
        self._writer.add_message(self._channels[topic], time_ns, payload, time_ns)


def _give_up(parent: Parent, error: OSError) -> None:
    parent.send("failed", (error.strerror or str(error)).encode())
    os._exit(1)  # Closing the file would only fail again.


def main() -> None:
    parent, writing = Parent(), threading.Lock()
    letters = iter(parent)
    path = Path(os.fsdecode(next(letters, ("", b""))[1]))

    def keep_flushing() -> None:
        synced_s = time.monotonic()
        while True:
            time.sleep(topics.CHUNK_S)
            try:
                with writing:
                    scribe.flush()
                if time.monotonic() > synced_s + _SYNC_S:
                    synced_s = time.monotonic()
                    os.fsync(file.fileno())
            except OSError as error:
                _give_up(parent, error)

    try:
        scribe = Scribe(file := path.open("r+b"))
        parent.send("ready")
        threading.Thread(target=keep_flushing, daemon=True).start()
        for address, payload in letters:
            topic, _, time_ns = address.partition("\t")
            with writing:
                scribe.add(topic, int(time_ns), payload)
        writing.acquire()
        scribe.finish()
        os.fsync(file.fileno())
    except OSError as error:
        _give_up(parent, error)
    sys.stderr.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
