"""A batch spread over a Dask cluster. Its workers draw, and this machine writes the files."""

import logging
import socket
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

import immersive
from immersive.app.sensing.bench import Bench
from immersive.app.sensing.job import Job, make_frame, mark_of, unpacked
from immersive.errors import ImmersiveError
from immersive.scene.world import World

Row = tuple[int, bytes]
Made = list[tuple[int, dict[tuple[str, str], bytes]]]
# A worker takes neighbouring frames, whose ground it mostly has already.
_MOST_ROWS, _TASKS_PER_WORKER = 8, 2
_CONNECT_S = 10
_log = logging.getLogger(__name__)
_open: dict[bytes, tuple[Job, World, Bench]] = {}


def spread(address: str, job_bytes: bytes, rows: list[Row]) -> Iterator[Any]:
    """Yield each frame's number and files, as they come."""
    from distributed import Client, as_completed

    try:
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ImmersiveError(
            f"--scheduler {address} does not answer: {error}. Start one with `dask scheduler`."
        ) from None
    with client:
        if not client.nthreads():
            _log.info("Waiting for a worker. Start one with `dask worker %s`.", address)
            client.wait_for_workers(1)
        size = min(max(len(rows) // (4 * len(client.nthreads())), 1), _MOST_ROWS)
        parts = (rows[start : start + size] for start in range(0, len(rows), size))
        running = as_completed(loop=client.loop)
        while True:
            # Few at a time, so that finished frames do not pile up on the workers.
            room = _TASKS_PER_WORKER * max(len(client.nthreads()), 1) - running.count()
            for part in islice(parts, max(room, 0)):
                running.add(client.submit(work, immersive.__version__, job_bytes, part, pure=False))
            if running.is_empty():
                return
            yield from _result(next(running))


def _result(future: Any) -> Made:
    try:
        return future.result()
    except ImmersiveError:
        raise
    except Exception as error:
        raise ImmersiveError(
            f"A worker failed: {type(error).__name__}: {error} Run the same command to go on."
        ) from error


def work(release: str, job_bytes: bytes, rows: list[Row]) -> Made:
    """Run on a worker. Its GL context belongs to one thread, however many Dask has."""
    try:
        if release != immersive.__version__:
            raise ImmersiveError(f"It has Immersive {immersive.__version__}, not {release}.")
        return _painter().submit(_make, job_bytes, rows).result()
    except ImmersiveError as error:
        raise ImmersiveError(f"The worker on {socket.gethostname()} cannot draw. {error}") from None


@cache
def _painter() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(1, "frames")


def _make(job_bytes: bytes, rows: list[Row]) -> Made:
    if job_bytes not in _open:
        while _open:
            _, old_world, old_bench = _open.popitem()[1]
            old_bench.close()
            old_world.close()
        job = msgspec.msgpack.decode(job_bytes, type=Job)
        for name, size in job.sizes.items():
            if not Path(name).is_file() or Path(name).stat().st_size != size:
                raise ImmersiveError(f"Its {name} is missing or differs. Share or copy that file.")
        world = World(job.scene, job.detail)
        _open[job_bytes] = job, world, Bench(lambda: world, job.quality)
    job, _, bench = _open[job_bytes]
    made = []
    for frame, data in rows:
        row = unpacked(data)
        made.append((frame, make_frame(bench, job, row, frame, mark_of(job_bytes, row))))
    return made
