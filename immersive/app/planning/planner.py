"""A visit's planning: the drawing that follows its plan, and the link to Trick."""

from collections import deque
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from immersive.app.planning.staging import open_link
from immersive.geometry.vectors import Array
from immersive.remote.trick.link import Link
from immersive.scene.plan import NO_PLAN
from immersive.scene.sites import Source
from immersive.scene.state import State
from immersive.scene.world import World
from immersive.simulation.driving import STUCK_S
from immersive.simulation.rig import Room, head_heading_rad

if TYPE_CHECKING:
    from immersive.planning.illustrator import Illustrator


class Planner:
    """`news` is for the user. Until something is planned, it loads and does nothing.

    One that `waits` has each part of the drawing ready for its frame.
    """

    def __init__(self, world: World) -> None:
        self._world = world
        self.illustrator: Illustrator | None = None
        self.link: Link | None = None
        self.news: deque[str] = deque(maxlen=8)
        self._tracking_from_board: Array | None = None
        self._shown: object = None
        self._stuck = self.waits = False

    def close(self) -> None:
        for part in self.link, self.illustrator:
            if part is not None:
                part.close()

    def connect(self, trick: Source, state: State) -> None:
        self.link = open_link(trick, self._world, state, self.news.append)

    def recentre(self) -> None:
        self._tracking_from_board = None

    def illustrated(self, state: State, head: Array | None) -> State:
        """`head` is in tracking space. New cards stand before it, and then keep their place."""
        if self.illustrator is None:
            if state.rover is None and state.plan == NO_PLAN:
                return state
            from immersive.planning.illustrator import Illustrator

            self.illustrator = Illustrator(self._world)
        if self._stuck != (state.rover is not None and state.rover.held_s > STUCK_S):
            self._stuck = not self._stuck
            self.news += ["The rover is stuck. Drive it clear, or move the route."] * self._stuck
        board = self.illustrator.follow(state, None if self.waits else self.news.append)
        if board is not None and head is not None:
            drawing = self._world.drawing
            shown = (
                state.plan.overlay.chart,
                *(card is None for card in (drawing.chart, drawing.legend, drawing.status)),
            )
            if self._tracking_from_board is None or shown != self._shown:
                cos, sin = np.cos(turn := head_heading_rad(head)), np.sin(turn)
                self._tracking_from_board, self._shown = head.copy(), shown
                self._tracking_from_board[:3, :3] = (cos, 0, sin), (0, 1, 0), (-sin, 0, cos)
            board = replace(board, anchor=Room(state.rig).pose(self._tracking_from_board))
        return state if board == state.board else replace(state, board=board)
