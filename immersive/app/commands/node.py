"""`immersive node`: one process of a wall."""

import contextlib
import threading
from pathlib import Path
from typing import Annotated

import typer

from displays.wall.layout import DEFAULT_PORT
from immersive.app import options
from immersive.app.parsing import parse_address
from immersive.files import user_path


def node(
    name: Annotated[str, typer.Argument(help="As `immersive wall check` lists it.")],
    master: Annotated[
        str, typer.Option(metavar="HOST[:PORT]", help="Where the master listens.")
    ] = "127.0.0.1",
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="For screenshots.")] = Path(
        "immersive-views"
    ),
    key: options.Key = None,
    attached: Annotated[bool, typer.Option("--attached", hidden=True)] = False,
) -> None:
    """Draw one node's screens. The layout and the scene come from the master."""
    from displays.cluster.follower import Follower
    from displays.cluster.keys import Key, default_key_path, read_key
    from displays.cluster.launcher import attach
    from displays.cluster.routes import is_loopback
    from immersive.app.wall.node import Node

    host, port = parse_address(master, "--master", DEFAULT_PORT)
    stop, secret = threading.Event(), None
    if attached:
        secret = Key.from_text(text) if (text := attach(stop.set)) else None
    elif key is not None or not is_loopback(host):
        secret = read_key(user_path(key or default_key_path()))
    with Follower(name, host, port, secret) as follower, contextlib.suppress(KeyboardInterrupt):
        Node(follower, name, out, stop, quiet=attached).run()
