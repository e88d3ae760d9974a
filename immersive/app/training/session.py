"""What a run needs to be shared, served or recorded, and what it leaves when it ends."""

import dataclasses
import itertools
import logging
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from immersive.app.company import Company
from immersive.app.report import RunReport
from immersive.app.training.kit import Kit
from immersive.app.training.options import NO_ROLE, Sharing, is_on
from immersive.errors import ImmersiveError
from immersive.exercise.people import Comforts
from immersive.exercise.recording.recorder import check_recordable
from immersive.files import user_path
from immersive.scene.world import World

if TYPE_CHECKING:
    from immersive.app.loop import Loop
    from immersive.app.training.host import Host
    from immersive.app.wall.master import Wall

_log = logging.getLogger(__name__)


class Session:
    """One that is not `active` is a visit alone, though perhaps in a browser."""

    def __init__(self, world: World, sharing: Sharing, folder: Path, browser: bool) -> None:
        self._world, self._hosts = world, sharing.company is None or sharing.resumes
        exercise = self._hosts and world.scene.exercise is not None
        record = self._hosts and (exercise if sharing.record is None else sharing.record)
        self.recording = None
        if record:
            self.recording = _unused(folder, world.title) if record is True else user_path(record)
            check_recordable(self.recording)  # Before the site takes its time to load.
        self._sharing = dataclasses.replace(sharing, record=self.recording or False)
        instructed = self._hosts and is_on(sharing.instructor, exercise)
        self._talks = instructed or is_on(sharing.host, exercise) if self._hosts else sharing.talks
        asked = record or self._talks or exercise
        self.active = bool(asked or sharing.company)
        if sharing.role is not None and not self.active:
            raise ImmersiveError("--role needs an exercise, or --host.")
        self._sounds = self._talks or exercise
        self.kit = Kit(sharing, browser, instructed)
        self._host: Host | None = None

    def close(self) -> None:
        self.kit.close()

    @contextmanager
    def remembering(self, loop: "Loop") -> Iterator[None]:
        """Keep the comfort of one who is alone, and has a name. A host keeps everyone's."""
        if self.active or (name := self._sharing.name) is None:
            yield
            return
        with closing(Comforts()) as comforts:
            own, kept = loop.visit.state.comfort, comforts.of(name)
            if kept is not None:
                kept = replace(kept, seated=kept.seated or own.seated)
            loop.visit.state = replace(loop.visit.state, comfort=kept or own)
            yield
            comforts.keep(name, loop.visit.state.comfort)

    def company(self, stack: ExitStack, seen: bool, wall: "Wall | None") -> Company:
        """Unless it is `seen`, this machine has no display of its own, and so takes no role."""
        stack.callback(self.kit.close_taps)
        if not self.active:
            return Company()
        from immersive.app.training.host import Host

        sharing, world = self._sharing, self._world
        if self._sounds or self.recording:
            self.kit.equip(self._sounds and seen, self._talks)
        if not seen and sharing.role is None and (self._talks or world.scene.exercise):
            sharing = dataclasses.replace(sharing, role=NO_ROLE)
        company = stack.enter_context(closing((sharing.company or Host)(world, sharing, self.kit)))
        if isinstance(company, Host):
            self._host, company.wall = company, wall
        if seen:
            self.kit.prepare()
        return company

    def concluded(self, report: RunReport) -> RunReport:
        """Write an exercise's debrief, once its recording is closed."""
        outcome = debrief = None
        if self._host is not None and self._world.scene.exercise is not None:
            outcome = self._host.progress.outcome or "unfinished"
        if (path := self.recording) is None or not path.is_file():
            return dataclasses.replace(report, outcome=outcome)
        _log.info("The recording is %s", path.absolute())
        if outcome is not None and not os.path.lexists(
            page := path.absolute().with_suffix(".html")
        ):
            from immersive.exercise.debrief import write_debrief
            from immersive.exercise.recording.tape import Tape

            try:
                with closing(Tape(path)) as tape:
                    write_debrief(tape, self._world, page)
                debrief = str(page)
                _log.info("The debrief is %s", page)
            except ImmersiveError as error:
                _log.warning("There is no debrief. %s", error)
        recording = str(path.absolute())
        return dataclasses.replace(report, outcome=outcome, recording=recording, debrief=debrief)


def _unused(folder: Path, title: str) -> Path:
    stem = re.sub(r"[^a-z0-9]+", "-", title.lower())[:60].strip("-") or "recording"
    stem += f"-{datetime.now(UTC):%Y%m%d-%H%M%S}"
    paths = (folder / f"{stem}{f'-{n}' * (n > 1)}.mcap" for n in itertools.count(1))
    return next(path for path in paths if not os.path.lexists(path))
