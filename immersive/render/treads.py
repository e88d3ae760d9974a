"""Marks as shaders/tread.glsl reads them. Their treads are finer than the clipmap."""

import itertools

import numpy as np
from numpy.typing import NDArray

from immersive.geometry.chart import Chart
from immersive.render.texels import HEIGHT_STEP_M
from immersive.terrain.soil_marks import BOOT, DUG, FIRST_MARK, PITCHES_M, WHEEL, Marks

TREAD_WORDS = 8
TREAD_MACROS = {
    "SIGN_DUG": DUG,
    "SIGN_FIRST_MARK": FIRST_MARK,
    "BOOT_PITCH_M": PITCHES_M[BOOT],
    "WHEEL_PITCH_M": PITCHES_M[WHEEL],
}
# Runs of rows, by their first slots.
Treads = dict[int, NDArray[np.int32]]


def treads_of(marks: Marks, chart: Chart, slots: list[int] | None) -> Treads:
    """Return the rows for some slots, or for all."""
    if slots is None:
        return {0: _rows(marks, chart)} if len(marks) else {}
    held = sorted({slot for slot in slots if slot < len(marks)})
    runs = [list(run) for _, run in itertools.groupby(enumerate(held), lambda n: n[1] - n[0])]
    return {run[0][1]: _rows(marks[run[0][1] : run[-1][1] + 1], chart) for run in runs}


def _rows(marks: Marks, chart: Chart) -> NDArray[np.int32]:
    centres_m = chart.bounded_xy_m(marks["up"])
    ahead = chart.bounded_xy_m(marks["up"] + marks["forward"] / chart.radius_m) - centres_m
    rows = np.empty((len(marks), TREAD_WORDS), np.int32)
    # These wrap round, as the shader's differences do.
    rows[:, :2] = np.rint(centres_m / HEIGHT_STEP_M).astype(np.int64)
    floats = rows.view(np.float32)
    floats[:, 2:4] = ahead / np.maximum((ahead * ahead).sum(axis=1, keepdims=True), 0.5)
    floats[:, 4] = marks["length_m"] / 2 * (marks["kind"] == BOOT)
    floats[:, 5], floats[:, 6], floats[:, 7] = marks["width_m"] / 2, marks["bends"], marks["phase"]
    return rows
