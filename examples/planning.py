"""Find a route, report on it, and draw it over the slopes: python examples/planning.py [FOLDER]"""

import sys
from pathlib import Path

from immersive import Pin, Simulator

STOPS = [
    Pin(-85.0, 70.0, "Lander"),
    Pin(-85.0071, 70.053, "Hollow", dwell_s=600),
    Pin(-85.0, 70.17, "Terrace", dwell_s=1200),
]


def main(folder: Path) -> None:
    with Simulator("polar-highlands") as moon:
        moon.configure(limits={"slope_deg": 16})
        route = moon.set_traverse(moon.find_route(STOPS))
        moon.assess().save(folder / "planning.html")
        route.save(folder / "planning.geojson")
        moon.configure(overlay={"map": "slope", "contours_m": 5, "chart": "route"})
        view = {"at": (-85.0135, 70.0), "height": 260, "look": (41, -30)}
        moon.render(**view, size=(1600, 900)).save(folder / "planning.jpg")


if __name__ == "__main__":
    out = Path(sys.argv[1] if sys.argv[1:] else ".")
    out.mkdir(parents=True, exist_ok=True)
    main(out)
