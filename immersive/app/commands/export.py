"""`immersive export`: the ground as tiles, for other simulators."""

from pathlib import Path
from typing import Annotated

import typer

from immersive.app import options


def export(
    out: Annotated[Path, typer.Option(metavar="FILE", help="NAME.tif, NAME.glb or NAME.obj.")],
    sources: options.Sources = None,
    at: options.At = None,
    radius: Annotated[
        float | None, typer.Option(metavar="M", help="Half the square's side. Default: 250.")
    ] = None,
    spacing: Annotated[float | None, typer.Option(metavar="M", help="A cell's side.")] = None,
    tile: Annotated[int, typer.Option(metavar="N", help="Cells along a tile's side.")] = 512,
    rocks: Annotated[
        float | None, typer.Option(metavar="M", help="Add the rocks from this diameter up.")
    ] = None,
    detail: options.Detail = None,
    catalogues: options.Catalogues = None,
    seed: options.Seed = None,
    band: options.Band = None,
    crs: options.Crs = None,
    units: options.Units = None,
    values: options.Values = None,
    nodata: options.Nodata = None,
    as_json: options.Json = False,
) -> None:
    """Write terrain or a shape, with its invented detail, as GeoTIFF, glTF or OBJ tiles."""
    given = dict(locals())
    with options.simulator_from(given) as simulator:
        files = simulator.export(
            out,
            radius=radius,
            spacing=spacing,
            tile=tile,
            rocks=rocks,
            **options.viewpoint_from(given),
        )
    if as_json:
        options.print_json({"files": [str(path.absolute()) for path in files]})
    else:
        written = files[0] if len(files) == 2 else f"{len(files) - 1} files"
        print(f"Wrote {written}, listed in {files[-1]}")
