"""The height clipmap on the GPU: toroidal textures, and the block that says how to read them."""

import math
from functools import partial

import numpy as np
from numpy.typing import NDArray
from OpenGL import GL

from immersive.geometry.chart import Chart, Origin
from immersive.geometry.vectors import Array
from immersive.render.basis import MAX_LEVELS, PATCHES, REACH_TILES, Basis
from immersive.render.focus import Focus
from immersive.render.gl.program import Program
from immersive.render.gl.resources import Buffer, Resources, Texture
from immersive.render.gl.slots import ImageSlot, StorageSlot, TextureSlot
from immersive.render.quality import Quality
from immersive.render.soil_patches import Patch, SoilPatcher
from immersive.render.streaming import TILES, Shift, Streamer, Tile
from immersive.render.texels import HEIGHT_STEP_M
from immersive.render.treads import TREAD_WORDS
from immersive.terrain.compiled import kernel
from immersive.terrain.horizon import farthest_skyline_rad
from immersive.terrain.soil import MOST_MARKS
from immersive.terrain.surface import Surface

# Between these heights, the origin leaves the ground for the eye.
_LIFT_FROM_M, _LIFT_BY_M = 100.0, 1500.0
_FINEST_M = 2.0**-8
_TILES_PER_FRAME = 24
_BLOCKS_AT_ONCE = 256


class Clipmap(Basis):
    """Level n has spacing `base_m` * 2^n.

    The render frame has the chart's axes.
    """

    def __init__(self, owner: Resources, surface: Surface, quality: Quality) -> None:
        super().__init__(owner, quality, surface.draped)
        self.radius_m = surface.body.radius_m
        self.tile_texels = quality.tile_texels
        self._patch_cells = quality.patch_cells
        self.base_m = _FINEST_M * 128 / quality.tile_texels
        if surface.detail is None:
            sharp_m = min(surface.resolution_m, 16.0) * 4 / quality.tile_texels
            self.base_m = max(self.base_m, 2.0 ** math.floor(math.log2(sharp_m)))
        self.root = self._coarsest_for(0.0)
        self.count = self._coarsest_for(math.inf) + 1
        self.streamer = Streamer(surface, self.tile_texels, self.base_m, self.root, self.count)
        owner.callback(self.streamer.close)
        self.patcher = SoilPatcher(
            surface, self.streamer, self.tile_texels, self.base_m, 2 * quality.near_steps
        )
        owner.callback(self.patcher.close)

        self.size = (self.tile_texels * TILES, self.tile_texels * TILES, self.count)
        self._heights = Texture(
            owner, GL.GL_R32I, self.size, slot=TextureSlot.HEIGHTS, repeat=(True, True)
        )
        smooth = partial(Texture, owner, size=self.size, linear=True, repeat=(True, True))
        self._normals = smooth(GL.GL_RGBA16, slot=TextureSlot.NORMALS)
        if surface.draped:
            smooth(GL.GL_RGB10_A2, slot=TextureSlot.DRAPE, image=ImageSlot.DRAPE)
        window_bytes = TILES**2 * 3 * 4 * (self.tile_texels + 2) ** 2
        self._staging, self._early = Buffer(owner, window_bytes), Buffer(owner, window_bytes)
        self._staged: dict[Shift, int] = {}  # Where in `_early` each begins, in words.
        self._tile_list = Buffer(owner, _BLOCKS_AT_ONCE * 16)
        self._treads = Buffer(owner, np.zeros((MOST_MARKS, TREAD_WORDS), "i4"), StorageSlot.TREADS)
        self._unpack = Program(owner, "clipmap_unpack.comp.glsl", macros=self.macros)
        self._chart = Chart((0.0, 0.0), self.radius_m)
        self._placed_on: Chart | None = None
        self._windows: list[Tile | None] = []
        self._last_m: list[float] = []
        self._stride_m = 0.0
        self.mesh_levels = range(0)
        self.tiles_uploaded = self.writes = 0
        self.late = False  # Whether streaming keeps a level that is needed from being drawn.

    def update(self, chart_origin: Origin, focus: Focus, hurry: bool) -> list[Shift]:
        """Take in what the workers have finished, and return it. `hurry` lifts the budget."""
        if self._chart.origin != chart_origin:
            self._chart = Chart(chart_origin, self.radius_m)
        # A level whose tiles go by within a frame would never catch up, and only slow the frame.
        here_m = (focus.up_body * self.radius_m).tolist()
        moved_m, self._last_m = math.dist(here_m, self._last_m or here_m), here_m
        moved_m = min(moved_m, 2 * self._stride_m + 0.2)  # A jump is not a pace.
        self._stride_m = 0.0 if hurry else self._stride_m + 0.3 * (moved_m - self._stride_m)
        distance_m = max(focus.distance_m, (REACH_TILES + 1) * self._stride_m)
        # A level comes a little before it fades in, and goes well after it has faded out.
        early, late = (
            self._level_reaching(distance_m / margin, REACH_TILES * self.tile_texels)
            for margin in (1.1, 1.3)
        )
        kept = not hurry and late < self.count and self.streamer.windows[late] is not None
        finest = late if kept else early
        coarsest = self._coarsest_for(focus.altitude_m)
        levels = range(min(finest, self.root), coarsest + 1)
        budget = MAX_LEVELS * TILES**2 if hurry else _TILES_PER_FRAME
        among = None if hurry else self._staged
        shifts = self.streamer.advance(self._chart, focus.up_body, levels, budget, among)
        if hurry:
            self.streamer.start()
        self._place(focus)
        for shift in shifts:
            self._upload(shift)
        return shifts

    def stage(self) -> None:
        """Start what is missing, and send the next frame's tiles while the GPU is busy."""
        self.streamer.start()
        self._staged, words, tiles = {}, 0, 0
        for shift in self.streamer.finished:
            if tiles >= _TILES_PER_FRAME or tiles + len(shift.tiles) > TILES**2:
                break
            self._early.write(texels := shift.result(), 4 * words)
            self._staged[shift] = words
            words, tiles = words + texels.size, tiles + len(shift.tiles)

    def patch(self, shifts: list[Shift], sun_body: Array) -> Patch | None:
        """After `update`, take in the soil's changes and return them."""
        patch = self.patcher.advance(shifts, sun_body)
        if patch is not None:
            for start in range(0, len(patch.blocks), _BLOCKS_AT_ONCE):
                some = slice(start, start + _BLOCKS_AT_ONCE)
                self._write(patch.blocks[some], patch.texels[some])
            for slot, rows in patch.treads.items():
                self._treads.write(rows, 4 * TREAD_WORDS * slot)
        return patch

    def _level_reaching(self, distance_m: float, texels: float) -> int:
        return math.ceil(math.log2(max(distance_m / (texels * self.base_m), 1.0)))

    def _coarsest_for(self, altitude_m: float) -> int:
        angle_rad = min(farthest_skyline_rad(self.radius_m, min(altitude_m, 1e9)), math.pi / 2)
        reach_m = 2 * self.radius_m * math.tan(angle_rad / 2)
        return self._level_reaching(reach_m, (PATCHES // 2 - 1) * self._patch_cells)

    def _upload(self, shift: Shift) -> None:
        self.tiles_uploaded += len(shift.tiles)
        places = np.array([(*tile, shift.level, 0) for tile in shift.tiles], np.int32)
        self._write(places, shift.result(), self._staged.pop(shift, None))

    def _write(
        self, places: NDArray[np.int32], texels: NDArray[np.int32], staged_at: int | None = None
    ) -> None:
        """Upload tiles or blocks with their borders. A place is a column, a row, a level and 0."""
        count, planes, side, _ = texels.shape
        self.writes += 1
        if staged_at is None:
            self._staging.write(texels)
        self._tile_list.write(places)
        self._tile_list.bind_storage(0)
        (self._staging if staged_at is None else self._early).bind_storage(1)
        self._heights.bind_image(0)
        self._normals.bind_image(1)
        self._unpack.set_ints(0, side - 2, planes, staged_at or 0)
        self._unpack.dispatch_over((side - 2, side - 2, count))

    def _place(self, focus: Focus) -> None:
        """Move the render frame to the focus, and describe each level from there."""
        chart = self.streamer.chart
        assert chart is not None
        focus_x, focus_y = (part / self.base_m for part in chart.place_m(focus.up_body))
        x, y, height = round(focus_x), round(focus_y), round(focus.ground_m / HEIGHT_STEP_M)
        px, py = x * self.base_m / (2 * self.radius_m), y * self.base_m / (2 * self.radius_m)
        scale = 2 / (1 + px * px + py * py)
        up = (px * scale, py * scale, scale - 1)
        origin_radius_m = self.radius_m + height * HEIGHT_STEP_M
        if chart is not self._placed_on:
            self._placed_on, self.render_from_body = chart, chart.body_from_chart.T
        risen = min(max((focus.distance_m - _LIFT_FROM_M) / _LIFT_BY_M, 0.0), 1.0)
        lift_m = risen * focus.distance_m if focus.distance_m == focus.altitude_m else 0.0
        self.origin_body_m = chart.body_from_chart @ up * (origin_radius_m + lift_m)

        block, tile = self._block, self.tile_texels
        if self._windows != self.streamer.windows:
            self._windows = list(self.streamer.windows)
            block["windows"][: self.count] = [
                (window[0] * tile, window[1] * tile, 1, 0) if window else (0, 0, 0, 0)
                for window in self._windows
            ]
        mesh_texels = (PATCHES // 2 + 1) * self._patch_cells + 2
        finest, coarsest, self.lags = _describe_levels(
            x, y, self.base_m, tile, mesh_texels, block["windows"], block["levels"]
        )
        needed = self._level_reaching(focus.distance_m, (PATCHES // 2 - 1) * self._patch_cells)
        self.mesh_levels = range(max(finest, min(needed, coarsest)), coarsest + 1)
        self.late = finest > self._level_reaching(focus.distance_m, REACH_TILES * tile)
        block["origin"] = x, y, height, 0
        block["drawn"] = finest, coarsest, self.mesh_levels.start, self.root
        block["chart"] = px, py, self.radius_m, self.base_m
        block["up"] = *up, origin_radius_m
        block["focus"] = (
            (focus_x - x) * self.base_m,
            (focus_y - y) * self.base_m,
            focus.distance_m,
            focus.distance_m - lift_m,
        )
        block["centre"] = *(-(origin_radius_m + lift_m) * part for part in up), lift_m
        block.send()


@kernel
def _describe_levels(
    x: int,
    y: int,
    base_m: float,
    tile: int,
    mesh_texels: int,
    windows: NDArray[np.int32],
    levels: NDArray[np.float32],
) -> tuple[int, int, bool]:
    """Fill `levels` for an origin in texels of level 0.

    Return the finest and the coarsest to draw, and whether any of those falls short of its reach.
    """
    texels, reach_m = tile * TILES, math.inf
    finest, coarsest, lags = 1, 0, False
    for level in range(len(levels) - 1, -1, -1):
        step = 2.0**level
        at_x, at_y = x / step - windows[level, 0], y / step - windows[level, 1]
        covered = min(at_x, at_y, texels - at_x, texels - at_y) - 2
        # What is drawn is one unbroken run of levels: the coarsest that there is.
        first = finest > coarsest
        if windows[level, 2] and covered >= mesh_texels and (first or finest == level + 1):
            finest, coarsest = level, level if first else coarsest
            reach_m = min(min(covered, REACH_TILES * tile) * step * base_m, 0.7 * reach_m)
            lags |= covered < REACH_TILES * tile
        levels[level, 0], levels[level, 1] = x / step % texels + 0.5, y / step % texels + 0.5
        levels[level, 2], levels[level, 3] = 1 / (step * base_m), reach_m
    return finest, coarsest, lags
