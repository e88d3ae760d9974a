"""Charts of what planning gives back. Colours are Okabe and Ito's, and lines differ in dash too."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from immersive.planning.grids import shading
from immersive.planning.results import Map, Measurement, Outlook, TraverseReport

SUN, EARTH, GOOD, BAD, GROUND = "#E69F00", "#56B4E9", "#009E73", "#D55E00", "#808080"
_STATIONS = GOOD, "#CC79A7", "#0072B2", BAD
_ONE_AT_A_TIME = threading.Lock()  # A style is global.
_MOST_CONTOURS, _MOST_STATIONS, _MOST_PX = 200, 6, 1600
_RC = {"text.parse_math": False, "axes.formatter.useoffset": False, "legend.fontsize": "small"}
_RC |= {"axes.spines.top": False, "axes.spines.right": False, "axes.titlesize": "medium"}
# A traverse's plots: the title, the columns and their names, their factor, and the warnings.
_PANELS: tuple[tuple[str, dict[str, str], float, tuple[str, ...]], ...] = (
    ("Slope, degrees", {"slope_deg": "Ground", "grade_deg": "Grade"}, 1, ("slope_deg",)),
    ("Sun", {"sun": ""}, 1, ("dark_s",)),
    ("Link, dB", {"margin_db": ""}, 1, ("silent_s",)),
    ("Battery, %", {"charge": ""}, 100, ("charge",)),
    ("Walk-back, h", {"walk_back_s": ""}, 1 / 3600, ("walk_back_s",)),
    ("Height, m", {"height_m": ""}, 1, ("measured",)),
    ("Speed, m/s", {"speed_m_s": ""}, 1, ("top_speed_m_s",)),
    ("Power, W", {"power_w": "Used", "solar_w": "Solar"}, 1, ("drive_w",)),
    ("Temperature, K", {"temperature_k": ""}, 1, ("coldest_k", "hottest_k")),
)


@contextmanager
def styled(dark: bool = False) -> Iterator[None]:
    """Make and draw figures within this."""
    with _ONE_AT_A_TIME, matplotlib.style.context(["default", *["dark_background"] * dark, _RC]):
        yield


def draw_map(figure: Figure, shown: Map) -> list[Any]:
    """Each of these returns the axes that it drew."""
    axes, (a, b, c, d, e, f) = figure.subplots(), shown.transform
    rows, cols = shown.values.shape[:2]
    in_degrees = shown.crs.startswith("GEO")
    place = Affine2D.from_values(a, d, b, e, c, f) + axes.transData
    on_map: dict[str, Any] = {"extent": (0, cols, rows, 0), "transform": place}
    skip = max(rows // _MOST_PX, cols // _MOST_PX, 1)
    values, heights_m = shown.values[::skip, ::skip], shown.heights_m
    spacing_m = np.hypot(a, d) * cols / heights_m.shape[1] * (3e4 if in_degrees else 1)
    relief = shading(heights_m, spacing_m)
    axes.imshow(relief, cmap="gray", vmin=0, vmax=1, **on_map)
    if values.ndim == 3:
        axes.imshow(np.nan_to_num(values) / 255, **on_map)
    else:
        image = axes.imshow(values, shown.ramp, vmin=shown.range[0], vmax=shown.range[1], **on_map)
        figure.colorbar(image, ax=axes, label=shown.unit, shrink=0.8)
        if shown.kind == "link" and np.nanmin(values, initial=0) < 0 < np.nanmax(values, initial=0):
            x, y = ((np.arange(n) + 0.5) * skip for n in values.shape[::-1])
            axes.contour(x, y, values, [0], colors="white", linewidths=0.8, transform=place)
        if shown.kind == "elevation":
            axes.imshow(relief, cmap="gray", vmin=0, vmax=1, alpha=0.25, **on_map)
    low_m, high_m, title = heights_m.min(), heights_m.max(), shown.title
    if high_m > low_m:
        ticks_m = MaxNLocator(10).tick_values(low_m, high_m)
        step_m = shown.contours_m or (ticks_m[1] - ticks_m[0]) * (
            shown.kind in ("slope", "elevation")
        )
        if step_m and (high_m - low_m) / step_m < _MOST_CONTOURS:
            levels_m = np.arange(low_m // step_m, high_m // step_m + 2) * step_m
            x, y = (
                (np.arange(n) + 0.5) * s / n
                for n, s in zip(heights_m.shape[::-1], (cols, rows), strict=True)
            )
            lines: dict[str, Any] = {
                "colors": "white",
                "linewidths": 0.4,
                "alpha": 0.6,
                "linestyles": "solid",
            }
            axes.contour(x, y, heights_m, levels_m, transform=place, **lines)
            title += f"; contours every {step_m:g} m"
    if "route" in shown.lines:
        axes.plot(*shown.lines["route"].T, color="black", linewidth=3.2)
        axes.plot(*shown.lines["route"].T, color="white", linewidth=1.6)
    for name, marker in ("stops", "o"), ("towers", "^"):
        if name in shown.lines:
            axes.plot(*shown.lines[name].T, marker, color="white", markeredgecolor="black")
    corners = np.array(((a, b), (d, e))) @ ((0, cols, 0, cols), (0, 0, rows, rows)) + ((c,), (f,))
    unit = "degrees" if in_degrees else "m"
    axes.set(xlim=(corners[0].min(), corners[0].max()), ylim=(corners[1].min(), corners[1].max()))
    axes.set(xlabel=f"Map x, {unit}", ylabel=f"Map y, {unit}")
    axes.locator_params(nbins=5)
    figure.suptitle(title, size="medium")
    return [axes]


def draw_skyline(figure: Figure, seen: Outlook) -> list[Any]:
    axes, timeline, skyline_deg = figure.subplots(), seen.timeline, seen.skyline["elevation_deg"]
    paths = [
        (
            name.title(),
            timeline[f"{name}_azimuth_deg"],
            timeline[f"{name}_elevation_deg"],
            color,
            dash,
        )
        for name, color, dash in (("sun", SUN, "-"), ("earth", EARTH, "--"))
        if name in timeline
    ]
    highest_deg = max(skyline_deg.max(), *(path[2].max() for path in paths))
    others = [(name, link) for name, link in seen.links.items() if name != "Earth"]
    for (name, link), color in zip(others[:_MOST_STATIONS], cycle(_STATIONS)):
        paths.append((name, link["azimuth_deg"], link["elevation_deg"], color, ":"))
        highest_deg = np.fmax.reduce(link["elevation_deg"], initial=highest_deg)
    margin_deg = 1 + 0.15 * (highest_deg - skyline_deg.min())
    low_deg = skyline_deg.min() - 2 * margin_deg
    for name, azimuths_deg, elevations_deg, color, dash in paths:
        wraps = np.flatnonzero(abs(np.diff(azimuths_deg)) > 180) + 1
        x, y = (np.insert(each, wraps, np.nan) for each in (azimuths_deg, elevations_deg))
        axes.plot(x, y, dash, color=color, label=name, linewidth=1.4)
        axes.plot(x[0], y[0], "o", color=color, zorder=4)
    azimuths_deg = seen.skyline["azimuth_deg"]
    axes.fill_between(azimuths_deg, skyline_deg, low_deg, color=GROUND, alpha=0.75, zorder=3, lw=0)
    axes.set(xlim=(0, 360), ylim=(low_deg, highest_deg + margin_deg), ylabel="Elevation, degrees")
    axes.set_xticks(range(0, 361, 45), ("N", "45°", "E", "135°", "S", "225°", "W", "315°", "N"))
    axes.set_title(f"Skyline {_where(seen)}\n{_when(seen)}; dots mark the start")
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    return [axes]


def draw_timeline(figure: Figure, seen: Outlook) -> list[Any]:
    timeline = seen.timeline
    unit, unit_s = time_unit(timeline["elapsed_s"][-1])
    times = timeline["elapsed_s"] / unit_s
    bars, links = figure.subplots(2, sharex=True)
    colors = {"contact": GOOD, "earth": EARTH, "sun": SUN}
    names = [name for name in colors if name in timeline]
    for row, name in enumerate(names):
        bars.fill_between(times, row, row + 0.8 * timeline[name], color=colors[name], lw=0)
    labels = [f"{name.title()} {seen.summary[f'{name}_percent']:.0f}%" for name in names]
    bars.set_yticks(np.arange(len(names)) + 0.4, labels)
    bars.set_title(f"Light and contact {_where(seen)}\n{_when(seen)}")
    styles = zip(cycle(_STATIONS), cycle(("-", "--", ":")))
    for (name, link), (color, dash) in zip(
        list(seen.links.items())[:_MOST_STATIONS], styles, strict=False
    ):
        links.plot(times, link["margin_db"], dash, color=color, label=name)
    links.axhline(0, color=GROUND, linewidth=0.8)
    links.set(xlabel=f"Elapsed {unit}", ylabel="Margin, dB", xlim=(0, max(times[-1], 1e-6)))
    if seen.links:
        figure.legend(loc="outside lower center", ncols=4, frameon=False)
    return [bars, links]


def draw_profile(figure: Figure, line: Measurement) -> list[Any]:
    axes, (level_m, ground_m, line_m) = figure.subplots(), line.profile.values()
    floor_m = min(ground_m.min(), line_m.min())
    floor_m -= 0.1 * (max(ground_m.max(), line_m.max()) - floor_m) + 0.01
    axes.fill_between(level_m, ground_m, floor_m, color=GROUND, lw=0)
    axes.plot(level_m, line_m, "o-", color=SUN, markevery=len(level_m) - 1)
    axes.set(xlabel="Level distance, m", ylabel="Height, m", ylim=(floor_m, None))
    axes.set_title(
        f"{line.distance_m:,.2f} m straight, {line.ground_m:,.2f} m over the ground\n"
        f"rise {line.rise_m:z,.2f} m, azimuth {line.azimuth_deg:.1f}°, elevation "
        f"{line.elevation_deg:z.1f}°, {'in sight' if line.in_sight else 'out of sight'}"
    )
    return [axes]


def draw_route(figure: Figure, report: TraverseReport, brief: bool = False) -> list[Any]:
    rows, limits = report.rows, report.limits
    unit, unit_s = time_unit(rows["elapsed_s"][-1])
    panels = _PANELS[: 5 if brief else None]
    column = figure.subplots(len(panels), sharex=True)
    for axes, (title, series, factor, kinds) in zip(column, panels, strict=True):
        for (key, name), color, dash in zip(
            series.items(), (EARTH, SUN), ("-", "--"), strict=False
        ):
            line = {"color": color, "label": name, "drawstyle": "steps-post", "linewidth": 1.1}
            axes.plot(rows["elapsed_s"] / unit_s, factor * rows[key], dash, **line)
        for kind in limits.keys() & set(kinds) - {"dark_s"}:
            level = 0.0 if kind == "silent_s" else factor * limits[kind]
            axes.axhline(level, color=BAD, linewidth=0.8, linestyle=":")
        for each in report.warnings:
            if each.kind in kinds:
                axes.axvspan(each.from_s / unit_s, each.to_s / unit_s, color=BAD, alpha=0.25, lw=0)
        if len(series) > 1 and not brief:
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        axes.set_ylabel(title.replace(", ", "\n"), rotation=0, ha="right", va="center")
    column[1].set_ylim(-0.1, 1.1)
    column[-1].set(xlabel=f"Elapsed {unit}", xlim=(0, max(rows["elapsed_s"][-1] / unit_s, 1e-6)))
    column[0].set_title(f"From {report.summary['start']}: {len(report.warnings)} warnings")
    figure.align_ylabels()
    return list(column)


def time_unit(span_s: float) -> tuple[str, float]:
    if span_s > 4 * 86_400:
        return "days", 86_400.0
    return ("hours", 3600.0) if span_s > 3 * 3600 else ("minutes", 60.0)


def _where(seen: Outlook) -> str:
    return f"at {seen.lat_deg:.4f}, {seen.lon_deg:.4f}, {seen.height_m:g} m up"


def _when(seen: Outlook) -> str:
    return " to ".join(text[:16].replace("T", " ") for text in seen.timeline["time"][[0, -1]])
