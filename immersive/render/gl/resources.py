"""Textures, buffers and framebuffers, owned by a `Resources` that deletes them together."""

import ctypes
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, ClassVar

import numpy as np
from numpy.typing import DTypeLike, NDArray
from OpenGL import GL
from OpenGL.raw.GL.VERSION.GL_4_5 import glClearNamedBufferData as _clear_buffer
from OpenGL.raw.GL.VERSION.GL_4_5 import glGetNamedBufferSubData as _read_buffer
from OpenGL.raw.GL.VERSION.GL_4_5 import glGetTextureImage as _read_texture
from OpenGL.raw.GL.VERSION.GL_4_5 import glNamedBufferSubData as _write_buffer
from OpenGL.raw.GL.VERSION.GL_4_5 import glTextureSubImage3D as _write_texture

from immersive.render.gl.slots import BlockSlot, ImageSlot, StorageSlot, TextureSlot


class Resources(ExitStack):
    """The lifetime of some GL objects, and the slots that they stay bound to."""

    _last_bound: ClassVar[object] = None

    def __init__(self) -> None:
        super().__init__()
        self._bindings: dict[tuple[type, int], Callable[[], None]] = {}

    def child(self) -> "Resources":
        """Return a part that can be closed and filled again, and that closes with the whole."""
        child = self.enter_context(Resources())
        child._bindings = self._bindings
        return child

    def keep_bound(self, slot: IntEnum, bind: Callable[[], None]) -> None:
        key = type(slot), slot.value
        self._bindings[key] = bind
        self.callback(self._bindings.pop, key, None)
        if Resources._last_bound is not self._bindings:
            Resources._last_bound = None
        bind()

    def rebind(self) -> bool:
        """Take the slots back, if other resources have used them since. Return whether they had."""
        taken = Resources._last_bound is not self._bindings
        if taken:
            Resources._last_bound = self._bindings
            self.bind()
        return taken

    def bind(self) -> None:
        for bind in self._bindings.values():
            bind()

    def create(self, create: Callable[..., None], delete: Callable[..., None], *kind: int) -> int:
        """Make one object with a glCreate... function, to be freed by its glDelete... twin."""
        names = np.zeros(1, np.uint32)
        create(*kind, 1, names)
        self.callback(delete, 1, names)
        return int(names[0])


def pointer(array: NDArray[Any]) -> ctypes.c_void_p:
    """Return the address of a contiguous array. PyOpenGL's own conversion is slow."""
    return ctypes.c_void_p(array.ctypes.data)


class Texture:
    """An array texture of `size` (width, height, layers)."""

    def __init__(
        self,
        owner: Resources,
        internal_format: int,
        size: tuple[int, int, int],
        *,
        slot: TextureSlot | None = None,
        image: ImageSlot | None = None,
        linear: bool = False,
        repeat: tuple[bool, bool] = (False, False),
        mip_levels: int = 1,
        anisotropy: int = 1,
    ) -> None:
        self.internal_format, self.size = internal_format, size
        self.name = owner.create(GL.glCreateTextures, GL.glDeleteTextures, GL.GL_TEXTURE_2D_ARRAY)
        GL.glTextureStorage3D(self.name, mip_levels, internal_format, *size)
        if linear:
            # A filter reads past what was written. New storage may hold NaN, which no weight hides.
            GL.glClearTexImage(self.name, 0, GL.GL_RGBA, GL.GL_FLOAT, None)
        near = GL.GL_LINEAR if linear else GL.GL_NEAREST
        far = GL.GL_LINEAR_MIPMAP_LINEAR if mip_levels > 1 else near
        GL.glTextureParameteri(self.name, GL.GL_TEXTURE_MAG_FILTER, near)
        GL.glTextureParameteri(self.name, GL.GL_TEXTURE_MIN_FILTER, far)
        for axis, wraps in zip((GL.GL_TEXTURE_WRAP_S, GL.GL_TEXTURE_WRAP_T), repeat, strict=True):
            GL.glTextureParameteri(self.name, axis, GL.GL_REPEAT if wraps else GL.GL_CLAMP_TO_EDGE)
        if anisotropy > 1:
            GL.glTextureParameterf(self.name, GL.GL_TEXTURE_MAX_ANISOTROPY, anisotropy)
        if slot is not None:
            owner.keep_bound(slot, lambda: GL.glBindTextureUnit(slot.value, self.name))
        if image is not None:
            owner.keep_bound(image, lambda: self.bind_image(image.value))

    def bind_image(self, unit: int, as_format: int | None = None) -> None:
        seen_as = as_format or self.internal_format
        GL.glBindImageTexture(int(unit), self.name, 0, True, 0, GL.GL_READ_WRITE, seen_as)

    def write(self, pixels: NDArray[Any], layout: int, kind: int, level: int = 0) -> None:
        pixels, (width, height, layers) = np.ascontiguousarray(pixels), self.size
        size = width >> level, height >> level, layers
        GL.glTextureSubImage3D(self.name, level, 0, 0, 0, *size, layout, kind, pointer(pixels))

    def write_part(self, texels: NDArray[np.uint16], x: int, y: int) -> None:
        """Write contiguous (layers, height, width, 4) texels, with their lowest corner at x, y."""
        layers, height, width, _ = texels.shape
        kind = GL.GL_RGBA, GL.GL_UNSIGNED_SHORT
        _write_texture(self.name, 0, x, y, 0, width, height, layers, *kind, pointer(texels))

    def read(self, layout: int, channels: int, dtype: DTypeLike = np.float32) -> NDArray[Any]:
        """Return (layers, height, width, channels), top row first. This waits for the GPU."""
        width, height, layers = self.size
        pixels = np.empty((layers, height, width, channels), dtype)
        kind = GL.GL_UNSIGNED_BYTE if pixels.dtype == np.uint8 else GL.GL_FLOAT
        GL.glMemoryBarrier(GL.GL_TEXTURE_UPDATE_BARRIER_BIT)
        GL.glGetTextureImage(self.name, 0, layout, kind, pixels.nbytes, pointer(pixels))
        return pixels[:, ::-1]


class Buffer:
    def __init__(
        self, owner: Resources, contents: int | NDArray[Any], slot: StorageSlot | None = None
    ) -> None:
        """`contents` is an array, or a size in bytes."""
        self.name = owner.create(GL.glCreateBuffers, GL.glDeleteBuffers)
        size = contents if isinstance(contents, int) else contents.nbytes
        GL.glNamedBufferStorage(self.name, size, None, GL.GL_DYNAMIC_STORAGE_BIT)
        if not isinstance(contents, int):
            self.write(np.ascontiguousarray(contents))
        if slot is not None:
            owner.keep_bound(slot, lambda: self.bind_storage(slot.value))

    def write(self, array: NDArray[Any], offset_bytes: int = 0) -> None:
        _write_buffer(self.name, offset_bytes, array.nbytes, pointer(array))

    def read(self, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
        """Return the buffer's start. This waits for the GPU."""
        array = np.empty(shape, dtype)
        _read_buffer(self.name, 0, array.nbytes, pointer(array))
        return array

    def clear(self) -> None:
        _clear_buffer(self.name, GL.GL_R32UI, GL.GL_RED_INTEGER, GL.GL_UNSIGNED_INT, None)

    def bind_storage(self, index: int) -> None:
        GL.glBindBufferBase(GL.GL_SHADER_STORAGE_BUFFER, index, self.name)

    def keep_as_uniforms(self, owner: Resources, slot: BlockSlot) -> None:
        owner.keep_bound(
            slot, lambda: GL.glBindBufferBase(GL.GL_UNIFORM_BUFFER, slot.value, self.name)
        )


class Readback:
    """A buffer that shaders write and Python reads some frames later, without stalling."""

    def __init__(self, owner: Resources, count: int) -> None:
        self._name = owner.create(GL.glCreateBuffers, GL.glDeleteBuffers)
        flags = GL.GL_MAP_READ_BIT | GL.GL_MAP_PERSISTENT_BIT | GL.GL_MAP_COHERENT_BIT
        zeros = np.zeros(count, np.float32)
        GL.glNamedBufferStorage(self._name, 4 * count, zeros, flags | GL.GL_CLIENT_STORAGE_BIT)
        address: Any = GL.glMapNamedBufferRange(self._name, 0, 4 * count, flags)
        floats = ctypes.cast(address, ctypes.POINTER(ctypes.c_float))
        self._values = np.ctypeslib.as_array(floats, (count,))
        self._fence: Any = None
        owner.callback(self._forget)

    @property
    def busy(self) -> bool:
        return self._fence is not None

    def bind_storage(self, index: int) -> None:
        GL.glBindBufferBase(GL.GL_SHADER_STORAGE_BUFFER, index, self._name)

    def copy(self, buffer: Buffer) -> None:
        """Fill it from the start of a buffer, bit for bit."""
        GL.glCopyNamedBufferSubData(buffer.name, self._name, 0, 0, self._values.nbytes)
        self.written()

    def copy_texture(self, texture: Texture, layout: int, kind: int) -> None:
        GL.glBindBuffer(GL.GL_PIXEL_PACK_BUFFER, self._name)
        GL.glPixelStorei(GL.GL_PACK_ALIGNMENT, 1)
        _read_texture(texture.name, 0, layout, kind, self._values.nbytes, None)
        GL.glBindBuffer(GL.GL_PIXEL_PACK_BUFFER, 0)
        self.written()

    def wait_for(self, count: int, dtype: DTypeLike) -> NDArray[Any]:
        """Do as `peek`, once they have been written. Later commands may still be running."""
        flush, patience_ns = GL.GL_SYNC_FLUSH_COMMANDS_BIT, 10**9
        while GL.glClientWaitSync(self._fence, flush, patience_ns) == GL.GL_TIMEOUT_EXPIRED:
            pass
        self._forget()
        return self.peek(count, dtype)

    def peek(self, count: int, dtype: DTypeLike) -> NDArray[Any]:
        """Return a copy of the first values, as they stand."""
        return self._values.view(dtype)[:count].copy()

    def written(self) -> None:
        """Say that the commands which fill the buffer have been issued."""
        self._forget()
        self._fence = GL.glFenceSync(GL.GL_SYNC_GPU_COMMANDS_COMPLETE, 0)

    def take(self, wait: bool = False) -> NDArray[np.float32] | None:
        """Return the contents once, when the GPU has finished them."""
        if self._fence is None:
            return None
        if wait:
            GL.glFinish()
        elif GL.glClientWaitSync(self._fence, 0, 0) == GL.GL_TIMEOUT_EXPIRED:
            return None
        self._forget()
        return self._values.copy()

    def _forget(self) -> None:
        if self._fence is not None:
            GL.glDeleteSync(self._fence)
            self._fence = None


@dataclass(frozen=True)
class Rows:
    """A member of a uniform block: `count` vec4s, or ivec4s."""

    count: int = 1
    integer: bool = False


class UniformBlock:
    """A std140 block whose members are all made of 16-byte rows, so that it needs no padding."""

    def __init__(self, owner: Resources, slot: BlockSlot, **members: Rows) -> None:
        self._data = np.zeros((sum(rows.count for rows in members.values()), 4), np.float32)
        self._members: dict[str, NDArray[Any]] = {}
        start = 0
        for name, rows in members.items():
            view = self._data[start : start + rows.count]
            self._members[name] = view.view(np.int32) if rows.integer else view
            start += rows.count
        buffer = Buffer(owner, self._data)
        buffer.keep_as_uniforms(owner, slot)
        self._name, self._address = buffer.name, pointer(self._data)

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self._members[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self._members[name][:] = value

    def send(self) -> None:
        _write_buffer(self._name, 0, self._data.nbytes, self._address)
