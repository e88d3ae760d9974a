"""`immersive measure`: the line between two points."""

from typing import Annotated

import typer

from immersive.app import options
from immersive.app.commands import plan_options
from immersive.app.parsing import parse_numbers, parse_place
from immersive.planning.results import Measurement


def measure(
    first: Annotated[str, typer.Option("--from", metavar="LAT,LON[,HEIGHT]", help="One end.")],
    second: Annotated[str, typer.Option("--to", metavar="LAT,LON[,HEIGHT]", help="The other.")],
    sources: options.Sources = None,
    xyz: Annotated[bool, typer.Option("--xyz", help="The ends are body-fixed metres.")] = False,
    out: plan_options.Outs = None,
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
    """Measure between two points, with the profile of the ground."""
    given = dict(locals())
    plan_options.check_outs(Measurement, out := out or [])
    ends = [
        parse_numbers(text, name, "X,Y,Z") if xyz else parse_place(text, name, third="HEIGHT")
        for text, name in ((first, "--from"), (second, "--to"))
    ]
    with options.simulator_from(given) as simulator:
        line = simulator.measure(ends[0], ends[1], xyz=xyz)
    for path in out:
        line.save(path)
    lines = {
        "Straight": f"{line.distance_m:,.2f} m, {'in sight' if line.in_sight else 'out of sight'}",
        "Level": f"{line.level_m:,.2f} m, rising {line.rise_m:z,.2f} m",
        "Ground": f"{line.ground_m:,.2f} m",
        "Toward": f"azimuth {line.azimuth_deg:.2f}, elevation {line.elevation_deg:z.2f} deg",
    }
    plan_options.tell({k: v for k, v in vars(line).items() if k != "profile"}, lines, out, as_json)
