"""The options that several commands share, and how their text becomes the API's arguments."""

import dataclasses
import json
import logging
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import msgspec
import typer

from immersive.app.parsing import parse_model, parse_numbers, parse_place
from immersive.app.simulator import Simulator

_WHERE, _LOOKS, _DEMS = "Where and when", "Appearance", "DEMs that do not describe themselves"
_KIT, _WALLS = "Models and lamps", "Walls"


def option(panel: str, metavar: str | None, text: str, *names: str) -> Any:
    return typer.Option(
        *names, metavar=metavar, help=text, rich_help_panel=panel, show_default=False
    )


class _Units(StrEnum):
    m = "m"
    km = "km"


class _Values(StrEnum):
    height = "height"
    radius = "radius"


Sources = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="SCENE",
        help="A site's name, a scene file, a shape, or DEM files. None: the default site.",
        show_default=False,
    ),
]
Time = Annotated[str | None, option(_WHERE, "UTC", "Such as 2026-11-24T12:00 or '24 Nov 2026'.")]
At = Annotated[str | None, option(_WHERE, "LAT,LON", "Planetocentric degrees, east positive.")]
Height = Annotated[float | None, option(_WHERE, "M", "Metres above the ground.")]
Look = Annotated[str | None, option(_WHERE, "AZ,EL", "Degrees; azimuth clockwise from north.")]
Eye = Annotated[str | None, option(_WHERE, "X,Y,Z", "The viewpoint, in body-fixed metres.")]
Target = Annotated[str | None, option(_WHERE, "X,Y,Z", "What to look at, in body-fixed metres.")]
Sun = Annotated[str | None, option(_WHERE, "AZ,EL", "Replace SPICE's Sun, as seen at --at.")]
SunDir = Annotated[str | None, option(_WHERE, "X,Y,Z", "Replace SPICE's Sun, body-fixed.")]
Kernels = Annotated[
    list[str] | None, option(_WHERE, "FILE", "A SPICE kernel or meta-kernel to add.", "--kernel")
]
Detail = Annotated[
    bool | None,
    option(_LOOKS, None, "Add invented relief, or keep to measured data.", "--detail/--bare"),
]
Catalogues = Annotated[
    list[str] | None,
    option(_LOOKS, "FILE", "Add a list of rocks or craters. May repeat.", "--catalogue"),
]
Seed = Annotated[int | None, option(_LOOKS, "N", "The seed of all that is invented.")]
Surface = Annotated[
    str | None,
    option(_LOOKS, "NAME", "highland, mare, mars, carbonaceous, dark, lambert:ALBEDO and more."),
]
Exposure = Annotated[float | None, option(_LOOKS, "EV100", "Fix the exposure. Default: automatic.")]
Lamps = Annotated[
    bool | None, option(_KIT, None, "Switch the helmet's lamps on.", "--lamps/--no-lamps")
]
Visor = Annotated[str | None, option(_KIT, "clear|gold", "The visor to look through.")]
Suit = Annotated[bool, option(_KIT, None, "Cast the shadow of a suited figure.", "--suit")]
Models = Annotated[
    list[str] | None,
    option(
        _KIT,
        "NAME@LAT,LON[,HEADING]",
        "Add rover, lander, suit, or a glTF, OBJ or PLY file. May repeat.",
        "--model",
    ),
]
Play = Annotated[float, option(_KIT, "S", "The seconds for which vehicles have driven.")]
Ride = Annotated[
    str | None,
    option(_WHERE, "NAME", "Go with an orbiter, or the scene's flight, --play s into it."),
]
Trails = Annotated[
    bool | None,
    option(
        _LOOKS, None, "Draw the paths of orbiters, the Sun and the Earth.", "--trails/--no-trails"
    ),
]
Dust = Annotated[float | None, option(_LOOKS, "DEPTH", "The optical depth of Mars's air.")]
SourceMesh = Annotated[
    bool, option(_LOOKS, None, "Draw a shape's own mesh, not its cube map.", "--source-mesh")
]
Oems = Annotated[
    list[str] | None, option(_KIT, "FILE", "Add a spacecraft's CCSDS OEM. May repeat.", "--oem")
]
Crafts = Annotated[
    list[str] | None,
    option(_KIT, "NAME", "Add a spacecraft that --kernel places. May repeat.", "--craft"),
]
ShowPages = Annotated[
    bool, option(_LOOKS, None, "Colour the shadow maps' pages and levels.", "--show-pages")
]
Fov = Annotated[float | None, option(_LOOKS, "DEG", "The horizontal field of view. Default: 75.")]
Size = Annotated[str | None, option(_LOOKS, "WxH", "In pixels, for each eye.")]
Quality = Annotated[str | None, option(_LOOKS, "low|medium|high", "The quality preset.")]
Governor = Annotated[
    bool | None,
    option(_LOOKS, None, "Shed detail before a frame is missed.", "--governor/--no-governor"),
]
Band = Annotated[int | None, option(_DEMS, "N", "The band that holds heights, from 1.")]
Crs = Annotated[
    str | None, option(_DEMS, "CRS", "PROJ, WKT, or a name such as moon-south-polar.", "--crs")
]
Units = Annotated[_Units | None, option(_DEMS, None, "The unit of the values, or of a shape.")]
Values = Annotated[_Values | None, option(_DEMS, None, "What the values are.")]
Nodata = Annotated[float | None, option(_DEMS, "VALUE", "The value that marks a hole.")]
Local = Annotated[bool, option(_WALLS, None, "Run every node on this machine.", "--local")]
Launch = Annotated[
    bool, option(_WALLS, None, "Start the nodes, or wait for them.", "--launch/--no-launch")
]
Preset = Annotated[
    str | None,
    option(_WALLS, "NAME", "One of the layout's, or panorama, crew, chase, overhead, camera."),
]
Pattern = Annotated[str | None, option(_WALLS, "grid|bars|grey|white", "Show a test pattern.")]
Scale = Annotated[float, option(_WALLS, "SHARE", "Shrink every window, for a preview.")]
Port = Annotated[
    int | None, option(_WALLS, "N", "Where the master listens, or a browser connects.")
]
Key = Annotated[str | None, option(_WALLS, "FILE", "The cluster's key, if not the usual file.")]
Console = Annotated[str, option(_WALLS, "auto|xr|window|browser|none", "The master's own display.")]
Frames = Annotated[int | None, typer.Option(metavar="N", help="Stop after N frames.")]
Seated = Annotated[bool, typer.Option("--seated", help="Lift a seated wearer's eyes.")]
Folder = Annotated[
    Path, typer.Option(metavar="FOLDER", help="For screenshots, recordings and views.")
]
Json = Annotated[bool, typer.Option("--json", help="Write one JSON object to stdout.")]

_SCENE_OPTIONS = ("detail", "seed", "surface", "band", "crs", "nodata")
_GEAR = ("lamps", "visor", "suit", "play", "show_pages", "ride", "trails", "dust", "source_mesh")
_FORMS = {"look": "AZ,EL", "sun": "AZ,EL", "eye": "X,Y,Z", "target": "X,Y,Z", "sun_dir": "X,Y,Z"}
_BAR_WIDTH = 20
_log = logging.getLogger(__name__)


def simulator_from(options: dict[str, Any]) -> Simulator:
    """Return the Simulator that a command's options, by name, describe."""
    chosen: dict[str, Any] = {name: options.get(name) for name in _SCENE_OPTIONS}
    chosen |= {name: options[name].value for name in ("units", "values") if options.get(name)}
    models = [parse_model(text) for text in options.get("models") or ()]
    simulator = Simulator(
        *options["sources"] or (),
        kernels=options.get("kernels") or (),
        progress=Progress(),
        **chosen,
    )
    for name, at, heading_deg in models:
        simulator.add_model(name, at, heading_deg=heading_deg)
    for path in options.get("catalogues") or ():
        simulator.add_catalogue(path)
    for path in options.get("oems") or ():
        simulator.add_orbiter(oem=path)
    for name in options.get("crafts") or ():
        simulator.add_orbiter(name)
    return simulator


def viewpoint_from(options: dict[str, Any]) -> dict[str, Any]:
    """Return the where-and-when options that were given, as the API takes them."""
    names = ("time", "height", "exposure", "at", *_FORMS, *_GEAR)
    given = {name: options[name] for name in names if options.get(name) is not None}
    for name in given.keys() & _FORMS.keys():
        given[name] = parse_numbers(given[name], f"--{name.replace('_', '-')}", _FORMS[name])
    if "at" in given:
        given["at"] = parse_place(given["at"], "--at")
    return given


def print_json(result: Any) -> None:
    table = result if isinstance(result, dict) else dataclasses.asdict(result)
    print(json.dumps(table, default=msgspec.to_builtins))


class Progress:
    """Shows slow work as a bar on a terminal, and elsewhere as a line at every tenth."""

    def __init__(self) -> None:
        self._last: tuple[str, int] | None = None

    def __call__(self, title: str, share: float) -> None:
        live = sys.stderr.isatty()
        step = title, int((100 if live else 10) * share)
        if self._last == step:
            return
        self._last, bar = step, "#" * round(_BAR_WIDTH * share)
        text = f"{title}: [{bar:{_BAR_WIDTH}}] {share:.0%}"
        if live:
            print(text, end="\n" if share >= 1 else "\r", file=sys.stderr, flush=True)
        else:
            _log.info("%s", text)
