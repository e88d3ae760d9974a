"""A Poisson process with an even density on any mesh, one cube of a lattice at a time.

Random lines cross a cube along each axis. They meet a surface with the normal n at a rate in
proportion to |nx| + |ny| + |nz|, so keeping one meeting in so many makes the rate even.
"""

import math

import numpy as np

from immersive.geometry.vectors import Array, Vec3
from immersive.terrain.algebra import cross, dot
from immersive.terrain.compiled import helper
from immersive.terrain.hashing import cell_state, scramble, share
from immersive.terrain.small_body.tree import Tree, along, cast, sides


@helper
def points_in_cube(
    tree: Tree,
    cube: tuple[int, int, int],
    side_m: float,
    per_m2: float,
    stream: np.uint64,
    centre_m: Vec3,
    within_m: float,
    out: Array,
    found: int,
) -> int:
    """Add a cube's points that lie within a sphere to the `found` rows of `out`.

    A row begins with x, y, z and a whole random number. Returns the new count; rows beyond the
    length of `out` are counted but not written.
    """
    first = cell_state(stream, cube[0], cube[1], cube[2])
    for axis in range(3):
        one, other = (axis + 1) % 3, (axis + 2) % 3
        direction = (1.0 * (axis == 0), 1.0 * (axis == 1), 1.0 * (axis == 2))
        state, remaining = scramble(first + np.uint64(axis)), per_m2 * side_m * side_m
        while True:
            state = scramble(state)
            remaining += math.log(share(state, 0))
            if remaining <= 0.0:
                break
            u_m = (cube[one] + share(state, 1)) * side_m
            v_m = (cube[other] + share(state, 2)) * side_m
            if (u_m - centre_m[one]) ** 2 + (v_m - centre_m[other]) ** 2 > within_m**2:
                continue
            w_m = cube[axis] * side_m
            start_m = (
                (w_m, u_m, v_m) if axis == 0 else (v_m, w_m, u_m) if axis == 1 else (u_m, v_m, w_m)
            )
            luck, range_m = scramble(~state), 0.0
            while True:
                range_m, struck = cast(tree, start_m, direction, range_m, side_m, np.int64(0))
                if struck < 0:
                    break
                point_m, range_m = along(start_m, direction, range_m), range_m + 1e-5 * side_m
                _, ab, ac = sides(tree, struck)
                normal, luck = cross(ab, ac), scramble(luck)
                rate = abs(normal[0]) + abs(normal[1]) + abs(normal[2])
                apart_m = along(point_m, centre_m, -1.0)
                kept = share(luck, 0) * rate < math.sqrt(dot(normal, normal))
                if kept and dot(apart_m, apart_m) <= within_m**2:
                    if found < len(out):
                        out[found, 0], out[found, 1], out[found, 2] = point_m
                        out[found, 3] = np.int64(scramble(~luck) >> np.uint64(12))
                    found += 1
    return found


@helper
def cubes_round(
    tree: Tree, centre_m: Vec3, within_m: float, side_m: float, axis: int
) -> tuple[int, int]:
    """Return the range, on one axis, of the cubes that a sphere and the mesh may both touch."""
    low_m = max(centre_m[axis] - within_m, tree.boxes_m[1, axis])
    high_m = min(centre_m[axis] + within_m, tree.boxes_m[1, axis + 3])
    return math.floor(low_m / side_m), math.floor(high_m / side_m) + 1
