"""Text, legends and charts as pictures that stand in the scene."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from immersive.planning.kinds import Kind
from immersive.scene.drawing import CARD_PX, LABEL_PX, Card

_WIDTH_PX, _LINE_PX, _PAD_PX, _BAR_PX = 768, 30, 12, 22
_BACKGROUND, _INK = (14, 16, 20, 225), (240, 240, 240, 255)


class Chart(NamedTuple):
    """`shares` gives the place on the card, from its top left, of a point of the first axes."""

    card: Card
    shares: Callable[[float, float], tuple[float, float] | None]


@cache
def font() -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), 21)


def fitted(text: str, width_px: int) -> str:
    text = " ".join(text[:200].split())
    while font().getlength(text) > width_px:
        text = text[:-2] + "…"
    return text


def _card(image: Image.Image) -> Card:
    return Card(image.width, image.height, image.tobytes())


def label_atlas(labels: Sequence[tuple[str, tuple[float, ...]]]) -> tuple[Card, list[int]]:
    """Return the atlas of some texts in their colours, and their widths."""
    (wide_px, tall_px), across, widths_px = LABEL_PX, CARD_PX // LABEL_PX[0], []
    image = Image.new("RGBA", (CARD_PX, tall_px * -(-len(labels) // across)), _BACKGROUND)
    for index, (text, color) in enumerate(labels):
        text, ink = fitted(text, wide_px - _PAD_PX), tuple(round(255 * part) for part in color[:3])
        place = index % across * wide_px + _PAD_PX // 2, (index // across + 0.5) * tall_px
        ImageDraw.Draw(image).text(place, text, ink, font(), "lm")
        widths_px.append(int(font().getlength(text)) + _PAD_PX)
    return _card(image), widths_px


def text_card(lines: Sequence[str], kind: Kind | None = None) -> Card:
    """With a `kind`, its ramp lies under the lines."""
    top_px = _PAD_PX // 2 + _LINE_PX * len(lines)
    image = Image.new(
        "RGBA", (_WIDTH_PX, top_px + (_BAR_PX + _LINE_PX + 4) * bool(kind) + 6), _BACKGROUND
    )
    pen, inner_px = ImageDraw.Draw(image), _WIDTH_PX - 2 * _PAD_PX
    for index, line in enumerate(lines):
        pen.text((_PAD_PX, 8 + index * _LINE_PX), fitted(line, inner_px), _INK, font())
    if kind is not None and kind.range is not None:
        ramp = matplotlib.colormaps[kind.ramp](np.linspace(0, 1, inner_px), bytes=True)
        image.paste(Image.fromarray(np.tile(ramp, (_BAR_PX, 1, 1))), (_PAD_PX, top_px + 4))
        for index, value in enumerate(np.linspace(*kind.range, 5)):
            place = _PAD_PX + index * inner_px / 4, top_px + _BAR_PX + 8
            text = f"{value:z,.0f}" if abs(value) >= 1000 else f"{value:z.3g}"
            pen.text(place, text, _INK, font(), f"{'lmmmr'[index]}a")
    return _card(image)


def chart_of(draw: Callable[[Any], list[Any]], height_px: int) -> Chart:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    from immersive.planning.charts import styled

    with styled(dark=True):
        figure = Figure((_WIDTH_PX / 128, height_px / 128), 128, layout="constrained")
        figure.set_facecolor(f"#{bytes(_BACKGROUND).hex()}")
        axes, canvas = draw(figure)[0], FigureCanvasAgg(figure)
        canvas.draw()
    (x0, x1), (y0, y1), box = axes.get_xlim(), axes.get_ylim(), axes.get_position()

    def shares(x: float, y: float) -> tuple[float, float] | None:
        """With a y of NaN, that comes back as -1."""
        u, v = (x - x0) / (x1 - x0), (y - y0) / (y1 - y0)
        if not 0 <= u <= 1 or v < 0 or v > 1:
            return None
        return float(box.x0 + u * box.width), float(1 - box.y0 - v * box.height) if v == v else -1.0

    return Chart(Card(_WIDTH_PX, height_px, bytes(canvas.buffer_rgba())), shares)
