"""How the drawing of a plan reaches a wall's nodes: each part is a blob that the cluster keeps."""

from collections.abc import Callable
from typing import Any

import msgspec

from immersive.errors import ImmersiveError
from immersive.exercise.wire import decoded
from immersive.scene import drawing as parts
from immersive.scene.drawing import Card, Drape, Drawing, Sketch

_KINDS: dict[str, type[Any]] = {
    "drape": Drape,
    "sketch": Sketch,
    "chart": Card,
    "legend": Card,
    "status": Card,
}


class DrawingFeed:
    """One serves the master, and one each node."""

    def __init__(self) -> None:
        self._last: dict[str, object] = {}

    def send(self, drawing: Drawing, keep: Callable[[str, bytes], None]) -> None:
        for name in _KINDS:
            if (part := getattr(drawing, name)) is not self._last.get(name):
                self._last[name] = part
                keep(name, b"" if part is None else msgspec.msgpack.encode(part))

    def receive(self, drawing: Drawing, kept: Callable[[str], bytes | None]) -> None:
        for name, kind in _KINDS.items():
            if (blob := kept(name)) is not self._last.get(name):
                part = decoded(blob, kind) if blob else None
                if not _is_whole(part):
                    raise ImmersiveError(f"The master's {name} makes no sense: its sizes differ.")
                self._last[name] = blob
                setattr(drawing, name, part)


def _is_whole(part: object) -> bool:
    """GL would read past the end of what is not."""
    match part:
        case Card(width, height, pixels):
            return (
                0 < min(width, height) <= max(width, height) <= parts.CARD_PX
                and len(pixels) == 4 * width * height
            )
        case Drape(_, count, spacings_m, colors, heights_m):
            fits = 16 <= count <= 1024 and 0 < len(spacings_m) <= parts.MAX_DRAPE_LEVELS
            return fits and len(colors) == len(heights_m) == 4 * count**2 * len(spacings_m)
        case Sketch(_, lines, labels, atlas):
            fits = len(lines) <= 32 * parts.MAX_LINE_POINTS and len(labels) <= parts.MAX_LABELS
            return fits and len(lines) % 32 == 0 and _is_whole(atlas)
    return True
