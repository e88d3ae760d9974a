"""The kinds of map."""

from typing import NamedTuple

from immersive.errors import ImmersiveError
from immersive.scene.plan_spec import HeatMapSpec

_YEAR_DAYS = 365.25


class Kind(NamedTuple):
    """`days` is its period unless another is given, and `height_m` likewise that of its eyes.

    `ramp` is one of matplotlib's whose lightness rises or falls all the way, so hue is not needed.
    """

    title: str
    unit: str
    ramp: str
    range: tuple[float, float] | None = None
    days: float = 0.0
    height_m: float = 0.0
    traced: bool = True


KINDS = {
    "slope": Kind("Slope", "degrees", "viridis", (0.0, 30.0), traced=False),
    "elevation": Kind("Elevation", "m", "viridis", traced=False),
    "sun": Kind("Sun in view", "share", "inferno", (0.0, 1.0)),
    "earth": Kind("Earth in view", "share", "viridis", (0.0, 1.0)),
    "darkness": Kind("Longest darkness", "hours", "magma_r", days=_YEAR_DAYS),
    # The Moon's nodes go round in 18.6 years, and its seasons with them.
    "shadow": Kind("Permanent shadow", "1 if never lit", "cividis_r", (0, 1), 18.6 * _YEAR_DAYS),
    "comms": Kind("Station in sight", "share", "viridis", (0.0, 1.0), height_m=2.0),
    "link": Kind("Link margin", "dB", "plasma", (-20.0, 60.0), height_m=2.0),
}
HEAT = "heat"


def map_named(name: str, heat_maps: tuple[HeatMapSpec, ...]) -> str | HeatMapSpec:
    """Return a key of KINDS, or a heat map. "heat" is the last of those."""
    key = name.strip().casefold()
    if key in KINDS:
        return key
    for spec in reversed(heat_maps):
        if key in (HEAT, spec.title.casefold()):
            return spec
    if key == HEAT:
        raise ImmersiveError("The scene has no heat map. Add one with --heat-map FILE.")
    known = ", ".join((*KINDS, *(spec.title for spec in heat_maps)))
    raise ImmersiveError(f"There is no map {name[:60]!r}. Use {known}.")
