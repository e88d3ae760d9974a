"""Instances on the GPU, in groups that are replaced whole."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.vectors import Array
from immersive.render.gl.resources import Buffer, Resources, Rows, UniformBlock
from immersive.render.gl.slots import BlockSlot, StorageSlot
from immersive.render.objects.layout import INSTANCE, MAX_GROUPS


@dataclass(frozen=True)
class Group:
    """Instances near an anchor. Those from `first_new` on have not been there until now."""

    rows: NDArray[Any]
    anchor_body_m: Array
    first_new: int = 0


EMPTY = Group(np.zeros(0, INSTANCE), np.zeros(3))


class Instances:
    def __init__(self, owner: Resources) -> None:
        self._owner = owner.child()
        self._groups = [EMPTY] * MAX_GROUPS
        self._room = [0] * MAX_GROUPS
        self._anchors_body_m = np.zeros((MAX_GROUPS, 3))
        self._buffer = Buffer(self._owner, INSTANCE.itemsize, StorageSlot.INSTANCES)
        self._block = UniformBlock(
            owner,
            BlockSlot.OBJECTS,
            render_from_body=Rows(3),
            anchors=Rows(MAX_GROUPS),
            groups=Rows(MAX_GROUPS, integer=True),
        )
        self.total = 0
        self.new = 0  # Since `settled`.
        self.writes = [0] * MAX_GROUPS
        self.buffers = 0  # How many have been made. Each loses what shaders wrote in the last.

    def count(self, index: int) -> int:
        return len(self._groups[index].rows)

    def replace(self, index: int, group: Group) -> None:
        """Each row's `group` must be `index`."""
        self._groups[index], count = group, len(group.rows)
        if count > self._room[index]:
            self.make_room(index, 3 * count + 1024)
        else:
            self._write(index)
        self.recount(index, count, group.anchor_body_m, group.first_new)

    def make_room(self, index: int, rows: int) -> None:
        self._room[index] = rows
        self._block["groups"][:, 0] = np.cumsum(self._room) - self._room
        self._owner.close()
        size = sum(self._room) * INSTANCE.itemsize
        self._buffer = Buffer(self._owner, size, StorageSlot.INSTANCES)
        self.buffers += 1
        for other in range(MAX_GROUPS):
            self._write(other)

    def recount(self, index: int, count: int, anchor_body_m: Array, first_new: int = 0) -> None:
        """Describe a group whose rows are in place, or which a shader will write."""
        spans = self._block["groups"]
        # If the last group's news have not been acted on, nobody knows which rows they are now.
        old_count, old_first_new = spans[index, 1:3].tolist()
        first_new = 0 if old_first_new < old_count else first_new
        spans[index, 1:3] = count, first_new
        self._anchors_body_m[index] = anchor_body_m
        self.total += count - old_count
        self.new += count - first_new - (old_count - old_first_new)

    def settled(self) -> None:
        """Say that the shadows have taken note of all that is new."""
        if self.new:
            self._block["groups"][:, 2], self.new = self._block["groups"][:, 1], 0

    def send(self, render_from_body: Array, origin_body_m: Array) -> None:
        self._block["render_from_body"][:, :3] = render_from_body.T
        self._block["anchors"][:, :3] = (self._anchors_body_m - origin_body_m) @ render_from_body.T
        self._block.send()

    def _write(self, index: int) -> None:
        self.writes[index] += 1
        if len(rows := self._groups[index].rows):
            self._buffer.write(rows, int(self._block["groups"][index, 0]) * INSTANCE.itemsize)
