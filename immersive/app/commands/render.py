"""`immersive render`: a finished picture, its layers, or a sensor's frames."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from immersive.app import options
from immersive.app.commands import plan_options, sensor_options
from immersive.app.commands.replay import View, render_replayed
from immersive.app.commands.sensor_frames import ALSO_NEEDED, CHOSEN_BY, render_frames
from immersive.app.commands.window_files import check_pictures, write_windows
from immersive.app.folders import check_folder
from immersive.app.parsing import parse_size
from immersive.errors import ImmersiveError
from immersive.render.frame import check_output


def render(
    out: Annotated[
        list[Path],
        typer.Option(
            metavar="FILE",
            help="A picture (.png, .jpg), layers (.npz) or, from a sensor, more. May repeat.",
        ),
    ],
    sources: options.Sources = None,
    stereo: Annotated[bool, typer.Option("--stereo", help="Side by side, left first.")] = False,
    display: Annotated[
        str | None,
        typer.Option(metavar="LAYOUT", help="Write NAME-0.png, NAME-1.png, ... for its windows."),
    ] = None,
    time: options.Time = None,
    at: options.At = None,
    height: options.Height = None,
    sun: options.Sun = None,
    sun_dir: options.SunDir = None,
    look: options.Look = None,
    eye: options.Eye = None,
    target: options.Target = None,
    exposure: options.Exposure = None,
    models: options.Models = None,
    lamps: options.Lamps = None,
    visor: options.Visor = None,
    suit: options.Suit = False,
    play: options.Play = 0.0,
    ride: options.Ride = None,
    oems: options.Oems = None,
    crafts: options.Crafts = None,
    trails: options.Trails = None,
    dust: options.Dust = None,
    source_mesh: options.SourceMesh = False,
    show_pages: options.ShowPages = False,
    fov: options.Fov = None,
    size: options.Size = None,
    quality: options.Quality = None,
    surface: options.Surface = None,
    detail: options.Detail = None,
    catalogues: options.Catalogues = None,
    seed: options.Seed = None,
    kernels: options.Kernels = None,
    band: options.Band = None,
    crs: options.Crs = None,
    units: options.Units = None,
    values: options.Values = None,
    nodata: options.Nodata = None,
    traverse: plan_options.TraverseFile = None,
    towers: plan_options.Towers = None,
    relays: plan_options.Relays = None,
    heat_maps: plan_options.HeatMaps = None,
    map_kind: plan_options.MapKind = None,
    days: plan_options.Days = None,
    contours: plan_options.Contours = None,
    chart: plan_options.Chart = None,
    overhead: plan_options.Overhead = None,
    rover: plan_options.RoverMode = None,
    seat: plan_options.Seat = None,
    trick: plan_options.Trick = None,
    preset: options.Preset = None,
    scale: options.Scale = 1.0,
    camera: sensor_options.CameraName = None,
    lidar: sensor_options.LidarName = None,
    changes: sensor_options.Changes = None,
    mount: sensor_options.Mount = None,
    instrument: sensor_options.Instrument = None,
    roll: sensor_options.Roll = None,
    bits: sensor_options.Bits = None,
    conventions: sensor_options.Conventions = None,
    trajectory: sensor_options.TrajectoryFile = None,
    until: sensor_options.Until = None,
    step: sensor_options.Step = None,
    fps: sensor_options.Fps = 10.0,
    scheduler: sensor_options.Scheduler = None,
    replay: Annotated[
        Path | None, typer.Option(metavar="FILE.mcap", help="Draw a frame of a recording.")
    ] = None,
    frame: Annotated[int | None, typer.Option(metavar="N", help="That frame, from 0.")] = None,
    view: View = None,
    as_json: options.Json = False,
) -> None:
    """Render a picture with no display, or what a camera or a LiDAR sends along a path."""
    given = dict(locals())
    if replay is not None:
        facts = render_replayed(given)
        options.print_json(facts) if as_json else print("Wrote", ", ".join(map(str, out)))
        return
    if frame is not None or view is not None:
        raise ImmersiveError("--frame and --view need --replay.")
    if any(given[name] is not None for name in CHOSEN_BY):
        if trick is not None:
            raise ImmersiveError(
                "--trick cannot go with a sensor here. Use `immersive run --camera`."
            )
        render_frames(given)
        return
    for name in ALSO_NEEDED:
        if given[name] is not None and given[name] != []:
            shown = {"changes": "set", "conventions": "convention"}.get(name, name)
            raise ImmersiveError(f"--{shown} needs --camera or --lidar.")
    for path in out:
        check_folder(check_output(path).parent, "Give another --out.")
    if display is not None:
        check_pictures(out)
        if stereo:
            raise ImmersiveError("--stereo cannot go with --display. Set `stereo` in the layout.")
        with options.simulator_from(given) as simulator:
            plan_options.plan(simulator, given)
            viewpoint = options.viewpoint_from(given)
            images = simulator.render_wall(
                display, preset=preset, scale=scale, quality=quality, trick=trick, **viewpoint
            )
        write_windows(images, out, as_json)
        return
    with options.simulator_from(given) as simulator:
        plan_options.plan(simulator, given)
        still = simulator.render(
            trick=trick,
            fov=75.0 if fov is None else fov,
            size=parse_size(size or "1280x720"),
            stereo=stereo,
            quality=quality,
            **options.viewpoint_from(given),
        )
    for path in out:
        still.save(path)
    if as_json:
        ground = np.isfinite(still.range)
        options.print_json(
            {
                "files": [str(path.absolute()) for path in out],
                "ev100": still.ev100,
                "ground_percent": 100 * float(ground.mean()),
                "lit_percent": 100 * float((still.sun > 0.5).sum() / max(ground.sum(), 1)),
            }
        )
    else:
        print("Wrote", ", ".join(map(str, out)))
