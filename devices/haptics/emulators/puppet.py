"""The strings by which a script in one process leads an emulator's hand in another."""

import struct

from devices.haptics.shared import Record, mapped, new_block, unlink_block
from devices.haptics.vectors import UNTURNED, ZERO, Turn, Vec3

_WISH = struct.Struct("<3d4d?")
_SIZE = 128


class Puppet:
    """Positions are the handle's, from where it began: x right, y forward, z up."""

    def __init__(self, name: str = "") -> None:
        self.name = name or new_block("puppet", _SIZE)
        self._record = Record(mapped(self.name, _SIZE), 0, _WISH)

    def lead(self, position_m: Vec3, orientation: Turn, holds: bool) -> None:
        """Say where the hand wants to be, and whether it holds the dead-man button."""
        self._record.write(*position_m, *orientation, holds)

    def wish(self) -> tuple[Vec3, Turn, bool]:
        row = self._record.read()
        return (ZERO, UNTURNED, False) if row is None else (row[:3], row[3:7], row[7])

    def unlink(self) -> None:
        unlink_block(self.name)
