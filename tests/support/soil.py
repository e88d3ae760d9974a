"""Ground that is reshaped by a formula, with no solver."""

import numpy as np

from immersive.geometry.body import up_from_lat_lon
from immersive.geometry.plot import PLOT_NODES, plot_at
from tests.app.landmark import place_deg
from tests.support.dems import RADIUS_M


def dig(surface, plot, change_m):
    """`change_m` takes the plot's x and y."""
    y_m, x_m = (np.mgrid[:PLOT_NODES, :PLOT_NODES] - PLOT_NODES // 2) * plot.spacing_m
    surface.soil.reshape(plot, 0, 0, surface.soil.ground_of(plot) + change_m(x_m, y_m))


def cone_m(x_m, y_m):
    """A heap 0.2 m high and 0.8 m wide."""
    return np.maximum(0.2 - 0.5 * np.hypot(x_m, y_m), 0)


def yard_up(east_m, north_m):
    return up_from_lat_lon(*place_deg(east_m, north_m))


def yard_plot(east_m=0.0, north_m=0.0):
    return plot_at(yard_up(east_m, north_m), RADIUS_M, 0.0)


def contents(soil):
    """Return all that a soil holds, in a form that can be compared."""
    tiles = {
        tile: nodes.tobytes() for tile in soil.dug_tiles() if (nodes := soil.nodes(tile)).any()
    }
    return tiles, soil.marks.tobytes()
