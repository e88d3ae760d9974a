"""One frame from either kind of instrument."""

from dataclasses import replace
from typing import TYPE_CHECKING

import msgspec

from immersive.app.sensing.bench import Bench
from immersive.geometry.vectors import vec3
from immersive.scene.camera_spec import CameraSpec
from immersive.scene.lidar_spec import LidarSpec
from immersive.scene.trajectory import Trajectory
from immersive.sensors.capture import Capture
from immersive.sensors.lidar import Scan, scan
from immersive.sensors.take import Take

if TYPE_CHECKING:
    from immersive.scene.state import State


def read(
    bench: Bench,
    spec: CameraSpec | LidarSpec,
    state: "State",
    take: Take,
    layers: bool = False,
    pair: bool = False,
) -> list[Capture | Scan]:
    """Return a scan, a capture or, for a `pair` from a stereo rig, two captures."""
    sensor = bench.sensor()
    with sensor.renderer.world.driven_until(state.play_s):
        if isinstance(spec, LidarSpec):
            return [scan(sensor.finder, spec, state, take)]
        if spec.stereo is None:
            return [sensor.capture(spec, state, take, layers)]
        left = sensor.capture(spec, state, take.of_eye(spec.stereo, -1), layers)
        if not pair:
            return [left]
        # The right camera is exposed as long as the left, and has flaws of its own.
        other = msgspec.structs.replace(spec, seed=(spec.seed + 1) % 2**32)
        take = replace(take.of_eye(spec.stereo, 1), exposure_s=left.exposure_s)
        return [left, sensor.capture(other, state, take, layers)]


def read_row(
    bench: Bench,
    spec: CameraSpec | LidarSpec,
    start: "State",
    row: Trajectory,
    frame: int,
    layers: bool,
    pair: bool = False,
) -> list[Capture | Scan]:
    """Do as `read` for a trajectory's one row. No earlier frame changes a bit of the result."""
    from immersive.scene.posing import posed

    renderer, pose = bench.sensor().renderer, row.body_from_camera[0]
    renderer.start_afresh()
    state = posed(renderer.world, start, pose, row.et_s.item(), row.play_s.item())
    take = Take(pose, vec3(row.rates[0, 0]), vec3(row.rates[0, 1]), frame)
    return read(bench, spec, state, take, layers, pair)
