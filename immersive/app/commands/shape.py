"""`immersive shape`: import a small body, and say how true its cube map is."""

from typing import Annotated

import msgspec
import typer

from immersive.app import options


def shape(
    sources: options.Sources = None,
    resolution: Annotated[
        int | None, typer.Option(metavar="N", help="Cells along a side of the cube: 32 to 1024.")
    ] = None,
    blur: Annotated[
        float | None, typer.Option(metavar="SHARE", help="Of a side, for the base. Default: 0.04.")
    ] = None,
    units: options.Units = None,
    seed: options.Seed = None,
    as_json: options.Json = False,
) -> None:
    """Import a shape into the cache, and report its cube map's error against its mesh."""
    given = dict(locals())
    keys = {name: given[name] for name in ("resolution", "blur") if given[name] is not None}
    with options.simulator_from(given) as simulator:
        report = simulator.shape(**keys)
    if as_json:
        options.print_json(msgspec.to_builtins(report))
        return
    extents = " x ".join(f"{part / 1e3:.4g}" for part in report.extents_m)
    volume_km3 = report.volume_m3 / 1e9
    print(f"{report.name}: {report.triangles:,} triangles, {extents} km, {volume_km3:.6g} km³")
    print(
        f"Cube map: 6 x {report.resolution}² cells, the largest {report.stretch:.1f} times the "
        f"mean, {report.wrinkled_percent:.3f}% wrinkled"
    )
    for name, stray in (
        ("Map from mesh", report.map_from_mesh),
        ("Mesh from map", report.mesh_from_map),
    ):
        print(
            f"{name}: {stray.rms_m:.3g} m RMS, {stray.most_m:.3g} m at most, 99% within "
            f"{stray.p99_m:.3g} m ({stray.p99_m / report.diameter_m:.3%} of the diameter)"
        )
    print(
        "The map holds it." if report.holds else "The map does not hold it, so its mesh is drawn."
    )
