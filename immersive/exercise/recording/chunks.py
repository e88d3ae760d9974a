"""Any message of an MCAP file, at once, even if the file was cut off and so has no summary.

The `mcap` package reads such a file only from its start. This hops from record to record, and
takes each chunk's own index.
"""

import struct
import zlib
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

import numpy as np
import zstandard
from mcap.opcode import Opcode
from mcap.writer import MCAP0_MAGIC
from numpy.typing import NDArray

from immersive.errors import ImmersiveError

MAX_CHUNK_BYTES = 256 << 20
_RECORD, _CHUNK = struct.Struct("<BQ"), struct.Struct("<QQQII")
_MESSAGE_HEAD_BYTES, _ZSTD = 22, b"zstd"


class Chunks:
    """`is_whole` says whether its writer finished it."""

    def __init__(self, path: Path) -> None:
        self.path, self.is_whole = path, False
        try:
            if not path.is_file():
                raise OSError("there is no such file")
            self._file = path.open("rb")
        except OSError as error:
            raise ImmersiveError(f"Cannot read {path}: {error.strerror or error}.") from error
        self._chunk = lru_cache(8)(self._inflated)
        try:
            self._rows = self._scan()
        except BaseException:
            self._file.close()
            raise

    def close(self) -> None:
        self._file.close()

    def times_ns(self, topic: str) -> NDArray[np.int64]:
        """They rise."""
        return self._rows[topic][0]

    def message(self, topic: str, index: int) -> bytes:
        _, offset, chunk_at = self._rows[topic][:, index].tolist()
        records = self._chunk(chunk_at)
        if not 0 <= offset <= len(records) - _RECORD.size:
            raise self._damaged()
        start = offset + _RECORD.size
        return records[
            start + _MESSAGE_HEAD_BYTES : start + _RECORD.unpack_from(records, offset)[1]
        ]

    def _damaged(self) -> ImmersiveError:
        return ImmersiveError(f"{self.path} is damaged.")

    def _scan(self) -> dict[str, NDArray[np.int64]]:
        """Return each topic's times, offsets and chunks, as three rows."""
        file, size, at = self._file, self.path.stat().st_size, len(MCAP0_MAGIC)
        if file.read(at) != MCAP0_MAGIC:
            raise ImmersiveError(f"{self.path} is not a recording: it is not an MCAP file.")
        indices: dict[int, list[tuple[int, bytes]]] = defaultdict(list)
        first_at = chunk_at = 0
        pending: list[tuple[int, bytes]] = []
        while len(head := file.read(_RECORD.size)) == _RECORD.size:
            kind, length = _RECORD.unpack(head)
            # A chunk counts only once the record after its last index has begun.
            if kind in (Opcode.CHUNK, Opcode.DATA_END):
                for channel, entries in pending:
                    indices[channel].append((chunk_at, entries))
                pending, chunk_at, first_at = [], at, first_at or at
            self.is_whole = kind == Opcode.DATA_END
            if self.is_whole or not kind or (at := at + _RECORD.size + length) > size:
                break
            if kind == Opcode.MESSAGE_INDEX and 6 <= length <= MAX_CHUNK_BYTES and chunk_at:
                body = file.read(length)
                pending.append((int.from_bytes(body[:2], "little"), body[6:][: (length - 6) & ~15]))
            file.seek(at)
        if pending and at <= size and self._is_indexed(chunk_at, pending):
            for channel, entries in pending:
                indices[channel].append((chunk_at, entries))
        rows: dict[str, NDArray[np.int64]] = defaultdict(lambda: np.empty((3, 0), np.int64))
        for channel, topic in self._topics(first_at).items() if indices else ():
            if parts := indices.get(channel):
                pairs = np.frombuffer(b"".join(entries for _, entries in parts), "<i8")
                ats = np.repeat([at for at, _ in parts], [len(each) // 16 for _, each in parts])
                table = np.vstack((pairs.reshape(-1, 2).T, ats))
                rows[topic] = table[:, table[0].argsort(kind="stable")]
        return rows

    def _records(self, chunk_at: int) -> list[tuple[int, bytes]]:
        records, found, at = self._chunk(chunk_at), [], 0
        while at + _RECORD.size <= len(records):
            kind, length = _RECORD.unpack_from(records, at)
            found.append((kind, records[at + _RECORD.size : (at := at + _RECORD.size + length)]))
        return found

    def _is_indexed(self, chunk_at: int, pending: list[tuple[int, bytes]]) -> bool:
        count = sum(kind == Opcode.MESSAGE for kind, _ in self._records(chunk_at))
        return count == sum(len(entries) // 16 for _, entries in pending)

    def _topics(self, first_at: int) -> dict[int, str]:
        """All channels are declared in the first chunk."""
        bodies = (body for kind, body in self._records(first_at) if kind == Opcode.CHANNEL)
        return {
            int.from_bytes(body[:2], "little"): body[8:][
                : int.from_bytes(body[4:8], "little")
            ].decode(errors="replace")
            for body in bodies
        }

    def _inflated(self, at: int) -> bytes:
        self._file.seek(at)
        length = _RECORD.unpack(self._file.read(_RECORD.size))[1]
        body = self._file.read(min(length, MAX_CHUNK_BYTES))
        try:
            _, _, size, checksum, name_bytes = _CHUNK.unpack_from(body)
            name, data = body[_CHUNK.size :][:name_bytes], body[_CHUNK.size + name_bytes + 8 :]
            if name not in (_ZSTD, b""):
                raise ImmersiveError(f"{self.path} is not compressed with zstd, as ours are.")
            if name:
                with zstandard.ZstdDecompressor().stream_reader(data) as reader:
                    data = reader.read(min(size, MAX_CHUNK_BYTES))
        except (struct.error, zstandard.ZstdError) as error:
            raise self._damaged() from error
        if len(data) != size or checksum not in (0, zlib.crc32(data)):
            raise self._damaged()
        return data
