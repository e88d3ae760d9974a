"""Terrain shadow: for each clipmap texel, the skyline on the Sun's bearing."""

import math

import numpy as np
from OpenGL import GL

from immersive.render.bounce import Bounce
from immersive.render.clipmap import Clipmap
from immersive.render.gl.program import Macros, Program
from immersive.render.gl.resources import Buffer, Resources, Texture
from immersive.render.gl.slots import TextureSlot
from immersive.render.gl.timing import PassTimer
from immersive.render.quality import Quality
from immersive.render.soil_patches import MOST_TRACED, Patch
from immersive.render.streaming import TILES, Shift, Tile, tiles_of
from immersive.render.target import Target, TargetProgram
from immersive.render.texels import BLOCK_TEXELS
from immersive.scene.lighting import Lighting
from immersive.terrain.horizon import farthest_skyline_rad

# The light's direction snaps to a lattice this fine (0.014°), about 100 s of the Sun's motion.
_DIRECTION_STEPS = 4096
_EARTH_STEPS = 256
# A level looks this many levels finer for what blocks the light.
_FINER_LEVELS = 3
_PATIENCE_FRAMES = 3
# The Sun jumps if it moves 1° at once, after this many frames in which it never moved 0.25°.
_JUMP_STEPS, _CALM_STEPS, _CALM_FRAMES = 72, 18, 30
_SWEEP_STEPS, _LEAST_SWEPT, _MOST_SEEN = 8, 16, 65535
_BLOCK_GROUPS = np.full(2, BLOCK_TEXELS // 8, np.uint32)


class Skyline:
    """New tiles are traced at once. Stale ones are refreshed, coarse to fine, within a budget.

    When the Sun jumps, one long frame traces them all: a sweep would show false shadows, and
    different ones on each screen of a wall. The light probes depend on the skylines, and are
    refreshed with them.

    Round changed soil, blocks are traced at once. The tiles that its longer shadows may reach
    follow, a level at a time, in frames that have nothing else to trace.
    """

    def __init__(
        self, owner: Resources, clipmap: Clipmap, quality: Quality, macros: Macros
    ) -> None:
        self._clipmap, self._budget = clipmap, quality.skyline_tiles
        self._texture = Texture(
            owner,
            GL.GL_RGBA16,
            clipmap.size,
            slot=TextureSlot.SKYLINE,
            linear=True,
            repeat=(True, True),
        )
        self._tile_list = Buffer(owner, MOST_TRACED * 16)
        self._bounce = Bounce(owner, clipmap, macros)
        self._trace = Program(
            owner, "skyline.comp.glsl", macros={**macros, "FINER_LEVELS": _FINER_LEVELS}
        )
        self._farthest_m = clipmap.radius_m * farthest_skyline_rad(clipmap.radius_m)
        self._waited, self._urgent = 0, False
        self._calm_frames, self._jumped = _CALM_FRAMES, False
        self._directions: list[int] = []
        self._lighting: Lighting | None = None
        self._windows: list[Tile | None] = [None] * clipmap.count
        self._stale_from = -1  # This level and all finer ones await the next sweep.
        self._sweep_level, self._sweep_done = -1, 0
        self._patched_from = -1  # As `_stale_from`, but only a finished picture needs it.
        self._shaded: dict[int, set[Tile]] = {}
        self._mending, self._has_room = 0, False
        # For `keep_up`: what moves have made stale, and how far the Sun has gone since it last ran.
        self._moved_from, self._drift_steps = -1, math.inf
        self._lags, self._owes_seen, self._owed = False, False, 0.0
        self._lazily = False
        blocks = (clipmap.size[0] // BLOCK_TEXELS) ** 2 * clipmap.count
        self._seen, self._seen_blocks = (
            Buffer(owner, 16 + 4 * blocks),
            Buffer(owner, 16 * _MOST_SEEN),
        )
        self._find_seen = TargetProgram(
            owner, "skyline_seen.comp.glsl", {**macros, "MOST_SEEN": f"{_MOST_SEEN}u"}
        )

    def update(self, lighting: Lighting, shifts: list[Shift], settling: bool) -> None:
        """While `settling`, only take note of what changed: `finish` will trace it."""
        clipmap, windows = self._clipmap, self._clipmap.streamer.windows
        if shifts or lighting is not self._lighting:
            self._aim(lighting)
        if shifts or windows != self._windows:
            moved = [n for n, window in enumerate(windows) if window != self._windows[n]]
            coarsest = max(moved + [shift.level for shift in shifts]) + _FINER_LEVELS
            self._stale_from = min(max(self._stale_from, coarsest), clipmap.count - 1)
            self._moved_from = min(max(self._moved_from, coarsest), clipmap.count - 1)
            self._windows = list(windows)
        if settling:
            return
        self.gather_lazily(False)
        self._calm_frames += 1
        if self._jumped:
            self.finish()
            return
        for shift in shifts:
            self._run(shift.level, shift.tiles)
            self._bounce.gather(shift.level, len(shift.tiles))
        # New tiles go first, and what a mere move has made stale can wait longer than the Sun's.
        self._waited += 1
        if self._waited > (_PATIENCE_FRAMES if shifts or not self._urgent else 0):
            self._waited = 0
            self._sweep(self._budget)
        self._has_room = not shifts and self._waited % 2 == 1

    def gather_lazily(self, lazily: bool) -> None:
        """Gather bounce light only where a picture shows it, at a fraction of the cost.

        That takes a pass for each picture, so live frames gather it all instead.
        """
        if self._lazily and not lazily:
            self._stale_from, self._urgent = self._clipmap.count - 1, True
        self._lazily = lazily

    def forget(self) -> None:
        """Have the next `finish` trace every tile."""
        self._stale_from, self._drift_steps = self._clipmap.count - 1, math.inf

    def note(self, patch: Patch | None) -> None:
        """Remember what changed soil has made stale."""
        if patch is not None and patch.shaded:
            coarsest = min(max(patch.shaded) + _FINER_LEVELS, self._clipmap.count - 1)
            self._patched_from = max(self._patched_from, coarsest)
            for level, tiles in patch.shaded.items():
                self._shaded.setdefault(level, set()).update(tiles)

    def mend(self, patch: Patch | None) -> None:
        """Trace round a patch, and some of what has been noted if this frame has room."""
        if patch is not None and len(patch.traced):
            self._tile_list.write(patch.traced)
            self._tile_list.bind_storage(0)
            self._dispatch(-1, BLOCK_TEXELS, len(patch.traced))
        if self._shaded and self._has_room:
            self._mend_level()

    def finish(self, bounce: bool = True) -> None:
        """Bring every tile up to date, so that the picture does not depend on the route.

        Without `bounce`, that light is left for later frames to gather.
        """
        self._sweep_level = max(self._sweep_level, self._stale_from, self._patched_from)
        self._sweep_done, self._stale_from, self._patched_from, self._jumped = 0, -1, -1, False
        self._shaded.clear()
        self._moved_from, self._drift_steps, self._lags = -1, 0.0, False
        self._sweep(self._clipmap.count * TILES**2, bounce)
        if not bounce:
            self._stale_from, self._urgent = self._clipmap.count - 1, True

    def keep_up(self) -> None:
        """Do as `finish`, but leave the work that a slow Sun makes to `catch_up`.

        All is traced once for each 0.1° of its motion. Meanwhile `trace_seen` keeps what the views
        see up to date, and only the bounce light lags.
        """
        if self._drift_steps >= _SWEEP_STEPS:
            self.finish()
        for level in range(max(self._moved_from, self._patched_from), -1, -1):
            if window := self._windows[level]:
                self._run(level, tiles_of(window))
                self._gather_level(level)
        self._moved_from = self._patched_from = -1
        self._owes_seen = self._lags

    def catch_up(self) -> None:
        """Do the share of that work that this frame owes. Only later frames need it."""
        if self._lags:
            held = sum(window is not None for window in self._windows) * TILES**2
            # Whole levels cost the fewest calls.
            self._owed += max(held * self._drift_steps / _SWEEP_STEPS, _LEAST_SWEPT)
            levels, self._owed = divmod(self._owed, TILES**2)
            if levels:
                self._sweep(int(levels) * TILES**2)
                self._lags = max(self._sweep_level, self._stale_from) >= 0
        else:
            self._stale_from = -1
        self._drift_steps = 0.0

    def trace_seen(self, target: Target, timer: PassTimer) -> None:
        """Do what has been put off, for the ground that a target's depths show."""
        if self._owes_seen:
            self._trace_blocks_seen(target)
            timer.mark("skylines in view")
        if self._lazily:
            self._bounce.gather_seen(target)
            timer.mark("bounce in view")
            GL.glFlush()

    def _trace_blocks_seen(self, target: Target) -> None:
        """They go to where their parents last saw the skyline, which a slow Sun hardly moves."""
        self._owes_seen = False
        self._seen.clear()
        self._seen.write(_BLOCK_GROUPS)
        self._seen_blocks.bind_storage(0)
        self._seen.bind_storage(1)
        self._find_seen.run(target)
        self._texture.bind_image(0)
        self._trace.set_ints(0, -1, True)
        self._trace.dispatch_from(self._seen, 0)

    def _aim(self, lighting: Lighting) -> None:
        self._lighting, render_from_body = lighting, self._clipmap.render_from_body
        towards = (render_from_body @ lighting.sun.toward_body * _DIRECTION_STEPS).tolist()
        if lighting.earth is not None:
            towards += (lighting.earth.toward_body * _EARTH_STEPS).tolist()
        directions = [round(part) for part in towards]
        if directions != self._directions:
            moved = math.dist(directions[:3], (self._directions or directions)[:3])
            self._drift_steps, self._lags = self._drift_steps + moved, True
            self._jumped = moved > _JUMP_STEPS and self._calm_frames >= _CALM_FRAMES
            if moved > _CALM_STEPS:
                self._calm_frames = 0
            self._directions, self._stale_from = directions, self._clipmap.count - 1
            self._urgent = True
            x, y, z = directions[:3]
            self._trace.set_floats(1, x, y, z, self._farthest_m)

    def _sweep(self, budget: int, bounce: bool = True) -> None:
        if self._sweep_level < 0:
            self._sweep_level, self._stale_from = self._stale_from, -1
            self._urgent &= self._sweep_level == self._clipmap.count - 1
            self._shaded = {n: tiles for n, tiles in self._shaded.items() if n > self._sweep_level}
        while budget > 0 and self._sweep_level >= 0:
            window = self._windows[self._sweep_level]
            tiles = tiles_of(window)[self._sweep_done :][:budget] if window else []
            if tiles:
                self._run(self._sweep_level, tiles)
            budget -= len(tiles)
            self._sweep_done += len(tiles)
            if bounce and window and self._sweep_done == TILES**2:
                if len(tiles) < TILES**2:
                    self._list(tiles_of(window))
                self._gather_level(self._sweep_level)
            if not tiles or self._sweep_done == TILES**2:
                self._sweep_level, self._sweep_done = self._sweep_level - 1, 0

    def _gather_level(self, level: int) -> None:
        if self._lazily:
            self._bounce.put_off(level)
        else:
            self._bounce.gather(level, TILES**2)

    def _mend_level(self) -> None:
        """Refresh the next finer level that changed soil has shaded, and then start at the top."""
        finer = [level for level in self._shaded if level < self._mending]
        self._mending = level = max(finer or self._shaded)
        window, tiles = self._windows[level], self._shaded.pop(level)
        held = sorted(tiles.intersection(tiles_of(window))) if window else []
        if len(held) > self._budget:
            self._shaded[level], held = set(held[self._budget :]), held[: self._budget]
            self._mending += 1
        if held:
            self._run(level, held)
            self._bounce.gather(level, len(held))

    def _list(self, tiles: list[Tile]) -> None:
        self._tile_list.write(np.array(tiles, np.int32))
        self._tile_list.bind_storage(0)

    def _run(self, level: int, tiles: list[Tile]) -> None:
        self._list(tiles)
        self._dispatch(level, self._clipmap.tile_texels, len(tiles))
        self._bounce.find_sources(level, len(tiles))

    def _dispatch(self, level: int, side: int, count: int) -> None:
        self._texture.bind_image(0)
        self._trace.set_ints(0, level)
        self._trace.dispatch_over((side, side, count))
