"""Where the product's files live, and how they are read and written safely."""

import codecs
import filecmp
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import platformdirs

from immersive.errors import ImmersiveError

MAX_TEXT_BYTES = 1 << 20
_MAX_NAME, _MAX_PATH = 255, 4000


def shipped(folder: Literal["content", "kernels", "config"]) -> Path:
    """Return a data folder: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).resolve().parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def cache_dir() -> Path:
    """Return the folder for what can be made again."""
    return Path(os.environ.get("IMMERSIVE_CACHE") or platformdirs.user_cache_dir("immersive"))


def data_dir() -> Path:
    """Return the folder for downloads."""
    return Path(os.environ.get("IMMERSIVE_DATA") or platformdirs.user_data_dir("immersive"))


def user_path(name: str | os.PathLike[str]) -> Path:
    """Return a path that was typed, with its ~ expanded, unless no file could have that name."""
    # pathlib's own raises for "~draft.csv", which is a file's name if it is no user's.
    with suppress(ValueError):
        path = Path(os.path.expanduser(name))  # noqa: PTH111
        size = len if os.name == "nt" else lambda part: len(os.fsencode(part))
        fits = size(str(path)) <= _MAX_PATH and all(size(part) <= _MAX_NAME for part in path.parts)
        if fits and "\0" not in str(path):
            return path
    raise ImmersiveError(
        f"{os.fspath(name)[:80]!a} cannot be a file's name: it is too long, or holds a character "
        "that none may."
    )


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` if the block succeeds, and vanishes if not."""
    if not path.name:
        raise ImmersiveError(f"Cannot write {path}: it is a folder. Name a file.")
    partial = path.with_name(f".{uuid.uuid4().hex[:12]}{path.suffix[:32]}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        try:
            partial.replace(path)
        except PermissionError:
            # Windows replaces no open file. Another process may have cached the same bytes first.
            if not (path.is_file() and filecmp.cmp(partial, path, shallow=False)):
                raise
    except OSError as error:
        raise ImmersiveError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        with suppress(OSError):  # It was never made, or has been moved.
            partial.unlink()


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """Read a text file in whichever encoding and line ending an editor saved it."""
    try:
        with path.open("rb") as file:
            # One `read` would set aside the whole limit, however short the file.
            raw = bytearray()
            while len(raw) <= max_bytes and (block := file.read(1 << 18)):
                raw += block
    except OSError as error:
        raise ImmersiveError(f"Cannot read {path}: {error.strerror or error}.") from error
    if len(raw) > max_bytes:
        raise ImmersiveError(f"{path} is larger than the limit of {max_bytes:,} bytes.")
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = raw.decode("utf-16", errors="replace")
    else:
        try:
            text = raw.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = raw.decode("cp1252", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")
