"""Level ground to dig, with no World: soil at z = 0 and, if asked, a slab of rock."""

import numpy as np

from immersive.geometry.plot import PLOT_NODES, plot_at
from immersive.geometry.triples import Pose
from immersive.scene.dig_spec import DigSpec
from immersive.scene.soils import soil_named
from immersive.simulation.dig_packets import Maps, Setup
from immersive.simulation.dig_site import lay_out

PLOT = plot_at(np.array((0.0, 0.0, -1.0)), 1737400.0, 0.0)
WORK = Pose((0.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))
SLAB_M = 0.02


def level_site(spec=None, stiffness_n_m=4000.0, rock=False, turn_rad=0.4):
    spec, ground_m = spec or DigSpec(), np.zeros((PLOT_NODES, PLOT_NODES))
    hard_m = ground_m - 0.5
    if rock:
        hard_m[236:277, 236:277] = SLAB_M
    layout = lay_out(spec, PLOT.spacing_m, turn_rad, 1.62, ground_m, hard_m)
    setup = Setup(spec, soil_named(spec.soil), PLOT, WORK, layout, stiffness_n_m)
    return setup, Maps(ground_m, hard_m, np.zeros_like(ground_m))
