"""The hidden-area mask: against an ellipse, and as Monado gives it."""

import numpy as np

from displays.frame import LENS_BANDS
from tests.displays.wearer import Loop, open_context
from tests.support import monado

TANGENTS = -1.2, 0.8, -1.1, 0.9


def outside_of(radius):
    """Triangles that hide all but a circle in the middle of the image."""
    turns = np.linspace(0, 2 * np.pi, 65)
    ring = np.column_stack((np.cos(turns), np.sin(turns)))
    near, far = (-0.2, -0.1) + radius * ring, (-0.2, -0.1) + 3 * ring
    halves = (near[:-1], far[:-1], far[1:]), (near[:-1], far[1:], near[1:])
    return np.concatenate([np.stack(half, axis=1) for half in halves]).astype(np.float32)


def read_masks():
    open_context()
    from displays.headset.mask import spans_from

    spans = np.array(spans_from(outside_of(1.0), TANGENTS))
    edges = np.linspace(-1, 1, LENS_BANDS + 1)
    half = 0.5 * np.sqrt(1 - np.minimum(edges[:-1] ** 2, edges[1:] ** 2))
    spare = np.column_stack((0.5 - half - spans[:, 0], spans[:, 1] - 0.5 - half))
    assert spare.min() >= 0 and spare.mean() < 0.02
    assert spans_from(outside_of(0.3), TANGENTS) == ()  # No lens is so small.

    loop = Loop()
    for eye in loop.until(lambda frame: frame.eyes, "a frame").eyes:
        widths = np.diff(eye.spans).ravel()
        assert len(widths) == LENS_BANDS and widths[16] > 0.98 and 0.7 < widths.mean() < 0.995
    assert 1 / 145 < loop.step().period_s <= 1 / 60
    loop.headset.close()


def test_a_mask_hides_nothing_that_the_lens_shows_and_most_of_the_rest():
    monado.run_scenario(read_masks)
