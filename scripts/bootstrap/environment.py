"""The checkout's .venv and the Python packages in it."""

import importlib.util
import os
import shutil
import subprocess
import sys
import sysconfig
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import system

ROOT = Path(__file__).resolve().parents[2]
VENV = ROOT / ".venv"
_PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
_NEVER_IMPORTED = r"[/\\](tests|astropy|mypy|mypyc|pip|scipy)[/\\]"
_CONSTRAINTS = "constraints.txt"


def is_active() -> bool:
    return Path(sys.prefix).resolve() == VENV.resolve()


def enter(arguments: list[str]) -> int:
    """Make .venv, or mend one whose Python is gone, and run `arguments` with its Python."""
    import venv

    if Path(sys.executable).parent == _PYTHON.parent and (VENV / "pyvenv.cfg").exists():
        sys.exit(f"{_PYTHON} does not use {VENV}. Delete that folder and try again.")
    system.say(f"Making {VENV} with Python {sys.version.split()[0]}.")
    with _alone():
        for link in _PYTHON.parent.glob("python*"):
            if not link.exists():
                link.unlink()
        venv.create(VENV, symlinks=os.name != "nt")
    return subprocess.call([_PYTHON, *arguments])


def install(dev: bool) -> None:
    """Install Immersive and its dependencies, unless the record of doing so still holds."""
    packages = Path(sysconfig.get_path("purelib"))
    record = packages / f"immersive-{'test' if dev else 'start'}.installed"
    enough = {record, packages / "immersive-test.installed"}
    if any(map(_holds, enough)):
        return
    with _alone():
        if any(map(_holds, enough)):
            return
        record.unlink(missing_ok=True)
        system.say(f"Installing Python packages into {VENV}. The first time takes a minute or two.")
        # pip writes INSTALLER after a package's files, but trusts a package that lacks it.
        for info in packages.glob("*.dist-info"):
            if not (info / "INSTALLER").exists():
                shutil.rmtree(info)
        _provide_pip(packages)
        _pip_install(".[dev]" if dev else ".")
        record.write_text("\n".join([_fingerprint(), *_installed(packages)]), encoding="utf-8")


def _fingerprint() -> str:
    wanted = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", _CONSTRAINTS))
    return f"{zlib.crc32(os.fsencode(ROOT) + wanted):08x}"


def _installed(packages: Path) -> set[str]:
    return {info.name.partition("-")[0] for info in packages.glob("*.dist-info")}


def _holds(record: Path) -> bool:
    if not record.exists():
        return False
    fingerprint, *names = record.read_text(encoding="utf-8").split("\n")
    return fingerprint == _fingerprint() and _installed(record.parent).issuperset(names)


def _provide_pip(packages: Path) -> None:
    if "pip" in _installed(packages):
        return
    # Debian and Ubuntu ship Python without the means to put pip in a venv.
    package = "python{}.{}-venv".format(*sys.version_info)
    system.provide([system.Need("Python's venv module", has_pip, {"apt-get": package})])
    if not system.run(_PYTHON, "-m", "ensurepip", "--default-pip"):
        sys.exit(f"Cannot put pip in {VENV}. On Debian or Ubuntu, install {package} and try again.")


def has_pip() -> bool:
    return importlib.util.find_spec("ensurepip") is not None


def _pip_install(project: str) -> None:
    os.chdir(ROOT)
    # Wheels only: building GDAL or LLVM from source would fail slowly.
    command = (_PYTHON, "-m", "pip", "install", "--quiet", "--disable-pip-version-check")
    command += ("--no-compile", "--only-binary", ":all:", "--editable", project)
    if not system.run(*command, "--constraint", _CONSTRAINTS):
        system.say(f"The versions in {_CONSTRAINTS} did not install. Trying the newest that fit.")
        if not system.run(*command):
            sys.exit(
                "pip could not install Immersive; its reasons are above. Check the network and the "
                "disk, and run the same command again. To use another Python, delete .venv and set "
                "PYTHON to its path."
            )
    # Where Python may not write bytecode as it goes, every start would compile it all again.
    compile_all = (_PYTHON, "-m", "compileall", "-qq", "-j0", "-x", _NEVER_IMPORTED)
    system.run(*compile_all, str(VENV), "immersive", "displays", "devices")


@contextmanager
def _alone() -> Iterator[None]:
    """Make a second start wait for the first one's install, where the system can."""
    if sys.platform == "win32":
        yield
        return
    import fcntl

    VENV.mkdir(exist_ok=True)
    with (VENV / "install.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
