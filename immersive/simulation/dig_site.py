"""Setting the arm down: choosing the plot, and surveying its ground and rocks."""

import math

import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.body import body_from_local, lat_lon_deg, local_from_az_el, up_from_lat_lon
from immersive.geometry.plot import PLOT_NODES, Plot, plot_at
from immersive.geometry.triples import Pose, moved
from immersive.geometry.vectors import Array, Vec3, unit, vec3
from immersive.scene.dig import Grip
from immersive.scene.dig_spec import DigSpec
from immersive.scene.state import Rig
from immersive.scene.tool_models import tool_wrist_m
from immersive.scene.world import GRAVITY_M_S2, World
from immersive.simulation.arm import BASE_AT_M, HIP_M, LEG_BEARINGS_DEG, LEG_M, Arm, leg_rad
from immersive.simulation.dig_layout import STROKE_M, Lane, Layout, spun
from immersive.simulation.dig_packets import Maps
from immersive.terrain.rock_edits import RockEdits
from immersive.terrain.rock_rays import trace
from immersive.terrain.rock_shapes import MAX_RADIUS
from immersive.terrain.soil import PEBBLE_M

AHEAD_M = 1.3
MAX_SLOPE_DEG = 15.0
HOME_ABOVE_M = 0.12
BEDROCK_M = 0.5
_BOULDER_M, _BOULDERS_WITHIN_M = 1.0, 40.0
_RAYS_FROM_M = 2000.0
_LANES_AT_M = tuple((x, y) for y in (-0.1, 0.2, -0.4) for x in (0.0, 0.14, 0.28))


def choose_plot(
    world: World, rig: Rig, spec: DigSpec, at_body_m: Vec3 | None, forward_body: Vec3 | None
) -> tuple[Plot, Pose]:
    """Return the plot and the work frame. Unless told, they lie ahead of the viewer."""
    if world.surface.detail is None:
        raise ImmersiveError("Bare ground is too coarse to show a trench. Dig without --bare.")
    if world.shape is not None:
        raise ImmersiveError("Digging needs ground from DEMs, and this is a shape.")
    if at_body_m is None and spec.at is not None:
        up = up_from_lat_lon(*spec.at)
    else:
        up = unit(at_body_m or moved(rig.floor_body_m, rig.forward_body, AHEAD_M))
    forward = np.array(forward_body or rig.forward_body)
    if forward_body is None and spec.heading_deg is not None:
        forward = body_from_local(*lat_lon_deg(up)) @ local_from_az_el(spec.heading_deg, 0.0)
    plot = plot_at(up, world.body.radius_m, world.surface.height_m(up))
    _, plot_y, up, origin_m = plot.body_from_plot[:3].T
    level = forward - up * (forward @ up)
    return plot, Pose(
        vec3(origin_m), vec3(unit(level) if level @ level > 1e-9 else plot_y), vec3(up)
    )


def gravity_of(world: World, spec: DigSpec) -> float:
    if gravity_m_s2 := spec.gravity_m_s2 or GRAVITY_M_S2.get(world.body.name):
        return gravity_m_s2
    raise ImmersiveError("This body's gravity is not known. Give `gravity_m_s2` under [dig].")


def rock_tops_m(world: World, plot: Plot, ground_m: Array, edits: RockEdits) -> Array:
    """Return the heights that no tool enters: the rocks' tops, and elsewhere deep down."""
    hard_m = ground_m - BEDROCK_M
    pose, half = plot.body_from_plot, PLOT_NODES // 2
    axes, origin_m, up = pose[:3, :3], pose[:3, 3], pose[:3, 2]
    # A tool would shove a pebble aside. Here it passes through, as stones do not move.
    stones = world.rocks.near(up, 1.5 * half * plot.spacing_m + _BOULDER_M, PEBBLE_M, edits)
    boulders = world.rocks.near(up, _BOULDERS_WITHIN_M, _BOULDER_M, edits)
    rocks = np.concatenate(
        (stones[stones["diameter_m"] < _BOULDER_M], boulders), dtype=stones.dtype
    )
    for index, rock in enumerate(rocks):
        centre_m = (rock["centre_body_m"] - origin_m) @ axes
        reach_m = MAX_RADIUS * float(rock["diameter_m"]) * np.array((-1.0, 1.0))
        ends = np.rint((centre_m[:2, None] + reach_m) / plot.spacing_m) + half + (0, 1)
        columns, rows = (slice(*pair) for pair in ends.clip(0, PLOT_NODES).astype(int))
        if not hard_m[rows, columns].size:
            continue
        y_m, x_m = (np.mgrid[rows, columns] - half) * plot.spacing_m
        # Rays from so high are all but upright.
        rays = np.stack((x_m - centre_m[0], y_m - centre_m[1], 0 * x_m - _RAYS_FROM_M), -1)
        rays = rays.reshape(-1, 3) / np.linalg.norm(rays, axis=-1).reshape(-1, 1)
        above_m = rock["centre_body_m"] + _RAYS_FROM_M * up
        found = trace(
            world.rocks, rocks[index : index + 1], above_m, rays @ axes.T, 2 * _RAYS_FROM_M
        )
        tops_m = centre_m[2] + _RAYS_FROM_M + found[0] * rays[:, 2]
        hard_m[rows, columns] = np.maximum(hard_m[rows, columns], tops_m.reshape(x_m.shape))
    return hard_m


def lay_out(
    spec: DigSpec, spacing_m: float, turn_rad: float, gravity: float, ground_m: Array, hard_m: Array
) -> Layout:
    """Stand the arm and the bin on a plot's ground, or say why they cannot."""

    def patch(heights_m: Array, x_m: float, y_m: float, half_m: float) -> Array:
        x_m, y_m, _ = spun((x_m, y_m, 0.0), turn_rad)
        column, row = (round(m / spacing_m) + PLOT_NODES // 2 for m in (x_m, y_m))
        nodes = round(half_m / spacing_m)
        rows, columns = (slice(max(n - nodes, 0), n + nodes + 1) for n in (row, column))
        return heights_m[rows, columns]

    def rise(x_m: float, y_m: float, half_m: float) -> tuple[float, float]:
        ends = (half_m, 0), (-half_m, 0), (0, half_m), (0, -half_m)
        a, b, c, d = (patch(ground_m, x_m + i, y_m + j, half_m / 2).mean() for i, j in ends)
        return float(a - b) / (2 * half_m), float(c - d) / (2 * half_m)

    def rock_m(x_m: float, y_m: float, half_m: float) -> float:
        return float((patch(hard_m, x_m, y_m, half_m) - patch(ground_m, x_m, y_m, half_m)).max())

    def clear(what: str, x_m: float, y_m: float, half_m: float, most_m: float) -> None:
        if rock_m(x_m, y_m, half_m) > most_m:
            raise ImmersiveError(f"A rock lies where {what} would stand. Turn, or step aside.")

    slope_deg = math.degrees(math.atan(math.hypot(*rise(*BASE_AT_M, 0.35))))
    if slope_deg > MAX_SLOPE_DEG:
        raise ImmersiveError(
            f"The ground there slopes by {slope_deg:.0f}°, and the arm stands on at most "
            f"{MAX_SLOPE_DEG:g}°. Find a flatter place."
        )
    clear("the arm", *BASE_AT_M, 0.2, 0.1)
    top_m, (x_m, y_m) = np.maximum(ground_m, hard_m), BASE_AT_M
    belly_m, dips_rad = float(patch(top_m, x_m, y_m, 0.08).max()), [leg_rad(0.0)] * 3
    for _ in range(4):  # A leg that dips farther lands nearer.
        outs_m = (HIP_M[0] + LEG_M * math.cos(dip_rad) for dip_rad in dips_rad)
        pairs = zip(outs_m, map(math.radians, LEG_BEARINGS_DEG), strict=True)
        feet = (spun((0.0, out_m, 0.0), bearing_rad) for out_m, bearing_rad in pairs)
        feet_m = tuple(float(patch(top_m, x_m + i, y_m + j, 0.03).mean()) for i, j, _ in feet)
        base_m = x_m, y_m, max(sum(feet_m) / 3, belly_m - 0.08)
        dips_rad = [leg_rad(base_m[2] - foot_m) for foot_m in feet_m]
    home_m = 0.0, 0.0, float(patch(top_m, 0.0, 0.0, 0.2).max()) + HOME_ABOVE_M
    if home_m[2] > base_m[2] + 0.7:
        raise ImmersiveError("A boulder or a bank fills the place to dig. Turn, or step aside.")
    flange_m, bin_m = tool_wrist_m(spec.tool), None
    if spec.bin:
        half_m = max(spec.bin_size_m[:2]) / 2
        clear("the bin", *spec.bin_at_m, half_m, 0.04)
        bin_m = *spec.bin_at_m, float(patch(top_m, *spec.bin_at_m, half_m).max())
        over = Grip(moved(bin_m, (0.0, 0.0, 1.0), spec.bin_size_m[2] + 0.05))
        if not Arm(base_m, flange_m).joints(over)[1]:
            raise ImmersiveError("The arm cannot reach the bin. Change `bin_at_m` under [dig].")
    lanes, clear_lanes = [], []
    for x_m, y_m in _LANES_AT_M:
        ends_m = (float(patch(ground_m, x_m, y_m + on_m, 0.04).mean()) for on_m in (0, STROKE_M))
        lanes.append(Lane(x_m, y_m, *ends_m))
        ways_m = [(x_m, y_m + on_m) for on_m in (0.0, STROKE_M / 2, STROKE_M)]
        is_rocky = any(rock_m(*way_m, 0.08) > -0.08 for way_m in ways_m)
        by_bin_m = min(math.dist(way_m, spec.bin_at_m) for way_m in ways_m)
        if not is_rocky and by_bin_m > math.hypot(*spec.bin_size_m[:2]) / 2 + 0.1:
            clear_lanes.append(lanes[-1])
    chosen = tuple(clear_lanes or lanes)
    return Layout(spacing_m, turn_rad, gravity, base_m, feet_m, home_m, flange_m, bin_m, chosen)


def survey(
    world: World, plot: Plot, work: Pose, spec: DigSpec, edits: RockEdits
) -> tuple[Layout, Maps]:
    """This takes a while, in any thread."""
    world.soil.warm_up()
    ground_m = np.asarray(world.soil.ground_of(plot), np.float64)
    hard_m = rock_tops_m(world, plot, ground_m, edits)
    x, y, _ = work.forward @ plot.body_from_plot[:3, :3]
    gravity = gravity_of(world, spec)
    layout = lay_out(spec, plot.spacing_m, math.atan2(-x, y), gravity, ground_m, hard_m)
    return layout, Maps(ground_m, hard_m, world.soil.disturbed_of(plot))
