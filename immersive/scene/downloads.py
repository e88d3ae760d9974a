"""The real sites that can be downloaded, and which of them are here. Nothing here is slow."""

import re
import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from immersive.files import data_dir, shipped


@dataclass(frozen=True)
class RemoteFile:
    """An address, with the file's published size and SHA-256 where they are known."""

    url: str
    size_bytes: int | None = None
    sha256: str | None = None

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def path(self) -> Path:
        """Where the file lies once it has passed its checks."""
        return data_dir() / self.name


@dataclass(frozen=True)
class RemoteDem:
    """The files of one DEM, shape or kernel. The last is the one to open.

    `kind` is "shape", "kernel", or the name of a DEM's body.
    """

    files: tuple[RemoteFile, ...]
    kind: str = "MOON"

    @property
    def path(self) -> Path:
        return self.files[-1].path

    def is_here(self) -> bool:
        return all(file.path.is_file() for file in self.files)


@dataclass(frozen=True)
class DownloadableSite:
    """`code` is the archive's name, like Site01. `dems` run from the finest to the coarsest."""

    name: str
    title: str
    code: str
    dems: tuple[RemoteDem, ...]
    at: tuple[float, float] | None
    scene: dict[str, Any] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class FetchedSite:
    """`at` is the latitude and east longitude at which a visit starts, if the site has one.

    `scene` holds further keys of a scene file.
    """

    name: str
    title: str
    dems: tuple[Path, ...]
    at: tuple[float, float] | None
    scene: dict[str, Any] = field(default_factory=dict, compare=False)


def downloadable_sites() -> list[DownloadableSite]:
    return list(_read_sites(shipped("content") / "downloads.toml"))


def find_site(name: str) -> DownloadableSite | None:
    """Return the site with this name or code, whatever its case, spaces and punctuation."""
    return _sites_by_key().get(_key(name))


def similar_site_names(name: str) -> list[str]:
    """Return up to three sites that a mistyped or shortened name may mean, likeliest first."""
    from difflib import get_close_matches

    sites, typed = _sites_by_key(), _key(name)
    keys = [key for key in sites if typed and typed in key] + get_close_matches(typed, sites)
    return list(dict.fromkeys(sites[key].name for key in keys))[:3]


def fetched_site(name: str) -> FetchedSite | None:
    """Return a site if it is known and all of it is here."""
    site = find_site(name)
    if site is None or not all(dem.is_here() for dem in site.dems):
        return None
    scene, dems = dict(site.scene), []
    for part in site.dems:
        if part.kind == "shape":
            scene["shape"] = {"path": str(part.path)}
        elif part.kind == "kernel":
            scene["kernels"] = [*scene.get("kernels", ()), str(part.path)]
        else:
            dems.append(part.path)
    return FetchedSite(site.name, site.title, tuple(dems), site.at, scene)


def _key(name: str) -> str:
    return re.sub(r"[\W_]|(?<!\d)0+", "", name.casefold())


def _sites_by_key() -> dict[str, DownloadableSite]:
    return {_key(name): site for site in downloadable_sites() for name in (site.name, site.code)}


@cache
def _read_sites(path: Path) -> tuple[DownloadableSite, ...]:
    table = tomllib.loads(path.read_text(encoding="utf-8"))
    surroundings = [
        RemoteDem(tuple(RemoteFile(**file) for file in dem["files"]))
        for dem in table["surroundings"]
    ]
    polar = tuple(
        DownloadableSite(
            name=name,
            title=site["title"],
            code=site["code"],
            dems=(RemoteDem((RemoteFile(table["site_url"].format(**site)),)), *surroundings),
            at=tuple(site["at"]) if "at" in site else None,
        )
        for name, site in table["sites"].items()
    )
    return polar + tuple(_body(name, each) for name, each in table.get("bodies", {}).items())


def _body(name: str, table: dict[str, Any]) -> DownloadableSite:
    parts = tuple(
        RemoteDem(tuple(RemoteFile(url) for url in part["urls"]), part["kind"])
        for part in table["parts"]
    )
    return DownloadableSite(
        name, table["title"], table["code"], parts, None, table.get("scene", {})
    )
