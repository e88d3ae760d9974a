"""The owner of SPICE, which has one kernel pool a process and is not thread-safe."""

import atexit
import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import ClassVar

from immersive.errors import ImmersiveError
from immersive.sky.kernel_files import Kernel, read_kernel

_MAX_PATH = 255
_ALIAS_CHARACTERS = 50


class KernelPool:
    """A set of kernels. Inside `with pool:` SPICE holds just these, and serves just this thread."""

    _lock: ClassVar = threading.Lock()
    _loaded: ClassVar[tuple[Kernel, ...]] = ()
    _loaded_files: ClassVar[int] = 0
    _open_names: ClassVar[list[str]] = []

    def __init__(self, paths: Iterable[Path]) -> None:
        import spiceypy

        self._spice = spiceypy
        self._kernels = tuple(kernel for path in paths for kernel in read_kernel(path))

    def __enter__(self) -> None:
        self._lock.acquire()
        try:
            # The count shows when a program that embeds us has used SPICE itself.
            if self._kernels != self._loaded or self._spice.ktotal("ALL") != self._loaded_files:
                self._load()
            KernelPool._loaded = self._kernels  # The next comparison is then by identity.
        except BaseException:
            self._lock.release()
            raise

    def __exit__(self, *exception: object) -> None:
        self._lock.release()

    def segment_edges_et_s(self) -> list[float]:
        """Return, in order, every time at which position or orientation data begins or ends."""
        spice = self._spice
        edges: set[float] = set()
        for index in range(spice.ktotal("SPK PCK")):
            spice.dafbfs(spice.kdata(index, "SPK PCK")[3])
            while spice.daffna():
                edges.update(spice.dafgs(2).tolist())
        return sorted(edges)

    def _load(self) -> None:
        spice = self._spice
        KernelPool._loaded = ()
        spice.kclear()
        self._open_names.clear()
        for kernel in self._kernels:
            try:
                if kernel.lines is None:
                    name = _name_for_spice(kernel.path)
                    spice.furnsh(name)
                    self._open_names.append(name)
                else:
                    spice.lmpool(kernel.lines)
            except spice.SpiceyError as error:
                raise ImmersiveError(
                    f"SPICE cannot load the kernel {kernel.path}: {explain(error)} "
                    "Replace the file, or leave it out."
                ) from None
        KernelPool._loaded_files = spice.ktotal("ALL")

    @classmethod
    def _before_fork(cls) -> None:
        """Close our files: processes that share one move each other's place, and misread it."""
        cls._lock.acquire()
        while cls._open_names:
            import spiceypy

            cls._loaded_files = -1  # Whichever pool is entered next must load.
            spiceypy.unload(cls._open_names.pop())


if sys.platform != "win32":
    os.register_at_fork(
        before=KernelPool._before_fork,
        after_in_parent=KernelPool._lock.release,
        after_in_child=KernelPool._lock.release,
    )


def unload_kernels() -> None:
    """Have SPICE close its files. A pool loads its own again when it is next entered."""
    with KernelPool(()):
        pass


def explain(error: Exception) -> str:
    """Return a SPICE error's explanation on one line, without its banner and call stack."""
    text = getattr(error, "long", "") or getattr(error, "short", "") or str(error)
    return " ".join(text.split()).rstrip(".") + "."


def _suits_spice(path: str, spare: int = 0) -> bool:
    return path.isascii() and path.isprintable() and len(path) + spare <= _MAX_PATH


def _name_for_spice(path: Path) -> str:
    """Return a name that SPICE can open: it takes 255 characters, and on Windows only ASCII."""
    if _suits_spice(str(path)) and not path.name.endswith(" "):
        return str(path)
    try:
        status = path.stat()
        return str(_alias(path.resolve(), status.st_size, status.st_mtime_ns))
    except OSError as error:
        raise ImmersiveError(
            f"Cannot give the kernel {path} a short name for SPICE: {error.strerror or error}. "
            f"Move it to an ASCII path of at most {_MAX_PATH} characters."
        ) from error


@cache
def _alias(path: Path, *version: int) -> Path:
    """Return a link to, or failing that a copy of, one version of a file."""
    # On Windows the temporary folder's path holds the user's name, and the public one does not.
    parents = (tempfile.gettempdir(), os.environ.get("PUBLIC", "/tmp"))
    parent = next((each for each in parents if _suits_spice(each, _ALIAS_CHARACTERS)), None)
    alias = Path(tempfile.mkdtemp(prefix="immersive-", dir=parent), "kernel")
    atexit.register(shutil.rmtree, alias.parent, ignore_errors=True)
    for link in (alias.symlink_to, alias.hardlink_to):
        try:
            link(path)
        except OSError:
            continue
        return alias
    return shutil.copyfile(path, alias)
