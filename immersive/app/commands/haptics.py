"""`immersive haptics`: find, emulate and try force-feedback devices."""

import contextlib
import math
import signal
import time
from pathlib import Path
from typing import Annotated, Any

import typer

from devices.haptics.discovery import Found, discover, serial_ports
from immersive.app import options
from immersive.app.commands.haptics_check import check_haptics
from immersive.app.commands.haptics_device import profile_named, shipped_profiles
from immersive.errors import ImmersiveError

haptics = typer.Typer(help="Find, emulate and try force-feedback devices.", no_args_is_help=True)


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


def describe(found: Found) -> str:
    where = f"{found.port or 'USB'} ({' '.join(filter(None, (found.identity, found.product)))})"
    if found.is_certain:
        return f"{where} is {found.profile}."
    command = f"immersive haptics test {found.profile} --address {found.port}"
    return f"{where} may be {found.profile}. If it is, run: {command}"


@haptics.command("list")
def list_devices(as_json: options.Json = False) -> None:
    """List the profiles, and what USB says is plugged in. No port is opened."""
    profiles = shipped_profiles()
    found = discover(profiles)
    others = [port for port in serial_ports() if port.port not in {each.port for each in found}]
    if as_json:
        options.print_json(
            {
                "devices": [each._asdict() for each in found],
                "other_ports": [port._asdict() for port in others],
                "profiles": {name: profile.title for name, profile in profiles.items()},
            }
        )
        return
    print("\n".join(map(describe, found)) or "USB identifies no haptic device.")
    for port in others:
        print(f"{port.port} ({port.identity} {port.product}) is not known.")
    print("\nProfiles:")
    for name, profile in profiles.items():
        print(f"  {name:18}{profile.title}, up to {profile.max_force_n:g} N")


@haptics.command()
def emulate(
    kind: Annotated[str, typer.Argument(metavar="KIND", help="A profile's name or file.")],
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="The service's; 0 is any free one.")
    ] = 0,
    seconds: Annotated[float | None, _option("S", "Stop after this long, not at Ctrl-C.")] = None,
) -> None:
    """Be a haptic device on this machine, held by a hand that presses down and lets up."""
    from devices.haptics.emulators.process import LIBRARY_DRIVERS
    from devices.haptics.emulators.serve import POLL_S, open_emulator

    profile = profile_named(kind)
    if profile.driver in LIBRARY_DRIVERS:
        raise ImmersiveError(
            f"{profile.title} is reached through a library, whose stand-in has no port to serve. "
            f"Run: immersive haptics test {kind} --emulate"
        )
    if port and profile.driver != "inverse3-service":
        raise ImmersiveError(f"--port is the service's, and {kind} is serial. Leave it out.")
    if seconds is not None and not seconds > 0:
        raise ImmersiveError(f"--seconds is {seconds:g}. Make it above 0, or leave it out.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    emulator, end_s = open_emulator(profile, port), time.monotonic() + (seconds or math.inf)
    with contextlib.closing(emulator), contextlib.suppress(KeyboardInterrupt):
        print(f"Emulating {profile.title}. Ctrl-C stops. Try it with:")
        print(f"immersive haptics test {kind} --address {emulator.address}", flush=True)
        while time.monotonic() < end_s:
            emulator.poll(POLL_S)


@haptics.command()
def test(
    device: Annotated[
        str | None,
        typer.Argument(help="A profile's name or file. None: what USB identifies, or an emulator."),
    ] = None,
    address: Annotated[str | None, _option("WHERE", "Serial port, URL or library file.")] = None,
    emulate: Annotated[bool, typer.Option("--emulate", help="Use an emulator.")] = False,
    seconds: Annotated[float | None, _option("S", "Unless given: 30, or 4 emulated.")] = None,
    delay: Annotated[float, _option("S", "The round trip to the floor.")] = 0.0,
    workspace_scale: Annotated[float | None, _option("X", "Tool travel / handle travel.")] = None,
    force_scale: Annotated[float | None, _option("X", "Handle force / tool force.")] = None,
    spin: Annotated[bool, typer.Option("--spin", help="Less jitter, for more CPU.")] = False,
    out: Annotated[Path | None, _option("FILE", "A force plot (.png) or log (.csv).")] = None,
    as_json: options.Json = False,
) -> None:
    """Feel a virtual floor, and measure the loop's rate and jitter."""
    report = check_haptics(
        device,
        seconds=seconds,
        round_trip_s=delay,
        out=out,
        address=address,
        emulate=emulate,
        workspace_scale=workspace_scale,
        force_scale=force_scale,
        spin=spin,
    )
    if as_json:
        options.print_json(report)
        return
    print(f"Device  {report.device}{', emulated' if report.emulated else ''}")
    print(f"Rate    {report.rate_hz:.1f} Hz over {report.ticks:,} ticks")
    print(f"Jitter  {report.jitter_p99_ms:.3f} ms at the 99th percentile")
    print(f"Force   {report.peak_force_n:.2f} N at most, of {report.force_limit_n:g} N allowed")
    print(f"States  {', '.join(f'{name} {share:.1%}' for name, share in report.states.items())}")
    print(f"Refused {report.bad_samples} samples")
    if out is not None:
        print(f"Wrote   {out}")
