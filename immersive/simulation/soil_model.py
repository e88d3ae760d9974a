"""The operator's own model of the ground, which a hand can feel without waiting for the link.

The predicted tool has no mass. It moves toward its set point by as much as the spring's force
exceeds the ground's resistance, and never the other way, so it cannot give the hand energy.
"""

import math

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.plot import PLOT_NODES
from immersive.geometry.quaternions import Quaternion, rotate
from immersive.geometry.triples import dot, moved, scaled
from immersive.geometry.vectors import Array, Vec3
from immersive.regolith.layout import PLATE, RING
from immersive.regolith.shapes import ToolShape
from immersive.regolith.soil import Soil
from immersive.regolith.theory import earthmoving_n
from immersive.simulation.arm_drive import nearer

# Bekker's frictional modulus for lunar soil (Lunar Sourcebook, table 9.14).
SINKAGE_N_M3 = 820e3
_MOST_POINTS = 400
_DEPTHS_M = np.linspace(0.0, 0.3, 16)
_RAKES_DEG = range(20, 91, 10)
_STEEPEST_FACE = math.cos(math.radians(60.0))  # A steeper one bears on its edge alone.
_LOOK_AHEAD_NODES = 1.5
_BITE = 0.3  # The slope at which a pressed edge works its way down. It is fitted to the pit.
_ROCK_FRICTION = 0.5
_TOUCH_M = 1e-6
_STILL: Vec3 = (0.0, 0.0, 0.0)
_AXES = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)


class SoilModel:
    """Vectors are in the plot's frame. `reported_m` is changed in place as pictures arrive.

    Where the predicted tool is or has been, the model keeps its own ground, until a picture comes
    that is later than `confirmed_s`. All the soil's forces are scaled by `strength`, and `yields`
    says that soil alone held the last step back. `edge_m` is the cutting edge's thickness.
    """

    def __init__(
        self,
        soil: Soil,
        gravity_m_s2: float,
        spacing_m: float,
        reported_m: Array,
        hard_m: Array,
        shape: ToolShape,
        friction: float,
        edge_m: float,
    ) -> None:
        self._friction, self._edge_m = friction, edge_m
        self._spacing_m, self._points_m = spacing_m, tool_points_m(shape, spacing_m)
        self._reported_m, self._hard_m = reported_m.reshape(-1), hard_m.reshape(-1)
        self._own_m, self._low_m, self._depths_m = np.zeros((3, PLOT_NODES**2))
        self._touched_s = np.full(PLOT_NODES**2, -np.inf)
        self._is_under = np.zeros(PLOT_NODES**2, bool)
        self._under: NDArray[np.intp] = np.zeros(0, np.intp)
        self._turned: tuple[Quaternion, Array] | None = None
        self.confirmed_s, self.strength, self.yields = -math.inf, 1.0, False
        first = shape.parts[0]
        is_sheet = first["kind"] == PLATE and first["half"].all()
        self._face: Vec3 = (
            tuple(np.cross(first["b"], first["c"]).tolist()) if is_sheet else _AXES[1]
        )
        self._bearing_pa = bearing_capacity_pa(soil, gravity_m_s2, _DEPTHS_M)
        drafts_n_m = [
            [earthmoving_n(soil, gravity_m_s2, 1, d, rake, friction) for d in _DEPTHS_M[1:]]
            for rake in _RAKES_DEG
        ]
        # Where no wedge can slide, the soil is crushed instead.
        crushed_n_m = self._bearing_pa * _DEPTHS_M
        self._draft_n_m = [np.fmin(np.array([0, *row], float), crushed_n_m) for row in drafts_n_m]

    def step(
        self,
        tool_m: Vec3,
        set_point_m: Vec3,
        turn: Quaternion,
        stiffness_n_m: float,
        most_m: float,
        now_s: float,
    ) -> Vec3:
        """Return where the tool comes to, no farther than `most_m` away."""
        points_m = self._offsets_m(turn) + np.array(tool_m)[:, None]
        nodes, z_m = self._nodes(points_m), points_m[2]
        ground_m = self._ground_m(nodes)
        self._sweep(nodes, z_m, ground_m, now_s)
        wanted_m = pull_m = moved(set_point_m, tool_m, -1.0)
        if any(pull_m) and (len(self._under) or (z_m < ground_m + most_m).any()):
            face, give_m_n = rotate(turn, self._face), self.strength / stiffness_n_m
            pull_m = self._borne(pull_m, face, ground_m - z_m, nodes, give_m_n)
            ahead, pressed = rotate(turn, _AXES[1]), -wanted_m[2] / math.hypot(*wanted_m)
            pull_m = self._cut(pull_m, face, ahead, points_m, give_m_n, pressed)
        free_m = nearer(_STILL, pull_m, most_m)
        step_m = self._past_rocks(points_m, free_m, pull_m, most_m)
        self.yields = pull_m != wanted_m and step_m == free_m
        return set_point_m if step_m == wanted_m else moved(tool_m, step_m, 1.0)

    def _offsets_m(self, turn: Quaternion) -> Array:
        if self._turned is None or self._turned[0] != turn:
            self._turned = turn, np.array([rotate(turn, a) for a in _AXES]).T @ self._points_m
        return self._turned[1]

    def _nodes(self, points_m: Array, by_m: Vec3 = _STILL) -> NDArray[np.intp]:
        middle, per_m = PLOT_NODES // 2 + 0.5, 1 / self._spacing_m
        columns = (points_m[0] * per_m + (by_m[0] * per_m + middle)).astype(np.intp)
        rows = (points_m[1] * per_m + (by_m[1] * per_m + middle)).astype(np.intp)
        return (rows * PLOT_NODES + columns) % PLOT_NODES**2

    def _ground_m(self, nodes: NDArray[np.intp]) -> Array:
        is_own = self._is_under[nodes] | (self._touched_s[nodes] > self.confirmed_s)
        return np.where(is_own, self._own_m[nodes], self._reported_m[nodes])

    def _sweep(self, nodes: NDArray[np.intp], z_m: Array, ground_m: Array, now_s: float) -> None:
        """Ground over the tool goes on resisting, and is gone only once the tool has left."""
        buried, before = z_m < ground_m, self._under
        if not (len(before) or buried.any()):
            return
        under = nodes[buried]
        new = under[~self._is_under[under]]
        self._own_m[under] = ground_m[buried]
        self._low_m[new] = self._own_m[new]
        np.minimum.at(self._low_m, under, z_m[buried])
        self._is_under[before], self._is_under[under] = False, True
        left = before[~self._is_under[before]]
        self._own_m[left], self._touched_s[left] = self._low_m[left], now_s
        self._under = np.unique(under)

    def _borne(
        self, pull_m: Vec3, face: Vec3, depths_m: Array, nodes: NDArray[np.intp], give_m_n: float
    ) -> Vec3:
        """Take from a pull what the soil beneath can bear, and the friction that goes with that."""
        is_flat = abs(face[2]) > _STEEPEST_FACE
        down = scaled(face, -math.copysign(1.0, face[2])) if is_flat else (0.0, 0.0, -1.0)
        if (pressed_m := dot(pull_m, down)) <= 0 or not len(self._under):
            return pull_m
        self._depths_m[nodes] = 0.0
        np.maximum.at(self._depths_m, nodes, depths_m)
        force_n = self._pressures_pa(self._depths_m[self._under]).sum() * self._spacing_m**2
        borne_m = min(pressed_m, float(force_n) * give_m_n)
        return _shortened(moved(pull_m, down, -borne_m), self._friction * borne_m)

    def _cut(
        self,
        pull_m: Vec3,
        face: Vec3,
        ahead: Vec3,
        points_m: Array,
        give_m_n: float,
        pressed: float,
    ) -> Vec3:
        """Take from a pull what it needs to cut the soil ahead, strip by strip.

        `pressed` is the share of the whole pull that is downward.
        """
        if (level_m := math.hypot(*pull_m[:2])) < 1e-9:
            return pull_m
        x, y = pull_m[0] / level_m, pull_m[1] / level_m
        nodes = self._nodes(points_m, scaled((x, y, 0.0), _LOOK_AHEAD_NODES * self._spacing_m))
        depths_m = self._ground_m(nodes) - points_m[2]
        cuts = (depths_m > 0) & ~self._is_under[nodes]
        if not cuts.any():
            return pull_m
        across_m = (points_m[1] * x - points_m[0] * y)[cuts]
        strips = ((across_m - across_m.min()) / self._spacing_m + 0.5).astype(np.intp)
        deepest_m = np.zeros(strips.max() + 1)
        np.maximum.at(deepest_m, strips, depths_m[cuts])
        leads = ahead[0] * x + ahead[1] * y > 0.5
        rake_deg = math.degrees(math.acos(min(abs(face[2]), 1.0))) if leads else 90.0
        table = self._draft_n_m[max(round((rake_deg - _RAKES_DEG.start) / _RAKES_DEG.step), 0)]
        wedge_n = float(np.interp(deepest_m, _DEPTHS_M, table).sum()) * self._spacing_m
        edge_n = float(self._pressures_pa(deepest_m).sum()) * self._spacing_m * self._edge_m
        # A blunt edge rides up on what it crushes, as hard as it is held back.
        level_m = max(level_m - (wedge_n + edge_n) * give_m_n, 0.0)
        down_m = min(pull_m[2] + edge_n * give_m_n, 0.0) if pull_m[2] < 0 else pull_m[2]
        if pressed > 0:
            down_m = min(down_m, -_BITE * pressed * level_m)
        return x * level_m, y * level_m, down_m

    def _pressures_pa(self, depths_m: Array) -> Array:
        return np.minimum(np.interp(depths_m, _DEPTHS_M, self._bearing_pa), SINKAGE_N_M3 * depths_m)

    def _past_rocks(self, points_m: Array, step_m: Vec3, pull_m: Vec3, most_m: float) -> Vec3:
        """Return the step or, where a rock is in the way, one along it."""

        def sunk_m(by_m: Vec3) -> float:
            return float((self._hard_m[self._nodes(points_m, by_m)] - points_m[2]).max()) - by_m[2]

        if sunk_m(step_m) <= 0:
            return step_m
        if (inside_m := sunk_m(_STILL)) > _TOUCH_M:  # The tool was turned into it.
            return 0.0, 0.0, min(inside_m, most_m)
        x, y, z = step_m
        ways = [_STILL]
        for i, j in (x, y), (x, 0.0), (0.0, y), (0.0, 0.0):
            if (rise_m := max(z, sunk_m((i, j, 0.0)))) <= most_m:
                ways.append((i, j, rise_m))
        way_m = min(ways, key=lambda way: math.dist(way, pull_m))
        if (length_m := math.hypot(*way_m)) < _TOUCH_M or way_m[2] < -_TOUCH_M:
            return way_m
        along_m = dot(pull_m, way_m) / length_m
        pressed_m = math.sqrt(max(dot(pull_m, pull_m) - along_m**2, 0.0))
        return nearer(_STILL, way_m, max(along_m - _ROCK_FRICTION * pressed_m, 0.0))


def _shortened(vector: Vec3, by: float) -> Vec3:
    return nearer(_STILL, vector, max(math.hypot(*vector) - by, 0.0))


def bearing_capacity_pa(soil: Soil, gravity_m_s2: float, depths_m: Array) -> Array:
    """Return the pressure at which soil fails under a narrow footing (Prandtl and Reissner)."""
    tan = math.tan(math.radians(max(soil.friction_angle_deg, 0.01)))
    surcharge = math.exp(math.pi * tan) * (tan + math.hypot(1, tan)) ** 2
    weight_pa = soil.bulk_density_kg_m3 * gravity_m_s2 * depths_m
    return soil.cohesion_pa * (surcharge - 1) / tan + weight_pa * surcharge


def tool_points_m(shape: ToolShape, spacing_m: float) -> Array:
    """Return points all over a tool, shape (3, n). The lowest are kept if there are too many."""

    def shares(length_m: float) -> Array:
        return np.linspace(0.0, 1.0, min(math.ceil(length_m / spacing_m) + 1, 100))

    clouds = []
    for part in shape.parts[:: len(shape.parts) // 2000 + 1]:
        a, b, c, rounding_m = part["a"], part["b"], part["c"], float(part["rounding"])
        if part["kind"] == PLATE:
            sides = zip((b, c), part["half"], strict=True)
            u, v = (np.outer(2 * shares(2 * half) - 1, axis * half) for axis, half in sides)
            cloud = (a + u[:, None] + v).reshape(-1, 3)
        elif part["kind"] == RING:
            radii_m, z_m = (a + np.outer(shares(math.dist(a, b)), b - a)).T[:2, :, None]
            turns = math.tau * shares(math.tau * max(a[0], b[0]))
            ring = np.broadcast_arrays(radii_m * np.cos(turns), radii_m * np.sin(turns), z_m)
            cloud = np.stack(ring, -1).reshape(-1, 3)
        else:
            along = shares(max(math.dist(a, b), math.dist(a, c)))
            u, v = np.meshgrid(along, along)
            cloud = a + np.outer(u[u + v < 1.001], b - a) + np.outer(v[u + v < 1.001], c - a)
        if rounding_m > spacing_m:
            ball = ToolShape.revolved([(math.sin(t), math.cos(t)) for t in np.linspace(0, 3.14, 9)])
            shell = tool_points_m(ball, spacing_m / rounding_m).T * rounding_m
            cloud = (cloud[:, None] + shell).reshape(-1, 3)
        clouds.append(cloud)
    points_m = np.concatenate(clouds)
    kept = np.unique(np.rint(points_m / (0.8 * spacing_m)), axis=0, return_index=True)[1]
    points_m = points_m[kept][np.argsort(points_m[kept, 2], kind="stable")]
    if len(points_m) > _MOST_POINTS:
        low = 3 * _MOST_POINTS // 4
        every = math.ceil((len(points_m) - low) / (_MOST_POINTS - low))
        points_m = np.concatenate((points_m[:low], points_m[low::every]))
    return np.ascontiguousarray(points_m.T)
