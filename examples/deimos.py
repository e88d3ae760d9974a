"""PANGU's Deimos enhancement: python examples/deimos.py deimos.obj [FOLDER]

It writes the shape as imported, as enhanced, and through a camera with smear and radiation. Then
it exports the enhanced shape, eight times as finely as the paper's 150 m.
"""

import sys
from pathlib import Path

from immersive import Simulator

VIEW = {"eye": (-12e3, -38e3, 10e3), "target": (0, 0, 0), "sun_dir": (0.6, -0.8, 0.1)}
FOV_DEG, SPACING_M = 24, 150 / 8


def pictures(deimos: Simulator, folder: Path, size: int = 1024, quality: str = "high") -> None:
    lens = {"fov": FOV_DEG, "size": (size, size), "quality": quality}
    deimos.render(source_mesh=True, **lens, **VIEW).save(folder / "deimos-imported.png")
    deimos.render(**lens, **VIEW).save(folder / "deimos-enhanced.png")
    protons = {"flux_cm2_s": 30_000, "min_mev": 5}
    camera = deimos.camera("amica", size=size, fov_deg=FOV_DEG, protons=protons, quality=quality)
    camera.capture(**VIEW).save(folder / "deimos-camera.png", 8)


if __name__ == "__main__":
    if not sys.argv[1:] or not Path(sys.argv[1]).is_file():
        sys.exit(
            "Name a shape of Deimos as OBJ, PLY or DSK, in kilometres. None is shipped: fetch "
            "Peter Thomas's model from the Small Bodies Node of NASA's Planetary Data System."
        )
    out = Path(sys.argv[2] if sys.argv[2:] else ".")
    out.mkdir(parents=True, exist_ok=True)
    with Simulator(Path(__file__).with_name("deimos.toml"), sys.argv[1]) as simulator:
        pictures(simulator, out)
        simulator.export(out / "deimos.glb", spacing=SPACING_M, rocks=30)
