"""The finishes and small fittings of digging tools."""

import functools
from dataclasses import replace

import numpy as np

from immersive.geometry.mesh import Mesh, MeshMaterial, Picture
from immersive.geometry.solids import lathed, placed
from immersive.geometry.vectors import Array, VectorLike

_MAP_TEXELS = 256
_TILE_M = 0.11
# Colour, metalness and roughness. A pure metal would mirror only the black sky.
_FINISHES = {
    "bare": ((0.6, 0.6, 0.61), 0.55, 0.52),
    "hard anodised": ((0.2, 0.2, 0.21), 0.5, 0.56),
    "gold anodised": ((0.42, 0.29, 0.11), 0.85, 0.42),
    "blue anodised": ((0.05, 0.16, 0.42), 0.45, 0.52),
}


def finished(mesh: Mesh, finish: str) -> Mesh:
    """Give a mesh a scuffed finish, laid on along the axis that each vertex faces."""
    across = np.array(((2, 1), (0, 2), (0, 1)))[np.abs(mesh.normals).argmax(axis=1)]
    uvs = np.take_along_axis(mesh.positions_m, across, axis=1) / np.float32(_TILE_M)
    return replace(mesh, uvs=uvs, materials=(_material(finish),), material_of=None)


def bolt(at_m: VectorLike, outward: VectorLike) -> Mesh:
    """A socket head, 5.6 mm across."""
    outline_mm = (2.8, 0), (2.8, 1.4), (2.3, 1.9), (1.3, 1.9), (1.3, 0.5), (0, 0.5)
    return finished(placed(lathed(np.divide(outline_mm, 1000), 12), at_m, outward), "bare")


def flange(wrist_m: VectorLike) -> list[Mesh]:
    """The coupling that hangs under the arm's wrist: 48 mm across and 30 mm deep."""
    outline_mm = (0, -30), (10, -30), (12, -28), (12, -14), (17, -8), (23, -8), (24, -7), (24, 0)
    body = placed(lathed(np.divide((*outline_mm, (0, 0)), 1000), 32), wrist_m)
    turns = np.arange(6) * np.pi / 3
    ring_m = np.column_stack((0.02 * np.cos(turns), 0.02 * np.sin(turns), 0 * turns - 0.008))
    return [finished(body, "blue anodised"), *(bolt(at_m, (0, 0, -1)) for at_m in ring_m + wrist_m)]


@functools.cache
def _material(finish: str) -> MeshMaterial:
    color, metallic, roughness = _FINISHES[finish]
    return MeshMaterial(finish, color, metallic, roughness, (0, 0, 0), *_wear())


@functools.cache
def _wear() -> tuple[Picture, Picture]:
    """Return maps of colour, and of roughness and metalness: smears, and scratches along v."""
    random, frequencies = np.random.default_rng(0), np.fft.fftfreq(_MAP_TEXELS, 1 / _MAP_TEXELS)

    def noise(u_cycles: float, v_cycles: float) -> Array:
        spectrum = 1 / (1 + (frequencies / u_cycles) ** 2 + (frequencies[:, None] / v_cycles) ** 2)
        white = random.normal(size=spectrum.shape)
        field = np.fft.ifft2(np.fft.fft2(white) * spectrum).real
        return field / field.std()

    smears = np.clip(0.4 + 0.22 * noise(7, 4) + 0.1 * noise(60, 60), 0, 1)
    scratches = np.clip(noise(120, 3) + 0.5 * noise(6, 6) - 1.3, 0, 1)
    shade, full = 0.92 - 0.14 * smears + 0.12 * scratches, np.ones_like(smears)
    roughness, metal = 0.8 + 0.2 * smears - 0.15 * scratches, 1 - 0.5 * smears
    color, metal_rough = (
        (255 * np.stack(layers, axis=-1).clip(0, 1)).astype(np.uint8)
        for layers in ((shade, shade, shade, full), (full, roughness, metal, full))
    )
    return color, metal_rough
