"""`immersive fetch`: list the real sites, or download some."""

import json
from typing import Annotated, Any

import typer

from immersive.app.simulator import Simulator
from immersive.errors import ImmersiveError
from immersive.files import data_dir
from immersive.scene.downloads import (
    DownloadableSite,
    downloadable_sites,
    fetched_site,
    find_site,
    similar_site_names,
)


def fetch(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SITE",
            help="Like connecting-ridge, Site01 or bennu, or a scene file. None: list the sites.",
        ),
    ] = None,
    mirror: Annotated[
        str | None,
        typer.Option(
            metavar="URL",
            envvar="IMMERSIVE_MIRROR",
            help="Download from this server, which holds the archives' paths.",
        ),
    ] = None,
    checksum: Annotated[
        bool, typer.Option(help="Compare with the published sizes and SHA-256 hashes.")
    ] = True,
    refresh: Annotated[
        bool, typer.Option("--refresh", help="Ask a scene's catalogue servers again.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Write one JSON object.")] = False,
) -> None:
    """List or download real lunar sites, whole bodies, or a scene's catalogues."""
    if names and any(name.lower().endswith(".toml") for name in names):
        _fetch_catalogues(names, refresh, as_json)
        return
    sites = list(dict.fromkeys(map(_site, names))) if names else downloadable_sites()
    if names:
        _download(sites, mirror, checksum)
    if as_json:
        print(json.dumps({"folder": str(data_dir()), "sites": [_facts(site) for site in sites]}))
    elif names:
        for site in sites:
            print(f"{site.title} is in {data_dir()}. Visit it with: immersive {site.name}")
    else:
        _print_list(sites)


def _fetch_catalogues(names: list[str], refresh: bool, as_json: bool) -> None:
    if len(names) > 1:
        raise ImmersiveError("Fetch a scene file's catalogues by naming that file alone.")
    with Simulator(names[0]) as simulator:
        answers = simulator.fetch_catalogues(refresh=refresh)
    if as_json:
        print(json.dumps({"folder": str(data_dir()), "catalogues": answers}))
        return
    lines = (f"Kept {each['rocks']:,} rocks and {each['craters']:,} craters." for each in answers)
    print("\n".join(lines) or f"{names[0]} has no catalogue with a `url`, so nothing was fetched.")


def _site(name: str) -> DownloadableSite:
    if site := find_site(name):
        return site
    similar = similar_site_names(name)
    guess = f" Did you mean {' or '.join(similar)}?" if similar else ""
    raise ImmersiveError(f"There is no site {name!r}.{guess} `immersive fetch` lists them.")


def _facts(site: DownloadableSite) -> dict[str, Any]:
    fetched = fetched_site(site.name)
    return {
        "name": site.name,
        "title": site.title,
        "code": site.code,
        "fetched": fetched is not None,
        "dems": [str(path) for path in fetched.dems] if fetched else [],
        "urls": [file.url for dem in site.dems for file in dem.files],
    }


def _print_list(sites: list[DownloadableSite]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(Column("Name", no_wrap=True), "Code", "Title", "Fetched", box=None)
    for site in sites:
        table.add_row(site.name, site.code, site.title, "yes" if fetched_site(site.name) else "")
    Console().print(table)
    print(f"\n`immersive fetch NAME` downloads a site and its surroundings into {data_dir()}.")


def _download(sites: list[DownloadableSite], mirror: str | None, checksum: bool) -> None:
    from rich import progress
    from rich.console import Console

    from immersive.scene.fetching import fetch_site

    bars = progress.Progress(
        "{task.description}",
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TransferSpeedColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
    )
    tasks: dict[str, progress.TaskID] = {}

    def show(name: str, here_bytes: int, total_bytes: int | None) -> None:
        if name not in tasks:
            bars.start()
            tasks[name] = bars.add_task(name, total=total_bytes, completed=here_bytes)
        bars.update(tasks[name], total=total_bytes, completed=here_bytes)

    try:
        for site in sites:
            fetch_site(site, show, mirror, checksum)
    finally:
        if tasks:
            bars.stop()
