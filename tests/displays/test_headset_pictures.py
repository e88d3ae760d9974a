"""From a Picture to the pixels of Monado's compositor."""

import ctypes as ct
import math

import numpy as np
import pytest

from tests.displays.pictures import assert_state_is_clean, noise, picture_of, read
from tests.displays.wearer import PIXELS, Loop, intercept, open_context
from tests.support import monado


def watch_swapchains():
    """Return a list that receives (format, layers) of each swapchain made from now on."""
    made = []

    def create(real, session, description, handle):
        result = real(session, description, handle)
        if result == 0:
            made.append((description.format, description.array_size))
        return result

    intercept("xrCreateSwapchain", create)
    return made


def show_both_eyes(windowed, layers):
    open_context(windowed)
    import xr
    from OpenGL import GL

    made, submitted = watch_swapchains(), []

    def end_frame(real, session, info):
        if info.layer_count:
            layer = ct.cast(info.layers[0], ct.POINTER(xr.CompositionLayerProjection))[0]
            depth_type = ct.POINTER(xr.CompositionLayerDepthInfoKHR)
            submitted[:] = [ct.cast(view.next, depth_type)[0] for view in layer.views]
        return real(session, info)

    intercept("xrEndFrame", end_frame)
    if layers == 2:
        GL.glCopyImageSubData = None  # A shader stores the colour.
    loop = Loop()
    loop.show(PIXELS)
    formats = GL.GL_SRGB8_ALPHA8, GL.GL_DEPTH_COMPONENT32F
    assert made == [(f, layers) for f in formats for _ in range(2 // layers)], made
    for eye, depth in enumerate(submitted):
        assert (depth.min_depth, depth.near_z, depth.max_depth) == (0, math.inf, 1)
        assert depth.far_z == pytest.approx(loop.picture.near_m)
        assert depth.sub_image.image_array_index == eye % layers
        images = xr.enumerate_swapchain_images(
            depth.sub_image.swapchain, xr.SwapchainImageOpenGLKHR
        )
        size_px = depth.sub_image.image_rect.extent.width, depth.sub_image.image_rect.extent.height
        assert size_px == (monado.EYE_SIZE_PX[0] // 4, monado.EYE_SIZE_PX[1] // 4)
        stored = (read(image.image, size_px, layers, depth=True) for image in images)
        assert any((values == 0.25).all() for values in stored)
    assert len(submitted) == 2 and loop.headset.openxr_ms > 0
    assert_state_is_clean()

    # Another size is the renderer's to choose; the compositor scales it.
    halves = np.zeros((2, 100, 90, 3), np.uint8)
    halves[0, :50], halves[1, :, :45] = (200, 100, 50), (10, 20, 30)
    loop.picture = picture_of(halves)
    samples = halves[:, 25::50, 22::45]
    loop.until(lambda _: np.array_equal(monado.eyes()[:, 135::270, 120::240], samples), "resizing")
    loop.picture = picture_of(noise((8, 8), layers=1))
    with pytest.raises(ValueError, match="two layers"):
        loop.step()
    loop.headset.close()


@pytest.mark.parametrize(
    ("windowed", "swapchains", "layers"),
    [(True, None, 2), (False, "per-eye", 1)],
    ids=["GLX, array", "EGL, per eye"],
)
def test_every_byte_reaches_the_compositor(windowed, swapchains, layers):
    env = {"IMMERSIVE_XR_SWAPCHAINS": swapchains} | ({} if windowed else {"DISPLAY": None})
    result = monado.run_scenario(show_both_eyes, windowed, layers, env=env)
    assert "Core Validation Layer" in result.stderr
    assert not result.stdout


def put_up_with_an_awkward_runtime():
    from displays.window import Window

    other = open_context(windowed=True)
    window = Window("Mirror", (320, 240))
    import xr
    from OpenGL import GL

    def steal_the_context(real, *arguments):
        result = real(*arguments)
        other.make_current()
        return result

    def refuse_arrays(real, session, description, handle):
        if description.array_size > 1:
            return xr.Result.ERROR_FEATURE_UNSUPPORTED
        return real(session, description, handle)

    def leave_an_error(real, *arguments):
        ct.CDLL("libGL.so.1").glEnable(0)
        return real(*arguments)

    def mind_errors(real, *arguments):
        assert GL.glGetError() == GL.GL_NO_ERROR
        return real(*arguments)

    made = watch_swapchains()
    intercept("xrLocateViews", leave_an_error)
    intercept("xrAcquireSwapchainImage", mind_errors)
    intercept("xrCreateSwapchain", refuse_arrays)
    for name in "xrCreateSession", "xrCreateSwapchain", "xrWaitSwapchainImage", "xrEndFrame":
        intercept(name, steal_the_context)
    xr.enumerate_swapchain_formats = lambda _: [GL.GL_RGBA16F, GL.GL_DEPTH_COMPONENT16]

    loop = Loop()
    assert made == [(GL.GL_RGBA16F, 1)] * 2 + [(GL.GL_DEPTH_COMPONENT16, 1)] * 2, made

    def matches(_):
        window.present(loop.picture)
        # Decoded by us and encoded again by the compositor, each with its own rounding.
        return np.abs(monado.eyes().astype(int) - PIXELS).max() <= 1

    loop.until(matches, "the compositor's pixels")
    assert GL.glIsTexture(loop.picture.color)
    assert_state_is_clean()
    loop.headset.close()
    window.close()


def test_a_runtime_without_arrays_or_srgb_that_steals_the_context():
    monado.run_scenario(put_up_with_an_awkward_runtime)
