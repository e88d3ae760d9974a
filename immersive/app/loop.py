"""The one frame loop: inputs, step, draw, present."""

import time
from typing import TYPE_CHECKING, Protocol

from displays.frame import Picture
from displays.headset import HeadsetFrame
from immersive.app.cockpit.controllers import ControllerSteering
from immersive.app.errands import Errands
from immersive.app.hand_controls import HandControls
from immersive.app.headset_controls import HeadsetControls
from immersive.app.requests import Requests
from immersive.app.steady import steady_interpreter
from immersive.app.visit import Visit
from immersive.simulation.inputs import Inputs
from immersive.simulation.rig import head_on_body
from immersive.terrain.turns import BRIEF_PATIENCE_S, frame_first

if TYPE_CHECKING:
    from immersive.app.desk import Desk
    from immersive.app.panels.wrist import WristPanel
    from immersive.app.wall.master import Wall

_IDLE_S = 0.02
# Frames drawn in the window count only once the headset has been silent this long.
_HEADSET_PATIENCE_S = 15.0
# The window answers its keys this often, however slow the wall is.
_WALL_PATIENCE_S = 0.1
# A headset waits between frames, so workers can afford to sit out the whole of one.
_WORN_WORKER_PATIENCE_S = 1 / 90


class Stereo(Protocol):
    """A headset, or the benchmark's stand-in for one."""

    def begin_frame(self) -> HeadsetFrame: ...

    def end_frame(self, picture: Picture | None) -> None: ...

    def vibrate(self, hand: int, amplitude: float, seconds: float) -> None: ...


class Loop:
    """Whatever happens to the headset, the simulation goes on, in the window if there is one."""

    def __init__(
        self,
        visit: Visit,
        headset: Stereo | None,
        desk: "Desk | None",
        errands: Errands | None = None,
        wrist: "WristPanel | None" = None,
        wall: "Wall | None" = None,
    ) -> None:
        self.visit = visit
        self._own_frames = self._own_views = 0
        self.finished = False
        self._headset, self._desk, self._errands, self.wall = headset, desk, errands, wall
        self._controls, self._hands = HeadsetControls(), HandControls(wrist)
        self._steering = ControllerSteering()
        self._last_s = self._last_worn_s = time.perf_counter()
        self._usual_issue_s = 0.003  # It follows the median.

    @property
    def frames(self) -> int:
        """A wall's count, unless a headset leads it."""
        return self._own_frames if self.wall is None or self._headset else self.wall.frames

    @property
    def views(self) -> int:
        return self._own_views if self.wall is None or self._headset else self.wall.views

    def run(self, frames: int | None) -> None:
        with steady_interpreter():
            self._last_s = self._last_worn_s = time.perf_counter()
            while not self.finished and (frames is None or self.frames < frames):
                self.frame()
                if self.wall is not None and (frames or not (self._desk or self._headset)):
                    self.wall.check(every_node=frames is not None)

    def frame(self) -> None:
        worn = self._headset.begin_frame() if self._headset else None
        brisk = _paces(worn) and not self.visit.renderer.driver.software
        with frame_first(_WORN_WORKER_PATIENCE_S if brisk else BRIEF_PATIENCE_S):
            self._frame(worn)
        if self.wall is not None:
            self._wait_for(self.wall, worn)

    def _frame(self, worn: HeadsetFrame | None) -> None:
        headset, desk, inputs = self._headset, self._desk, Inputs()
        now_s = time.perf_counter()
        dt_s, self._last_s = now_s - self._last_s, now_s
        visit = self.visit
        asked = Requests() if desk is None else desk.read(visit, dt_s, inputs)
        if worn is not None:
            unused = self._hands.read(worn, visit, dt_s, inputs, asked)
            self._controls.read(unused, visit.state, dt_s, inputs)
            self._steering.read(
                worn, visit.cockpit, visit.state, dt_s, visit.company.has_arm(visit.state)
            )
            self._steering.bare(inputs.hands)
        inputs.commands += asked.commands
        visit.cockpit.kneels = headset is None and self.wall is None
        visit.advance(inputs, dt_s)
        if self._errands is not None:
            self.visit = visit = self._errands.attend(visit, asked)
        if self.wall is not None:
            self._cue(self.wall, visit, inputs, asked, waits=not _paces(worn))

        stereo = picture = None
        if worn is not None and worn.eyes:
            mirrored = desk is not None or visit.company.holds_site
            stereo = picture = visit.draw(worn.size_px, worn.eyes, worn.period_s, mirrored)
            self._last_worn_s = now_s
        if headset is not None:
            headset.end_frame(stereo)
            visit.renderer.timer.mark("swapchain")
            self._steering.buzz(headset.vibrate, visit.state.dig, visit.cockpit.spec, dt_s)
        if desk is not None:
            picture = desk.show(visit, stereo, worn.status if worn else None)
        if picture is not None:
            # Tiles, changed soil and a busy host all show in how long the frame took to issue.
            issue_s = time.perf_counter() - now_s
            visit.film(pressed=issue_s > self._usual_issue_s)
            self._usual_issue_s *= 1.02 if issue_s > self._usual_issue_s else 0.98
        visit.company.shown(visit, picture)
        if visit.company.holds_site:
            visit.renderer.timer.mark("sharing")
        visit.tread(dt_s)
        if picture is None and not _paces(worn) and self.wall is None:
            time.sleep(_IDLE_S)

        gone = worn is None or worn.status in ("lost", "exited")
        if stereo is not None or gone or now_s - self._last_worn_s > _HEADSET_PATIENCE_S:
            self._own_frames += 1
            self._own_views += picture.layers if picture else 0
        if desk is not None:
            self.finished = desk.closed
        elif worn is not None:
            self.finished = worn.status == "exited"
        else:  # With no display at all, only others are a reason to go on.
            self.finished = self.wall is None and not visit.company.holds_site
        self.finished |= visit.company.finished

    def _cue(
        self, wall: "Wall", visit: Visit, inputs: Inputs, asked: Requests, waits: bool
    ) -> None:
        wall.attend(asked)
        head_body = head_on_body(visit.state.rig, inputs.tracking_from_head)
        wall.show(visit.world, visit.state, head_body, waits)
        if wall.news:
            visit.tell(wall.news.pop(0))

    def _wait_for(self, wall: "Wall", worn: HeadsetFrame | None) -> None:
        """A headset never waits for the wall."""
        wall.wait(0.0 if _paces(worn) else _WALL_PATIENCE_S)
        self.finished |= wall.cluster.closed_here


def _paces(worn: HeadsetFrame | None) -> bool:
    return worn is not None and (worn.paced or bool(worn.eyes))
