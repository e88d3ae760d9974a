"""`immersive bench`: frame times of each kind of use."""

from typing import Annotated, Any

import typer

from immersive.app import options
from immersive.app.benchmark import tasks
from immersive.app.commands import dig_options, sensor_options
from immersive.app.parsing import parse_size
from immersive.errors import ImmersiveError

_PASSED_ON = (
    *("frames", "speed", "rate", "refresh", "stereo", "lens", "loaded", "camera", "xr", "out"),
    *("detail", "seed"),
)


def bench(
    sources: options.Sources = None,
    task: Annotated[
        str, typer.Option(metavar="NAME", help=f"{', '.join(tasks.TASKS)}, or all.")
    ] = "walk",
    frames: Annotated[int | None, typer.Option(metavar="N", help="How many to time.")] = None,
    speed: Annotated[float | None, typer.Option(metavar="M/S", help="Of a walk.")] = None,
    rate: Annotated[
        float | None, typer.Option(metavar="N", help="Run time N times as fast.")
    ] = None,
    refresh: Annotated[
        float | None, typer.Option(metavar="HZ", help="The rate at which frames are paced.")
    ] = None,
    stereo: Annotated[bool, typer.Option("--stereo/--mono", help="Two eyes, or one.")] = True,
    lens: Annotated[
        bool, typer.Option("--lens", help="Leave out what a round lens would hide.")
    ] = False,
    loaded: Annotated[
        bool, typer.Option("--loaded", help="Add dense rocks, helmet lamps and a driving rover.")
    ] = False,
    xr: Annotated[bool, typer.Option("--xr", help="Also time OpenXR's calls, apart.")] = False,
    out: Annotated[str | None, typer.Option(metavar="FILE", help="Save the last frame.")] = None,
    camera: sensor_options.CameraName = None,
    tool: dig_options.Tool = None,
    soil: dig_options.Soil = None,
    mode: dig_options.Mode = None,
    delay: dig_options.Delay = None,
    emulate: dig_options.Emulate = False,
    time: options.Time = None,
    at: options.At = None,
    ride: options.Ride = None,
    play: options.Play = 0.0,
    size: options.Size = None,
    quality: options.Quality = "high",
    governor: options.Governor = False,
    detail: options.Detail = None,
    seed: options.Seed = None,
    kernels: options.Kernels = None,
    as_json: options.Json = False,
) -> None:
    """Time the frames of a walk, a drive, a dig, a descent, an asteroid, a wall or a camera."""
    given, task = dict(locals()), task.strip().lower()
    if task == "all" and out is not None:
        raise ImmersiveError("--out saves the frame of one task, so it cannot go with --task all.")
    common: dict[str, Any] = {name: given[name] for name in _PASSED_ON} | {
        "size": None if size is None else parse_size(size),
        "quality": quality or "high",
        "governor": bool(governor),
        "kernels": kernels or (),
        "progress": options.Progress(),
    }
    results, dig = {}, dig_options.dig_from(given)
    for name in tasks.TASKS if task == "all" else [task]:
        # Among all, those with a site of their own keep to it.
        usual = tasks.task_named(name)
        own_site = task == "all" and usual.site is not None
        results[name] = tasks.bench(
            *() if own_site else sources or (),
            task=name,
            dig=dig if isinstance(dig, dict) and (usual.digs or task != "all") else None,
            **common,
            **{} if own_site else options.viewpoint_from(given),
        )
        if not as_json:
            _print(results[name])
    if as_json:
        options.print_json(results if task == "all" else results[task])


def _print(result: dict[str, Any]) -> None:
    width, height = result["size"]
    print(f"{result['task']}: {result['site']}, on {result['renderer']}")
    print(
        f"{result['frames']} frames of {result['views']} x {width} x {height}, {result['quality']}"
    )
    if "pages" in result:
        _print_headset(result)
    rows = {"frame": result["frame_ms"], "python": result.get("python_ms")}
    rows |= {**result.get("passes_ms", {}), "openxr (apart)": result.get("openxr_ms")}
    print(f"{'ms':16}" + "".join(f"{column:>9}" for column in result["frame_ms"]))
    for name, times in rows.items():
        if times is not None:
            print(f"{name:16}" + "".join(f"{ms:9.2f}" for ms in times.values()))
    if "missed_percent" in result:
        print(f"{result['missed_percent']:.1f}% of frames took longer than the display's period")
    print(flush=True)


def _print_headset(result: dict[str, Any]) -> None:
    pages = result["pages"]
    print(
        f"At {result['speed_m_s']:.1f} m/s, {result['ground_percent']:.0f}% of pixels are ground. "
        f"{result['tiles_streamed']} tiles came in; the finest level was late in "
        f"{result['late_percent']:.1f}% of frames"
    )
    print(
        f"{result['fewest_rocks']:,} rocks or more in range, {result['lamps']} lamps; a frame "
        f"wants {pages['wanted']:.0f} shadow pages and draws {pages['drawn']:.0f}"
    )
    if shares := result["governor_percent"]:
        print(f"Frames at each of the governor's steps: {', '.join(f'{s:.0f}%' for s in shares)}")
    if dug := result["dig"]:
        print(
            f"Digging at {dug['real_time_factor']:.2f} x real time (at least "
            f"{dug['least_real_time_factor']:.2f}), up to {dug['most_awake']:,} particles awake; "
            f"{1e3 * dug['delivered_kg']:.0f} g delivered, peak force {dug['peak_force_n']:.0f} N"
        )
        if dug["haptic_rate_hz"] is not None:
            print(
                f"The emulated haptic loop ran at {dug['haptic_rate_hz']:.1f} Hz, with "
                f"{dug['haptic_jitter_p99_ms']:.3f} ms of jitter at p99"
            )
