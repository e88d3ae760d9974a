"""A scene file's [soil] table."""

from typing import Annotated

import msgspec


class SoilSpec(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """`file` holds what was done to the ground before. The others say who leaves marks now."""

    file: Annotated[str, msgspec.Meta(min_length=1)] | None = None
    prints: bool = True
    tracks: bool = True
