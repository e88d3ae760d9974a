"""The views of one draw, in the render frame."""

import math
from collections.abc import Sequence

import numpy as np

from immersive.geometry.vectors import Array
from immersive.geometry.view import View
from immersive.render.gl.resources import Resources, Rows, UniformBlock
from immersive.render.gl.slots import BlockSlot
from immersive.render.inset import Inset
from immersive.render.savings import LENS_BANDS, Savings

MAX_VIEWS = 2
NEAR_M = 0.05


class ViewBlock:
    def __init__(self, owner: Resources) -> None:
        self._block = UniformBlock(
            owner,
            BlockSlot.VIEWS,
            target=Rows(),
            inset=Rows(3),
            views=Rows(5 * MAX_VIEWS),
            savings=Rows(),
            spans=Rows(LENS_BANDS),
        )
        self.sent: Sequence[View] = ()
        self.savings: Savings | None = None
        self._placed: tuple[object, ...] = ()
        self._views = self._block["views"].reshape(MAX_VIEWS, 5, 4)

    def send(
        self,
        views: Sequence[View],
        size_px: tuple[int, int],
        render_from_body: Array,
        origin_body_m: Array,
        inset: Inset | None,
        savings: Savings,
    ) -> None:
        self.sent = views
        if savings != self.savings:
            self._save(savings)
        left, right, _, _ = views[0].tangents
        if self._placed != (placed := (size_px, len(views), inset, right - left)):
            self._placed, everything = placed, (0, 0, *size_px)
            self._block["target"] = *size_px, len(views), NEAR_M
            self._block["inset"] = (
                (everything, everything, ((right - left) / size_px[0], 0, 0, 0))
                if inset is None
                else (inset.own_px, inset.whole_px, (inset.detail_tangent, 1, 0, 0))
            )
        poses = np.array([view.body_from_camera for view in views])[:, :3].swapaxes(1, 2)
        # At the lunar radius, float32 steps are 12.5 cm: subtract first.
        poses[:, 3] -= origin_body_m
        self._views[: len(views), :4, :3] = poses @ render_from_body.T
        self._views[: len(views), 4] = [view.tangents for view in views]
        self._block.send()

    def _save(self, savings: Savings) -> None:
        self.savings, fovea = savings, math.tan(math.radians(savings.fovea_deg))
        self._block["savings"] = fovea, savings.coarseness, savings.most_taps, 0
        self._block["spans"] = 0, 1, 0, 1
        for view, spans in enumerate(savings.spans):
            self._block["spans"][:, 2 * view : 2 * view + 2] = spans or (0, 1)
