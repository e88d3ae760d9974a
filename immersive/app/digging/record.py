"""What is kept of a dig: its recent samples, its log and its summary."""

from contextlib import ExitStack
from typing import TextIO

import msgspec
import numpy as np
from numpy.typing import NDArray

from immersive.errors import ImmersiveError
from immersive.files import atomic_write, user_path
from immersive.geometry.vectors import Array
from immersive.scene.dig_spec import DigMode
from immersive.simulation.dig_packets import SAMPLE

KEPT_SAMPLES = 6000
MAX_LOG_ROWS = 4_000_000  # Eleven hours, and about 550 MB.
COLUMNS = tuple(
    f"{name[:-2]}_{axis}{name[-2:]}" if axis else name
    for name in SAMPLE.names or ()
    for axis in ("xyz" if SAMPLE[name].shape else ("",))
)
_ROW = ",".join(["%.3f", *["%.4f"] * 9, *["%.5f"] * 8, "%d"]) + "\n"


class DigSummary(msgspec.Struct, frozen=True):
    """Forces and masses are as the link reported them.

    Attributes:
        goal_s: when the goal was reached, if it was.
        mass_error_kg: what all the soil gained. It is known once the dig has ended.
        real_time_factor: the mean over the dig.
        haptic_rate_hz, haptic_jitter_p99_ms: over the last second, or the last 16 of an ended dig.
    """

    seconds: float
    mode: DigMode
    round_trip_s: float
    delivered_kg: float
    carried_kg: float
    goal_kg: float
    goal_s: float | None
    peak_force_n: float
    mass_error_kg: float | None
    real_time_factor: float
    haptic_rate_hz: float | None
    haptic_jitter_p99_ms: float | None
    log: str | None


class Recorder:
    """The log takes its name only when it is closed. Until then an older one stays whole."""

    def __init__(self, log: str | None) -> None:
        self._rows, self._count = np.zeros((2 * KEPT_SAMPLES, len(COLUMNS))), 0
        self._open, self._logged = ExitStack(), 0
        self._file: TextIO | None = None
        if log is None:
            return
        path = user_path(log)
        if path.suffix.lower() != ".csv" or path.is_dir():
            raise ImmersiveError(f"The dig's log cannot be {log}. Name a .csv file.")
        with ExitStack() as opened:
            partial = opened.enter_context(atomic_write(path))
            self._file = opened.enter_context(partial.open("w", encoding="ascii", newline=""))
            self._file.write(",".join(COLUMNS) + "\n")
            self._open = opened.pop_all()

    def add(self, rows: Array) -> None:
        """Raises ImmersiveError, once, if the log has to end."""
        kept = rows[-KEPT_SAMPLES:]
        if self._count + len(kept) > len(self._rows):
            self._rows[:KEPT_SAMPLES] = self._rows[self._count - KEPT_SAMPLES : self._count]
            self._count = KEPT_SAMPLES
        self._rows[self._count : self._count + len(kept)] = kept
        self._count += len(kept)
        if self._file is None:
            return
        try:
            self._file.writelines(_ROW % tuple(row) for row in rows.tolist())
        except OSError as error:
            self._file = None
            self._open.__exit__(type(error), error, None)
        self._logged += len(rows)
        if self._logged >= MAX_LOG_ROWS:
            self.close()
            raise ImmersiveError(f"The dig's log ends here, at {MAX_LOG_ROWS:,} rows.")

    def last(self, seconds: float) -> NDArray[np.void]:
        rows = self._rows[max(self._count - KEPT_SAMPLES, 0) : self._count]
        first = np.searchsorted(rows[:, 0], rows[-1, 0] - seconds) if len(rows) else 0
        return rows[first:].reshape(-1).copy().view(SAMPLE)

    def close(self) -> None:
        self._file = None
        self._open.close()

    def discard(self) -> None:
        """Leave no log of a dig that never began."""
        self._file = None
        self._open.__exit__(GeneratorExit, GeneratorExit(), None)
