"""The embedded site: invented polar highlands, written once as three nested DEMs.

The "moon" is those and a fourth, of the whole globe.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from immersive.files import atomic_write, cache_dir
from immersive.geometry.body import MOON
from immersive.geometry.chart import Chart, Grid
from immersive.geometry.vectors import Array

NAME = "polar-highlands"
_EDITION = 2  # Raise it with any change to the heights, or old caches will be used.
_CHART = Chart((-85.0, 70.0), MOON.radius_m)
_PIXELS = 1024
_SPACINGS_M = (6.0, 75.0, 600.0)
_SEED = 1972

# Azimuth, distance, diameter and depth in metres, and blur in radii.
_CRATERS = (
    (300, 1010, 1900, 330, 0.06),
    (258, 12_500, 13_000, 2200, 0.04),
    (345, 9000, 6000, 900, 0.12),
    (130, 21_000, 30_000, 3000, 0.12),
    (200, 70_000, 62_000, 3600, 0.10),
    (40, 110_000, 90_000, 3000, 0.15),
)
# Azimuth, distance, the bearing of the crest, half its length and width, and height in metres.
_RIDGES = (
    (120, 900, 25, 9000, 2600, 1100),
    (303, 27_000, 15, 7500, 5200, 4100),
    (290, 29_000, 70, 5000, 4200, 1900),
    (322, 33_000, 50, 9000, 5000, 2400),
    (316, 12_000, 75, 5000, 2000, 800),
    (258, 60_000, 170, 22_000, 9000, 4300),
    (235, 90_000, 150, 40_000, 14_000, 3800),
    (165, 60_000, 100, 30_000, 11_000, 2800),
)
# Visitors arrive on a terrace on the crater's rim. It leans toward the view and the Sun.
_TERRACE_M = 55.0
_TERRACE_RISE = (0.035, -0.085)  # Eastward and northward.


_GLOBE_PIXELS = 2048
# The globe's great craters begin beyond the polar DEMs, which know nothing of them.
_GLOBE_FROM_M, _GLOBE_BY_M = 430e3, 250e3
_COMPLEX_M = 15e3  # A wider crater is hardly deeper (Pike 1977).


def generated_dems(
    progress: Callable[[str, float], None] | None = None, site: str = NAME
) -> list[Path]:
    """Return the site's files, making those that the cache lacks."""
    folder = cache_dir() / f"{NAME}-{_EDITION}"
    paths = {spacing_m: folder / f"generated_{spacing_m:.0f}m.tif" for spacing_m in _SPACINGS_M}
    missing = [spacing_m for spacing_m, path in paths.items() if not path.is_file()]
    report = progress or (lambda _title, _share: None)
    if missing:
        report("Generating the site", 0.0)
        with ThreadPoolExecutor() as pool:
            for done, heights_m in enumerate(pool.map(_heights_m, missing)):
                spacing_m, (lat_deg, lon_deg) = missing[done], _CHART.origin
                crs = f"+proj=stere +lat_0={lat_deg} +lon_0={lon_deg} +R={MOON.radius_m}"
                corner_m = (-_PIXELS / 2 - 0.5) * spacing_m, (_PIXELS / 2 - 0.5) * spacing_m
                _write(paths[spacing_m], heights_m, crs, corner_m, spacing_m)
                report("Generating the site", (done + 1) / len(missing))
    if site == NAME:
        return list(paths.values())
    if not (globe := folder / "generated_globe.tif").is_file():
        report("Generating the globe", 0.0)
        step_deg = 360 / _GLOBE_PIXELS
        _write(globe, _globe_m(), f"+proj=longlat +R={MOON.radius_m}", (-180.0, 90.0), step_deg)
        report("Generating the globe", 1.0)
    return [*paths.values(), globe]


def _globe_m() -> Array:
    from immersive.terrain.ground_spec import GroundSpec
    from immersive.terrain.relief import relief

    steps = (np.arange(_GLOBE_PIXELS) + 0.5) * 2 * np.pi / _GLOBE_PIXELS
    lon, lat = np.meshgrid(steps - np.pi, steps[: _GLOBE_PIXELS // 2] - np.pi / 2)
    up_body = np.stack((np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)), axis=-1)
    spacing_m = 2 * np.pi * MOON.radius_m / _GLOBE_PIXELS

    def invented_m(largest_m: float, seed: int, **law: float) -> Array:
        spec = GroundSpec(**law)  # type: ignore[arg-type]
        return relief(
            up_body, np.full(lat.shape, largest_m), spacing_m, MOON.radius_m, spec, seed
        ).height_m

    great_m = invented_m(2e6, _SEED + 2, crater_density=0, roughness=0.06, hurst=0.85)
    for size_m in 12e3, 36e3, 108e3:
        sizes = {"smallest_crater_m": min(size_m, 1e5), "largest_crater_m": 3 * size_m}
        craters_m = invented_m(6 * size_m, _SEED + 3, crater_density=0.09, roughness=0, **sizes)
        great_m += craters_m * min(_COMPLEX_M / (1.2 * size_m), 1.0) ** 0.7
    away_m = MOON.radius_m * np.arccos(np.clip(up_body @ _CHART.body_from_chart[:, 2], -1, 1))
    share = np.clip((away_m - _GLOBE_FROM_M) / _GLOBE_BY_M, 0, 1)
    return invented_m(40_000, _SEED, crater_density=0, roughness=0.023, hurst=1) + share * great_m


def _heights_m(spacing_m: float) -> Array:
    from immersive.terrain.ground_spec import GroundSpec
    from immersive.terrain.relief import relief

    up_body = Grid(_CHART, -_PIXELS // 2, -_PIXELS // 2, _PIXELS, spacing_m).up_body()
    x_m, y_m = np.moveaxis(_CHART.xy_m(up_body), -1, 0)

    def invented_m(largest_m: float, spec: GroundSpec, seed: int) -> Array:
        limit_m = np.full(x_m.shape, largest_m)
        return relief(up_body, limit_m, spacing_m, MOON.radius_m, spec, seed).height_m

    hills_m = invented_m(40_000, GroundSpec(crater_density=0, roughness=0.023, hurst=1), _SEED)
    pits_m = invented_m(9000, GroundSpec(crater_density=0.04, roughness=0), _SEED + 1)
    ridges_m = sum(_ridge_m(x_m + 2 * hills_m, y_m - 2 * hills_m, *ridge) for ridge in _RIDGES)
    craters_m = sum(_crater_m(x_m, y_m, *crater) for crater in _CRATERS)
    heights_m = hills_m * (1 + ridges_m / 2200) + pits_m + ridges_m + craters_m
    terrace_m = heights_m[_PIXELS // 2, _PIXELS // 2] + _TERRACE_RISE[0] * x_m
    terrace_m += _TERRACE_RISE[1] * y_m
    return heights_m + (terrace_m - heights_m) * np.exp(-((np.hypot(x_m, y_m) / _TERRACE_M) ** 3))


def _offsets_m(x_m: Array, y_m: Array, azimuth_deg: float, range_m: float) -> tuple[Array, Array]:
    azimuth = np.radians(azimuth_deg)
    return x_m - range_m * np.sin(azimuth), y_m - range_m * np.cos(azimuth)


def _ridge_m(x_m: Array, y_m: Array, *ridge: float) -> Array:
    azimuth_deg, range_m, bearing_deg, length_m, width_m, height_m = ridge
    east_m, north_m = _offsets_m(x_m, y_m, azimuth_deg, range_m)
    sin, cos = np.sin(np.radians(bearing_deg)), np.cos(np.radians(bearing_deg))
    out = np.hypot(
        (east_m * sin + north_m * cos) / length_m, (east_m * cos - north_m * sin) / width_m
    )
    # A rounded top over straight flanks, as creep leaves a massif.
    return height_m * np.exp(0.3**1.5 - (out**2 + 0.09) ** 0.75)


def _crater_m(x_m: Array, y_m: Array, *crater: float) -> Array:
    from immersive.terrain import crater_profiles as profiles

    azimuth_deg, range_m, diameter_m, depth_m, blur_radii = crater
    east_m, north_m = _offsets_m(x_m, y_m, azimuth_deg, range_m)
    radii = np.hypot(east_m, north_m) / (diameter_m / 2)
    near = radii < profiles.REACH_RADII
    angle = np.arctan2(north_m[near], east_m[near])
    wobble = sum(np.sin(n * angle + n * n * range_m) * 0.035 / n for n in (2, 3, 5, 7, 11))
    row = profiles.profile_table()[
        round(blur_radii / profiles.MAX_BLUR_RADII * profiles.BLUR_STEPS)
    ]
    steps = radii[near] * (1 + wobble) * profiles.RADIAL_STEPS / profiles.REACH_RADII
    heights_m = np.zeros_like(radii)
    heights_m[near] = np.interp(steps, np.arange(len(row)), row) * depth_m / np.ptp(row)
    return heights_m


def _write(
    path: Path, heights_m: Array, crs: str, corner: tuple[float, float], step: float
) -> None:
    import rasterio

    with (
        atomic_write(path) as partial,
        rasterio.open(
            partial,
            "w",
            driver="GTiff",
            width=heights_m.shape[1],
            height=heights_m.shape[0],
            count=1,
            dtype="float32",
            crs=crs,
            transform=rasterio.Affine(step, 0, corner[0], 0, -step, corner[1]),
            tiled=True,
        ) as file,
    ):
        file.write(heights_m[::-1].astype(np.float32), 1)
        file.update_tags(TIFFTAG_IMAGEDESCRIPTION="Generated terrain, not a measurement")
