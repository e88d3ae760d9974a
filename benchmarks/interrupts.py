"""Ctrl-C at random moments, once or twice, and a search for what each command leaves behind.

    python -m benchmarks.interrupts [JOB...] [--tries 8] [--seed 0]

It needs Linux and a desktop, such as Xvfb's. The haptic device is an emulated Inverse3 in this
process, which holds its last force for ever. The status is 1 if anything was left.
"""

import argparse
import contextlib
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import psutil

from devices.haptics.emulators.hand import emulated_hand
from devices.haptics.emulators.terminal import TerminalEmulator
from immersive.app.commands.haptics_device import profile_named
from tests.app.wall.walls import write_wall

_SMALL = "--size 64x36 --quality low"
_PORTS = "--audio none --crew-port 0 --web-port 0"
# Each command, and about how long it takes to get into its stride, in seconds.
JOBS = {
    "window": (f"run polar-camp --display window {_SMALL}", 15),
    "dig": (f"run scoop-and-deliver --demo --emulate --display window {_SMALL}", 25),
    "haptics": ("haptics test inverse3 --address {device} --seconds 600", 6),
    "wall": (f"run --display {{wall}} --local --port 0 --console none {_SMALL}", 20),
    "exercise": (f"run crater-walk --display browser {_SMALL} {_PORTS}", 25),
    "batch": (f"render --camera navcam --until 2027-02-01 --step 1h --out f.png {_SMALL}", 20),
    "serve": (f"serve --port 0 {_SMALL}", 12),
    "map": ("map sun --until 2029-01-01 --radius 2000 --out year.tif", 12),
    "regolith": ("regolith repose --out heap.npz", 10),
}
_MARK, _PATIENCE_S, _GRACE_S = "IMMERSIVE_INTERRUPTED", 60.0, 5.0


def marked(mark):
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            found += [process] * (process.environ().get(_MARK) == mark)
    return found


def shared_memory(processes):
    paths = set()
    for process in processes:
        with contextlib.suppress(psutil.Error):
            paths |= {each.path for each in process.memory_maps() if "/dev/shm/" in each.path}
    return paths


@contextlib.contextmanager
def device():
    """Yield an emulator's address and its hand."""
    profile, closing = profile_named("inverse3"), threading.Event()
    hand = emulated_hand(profile, "")

    def serve():
        while not closing.is_set():
            emulator.poll(0.005)

    with contextlib.closing(TerminalEmulator(profile, hand)) as emulator:
        (thread := threading.Thread(target=serve)).start()
        try:
            yield emulator.address, hand
        finally:
            closing.set()
            thread.join()


def interrupt(command, after_s, again_s):
    """Return the seconds from Ctrl-C to the end, and what went wrong."""
    mark, faults = secrets.token_hex(8), []
    with tempfile.TemporaryDirectory() as name, device() as (address, hand):
        (folder := Path(name, "work")).mkdir()
        wall = write_wall(Path(name, "wall.toml"), 1, 2, (32, 18))
        arguments = command.format(device=address, wall=wall).split()
        with Path(name, "log").open("w+") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", "immersive", *arguments],
                cwd=folder,
                env=os.environ | {_MARK: mark},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
            time.sleep(after_s)
            blocks, pressed_s = shared_memory(marked(mark)), time.monotonic()
            faults += ["it had ended"] * (process.poll() is not None)
            for pause_s in (0.0,) if again_s is None else (0.0, again_s):
                time.sleep(pause_s)
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_PATIENCE_S)
            ended_s = time.monotonic() - pressed_s
            for left in psutil.wait_procs(marked(mark), _GRACE_S)[1]:
                faults.append(f"process {' '.join(left.cmdline())[-80:]}")
                left.kill()
            log.seek(0)
            if "Traceback" in (said := log.read()):
                faults.append(f"traceback\n{said}")
        faults += [f"shared memory {path}" for path in blocks if Path(path).exists()]
        faults += [f"a force of {hand.force_n} N"] * any(hand.force_n)
        faults += [f"partial file {path.name}" for path in folder.rglob(".*")]
    return ended_s, faults


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=", ".join(JOBS))
    parser.add_argument("--tries", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    asked, failed = parser.parse_args(), False
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    random = np.random.default_rng(asked.seed)
    for job in asked.jobs or JOBS:
        (command, stride_s), times_s = JOBS[job], []
        for index in range(asked.tries):
            after_s = 0.1 + stride_s * (index + random.random()) / asked.tries
            again_s = 0.3 * random.random() if index % 2 else None
            ended_s, faults = interrupt(command, after_s, again_s)
            times_s.append(ended_s)
            for fault in faults:
                failed = True
                print(f"{job}, at {after_s:.2f} s{', twice' * (index % 2)}: {fault}", flush=True)
        print(
            f"{job}: ended after {np.median(times_s):.1f} s, {max(times_s):.1f} s at most",
            flush=True,
        )
    sys.exit(failed)


if __name__ == "__main__":
    main()
