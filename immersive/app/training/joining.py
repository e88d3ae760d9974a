"""Joining a host: from its address to a running visit."""

import getpass
import logging
import socket
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from immersive.app.display_errors import display_errors
from immersive.app.parsing import parse_address
from immersive.app.report import RunReport
from immersive.app.simulator import Simulator
from immersive.app.training.options import CREW_PORT, sharing_from
from immersive.errors import ImmersiveError
from immersive.scene.exercise_spec import MAX_NAME_CHARS
from immersive.scene.sites import Source

_log = logging.getLogger(__name__)


def join(
    address: str = "127.0.0.1",
    *,
    name: str | None = None,
    role: str | None = None,
    key: Source | None = None,
    wait_s: float = 300.0,
    progress: Callable[[str, float], None] | None = None,
    **run: Any,
) -> RunReport:
    """Take part in a host's run until it ends. The scene and its files come from the host.

    `address` is HOST or HOST:PORT. `run` holds arguments of `Simulator.run`, such as `display`.
    """
    import msgspec

    from displays.cluster.files import obtain
    from displays.cluster.guest import GuestLink
    from displays.cluster.keys import default_key_path, read_key
    from displays.cluster.routes import is_loopback
    from immersive import __version__
    from immersive.app.training.guest import Guest
    from immersive.app.training.messages import WELCOME, Welcome
    from immersive.app.wall.messages import Release
    from immersive.exercise.wire import decoded
    from immersive.files import cache_dir
    from immersive.scene.luggage import moved, unpacked

    host, port = parse_address(address, "The host", CREW_PORT)
    name = name or role or f"{getpass.getuser()}@{socket.gethostname()}"[:MAX_NAME_CHARS]
    sharing_from({"name": name})
    with display_errors():
        needs_key = key is not None or not is_loopback(host)
        secret = read_key(Path(key or default_key_path()).expanduser()) if needs_key else None
        with closing(GuestLink(name, host, port, secret)) as link:
            _log.info("Waiting for the host at %s:%d.", host, port)
            deadline_s = time.monotonic() + wait_s
            while (welcome := link.kept(WELCOME)) is None:
                if link.refusal or time.monotonic() > deadline_s:
                    silence = (
                        f"No host answers at {host}:{port}. Start it with --host or an exercise."
                    )
                    words = (link.refusal or silence).replace("master", "host")
                    raise ImmersiveError(words.replace("node", "machine"))
                link.poll(0.2)
            if (theirs := decoded(welcome, Release).release) != __version__:
                raise ImmersiveError(
                    f"The host runs Immersive {theirs[:20]}, and this machine {__version__}. "
                    "Install the same release on both."
                )
            luggage = decoded(welcome, Welcome).luggage
            paths = obtain(luggage.files, link.ask, cache_dir() / "cluster", progress or _unheard)
            scene = moved(unpacked(luggage.scene), paths.__getitem__)
            scene = msgspec.structs.replace(scene, rover=type(scene.rover)(model=scene.rover.model))
            link.start()
            with Simulator._of(scene, luggage.detail, progress) as simulator:
                return simulator.run(
                    company=lambda world, _, kit: Guest(world, name, role, kit, link, welcome),
                    talks=True,
                    **run,
                )


def _unheard(_title: str, _share: float) -> None:
    pass
