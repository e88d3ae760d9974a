"""The truth layers of a still: where each pixel's centre meets the scene, and the Sun there."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from OpenGL import GL

from immersive.geometry.vectors import Array
from immersive.geometry.view import View
from immersive.render.gl.resources import Resources, Texture
from immersive.render.renderer import Renderer
from immersive.render.target import Target, TargetProgram
from immersive.render.views import NEAR_M
from immersive.scene.lighting import Disc
from immersive.terrain.horizon import close_skylines_rad, disc_visible, nearest_hits_m

_BATCH_PIXELS = 1 << 15
# A large DEM is read at least this finely, for each metre of range: finer than any clipmap.
_FINEST_RAD = 1 / 2048


class Truth(NamedTuple):
    """Layers as in `Frame`, each with the view as its first axis."""

    position: Array
    range: Array
    normal: NDArray[np.float32]
    sun: NDArray[np.float32]
    object: NDArray[np.uint32]


def read_truth(renderer: Renderer, target: Target, views: Sequence[View], sun: Disc) -> Truth:
    """Return the layers of the views that have just been drawn into `target`.

    Far off, the clipmap is coarser than the data. Bare pictures at high quality are for
    measuring, so their hits, and the first steps toward the Sun, are redone on the data itself.
    """
    surface = renderer.world.surface
    exact = renderer.exact
    rays = np.stack([view.rays_body(target.size_px) for view in views])
    stretch = np.linalg.norm(rays, axis=-1)
    rays /= stretch[..., None]
    normal_and_sun, seen, beyond = _look_up(renderer, target)
    labels = seen[..., 1].astype(np.uint32) << 16 | seen[..., 2].astype(np.uint32)
    ranges_m = NEAR_M * stretch / np.where(seen[..., 0] > 0, seen[..., 0], np.nan)
    batches = list(_batches(views, np.where(labels == 0, ranges_m, np.nan))) if exact else []

    for view, pixels, spacing_m in batches:
        ranges_m[pixels] = nearest_hits_m(
            surface, view.eye_body_m, rays[pixels], ranges_m[pixels], spacing_m
        )
    if batches:
        depth = np.where(labels == 0, np.nan_to_num(NEAR_M * stretch / ranges_m), 0).astype("f4")
        target.depth.write(depth[:, ::-1, :, None], GL.GL_RED, GL.GL_FLOAT)
        normal_and_sun, _, beyond = _look_up(renderer, target)
    eyes_m = np.stack([view.eye_body_m for view in views])
    positions_m = eyes_m[:, None, None] + ranges_m[..., None] * rays

    visible = normal_and_sun[..., 3]
    for _, pixels, spacing_m in batches:
        up_body = positions_m[pixels] / np.linalg.norm(positions_m[pixels], axis=1, keepdims=True)
        beyond_rad, reaches_m = beyond[pixels].astype(np.float64).T[:2]
        close_rad = close_skylines_rad(surface, up_body, sun.toward_body, reaches_m, spacing_m)
        elevations_rad = np.arcsin(np.clip(up_body @ sun.toward_body, -1.0, 1.0))
        clearances_rad = elevations_rad - np.maximum(close_rad, beyond_rad)
        visible[pixels] = disc_visible(clearances_rad, sun.radius_rad) * seen[pixels][:, 3]

    visible *= sun.uncovered

    normals = normal_and_sun[..., :3] @ renderer.basis.render_from_body
    normals[np.isnan(ranges_m)] = np.nan
    return Truth(positions_m, ranges_m, normals.astype(np.float32), visible, labels)


def _batches(
    views: Sequence[View], ranges_m: Array
) -> Iterator[tuple[View, tuple[int, NDArray[np.intp], NDArray[np.intp]], float]]:
    """Yield ground pixels of one view and about one range, with the spacing that they need."""
    for layer, view in enumerate(views):
        pixel_rad = (view.tangents[1] - view.tangents[0]) / ranges_m.shape[2]
        octaves = np.floor(np.log2(ranges_m[layer] * min(pixel_rad, _FINEST_RAD)))
        for octave in np.unique(octaves[np.isfinite(octaves)]):
            rows, columns = np.nonzero(octaves == octave)
            for start in range(0, len(rows), _BATCH_PIXELS):
                some = slice(start, start + _BATCH_PIXELS)
                yield view, (layer, rows[some], columns[some]), 2.0**octave


def _look_up(renderer: Renderer, target: Target) -> list[np.ndarray]:
    with Resources() as owner:
        image = Texture(owner, GL.GL_RGBA32F, (*target.size_px, 3 * target.size[2]))
        image.bind_image(0)
        TargetProgram(owner, "truth.comp.glsl", renderer.macros).run(target)
        layers = image.read(GL.GL_RGBA, 4)
        return [layers[part::3] for part in range(3)]
