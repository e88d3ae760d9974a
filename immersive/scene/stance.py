"""How a model stands on the ground, parked or all round its circle."""

import math

import numpy as np

from immersive.geometry.body import local_from_az_el
from immersive.geometry.mesh import Model
from immersive.geometry.vectors import Array
from immersive.scene.fixtures import ModelSpec
from immersive.scene.skeleton import prop_from_nodes
from immersive.terrain.surface import Surface

_TRACK_STEP_M = 0.2
_LEAST_TRACK_STEPS = 256
# Wheels and pads press in, and bridge what is finer than this.
_SINK_M, _CONTACT_M = 0.01, 0.06
_SOLE_SHARE = 0.02
_NARROW = 3.0
_TURNS = np.arange(8) * math.pi / 4


def wheels_of(model: Model) -> dict[str, Array]:
    """Return the hubs. A wheel's radius is its hub's height."""
    poses = prop_from_nodes(model, ())
    return {
        node.name: pose[:3, 3]
        for node, pose in zip(model.nodes, poses, strict=True)
        if node.name.lower().startswith("wheel_") and pose[2, 3] > 0
    }


def corners_of(model: Model) -> Array:
    """Return all triangles, shape (n, 3, 3), in the model's own frame."""
    return np.concatenate(
        [
            (node.meshes[0].positions_m @ pose[:3, :3].T + pose[:3, 3])[node.meshes[0].triangles]
            for node, pose in zip(model.nodes, prop_from_nodes(model, ()), strict=True)
            if node.meshes
        ]
    )


def body_from_stances(surface: Surface, spec: ModelSpec, model: Model) -> Array:
    """Return poses (n, 3, 4) without scale: one, or even steps round the circle that it drives."""
    centre_m, radius_m, axes, heights_m = surface.terrace(*spec.at)
    up, forward = axes[None, :, 2], axes[None] @ local_from_az_el(spec.heading_deg, 0.0)
    if spec.drives is not None:
        circle_m = spec.drives.radius_m
        steps = max(math.ceil(math.tau * circle_m / _TRACK_STEP_M), _LEAST_TRACK_STEPS)
        turns = np.arange(steps)[:, None] * math.tau / steps
        inward = np.cross(forward, up) * (1 if spec.drives.turns == "right" else -1)
        offsets_m = circle_m * (np.sin(turns) * forward + (1 - np.cos(turns)) * inward)
        up = _units(up + offsets_m / radius_m)
        forward = np.cos(turns) * forward + np.sin(turns) * inward
    right = _units(np.cross(forward, up))
    forward = np.cross(up, right)

    feet_m, narrow = _feet(model)
    feet_m = feet_m * spec.scale
    tilts = not narrow if spec.tilts is None else spec.tilts
    normal, ahead, beside = up, forward, right
    # Leaning draws the feet in, so look at the ground again where they then are.
    for _ in range(2 if tilts else 1):
        reach_m = feet_m[:, :1] * beside[:, None] + feet_m[:, 1:] * ahead[:, None]
        under = _units(up[:, None] + reach_m / radius_m)
        ground_m = heights_m(under.reshape(-1, 3), _CONTACT_M).reshape(under.shape[:2])
        if tilts:
            level_m = reach_m @ np.stack((right, forward), axis=2)
            rises_m = ground_m - ground_m.mean(axis=1, keepdims=True)
            level_m -= level_m.mean(axis=1, keepdims=True)
            # Feet in one line say nothing of the slope across it.
            slopes = (np.linalg.pinv(level_m, rcond=0.05) @ rises_m[..., None])[..., 0]
            normal = _units(up - slopes[:, :1] * right - slopes[:, 1:] * forward)
            ahead = _units(np.cross(normal, right))
            beside = np.cross(ahead, normal)
    reach_m = feet_m[:, :1] * beside[:, None] + feet_m[:, 1:] * ahead[:, None]
    # A foot in the ground looks right, and one in the air does not.
    floor_m = (ground_m - (reach_m * up[:, None]).sum(axis=2)).min(axis=1, keepdims=True)
    origin_m = centre_m + up * (radius_m + floor_m - _SINK_M + spec.height_m)
    return np.stack((beside, ahead, normal, origin_m), axis=2)


def _feet(model: Model) -> tuple[Array, bool]:
    """Return where a model touches level ground, shape (n, 2), and whether it is narrow."""
    if len(hubs := wheels_of(model)) >= 3:
        return np.array(list(hubs.values()))[:, :2], False
    points_m = corners_of(model).reshape(-1, 3)
    heights_m = points_m[:, 2] - points_m[:, 2].min()
    soles_m = points_m[heights_m <= _SOLE_SHARE * heights_m.max(), :2]
    feet_m = soles_m[np.unique((soles_m @ (np.cos(_TURNS), np.sin(_TURNS))).argmax(axis=0))]
    return feet_m, bool(heights_m.max() > _NARROW * np.ptp(feet_m, axis=0).min())


def _units(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
