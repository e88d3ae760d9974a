"""What a panel or a key asks of the application, beside what it asks of the simulation."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from immersive.scene.commands import Command
from immersive.scene.sites import Source

NEXT = ""


@dataclass(slots=True)
class Requests:
    """`sources` are to be opened in place of the present site.

    For a wall, `preset` and `pattern` are names, or NEXT. `restart` is a node's name.
    """

    commands: list[Command] = field(default_factory=list)
    sources: Sequence[Source] = ()
    screenshot: bool = False
    save: bool = False
    find_route: bool = False
    export: bool = False
    preset: str | None = None
    pattern: str | None = None
    restart: str | None = None
