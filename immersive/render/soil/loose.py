"""Loose soil as instances, whose rows and vertices a shader writes from the solver's particles."""

import numpy as np

from immersive.geometry.plot import Plot
from immersive.render.basis import Basis
from immersive.render.gl.program import Macros, Program
from immersive.render.gl.resources import Buffer, Resources, Rows, UniformBlock
from immersive.render.gl.slots import BlockSlot, StorageSlot
from immersive.render.gl.timing import PassTimer
from immersive.render.objects.layout import SOIL_GROUP
from immersive.render.objects.objects import Objects
from immersive.render.raster import Queue
from immersive.render.soil.grain_mesh import (
    GRAIN_MESH_MACROS,
    GRAIN_VERTICES,
    ball_corners,
    grain_levels,
)
from immersive.render.soil.sheets import MAX_SHEETS, sheets_of
from immersive.render.target import Target, TargetProgram
from immersive.scene.loose_soil import GRAIN, MAX_GRAINS, MAX_PUFFS, PUFF, LooseSoil
from immersive.scene.props import Prop
from immersive.terrain.soil_marks import LOOSE_BRIGHTNESS

_CELLS_ACROSS = 32
_PICTURES = (1 << 32) // MAX_GRAINS
_ALOFT_AT = MAX_PUFFS * PUFF.itemsize
_GRAINS_AT = _ALOFT_AT + 4 * MAX_GRAINS
_NONE_ALOFT = np.zeros(MAX_GRAINS, np.float32)
MAX_MOTES = 64  # For each source of dust.
LOOSE_MACROS = {
    **GRAIN_MESH_MACROS,
    "MAX_GRAINS": MAX_GRAINS,
    "MAX_PUFFS": MAX_PUFFS,
    "MAX_SHEETS": MAX_SHEETS,
    "MAX_MOTES": MAX_MOTES,
    "LOOSE_CELLS": _CELLS_ACROSS,
    "LOOSE_BRIGHTNESS": 1 + LOOSE_BRIGHTNESS,
}


class Loose:
    """Each particle is two instances: where it is, and where its shadow was."""

    def __init__(
        self, owner: Resources, basis: Basis, objects: Objects, macros: Macros, motes: int
    ) -> None:
        self._basis, self._objects, self._all_motes = basis, objects, motes
        self._list = Program(owner, "loose_cells.comp.glsl", macros=macros)
        self._shape = Program(owner, "loose_shape.comp.glsl", macros=macros)
        self._shade = TargetProgram(owner, "loose_shade.comp.glsl", macros)
        self._particles = Buffer(owner, _GRAINS_AT + MAX_GRAINS * GRAIN.itemsize, StorageSlot.LOOSE)
        self._no_cells = np.zeros(_CELLS_ACROSS**3 + MAX_GRAINS, np.uint32)
        self._corners = ball_corners()
        self._cells = Buffer(owner, np.append(self._corners.view(np.uint32), self._no_cells))
        self._block = UniformBlock(
            owner,
            BlockSlot.LOOSE,
            render_from_plot=Rows(3),
            body_from_plot=Rows(3),
            counts=Rows(integer=True),
            meshes=Rows(integer=True),
            settings=Rows(),
            sheets=Rows(3 * MAX_SHEETS),
        )
        self._lod = 0
        self._soil: LooseSoil | None = None
        self._plot: Plot | None = None
        self._body_from_plot = np.eye(4)
        self._holders: tuple[Prop, ...] = ()
        self._buffers = 0, 0
        self._picture = self._shaped = self._listed = self._puffs = self._sheets = self._motes = 0
        self._stale = False
        self.count = 0
        self.dust_sources = 0

    def prepare(self, target: Target) -> None:
        self._shade.compiled(target)

    def make_room(self) -> None:
        if not self._lod:
            meshes = self._objects.meshes
            self._lod = meshes.lod_of_pattern(grain_levels())
            meshes.keep_spare_vertices(MAX_GRAINS * GRAIN_VERTICES)
            self._objects.instances.make_room(SOIL_GROUP, 2 * MAX_GRAINS)

    def forget(self) -> None:
        """Have the soil shaped again: the ground under it may have changed."""
        self._stale = True

    def update(self, soil: LooseSoil | None, holders: tuple[Prop, ...], least: int) -> None:
        """Take the soil, and the tools and bins that may hold it. List at `least` so many rows."""
        if soil is not self._soil:
            self._take(soil)
        if soil is not None and (self._stale or holders != self._holders):
            end = 0
            for prop in holders:
                rows = sheets_of(prop, soil.plot)[: 3 * MAX_SHEETS - end]
                self._block["sheets"][end : end + len(rows)] = rows
                end += len(rows)
            self._holders, self._sheets, self._stale = holders, end // 3, True
        # Dust alone needs one row, so that there are shadow maps to read.
        listed = max(self.count, self._shaped, min(self._puffs, 1), least)
        if self._stale or listed != self._listed:
            self._listed, self._stale = listed, True
            self._objects.instances.recount(SOIL_GROUP, 2 * listed, self._body_from_plot[:3, 3])

    def shape(self, timer: PassTimer) -> None:
        """Write the instances, if they have changed, after `Objects.place`."""
        if not self._listed:
            self._stale = False
            return
        meshes, block, basis = self._objects.meshes, self._block, self._basis
        buffers = meshes.uploads, self._objects.instances.buffers
        if buffers != self._buffers:
            self._buffers, self._shaped, self._stale = buffers, 0, True
            self._objects.pages.forget()
        if self._stale:
            self._picture = self._picture % (_PICTURES - 1) + 1
            if self._picture == 1:
                self._cells.write(self._no_cells, self._corners.nbytes)
        pose, rows = self._body_from_plot[:3], block["render_from_plot"]
        rows[:, :3] = basis.render_from_body @ pose[:, :3]
        rows[:, 3] = basis.render_from_body @ (pose[:, 3] - basis.origin_body_m)
        block["counts"] = self.count, self._puffs, self._sheets, self._picture
        block["meshes"] = meshes.first_spare_vertex, self._lod, self._motes, 0
        block.send()
        if not self._stale:
            return
        timer.mark("objects")  # Their upload, and any wait for Python.
        self._cells.bind_storage(0)
        self._list.dispatch(self.count // 64 + 1)
        self._shape.set_ints(0, self._shaped)
        self._shape.dispatch(self._listed)
        self._shaped, self._stale = self.count, False
        timer.mark("soil shaping")

    def shade(self, target: Target) -> None:
        target.radiance.bind_image(0)
        self._objects.queues.work_off(Queue.PIXELS, self._shade.compiled(target))

    def _take(self, soil: LooseSoil | None) -> None:
        self._soil, self._stale = soil, True
        self.count = self.dust_sources = self._puffs = self._motes = 0
        if soil is None:
            return
        self.make_room()
        if soil.plot != self._plot:
            self._plot, self._body_from_plot = soil.plot, soil.plot.body_from_plot
            self._block["body_from_plot"][:, :3] = self._body_from_plot[:3, :3]
            self._objects.pages.forget()
        grains, puffs = soil.grains[:MAX_GRAINS], soil.puffs[:MAX_PUFFS]
        self.count, self._puffs = len(grains), len(puffs)
        aloft_s = (soil.aloft_s if len(soil.aloft_s) else _NONE_ALOFT)[: self.count]
        for rows, at in (puffs, 0), (aloft_s, _ALOFT_AT), (grains, _GRAINS_AT):
            if len(rows):
                self._particles.write(np.ascontiguousarray(rows), at)
        falling = int(np.count_nonzero(aloft_s))
        self.dust_sources = self._puffs + (self.count if falling else 0)
        self._motes = min(-(-self._all_motes // max(self._puffs + falling, 1)), MAX_MOTES)
        mean_m = grains["radius_m"].sum().item() / self.count if self.count else 0.005
        self._block["settings"] = mean_m, soil.gravity_m_s2, 0, 0
