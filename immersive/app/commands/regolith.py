"""`immersive regolith`: laboratory experiments on the particle solver."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from immersive.app import options
from immersive.errors import ImmersiveError
from immersive.files import atomic_write
from immersive.regolith import dig as digging
from immersive.regolith import funnels, paper
from immersive.regolith import repose as heaping
from immersive.regolith.checks import within
from immersive.regolith.outcome import Outcome
from immersive.regolith.solver import EARTH_GRAVITY_M_S2, Regolith
from immersive.regolith.tools import SURFACES
from immersive.scene.soils import soil_named

regolith = typer.Typer(help="Pour and dig simulated regolith.", no_args_is_help=True)


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


Material = Annotated[str, _option("NAME|FILE", "lms-1, lhs-1, sand, lunar, or a .toml file.")]
Gravity = Annotated[float, _option("M/S2", "The Moon's is 1.62.")]
Seed = Annotated[int, _option("N", "The seed of particles' sizes and places.")]
Radius = Annotated[float | None, _option("M", "The mean radius. Default: to suit the experiment.")]
Count = Annotated[int, _option("N", "How many particles.")]
Stiffness = Annotated[float, _option("TIMES", "Multiply the contacts' stiffness.")]
Sleep = Annotated[bool, typer.Option("--sleep/--no-sleep", help="Let still particles rest.")]
Backend = Annotated[str, _option("cpu|cuda", "cuda needs an NVIDIA GPU, and suits large beds.")]
Surface = Annotated[str, _option("NAME", f"{', '.join(SURFACES)}, or a coefficient of friction.")]
Out = Annotated[
    list[Path] | None, _option("FILE", "Particles (.npz) or a plot (.png). May repeat.")
]


@regolith.command()
def repose(
    material: Material = "lms-1",
    gravity: Gravity = EARTH_GRAVITY_M_S2,
    radius: Radius = None,
    count: Count = 3000,
    hold: Annotated[float, _option("S", "How long the heap must then stand, awake.")] = 10.0,
    stiffness: Stiffness = 1.0,
    sleep: Sleep = True,
    backend: Backend = "cpu",
    seed: Seed = 0,
    out: Out = None,
    as_json: options.Json = False,
) -> None:
    """Pour a heap, and measure its angle of repose."""
    _conduct(dict(locals()), 0.004, lambda bed: heaping.repose(bed, count, hold))


@regolith.command()
def funnel(
    material: Material = "lms-1",
    gravity: Gravity = EARTH_GRAVITY_M_S2,
    kind: Annotated[str, _option("cone|slot|silo", "Vibrated; small; or deep and flat.")] = "cone",
    hole: Annotated[float | None, _option("M", "Default: 0.05, or 0.01 for the slot.")] = None,
    mass: Annotated[float | None, _option("KG", "Default: 0.5, or 0.016 for the slot.")] = None,
    vibration: Annotated[float | None, _option("G", "The cone's shaking. Default: 2.")] = None,
    surface: Surface = "plastic",
    radius: Radius = None,
    stiffness: Stiffness = 1.0,
    sleep: Sleep = True,
    backend: Backend = "cpu",
    seed: Seed = 0,
    out: Out = None,
    as_json: options.Json = False,
) -> None:
    """Drain a funnel, and measure the flow."""
    given, kind = dict(locals()), kind.lower()
    if kind not in funnels.KINDS:
        raise ImmersiveError(f"--kind {kind!r} is not known. Use {', '.join(funnels.KINDS)}.")
    if vibration is not None and kind != "cone":
        raise ImmersiveError(f"The {kind} does not vibrate. Leave out --vibration.")
    if mass is not None and kind == "silo":
        raise ImmersiveError("The silo's size follows its hole. Leave out --mass.")
    drain, usual_m = funnels.KINDS[kind]
    hole_m = usual_m if hole is None else within(hole, 1e-3, 5, "--hole", "m")
    chosen = {"hole_m": hole_m, "mass_kg": mass, "shake_g": vibration, "surface": surface}
    chosen = {name: value for name, value in chosen.items() if value is not None}
    _conduct(given, funnels.suited_radius_m(kind, hole_m), lambda bed: drain(bed, **chosen))


@regolith.command()
def dig(
    material: Material = "lms-1",
    gravity: Gravity = EARTH_GRAVITY_M_S2,
    tool: Annotated[str, _option("NAME|FILE", f"{', '.join(digging.TOOLS)}, or a mesh.")] = "blade",
    depth: Annotated[float | None, _option("M", "Default: 0.4 of the bed's depth.")] = None,
    speed: Annotated[float, _option("M/S", "The tool's speed.")] = 0.1,
    rake: Annotated[float, _option("DEG", "The blade's angle from the horizontal.")] = 90.0,
    surface: Surface = "steel",
    radius: Radius = None,
    count: Count = 7500,
    stiffness: Stiffness = 1.0,
    sleep: Sleep = True,
    backend: Backend = "cpu",
    seed: Seed = 0,
    out: Out = None,
    as_json: options.Json = False,
) -> None:
    """Drag a tool through undisturbed soil, and measure the force on it."""
    _conduct(
        dict(locals()),
        0.005,
        lambda bed: digging.dig(bed, tool, count, depth, speed, rake, surface),
    )


@regolith.command("paper")
def run_paper(
    material: Material = "lms-1",
    gravity: Gravity = EARTH_GRAVITY_M_S2,
    radius: Annotated[
        list[float] | None, _option("M", "May repeat. Default: 0.002 to 0.007, as in the paper.")
    ] = None,
    seed: Seed = 0,
    out: Annotated[list[Path] | None, _option("FILE.png", "Plot the results.")] = None,
    as_json: options.Json = False,
) -> None:
    """Repeat the three experiments of Louca et al. (2024), and their sweep of radii."""
    _check_endings(out, ".png")
    rows = paper.sweep(
        soil_named(material), soil_named("sand"), radius or paper.RADII_M, gravity, seed
    )
    for path in out or ():
        from immersive.regolith.plots import plot_sweep

        with atomic_write(path) as partial:
            plot_sweep(rows).savefig(partial)
    if as_json:
        options.print_json({"runs": rows})
    else:
        print(
            "\n".join(
                f"{r['material']:8} R {1000 * r['radius_m']:<4g} mm  {_result(r)}" for r in rows
            )
        )


def _conduct(given: dict[str, Any], radius_m: float, run: Callable[[Regolith], Outcome]) -> None:
    _check_endings(given["out"], ".npz", ".png")
    stiffer = within(given["stiffness"], 0.05, 100, "--stiffness")
    stiffness_pa = soil_named(given["material"]).stiffness_pa * stiffer
    soil = soil_named(given["material"], stiffness_pa=stiffness_pa)
    radius_m = radius_m if given["radius"] is None else given["radius"]
    setting = given["gravity"], given["seed"], given["sleep"]
    outcome = run(Regolith(soil, radius_m, *setting, backend=given["backend"]))
    for path in given["out"] or ():
        with atomic_write(path) as partial, partial.open("wb") as file:
            if path.suffix.lower() == ".npz":
                layers: dict[str, Any] = {
                    "positions": outcome.positions_m,
                    "radii": outcome.radii_m,
                    **outcome.curves,
                }
                np.savez_compressed(file, version=1, **layers)
            else:
                from immersive.regolith.plots import plot_outcome

                plot_outcome(outcome).savefig(file, format="png")
    figures = outcome.figures
    if given["as_json"]:
        options.print_json(figures)
        return
    print(
        f"{figures['particles']:,} particles of {soil.name}, {1000 * radius_m:.3g} mm in radius, "
        f"at {figures['gravity_m_s2']:.3g} m/s2\n{_result(figures)}\n"
        f"Ran at {figures['real_time_factor']:.2f} times real time"
    )


def _check_endings(paths: list[Path] | None, *endings: str) -> None:
    for path in paths or ():
        if path.suffix.lower() not in endings or path.is_dir():
            raise ImmersiveError(f"--out {path} must name a file ending in {' or '.join(endings)}.")


def _result(figures: dict[str, Any]) -> str:
    if figures["experiment"] == "repose":
        return (
            f"Angle of repose {figures['angle_deg']:.1f} deg after {figures['held_s']:g} s "
            f"(sectors scatter by {figures['scatter_deg']:.1f})"
        )
    if figures["experiment"] == "funnel":
        law = figures.get("beverloo_kg_s") if figures["kind"] == "silo" else None
        return (
            f"{1000 * figures['passed_kg']:,.1f} of {1000 * figures['mass_kg']:,.1f} g passed the "
            f"{1000 * figures['hole_m']:g} mm {figures['kind']} at "
            f"{1000 * figures['flow_kg_s']:,.0f} g/s"
            + (f" (Beverloo's law: {1000 * law:,.0f})" if law else "")
            + (", then it clogged" if figures["clogged"] else "")
        )
    law = figures.get("earthmoving_n")
    return (
        f"Force on the {figures['tool']}, {1000 * figures['depth_m']:.0f} mm deep: "
        f"{figures['draft_n']:z.2f} N backward, {figures['force_n'][2]:z.2f} N upward"
        + (f" (earthmoving equation: {law:.2f} N backward)" if law else "")
    )
