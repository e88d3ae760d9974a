"""The options that set a dig up. Each stands for a key of the scene's `[dig]` table."""

from typing import Annotated, Any

import typer

from immersive.app.parsing import parse_numbers
from immersive.errors import ImmersiveError
from immersive.scene.dig_spec import MAX_ROUND_TRIP_S


def _option(metavar: str | None, text: str, *names: str, **limits: Any) -> Any:
    return typer.Option(
        *names, metavar=metavar, help=text, rich_help_panel="Digging", show_default=False, **limits
    )


Dig = Annotated[
    bool | None, _option(None, "Set the arm down at once. Any option below does.", "--dig/--no-dig")
]
Demo = Annotated[bool, _option(None, "A scripted hand digs, until you take over.", "--demo")]
Tool = Annotated[str | None, _option("NAME", "scoop, blade, rake, tube, sphere, or a mesh file.")]
Soil = Annotated[str | None, _option("NAME", "lunar, lms-1, lhs-1, sand, or a soil file.")]
Mode = Annotated[str | None, _option("direct|model", "Feel the far end, or a local model of it.")]
Delay = Annotated[float | None, _option("S", "The round trip.", min=0, max=MAX_ROUND_TRIP_S)]
Jitter = Annotated[float | None, _option("S", "The most that a packet is late.", min=0, max=1)]
Loss = Annotated[float | None, _option("SHARE", "Of the packets.", min=0, max=0.9)]
Blackouts = Annotated[
    list[str] | None, _option("START,LENGTH", "In seconds of the dig. May repeat.", "--blackout")
]
Device = Annotated[str | None, _option("PROFILE", "A haptic device: see `haptics list`.")]
Address = Annotated[str | None, _option("WHERE", "The device's port, service or library.")]
Emulate = Annotated[bool, _option(None, "Use an emulated haptic device.", "--emulate")]
WorkspaceScale = Annotated[
    float | None, _option("X", "Tool's metres for each of the device's.", min=0.001, max=1000)
]
ForceScale = Annotated[
    float | None, _option("X", "Device's newtons for each on the tool.", min=0.001, max=1000)
]
Goal = Annotated[float | None, _option("KG", "The mass to deliver to the bin.", min=0, max=100)]
Log = Annotated[str | None, _option("FILE.csv", "Write forces and masses there.")]

_KEYS = ("tool", "soil", "mode", "device", "address", "workspace_scale", "force_scale", "log")
_LINK_KEYS = {"delay": "round_trip_s", "jitter": "jitter_s", "loss": "loss"}


def dig_from(options: dict[str, Any]) -> bool | dict[str, Any] | None:
    """Return a command's digging options, by name, as the API's `dig`."""
    given = {name: value for name, value in options.items() if value is not None}
    keys = {name: given[name] for name in _KEYS if name in given}
    link = {key: given[name] for name, key in _LINK_KEYS.items() if name in given}
    if texts := given.get("blackouts"):
        link["blackouts"] = [parse_numbers(text, "--blackout", "START,LENGTH") for text in texts]
    if link:
        keys["link"] = link
    if "goal" in given:
        keys["goal_kg"] = given["goal"]
    if given.get("emulate"):
        keys["emulate"] = True
    if given.get("dig") is False and given.get("demo"):
        raise ImmersiveError("--demo digs, so it cannot go with --no-dig.")
    return {"starts": given.get("dig", True), **keys} if keys else given.get("dig")
