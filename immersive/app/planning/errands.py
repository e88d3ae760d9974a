"""Planning's slow requests: reading a traverse, finding a route, and exporting."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from immersive.app.requests import Requests
from immersive.app.visit import Visit
from immersive.errors import ImmersiveError
from immersive.planning.survey import survey_of
from immersive.scene import commands
from immersive.scene.state import State
from immersive.scene.traverse import Traverse
from immersive.scene.world import World
from immersive.simulation.step import apply
from immersive.terrain.turns import wait_for_turn

TRAVERSE_SUFFIXES = (".json", ".geojson", ".csv", ".kml", ".kmz", ".txt")
_WITHIN_S = 48 * 3600.0


class PlanErrands:
    def __init__(self, folder: Path) -> None:
        self._folder, self._worker = folder, ThreadPoolExecutor(1, "planning")
        self._job: Future[tuple[str, Traverse | None]] | None = None
        self._stopping = threading.Event()

    def stop(self) -> None:
        """End any work, before its world closes."""
        self._stopping.set()
        if self._job is not None:
            self._job.exception()
        self._job = None
        self._stopping.clear()

    def close(self) -> None:
        self.stop()
        self._worker.shutdown()

    def attend(self, visit: Visit, asked: Requests) -> None:
        """A dropped traverse is taken out of what is asked."""
        world, state = visit.world, visit.state
        work: Callable[[], tuple[str, Traverse | None]] | None = None
        if (
            len(asked.sources) == 1
            and (path := Path(asked.sources[0])).suffix.lower() in TRAVERSE_SUFFIXES
        ):
            asked.sources, work = (), partial(_read, path)
        elif asked.find_route or asked.export:
            work = partial(self._export if asked.export else self._find, world, state)
        if work is not None and self._job is not None:
            visit.tell("The last request is still being worked on.")
        elif work is not None:
            self._job = self._worker.submit(work)
            visit.tell("Working on it.", logged=False)
        if self._job is not None and self._job.done():
            job, self._job = self._job, None
            with visit.telling_refusals():
                text, traverse = job.result()
                if traverse is not None:
                    visit.state = apply(world, state, commands.SetTraverse(traverse), None)
                visit.tell(text)

    def _pulse(self) -> None:
        if self._stopping.is_set():
            raise ImmersiveError("Stopped.")
        wait_for_turn()

    def _find(self, world: World, state: State) -> tuple[str, Traverse]:
        from immersive.planning.illustrator import traverse_start_s
        from immersive.planning.routing import find_route, stops_of

        stops, start_s, scene = stops_of(state.plan.traverse), traverse_start_s(state), world.scene
        found = find_route(
            survey_of(world, state, self._pulse),
            stops,
            start_s,
            _WITHIN_S,
            scene.vehicle,
            scene.limits,
        )
        return f"Found a route that starts at {found.start}. Undo brings the last back.", found

    def _export(self, world: World, state: State) -> tuple[str, None]:
        from immersive.planning.assessment import assess
        from immersive.planning.atlas import make_map
        from immersive.planning.draping import Draper
        from immersive.planning.grids import grid_round
        from immersive.planning.illustrator import traverse_start_s

        plan, survey, drape = state.plan, survey_of(world, state, self._pulse), world.drawing.drape
        stem, kinds = self._folder.absolute() / f"plan-{datetime.now(UTC):%Y%m%d-%H%M%S}", []
        if plan.traverse.pins:
            plan.traverse.save(f"{stem}.geojson")
            kinds += [".geojson"]
        if len(plan.traverse.pins) > 1:
            start_s, scene = traverse_start_s(state), world.scene
            report = assess(survey, plan.traverse, start_s, scene.vehicle, scene.limits)
            for suffix in ".html", ".csv":
                report.save(f"{stem}{suffix}")
                kinds += [suffix]
        if plan.overlay.map is not None and drape is not None:
            spacing_m = drape.spacings_m[0]
            grid = grid_round(world.body, drape.at, 256 * spacing_m, spacing_m, spacing_m)
            asked = Draper(survey).question(plan.overlay, state.clock.et_s)
            make_map(survey, grid, asked, plan.traverse).save(f"{stem}.tif")
            kinds += [".tif"]
        if not kinds:
            raise ImmersiveError("There is no traverse and no map to export.")
        return f"Wrote {stem}{', '.join(kinds)}", None


def _read(path: Path) -> tuple[str, Traverse]:
    traverse = Traverse.read(path)
    return f"Opened {path.name}: {len(traverse.pins):,} pins.", traverse
