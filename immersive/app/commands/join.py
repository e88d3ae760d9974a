"""`immersive join`: take part in a host's run."""

from pathlib import Path
from typing import Annotated

import typer

from immersive.app import options
from immersive.app.commands import crew_options
from immersive.app.parsing import parse_size


def join(
    address: Annotated[
        str, typer.Argument(metavar="HOST[:PORT]", help="As the host printed it.")
    ] = "127.0.0.1",
    display: Annotated[str, typer.Option(metavar="auto|xr|window|browser")] = "auto",
    frames: options.Frames = None,
    seated: options.Seated = False,
    out: options.Folder = Path("immersive-views"),
    name: crew_options.Name = None,
    role: crew_options.Role = None,
    audio: crew_options.Audio = None,
    listen: crew_options.Listen = None,
    web_port: crew_options.WebPort = None,
    tls: crew_options.Tls = None,
    stun: crew_options.Stun = None,
    key: options.Key = None,
    fov: options.Fov = None,
    size: options.Size = None,
    quality: options.Quality = None,
    governor: options.Governor = None,
    as_json: options.Json = False,
) -> None:
    """Join a host's exercise, or its --host run. The scene comes from the host."""
    given = dict(locals())
    from immersive.app.training import joining

    report = joining.join(
        address,
        key=key,
        progress=options.Progress(),
        display=display,
        frames=frames,
        seated=seated,
        out=out,
        fov=75.0 if fov is None else fov,
        size=parse_size(size or "1280x720"),
        quality=quality,
        governor=governor,
        **crew_options.sharing_of(given),
    )
    if as_json:
        options.print_json(report)
