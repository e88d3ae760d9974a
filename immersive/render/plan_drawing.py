"""The World's drawing over the finished picture: a draped map, lines, labels and cards."""

from functools import cached_property
from itertools import product

import numpy as np
from OpenGL import GL

from immersive.geometry.body import body_from_local
from immersive.geometry.triples import Pose, crossed
from immersive.geometry.vectors import Array, Vec3, unit
from immersive.geometry.view import View, pose_looking
from immersive.render.basis import Basis
from immersive.render.gl.program import Macros, Program
from immersive.render.gl.resources import Buffer, Resources, Texture, pointer
from immersive.render.gl.slots import TextureSlot
from immersive.render.target import Target, TargetProgram
from immersive.scene.drawing import (
    CARD_PX,
    CUFF_PX,
    LABEL_PX,
    MAX_DRAPE_LEVELS,
    MAX_LABELS,
    MAX_LINE_POINTS,
    Card,
    Drape,
    Drawing,
    Sketch,
)
from immersive.scene.plan import Board
from immersive.scene.state import State
from immersive.scene.world import World

_CARDS = "chart", "legend", "status"
_CUFF_LAYER, _CUFF_HEIGHT = 1 + len(_CARDS), 0.33
# In a headset, cards stand in the room within these tangents. Elsewhere they are at the far wall.
_ROOM_M, _ROOM_TANGENTS, _VIEW_M = 0.9, (-0.75, 0.75, -0.42, 0.6), 4.0
_WIDEST_TANGENT, _MARGIN = 0.9, 0.008
_CHART_PX, _CHART_WIDTH, _STACK_HEIGHT = 768, 0.42, 0.8
_LABEL_WIDTHS, _LABEL_TANGENT, _LEAST_LABEL_PX = 0.016, 0.026, 15.0


class PlanDrawing:
    """Until something is drawn, it makes nothing."""

    def __init__(
        self, owner: Resources, world: World, basis: Basis, macros: Macros, software: bool
    ) -> None:
        self._owner, self._world, self._basis, self._software = owner, world, basis, software
        self._drape, self._sketch, self._cards = (
            TargetProgram(owner, f"{name}.comp.glsl", macros)
            for name in ("drape", "sketch", "cards")
        )
        self._drape_owner = owner.child()
        self._textures: tuple[Texture, ...] = ()
        self._sent: dict[str, object] = {}
        self._labels = np.empty((0, 4))
        self.view: View | None = None  # The one that stands for all that are drawn.

    def draw(self, state: State, target: Target) -> None:
        if self.view is None or state.fade > 0.5:
            return
        whole, board = self._world.drawing, state.board or Board()
        drawing = whole if state.board is not None else Drawing()
        target.color.bind_image(0)
        if drawing.drape is not None:
            self._draw_drape(drawing.drape, state.plan.overlay.opacity, target)
        rows = []
        if (sketch := drawing.sketch) is not None:
            self._draw_lines(sketch, target)
            rows.append(self._label_rows(self.view, target, board.anchor))
        cards = {name: card for name in _CARDS if (card := getattr(drawing, name))}
        for name, card in cards.items():
            if self._is_new(name, card):
                self._write(card, 1 + _CARDS.index(name))
        rows.append(self._card_rows(cards, board, self.view))
        if state.duty is not None and state.duty.shows_cuff and whole.cuff is not None:
            if self._is_new("cuff", whole.cuff):
                self._write(whole.cuff, _CUFF_LAYER)
            rows.append(self._cuff_row(state.duty.cuff_m, self.view))
        table = np.concatenate(rows)
        if len(table):
            self._rows.write(table.astype(np.float32))
            self._rows.bind_storage(0)
            GL.glBindTextureUnit(TextureSlot.INPUT_0.value, self._atlas.name)
            program = self._cards.compiled(target)
            program.set_floats(0, *board.cursor or (0.0, 0.0), len(table))
            program.dispatch_over(target.size)

    @cached_property
    def _atlas(self) -> Texture:
        return Texture(self._owner, GL.GL_RGBA8, (CARD_PX, CARD_PX, 1 + _CUFF_LAYER), linear=True)

    @cached_property
    def _rows(self) -> Buffer:
        return Buffer(self._owner, 64 * (MAX_LABELS + len(_CARDS)))

    @cached_property
    def _lines(self) -> Buffer:
        return Buffer(self._owner, 32 * MAX_LINE_POINTS)

    def _is_new(self, name: str, part: object) -> bool:
        was, self._sent[name] = self._sent.get(name), part
        return was is not part

    def _write(self, card: Card, layer: int) -> None:
        pixels, size = np.frombuffer(card.pixels, np.uint8), (card.width, card.height, 1)
        kind = GL.GL_RGBA, GL.GL_UNSIGNED_BYTE
        GL.glTextureSubImage3D(self._atlas.name, 0, 0, 0, layer, *size, *kind, pointer(pixels))

    def _draw_drape(self, drape: Drape, opacity: float, target: Target) -> None:
        if self._is_new("drape", drape):
            size = drape.count, drape.count, len(drape.spacings_m)
            if not self._textures or self._textures[0].size != size:
                self._drape_owner.close()
                filtered = {"mip_levels": 5, "anisotropy": 1 if self._software else 8}
                self._textures = (
                    Texture(self._drape_owner, GL.GL_RGBA8, size, linear=True, **filtered),  # type: ignore[arg-type]
                    Texture(self._drape_owner, GL.GL_R32F, size, linear=True),
                )
            colors, heights = self._textures
            colors.write(np.frombuffer(drape.colors, np.uint8), GL.GL_RGBA, GL.GL_UNSIGNED_BYTE)
            heights.write(np.frombuffer(drape.heights_m, np.float32), GL.GL_RED, GL.GL_FLOAT)
            GL.glGenerateTextureMipmap(colors.name)
        for slot, texture in zip(
            (TextureSlot.INPUT_0, TextureSlot.INPUT_1), self._textures, strict=True
        ):
            GL.glBindTextureUnit(slot.value, texture.name)
        program, basis, radius_m = (
            self._drape.compiled(target),
            self._basis,
            self._world.body.radius_m,
        )
        axes = body_from_local(*drape.at)
        shift_m = (basis.origin_body_m - radius_m * axes[:, 2]) @ axes
        _set_rows(program, axes.T @ basis.render_from_body.T, shift_m)
        program.set_floats(3, *(*drape.spacings_m, 0.0, 0.0, 0.0)[:MAX_DRAPE_LEVELS])
        program.set_floats(4, radius_m, drape.contours_m, opacity)
        program.dispatch_over(target.size)

    def _draw_lines(self, sketch: Sketch, target: Target) -> None:
        if self._is_new("sketch", sketch):
            self._lines.write(np.frombuffer(sketch.lines, np.float32))
            self._labels = np.reshape([(*place, width) for place, width in sketch.labels], (-1, 4))
            if sketch.atlas is not None:
                self._write(sketch.atlas, 0)
        program, basis = self._sketch.compiled(target), self._basis
        self._lines.bind_storage(0)
        target.veil.bind_image(1)
        shift_m = basis.render_from_body @ (sketch.origin_body_m - basis.origin_body_m)
        _set_rows(program, basis.render_from_body, shift_m)
        for outline, painting in product((True, False), (False, True)):
            program.set_ints(3, painting, outline)
            program.dispatch(max(len(sketch.lines) // 32 - 1, 0), 1, target.size[2])

    def _label_rows(self, view: View, target: Target, anchor: Pose | None) -> Array:
        """They face the eye, upright, and the nearest is on top."""
        places_m, widths_px = self._labels[:, :3], self._labels[:, 3]
        away_m, vertical = places_m - view.eye_body_m, unit(view.eye_body_m)
        ranges_m = np.linalg.norm(away_m, axis=1, keepdims=True) + 1e-9
        # A wearer's labels do not roll with the head, unless that looks straight down.
        steep = 1.0 if anchor is None else (view.body_from_camera[:3, 2] @ vertical) ** 4
        ups = (1 - steep) * vertical - steep * view.body_from_camera[:3, 1]
        rights = np.cross(away_m, ups)
        rights /= np.linalg.norm(rights, axis=1, keepdims=True) + 1e-30
        wide = view.tangents[1] - view.tangents[0]
        tall = max(
            min(_LABEL_WIDTHS * wide, _LABEL_TANGENT),
            min(_LEAST_LABEL_PX / target.size_px[0], 0.04) * min(wide, 1.6),
        )
        downs_m = np.cross(away_m, rights) * tall
        rights_m = rights * ranges_m * tall * widths_px[:, None] / LABEL_PX[1]
        rows, across = (
            self._placed(places_m - rights_m / 2 - 1.2 * downs_m, rights_m, downs_m),
            CARD_PX // LABEL_PX[0],
        )
        index = np.arange(len(rows))
        rows[:, 12], rows[:, 13] = index % across * LABEL_PX[0], index // across * LABEL_PX[1]
        rows[:, 14], rows[:, 15] = widths_px, LABEL_PX[1]
        return rows[np.argsort(-ranges_m[:, 0])]

    def _card_rows(self, cards: dict[str, Card], board: Board, view: View) -> Array:
        """They are stacked up from the view's bottom right corner."""
        pose, away_m = view.body_from_camera, _VIEW_M
        left, right, down, up = (
            min(max(t, -_WIDEST_TANGENT), _WIDEST_TANGENT) for t in view.tangents
        )
        if (anchor := board.anchor) is not None:
            pose = pose_looking(anchor.origin_m, anchor.forward, crossed(anchor.forward, anchor.up))
            (left, right, down, up), away_m = _ROOM_TANGENTS, _ROOM_M
        tall_px = max(sum(card.height for card in cards.values()), 1)
        per_px = min(
            _CHART_WIDTH * (right - left) / _CHART_PX, _STACK_HEIGHT * (up - down) / tall_px
        )
        margin, rows = _MARGIN * (right - left), [np.empty((0, 16))]
        x, y = right - margin, -down
        for name, card in cards.items():
            y -= margin + per_px * card.height
            corner_m = pose[:3, 3] + pose[:3, :3] @ (x - per_px * card.width, y, 1.0) * away_m
            sides_m = pose[:3, :2].T * away_m * per_px * ((card.width,), (card.height,))
            rows.append(row := self._placed(corner_m[None], *sides_m[:, None]))
            row[0, 3::4] = (
                1 + _CARDS.index(name),
                anchor is not None,
                name == "chart" and bool(board.cursor),
                card.height,
            )
            row[0, 14] = card.width
        return np.concatenate(rows)

    def _cuff_row(self, corners_m: tuple[Vec3, Vec3, Vec3] | None, view: View) -> Array:
        """Unless it is on a wrist, it is at the view's bottom left corner."""
        if corners_m is not None:
            low_m, right_m, top_m = np.array(corners_m)
            sides_m = np.array((right_m - low_m, low_m - top_m))
        else:
            (left, right, down, up), pose = view.tangents, view.body_from_camera
            tall, margin = _CUFF_HEIGHT * min(up - down, right - left), _MARGIN * (right - left)
            top_m = pose[:3, 3] + pose[:3, :3] @ (left + margin, -down - margin - tall, 1) * _VIEW_M
            sides_m = pose[:3, :2].T * _VIEW_M * tall * ((CUFF_PX[0] / CUFF_PX[1],), (1.0,))
        row = self._placed(top_m[None], *sides_m[:, None])
        row[0, 3], row[0, 14:] = _CUFF_LAYER, CUFF_PX
        return row

    def _placed(self, corners_m: Array, rights_m: Array, downs_m: Array) -> Array:
        rows, basis = np.zeros((len(corners_m), 4, 4)), self._basis
        parts_m = np.stack((corners_m - basis.origin_body_m, rights_m, downs_m), axis=1)
        rows[:, :3, :3] = parts_m @ basis.render_from_body.T
        return rows.reshape(-1, 16)


def _set_rows(program: Program, turn: Array, shift_m: Array) -> None:
    for axis, (row, part_m) in enumerate(zip(turn.tolist(), shift_m.tolist(), strict=True)):
        program.set_floats(axis, *row, part_m)  # type: ignore[call-arg]
