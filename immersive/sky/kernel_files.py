"""From the files that a user names to kernels that SPICE can take: checked, in loading order."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from immersive.errors import ImmersiveError
from immersive.sky.text_kernel import Assignment, read_assignments

_RECORD_BYTES = 1024
_META_NAMES = ("KERNELS_TO_LOAD", "PATH_SYMBOLS", "PATH_VALUES")


@dataclass(frozen=True)
class Kernel:
    """A binary kernel (`lines` is None), or the assignments of a text kernel.

    The file of one that `is_meta` also lists other kernels, which `lines` leaves out. `version`
    tells a binary file from an earlier one of its name, which SPICE may still have in memory.
    """

    path: Path
    lines: tuple[str, ...] | None
    is_meta: bool = False
    version: tuple[int, ...] = ()


def read_kernel(path: Path, listed_by: tuple[Path, ...] = ()) -> Iterator[Kernel]:
    """Yield the kernel at `path` and, for a meta-kernel, all that it lists."""
    if _is_binary(path):
        status = path.stat()
        yield Kernel(path.absolute(), None, version=(status.st_size, status.st_mtime_ns))
        return
    if path.resolve() in listed_by:
        raise ImmersiveError(f"The meta-kernel {path} lists itself. Remove that entry.")
    assignments = read_assignments(path)
    lines = [line for each in assignments if each.name not in _META_NAMES for line in each.lines()]
    if lines:
        yield Kernel(path, tuple(lines), any(each.name in _META_NAMES for each in assignments))
    for member in _members(path, assignments):
        yield from read_kernel(member, (*listed_by, path.resolve()))


def _is_binary(path: Path) -> bool:
    """Tell binary from text, and refuse the binary files that SPICE would trip over later."""
    try:
        with path.open("rb") as file:
            head = file.read(_RECORD_BYTES)
        size = path.stat().st_size
    except OSError as error:
        raise ImmersiveError(
            f"Cannot read the kernel {path}: {error.strerror or error}. "
            "--kernel takes a SPICE kernel or meta-kernel file."
        ) from error
    if head.startswith((b"DAFETF", b"DASETF")):
        raise ImmersiveError(f"{path} is in SPICE's transfer format. Convert it with NAIF's tobin.")
    if not head.startswith((b"DAF/", b"DAS/", b"NAIF/DAF", b"NAIF/DAS")):
        return False
    # A DAF's first record holds the address of the first free 8-byte word.
    orders: dict[bytes, Literal["little", "big"]] = {b"LTL-IEEE": "little", b"BIG-IEEE": "big"}
    order = orders.get(head[88:96])
    words = int.from_bytes(head[84:88], order) - 1 if order else 0
    if size < (needed := max(8 * words, _RECORD_BYTES)):
        raise ImmersiveError(
            f"The kernel {path} is cut off: it has {size:,} of {needed:,} bytes. Fetch it again."
        )
    return True


def _members(meta: Path, assignments: list[Assignment]) -> Iterator[Path]:
    """Yield the files that a meta-kernel lists."""
    entries, symbols, folders = (_strings(meta, assignments, name) for name in _META_NAMES)
    if len(symbols) != len(folders):
        raise ImmersiveError(
            f"{meta} has {len(symbols)} PATH_SYMBOLS and {len(folders)} PATH_VALUES. "
            "Give one value for each symbol."
        )
    # The longest symbol goes first: $DATA must not claim the start of $DATA2.
    pairs = sorted(zip(symbols, folders, strict=True), key=lambda pair: -len(pair[0]))
    for entry in entries:
        for symbol, folder in pairs:
            entry = entry.replace(f"${symbol}", folder)
        yield _locate(meta, entry)


def _strings(meta: Path, assignments: list[Assignment], name: str) -> list[str]:
    """Return a variable's strings. One that ends in + goes on in the next."""
    pieces: list[str] = []
    for each in assignments:
        if each.name == name:
            if len(each.strings()) != len(each.values):
                raise ImmersiveError(f"{meta}: put each value of {name} in single quotes.")
            pieces = (pieces if each.operator == "+=" else []) + each.strings()
    joined = "".join(p.rstrip()[:-1] if p.rstrip().endswith("+") else f"{p}\n" for p in pieces)
    return [string.strip() for string in joined.removesuffix("\n").split("\n")] if pieces else []


def _locate(meta: Path, entry: str) -> Path:
    # SPICE looks only in the working folder, but authors mostly mean the meta-kernel's.
    relative = entry.replace("\\", "/")
    for folder in (meta.parent, Path()):
        try:
            if (path := folder / Path(relative).expanduser()).is_file():
                return path
        except (OSError, RuntimeError):
            continue
    symbol = re.search(r"\$(\w+)", entry)
    remedy = f"Add {symbol[1]} to PATH_SYMBOLS" if symbol else "Correct that entry or PATH_VALUES"
    raise ImmersiveError(
        f"The meta-kernel {meta} lists {entry}, which is not there (relative paths count from "
        f"its own folder, then from the working folder). {remedy}."
    )
