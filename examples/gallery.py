"""Render the pictures of docs/gallery.md: python examples/gallery.py [FOLDER [NAME...]]"""

import sys
from pathlib import Path

from immersive import Simulator

SIZE = (1920, 1080)
CAMP = {
    "cross-sun": {"fov": 70},
    "down-sun": {"look": (209, -16), "suit": True},
    "into-the-sun": {"look": (16, -7)},
    "boots": {"at": (-84.999885, 69.99805), "height": 0.5, "look": (264, -19), "fov": 65},
    "crater-by-lamp": {
        "time": "2027-01-02",
        "at": (-84.99509, 70.1236),
        "height": 3.5,
        "look": (38, -22),
        "lamps": True,
    },
    "earth-over-a-ridge": {"time": "2027-01-12T10:00", "look": (285, 2.4), "fov": 18},
}


def camp(folder: Path, names: list[str]) -> None:
    """The shipped camp at 85°S, under the real sky."""
    with Simulator("polar-camp") as simulator:
        simulator.add_model("rover", (-84.99483, 70.1271), heading_deg=255, lamps=True)
        for name in filter(CAMP.__contains__, names):
            simulator.render(size=SIZE, **CAMP[name]).save(folder / f"{name}.jpg")


def apollo_17(folder: Path) -> None:
    """The Sun of Apollo 17's second walk, over invented mare ground."""
    with Simulator(Path(__file__).with_name("apollo-17.toml")) as simulator:
        simulator.render(size=SIZE, fov=65).save(folder / "apollo-17-sun.jpg")


def digging(folder: Path) -> None:
    """A scoop comes out of its trench, under the same Sun."""
    with (
        Simulator(Path(__file__).with_name("apollo-17.toml")) as simulator,
        simulator.dig(at=(20.19091, 30.77172), heading_deg=150, bin_at_m=(-0.36, -0.2)) as dig,
    ):
        dig.move((0, -0.2, 0.03), tip=-30)
        dig.move((0, -0.11, -0.03), tip=-22)
        dig.move((0, 0.1, -0.04), tip=-8, seconds=1.8)
        dig.move((0, 0.13, 0.07), tip=12)
        dig.move((0, 0.14, 0.1), tip=-30, seconds=0.65)
        dig.wait(0.3)
        frame = dig.render(eye=(0.2, 0.66, 0.29), target=(0.02, 0.05, 0.135), fov=62, size=SIZE)
        frame.save(folder / "digging.jpg")


if __name__ == "__main__":
    out = Path(sys.argv[1] if sys.argv[1:] else ".")
    out.mkdir(parents=True, exist_ok=True)
    wanted = sys.argv[2:] or [*CAMP, "apollo-17-sun", "digging"]
    camp(out, wanted)
    if "apollo-17-sun" in wanted:
        apollo_17(out)
    if "digging" in wanted:
        digging(out)
