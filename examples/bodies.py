"""The pictures of docs/gallery.md beyond the Moon's ground: python examples/bodies.py FOLDER [DEM]

The DEM is one of Mars.
"""

import sys
from pathlib import Path

from immersive import Simulator

SIZE = (1920, 1080)

if __name__ == "__main__":
    out = Path(sys.argv[1])
    with Simulator("rubble-pile") as pile:
        pile.render(size=SIZE, height=1500, fov=36).save(out / "rubble-pile.jpg")
        pile.render(size=SIZE, ride="flight", play=50).save(out / "boulders.jpg")
    with Simulator("lunar-descent") as moon:
        moon.render(size=SIZE, play=20).save(out / "descent.jpg")
    for dem in sys.argv[2:]:
        with Simulator(dem) as mars:
            mars.render(size=SIZE, sun=(250, 22), look=(190, -6)).save(out / "mars.jpg")
