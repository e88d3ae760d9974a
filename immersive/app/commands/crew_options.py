"""The options that share, serve and record a run."""

from typing import Annotated, Any

from immersive.app.options import option
from immersive.errors import ImmersiveError

_CREW = "Crew, browser and recording"
Name = Annotated[str | None, option(_CREW, "NAME", "Yours. Comfort is kept under it.", "--name")]
Role = Annotated[str | None, option(_CREW, "ROLE", "Yours in an exercise, or none.", "--role")]
Hosts = Annotated[
    bool | None, option(_CREW, None, "Let others join. An exercise does.", "--host/--no-host")
]
Instructor = Annotated[
    bool | None,
    option(_CREW, None, "Serve the instructor's page.", "--instructor/--no-instructor"),
]
Record = Annotated[str | None, option(_CREW, "FILE.mcap", "Record. An exercise does, into --out.")]
NoRecord = Annotated[bool, option(_CREW, None, "Do not record an exercise.", "--no-record")]
Listen = Annotated[
    str | None, option(_CREW, "ADDRESS", "Where crew and browsers reach it. Default: loopback.")
]
CrewPort = Annotated[int | None, option(_CREW, "N", "For crew. Default: 20471.")]
WebPort = Annotated[int | None, option(_CREW, "N", "For browsers. Default: 20472.")]
Tls = Annotated[str | None, option(_CREW, "FILE.pem", "A certificate and its key, for https.")]
Stun = Annotated[str | None, option(_CREW, "HOST:PORT", "A STUN server. Default: none.")]
Audio = Annotated[str | None, option(_CREW, "NAME|none", "The sound device, by part of its name.")]
_NAMES = "name", "role", "host", "instructor", "record", "listen", "crew_port", "web_port"


def sharing_of(given: dict[str, Any]) -> dict[str, Any]:
    """Return those that were given, as the API takes them."""
    names = (*_NAMES, "tls", "stun", "audio")
    chosen = {name: given[name] for name in names if given.get(name) is not None}
    if given.get("no_record") and "record" in chosen:
        raise ImmersiveError("--record cannot go with --no-record.")
    return chosen | ({"record": False} if given.get("no_record") else {})
