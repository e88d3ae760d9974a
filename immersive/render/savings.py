"""What a live frame may leave undone: where no lens looks, and where time is short."""

from dataclasses import dataclass

Spans = tuple[tuple[float, float], ...]
LENS_BANDS = 32


@dataclass(frozen=True, slots=True)
class Savings:
    """None of these moves the ground or a shadow. Stills, sensors and walls have none.

    `spans` gives, for each view and each of LENS_BANDS bands of rows from the bottom up, the
    shares of the width between which its lens shows anything. Farther than `fovea_deg` from a
    lens's axis, smooth ground is shaded once for two by two pixels. Meshes stray `coarseness`
    times as far as the preset allows, and a pixel takes at most `most_taps` lighting samples.
    """

    spans: tuple[Spans, ...] = ()
    fovea_deg: float = 90.0
    coarseness: float = 1.0
    most_taps: int = 16

    @property
    def lensed(self) -> bool:
        return any(self.spans) or self.fovea_deg < 90


NONE = Savings()
