"""Work beside the frame loop: opening other sites, saving scenes and screenshots."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from immersive.app.cockpit.settings import with_own_device
from immersive.app.planning.errands import PlanErrands
from immersive.app.requests import Requests
from immersive.app.saving import Saver
from immersive.app.visit import Visit
from immersive.errors import ImmersiveError
from immersive.render.frame import save_image
from immersive.scene.sites import Source, own_scene_file, scene_from
from immersive.scene.viewpoint import Placement, Viewpoint, place
from immersive.scene.world import World


class Errands:
    """`scene_file` is the last one that was written."""

    def __init__(self, world: World, scene_file: Path | None, folder: Path) -> None:
        self.scene_file: Path | None = None
        self._saver, self._folder = Saver(world, scene_file, folder), folder
        self._workers = ThreadPoolExecutor(2, "errands")
        self._opening: Future[tuple[World, Placement, Path | None]] | None = None
        self._opened: World | None = None
        self._shots: list[Future[Path]] = []
        self._plans = PlanErrands(folder)

    def close(self) -> None:
        self._plans.close()
        self._workers.shutdown()
        if self._opening is not None and self._opening.exception() is None:
            self._opening.result()[0].close()
        if self._opened is not None:
            self._opened.close()

    def attend(self, visit: Visit, asked: Requests) -> Visit:
        """Return the visit to go on with: a new one, once a site has opened."""
        self._plans.attend(visit, asked)
        if asked.screenshot and (image := visit.screenshot()) is not None:
            self._shots.append(self._workers.submit(self._save_shot, image))
        if asked.sources and visit.company.holds_site:
            visit.tell("No other site can be opened while this one is shared or recorded.")
        elif asked.sources and self._opening is not None:
            visit.tell("Another site is still opening. Try again when it has.")
        elif asked.sources:
            visit.tell(f"Opening {', '.join(Path(source).name for source in asked.sources)}")
            self._opening = self._workers.submit(_open, asked.sources, visit)
        try:
            if asked.save:
                self.scene_file = self._saver.save(visit.state)
                visit.tell(f"Saved the scene in {self.scene_file}")
            if self._shots and self._shots[0].done():
                visit.tell(f"Saved {self._shots.pop(0).result()}")
            if self._opening is not None and self._opening.done():
                opening, self._opening = self._opening, None
                visit = self._move(visit, *opening.result())
        except ImmersiveError as error:
            visit.tell(str(error))
        visit.unsaved = self._saver.unsaved(visit.state.rock_edits, visit.state.plan)
        return visit

    def rescue(self, visit: Visit) -> str:
        """Keep unsaved edits before a visit ends. Return what the user was told, if anything."""
        if not visit.company.keeps_edits or (path := self._saver.rescue(visit.state)) is None:
            return ""
        self.scene_file = path
        visit.tell(f"The changes that were not saved are in {path}")
        return visit.notice

    def _move(self, visit: Visit, world: World, placement: Placement, path: Path | None) -> Visit:
        try:
            visit.end_dig()
            rescued = self.rescue(visit)
        except ImmersiveError:
            world.close()
            raise
        old, start = visit.state, placement.state
        self._plans.stop()
        visit.close()
        if self._opened is not None:
            self._opened.close()
        self._opened, self._saver = world, Saver(world, path, self._folder)
        state = replace(
            start,
            rig=replace(start.rig, centre=old.rig.centre, lift_m=old.rig.lift_m),
            comfort=old.comfort,
            shows_suit=old.shows_suit,
        )
        dig = with_own_device(world.scene.dig, visit.cockpit.spec)
        governor = visit.governor
        visit = Visit(world, state, visit.renderer.quality, visit.fov_deg, visit.gloved, dig)
        visit.governor = governor
        visit.arrive()
        visit.tell(f"Opened {world.title}{rescued and '. '}{rescued}")
        with visit.telling_refusals():
            visit.begin()
        return visit

    def _save_shot(self, image: NDArray[np.uint8]) -> Path:
        stamp = datetime.now(UTC).strftime("%Y%m%d-%H%M%S-%f")[:-3]
        path = self._folder.absolute() / f"screenshot-{stamp}.png"
        save_image(image, path)
        return path


def _open(sources: Sequence[Source], visit: Visit) -> tuple[World, Placement, Path | None]:
    scene = scene_from(sources)
    world = World(
        replace(scene, kernels=scene.kernels or visit.world.scene.kernels),
        detail=visit.world.surface.detail is not None,
        progress=lambda title, share: visit.tell(f"{title}: {share:.0%}", logged=False),
    )
    try:
        world.mounts.check()
        return world, place(world, Viewpoint()), own_scene_file(sources)
    except BaseException:
        world.close()
        raise
