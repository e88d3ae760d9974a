"""`immersive bench`: frame times on the headset's path."""

from typing import Annotated, Any

import typer

from immersive.app import options
from immersive.app.commands import dig_options, sensor_options
from immersive.app.parsing import parse_size


def bench(
    sources: options.Sources = None,
    frames: Annotated[int, typer.Option(metavar="N", min=1, max=10**6)] = 2000,
    speed: Annotated[
        float, typer.Option(metavar="M/S", min=0, max=50, help="Over the ground.")
    ] = 10,
    rate: Annotated[float, typer.Option(metavar="N", help="Run time N times as fast.")] = 1.0,
    stereo: Annotated[bool, typer.Option("--stereo/--mono", help="A headset, or a window.")] = True,
    loaded: Annotated[
        bool, typer.Option("--loaded", help="Add dense rocks, helmet lamps and a driving rover.")
    ] = False,
    xr: Annotated[bool, typer.Option("--xr", help="Also time OpenXR's calls, apart.")] = False,
    out: Annotated[str | None, typer.Option(metavar="FILE", help="Save the last frame.")] = None,
    camera: sensor_options.CameraName = None,
    dig: dig_options.Dig = None,
    tool: dig_options.Tool = None,
    soil: dig_options.Soil = None,
    mode: dig_options.Mode = None,
    delay: dig_options.Delay = None,
    emulate: dig_options.Emulate = False,
    time: options.Time = None,
    at: options.At = None,
    ride: options.Ride = None,
    play: options.Play = 0.0,
    size: options.Size = "2160x2160",
    quality: options.Quality = "high",
    detail: options.Detail = None,
    seed: options.Seed = None,
    kernels: options.Kernels = None,
    as_json: options.Json = False,
) -> None:
    """Time a walk with the eye at 2 m, turning, with streaming on; or a ride, or a dig."""
    given = dict(locals())
    from immersive.app.benchmark import Course, run_benchmark
    from immersive.app.cockpit.settings import chosen_dig
    from immersive.scene.viewpoint import Viewpoint

    size_px = parse_size(size or "2160x2160")
    with options.simulator_from(given) as simulator:
        spec = chosen_dig(simulator._scene.dig, dig_options.dig_from(given) or False)
        course = Course(
            frames, speed, rate, size_px, stereo, quality or "high", xr, out, loaded, spec, camera
        )
        world = simulator._world(detail_by_default=True)
        result = run_benchmark(world, Viewpoint(**options.viewpoint_from(given)), course)
    if as_json:
        options.print_json(result)
    else:
        _print(result)


def _print(result: dict[str, Any]) -> None:
    width, height = result["size"]
    print(f"{result['renderer']}: {result['site']}")
    print(
        f"{result['frames']} frames of {result['eyes']} x {width} x {height}, {result['quality']}, "
        f"at {result['speed_m_s']:.1f} m/s; {result['ground_percent']:.0f}% of pixels are ground"
    )
    pages = result["pages"]
    print(
        f"{result['fewest_rocks']:,} rocks or more in range, {result['lamps']} lamps; a frame "
        f"wants {pages['wanted']:.0f} shadow pages and draws {pages['drawn']:.0f}"
    )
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
    rows = {"frame": result["frame_ms"], "python": result["python_ms"], **result["passes_ms"]}
    if result["openxr_ms"] is not None:
        rows["openxr (apart)"] = result["openxr_ms"]
    print(f"{'ms':16}{'median':>8}{'p99':>8}{'max':>8}")
    for name, times in rows.items():
        print(f"{name:16}{times['median']:8.2f}{times['p99']:8.2f}{times['max']:8.2f}")
    print(
        f"{result['frames_per_s']:.1f} frames/s unpaced; {result['tiles_streamed']} tiles came in; "
        f"the finest level was late in {result['late_percent']:.1f}% of frames"
    )
