"""`immersive serve`: pictures and ranges for the clients of PANGU."""

import logging
import sys
from contextlib import suppress
from typing import Annotated

import typer

from immersive.app import options
from immersive.app.commands import sensor_options
from immersive.app.sensing.api import PANGU_PORT

_log = logging.getLogger(__name__)


def serve(
    sources: options.Sources = None,
    port: Annotated[int, typer.Option(metavar="N", help="0 takes any free one.")] = PANGU_PORT,
    listen: Annotated[
        str, typer.Option(metavar="ADDRESS", help="0.0.0.0 lets in anyone who can reach it.")
    ] = "127.0.0.1",
    cameras: Annotated[
        list[str] | None,
        typer.Option("--camera", metavar="NAME|FILE", help="May repeat. Default: ideal."),
    ] = None,
    grey: Annotated[bool, typer.Option("--grey", help="Send one byte a pixel, as PGM.")] = False,
    raw: Annotated[bool, typer.Option("--raw", help="Send pixels with no header.")] = False,
    changes: sensor_options.Changes = None,
    conventions: sensor_options.Conventions = None,
    time: options.Time = None,
    at: options.At = None,
    sun: options.Sun = None,
    sun_dir: options.SunDir = None,
    models: options.Models = None,
    fov: options.Fov = None,
    size: options.Size = None,
    quality: options.Quality = None,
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
    as_json: options.Json = False,
) -> None:
    """Answer PANGU's protocol. The origin is on the ground at --at: x east, y north, z up."""
    given = dict(locals())

    def ready(found: int) -> None:
        _log.info("Serving PANGU's protocol on %s, port %d.", listen, found)
        if as_json:
            options.print_json({"host": listen, "port": found})
            sys.stdout.flush()

    with options.simulator_from(given) as simulator, suppress(KeyboardInterrupt):
        keys = sensor_options.changes_from(given)
        simulator.serve(
            *(simulator.camera(name, **keys).spec for name in cameras or ["ideal"]),
            port=port,
            listen=listen,
            grey=grey,
            raw=raw,
            conventions=sensor_options.conventions_from(given),
            quality=quality,
            ready=ready,
            **options.viewpoint_from(given),
        )
