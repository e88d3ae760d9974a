"""The `immersive` command, and `python -m immersive`."""

import signal
import sys
import time

_WINDING_DOWN_S = 3.0
_INTERRUPTED = 130


def main() -> None:
    heeded_s = -_WINDING_DOWN_S

    def interrupt(*_: object) -> None:
        """A second Ctrl-C in haste would break off the cleaning up after the first."""
        nonlocal heeded_s
        if time.monotonic() > heeded_s + _WINDING_DOWN_S:
            heeded_s = time.monotonic()
            raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    try:
        from immersive.app import cli

        cli.main()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)


if __name__ == "__main__":
    main()
