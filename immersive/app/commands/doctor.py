"""`immersive doctor`: what works on this machine, and how to mend what does not."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import asdict, dataclass
from typing import Literal

import typer

from devices.errors import DeviceError
from devices.haptics.discovery import discover
from devices.sound import usual_devices
from displays.context import OffscreenContext, choose_platform, has_desktop
from displays.errors import DisplayError
from immersive.app import options
from immersive.app.commands.haptics import describe
from immersive.app.commands.haptics_device import shipped_profiles
from immersive.app.folders import check_folder
from immersive.errors import ImmersiveError
from immersive.files import cache_dir, data_dir
from immersive.regolith.cuda.support import gpu_name
from immersive.scene.downloads import downloadable_sites, fetched_site

Status = Literal["ok", "note", "failed"]


@dataclass(frozen=True)
class Finding:
    status: Status
    text: str


def doctor(as_json: options.Json = False) -> None:
    """Check graphics, the headset, kernels and data. Fails if nothing could be drawn."""
    choose_platform(has_desktop())
    findings = {
        "gl": _tried(_graphics, "failed"),
        "desktop": _desktop(),
        "xr": _tried(_headset, "note"),
        "haptics": _tried(_haptics, "note"),
        "sound": _sound(),
        "cuda": _tried(_cuda, "note"),
        "kernels": _tried(_kernels, "failed"),
        "data": _tried(_data, "failed"),
    }
    if as_json:
        options.print_json({name: asdict(finding) for name, finding in findings.items()})
    else:
        titles = "OpenGL", "Desktop", "OpenXR", "Haptics", "Sound", "CUDA", "Kernels", "Data"
        for title, finding in zip(titles, findings.values(), strict=True):
            print(f"{title:9}{finding.status:8}{finding.text}")
    if any(finding.status == "failed" for finding in findings.values()):
        raise typer.Exit(1)


def _tried(check: Callable[[], Finding], otherwise: Status) -> Finding:
    try:
        return check()
    except (ImmersiveError, DisplayError) as error:
        return Finding(otherwise, str(error))


def _graphics() -> Finding:
    with closing(OffscreenContext()):
        from immersive.render.gl.driver import current_driver

        driver = current_driver()
    text = f"{driver.renderer}, OpenGL {driver.version}."
    if driver.software:
        return Finding("note", f"{text} This draws on the CPU: for speed, install a GPU's driver.")
    return Finding("ok", text)


def _desktop() -> Finding:
    if has_desktop():
        return Finding("ok", "A window can be opened.")
    return Finding("note", "None, so pictures go to files. For a window, set DISPLAY to a desktop.")


def _headset() -> Finding:
    from displays.headset import describe_runtime

    found = describe_runtime()
    width, height = found.size_px
    runtime = f"{found.runtime_name} {found.runtime_version}"
    return Finding("ok", f"{runtime}: {found.headset_name}, {width} x {height} an eye.")


def _haptics() -> Finding:
    if not (found := discover(shipped_profiles())):
        return Finding("note", "USB identifies no device. For an emulator: immersive haptics test")
    status: Status = "ok" if any(each.is_certain for each in found) else "note"
    return Finding(status, " ".join(map(describe, found)))


def _sound() -> Finding:
    try:
        speaker, microphone = usual_devices()
    except DeviceError as error:
        return Finding("note", f"Voice or alarms will be missing: {error}.")
    return Finding("ok", f"The loudspeaker is {speaker}, and the microphone {microphone}.")


def _cuda() -> Finding:
    return Finding("ok", f"`immersive regolith` can use --backend cuda, on {gpu_name()}.")


def _kernels() -> Finding:
    from immersive.geometry.body import MOON
    from immersive.sky.earth_maps import earth_albedo
    from immersive.sky.ephemeris import Ephemeris, builtin_kernels
    from immersive.sky.time import format_time

    earth_albedo()
    first, last = (format_time(et_s)[:10] for et_s in Ephemeris(MOON).span_et_s)
    names = ", ".join(path.name for path in builtin_kernels())
    return Finding("ok", f"SPICE covers {first} to {last}, from {names}.")


def _data() -> Finding:
    for folder, variable in (cache_dir(), "IMMERSIVE_CACHE"), (data_dir(), "IMMERSIVE_DATA"):
        check_folder(folder, f"Set {variable} to another folder.")
    if names := [site.name for site in downloadable_sites() if fetched_site(site.name)]:
        return Finding("ok", f"Real sites in {data_dir()}: {', '.join(names)}.")
    return Finding("note", "Only the generated site is here. Run: immersive fetch connecting-ridge")
