"""The options for towers, maps, traverses and the rover, which several commands share."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from immersive.app.folders import check_folder
from immersive.app.options import option, print_json
from immersive.app.parsing import parse_place
from immersive.app.simulator import Simulator
from immersive.errors import ImmersiveError

_PANEL = "Planning"
Towers = Annotated[
    list[str] | None,
    option(_PANEL, "LAT,LON[,HEIGHT]", "Add a radio tower. May repeat.", "--tower"),
]
Relays = Annotated[
    list[str] | None,
    option(_PANEL, "NAME|FILE", "Add a relay, from --kernel or an OEM. May repeat.", "--relay"),
]
HeatMaps = Annotated[
    list[str] | None,
    option(_PANEL, "FILE[@LAT,LON,WIDTH[,HEADING]]", "Add a raster or a picture.", "--heat-map"),
]
TraverseFile = Annotated[Path | None, option(_PANEL, "FILE", "A JSON, GeoJSON, CSV or KML route.")]
MapKind = Annotated[str | None, option(_PANEL, "KIND", "Lay a map on the ground.", "--map")]
Days = Annotated[float | None, option(_PANEL, "N", "The period of that map, and of a chart.")]
Contours = Annotated[float | None, option(_PANEL, "M", "Draw contours this far apart.")]
Chart = Annotated[str | None, option(_PANEL, "map|skyline|timeline|route", "Put up a chart.")]
Overhead = Annotated[bool | None, option(_PANEL, None, "Look straight down.", "--overhead")]
RoverMode = Annotated[str | None, option(_PANEL, "follow|physics|drive", "Start a rover.")]
Seat = Annotated[str | None, option(_PANEL, "seat|chase|off", "Where you are on that rover.")]
Trick = Annotated[str | None, option(_PANEL, "FILE[@[HOST:]PORT]", "Follow a Trick simulation.")]
Until = Annotated[str | None, option(_PANEL, "UTC", "The end of the period from --time.")]
Step = Annotated[str | None, option(_PANEL, "SPAN", "The period's step.")]
Outs = Annotated[
    list[Path] | None, typer.Option(metavar="FILE", help="A chart, or .csv. May repeat.")
]

_TABLES = {
    "overlay": {
        "map_kind": "map",
        "days": "days",
        "contours": "contours_m",
        "chart": "chart",
        "overhead": "overhead",
    },
    "rover": {"rover": "mode", "seat": "view"},
}


def plan(simulator: Simulator, given: dict[str, Any]) -> None:
    """Put what these options say into the scene."""
    for text in given.get("towers") or ():
        lat_deg, lon_deg, *height_m = parse_place(text, "--tower", third="HEIGHT")
        simulator.add_tower((lat_deg, lon_deg), **dict(zip(("height_m",), height_m, strict=False)))
    for text in given.get("relays") or ():
        if Path(text).suffix or Path(text).is_file():
            simulator.add_relay(oem=text)
        else:
            simulator.add_relay(text)
    for text in given.get("heat_maps") or ():
        simulator.add_heat_map(**_heat_map(text))
    if given.get("traverse") is not None:
        simulator.set_traverse(given["traverse"])
    tables = {
        table: {key: given[name] for name, key in keys.items() if given.get(name) is not None}
        for table, keys in _TABLES.items()
    }
    if given.get("heat_maps"):
        tables["overlay"].setdefault("map", "heat")
    simulator.configure(**tables)


def _heat_map(text: str) -> dict[str, Any]:
    path, _, place = text.rpartition("@")
    if not path or Path(text).is_file():
        return {"path": text}
    parts = re.split(r"\s*,\s*", place.strip())
    if len(parts) not in (3, 4):
        raise ImmersiveError(f"--heat-map {text[:80]!r} is not FILE@LAT,LON,WIDTH_M[,HEADING].")
    at = parse_place(",".join(parts[:2]), "--heat-map's place")
    return {
        "path": path,
        "at": at,
        **dict(zip(("width_m", "heading_deg"), parts[2:], strict=False)),
    }


def check_outs(kind: type, paths: list[Path]) -> None:
    """Refuse before the work what could not be written after it."""
    from immersive.planning.saving import check_suffix

    for path in paths:
        check_suffix(kind, path)
        check_folder(path.parent, "Give another --out.")


def tell(facts: dict[str, Any], lines: dict[str, str], paths: list[Path], as_json: bool) -> None:
    if as_json:
        print_json(facts | {"files": [str(path.absolute()) for path in paths]})
        return
    lines = lines | ({"Wrote": ", ".join(map(str, paths))} if paths else {})
    width = max(map(len, lines))
    print("\n".join(f"{key:{width}}  {text}" for key, text in lines.items()))
