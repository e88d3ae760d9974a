"""A batch's work, in a form that another machine can do: plain bytes in, files' bytes out."""

import hashlib
import json
import tempfile
from pathlib import Path

import msgspec
import numpy as np

from immersive.app.sensing.bench import Bench
from immersive.app.sensing.frames import read_row
from immersive.scene.camera_spec import CameraSpec
from immersive.scene.lidar_spec import LidarSpec
from immersive.scene.scene import Scene
from immersive.scene.state import State
from immersive.scene.trajectory import Trajectory

RECORD = ".json"
# The kind of file that a video is made from.
FOR_VIDEO = ".mp4"
SIDES = {1: ("",), 2: ("-left", "-right")}


class Job(msgspec.Struct, frozen=True):
    """All that a frame's bytes depend on, but for its row of the trajectory and the GPU.

    `sizes` are those of the scene's files, and `kinds` the suffixes that are wanted.
    """

    release: str
    scene: Scene
    sizes: dict[str, int]
    detail: bool
    soil_version: int
    quality: str
    camera: CameraSpec | None
    lidar: LidarSpec | None
    start: State
    kinds: tuple[str, ...]
    bits: int | None

    @property
    def sides(self) -> tuple[str, ...]:
        return SIDES[2 if self.camera and self.camera.stereo else 1]


def packed(rows: Trajectory) -> bytes:
    parts = rows.et_s, rows.body_from_camera, rows.rates, rows.play_s
    return np.hstack([part.reshape(len(rows), -1) for part in parts]).astype("<f8").tobytes()


def unpacked(data: bytes) -> Trajectory:
    table = np.frombuffer(data, "<f8").reshape(-1, 24).astype(np.float64)
    poses, rates = table[:, 1:17].reshape(-1, 4, 4), table[:, 17:23].reshape(-1, 2, 3)
    return Trajectory(table[:, 0], poses, rates, table[:, 23])


def mark_of(job_bytes: bytes, row: Trajectory) -> str:
    """Return what tells this frame of this job from any other."""
    return hashlib.sha256(job_bytes + packed(row)).hexdigest()[:24]


def make_frame(
    bench: Bench, job: Job, row: Trajectory, frame: int, mark: str
) -> dict[tuple[str, str], bytes]:
    """Return the contents of each file, by its side and its suffix."""
    spec = job.camera or job.lidar
    assert spec is not None
    readings = read_row(bench, spec, job.start, row, frame, ".npz" in job.kinds, pair=True)
    driver, files = bench.sensor().renderer.driver, {}
    with tempfile.TemporaryDirectory(prefix="immersive-") as folder:
        for side, reading in zip(job.sides, readings, strict=True):
            for kind in job.kinds:
                path = Path(folder, f"frame{'.png' if kind == FOR_VIDEO else kind}")
                reading.save(path, 8 if kind == FOR_VIDEO else job.bits)
                files[side, kind] = path.read_bytes()
            record = reading.metadata() | {
                "gpu": f"{driver.renderer}, {driver.version}",
                "job": mark,
            }
            files[side, RECORD] = f"{json.dumps(record, indent=1)}\n".encode()
    return files
