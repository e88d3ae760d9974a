"""What the system must have, and pip cannot supply."""

import ctypes
import ctypes.util
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

_INSTALL = {
    "apt-get": "env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends",
    "dnf": "dnf install -y",
    "pacman": "pacman -S --needed --noconfirm",
}


class Need(NamedTuple):
    """Something the system must have, and each package manager's names for it."""

    title: str
    is_met: Callable[[], bool]
    packages: dict[str, str]


def _has_opengl() -> bool:
    try:
        for library in ("libGL.so.1", "libEGL.so.1"):
            ctypes.CDLL(library)
    except OSError:
        return False
    # Those libraries only dispatch to a driver, which announces itself in one of these ways.
    folders = (Path(top, "glvnd/egl_vendor.d") for top in ("/usr/share", "/etc"))
    return any(name.startswith("__EGL_VENDOR_LIBRARY_") for name in os.environ) or any(
        any(folder.glob("*.json")) for folder in folders
    )


OPENGL = Need(
    "OpenGL",
    _has_opengl,
    {
        "apt-get": "libgl1 libegl1 libopengl0 libgl1-mesa-dri libglx-mesa0 libegl-mesa0",
        "dnf": "libglvnd-glx libglvnd-egl libglvnd-opengl mesa-dri-drivers mesa-libGL mesa-libEGL",
        "pacman": "libglvnd mesa",
    },
)
VIRTUAL_DESKTOP = Need(
    "Xvfb and xdotool",
    lambda: all(map(shutil.which, ("Xvfb", "xdotool"))),
    {
        "apt-get": "xvfb xdotool libxcursor1 libxi6 libxrandr2",
        "dnf": "xorg-x11-server-Xvfb xdotool libXcursor libXi libXrandr",
        "pacman": "xorg-server-xvfb xdotool libxcursor libxi libxrandr",
    },
)
SEVERAL_MONITORS = Need(
    "Xorg's dummy driver and xrandr",
    lambda: (
        all(map(shutil.which, ("Xorg", "xrandr")))
        and any(Path("/usr").glob("lib*/xorg/modules/drivers/dummy_drv.so"))
    ),
    {
        "apt-get": "xserver-xorg-core xserver-xorg-video-dummy x11-xserver-utils",
        "dnf": "xorg-x11-server-Xorg xorg-x11-drv-dummy xrandr",
        "pacman": "xorg-server xf86-video-dummy xorg-xrandr",
    },
)
GDAL_PROGRAMS = Need(
    "GDAL's programs",
    lambda: all(map(shutil.which, ("gdaldem", "gdal_viewshed", "ogr2ogr"))),
    {"apt-get": "gdal-bin", "dnf": "gdal", "pacman": "gdal"},
)
SOUND = Need(
    "PortAudio",
    lambda: bool(ctypes.util.find_library("portaudio")),
    {"apt-get": "libportaudio2", "dnf": "portaudio", "pacman": "portaudio"},
)
BROWSER = Need(
    "Chromium",
    lambda: any(map(shutil.which, ("chromium", "chromium-browser"))),
    {"apt-get": "chromium", "dnf": "chromium", "pacman": "chromium"},
)
NETWORK_NAMESPACES = Need(
    "iproute2",
    # Only root can make the namespaces in which tests run a cluster.
    lambda: os.geteuid() != 0 or bool(shutil.which("ip")),
    {"apt-get": "iproute2", "dnf": "iproute", "pacman": "iproute2"},
)


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def run(*command: str | Path) -> bool:
    """Run an installer, which may touch neither the caller's input nor its output."""
    return subprocess.call(command, stdin=subprocess.DEVNULL, stdout=sys.stderr) == 0


def check_visual_cpp() -> None:
    """The wheels of numba and slimgui need a library that Python for Windows comes without."""
    try:
        ctypes.CDLL("msvcp140.dll")
    except OSError:
        sys.exit(
            "Immersive needs the Microsoft Visual C++ Redistributable (x64). Install it from "
            "Microsoft's site, and run the same command again."
        )


def provide(needs: list[Need]) -> None:
    """Install what is missing. If that fails, say what to do and go on: much works without."""
    if sys.platform != "linux" or os.environ.get("IMMERSIVE_NO_SYSTEM_PACKAGES"):
        return
    missing = [need for need in needs if not need.is_met()]
    if not missing:
        return
    titles = ", ".join(need.title for need in missing)
    manager = next(filter(shutil.which, _INSTALL), "")
    packages = " ".join(need.packages.get(manager, "") for need in missing).strip()
    if packages and _install(manager, packages, titles):
        return
    remedy = f"As root, run: {_INSTALL[manager]} {packages}" if packages else "Install it yourself."
    say(f"Going on without {titles}. {remedy}")
    say("Set IMMERSIVE_NO_SYSTEM_PACKAGES=1 to skip this step.")


def _install(manager: str, packages: str, titles: str) -> bool:
    sudo: list[str] = []
    if os.geteuid() != 0:
        if not shutil.which("sudo"):
            return False
        # Without a terminal, nobody can answer a password prompt.
        sudo = ["sudo"] if sys.stderr.isatty() else ["sudo", "-n"]
    say(f"Installing {titles} with {' '.join([*sudo, manager])}: {packages}")
    if sudo and not run(*sudo, "true"):
        return False
    if manager == "apt-get":
        run(*sudo, "apt-get", "update", "-qq")  # One broken source need not stop the install.
    return run(*sudo, *_INSTALL[manager].split(), *packages.split())
