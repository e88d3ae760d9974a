"""The secret that a master and its nodes share. Both ends' CURVE key pairs derive from it."""

import codecs
import hmac
import os
import re
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from displays.errors import DisplayError

_VERSION = 1
_TEXT = re.compile(r"immersive-cluster-key-(\d{1,9}):(.*)", re.IGNORECASE | re.DOTALL)
_MAX_FILE_BYTES = 4096
_REMEDY = "Copy the master's key file, or make one with `immersive key`."


@dataclass(frozen=True, slots=True)
class Key:
    """256 random bits. Whoever holds them can be a node or a master."""

    secret: bytes = field(repr=False)

    def text(self) -> str:
        """Return the key as one line of ASCII, without a line ending."""
        return f"immersive-cluster-key-{_VERSION}:{self.secret.hex()}"

    @classmethod
    def from_text(cls, text: str, source: str = "The text") -> "Key":
        """Read what `text()` wrote. An error names `source`, and never quotes the text."""
        match = _TEXT.fullmatch(text.strip())
        if not match:
            raise DisplayError(f"{source} is not a cluster key. {_REMEDY}")
        if int(match[1]) != _VERSION:
            raise DisplayError(
                f"{source} is a cluster key of version {match[1]}, and this Immersive reads "
                f"version {_VERSION}. Install the same release on every machine."
            )
        if not re.fullmatch(r"[0-9a-fA-F]{64}", match[2]):
            raise DisplayError(f"{source} is a damaged cluster key. {_REMEDY}")
        return cls(bytes.fromhex(match[2]))

    def pair(self, role: Literal["master", "node"]) -> tuple[bytes, bytes]:
        """Return one end's public and secret CURVE keys, in ZeroMQ's Z85 text."""
        import zmq
        from zmq.utils import z85

        secret = z85.encode(hmac.digest(self.secret, f"immersive {role}".encode(), "sha256"))
        return zmq.curve_public(secret), secret


def new_key() -> Key:
    return Key(secrets.token_bytes(32))


def default_key_path() -> Path:
    """Return IMMERSIVE_CLUSTER_KEY, or else the key's place among the user's settings."""
    import platformdirs

    if chosen := os.environ.get("IMMERSIVE_CLUSTER_KEY"):
        return Path(chosen).expanduser()
    return platformdirs.user_config_path("immersive", appauthor=False) / "cluster.key"


def read_key(path: Path | str) -> Key:
    """Read a key file, in whichever encoding an editor or a shell saved it."""
    try:
        with Path(path).open("rb") as file:
            raw = file.read(_MAX_FILE_BYTES)
    except OSError as error:
        raise DisplayError(
            f"Cannot read the cluster key {path}: {error.strerror}. {_REMEDY}"
        ) from error
    is_wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return Key.from_text(raw.decode("utf-16" if is_wide else "utf-8-sig", "replace"), str(path))


def write_key(path: Path | str) -> Key:
    """Make a new key in a file that only its owner can read. An existing file is never replaced."""
    path, key = Path(path), new_key()
    partial = path.parent / f".{secrets.token_hex(6)}.key"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            file.write(key.text() + "\n")
        try:
            _claim(path, partial)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        if os.path.lexists(path):
            raise DisplayError(
                f"{path} exists already. To change the key, delete that file first, and give "
                "the new one to every node."
            ) from error
        raise DisplayError(
            f"Cannot write the cluster key {path}: {error.strerror}. Choose another place."
        ) from error
    return key


def _claim(path: Path, partial: Path) -> None:
    try:
        os.link(partial, path)  # Unlike a rename, this fails if the name is taken.
    except FileExistsError:
        raise
    except OSError:  # A memory stick's file system has no links.
        path.touch(0o600, exist_ok=False)
        partial.replace(path)
