"""The arc that a hand throws to choose where to stand."""

import numpy as np

from immersive.geometry.vectors import Array, unit, vec3
from immersive.scene.state import ARC_POINTS, Aim
from immersive.scene.world import World
from immersive.terrain.horizon import first_hit
from immersive.terrain.rock_edits import RockEdits

# Not the body's own gravity: this throw reaches 20 m on the level.
_SPEED_M_S, _FALL_M_S2, _LONGEST_S = 14.0, 9.8, 4.0
_TIMES_S = _LONGEST_S * np.linspace(0.0, 1.0, 40) ** 1.5
_STEEPEST_DEG = 35.0
_FOOT_M = 0.25


def aim_from(world: World, body_from_hand: Array, edits: RockEdits) -> Aim:
    """Return the arc along the hand's -z axis. Rocks stop it."""
    surface = world.surface
    start_m, velocity_m_s = body_from_hand[:3, 3], -_SPEED_M_S * body_from_hand[:3, 2]
    fall_m_s2 = -_FALL_M_S2 * np.array(surface.up_at(vec3(start_m)))

    def path_m(times_s: Array) -> Array:
        return start_m + times_s[:, None] * (velocity_m_s + times_s[:, None] * fall_m_s2 / 2)

    hit = first_hit(surface, path_m(_TIMES_S), _FOOT_M)
    end_s = _LONGEST_S if hit is None else np.interp(hit, np.arange(len(_TIMES_S)), _TIMES_S)
    points_m = path_m(np.linspace(0.0, end_s, ARC_POINTS))
    valid = False
    if (struck := world.footing.rock_on_path(points_m, edits)) is not None:
        points_m = path_m(np.linspace(0.0, end_s * struck / (ARC_POINTS - 1), ARC_POINTS))
    elif hit is not None:
        up = unit(points_m[-1])
        if world.shape is None:
            points_m[-1] = up * (surface.body.radius_m + surface.footing_m(up))
        level = surface.slope_deg(up, 1.0) <= _STEEPEST_DEG
        valid = level and not world.stage.blocks(vec3(points_m[-1]))
    return Aim(tuple(map(vec3, points_m.tolist())), valid)
