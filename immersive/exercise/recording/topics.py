"""A recording's topics, and what those in JSON hold."""

import msgspec

from immersive.exercise.notes import Note

VERSION, PROFILE = 1, "immersive"
ABOUT, FRAMES, LOOSE, CHANGES, KEYFRAMES = "/about", "/frames", "/loose", "/changes", "/keyframes"
EVENTS, CREW, FORCES, PHOTOGRAPHS = "/events", "/crew", "/forces", "/photographs"
# What changes seldom, by name. A keyframe holds all of it, and a change what is new.
Kept = dict[str, bytes]
CHUNK_S = 0.4


class Fix(msgspec.Struct, frozen=True):
    """One role, about once a second."""

    elapsed_s: float
    role: str
    name: str
    lat_deg: float
    lon_deg: float
    lit: bool
    contact: bool
    oxygen_kg: float
    battery_wh: float
    walk_back_s: float


class Force(msgspec.Struct, frozen=True):
    """One of a dig's samples, in its work frame."""

    force_n: tuple[float, float, float]
    felt_n: tuple[float, float, float]
    tool_m: tuple[float, float, float]
    carried_kg: float
    delivered_kg: float
    has_signal: bool


class Photograph(msgspec.Struct, frozen=True):
    elapsed_s: float
    role: str
    caption: str
    jpeg: bytes


IN_JSON: dict[str, type] = {EVENTS: Note, CREW: Fix, FORCES: Force, PHOTOGRAPHS: Photograph}
TOPICS = (ABOUT, FRAMES, LOOSE, CHANGES, KEYFRAMES, *IN_JSON)
