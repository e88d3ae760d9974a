"""A trajectory's frames as files. A batch that was stopped goes on where it left off."""

import json
import logging
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec

import immersive
from immersive.app.folders import check_folder
from immersive.app.sensing.bench import Bench
from immersive.app.sensing.job import FOR_VIDEO, RECORD, Job, make_frame, mark_of, packed
from immersive.errors import ImmersiveError
from immersive.files import atomic_write
from immersive.scene.camera_spec import CameraSpec
from immersive.scene.lidar_spec import LidarSpec
from immersive.scene.luggage import files_of
from immersive.scene.state import State
from immersive.scene.trajectory import Trajectory
from immersive.sensors.capture_files import CAPTURE_SUFFIXES, check_bits
from immersive.sensors.image_files import check_suffix
from immersive.sensors.scan_files import SCAN_SUFFIXES
from immersive.sensors.video import write_video

Files = dict[tuple[str, str], bytes]
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recording:
    """`made` of the `frames` were drawn by this run. An earlier one had finished the rest."""

    frames: int
    made: int
    files: list[str]


class _Shelf:
    """Where a batch's files go. A frame's record is written last, so it vouches for the others."""

    def __init__(self, names: dict[str, Path], sides: tuple[str, ...], count: int) -> None:
        self._names, self.sides = names | {RECORD: next(iter(names.values()))}, sides
        self._digits = max(len(str(count - 1)), 5)

    def path(self, frame: int, side: str, kind: str) -> Path:
        name = self._names[kind]
        stem = f"{name.stem}-{frame:0{self._digits}d}{side}"
        if kind == FOR_VIDEO:
            return self.reel / f"{stem}.png"
        return name.with_name(stem + (RECORD if kind == RECORD else name.suffix))

    @property
    def reel(self) -> Path:
        """The folder that holds a video's pictures until it is whole."""
        return self._names[FOR_VIDEO].with_name(f".{self._names[FOR_VIDEO].name}.frames")

    def video(self, side: str) -> Path:
        return self._names[FOR_VIDEO].with_stem(self._names[FOR_VIDEO].stem + side)

    def holds(self, frame: int, mark: str, kinds: Iterable[str]) -> bool:
        return all(
            _mark_in(self.path(frame, side, RECORD)) == mark
            and all(self.path(frame, side, kind).is_file() for kind in kinds)
            for side in self.sides
        )

    def put(self, frame: int, files: Files) -> None:
        for side in self.sides:
            self.path(frame, side, RECORD).unlink(missing_ok=True)
        for side, kind in sorted(files, key=lambda key: key[1] == RECORD):
            with atomic_write(self.path(frame, side, kind)) as partial:
                partial.write_bytes(files[side, kind])


def record(
    bench: Bench,
    spec: CameraSpec | LidarSpec,
    start: State,
    trajectory: Trajectory,
    outs: Sequence[str | os.PathLike[str]],
    bits: int | None,
    fps: float,
    scheduler: str | None,
    progress: Callable[[int, int], None] | None,
) -> Recording:
    names = check_outs(spec, [Path(out) for out in outs], bits, video=True)
    if not 0.1 <= fps <= 240:
        raise ImmersiveError(f"--fps {fps:g} is out of range. Give 0.1 to 240.")
    job = _job(bench, spec, start, tuple(names), bits)
    job_bytes, count = msgspec.msgpack.encode(job), len(trajectory)
    marks = [mark_of(job_bytes, trajectory[n : n + 1]) for n in range(count)]
    shelf, kinds = _Shelf(names, job.sides, count), [kind for kind in names if kind != FOR_VIDEO]
    whole = mark_of(job_bytes + repr(float(fps)).encode(), trajectory)
    film = {"version": 1, "frames": count, "fps": float(fps), "job": whole}
    filming = FOR_VIDEO in names and not all(
        _mark_in(_beside(shelf.video(side))) == whole and shelf.video(side).is_file()
        for side in job.sides
    )
    wanted = [n for n in range(count) if not shelf.holds(n, marks[n], names if filming else kinds)]
    if len(wanted) < count:
        _log.info("%d of the %d frames are there already.", count - len(wanted), count)

    tell = progress or (lambda *_: None)
    tell(done := count - len(wanted), count)
    gpus = set()
    for frame, files in _made(bench, job, job_bytes, trajectory, wanted, marks, scheduler):
        shelf.put(frame, files)
        gpus.add(json.loads(files[job.sides[0], RECORD])["gpu"])
        tell(done := done + 1, count)
    if len(gpus) > 1:
        _log.warning("Frames may differ slightly, as they are from: %s.", "; ".join(sorted(gpus)))

    for side in job.sides if filming else ():
        video = shelf.video(side)
        _beside(video).unlink(missing_ok=True)
        write_video(video, (shelf.path(n, side, FOR_VIDEO) for n in range(count)), fps)
        with atomic_write(_beside(video)) as partial:
            partial.write_text(f"{json.dumps(film)}\n", "utf-8")
    paths = [
        shelf.path(n, side, kind) for kind in kinds for n in range(count) for side in job.sides
    ]
    if FOR_VIDEO in names:
        shutil.rmtree(shelf.reel, ignore_errors=True)
        paths += map(shelf.video, job.sides)
    return Recording(count, len(wanted), [str(path.absolute()) for path in paths])


def check_outs(
    spec: CameraSpec | LidarSpec, paths: Sequence[Path], bits: int | None, video: bool
) -> dict[str, Path]:
    """Return the names by their kinds, or refuse them before any work is done."""
    known = CAPTURE_SUFFIXES if isinstance(spec, CameraSpec) else SCAN_SUFFIXES
    names: dict[str, Path] = {}
    for path in paths:
        if path.suffix.lower() == FOR_VIDEO and not video:
            raise ImmersiveError(f"{path} needs frames. Give --trajectory, or --until and --step.")
        kind = check_suffix(path, (*known, FOR_VIDEO))
        if names.setdefault(kind, path) != path and video:
            raise ImmersiveError(
                f"{names[kind]} and {path} are of one kind. Give one --out of each."
            )
        check_bits(path, bits)
        check_folder(path.parent, "Give another --out.")
    if not names:
        raise ImmersiveError("Give at least one --out.")
    return names


def _job(
    bench: Bench,
    spec: CameraSpec | LidarSpec,
    start: State,
    kinds: tuple[str, ...],
    bits: int | None,
) -> Job:
    world = bench.world()
    sizes = {str(path): path.stat().st_size for group in files_of(world.scene) for path in group}
    return Job(
        immersive.__version__,
        world.scene,
        sizes,
        world.surface.detail is not None,
        0 if world.soil.empty else world.soil.version,
        bench.quality.name,
        spec if isinstance(spec, CameraSpec) else None,
        spec if isinstance(spec, LidarSpec) else None,
        start,
        kinds,
        bits,
    )


def _made(
    bench: Bench,
    job: Job,
    job_bytes: bytes,
    trajectory: Trajectory,
    wanted: list[int],
    marks: list[str],
    scheduler: str | None,
) -> Iterator[tuple[int, Files]]:
    if scheduler is None or not wanted:
        for n in wanted:
            yield n, make_frame(bench, job, trajectory[n : n + 1], n, marks[n])
        return
    from immersive.app.sensing.workers import spread

    if job.soil_version and job.scene.soil.file is None:
        raise ImmersiveError("Workers cannot see soil that is not saved. Save the scene first.")
    yield from spread(scheduler, job_bytes, [(n, packed(trajectory[n : n + 1])) for n in wanted])


def _beside(video: Path) -> Path:
    return video.with_name(video.name + RECORD)


def _mark_in(path: Path) -> str | None:
    try:
        return json.loads(path.read_bytes())["job"]
    except (OSError, ValueError, KeyError, TypeError):
        return None
