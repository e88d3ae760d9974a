"""A lander finds smooth ground with its LiDAR, and flies down to it. Its camera films the way.

    python examples/descent.py [SCENE...] [--out FOLDER] [--quality low]

The guidance sees only the scans. It knows its own attitude and velocity, as from an inertial unit.
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from immersive import Simulator

GRAVITY_M_S2, MOST_THRUST_M_S2, STEP_S = 1.62, 4.0, 0.5
FEET_M, PAD_M = 2.0, 8.0  # The LiDAR's height at touchdown, and the width that must be smooth.
COMMITTED_M = 25.0  # Below this height the site is not changed.
DOWN = 0.0, -90.0  # The frame's top is north.


def best_site(points_m, aim_m):
    """Return the middle of the safest pad in a scan, with a leaning toward the present aim."""
    spacing_m = np.nanmedian(np.linalg.norm(np.diff(points_m[..., :2], axis=1), axis=2))
    side = int(np.clip(PAD_M / spacing_m, 3, len(points_m) // 2))
    pads = sliding_window_view(points_m, (side, side), (0, 1))[::2, ::2].reshape(-1, 3, side**2)
    pads = pads[np.isfinite(pads).all(axis=(1, 2))]
    middles_m = pads.mean(axis=2)
    x, y, z = (pads - middles_m[..., None]).transpose(1, 0, 2)
    east, north = (x * z).sum(1) / (x * x).sum(1), (y * z).sum(1) / (y * y).sum(1)
    bumps_m = abs(z - east[:, None] * x - north[:, None] * y).max(axis=1)
    away_m = np.linalg.norm(middles_m[:, :2] - aim_m[:2], axis=1)
    return middles_m[np.argmin(np.hypot(east, north) / 0.1 + bumps_m / 0.3 + away_m / 100)]


def thrust_m_s2(to_site_m, velocity_m_s):
    """Close on the site sideways, and sink as fast as the height and the miss allow."""
    height_m, miss_m = -to_site_m[2] - FEET_M, np.hypot(*to_site_m[:2])
    wanted_m_s = (*(0.3 * to_site_m[:2]), -0.6 - 0.15 * max(height_m - miss_m, 0.0))
    thrust = wanted_m_s - velocity_m_s + (0, 0, GRAVITY_M_S2)
    return thrust * min(1.0, MOST_THRUST_M_S2 / np.linalg.norm(thrust))


def fly(simulator, height_m=120.0, quality=None, film=None):
    """Return where the lander touched down, in the local frame, and its velocity then."""
    frame = simulator.local_frame()
    lidar = simulator.lidar("flash", size=48, fov_deg=(40, 40), quality=quality)
    camera = simulator.camera("descent", size=512, quality=quality) if film else None
    position_m, velocity_m_s = np.array((0.0, 0.0, height_m)), np.array((1.0, 0.0, -6.0))
    to_site_m = np.array((0.0, 0.0, -np.inf))  # From the lander, as the guidance believes.
    for step in range(400):
        pose = frame.pose(position_m, DOWN)
        where = {"pose": pose, "velocity": frame.body_from_local @ velocity_m_s}
        points_m = lidar.scan(**where).points * (1, -1, -1)  # East, north and up.
        below_m = -np.nanmean(points_m[22:26, 22:26, 2])
        if camera is not None and step % 4 == 0:
            camera.capture(**where).save(film / f"descent-{step:03d}.png")
        if below_m <= FEET_M:
            return position_m, velocity_m_s
        if below_m > COMMITTED_M:
            to_site_m = best_site(points_m, to_site_m)
        to_site_m[2] = -below_m
        acceleration = thrust_m_s2(to_site_m, velocity_m_s) - (0, 0, GRAVITY_M_S2)
        moved_m = (velocity_m_s + acceleration * STEP_S / 2) * STEP_S
        position_m, to_site_m = position_m + moved_m, to_site_m - moved_m
        velocity_m_s = velocity_m_s + acceleration * STEP_S
    raise SystemExit("The lander ran out of fuel.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sources", nargs="*")
    parser.add_argument("--out", type=Path, help="a folder for the camera's pictures")
    parser.add_argument("--quality")
    options = parser.parse_args()
    with Simulator(*options.sources) as opened:
        (east_m, north_m, _), speed = fly(opened, quality=options.quality, film=options.out)
    print(
        f"Down at {east_m:.1f} m east, {north_m:.1f} m north, at {np.linalg.norm(speed):.2f} m/s."
    )
