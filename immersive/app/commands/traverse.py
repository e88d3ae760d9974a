"""`immersive traverse`: check, find, convert or drive a route."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer
from msgspec.structs import replace

from immersive.app import options
from immersive.app.commands import plan_options
from immersive.app.folders import check_folder
from immersive.app.parsing import parse_place
from immersive.app.planning.api import traverse_from
from immersive.app.simulator import Simulator
from immersive.errors import ImmersiveError
from immersive.planning.results import TraverseReport

_ROUTES = (".json", ".geojson", ".kml")
_READ = (*_ROUTES, ".kmz", ".csv", ".tsv", ".tab", ".txt")


def _option(metavar: str | None, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


def traverse(
    sources: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE] SCENE", help="A route, and its ground.")
    ] = None,
    out: Annotated[
        list[Path] | None, _option("FILE", "A report: .html, .csv or a picture. May repeat.")
    ] = None,
    export: Annotated[
        list[Path] | None, _option("FILE", "The route: .json, .geojson, .csv or .kml. May repeat.")
    ] = None,
    pins: Annotated[
        list[str] | None, _option("LAT,LON", "In place of a file. May repeat.", "--pin")
    ] = None,
    find: Annotated[
        bool, _option(None, "Find a way through its stops that keeps to the limits.", "--find")
    ] = False,
    within: Annotated[str, _option("SPAN", "By when that must end. Default: 48h.")] = "48h",
    max_slope: Annotated[float | None, _option("DEG", "The limit on slope.")] = None,
    max_dark: Annotated[
        str | None, _option("SPAN", "The longest time in shadow; 0, or any.")
    ] = None,
    max_silent: Annotated[
        str | None, _option("SPAN", "The longest out of contact; 0, or any.")
    ] = None,
    speed: Annotated[float | None, _option("M/S", "For the pins that give none.")] = None,
    drive: Annotated[
        Path | None, _option("FILE.csv", "Drive it with physics, and log that.")
    ] = None,
    traverse: plan_options.TraverseFile = None,
    time: options.Time = None,
    sun: options.Sun = None,
    towers: plan_options.Towers = None,
    relays: plan_options.Relays = None,
    detail: options.Detail = None,
    seed: options.Seed = None,
    kernels: options.Kernels = None,
    band: options.Band = None,
    crs: options.Crs = None,
    units: options.Units = None,
    values: options.Values = None,
    nodata: options.Nodata = None,
    as_json: options.Json = False,
) -> None:
    """Report a traverse's slope, light, contact, power and walk-back margin, or find one."""
    given = dict(locals())
    from immersive.planning.routing import stops_of
    from immersive.planning.saving import facts_of

    files = [name for name in sources or () if Path(name).suffix.lower() in _READ]
    if len(files) + bool(traverse) + bool(pins) > 1:
        raise ImmersiveError("Name one traverse file, or give --pin.")
    reports = [path for path in out or () if path.suffix.lower() not in _ROUTES]
    routes = [*(export or ()), *(path for path in out or () if path not in reports)]
    _check(reports, routes, drive, next(iter(files), traverse))
    source = files[0] if files else traverse or [parse_place(text, "--pin") for text in pins or ()]
    route = traverse_from(source) if source else None
    given |= {"sources": [name for name in sources or () if name not in files], "traverse": route}
    with options.simulator_from(given) as simulator:
        plan_options.plan(simulator, given)
        _limit(simulator, max_slope, max_dark, max_silent)
        route, when = route or simulator.traverse, options.viewpoint_from(given)
        route = traverse_from(replace(route, speed_m_s=route.speed_m_s if speed is None else speed))
        if find:
            route = simulator.find_route(stops_of(route), within=within, **when)
            when.pop("time", None)
        report = simulator.assess(route, **when)
        facts, lines = (
            report.summary | {"warnings": list(map(asdict, report.warnings))},
            facts_of(report),
        )
        if drive is not None:
            simulator.set_traverse(route)
            with simulator.drive("physics", time=report.summary["start"]) as rover:
                facts["drive"] = asdict(end := rover.finish())
                rover.save(drive)
            outcome = "arrived" if end.arrived else "stuck" if end.stuck else "gave up"
            lines["Driven"] = f"{outcome} at {end.distance_m:,.0f} m, after {end.elapsed_s:,.0f} s"
    for path in reports:
        report.save(path)
    for path in routes:
        route.save(path)
    facts["legs"] = [
        dict(zip(report.legs, leg, strict=True))
        for leg in zip(*(c.tolist() for c in report.legs.values()), strict=True)
    ]
    lines |= {f"Warning {n}": each.text for n, each in enumerate(report.warnings, 1)}
    plan_options.tell(facts, lines, [*reports, *routes, *filter(None, [drive])], as_json)


def _check(
    reports: list[Path], routes: list[Path], log: Path | None, read: str | Path | None
) -> None:
    from immersive.scene.traverse_files.writing import SUFFIXES

    plan_options.check_outs(TraverseReport, reports)
    for path, suffixes in [(path, SUFFIXES) for path in routes] + [
        (p, (".csv",)) for p in [log] if p
    ]:
        if path.suffix.lower() not in suffixes:
            raise ImmersiveError(f"Cannot write {path}: end the name in {', '.join(suffixes)}.")
        check_folder(path.parent, "Name another folder.")
    if read is not None and Path(read).resolve() in (p.resolve() for p in (*reports, log) if p):
        raise ImmersiveError(
            f"{read} is the traverse, and a report would replace it. Name another."
        )


def _limit(
    simulator: Simulator, slope_deg: float | None, dark: str | None, silent: str | None
) -> None:
    from immersive.sky.time import parse_duration

    def span_s(text: str) -> float:
        if text.strip().lower() == "any":
            return 1e12
        return (
            parse_duration(text)
            if any(digit in text for digit in "123456789") or "0" not in text
            else 0.0
        )

    keys = {
        "slope_deg": slope_deg,
        "dark_s": dark and span_s(dark),
        "silent_s": silent and span_s(silent),
    }
    simulator.configure(limits={key: value for key, value in keys.items() if value is not None})
