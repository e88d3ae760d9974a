"""The files that planning's results are written as."""

import base64
import csv
import html
import io
from collections.abc import Callable
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from immersive.errors import ImmersiveError
from immersive.files import atomic_write
from immersive.planning.results import Map, Measurement, Outlook, Table, TraverseReport
from immersive.scene.traverse_files.records import cell_of
from immersive.sky.time import format_span

_PICTURES = (".png", ".svg", ".pdf")
SUFFIXES: dict[type, tuple[str, ...]] = {
    Map: (".tif", ".tiff", *_PICTURES),
    Outlook: (".csv", *_PICTURES),
    Measurement: (".csv", *_PICTURES),
    TraverseReport: (".html", ".csv", *_PICTURES),
}
_PAGE = Path(__file__).with_name("report.html")


def check_suffix(kind: type, path: Path) -> str:
    if (suffix := path.suffix.lower()) not in SUFFIXES[kind]:
        raise ImmersiveError(f"Cannot write {path}: end the name in {', '.join(SUFFIXES[kind])}.")
    return suffix


def save(result: Any, path: Path) -> None:
    suffix = check_suffix(type(result), path)
    with atomic_write(path) as partial:
        if suffix in _PICTURES:
            partial.write_bytes(_picture(result, suffix[1:]))
        elif suffix == ".csv":
            _write_table(_table_of(result), partial)
        elif suffix == ".html":
            partial.write_bytes(_page(result).encode(errors="replace"))
        else:
            _write_geotiff(result, partial)


def save_table(table: Table, path: Path) -> None:
    with atomic_write(path) as partial:
        _write_table(table, partial)


def _write_geotiff(shown: Map, path: Path) -> None:
    import rasterio

    bands = np.moveaxis(np.atleast_3d(shown.values), 2, 0)
    kind: dict[str, Any] = {"dtype": "float32", "nodata": np.nan, "predictor": 3}
    if len(bands) > 1:
        bands, kind = np.nan_to_num(bands), {"dtype": "uint8", "photometric": "RGB", "alpha": "YES"}
    place = bands.shape[2], bands.shape[1], len(bands), shown.crs, rasterio.Affine(*shown.transform)
    with rasterio.open(path, "w", "GTiff", *place, compress="deflate", tiled=True, **kind) as file:
        file.write(bands.astype(kind["dtype"]))
        file.descriptions, file.units = (shown.title,) * len(bands), (shown.unit,) * len(bands)


def _table_of(result: Outlook | Measurement | TraverseReport) -> Table:
    if isinstance(result, Measurement):
        return result.profile
    if isinstance(result, TraverseReport):
        return result.rows
    if result.shows == "skyline":
        return result.skyline
    links = result.links.items()
    return result.timeline | {
        f"{name} {key}": link[key] for name, link in links for key in ("in_sight", "margin_db")
    }


def _write_table(table: Table, path: Path) -> None:
    def cells(name: str, column: np.ndarray) -> list[str]:
        if column.dtype.kind == "U":
            return [text and cell_of(text) for text in column.tolist()]
        digits = 8 if name in ("lat_deg", "lon_deg") else 4 * (column.dtype.kind == "f")
        return ["" if value != value else f"{value:z.{digits}f}" for value in column.tolist()]

    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(cell_of, table))
        writer.writerows(zip(*(cells(*pair) for pair in table.items()), strict=True))


def _picture(result: Any, kind: str) -> bytes:
    from matplotlib.figure import Figure

    from immersive.planning import charts

    drawers: dict[object, tuple[Callable[..., object], tuple[float, float]]] = {
        Map: (charts.draw_map, (7.6, 6.4)),
        Measurement: (charts.draw_profile, (9, 4)),
        TraverseReport: (charts.draw_route, (8, 9.5)),
        "skyline": (charts.draw_skyline, (11, 4.5)),
        "timeline": (charts.draw_timeline, (11, 5)),
    }
    draw, size = drawers[result.shows if isinstance(result, Outlook) else type(result)]
    with charts.styled():
        draw(figure := Figure(size, 140, layout="constrained"), result)
        figure.savefig(out := io.BytesIO(), format=kind)
    return out.getvalue()


def facts_of(report: TraverseReport) -> dict[str, str]:
    facts = report.summary
    return {
        "Start": facts["start"],
        "Length": f"{facts['length_m']:,.0f} m, through {facts['pins']:,} pins",
        "Takes": format_span(facts["duration_s"]),
        "Moving at": f"{facts['moving_average_m_s']:.2f} m/s on average",
        "Climb": f"{facts['climb_m']:,.0f} m up, {facts['descent_m']:,.0f} m down",
        "Steepest": f"{facts['steepest_deg']:.1f}°",
        "In sunlight": f"{facts['lit_percent']:.0f}% of the time",
        "In contact": f"{facts['contact_percent']:.0f}% of the time",
        "Energy": f"{facts['energy_wh']:,.0f} Wh; the battery falls to {facts['least_charge']:.0%}",
        "Walk-back": f"{format_span(facts['least_walk_back_s'])} to spare, at least",
    }


def _page(report: TraverseReport) -> str:
    def tagged(tag: str, *texts: object) -> str:
        return "".join(f"<{tag}>{html.escape(str(text))}</{tag}>" for text in texts)

    def image(result: object) -> str:
        data = base64.b64encode(_picture(result, "png")).decode()
        return f"data:image/png;base64,{data}"

    legs = (
        tagged("td", a, b, f"{m:,.0f} m", format_span(s), f"{v:.2f} m/s", at, format_span(dwell))
        for a, b, m, s, v, at, dwell in zip(*report.legs.values(), strict=True)
    )
    return Template(_PAGE.read_text("utf-8")).substitute(
        title=html.escape(report.traverse.name or "Traverse"),
        facts="".join(
            tagged("dt", key) + tagged("dd", text) for key, text in facts_of(report).items()
        ),
        warnings=tagged("li", *(each.text for each in report.warnings)) or "None.",
        legs="".join(f"<tr>{cells}</tr>" for cells in legs),
        map=image(report.map),
        plots=image(report),
    )
