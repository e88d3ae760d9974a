"""What planning lays over the picture. It is plain data, so that it can travel to a wall."""

import msgspec

from immersive.geometry.vectors import Vec3

MAX_LABELS, MAX_LINE_POINTS, MAX_DRAPE_LEVELS = 60, 8192, 4
CARD_PX, LABEL_PX, CUFF_PX = 1024, (512, 32), (540, 360)


class Drape(msgspec.Struct, frozen=True):
    """Squares of `count` pixels a side, finest first, on the chart whose origin is `at`.

    `colors` are sRGB bytes times their alpha, and `heights_m` float32, both with north first.
    """

    at: tuple[float, float]
    count: int
    spacings_m: tuple[float, ...]
    colors: bytes
    heights_m: bytes
    contours_m: float


class Card(msgspec.Struct, frozen=True):
    """sRGB bytes and an alpha, top row first."""

    width: int
    height: int
    pixels: bytes


class Sketch(msgspec.Struct, frozen=True):
    """Lines and labels.

    Attributes:
        lines: float32 rows of a place from the origin, a half width in pixels, and an RGBA.
            A row with no width ends a line.
        labels: the places that each of the atlas's labels stands over, and their widths in pixels.
    """

    origin_body_m: Vec3
    lines: bytes
    labels: tuple[tuple[Vec3, int], ...]
    atlas: Card | None


class Drawing(msgspec.Struct):
    """The cards are stacked from a corner of the view in this order, but for the cuff."""

    drape: Drape | None = None
    sketch: Sketch | None = None
    chart: Card | None = None
    legend: Card | None = None
    status: Card | None = None
    cuff: Card | None = None
