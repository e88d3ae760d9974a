import numpy as np

from tests.displays.pictures import (
    assert_state_is_clean,
    leave_a_mess,
    noise,
    picture_of,
    read,
    texture,
)
from tests.support.child import run_scenario

SIZE_PX = 48, 32
PIXELS = noise(SIZE_PX)
# Reversed depth from the near plane out to ten million times as far.
DEPTH = (10.0 ** np.random.default_rng(2).uniform(-7, 0, PIXELS.shape[:3])).astype(np.float32)


def start():
    from displays.context import OffscreenContext

    OffscreenContext()
    return picture_of(PIXELS, DEPTH)


def stored_bytes(name, layers):
    return np.rint(255 * read(name, SIZE_PX, layers))


def submit_to_the_stand_in():
    picture = start()
    from displays.transfer import StandInSwapchain

    swapchain = StandInSwapchain()
    swapchain.submit(picture_of(255 - PIXELS))
    swapchain.submit(picture)
    assert np.array_equal(stored_bytes(swapchain.color, 2), PIXELS)
    # Depth goes at a quarter of the size, each texel from the middle of its sixteen.
    assert np.array_equal(read(swapchain.depth, (12, 8), 2, depth=True), DEPTH[:, 1::4, 2::4])
    swapchain.close()


def test_the_stand_in_receives_every_bit():
    run_scenario(submit_to_the_stand_in)


def convert_to_every_format():
    picture = start()
    from OpenGL import GL

    from displays.transfer import COLOR_FORMATS, DEPTH_FORMATS, Transfer

    encoded = PIXELS / 255
    linear = np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)
    # One step of the format near 1, or the error of the driver's pow() where that is more.
    cases = {
        GL.GL_SRGB8_ALPHA8: (encoded, 1e-6),
        GL.GL_RGBA16F: (linear, 2**-10),
        GL.GL_RGBA16: (linear, 1e-4),
        GL.GL_RGBA32F: (linear, 1e-4),
        GL.GL_R11F_G11F_B10F: (linear, 2**-5),
        GL.GL_RGB10_A2: (linear, 2**-10),
        GL.GL_RGBA8: (linear, 2**-8),
        GL.GL_DEPTH_COMPONENT32F: (DEPTH, 0),
        GL.GL_DEPTH32F_STENCIL8: (DEPTH, 0),
        GL.GL_DEPTH_COMPONENT24: (DEPTH, 2**-23),
        GL.GL_DEPTH24_STENCIL8: (DEPTH, 2**-23),
        GL.GL_DEPTH_COMPONENT16: (DEPTH, 2**-16),
    }
    for target_format in COLOR_FORMATS + DEPTH_FORMATS:
        expected, tolerance = cases[target_format]
        for first_layer, layers in (0, 2), (1, 1):
            target = texture(target_format, SIZE_PX, layers if layers > 1 else None)
            transfer = Transfer(target_format, layers, SIZE_PX)
            leave_a_mess()
            transfer.copy(picture, first_layer, target)
            got = read(target, SIZE_PX, layers, depth=expected is DEPTH)
            error = np.abs(got - expected[first_layer:]).max()
            assert error <= tolerance, (target_format, layers, error)
            transfer.close()
    assert_state_is_clean()


def test_other_formats_receive_the_same_light_and_depth():
    run_scenario(convert_to_every_format)


def copy_to_an_awkward_texture():
    picture = start()
    from OpenGL import GL

    from displays.transfer import Transfer

    # It lacks the mipmaps that its filter asks for, and a raw copy wants a complete texture.
    target = int(GL.glGenTextures(1))
    GL.glBindTexture(GL.GL_TEXTURE_2D, target)
    layout = GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, None
    GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, GL.GL_SRGB8_ALPHA8, *SIZE_PX, 0, *layout)
    transfer = Transfer(GL.GL_SRGB8_ALPHA8, 1, SIZE_PX, storable=True)
    for layer in 0, 1:
        leave_a_mess()
        transfer.copy(picture, layer, target)
        assert np.array_equal(stored_bytes(target, 1)[0], PIXELS[layer])


def store_each_eye():
    picture = start()
    from OpenGL import GL

    from displays.transfer import Transfer

    GL.glCopyImageSubData = GL.glDrawArrays = None  # Neither fallback may be needed.
    transfer = Transfer(GL.GL_SRGB8_ALPHA8, 1, SIZE_PX, storable=True)
    targets = [texture(GL.GL_SRGB8_ALPHA8, SIZE_PX, None) for _ in range(2)]
    for layer, target in enumerate(targets):
        leave_a_mess()
        transfer.copy(picture, layer, target)
    assert np.array_equal([stored_bytes(target, 1)[0] for target in targets], PIXELS)
    transfer.close()


def test_a_compute_shader_stores_every_bit_in_srgb_targets():
    run_scenario(store_each_eye)


def test_a_refused_view_and_raw_copy_fall_back_to_drawing():
    for debug in "1", None:
        run_scenario(copy_to_an_awkward_texture, env={"IMMERSIVE_GL_DEBUG": debug})
