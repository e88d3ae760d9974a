"""People's names, and the comfort settings that are kept for each."""

import logging
import unicodedata
from pathlib import Path

import msgspec

from immersive.errors import ImmersiveError
from immersive.files import atomic_write, data_dir, read_text
from immersive.scene.exercise_spec import MAX_NAME_CHARS
from immersive.scene.state import Comfort

VERSION, _MOST_PEOPLE = 1, 2000
INSTRUCTOR = "Instructor"
_log = logging.getLogger(__name__)


class _File(msgspec.Struct):
    version: int = VERSION
    comfort: dict[str, Comfort] = {}


def name_fault(name: str) -> str | None:
    """Return why a name will not do, if it will not."""
    plain = name == name.strip() and not any(unicodedata.category(c)[0] == "C" for c in name)
    if not (plain and 0 < len(name) <= MAX_NAME_CHARS) or name.casefold() == INSTRUCTOR.casefold():
        return f"A name has 1 to {MAX_NAME_CHARS} plain characters, and is not {INSTRUCTOR}."
    return None


class Comforts:
    """They are written on `close`. A file that cannot be read is left as it is."""

    def __init__(self, path: Path | None = None) -> None:
        self._path, self._changed = path or data_dir() / "people.json", dict[str, Comfort]()
        self._kept = self._read()

    def of(self, name: str) -> Comfort | None:
        return ((self._kept or {}) | self._changed).get(name.casefold())

    def keep(self, name: str, comfort: Comfort) -> None:
        if comfort != (self.of(name) or Comfort()):
            self._changed[name.casefold()] = comfort

    def close(self) -> None:
        # Another run on this machine may have written it since.
        if not self._changed or self._kept is None or (kept := self._read()) is None:
            return
        people = dict([*(kept | self._changed).items()][-_MOST_PEOPLE:])
        try:
            with atomic_write(self._path) as partial:
                partial.write_bytes(msgspec.json.format(msgspec.json.encode(_File(comfort=people))))
        except ImmersiveError as error:
            _log.warning("Comfort settings were not kept. %s", error)

    def _read(self) -> dict[str, Comfort] | None:
        try:
            text = read_text(self._path) if self._path.exists() else "{}"
            if (file := msgspec.json.decode(text, type=_File)).version != VERSION:
                raise ImmersiveError(f"It is of version {file.version}.")
        except (ImmersiveError, msgspec.DecodeError, RecursionError) as error:
            _log.warning("%s is not used for comfort settings. %s", self._path, error)
            return None
        return file.comfort
