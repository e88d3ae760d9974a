"""`immersive wall`: tools for monitor walls, CAVEs and domes."""

import typer

from immersive.app.commands.wall_check import check
from immersive.app.commands.wall_emulate import emulate
from immersive.app.commands.wall_pattern import pattern

wall = typer.Typer(help="Set up monitor walls, CAVEs and domes.", no_args_is_help=True)
wall.command()(check)
wall.command()(pattern)
wall.command()(emulate)
