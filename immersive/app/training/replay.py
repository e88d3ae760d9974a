"""A recording, for Python and for `immersive replay`."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from immersive.app.report import RunReport
from immersive.app.simulator import Simulator, check_lens
from immersive.errors import ImmersiveError
from immersive.geometry.triples import crossed
from immersive.geometry.view import View, centred_tangents, pose_looking
from immersive.render.frame import Frame
from immersive.scene.sites import Source

if TYPE_CHECKING:
    from immersive.scene.state import State
    from immersive.scene.world import World
    from immersive.sensors.capture import Capture

_PLACES = {"at", "height", "look", "eye", "target"}
_FREE = "free"


class Replay:
    """A recording, whole or cut off. Close it, or use `with`.

    A moment is a `frame`, from 0, or `seconds` from the first; a negative one counts from the end.
    A `view` is a name or a role, and the host's unless given. `at`, `height`, `look`, `eye` and
    `target` give any other.
    """

    def __init__(self, path: Source, progress: Callable[[str, float], None] | None = None) -> None:
        from immersive.exercise.recording.tape import Head, Tape

        self._tape = tape = Tape(Path(path).expanduser())
        self._simulator = Simulator._of(tape.scene, tape.about.detail, progress)
        self._head: Head | None = None
        self.frames, self.duration_s = len(tape.times_s), float(tape.times_s[-1])
        self.is_whole = tape.is_whole

    def close(self) -> None:
        self._simulator.close()
        self._tape.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def events(self) -> list[dict[str, Any]]:
        """Each has `seconds` into the recording, `elapsed_s`, `kind`, `text` and `role`."""
        from immersive.exercise.notes import Note
        from immersive.exercise.recording.topics import EVENTS

        times_s, notes = self._tape.times_of(EVENTS).clip(0), self._tape.all_of(EVENTS, Note)
        pairs = zip(times_s.tolist(), msgspec.to_builtins(notes), strict=True)
        return [
            {"seconds": at_s, **{k: note[k] for k in note if k != "told"}} for at_s, note in pairs
        ]

    def render(
        self,
        frame: int | None = None,
        *,
        seconds: float | None = None,
        view: str | None = None,
        fov: float | None = None,
        size: tuple[int, int] | None = None,
        stereo: bool = False,
        quality: str | None = None,
        exposure: float | None = None,
        **place: Any,
    ) -> Frame:
        """Return a finished picture. The host's has the recorded lens and exposure, unless told."""
        from immersive.planning.illustrator import Illustrator
        from immersive.scene.exposure import Exposure
        from immersive.scene.plan import NO_PLAN

        state, lens, own_px = self._seen(self._frame(frame, seconds), view, place)
        check_lens(75.0 if fov is None else fov, size := size or own_px)
        if fov is not None or size != own_px:
            wide_deg = 2 * np.degrees(np.arctan((lens.tangents[1] - lens.tangents[0]) / 2))
            lens = View(lens.body_from_camera, centred_tangents(fov or float(wide_deg), size))
        if exposure is not None:
            state = replace(state, exposure=Exposure(exposure, False))
        if state.plan != NO_PLAN and (state.board is not None or view is not None or place):
            with closing(Illustrator(self._world)) as illustrator:
                state = replace(state, board=illustrator.follow(state))
        views, adapts = lens.stereo() if stereo else (lens,), not (state.duty and state.duty.name)
        return self._simulator._still(state, views, size, quality, adapts)

    def capture(
        self,
        camera: Source,
        frame: int | None = None,
        *,
        seconds: float | None = None,
        view: str | None = None,
        quality: str | None = None,
        layers: bool = False,
        changes: dict[str, Any] | None = None,
        **place: Any,
    ) -> "Capture":
        """Return what one of the scene's cameras sent, or a preset or a file held to an eye."""
        from immersive.app.sensing.frames import read
        from immersive.geometry.triples import pose_of_camera
        from immersive.sensors.take import STILL, Take

        state, lens, _ = self._seen(number := self._frame(frame, seconds), view, place)
        pose, mount = lens.body_from_camera, self._simulator._mount_named(camera)
        if mount is not None:
            pose = self._world.mounts[mount].body_from_camera(state, pose_of_camera(pose))
        with self._simulator.camera(camera, quality=quality, **changes or {}) as made:
            take = Take(pose, STILL, STILL, number)
            return read(made._bench, made.spec, state, take, layers)[0]  # type: ignore[return-value]

    def pictures(
        self,
        *,
        start: float = 0.0,
        end: float | None = None,
        fps: float = 30.0,
        rate: float = 1.0,
        view: str | None = None,
        camera: Source | None = None,
        fov: float = 75.0,
        size: tuple[int, int] = (1280, 720),
        quality: str | None = None,
        **place: Any,
    ) -> Iterator[NDArray[np.uint8]]:
        """Yield what a window would show, in sRGB bytes, with nothing still streaming in."""
        from immersive.render.quality import quality_named

        check_lens(fov, size)
        start_s, end_s = (
            self._seconds(start),
            self.duration_s if end is None else self._seconds(end),
        )
        if not 1 <= fps <= 240:
            raise ImmersiveError("--fps must be from 1 to 240.")
        if not 0 < rate <= 1000:
            raise ImmersiveError("A video's --rate must be above 0, and at most 1,000.")
        if end_s < start_s:
            raise ImmersiveError("--to must not come before --from.")
        start_s = self._arrival_s(view, start_s, end_s)
        simulator, chosen = self._simulator, quality_named(quality or "high")
        mount = camera and (simulator._mount_named(camera) or simulator.add_camera(camera))
        state = replace(
            self._seen(self._tape.frame_at(start_s), view, place)[0], camera=mount or None
        )
        simulator._close_renderer()
        simulator._make_context_current()
        from immersive.app.training.kit import Kit
        from immersive.app.training.options import Sharing
        from immersive.app.training.replayer import Replayer
        from immersive.app.visit import Visit
        from immersive.simulation.inputs import Inputs

        with ExitStack() as held:
            self._head, world, kit = None, self._world, Kit(Sharing(), False, False)
            replayer = Replayer(
                world, kit, self._tape, start_s, _FREE if place else view, True, bool(place)
            )
            held.callback(replayer.close)
            visit = held.enter_context(closing(Visit(world, state, chosen, fov)))
            visit.keep_company(replayer)
            visit.arrive(wholly=True)
            replayer.rate = rate
            for number in range(int((end_s - start_s) / rate * fps + 1e-6) + 1):
                visit.advance(Inputs(), (number > 0) / fps)
                yield visit.finished_picture(size)

    def export(self, path: Source, *, fps: float = 30.0, **options: Any) -> None:
        """Write an MP4 of `pictures`."""
        from immersive.sensors.video import write_video

        if Path(path).suffix.lower() != ".mp4":
            raise ImmersiveError(f"Cannot write {path}: end the name in .mp4.")
        write_video(Path(path).expanduser(), self.pictures(fps=fps, **options), fps)

    def report(self, path: Source) -> None:
        """Write the debrief, as one HTML file. This needs no OpenGL."""
        from immersive.exercise.debrief import write_debrief

        write_debrief(self._tape, self._world, Path(path).expanduser())

    def play(self, seconds: float = 0.0, *, view: str | None = None, **run: Any) -> RunReport:
        """Show it on any display, with a slider. `run` holds arguments of `Simulator.run`."""
        from immersive.app.training.replayer import Replayer

        time_s, placed = self._seconds(seconds), any(run.get(key) is not None for key in _PLACES)
        time_s = self._arrival_s(view, time_s, self.duration_s)
        self._seen(self._tape.frame_at(time_s), view, {})
        self._head, view = None, _FREE if placed else view

        def company(world: "World", _: object, kit: Any) -> Replayer:
            return Replayer(world, kit, self._tape, time_s, view, placed=placed)

        return self._simulator.run(company=company, dig=False, **run)

    def resume(self, seconds: float = -1e-9, **run: Any) -> RunReport:
        """Go on from a moment, live. `run` holds arguments of `Simulator.run`."""
        from immersive.app.training.resuming import resumed_host

        shot = self._shot(self._tape.frame_at(self._seconds(seconds)))
        self._head = None
        run = {"name": shot.host.name, "role": shot.host.role or "none", **run}
        link = {"link": msgspec.to_builtins(self._tape.about.link), "starts": False}
        return self._simulator.run(company=resumed_host(shot), resumes=True, **{"dig": link, **run})

    @property
    def _world(self) -> "World":
        return self._simulator._world(True)

    def _seconds(self, seconds: float) -> float:
        if not abs(seconds) <= self.duration_s + 1.0:
            raise ImmersiveError(f"The recording is only {self.duration_s:.1f} s long.")
        return min(max(seconds + self.duration_s * (seconds < 0), 0.0), self.duration_s)

    def _frame(self, frame: int | None, seconds: float | None) -> int:
        if frame is None:
            return self._tape.frame_at(self._seconds(seconds or 0.0))
        if seconds is not None or not -self.frames <= frame < self.frames:
            raise ImmersiveError(f"Give a frame from 0 to {self.frames - 1}, or else seconds.")
        return frame % self.frames

    def _shot(self, frame: int) -> Any:
        from immersive.exercise.recording.tape import Head

        self._head = self._head or Head(self._tape, self._world)
        return self._head.seek(frame)

    def _arrival_s(self, view: str | None, from_s: float, to_s: float) -> float:
        """Return the first second at which someone is there to look through, or `from_s`."""
        from immersive.app.training.replayer import person_named

        if view is not None and view != _FREE:
            for time_s in (*np.arange(from_s, to_s).tolist(), to_s):
                if person_named(self._tape.shot(self._tape.frame_at(time_s)), view) is not None:
                    return time_s
        return from_s

    def _seen(
        self, frame: int, view: str | None, place: dict[str, Any]
    ) -> "tuple[State, View, tuple[int, int]]":
        from immersive.app.training.figures import rig_at
        from immersive.app.training.replayer import people_of, person_named, seen_by
        from immersive.geometry.triples import pose_of_camera
        from immersive.scene import viewpoint
        from immersive.scene.exposure import Exposure

        if (unknown := place.keys() - _PLACES) or (place and view is not None):
            raise ImmersiveError(f"A replay's view cannot be given {min(unknown or place)!r} too.")
        shot, world, size = self._shot(frame), self._world, (1280, 720)
        person = shot.host if view in (None, _FREE) else person_named(shot, view or "")
        if person is None:
            names = ", ".join(each.name for each in people_of(shot))
            raise ImmersiveError(f"Nobody is {view!r} at that moment. There are: {names}.")
        state, (head, tangents) = shot.state, shot.eyes[0]
        state = replace(state, duty=replace(state.duty, shows_cuff=False))
        if person is shot.host and not place:
            size = shot.size_px
        else:
            head, tangents = person.head, centred_tangents(75.0, size)
            own = replace(state, rig=rig_at(state.rig, head, person.body.up), helmet_lamps=False)
            if place:
                placed = viewpoint.place(world, viewpoint.Viewpoint(**place), state.rock_edits)
                own, head = placed.state, pose_of_camera(placed.body_from_camera)
            own = replace(
                own, exposure=Exposure(), pointer=None, aim=None, shows_suit=False, fade=0.0
            )
            state = seen_by(world, shot, None if place else person, own)
            assert state.duty is not None
            state = replace(state, duty=replace(state.duty, shows_cuff=False), vignette=0.0)
            state = world.stage.dressed(state, head)
        pose = pose_looking(head.origin_m, head.forward, crossed(head.forward, head.up))
        return state, View(pose, tangents), size
