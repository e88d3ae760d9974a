"""Reading what another machine has sent."""

from typing import TypeVar

import msgspec

from immersive.errors import ImmersiveError

_Message = TypeVar("_Message")


def decoded(blob: bytes, kind: type[_Message]) -> _Message:
    try:
        return msgspec.msgpack.decode(blob, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise ImmersiveError(f"A message from the cluster makes no sense: {error}.") from error
