"""The gallery's pictures beyond the Moon's ground: python examples/bodies.py [FOLDER [DEM]]

Mars is left out unless a DEM of it is named. `immersive fetch mars` brings one.
"""

import sys
from pathlib import Path

from immersive import Simulator

SIZE = (1920, 1080)

if __name__ == "__main__":
    out = Path(sys.argv[1] if sys.argv[1:] else ".")
    out.mkdir(parents=True, exist_ok=True)
    with Simulator("rubble-pile") as pile:
        pile.render(size=SIZE, height=1500, fov=36).save(out / "rubble-pile.jpg")
        pile.render(size=SIZE, ride="flight", play=50).save(out / "boulders.jpg")
    with Simulator("lunar-descent") as moon:
        moon.render(size=SIZE, play=20).save(out / "descent.jpg")
    for dem in sys.argv[2:]:
        with Simulator(dem) as mars:
            mars.render(size=SIZE, sun=(250, 22), look=(190, -6)).save(out / "mars.jpg")
