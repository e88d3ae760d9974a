"""One target's cases, in a process of their own, under limits on time and memory. Linux only."""

import logging
import multiprocessing
import os
import resource
import signal
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from benchmarks.fuzz.mutations import mutated
from devices.errors import DeviceError
from displays.errors import DisplayError
from immersive.errors import ImmersiveError

REFUSALS = ImmersiveError, DisplayError, DeviceError
_MORE_BYTES = 3 << 30
_MOST_MESSAGE_CHARS = 4000
# Compiled code hears no signal, so the parent watches too.
_STALL_S = 90.0


class Target(NamedTuple):
    """`use` reads a file, and then does with it what the product would.

    Attributes:
        samples: valid input, by file name.
        kind: the type that the samples decode to, if any.
        names_file: whether every refusal must name the file.
        limit_s: the processor time that one case may take.
        mutate: replaces `mutated`, for formats that checksums or framing protect.
    """

    samples: dict[str, bytes]
    use: Callable[[Path], object]
    kind: Any = None
    names_file: bool = True
    limit_s: float = 3.0
    mutate: Callable[[bytes, Random], bytes] | None = None


Opener = Callable[[Path], AbstractContextManager[Target]]


class Tally(NamedTuple):
    cases: int
    accepted: int
    faults: int


class _TooSlow(BaseException):
    """No reader's own handler can catch it."""


def fault_of(target: Target, path: Path) -> str | None:
    """Return "" for a clear refusal, None if it was accepted, and else the fault and its place."""
    try:
        with warnings.catch_warnings(action="error", category=RuntimeWarning):
            target.use(path)
    except REFUSALS as error:
        if len(str(error)) > _MOST_MESSAGE_CHARS:
            return (
                f"long message {str(error).replace(str(path), 'FILE')[:45]!a}: {str(error)[:200]!a}"
            )
        if target.names_file and path.stem not in str(error):
            return f"no file named {str(error)[:12]!a}: {str(error)[:200]!a}"
        return ""
    except (Exception, _TooSlow) as error:
        root, frames = Path(__file__).parents[2], traceback.extract_tb(error.__traceback__)
        folders = tuple(str(root / name) for name in ("immersive", "displays", "devices"))
        ours = [frame for frame in frames if frame.filename.startswith(folders)] or frames
        where = f"{os.path.relpath(ours[-1].filename, root)}:{ours[-1].lineno}"
        where += f" ({str(error)[:40]})" * isinstance(error, AssertionError)
        return f"{type(error).__name__} at {where}: {str(error)[:160]!a}"
    return None


def fuzz(name: str, opener: Opener, seconds: float, seed: int, out: Path) -> Tally:
    """Print each distinct fault, and keep its first case in `out`."""
    context = multiprocessing.get_context("fork")
    counts, spent_s = context.Array("q", 3, lock=False), context.Value("d", 0.0, lock=False)
    while spent_s.value < seconds:
        with tempfile.TemporaryDirectory() as folder:
            arguments = name, opener, Path(folder), seconds, seed, out, counts, spent_s
            child = context.Process(target=_work, args=arguments)
            child.start()
            first = seen = counts[0]
            while child.join(_STALL_S) or child.is_alive():
                if seen == counts[0] > first:
                    child.kill()
                seen = counts[0]
            if child.exitcode and counts[0] == first:
                raise SystemExit(f"The target {name} fails on its own valid samples.")
            if child.exitcode:
                counts[2] += 1
                spent_s.value += 1.0
                last = max(Path(folder).glob("case-*"), key=lambda path: path.stat().st_mtime_ns)
                _keep(last, out, f"{name}-{seed}-{counts[0]}", f"ended with {child.exitcode}")
    return Tally(*counts)


def _work(
    name: str,
    opener: Opener,
    folder: Path,
    seconds: float,
    seed: int,
    out: Path,
    counts: Any,
    spent_s: Any,
) -> None:
    def give_up(*_: object) -> None:
        raise _TooSlow

    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore", UserWarning)  # Pillow remarks on each damaged tag.
    signal.signal(signal.SIGPROF, give_up)
    with opener(folder) as target:
        for sample, data in target.samples.items():
            (path := folder / f"case-{sample}").write_bytes(data)
            target.use(path)
        held_bytes = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (held_bytes + _MORE_BYTES,) * 2)
        places, began_s = set[str](), time.monotonic() - spent_s.value
        while spent_s.value < seconds:
            counts[0] += 1
            random = Random(f"{seed} {counts[0]}")
            sample, data = random.choice(list(target.samples.items()))
            spoil = target.mutate or (lambda data, random: mutated(data, random, target.kind))
            (path := folder / f"case-{sample}").write_bytes(spoil(data, random))
            fault: str | None = "too slow"
            with suppress(_TooSlow):
                signal.setitimer(signal.ITIMER_PROF, target.limit_s)
                fault = fault_of(target, path)
                signal.setitimer(signal.ITIMER_PROF, 0)
            counts[1] += fault is None
            counts[2] += bool(fault)
            if fault and (place := fault.partition(": ")[0]) not in places:
                places.add(place)
                _keep(path, out, f"{name}-{seed}-{counts[0]}", fault)
            spent_s.value = time.monotonic() - began_s


def _keep(case: Path, out: Path, stem: str, fault: str) -> None:
    out.mkdir(parents=True, exist_ok=True)
    (kept := out / f"{stem}{case.suffix}").write_bytes(case.read_bytes())
    print(f"  {kept.name}: {fault}", flush=True)
