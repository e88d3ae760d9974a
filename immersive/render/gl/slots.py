"""Binding points. Shaders see each one as a macro: TEXTURE_HEIGHTS, BLOCK_VIEWS and so on.

What has a slot stays bound to it. Image and storage slots 0 and 1 are for each pass's own use.
"""

from enum import IntEnum, auto


class TextureSlot(IntEnum):
    """Unit 0 is left to the displays and the panel."""

    HEIGHTS = auto()
    NORMALS = auto()
    DRAPE = auto()
    SKYLINE = auto()
    SUNLIT = auto()
    BOUNCE = auto()
    PATTERNS = auto()
    GRAIN = auto()
    MAPS = auto()
    PAGE_POOL = auto()
    DEPTH = auto()
    OBJECT_DEPTH = auto()
    OBJECT_ID = auto()
    RADIANCE = auto()
    PANEL = auto()
    SCREEN = auto()
    EARTH = auto()
    BLOOM = auto()
    AIR = auto()
    # These three are for each pass's own use.
    INPUT_0 = auto()
    INPUT_1 = auto()
    INPUT_2 = auto()


class ImageSlot(IntEnum):
    DEPTH = 2
    OBJECT_DEPTH = auto()
    OBJECT_ID = auto()
    OBJECT_PIXELS = auto()
    PAGE_POOL = auto()
    DRAPE = auto()


class BlockSlot(IntEnum):
    VIEWS = auto()
    CLIPMAP = auto()
    LIGHTING = auto()
    LAMPS = auto()
    OBJECTS = auto()
    SHADOWS = auto()
    OVERLAYS = auto()
    VISION = auto()
    FINISH = auto()
    LOOSE = auto()
    OPTICS = auto()
    DETECTOR = auto()
    AIR = auto()
    GLARE = auto()


class StorageSlot(IntEnum):
    VERTICES = 2
    TRIANGLES = auto()
    LODS = auto()
    MATERIALS = auto()
    INSTANCES = auto()
    QUEUES = auto()
    PAGES = auto()
    STARS = auto()
    TREADS = auto()
    LOOSE = auto()


def slot_macros() -> dict[str, int]:
    return {
        f"{kind.__name__.removesuffix('Slot').upper()}_{slot.name}": slot.value
        for kind in (TextureSlot, ImageSlot, BlockSlot, StorageSlot)
        for slot in kind
    }
