"""Shader programs, compiled from the files in shaders/."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from OpenGL import GL

from immersive.errors import ImmersiveError
from immersive.render.gl.resources import Buffer, Resources
from immersive.render.gl.slots import slot_macros

_FOLDER = Path(__file__).parent.parent / "shaders"
_INCLUDE = re.compile(r'#include "(.+)"')
_WORD = re.compile(r"\b[A-Z][A-Z_0-9]+\b")
_AFTER_COMPUTE = int(
    GL.GL_TEXTURE_FETCH_BARRIER_BIT
    | GL.GL_SHADER_IMAGE_ACCESS_BARRIER_BIT
    | GL.GL_SHADER_STORAGE_BARRIER_BIT
    | GL.GL_UNIFORM_BARRIER_BIT
    | GL.GL_COMMAND_BARRIER_BIT
    | GL.GL_BUFFER_UPDATE_BARRIER_BIT
    | GL.GL_TEXTURE_UPDATE_BARRIER_BIT
    | GL.GL_FRAMEBUFFER_BARRIER_BIT
)

Macros = Mapping[str, int | float | str]


class Program:
    """A compute shader, from a file named NAME.comp.glsl. Each #include is expanded once.

    Files are looked for in `folder`, and then among the renderer's.
    """

    def __init__(
        self, owner: Resources, file: str, *, macros: Macros | None = None, folder: Path = _FOLDER
    ) -> None:
        self.name = GL.glCreateProgram()
        owner.callback(GL.glDeleteProgram, self.name)
        seen: list[str] = []
        text = _text(file, seen, folder)
        # Only what a shader uses is defined, so that drivers can reuse it for other scenes.
        words = set(_WORD.findall(text))
        known = {**slot_macros(), **(macros or {})}
        defines = [f"#define {name} {value}" for name, value in known.items() if name in words]
        shader = GL.glCreateShader(GL.GL_COMPUTE_SHADER)
        GL.glShaderSource(shader, "\n".join(["#version 450 core", *defines, text]))
        GL.glCompileShader(shader)
        if not GL.glGetShaderiv(shader, GL.GL_COMPILE_STATUS):
            raise _failure(str(dict(enumerate(seen))), GL.glGetShaderInfoLog(shader))
        GL.glAttachShader(self.name, shader)
        GL.glDeleteShader(shader)
        GL.glLinkProgram(self.name)
        if not GL.glGetProgramiv(self.name, GL.GL_LINK_STATUS):
            raise _failure(file, GL.glGetProgramInfoLog(self.name))
        group = np.zeros(3, np.int32)
        GL.glGetProgramiv(self.name, GL.GL_COMPUTE_WORK_GROUP_SIZE, group)
        self._group = group[:2].tolist()

    def set_ints(self, location: int, x: int, y: int = 0, z: int = 0, w: int = 0) -> None:
        GL.glProgramUniform4i(self.name, location, x, y, z, w)

    def set_floats(self, location: int, x: float, y: float, z: float, w: float = 0.0) -> None:
        GL.glProgramUniform4f(self.name, location, x, y, z, w)

    def dispatch(self, x: int, y: int = 1, z: int = 1) -> None:
        """Run work groups; whatever comes next sees what they wrote."""
        GL.glUseProgram(self.name)
        GL.glDispatchCompute(x, y, z)
        GL.glMemoryBarrier(_AFTER_COMPUTE)

    def dispatch_from(self, buffer: Buffer, offset_bytes: int) -> None:
        """Run as many work groups as a shader has written in a buffer."""
        GL.glUseProgram(self.name)
        GL.glBindBuffer(GL.GL_DISPATCH_INDIRECT_BUFFER, buffer.name)
        GL.glDispatchComputeIndirect(offset_bytes)
        GL.glMemoryBarrier(_AFTER_COMPUTE)

    def dispatch_over(self, size: tuple[int, int, int]) -> None:
        """Run one invocation for each texel."""
        width, height = self._group
        self.dispatch(-(-size[0] // width), -(-size[1] // height), size[2])


def _text(file: str, seen: list[str], folder: Path) -> str:
    if file in seen:
        return ""
    seen.append(file)
    index = len(seen) - 1
    lines = [f"#line 1 {index}"]
    path = folder / file if (folder / file).is_file() else _FOLDER / file
    for number, line in enumerate(path.read_text("utf-8").splitlines(), start=1):
        if included := _INCLUDE.fullmatch(line):
            lines += [_text(included[1], seen, folder), f"#line {number + 1} {index}"]
        else:
            # Some drivers refuse anything but ASCII, even in a comment.
            lines.append(line.partition("//")[0])
    return "\n".join(lines) + "\n"  # NVIDIA refuses a directive on an unfinished last line.


def _failure(what: str, log: bytes | str) -> ImmersiveError:
    text = log.decode(errors="replace") if isinstance(log, bytes) else log
    return ImmersiveError(
        f"The graphics driver refused the shader {what}. Update the driver. It said:\n{text}"
    )
