"""Prepare the checkout for `start` or `test`, with the standard library alone.

All is said on standard error, so that `scripts/start --json` can be piped.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import environment
import sshd
import system


def main(purpose: str) -> int:
    if not environment.is_active():
        return environment.enter(sys.argv)
    if sys.platform == "win32":
        system.check_visual_cpp()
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

    def provide_system() -> None:
        system.provide([system.OPENGL, system.SOUND, *for_tests])
        if testing:
            sshd.provide()
            monado = environment.ROOT / "scripts" / "monado"
            wanted = sys.platform == "linux" and not os.environ.get("IMMERSIVE_NO_SYSTEM_PACKAGES")
            if wanted and not system.run(monado, "install"):
                system.say("Monado is not available here, so the headset tests skip.")

    # Side by side, unless one of them may ask for a password or need the package manager too.
    if testing and environment.has_pip() and sys.platform == "linux" and os.geteuid() == 0:
        with ThreadPoolExecutor(1) as beside:
            job = beside.submit(provide_system)
            environment.install(dev=True)
            job.result()
    else:
        provide_system()
        environment.install(dev=testing)
    return 0


try:
    sys.exit(main(sys.argv[1]))
except KeyboardInterrupt:
    system.say("\nStopped. Run the same command to go on.")
    sys.exit(130)
except OSError as error:
    sys.exit(f"Cannot set up {environment.VENV}: {error}")
