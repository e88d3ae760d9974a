"""`immersive trick`: try a mapping against a simulation, or stand in for one."""

import logging
import time
from contextlib import closing, suppress
from typing import Annotated

import typer

from immersive.app import options

trick = typer.Typer(
    help="Check a Trick mapping, or stand in for a simulation.", no_args_is_help=True
)


@trick.command()
def check(
    mapping: Annotated[str, typer.Argument(metavar="FILE[@[HOST:]PORT]", help="A mapping.")],
    as_json: options.Json = False,
) -> None:
    """Connect, check every name and unit, and print the values."""
    from immersive.app.planning.staging import FIRST_VALUES_S, mapping_from
    from immersive.remote.trick.client import Client

    with closing(Client(mapping_from(mapping), logging.getLogger(__name__).debug)) as client:
        pairs = list(zip(client.variables, client.wait(FIRST_VALUES_S).tolist(), strict=True))
    if as_json:
        options.print_json(
            {each.name: {"value": value, "unit": each.unit} for each, value in pairs}
        )
    else:
        print("\n".join(f"{each.name} = {value:.9g} {each.unit}" for each, value in pairs))


@trick.command("stand-in")
def stand_in(
    port: Annotated[int, typer.Option(metavar="N", help="0 takes any that is free.")] = 7000,
) -> None:
    """Serve a small simulated rover on loopback, until Ctrl+C."""
    from immersive.remote.trick.stand_in import StandIn

    with closing(StandIn(port)) as server, suppress(KeyboardInterrupt):
        print(f"Listening on 127.0.0.1:{server.port} with {', '.join(server.values)}", flush=True)
        while True:
            time.sleep(3600)
