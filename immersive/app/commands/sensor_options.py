"""The options for cameras and LiDARs, and the instruments that they describe."""

from typing import Annotated, Any

from immersive.app.options import option
from immersive.app.parsing import parse_size
from immersive.app.sensing.instruments import Camera, Lidar
from immersive.app.simulator import Simulator
from immersive.errors import ImmersiveError
from immersive.scene.instruments import parse_changes

_SENSORS, _SERIES = "Cameras and LiDARs", "A series of frames"

CameraName = Annotated[
    str | None,
    option(_SENSORS, "NAME|FILE", "One of the scene's cameras, a preset, or a file.", "--camera"),
]
LidarName = Annotated[
    str | None, option(_SENSORS, "NAME|FILE", "Scan with a LiDAR instead.", "--lidar")
]
Mount = Annotated[
    str | None, option(_SENSORS, "NAME", "Put the LiDAR where this camera of the scene is.")
]
Changes = Annotated[
    list[str] | None,
    option(_SENSORS, "KEY=VALUE", "Change it: bits=8, time_s=0.01, off=psf,smear.", "--set"),
]
Instrument = Annotated[
    str | None, option(_SENSORS, "NAME|ID", "Take the pose and the field from --kernel files.")
]
Roll = Annotated[float | None, option(_SENSORS, "DEG", "Dip the camera's right side.")]
Bits = Annotated[int | None, option(_SENSORS, "8|16", "8 stores the picture, and 16 the DN.")]
TrajectoryFile = Annotated[
    str | None, option(_SERIES, "FILE", "A CSV, or a PANGU flight file.", "--trajectory")
]
Until = Annotated[str | None, option(_SERIES, "UTC", "Take frames from --time until then.")]
Step = Annotated[str | None, option(_SERIES, "SPAN", "Between frames, such as 0.1s or 4h.")]
Fps = Annotated[float, option(_SERIES, "N", "Frames a second in an .mp4. Default: 10.")]
Scheduler = Annotated[
    str | None, option(_SERIES, "ADDRESS", "Spread the frames over a Dask cluster.")
]
Conventions = Annotated[
    list[str] | None,
    option(_SENSORS, "KEY=VALUE", "How PANGU's angles are read. May repeat.", "--convention"),
]


def changes_from(given: dict[str, Any]) -> dict[str, Any]:
    """Return what --set, --size and --fov ask of a camera."""
    changes = parse_changes(given.get("changes") or ())
    if clash := changes.keys() & {"instrument", "quality", "mount"}:
        raise ImmersiveError(f"--set has no key {min(clash)!r}. That is an option of its own.")
    if given.get("fov") is not None:
        changes["fov_deg"] = given["fov"]
    if given.get("size") is not None:
        changes["size"] = parse_size(given["size"])
    return changes


def conventions_from(given: dict[str, Any]) -> dict[str, Any]:
    return parse_changes(given.get("conventions") or (), "--convention")


def instrument_from(simulator: Simulator, given: dict[str, Any]) -> Camera | Lidar:
    shared = {"instrument": given.get("instrument"), "quality": given.get("quality")}
    changes = changes_from(given)
    if given.get("lidar") is None:
        if given.get("mount") is not None:
            raise ImmersiveError("--mount goes with --lidar. Name a mounted camera with --camera.")
        return simulator.camera(given.get("camera"), **shared, **changes)
    if given.get("camera") is not None:
        raise ImmersiveError("Give --camera or --lidar, not both.")
    if given.get("fov") is not None:
        changes["fov_deg"] = given["fov"], given["fov"]
    return simulator.lidar(given["lidar"], mount=given.get("mount"), **shared, **changes)
