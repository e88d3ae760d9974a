"""`immersive skyline` and `immersive timeline`: the sky of one place over a period."""

import typer

from immersive.app import options
from immersive.app.commands import plan_options
from immersive.planning.results import Outlook

HELP = {
    "skyline": "Chart a place's skyline, with the paths of the Sun, the Earth and relays.",
    "timeline": "Chart a place's light and contact over a period.",
}


def outlook(
    context: typer.Context,
    sources: options.Sources = None,
    out: plan_options.Outs = None,
    at: options.At = None,
    height: options.Height = None,
    time: options.Time = None,
    until: plan_options.Until = None,
    step: plan_options.Step = None,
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
    given = dict(locals())
    from immersive.sky.time import format_span

    plan_options.check_outs(Outlook, out := out or [])
    with options.simulator_from(given) as simulator:
        plan_options.plan(simulator, given)
        ask = simulator.skyline if context.info_name == "skyline" else simulator.timeline
        seen = ask(until=until, step=step or "1h", **options.viewpoint_from(given))
    for path in out:
        seen.save(path)
    skyline_deg, (first, last) = (
        seen.skyline["elevation_deg"],
        seen.timeline["time"][[0, -1]].tolist(),
    )
    lines = {
        "Place": f"{seen.lat_deg:z.5f}, {seen.lon_deg:z.5f}, {seen.height_m:g} m up",
        "Period": f"{first} to {last}",
        "Skyline": f"{skyline_deg.min():z.2f} to {skyline_deg.max():z.2f} deg",
    }
    for name in "sun", "earth", "contact":
        if (percent := seen.summary.get(f"{name}_percent")) is not None:
            gap = format_span(seen.summary[f"longest_without_{name}_s"])
            lines[name.title()] = f"{percent:.1f}% of the time; the longest gap is {gap}"
    facts = {"lat_deg": seen.lat_deg, "lon_deg": seen.lon_deg, "time": first, "until": last}
    plan_options.tell(facts | seen.summary, lines, out, as_json)
