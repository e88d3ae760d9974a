"""Bring a site's DEMs into the data folder. Only what has passed its checks gets there."""

import hashlib
import shutil
from contextlib import closing
from pathlib import Path
from urllib.parse import quote, urlsplit

import filelock

from immersive.errors import ImmersiveError
from immersive.files import data_dir
from immersive.scene.downloads import DownloadableSite, RemoteDem, RemoteFile
from immersive.scene.transfer import Progress, Transfer
from immersive.sky.dsk import read_dsk
from immersive.sky.pool import KernelPool, unload_kernels
from immersive.terrain.dem_spec import DemSpec
from immersive.terrain.stack import DemStack

_NOUNS = {"MOON": "lunar DEM", "MARS": "DEM of Mars"}


def fetch_site(
    site: DownloadableSite, progress: Progress, mirror: str | None = None, checksum: bool = True
) -> None:
    """Download those of a site's DEMs that are missing or damaged.

    `mirror` replaces each address's scheme and host. Without `checksum`, published sizes and
    hashes are not compared, which admits a newer release of a file.
    """
    base_url = _mirror_url(mirror) if mirror else None
    try:
        data_dir().mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(data_dir() / ".fetch.lock", timeout=0):
            for dem in site.dems:
                if not dem.is_here() or _fault(dem.path, dem.kind):
                    _fetch_dem(dem, progress, base_url, checksum)
    except filelock.Timeout:
        raise ImmersiveError(
            f"Another `immersive fetch` is writing to {data_dir()}. Wait for it to finish."
        ) from None
    except OSError as error:
        raise ImmersiveError(
            f"Cannot write to {data_dir()}: {error.strerror or error}. "
            "Set IMMERSIVE_DATA to another folder."
        ) from error


def _mirror_url(mirror: str) -> str:
    try:
        parts = urlsplit(mirror.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        host = parts.netloc.encode("idna").decode()
    except ValueError:
        usable = False
    if not usable or parts.username or parts.query:
        raise ImmersiveError(
            "--mirror (or IMMERSIVE_MIRROR) must be an address like http://HOST:PORT/FOLDER, "
            "without a user name or a query."
        )
    return f"{parts.scheme}://{host}{quote(parts.path.rstrip('/'), safe='/%')}"


def _fetch_dem(dem: RemoteDem, progress: Progress, base_url: str | None, checksum: bool) -> None:
    # A label finds its image by name, so the files wait in a folder, under their own names.
    waiting = data_dir() / f".{dem.path.stem}.partial"
    waiting.mkdir(exist_ok=True)
    for file in dem.files:
        url = base_url + urlsplit(file.url).path if base_url else file.url
        if not (waiting / file.name).exists():
            Transfer(url, waiting / file.name, progress).run()
        if checksum and (difference := _difference(waiting / file.name, file)):
            shutil.rmtree(waiting)
            raise ImmersiveError(
                f"{url} is not the published file: {difference}. It was discarded. "
                "Try again; if the archive has a newer release, --no-checksum accepts it."
            )
    if fault := _fault(waiting / dem.path.name, dem.kind):
        shutil.rmtree(waiting)
        raise ImmersiveError(
            f"{url} does not open as a {_NOUNS.get(dem.kind, dem.kind)} and was discarded. "
            "Try again, or use --mirror. "
            f"({fault.replace(str(waiting / dem.path.name), dem.path.name)})"
        )
    for file in dem.files:
        (waiting / file.name).replace(file.path)
    shutil.rmtree(waiting)


def _difference(path: Path, published: RemoteFile) -> str | None:
    size_bytes = path.stat().st_size
    if published.size_bytes not in (None, size_bytes):
        return f"it has {size_bytes:,} bytes, not {published.size_bytes:,}"
    with path.open("rb") as file:
        if published.sha256 and hashlib.file_digest(file, "sha256").hexdigest() != published.sha256:
            return "its SHA-256 differs"
    return None


def _fault(path: Path, kind: str) -> str | None:
    """Return why the simulator could not use this file as what it should be, if it could not."""
    try:
        if kind == "shape":
            return None if len(read_dsk(path)[1]) else "It has no plates."
        if kind == "kernel":
            with KernelPool([path]):
                return None
        with closing(DemStack([DemSpec(path=str(path))])) as stack:
            body = stack.body
    except ImmersiveError as error:
        return str(error)
    finally:
        if kind in ("shape", "kernel"):
            unload_kernels()  # SPICE holds its files open, and Windows moves no open file.
    return None if body.name == kind else f"Its body is {body.name.title()}."
