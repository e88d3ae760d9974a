"""`immersive map`: slope, light or radio over a site."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from immersive.app import options
from immersive.app.commands import plan_options
from immersive.planning.kinds import HEAT, KINDS
from immersive.planning.results import Map


def map_(
    kind: Annotated[str, typer.Argument(metavar="KIND", help=", ".join((*KINDS, HEAT)))],
    out: Annotated[
        list[Path],
        typer.Option(metavar="FILE", help=".tif, or a picture with a legend. May repeat."),
    ],
    sources: options.Sources = None,
    time: options.Time = None,
    until: plan_options.Until = None,
    step: plan_options.Step = None,
    height: options.Height = None,
    sun: options.Sun = None,
    sun_dir: options.SunDir = None,
    at: options.At = None,
    radius: Annotated[
        float | None, typer.Option(metavar="M", help="Map a square round --at.")
    ] = None,
    spacing: Annotated[float | None, typer.Option(metavar="M", help="That square's pixel.")] = None,
    grid: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Use this raster's grid.")
    ] = None,
    stations: Annotated[
        list[str] | None,
        typer.Option(
            "--station", metavar="NAME", help="Only this one, or towers, earth or relays."
        ),
    ] = None,
    towers: plan_options.Towers = None,
    relays: plan_options.Relays = None,
    heat_maps: plan_options.HeatMaps = None,
    traverse: plan_options.TraverseFile = None,
    contours: plan_options.Contours = None,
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
    """Write a map of slope, elevation, light or radio. It needs no OpenGL."""
    given = dict(locals())
    plan_options.check_outs(Map, out)
    with options.simulator_from(given) as simulator:
        plan_options.plan(simulator, given)
        # One who names towers or relays asks about those.
        named = ["towers"] * bool(towers) + ["relays"] * bool(relays)
        made = simulator.map(
            kind,
            until=until,
            step=step or "4h",
            radius=radius,
            spacing=spacing,
            grid=grid,
            stations=stations or named,
            contours=contours or 0.0,
            **options.viewpoint_from(given),
        )
    for path in out:
        made.save(path)
    known = made.values[np.isfinite(made.values)]
    span = [float(part(known)) if len(known) else None for part in (np.min, np.mean, np.max)]
    facts = {"kind": made.kind, "title": made.title, "unit": made.unit, "shape": made.values.shape}
    lines = {"Map": f"{made.title}: {made.values.shape[1]} x {made.values.shape[0]} pixels"}
    if len(known) and made.values.ndim == 2:
        lines["Values"] = (
            f"{span[0]:.4g} to {span[2]:.4g}, with a mean of {span[1]:.4g} ({made.unit})"
        )
    plan_options.tell(
        facts | dict(zip(("min", "mean", "max"), span, strict=True)), lines, out, as_json
    )
