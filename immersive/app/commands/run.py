"""`immersive run`: the simulator."""

from pathlib import Path
from typing import Annotated

import typer

from immersive.app import options
from immersive.app.cockpit.result import result_of
from immersive.app.commands import crew_options, dig_options, plan_options, sensor_options
from immersive.app.parsing import parse_size
from immersive.app.report import RunReport


def run(
    sources: options.Sources = None,
    display: Annotated[
        str,
        typer.Option(
            metavar="auto|xr|window|browser|none|LAYOUT", help="auto: a headset, else a window."
        ),
    ] = "auto",
    frames: options.Frames = None,
    rate: Annotated[float, typer.Option(metavar="N", help="Run time N times as fast.")] = 1.0,
    seated: options.Seated = False,
    out: options.Folder = Path("immersive-views"),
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
    fov: options.Fov = 75.0,
    size: options.Size = "1280x720",
    quality: options.Quality = None,
    governor: options.Governor = None,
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
    camera: sensor_options.CameraName = None,
    changes: sensor_options.Changes = None,
    dig: dig_options.Dig = None,
    demo: dig_options.Demo = False,
    tool: dig_options.Tool = None,
    soil: dig_options.Soil = None,
    mode: dig_options.Mode = None,
    delay: dig_options.Delay = None,
    jitter: dig_options.Jitter = None,
    loss: dig_options.Loss = None,
    blackouts: dig_options.Blackouts = None,
    device: dig_options.Device = None,
    address: dig_options.Address = None,
    emulate: dig_options.Emulate = False,
    workspace_scale: dig_options.WorkspaceScale = None,
    force_scale: dig_options.ForceScale = None,
    goal: dig_options.Goal = None,
    log: dig_options.Log = None,
    console: options.Console = "auto",
    local: options.Local = False,
    launch: options.Launch = True,
    preset: options.Preset = None,
    pattern: options.Pattern = None,
    scale: options.Scale = 1.0,
    port: options.Port = None,
    key: options.Key = None,
    name: crew_options.Name = None,
    role: crew_options.Role = None,
    host: crew_options.Hosts = None,
    instructor: crew_options.Instructor = None,
    record: crew_options.Record = None,
    no_record: crew_options.NoRecord = False,
    listen: crew_options.Listen = None,
    crew_port: crew_options.CrewPort = None,
    web_port: crew_options.WebPort = None,
    tls: crew_options.Tls = None,
    stun: crew_options.Stun = None,
    audio: crew_options.Audio = None,
    as_json: options.Json = False,
) -> None:
    """Stand on the surface, in a headset, a window, a browser or a wall. This is the default."""
    given = dict(locals())
    with options.simulator_from(given) as simulator:
        plan_options.plan(simulator, given)
        if changes:
            camera = simulator.add_camera(camera or "helmet", set=changes)
        report = simulator.run(
            camera=camera,
            display=display,
            frames=frames,
            rate=rate,
            seated=seated,
            out=out,
            fov=75.0 if fov is None else fov,
            size=parse_size(size or "1280x720"),
            quality=quality,
            governor=governor,
            dig=dig_options.dig_from(given),
            demo=demo,
            console=console,
            local=local,
            launch=launch,
            preset=preset,
            pattern=pattern,
            scale=scale,
            port=port,
            key=key,
            trick=trick,
            **options.viewpoint_from(given),
            **crew_options.sharing_of(given),
        )
    print_report(report, out, as_json)


def print_report(report: RunReport, out: Path, as_json: bool) -> None:
    if as_json:
        options.print_json(report)
        return
    if report.dig is not None:
        print(result_of(report.dig))
    if report.files:
        print(f"Views of {report.site} are in {out.absolute()}")
