"""How a run is shared, served and recorded."""

import os
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

from immersive.errors import ImmersiveError
from immersive.scene.sites import Source

if TYPE_CHECKING:
    from immersive.app.company import Company
    from immersive.app.training.kit import Kit
    from immersive.scene.world import World

CREW_PORT, WEB_PORT, LEAST_TOKEN_CHARS = 20471, 20472, 16
NO_ROLE = "none"


@dataclass(frozen=True)
class Sharing:
    """Each field before `company` is the command-line option of that name.

    `host`, `instructor` and `record` are on in an exercise, unless they are False. A `company`
    takes the host's place: a guest that `talks`, a replay, or a host that `resumes`.
    """

    name: str | None = None
    role: str | None = None
    host: bool | None = None
    instructor: bool | None = None
    record: Source | bool | None = None
    listen: str = "127.0.0.1"
    crew_port: int | None = None
    web_port: int | None = None
    token: str | None = None
    tls: Source | None = None
    stun: str | None = None
    audio: str | None = None
    key: Source | None = None
    company: "Callable[[World, Sharing, Kit], Company] | None" = None
    talks: bool = False
    resumes: bool = False


def sharing_from(given: dict[str, Any]) -> Sharing:
    if unknown := given.keys() - {field.name for field in fields(Sharing)}:
        raise ImmersiveError(f"There is no argument {min(unknown)!r}.")
    sharing = Sharing(**{**given, "token": given.get("token") or os.environ.get("IMMERSIVE_TOKEN")})
    for option, port in ("--crew-port", sharing.crew_port), ("--web-port", sharing.web_port):
        if port is not None and not 0 <= port <= 65535:
            raise ImmersiveError(f"{option} must be from 0 to 65535.")
    token = sharing.token
    if token and not (
        LEAST_TOKEN_CHARS <= len(token) <= 200 and token.isascii() and token.isalnum()
    ):
        raise ImmersiveError(f"A token is {LEAST_TOKEN_CHARS} to 200 letters and digits.")
    if sharing.name is not None:
        from immersive.exercise.people import name_fault

        if fault := name_fault(sharing.name):
            raise ImmersiveError(f"--name {sharing.name[:60]!r} will not do. {fault}")
    return sharing


def is_on(option: object, in_exercise: bool) -> bool:
    return in_exercise if option is None else bool(option)
