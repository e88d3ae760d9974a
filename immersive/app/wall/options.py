"""How a wall is to be run."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from displays.wall.layout import Layout
from immersive.app.layouts import layout_named
from immersive.app.wall.messages import Pattern
from immersive.app.wall.presets import preset_named
from immersive.errors import ImmersiveError
from immersive.files import user_path

PATTERNS: tuple[Pattern, ...] = get_args(Pattern)
NO_PATTERN = "off"
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class WallOptions:
    """Each field but `layout` is the command-line option of that name."""

    layout: Layout
    local: bool
    launch: bool
    preset: str
    pattern: Pattern | None
    scale: float
    port: int | None
    key: Path | None


def wall_options(
    display: str | os.PathLike[str],
    local: bool = False,
    launch: bool = True,
    preset: str | None = None,
    pattern: str | None = None,
    scale: float = 1.0,
    port: int | None = None,
    key: str | os.PathLike[str] | None = None,
) -> WallOptions:
    """Read the layout and check the rest. The layout's warnings are logged."""
    if port is not None and not 0 <= port <= 65535:
        raise ImmersiveError("--port must be from 0 to 65535.")
    if not 0.01 <= scale <= 1.0:
        raise ImmersiveError("--scale must be from 0.01 to 1.")
    layout = layout_named(display)
    preset, key_path = preset_named(layout, preset), None if key is None else user_path(key)
    for warning in layout.warnings:
        _log.warning("%s", warning)
    return WallOptions(layout, local, launch, preset, pattern_named(pattern), scale, port, key_path)


def pattern_named(name: str | None) -> Pattern | None:
    wanted = None if name is None else name.strip().lower().replace("gray", "grey")
    if wanted is not None and wanted not in PATTERNS:
        raise ImmersiveError(f"The pattern {name!r} is not known. Use {', '.join(PATTERNS)}.")
    return next((pattern for pattern in PATTERNS if pattern == wanted), None)
