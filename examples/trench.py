"""Cut one scoopful by hand, pour it into the bin, and print what the tool felt.

Run: python examples/trench.py [PICTURE.png]
"""

import sys

import numpy as np

from immersive import Simulator

with Simulator("scoop-and-deliver") as moon, moon.dig(soil="lms-1") as dig:
    dig.move((0, -0.1, 0.02), tip=-25)
    dig.move((0, -0.03, -0.035), tip=-20)
    dig.move((0, 0.08, -0.035), tip=-8, seconds=1.5)
    dig.move((0, 0.1, 0.06), tip=20)
    forces_n = np.linalg.norm(dig.forces(4.5)["force_n"], axis=1)
    print(f"Cut {dig.reading.carried_kg:.2f} kg with up to {forces_n.max():.0f} N.")

    x, y, rim = dig.bin_m
    dig.move((0, 0.1, rim + 0.07), tip=20)
    dig.move((x, y, rim + 0.07), tip=20, seconds=2)
    dig.move((x, y, rim + 0.02), tip=-80, seconds=1.5)
    if sys.argv[1:]:
        dig.render(size=(960, 540), quality="medium").save(sys.argv[1])
    print(f"Delivered {dig.wait(2).delivered_kg:.2f} kg.")
