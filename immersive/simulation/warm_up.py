"""Loading compiled code before the first frame, so that no later frame waits for it."""

import numpy as np

from immersive.geometry.body import lat_lon_deg
from immersive.geometry.vectors import unit, vec3
from immersive.scene.state import State
from immersive.scene.world import World
from immersive.simulation.picking import Ray, rock_on
from immersive.terrain.rock_edits import PlacedRock, RockEdits


def warm_up(world: World, state: State) -> None:
    """Bump into a make-believe boulder, and point at it. Work out the vehicles' tracks."""
    if world.surface.detail is None:
        return
    for rut in world.stage.ruts:
        _ = rut.ring
    up = unit(state.rig.floor_body_m)
    edits = RockEdits(placed=(PlacedRock(*lat_lon_deg(up), 2.0),))
    world.footing.clear_place(vec3(up), 0.0, edits)
    (row,) = world.rocks.placed(edits)
    world.rocks.as_placed(row)
    rock_on(world.rocks, Ray(np.array(row["centre_body_m"]) + 3 * up, -up), edits)
