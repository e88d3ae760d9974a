"""The `immersive` command."""

import io
import logging
import os
import sys
from collections.abc import Callable

import typer

from devices.errors import DeviceError
from displays.errors import DisplayError
from immersive import __version__
from immersive.app.commands.bench import bench
from immersive.app.commands.camera import camera
from immersive.app.commands.catalogue import catalogue
from immersive.app.commands.compare import compare
from immersive.app.commands.doctor import doctor
from immersive.app.commands.export import export
from immersive.app.commands.fetch import fetch
from immersive.app.commands.haptics import haptics
from immersive.app.commands.join import join
from immersive.app.commands.key import key
from immersive.app.commands.map import map_
from immersive.app.commands.measure import measure
from immersive.app.commands.node import node
from immersive.app.commands.outlook import HELP, outlook
from immersive.app.commands.probe import probe
from immersive.app.commands.regolith import regolith
from immersive.app.commands.render import render
from immersive.app.commands.replay import replay
from immersive.app.commands.run import run
from immersive.app.commands.serve import serve
from immersive.app.commands.shape import shape
from immersive.app.commands.traverse import traverse
from immersive.app.commands.trick import trick
from immersive.app.commands.wall import wall
from immersive.errors import ImmersiveError

_COMMANDS: dict[str, Callable[..., None]] = {
    **{each.__name__.rstrip("_"): each for each in (run, render, probe, map_, traverse, measure)},
    **dict.fromkeys(HELP, outlook),
    **{each.__name__: each for each in (join, replay, key)},
    **{each.__name__: each for each in (serve, compare, shape, export, node, fetch, doctor, bench)},
}

app = typer.Typer(
    help="A lunar and small-body surface simulator. With no command, it runs.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for name, command in _COMMANDS.items():
    app.command(name, help=HELP.get(name))(command)
app.add_typer(camera, name="camera")
app.add_typer(catalogue, name="catalogue")
app.add_typer(haptics, name="haptics")
app.add_typer(regolith, name="regolith")
app.add_typer(trick, name="trick")
app.add_typer(wall, name="wall")


def main() -> None:
    arguments = sys.argv[1:]
    if arguments == ["--version"]:
        print(f"Immersive {__version__}")
        return
    groups = (group.name for group in app.registered_groups)
    if not arguments or arguments[0] not in (*_COMMANDS, *groups, "-h", "--help"):
        arguments.insert(0, "run")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # File names, on a console with a code page.
    for package in "immersive", "displays":
        log = logging.getLogger(package)
        log.setLevel(logging.DEBUG if os.environ.get("IMMERSIVE_VERBOSE") else logging.INFO)
        log.addHandler(logging.StreamHandler())
    try:
        app(arguments, prog_name="immersive")
    except (ImmersiveError, DisplayError, DeviceError) as error:
        sys.exit(f"immersive: {error}")
