"""Child processes that end with their parent, however it ends.

They are fresh interpreters running one module, so a user's script is never imported again and
needs no guard. The lifeline is their standard input, which closes when the parent dies.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from typing import Self

from devices.errors import DeviceError
from devices.haptics.shared import clock_s

PERIOD_S = 0.001
PATIENCE_S = 30.0
_SPIN_S = 0.0002
# Ctrl-Z is among them: a suspended loop would leave its last force on.
_SIGNALS = "SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGTSTP", "SIGBREAK"


def spawn(module: str, *arguments: str, talks: bool = False) -> subprocess.Popen[bytes]:
    with _interrupts_held():
        return subprocess.Popen(
            [sys.executable, "-P", "-m", module, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE if talks else subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        )


@contextlib.contextmanager
def _interrupts_held() -> Iterator[None]:
    """A child inherits this, so Ctrl-C waits for its Lifeline and does not break its imports."""
    if sys.platform == "win32":
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def dismiss(child: subprocess.Popen[bytes]) -> None:
    """Ask a child to end, and kill it if it will not."""
    for pipe in child.stdin, child.stdout:
        if pipe:
            pipe.close()
    if sys.platform != "win32":
        child.send_signal(signal.SIGCONT)
    try:
        child.wait(5.0)
    except subprocess.TimeoutExpired:
        child.kill()
        child.wait()


class Lifeline:
    """In a child: `is_cut` once a signal comes, or the parent closes the line or dies.

    As a context, it lets the child end quietly if the parent has taken away what they shared.
    """

    def __init__(self) -> None:
        self.is_cut = self.is_orphaned = False
        for name in _SIGNALS:
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), self._cut)
        if sys.platform != "win32":
            signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
        # On Windows, a read that waits on standard input would hold up the loading of libraries.
        self._line = os.dup(0)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        threading.Thread(target=self._listen, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        return self.is_cut and isinstance(error, DeviceError | OSError)

    def _cut(self, *signalled: object) -> None:
        self.is_cut = True

    def _listen(self) -> None:
        with contextlib.suppress(OSError):
            os.read(self._line, 1)
        self.is_orphaned = self.is_cut = True


class Pace:
    """Deadlines a period apart. Ticks that a pause swallowed are dropped, not made up."""

    def __init__(self, spin: bool = False) -> None:
        self._spin_s = _SPIN_S if spin else 0.0
        self._due_s = clock_s()

    def wait(self) -> None:
        self._due_s += PERIOD_S
        left_s = self._due_s - clock_s()
        if left_s > self._spin_s:
            time.sleep(left_s - self._spin_s)
        while (now_s := clock_s()) < self._due_s:
            pass
        if now_s - self._due_s > PERIOD_S:
            self._due_s = now_s
