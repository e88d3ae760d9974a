"""Prepare the checkout for `start` or `test`, with the standard library alone.

All is said on standard error, so that `scripts/start --json` can be piped.
"""

import sys

import environment
import sshd
import system


def main(purpose: str) -> int:
    if not environment.is_active():
        return environment.enter(sys.argv)
    testing = purpose == "test"
    for_tests = (
        [
            system.VIRTUAL_DESKTOP,
            system.SEVERAL_MONITORS,
            system.NETWORK_NAMESPACES,
            system.GDAL_PROGRAMS,
            system.BROWSER,
        ]
        if testing
        else []
    )
    system.provide([system.OPENGL, system.SOUND, *for_tests])
    if testing:
        sshd.provide()
    environment.install(dev=testing)
    return 0


try:
    sys.exit(main(sys.argv[1]))
except KeyboardInterrupt:
    system.say("\nStopped. Run the same command to go on.")
    sys.exit(130)
except OSError as error:
    sys.exit(f"Cannot set up {environment.VENV}: {error}")
