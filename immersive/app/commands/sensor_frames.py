"""What `immersive render` does with a camera or a LiDAR: one frame, or a series."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from immersive.app import options
from immersive.app.commands import plan_options, sensor_options
from immersive.app.sensing.instruments import Camera, Lidar
from immersive.errors import ImmersiveError
from immersive.geometry.view import EYE_SEPARATION_M

CHOSEN_BY = ("camera", "lidar", "instrument", "trajectory", "until")
ALSO_NEEDED = ("changes", "mount", "roll", "bits", "step", "scheduler", "conventions")
_LOG_INTERVAL_S = 5.0
_log = logging.getLogger(__name__)


def render_frames(given: dict[str, Any]) -> None:
    from immersive.app.sensing.batch import check_outs

    for name in "exposure", "visor", "display":
        if given[name] is not None:
            remedy = " Use --set time_s=SECONDS." * (name == "exposure")
            raise ImmersiveError(f"--{name} is not for a camera or a LiDAR.{remedy}")
    is_series = any(given[name] is not None for name in ("trajectory", "until", "step"))
    if given["scheduler"] is not None and not is_series:
        raise ImmersiveError("--scheduler needs frames. Give --trajectory, or --until and --step.")
    where = options.viewpoint_from(given)
    with options.simulator_from(given) as simulator:
        plan_options.plan(simulator, given)
        instrument = sensor_options.instrument_from(simulator, given)
        check_outs(instrument.spec, given["out"], given["bits"], video=is_series)
        if given["stereo"]:
            if isinstance(instrument, Lidar):
                raise ImmersiveError("--stereo is not for a LiDAR.")
            if instrument.spec.stereo is None:
                instrument.change(baseline_m=EYE_SEPARATION_M)
        result = (_series if is_series else _single)(instrument, given, where)
    if given["as_json"]:
        options.print_json(result)
    elif is_series:
        print(f"Wrote {result['frames']} frames as", _summary(result["files"], given["out"]))
    else:
        print("Wrote", ", ".join(map(str, given["out"])))


def _summary(files: list[str], outs: list[Path]) -> str:
    """Name the first and the last file of each `--out`, as frames and rigs add to its name."""
    parts = []
    for out in outs:
        made = [str(out.with_name(Path(file).name)) for file in files if file.endswith(out.suffix)]
        parts += made if len(made) <= 2 else [f"{made[0]} to {made[-1]}"]
    return ", ".join(parts)


def _single(instrument: Camera | Lidar, given: dict[str, Any], where: Any) -> dict[str, Any]:
    from immersive.sensors.capture_files import save_captures

    paths: list[Path] = given["out"]
    layers = any(path.suffix.lower() == ".npz" for path in paths)
    if isinstance(instrument, Lidar):
        scan = instrument.scan(roll=given["roll"], **where)
        for path in paths:
            scan.save(path)
        metadata = scan.metadata()
    else:
        take = instrument.capture_pair if given["stereo"] else instrument.capture
        found = take(layers=layers, roll=given["roll"], **where)
        captures = found if isinstance(found, tuple) else (found,)
        for path in paths:
            save_captures(captures, path, given["bits"])
        metadata = captures[0].metadata()
    return {"files": [str(path.absolute()) for path in paths], **metadata}


def _series(instrument: Camera | Lidar, given: dict[str, Any], where: Any) -> dict[str, Any]:
    trajectory = instrument.trajectory(
        given["trajectory"],
        until=given["until"],
        step=given["step"],
        conventions=sensor_options.conventions_from(given),
        roll=given["roll"],
        **where,
    )
    keys = {name: given[name] for name in ("bits", "fps", "scheduler")}
    with _progress() as progress:
        made = instrument.record(trajectory, given["out"], progress=progress, **keys, **where)
    return {"frames": made.frames, "made": made.made, "files": made.files}


@contextmanager
def _progress() -> Iterator[Callable[[int, int], None]]:
    """A terminal gets a bar, and a log gets a line now and then."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        columns = *Progress.get_default_columns(), MofNCompleteColumn()
        with Progress(*columns, console=Console(stderr=True)) as bar:
            task = bar.add_task("Frames")
            yield lambda done, count: bar.update(task, completed=done, total=count)
        return
    due_s = 0.0

    def tell(done: int, count: int) -> None:
        nonlocal due_s
        if time.monotonic() >= due_s or done == count:
            due_s = time.monotonic() + _LOG_INTERVAL_S
            _log.info("%d of %d frames", done, count)

    yield tell
