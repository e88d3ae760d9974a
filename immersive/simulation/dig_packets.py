"""What passes between the frame loop, the operator's station and the remote arm.

Vectors are in the work frame. Patches and grains are in the plot's.
"""

from typing import Literal, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from immersive.geometry.plot import PLOT_NODES, Plot
from immersive.geometry.triples import Pose
from immersive.geometry.vectors import Array, Vec3
from immersive.regolith.soil import Soil
from immersive.scene.dig import Dig, Grip
from immersive.scene.dig_spec import DigMode, DigSpec, LinkSpec
from immersive.simulation.dig_layout import Layout

Limit = Literal["", "reach", "speed", "force"]
Box = tuple[int, int, int, int]  # The first row and the one past the last, then columns likewise.
SAMPLE_S = 0.01
SAMPLE = np.dtype(
    [("time_s", "f8")]
    + [(name, "f8", 3) for name in ("force_n", "felt_n", "hand_force_n", "tool_m", "commanded_m")]
    + [(name, "f8") for name in ("carried_kg", "delivered_kg", "has_signal")]
)
SAMPLE_FLOATS = SAMPLE.itemsize // 8


class Setup(msgspec.Struct, frozen=True):
    """`stiffness_n_m` is that of the spring between the arm and its tool."""

    spec: DigSpec
    soil: Soil
    plot: Plot
    work: Pose
    layout: Layout
    stiffness_n_m: float


class Maps(NamedTuple):
    """Heights over the plot. The station keeps `ground_m` as the link reports it."""

    ground_m: Array
    hard_m: Array
    disturbed_m: Array


class Orders(msgspec.Struct, frozen=True, array_like=True):
    """The operator's wishes. With no `steered`, the tool stays at home or a script leads it."""

    mode: DigMode
    link: LinkSpec
    steered: Grip | None = None
    blackout: bool = False
    stopped: bool = False


class Command(NamedTuple):
    """`hand_s` is the haptic loop's stamp on the goal. `seen` numbers the last picture received."""

    goal: Grip | None
    sent_s: float
    hand_s: float
    seen: int


class Answer(NamedTuple):
    """A tool, real or predicted, with the set point that pulled it and the command behind that."""

    tool_m: Vec3
    velocity_m_s: Vec3
    set_point_m: Vec3
    force_n: Vec3
    limit: Limit
    command: Command
    peak_force_n: float = 0.0
    carried_kg: float = 0.0
    delivered_kg: float = 0.0


class Picture(NamedTuple):
    """The patch holds all that has changed since a picture that is known to have arrived."""

    number: int
    sent_s: float
    commanded_s: float
    soil_s: float
    tool: Grip
    patch: tuple[Box, Array] | None
    grains: NDArray[np.void]
    particles: int
    awake: int


class Report(msgspec.Struct, frozen=True, array_like=True):
    """The station's word to the frame loop. `box` is the ground that it has yet to take."""

    dig: Dig
    steered: Grip
    number: int
    box: Box | None


class Changes:
    """Remembers in which picture each row and each column of the plot last changed."""

    def __init__(self) -> None:
        self._rows, self._columns = np.zeros((2, PLOT_NODES), np.int64)
        self._last = 0

    def mark(self, number: int, box: Box) -> None:
        self._rows[box[0] : box[1]] = self._columns[box[2] : box[3]] = self._last = number

    def since(self, number: int) -> Box | None:
        if number >= self._last:
            return None
        return box_round(self._rows > number, self._columns > number)


def box_round(rows: NDArray[np.bool_], columns: NDArray[np.bool_]) -> Box:
    (y,), (x,) = rows.nonzero(), columns.nonzero()
    return int(y[0]), int(y[-1]) + 1, int(x[0]), int(x[-1]) + 1


def within(heights_m: Array, box: Box) -> Array:
    return heights_m[box[0] : box[1], box[2] : box[3]]
