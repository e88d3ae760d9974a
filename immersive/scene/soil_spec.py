"""A scene file's [soil] table."""

import msgspec


class SoilSpec(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """`file` holds what was done to the ground before. The others say who leaves marks now."""

    file: str | None = None
    prints: bool = True
    tracks: bool = True
