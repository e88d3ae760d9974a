"""Finished pictures: settled, metered, anti-aliased and read back with their truth layers."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from OpenGL import GL

from immersive.geometry.view import View
from immersive.render.frame import Frame
from immersive.render.inset import Inset
from immersive.render.renderer import Renderer
from immersive.render.target import Target
from immersive.render.truth import read_truth
from immersive.scene.exposure import Light
from immersive.scene.lighting import Disc
from immersive.scene.state import State

# A rotated grid: every sample has a row and a column of its own.
_OFFSETS_PX = ((-0.125, -0.375), (0.375, -0.125), (0.125, 0.375), (-0.375, 0.125))


def draw_still(
    renderer: Renderer,
    state: State,
    views: Sequence[View],
    size_px: tuple[int, int],
    adapts: bool = True,
) -> Frame:
    """Return the views side by side. If it `adapts`, it is metered from this very picture."""
    target = renderer.target(size_px, len(views), precise=True)
    renderer.settle(state, views, for_stills=True)
    metered = meter_still(renderer, state, views, target).radiance_w_m2_sr
    exposure = state.exposure.adapted(metered) if adapts else state.exposure
    truth = read_truth(renderer, target, views, renderer.world.lighting(state).sun)
    radiance = target.radiance.read(GL.GL_RGBA, 4)
    develop_still(renderer, replace(state, exposure=exposure), views, target)
    poses = np.stack([view.body_from_camera for view in views])
    return Frame(
        image=target.image(),
        radiance=np.hstack(list(radiance[..., :3])),
        position=np.hstack(list(truth.position)),
        sun=np.hstack(list(truth.sun)),
        normal=np.hstack(list(truth.normal)),
        range=np.hstack(list(truth.range)),
        object=np.hstack(list(truth.object)),
        body_from_camera=poses[0] if len(views) == 1 else poses,
        ev100=exposure.ev100,
    )


def meter_still(
    renderer: Renderer,
    state: State,
    views: Sequence[View],
    target: Target,
    inset: Inset | None = None,
) -> Light:
    """Fill a precise target with plain radiance, and measure it. The renderer must have settled."""
    renderer.shading.set_lighting(renderer.world.lighting(state), gain=1.0)
    renderer.draw_ground(views, target, inset)
    renderer.draw_radiance(state, target)
    renderer.vision.find_glare(target, len(state.lamps))
    renderer.meter.measure(force=True)
    return renderer.meter.light(wait=True)


def develop_still(
    renderer: Renderer,
    state: State,
    views: Sequence[View],
    target: Target,
    inset: Inset | None = None,
) -> None:
    """Finish the picture that `meter_still` began, at the state's exposure."""
    lighting, exposure = renderer.world.lighting(state), state.exposure
    renderer.shading.set_lighting(lighting, 1.0, exposure)
    if renderer.quality.still_samples > 1:
        total = weights = np.zeros(1, np.float32)
        for offset_px in _OFFSETS_PX[: renderer.quality.still_samples]:
            jittered = [view.jittered(offset_px, target.size_px) for view in views]
            renderer.draw_ground(jittered, target, inset)
            renderer.draw_radiance(state, target)
            sample = target.radiance.read(GL.GL_RGBA, 4)
            # A sunlit object counts for less, so that its edge is smooth after the tone curve.
            weight = 1 / (1 + np.where(sample[..., 3:] > 1, exposure.gain * sample[..., 1:2], 0))
            total, weights = total + weight * sample, weights + weight
        target.radiance.write((total / weights)[:, ::-1], GL.GL_RGBA, GL.GL_FLOAT)
    elif exposure.automatic and any(_may_show(view, lighting.earth) for view in views):
        renderer.draw_ground(views, target, inset)
        renderer.draw_radiance(state, target)
    renderer.vision.expose(target, exposure, None if inset is None else inset.cell_px)
    renderer.draw_color(state, target)


def _may_show(view: View, disc: Disc | None) -> bool:
    if disc is None:
        return False
    left, right, down, up = map(abs, view.tangents)
    corner_rad = math.atan(math.hypot(max(left, right), max(down, up)))
    cosine = float(view.body_from_camera[:3, 2] @ disc.toward_body)
    return cosine > math.cos(corner_rad + 1.1 * disc.radius_rad)
