"""Choosing the quality preset of a live display, by trying the GPU."""

import logging
import statistics
import time
from collections.abc import Callable, Sequence

from msgspec.structs import replace
from OpenGL import GL

from immersive.app.visit import Visit
from immersive.geometry.view import View, centred_tangents
from immersive.render.gl.driver import current_driver
from immersive.render.quality import Quality, quality_named
from immersive.simulation.rig import body_from_window

_TRIAL_FRAMES, _TRIAL_FOV_DEG, _TRIAL_PITCH_DEG = 7, 100.0, -20.0
_MOST_LOAD = 1.3  # The governor can take off about this much.
_PATIENCE = 70  # Frames. An idle GPU runs at a fifth of its speed, and takes a while to wake.
_log = logging.getLogger(__name__)


def candidates(name: str | None) -> list[Quality]:
    """Return the named preset, or those worth trying on the current driver, the best first."""
    if name is not None:
        return [quality_named(name)]
    names = ["low"] if current_driver().software else ["high", "medium", "low"]
    return [quality_named(each) for each in names]


def first_in_time(
    qualities: Sequence[Quality],
    visit_at: Callable[[Quality], Visit],
    size_px: tuple[int, int],
    stereo: bool,
    period_s: float,
) -> Visit:
    """Return a visit at the first quality whose frames about fit the period, or at the last."""
    for quality in qualities[:-1]:
        visit = visit_at(quality)
        try:
            frame_s = _trial_s(visit, size_px, stereo, _MOST_LOAD * period_s)
        except BaseException:
            visit.close()
            raise
        if frame_s <= _MOST_LOAD * period_s:
            return visit
        visit.close()
        _log.info(
            "A frame at %s quality takes this GPU %.0f ms. --quality %s insists on it.",
            *(quality.name, 1e3 * frame_s, quality.name),
        )
    return visit_at(qualities[-1])


def _trial_s(visit: Visit, size_px: tuple[int, int], stereo: bool, enough_s: float) -> float:
    """The ground that streams in for this is the ground that the first frame needs."""
    state, times_s = visit.state, list[float]()
    pose = body_from_window(replace(state.rig, pitch_deg=_TRIAL_PITCH_DEG))
    view = View(pose, centred_tangents(_TRIAL_FOV_DEG, size_px))
    views = view.stereo() if stereo else (view,)
    visit.renderer.settle(state, views, wholly=False)
    while True:
        start_s = time.perf_counter()
        visit.renderer.draw(state, views, size_px)
        GL.glFinish()
        times_s.append(time.perf_counter() - start_s)
        frame_s = statistics.median(times_s[-_TRIAL_FRAMES:])
        given_up = sum(times_s[_TRIAL_FRAMES:]) >= _PATIENCE * enough_s
        if len(times_s) >= _TRIAL_FRAMES and (frame_s <= enough_s or given_up):
            return frame_s
