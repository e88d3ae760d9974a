"""The `immersive` command, and `python -m immersive`."""

import _thread
import signal
import sys
import threading
import time

_WINDING_DOWN_S, _RETRY_S = 3.0, 0.02
_INTERRUPTED = 130


class CtrlC:
    """It raises KeyboardInterrupt once, and somewhere that lets it out."""

    def __init__(self) -> None:
        self._deaf_until_s = 0.0

    def heard(self, *_: object) -> None:
        # A second one in haste would break off the cleaning up after the first.
        if time.monotonic() > self._deaf_until_s:
            self._deaf_until_s = time.monotonic() + _WINDING_DOWN_S
            raise KeyboardInterrupt

    def swallowed(self, unraisable: "sys.UnraisableHookArgs") -> None:
        """Python drops what is raised in a finaliser or a callback, and the compiler runs many."""
        if unraisable.exc_type is not KeyboardInterrupt:
            sys.__unraisablehook__(unraisable)
            return
        timer = threading.Timer(_RETRY_S, self._again)
        timer.daemon = True
        timer.start()

    def _again(self) -> None:
        self._deaf_until_s = 0.0
        _thread.interrupt_main()


def main() -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        ctrl_c = CtrlC()
        signal.signal(signal.SIGINT, ctrl_c.heard)
        sys.unraisablehook = ctrl_c.swallowed
    try:
        from immersive.app import cli

        cli.main()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)


if __name__ == "__main__":
    main()
