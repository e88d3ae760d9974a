"""Leads a pit's tool along y, and weighs the soil from nothing but the pit's pictures."""

import math
import time

import numpy as np

from immersive import soil_named
from immersive.regolith.particles import positions_m
from immersive.regolith.pit import Pit
from immersive.scene.tool_models import tool_shape

# Seconds, then the y, z and pitch in degrees to reach. The first is where the tool starts.
SCOOP = [(0.05, -0.2, 0.02, -30), (0.6, -0.12, -0.04, -30), (0.7, 0, -0.045, -10)]
SCOOP += [(0.5, 0.03, 0, 20), (0.6, 0.03, 0.15, 20)]
DUMP = [(0.8, 0.28, 0.15, 20), (1.0, 0.28, 0.12, -75), (0.8, 0.28, 0.12, -75)]
DUMP += [(1.0, 0.1, 0.25, -75)]
SCOOP_AND_DUMP = SCOOP + DUMP
DRAG = [(0.05, -0.15, 0.03, 0), (0.5, -0.15, -0.04, 0), (1.5, 0.1, -0.04, 0), (0.7, 0.1, 0.15, 0)]


def pitched(degrees):
    return math.sin(math.radians(degrees) / 2), 0.0, 0.0, math.cos(math.radians(degrees) / 2)


class Trial:
    """`ground` and `hard` give heights from x and y. The wrist pulls with `most_n` at most."""

    spacing_m = 2.0**-7

    def __init__(
        self,
        soil="lunar",
        gravity=1.62,
        tool="scoop",
        nodes=128,
        ground=lambda x, y: 0 * x,
        hard=lambda x, y: 0 * x - 10,
        most_n=100,
        spring_n_m=4000,
        **options,
    ):
        y, x = (np.mgrid[:nodes, :nodes] - nodes // 2) * self.spacing_m
        self.ground_m, self.hard_m, self.soil = ground(x, y), hard(x, y), soil_named(soil)
        shape = tool_shape(tool) if isinstance(tool, str) else tool
        maps = self.spacing_m, self.ground_m, self.hard_m
        self.pit = Pit(self.soil, gravity, *maps, shape, **options)
        self.most_n, self.spring_n_m = most_n, spring_n_m
        self.density, self.seen_m = self.soil.bulk_density_kg_m3, self.ground_m.copy()
        self.call_s, self.most, self.grains = [], 0, self.pit.picture()[1]
        self.dug_kg = self.worst_gain_kg = self.mismatch = 0.0

    def follow(self, path):
        _, y_m, z_m, pitch = path[0]
        self.pit.place_tool((0, y_m, z_m), pitched(pitch))
        self.pose = np.array(path[0][1:], float)
        return np.concatenate([self.go(*leg) for leg in path])

    def go(self, seconds, *pose):
        """Returns the force in each tick."""
        pit, forces, before = self.pit, [], self.pose
        self.pose = np.array(pose, float)
        for y_m, z_m, pitch in np.linspace(before, pose, round(seconds / pit.tick_s)).tolist():
            stretch_m = (0, y_m, z_m) - pit.tool_position_m
            stretch_m /= max(math.hypot(*stretch_m) * self.spring_n_m / self.most_n, 1)
            pit.pull(pit.tool_position_m + stretch_m, (0, 0, 0), pitched(pitch), self.spring_n_m, 0)
            start_s = time.thread_time()
            pit.advance(pit.tick_s)
            self.call_s.append(time.thread_time() - start_s)
            forces.append(pit.force_n)
            if len(self.call_s) % 200 == 0:
                self.look()
        self.look()
        return np.array(forces)

    def look(self):
        patch, self.grains = self.pit.picture()
        if patch:
            row, column, heights_m = patch
            self.seen_m[row:, column:][: len(heights_m), : heights_m.shape[1]] = heights_m
        # Ground that sank into rock would be soil that came from nowhere.
        changes_m = np.maximum(self.seen_m, np.minimum(self.hard_m, self.ground_m)) - self.ground_m
        self.dug_kg = max(self.dug_kg, -self.ground_kg(np.minimum(changes_m, 0)))
        gain_kg = self.ground_kg(changes_m) + self.particles_kg(self.grains["radius_m"])
        self.worst_gain_kg = max(self.worst_gain_kg, abs(gain_kg))
        if self.pit.particles > self.most:
            self.most, self.mismatch = self.pit.particles, self._mismatch()

    def ground_kg(self, depths_m):
        return float(depths_m.sum()) * self.spacing_m**2 * self.density

    def particles_kg(self, radii_m):
        volume_m3 = 4 / 3 * math.pi * (radii_m.astype(float) ** 3).sum()
        return volume_m3 * self.density / self.soil.packing

    def _mismatch(self):
        """By what share the particles outweigh the ground and the grains that they are drawn as."""
        arrays = self.pit._arrays
        x, y, z = positions_m(arrays).T
        last = len(self.seen_m) - 1
        nodes = (np.rint(np.array((y, x)) / self.spacing_m) + (last + 1) // 2).clip(0, last)
        over = z > arrays.floor[tuple(nodes.astype(int))]
        drawn_kg = self.ground_kg(np.maximum(self.seen_m - arrays.floor, 0))
        drawn_kg += self.particles_kg(self.grains["radius_m"])
        return self.particles_kg(arrays.motion[: len(z), 3][over]) / max(drawn_kg, 1e-9) - 1
