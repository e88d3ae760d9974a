"""A node: it draws what the master cues, and a notice when there is nothing to draw."""

import logging
import threading
import time
import zlib
from contextlib import ExitStack, closing
from pathlib import Path

from displays.cluster.files import Manifest, obtain
from displays.cluster.follower import Follower
from displays.errors import DisplayError
from immersive import __version__
from immersive.app.wall.messages import CANNOT, SETUP, Cue, Release, Setup
from immersive.app.wall.seat import Seat
from immersive.errors import ImmersiveError
from immersive.exercise.wire import decoded
from immersive.files import cache_dir

_POLL_S = 0.1
_RETRY_S = 5.0
_log = logging.getLogger(__name__)


class Node:
    """`stop` ends it from another thread. Pictures of its windows go into `folder`.

    A `quiet` node leaves its notices out of the log, as the master shows them already.
    """

    def __init__(
        self, follower: Follower, name: str, folder: Path, stop: threading.Event, quiet: bool
    ) -> None:
        self._log_level = logging.DEBUG if quiet else logging.INFO
        self._follower, self._name, self._folder, self._stop = follower, name, folder, stop
        self._held = ExitStack()
        self._seat: Seat | None = None
        self._blob: bytes | None = None
        self._checksum = 0
        self._trouble, self._retry_s = "", 0.0
        self._said = ""

    def run(self) -> None:
        """Return when the master dismisses the node, or one of its windows is closed."""
        with self._held:
            while not self._stop.is_set() and not self._follower.dismissed:
                try:
                    self._turn()
                except (ImmersiveError, DisplayError) as error:
                    self._trouble, self._retry_s = str(error), time.monotonic() + _RETRY_S
                    self._follower.loading(f"{CANNOT}{error}")
                if self._seat is not None and not self._seat.outputs.poll():
                    return

    def _turn(self) -> None:
        follower = self._follower
        blob = follower.kept(SETUP)
        changed = blob is not None and blob is not self._blob and blob != self._blob
        if blob and (changed or (self._trouble and time.monotonic() > self._retry_s)):
            self._blob, self._checksum, self._trouble = blob, zlib.crc32(blob), ""
            self._load(blob)
        self._blob = blob or self._blob
        seat = self._seat
        if seat is None or self._trouble or not follower.connected:
            self._notice(follower.refusal or self._trouble or "Waiting for the master")
            follower.poll(_POLL_S)
        elif (tick := follower.next(_POLL_S)) is not None:
            cue = decoded(tick.payload, Cue)
            if cue.setup != self._checksum:
                follower.drawn()
            elif seat.needs_arrival(cue):
                self._progress("Streaming the ground")
                seat.arrive(cue, follower.kept)
            else:
                self._said = ""
                seat.draw(cue, tick.number, follower.kept, follower.drawn)

    def _load(self, blob: bytes) -> None:
        if (theirs := decoded(blob, Release).release) != __version__:
            raise ImmersiveError(
                f"The master runs Immersive {theirs[:20]}, and this node {__version__}. "
                "Install the same release on both."
            )
        setup = decoded(blob, Setup)
        self._follower.loading("Opening the windows")
        if self._seat is None or not self._seat.suits(setup):
            self._seat = None
            self._held.close()
            seat = Seat(setup, self._name, self._folder, self._fetch(setup.layout_files))
            self._seat = self._held.enter_context(closing(seat))
        self._seat.load(setup.scene, self._fetch, self._progress)

    def _fetch(self, files: Manifest) -> dict[str, str]:
        return obtain(files, self._follower.ask, cache_dir() / "cluster", self._progress)

    def _progress(self, title: str, share: float | None = None) -> None:
        text = title if share is None else f"{title}: {int(20 * share) * 5}%"
        if text != self._said:
            self._follower.loading(text)
            self._notice(text)

    def _notice(self, text: str) -> None:
        if text != self._said:
            self._said = text
            _log.log(self._log_level, "%s", text)
        if self._seat is not None:
            self._seat.outputs.poll()
            self._seat.outputs.show_notice(text)
