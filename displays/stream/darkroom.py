"""A helper that turns pictures into JPEG. Each goes back to the address that it came from."""

import io
from typing import TYPE_CHECKING

from displays.stream.sidecar import Parent

if TYPE_CHECKING:
    from av import VideoFrame


def video_frame(planes: bytes, width_px: int) -> "VideoFrame":
    """`planes` are Y, and then U and V at half the size, in BT.601's limited range."""
    import numpy as np
    from av import VideoFrame

    return VideoFrame.from_ndarray(np.frombuffer(planes, np.uint8).reshape(-1, width_px), "yuv420p")


def jpeg_of(frame: "VideoFrame") -> bytes:
    frame.to_image().save(out := io.BytesIO(), "JPEG", quality=85)
    return out.getvalue()


if __name__ == "__main__":
    parent = Parent()
    for address, planes in parent:
        parent.send(address, jpeg_of(video_frame(planes, int(address.rpartition("\t")[2]))))
