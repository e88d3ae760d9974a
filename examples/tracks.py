"""Render the gallery's prints, tracks and trench: python examples/tracks.py [PICTURE.jpg]"""

import math
import sys

from immersive import Simulator

# Apollo 17's place, and the Sun of its first walk. The ground is invented.
LAT_DEG, LON_DEG, TIME = 20.19091, 30.77168, "1972-12-12T00:00:00Z"
DEG_PER_M = math.degrees(1 / 1_737_400)


def at(east_m: float, north_m: float) -> tuple[float, float]:
    east_deg = east_m * DEG_PER_M / math.cos(math.radians(LAT_DEG))
    return LAT_DEG + north_m * DEG_PER_M, LON_DEG + east_deg


def disturb(simulator: Simulator) -> None:
    """A rover drives by, a crew member walks after it, and a scoop cuts a trench."""
    drives = {"radius_m": 11, "speed_m_s": 1, "turns": "left"}
    simulator.add_model("rover", at(-3.1, 0.6), heading_deg=72, drives=drives)
    simulator.add_model("suit", at(4.3, 4.1), heading_deg=15, height_m=-0.015)
    simulator.soil.walk(at(-0.75, 0.2), at(0.3, 1.0), at(2.4, 1.8), at(4.2, 3.9))
    with simulator.dig(at=at(1.15, 0.5), heading_deg=20, bin=False, time=TIME) as dig:
        for depth_m in (0.03, 0.06):
            dig.move((0.0, -0.25, 0.05), tip=-30)
            dig.move((0.0, -0.2, -depth_m), tip=-20)
            dig.move((0.0, 0.1, -depth_m), tip=-5, seconds=2.5)
            dig.move((0.0, 0.13, 0.12), tip=30)
            dig.move((0.2, 0.1, 0.14), tip=30)
            dig.move((0.2, 0.1, 0.16), tip=-80, seconds=1.5)
            dig.wait(1.0)


if __name__ == "__main__":
    with Simulator("polar-highlands", surface="mare") as simulator:
        disturb(simulator)
        view = {"at": at(-0.5, -0.55), "height": 1.2, "look": (44, -15), "fov": 78}
        frame = simulator.render(time=TIME, play=13.0, size=(1920, 1080), **view)
        frame.save(sys.argv[1] if sys.argv[1:] else "tracks.jpg")
