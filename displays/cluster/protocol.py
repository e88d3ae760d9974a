"""What crosses the network: one ZeroMQ frame a message, a header and then a msgpack array."""

from typing import Annotated

import msgspec

VERSION = 1
# Every version begins with these letters and its number, so that any two can tell they differ.
_MAGIC = b"IMW"
_HEADER = _MAGIC + bytes([VERSION])

MAX_NODES = 256
MAX_NAME_CHARS = 255
MAX_NOTE_CHARS = 1000
MAX_REPORT_BYTES = 4 << 10
MAX_TICK_BYTES = 1 << 20
MAX_KEPT_BYTES = 16 << 20
MAX_KEPT_NAMES = 64
MAX_ASK_BYTES = 16 << 20
# Bulk goes in pieces, a few at a time, so that neither ticks nor heartbeats queue long behind it.
PIECE_BYTES = 64 << 10
PIECES_IN_FLIGHT = 8
MAX_TO_HUB_BYTES = 8 << 10
MAX_TO_NODE_BYTES = MAX_TICK_BYTES + 1024
MAX_POST_BYTES = 4 << 20
# A party's links may be far worse than a wall's, and nobody waits for them.
PARTY_SILENCE_MS = 6000

Name = Annotated[str, msgspec.Meta(max_length=MAX_NAME_CHARS)]
Count = Annotated[int, msgspec.Meta(ge=0, le=1 << 62)]


class Message(msgspec.Struct, frozen=True, array_like=True, tag=True, gc=False):
    """The array's first item is the class's name."""


class Hello(Message, frozen=True):
    """A node's first message. One that was never welcomed anywhere takes its name from another."""

    name: Name
    instance: Annotated[bytes, msgspec.Meta(max_length=16)]
    is_new: bool


class Loading(Message, frozen=True):
    """The node wants no ticks. If it was getting them it `leaves`, and is answered with Left."""

    note: Annotated[str, msgspec.Meta(max_length=MAX_NOTE_CHARS)]
    leaves: bool


class Ready(Message, frozen=True):
    """The node wants a tick. Inside the barrier, they go on coming unasked."""


class Drawn(Message, frozen=True):
    """Number 0 carries only the report."""

    number: Count
    draw_us: Count
    report: Annotated[bytes, msgspec.Meta(max_length=MAX_REPORT_BYTES)]


class Got(Message, frozen=True):
    """The node has read a Piece."""


class Ask(Message, frozen=True):
    ticket: Count
    digest: Name
    offset: Count
    length: Annotated[int, msgspec.Meta(ge=0, le=PIECE_BYTES)]


class Welcome(Message, frozen=True):
    """The node has its name."""


class Refused(Message, frozen=True):
    reason: str


class Piece(Message, frozen=True):
    """Part of a kept blob. One blob's pieces come in order, with no other's between them."""

    name: Name
    size: Annotated[int, msgspec.Meta(ge=0, le=MAX_KEPT_BYTES)]
    data: bytes


class Draw(Message, frozen=True):
    """A tick. If it is `locked`, a Swap will follow."""

    number: Count
    locked: bool
    payload: bytes


class Swap(Message, frozen=True):
    """Show that frame. If not `locked`, the wall has gone on without this node."""

    number: Count
    locked: bool


class Left(Message, frozen=True):
    """Every tick before this was sent before the hub knew that the node was loading."""


class Chunk(Message, frozen=True):
    """The answer to an Ask."""

    ticket: Count
    data: bytes
    error: str = ""


class Dismiss(Message, frozen=True):
    """The show is over."""


class Post(Message, frozen=True):
    """Between a party's host and a guest, either way. The host answers a `heavy` one with Got."""

    topic: Name
    payload: bytes
    heavy: bool = False


ToHub = Hello | Loading | Ready | Drawn | Got | Ask | Post
ToNode = Welcome | Refused | Piece | Draw | Swap | Left | Chunk | Dismiss | Post | Got
_to_hub = msgspec.msgpack.Decoder(ToHub)
_to_node = msgspec.msgpack.Decoder(ToNode)
_MALFORMED = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


def encode(message: Message) -> bytes:
    return _HEADER + msgspec.msgpack.encode(message)


def decode_to_hub(raw: bytes) -> ToHub | None:
    """Return None for anything but a well-formed message of this version."""
    try:
        return _to_hub.decode(raw[len(_HEADER) :]) if raw.startswith(_HEADER) else None
    except _MALFORMED:
        return None


def decode_to_node(raw: bytes) -> ToNode | None:
    """Return None for anything but a well-formed message of this version."""
    try:
        return _to_node.decode(raw[len(_HEADER) :]) if raw.startswith(_HEADER) else None
    except _MALFORMED:
        return None


def other_version(raw: bytes) -> int | None:
    """Return the version of a message in this protocol, if it is not ours."""
    if len(raw) >= len(_HEADER) and raw.startswith(_MAGIC) and not raw.startswith(_HEADER):
        return raw[len(_MAGIC)]
    return None
