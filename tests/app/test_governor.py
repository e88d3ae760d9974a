"""The governor, against a GPU whose times are known and come back two frames late."""

from collections import deque

import numpy as np

from immersive.app.governor import Governor, steps

PERIOD_S = 1 / 90


def governed(loads):
    """Return each frame's share of the period and its level, given those at full detail."""
    governor, late, rows = Governor(), deque(), []
    for load in loads:
        own = load * 0.88 ** min(governor.level, 3) * governor.step.scale**2
        rows.append((own, governor.level))
        late.append(own)
        if len(late) > 2:
            governor.note(late.popleft() * PERIOD_S, PERIOD_S)
    return np.array(rows).T


def test_a_growing_load_misses_no_frame_and_the_detail_comes_back():
    shares, levels = governed([*np.linspace(0.5, 1.9, 1800), *[0.5] * 1500])
    assert shares.max() < 1.0 and levels.max() == len(steps()) - 1 and levels[-1] == 0


def test_lone_slow_frames_cost_no_detail():
    assert not governed([0.7, 0.7, 0.7, 3.0] * 100)[1].any()


def test_a_load_on_the_brink_does_not_make_the_detail_flicker():
    noise = np.random.default_rng(1).normal(1, 0.03, 90 * 120)
    for load in np.arange(0.8, 2.0, 0.15):
        assert np.count_nonzero(np.diff(governed(load * noise)[1])) <= 12, load
