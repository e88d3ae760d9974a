"""A LiDAR at work: beams with a width, fired from a moving instrument."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from immersive.geometry.vectors import Array
from immersive.scene.lidar_spec import LidarSpec
from immersive.sensors.reading import Reading, Setting
from immersive.sensors.take import Take

if TYPE_CHECKING:
    from immersive.scene.state import State
    from immersive.sensors.ranging import RangeFinder

# A centre, and a ring of six at 1/e². These shares match a Gaussian beam's first five moments.
_FAN_SHARES = np.array((6, 1, 1, 1, 1, 1, 1)) / 12
_RATED_REFLECTIVITY = 0.1


@dataclass(frozen=True)
class Scan(Reading):
    """Arrays are (height, width, ...), top row first, with NaN where no light came back.

    Attributes:
        range: metres, as measured.
        intensity: the target's reflectivity as measured: 1 for a white matt board, face on.
        directions: each beam's unit vector, in the instrument's axes.
        time_s: when each beam fired, from the middle of the scan.
        layers: the truth on each beam's axis: `range`, `position`, `normal` and `object`.
    """

    lidar: LidarSpec
    range: Array
    intensity: NDArray[np.float32]
    directions: Array
    time_s: Array
    layers: dict[str, np.ndarray]

    @property
    def points(self) -> Array:
        """As the instrument reports them: in its own axes, and so skewed by its motion."""
        return self.range[..., None] * self.directions

    @property
    def points_body(self) -> Array:
        """The measured points, body-fixed, with the true motion taken out."""
        origins_m, rays = self.take.rays_body(self.directions.reshape(-1, 3), self.time_s.ravel())
        return (origins_m + self.range.reshape(-1, 1) * rays).reshape(self.directions.shape)

    def metadata(self) -> dict[str, Any]:
        own = {"seed": self.lidar.seed, "lidar": msgspec.to_builtins(self.lidar)}
        return super().metadata() | own

    def save(self, path: str | os.PathLike[str], bits: int | None = None) -> None:
        """Write a point cloud (.ply, .csv), a range image (.tif, .fits, .png) or all (.npz)."""
        from immersive.sensors.scan_files import save_scan

        save_scan(self, Path(path))


def scan(finder: "RangeFinder", spec: LidarSpec, state: "State", take: Take) -> Scan:
    beams, after_s = spec.beams()
    origins_m, directions = take.rays_body(beams, after_s)
    echoes = finder.cast(state, origins_m, directions, fan_rad=spec.beam_rad / 2)

    ranges_m, shares = echoes.fan_range_m, _FAN_SHARES if spec.beam_rad else 1.0
    seen = ranges_m >= max(spec.min_range_m, 1e-6)
    light = np.where(seen, shares * echoes.reflectivity / ranges_m**2, 0.0)
    total = light.sum(axis=1)
    if spec.returns == "mean":
        measured_m = np.where(seen, light * ranges_m, 0.0).sum(axis=1) / np.maximum(total, 1e-300)
    elif spec.returns == "first":
        measured_m = np.where(seen, ranges_m, np.inf).min(axis=1)
    else:
        measured_m = np.where(seen, ranges_m, 0.0).max(axis=1)
    noise = np.random.default_rng((spec.seed, take.frame)).standard_normal((2, len(beams)))
    total *= 1 + spec.intensity_noise * noise[1]
    measured_m[~(total * spec.max_range_m**2 >= _RATED_REFLECTIVITY)] = np.nan

    shape = spec.height, spec.width
    positions_m = origins_m + ranges_m[:, :1] * directions
    return Scan(
        take,
        Setting.of(finder.world, state),
        spec,
        (measured_m + spec.range_noise_m * noise[0]).reshape(shape),
        (total * measured_m**2).astype(np.float32).reshape(shape),
        beams.reshape(*shape, 3),
        after_s.reshape(shape),
        {
            "range": ranges_m[:, 0].reshape(shape),
            "position": positions_m.reshape(*shape, 3),
            "normal": echoes.normal_body.reshape(*shape, 3),
            "object": echoes.object.reshape(shape),
        },
    )
