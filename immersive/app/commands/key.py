"""`immersive key`: make the secret that a wall's or a crew's machines share."""

from pathlib import Path
from typing import Annotated

import typer


def key(
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Write it here, not to IMMERSIVE_CLUSTER_KEY or among your settings.",
        ),
    ] = None,
) -> None:
    """Make the key that lets a wall's nodes, or a crew's machines, meet over a network."""
    from displays.cluster.keys import default_key_path, write_key

    path = out or default_key_path()
    write_key(path)
    print(f"Wrote {path}. Keep it secret: whoever holds it can join your wall or your crew.")
    if out:
        print("Copy it to every machine that takes part, and name it in IMMERSIVE_CLUSTER_KEY.")
    else:
        print("Copy it to the same place on every machine that takes part.")
