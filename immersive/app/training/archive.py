"""What a host records, and when."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from immersive.exercise.lookout import Chart
from immersive.exercise.notes import Note
from immersive.exercise.recording import topics
from immersive.exercise.recording.recorder import Recorder
from immersive.exercise.recording.shots import Shot
from immersive.exercise.recording.topics import Fix, Photograph
from immersive.geometry.body import lat_lon_deg
from immersive.geometry.triples import pose_of_camera
from immersive.scene.crew import Person
from immersive.scene.dig_spec import LinkSpec
from immersive.scene.world import World

if TYPE_CHECKING:
    from immersive.app.training.host import Host
    from immersive.app.visit import Visit

_FIX_S, _FORCES_S = 1.0, 5.0


class Archive:
    def __init__(self, path: Path, world: World, link: LinkSpec) -> None:
        self.recorder = Recorder(path, world, link)
        try:
            self.recorder.wait()
        except BaseException:
            self.recorder.close()
            raise
        self._fix_due_s, self._has_told = 0.0, False
        self._last_visit: tuple[Visit, Person, Chart | None] | None = None

    def close(self) -> None:
        """The last frame is always kept, since it holds the outcome."""
        if self._last_visit is not None:
            self._record(*self._last_visit)
        self.recorder.close()

    def frame(self, visit: "Visit", me: Person, chart: Chart | None) -> None:
        self._last_visit = visit, me, chart
        if self.recorder.is_due:
            self._record(visit, me, chart)

    def note(self, note: Note) -> None:
        self.recorder.add(topics.EVENTS, note)

    def photograph(self, elapsed_s: float, role: str, caption: str, jpeg: bytes) -> None:
        self.recorder.add(topics.PHOTOGRAPHS, Photograph(elapsed_s, role, caption, jpeg))

    def follow(self, host: "Host", people: Mapping[str, Person]) -> str:
        """Return, once, why the recording has stopped."""
        recorder, progress, digger = self.recorder, host.progress, host.player.cockpit.digger
        if digger.is_digging:
            recorder.forces(digger.forces(_FORCES_S))
        if time.monotonic() > self._fix_due_s and not progress.frozen:
            self._fix_due_s = time.monotonic() + _FIX_S
            for role, person in people.items():
                own, (lat, lon) = progress.gauges[role], lat_lon_deg(person.body.origin_m)
                facts = own.lit, own.contact, own.oxygen_kg, own.battery_wh, own.walk_back_s
                recorder.add(
                    topics.CREW, Fix(progress.elapsed_s, role, person.name, lat, lon, *facts)
                )
        trouble = "" if self._has_told else recorder.trouble
        self._has_told |= bool(trouble)
        return trouble

    def _record(self, visit: "Visit", me: Person, chart: Chart | None) -> None:
        views, size_px = visit.seen()
        eyes = tuple((pose_of_camera(view.body_from_camera), view.tangents) for view in views)
        self.recorder.frame(Shot(visit.state, me, eyes, size_px), chart)
        self._last_visit = None
