"""The runtime's images for both eyes, and the projection layer that shows them."""

import contextlib
import ctypes as ct
import math
import os
from collections.abc import Sequence

import xr
from OpenGL import GL
from xr import raw_functions as raw

from displays.errors import DisplayError
from displays.frame import Picture
from displays.headset.calls import Calls, check
from displays.transfer import (
    COLOR_FORMATS,
    DEPTH_FORMATS,
    Transfer,
    clear_gl_errors,
    depth_size_px,
)

_Usage = xr.SwapchainUsageFlags


class _Swapchain:
    """One swapchain, for the eyes from `first_eye` on."""

    def __init__(
        self,
        session: xr.Session,
        image_format: int,
        size_px: tuple[int, int],
        first_eye: int,
        layers: int,
    ) -> None:
        is_depth = image_format in DEPTH_FORMATS
        target = _Usage.DEPTH_STENCIL_ATTACHMENT_BIT if is_depth else _Usage.COLOR_ATTACHMENT_BIT
        description = xr.SwapchainCreateInfo(
            usage_flags=target | _Usage.TRANSFER_DST_BIT | _Usage.SAMPLED_BIT,
            format=image_format,
            sample_count=1,
            width=size_px[0],
            height=size_px[1],
            face_count=1,
            array_size=layers,
            mip_count=1,
        )
        clear_gl_errors()
        self._handle = xr.create_swapchain(session, description)
        images = xr.enumerate_swapchain_images(self._handle, xr.SwapchainImageOpenGLKHR)
        self._textures = [image.image for image in images]
        self._first_eye = first_eye
        # Under OpenGL, usage flags limit nothing. Monado refuses the one for stores to sRGB.
        self._transfer = Transfer(image_format, layers, size_px, storable=_way() == "auto")
        self._index = ct.c_uint32()
        self._acquire = xr.SwapchainImageAcquireInfo()
        self._wait = xr.SwapchainImageWaitInfo(xr.INFINITE_DURATION)
        self._release = xr.SwapchainImageReleaseInfo()
        whole = xr.Rect2Di(xr.Offset2Di(0, 0), xr.Extent2Di(*size_px))
        self.sub_images = [xr.SwapchainSubImage(self._handle, whole, i) for i in range(layers)]

    def fill(self, picture: Picture, calls: Calls) -> None:
        # SteamVR fails if a GL error is pending, even one that its own xrEndFrame left.
        clear_gl_errors()
        calls.with_gl(raw.xrAcquireSwapchainImage, self._handle, self._acquire, self._index)
        check(raw.xrWaitSwapchainImage(self._handle, self._wait))
        calls.reclaim_context()
        self._transfer.copy(picture, self._first_eye, self._textures[self._index.value])
        calls.with_gl(raw.xrReleaseSwapchainImage, self._handle, self._release)

    def close(self, calls: Calls) -> None:
        self._transfer.close()
        GL.glFinish()  # OpenXR forbids destroying images that commands still refer to.
        with contextlib.suppress(xr.XrException):
            calls.with_gl(raw.xrDestroySwapchain, self._handle)


class ProjectionLayer:
    """Colour for two eyes, with depth if `with_depth` and the runtime has a format for it."""

    def __init__(
        self,
        session: xr.Session,
        space: xr.Space,
        size_px: tuple[int, int],
        with_depth: bool,
        calls: Calls,
    ) -> None:
        self._session, self._calls = session, calls
        offered = list(xr.enumerate_swapchain_formats(session))
        self._color_formats = [f for f in COLOR_FORMATS if f in offered]
        self._depth_formats = [f for f in DEPTH_FORMATS if f in offered and with_depth]
        if not self._color_formats:
            raise DisplayError(
                "The OpenXR runtime offers no usable colour format "
                f"({', '.join(map(hex, offered))}). Update it, or make another runtime active."
            )
        self._layer_counts = (1,) if _way() == "per-eye" else (2, 1)
        self._swapchains: list[_Swapchain] = []
        self._views = (xr.CompositionLayerProjectionView * 2)(
            xr.CompositionLayerProjectionView(), xr.CompositionLayerProjectionView()
        )
        # A picture's depth is reversed: 0 lies at infinity and 1 on the near plane.
        self._depths = [
            xr.CompositionLayerDepthInfoKHR(min_depth=0.0, max_depth=1.0, near_z=math.inf)
            for _ in self._views
        ]
        self.header = xr.CompositionLayerProjection(space=space, views=self._views)
        self._resize(size_px)

    def fill(self, picture: Picture, views: Sequence[xr.View]) -> None:
        """Copy in a picture that was drawn from `views`."""
        if picture.layers != 2:
            raise ValueError(f"A headset takes a picture of two layers, not {picture.layers}.")
        if picture.size_px != self._size_px:
            self._resize(picture.size_px)
        for swapchain in self._swapchains:
            swapchain.fill(picture, self._calls)
        for shown, drawn, depth in zip(self._views, views, self._depths, strict=True):
            shown.pose, shown.fov = drawn.pose, drawn.fov
            depth.far_z = picture.near_m

    def close(self) -> None:
        while self._swapchains:
            self._swapchains.pop().close(self._calls)

    def _resize(self, size_px: tuple[int, int]) -> None:
        self.close()
        self._size_px = size_px
        colors = self._create(self._color_formats, size_px, required=True)
        depth_px = depth_size_px(size_px)
        depths = self._create(self._depth_formats, depth_px, required=False) if depth_px else []
        for eye, view in enumerate(self._views):
            view.sub_image = colors[eye]
            view.next = None
            if depths:
                self._depths[eye].sub_image = depths[eye]
                view.next = ct.c_void_p(ct.addressof(self._depths[eye]))

    def _create(
        self, formats: list[int], size_px: tuple[int, int], required: bool
    ) -> list[xr.SwapchainSubImage]:
        """Return each eye's image in the best arrangement that the runtime accepts."""
        choices = [(f, layers) for f in formats for layers in self._layer_counts]
        for image_format, layers in choices:
            made: list[_Swapchain] = []
            try:
                for eye in range(0, 2, layers):
                    made.append(_Swapchain(self._session, image_format, size_px, eye, layers))
            except xr.XrException:
                self._calls.reclaim_context()
                for swapchain in made:
                    swapchain.close(self._calls)
                if required and (image_format, layers) == choices[-1]:
                    raise
            else:
                self._calls.reclaim_context()
                self._swapchains += made
                return [image for swapchain in made for image in swapchain.sub_images]
        return []


def _way() -> str:
    way = os.environ.get("IMMERSIVE_XR_SWAPCHAINS") or "auto"
    if way not in ("auto", "plain", "per-eye"):
        raise DisplayError(f"IMMERSIVE_XR_SWAPCHAINS is '{way}'. Set it to auto, plain or per-eye.")
    return way
