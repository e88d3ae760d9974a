"""What six instruments make of the polar camp: python examples/sensors.py [PICTURE.jpg]"""

import sys

import numpy as np
from PIL import Image, ImageOps

from immersive import Simulator

CELL_PX = 640
STORM = {"flux_cm2_s": 30_000, "min_mev": 5}


def pictures(moon):
    site = moon.local_frame()
    yield (
        moon.camera("helmet")
        .capture(look=(293, -9), angular_velocity=site.body_from_local[:, 2])
        .image
    )
    yield moon.camera("navcam").capture(look=(285, -8)).image
    yield moon.camera("navcam").capture(look=(30, -8)).image
    yield moon.camera("mardi").capture(pose=site.pose((40, -20, 70), (293, -40))).image
    yield moon.camera("amica", protons=STORM).capture(pose=site.pose((0, 0, 9000), (0, -90))).image
    scan = moon.lidar("scanning", size=(512, 512), fov_deg=(70, 70)).scan(height=3, look=(285, -8))
    yield np.uint8(255 * np.nan_to_num(scan.intensity).clip(0, 1) ** 0.5)


if __name__ == "__main__":
    sheet = Image.new("RGB", (3 * CELL_PX, 2 * CELL_PX))
    with Simulator("polar-camp") as simulator:
        for index, pixels in enumerate(pictures(simulator)):
            cell = ImageOps.fit(
                Image.fromarray(pixels), (CELL_PX - 4,) * 2, Image.Resampling.LANCZOS
            )
            sheet.paste(cell, (index % 3 * CELL_PX + 2, index // 3 * CELL_PX + 2))
    sheet.save(sys.argv[1] if sys.argv[1:] else "sensors.jpg", quality=90)
