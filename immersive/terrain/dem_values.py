"""What a raster's numbers mean: which band, which are missing, metres or km, heights or radii."""

import re
from pathlib import Path

import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.vectors import Array
from immersive.terrain.dem_file import Dataset, read_head
from immersive.terrain.dem_spec import DemSpec

_HEIGHT_BAND = re.compile("height|elev|altitude|radius|topo|dem|dtm|dsm", re.IGNORECASE)
_OTHER_BAND = re.compile("slope|aspect|err|sigma|uncert|count|shade|rough|mask", re.IGNORECASE)
_PDS3_UNIT = re.compile(r'OBJECT\s*=\s*IMAGE\s(?:(?!END_OBJECT).)*?\sUNIT\s*=\s*"?(\w+)', re.DOTALL)
_SPECIAL_CONSTANT = re.compile(
    r"(?:(?:missing|invalid|unknown|error|saturated|applicable)_constant|_saturation|\bcore_null)"
    r'\s*[=>]\s*"?([-+]?\d++\.?\d*+(?:e[-+]?\d+)?)["\s<]',
    re.IGNORECASE,
)
# Bodies this large are round: their relief is a small part of their radius.
_ROUND_M = 1_000_000.0
# Real ground lies between these slopes; ground read in the wrong unit is a thousand times off.
_GENTLEST_SLOPE = 0.001
_STEEPEST_SLOPE = 10.0
# No real ground this wide is flat to a few metres.
_WIDE_M = 20_000.0


def choose_band(dataset: Dataset, spec: DemSpec) -> int:
    """Return the band of heights, counted from 1."""
    if dataset.count == 0:
        raise ImmersiveError(f"{spec.path} holds no raster band. Extract one with gdal_translate.")
    if spec.band is not None and not 1 <= spec.band <= dataset.count:
        raise ImmersiveError(
            f"{spec.path} has no band {spec.band}. Give --band from 1 to {dataset.count}."
        )
    named = [
        index
        for index, title in enumerate(dataset.descriptions, 1)
        if title and _HEIGHT_BAND.search(title) and not _OTHER_BAND.search(title)
    ]
    band = spec.band or (named[0] if named else 1)
    dtype = dataset.dtypes[band - 1]
    if dtype.startswith("complex"):
        raise ImmersiveError(f"{spec.path} holds complex numbers, not heights.")
    coloured = dataset.colorinterp[band - 1].name in ("red", "palette")
    grey = dtype == "uint8" and dataset.scales[band - 1] == 1 and not dataset.units[band - 1]
    if (coloured or grey) and not (spec.band or spec.units or named):
        raise ImmersiveError(
            f"{spec.path} is {'a colour (RGB)' if coloured else 'an 8-bit'} picture, not a DEM. "
            "If a band does hold heights, name it with --band."
        )
    return band


def missing_values(dataset: Dataset, band: int, spec: DemSpec, radius_m: float) -> list[float]:
    """Return the stored numbers that stand for no data, declared or customary."""
    dtype = np.dtype(dataset.dtypes[band - 1])
    values = [dataset.nodatavals[band - 1], spec.nodata]
    if dataset.driver in ("PDS", "PDS4", "ISIS2"):
        values += map(float, _SPECIAL_CONSTANT.findall(_label(dataset)))
    if dtype == np.int16:
        values += range(-32768, -32763)  # ISIS's null and four saturations; PDS borrows them.
    elif dtype.kind == "u" and dataset.driver == "ISIS3":
        values += (0, 255) if dtype.itemsize == 1 else (0, 1, 2, 65534, 65535)
    unscaled = dataset.scales[band - 1] == 1 and dataset.offsets[band - 1] == 0
    if unscaled and radius_m > _ROUND_M:  # On a small body these could be ground.
        values += (-9999, -32768, -32767, 32767, 65535)
    if dtype.kind == "f":
        # Larger ones, such as -3.4e38, are dropped as impossible heights.
        return sorted({float(dtype.type(v)) for v in values if v is not None and abs(v) < 1e30})
    limits = np.iinfo(dtype)
    return sorted({int(v) for v in values if v is not None and limits.min <= v <= limits.max})


def possible_heights_m(radius_m: float) -> tuple[float, float]:
    """Return the range beyond which a number cannot be ground."""
    if radius_m > _ROUND_M:
        return -0.05 * radius_m, 0.05 * radius_m
    return -0.99 * radius_m, 3 * radius_m


def interpret(
    dataset: Dataset,
    band: int,
    spec: DemSpec,
    patches: list[Array],
    radius_m: float,
    pixel_m: float,
) -> tuple[float, bool]:
    """Return metres per unit, and whether values are radii.

    `patches` are windows of the band, scaled and offset, with NaN where there is no data.
    """
    values = np.concatenate([patch[np.isfinite(patch)] for patch in patches])
    values = values[values != 0] if values.any() else values  # Zero is a common filler.
    typical = float(np.median(values))
    units = spec.units or _declared_units(dataset, band, spec)
    if units is None:
        in_km = _in_km(dataset, band, spec, patches, values, radius_m, pixel_m)
        units = "km" if in_km else "m"
    unit_m = 1000.0 if units == "km" else 1.0
    are_radii = spec.values == "radius" if spec.values else typical * unit_m > 0.4 * radius_m
    lowest_m, highest_m = possible_heights_m(radius_m)
    if not lowest_m <= typical * unit_m - are_radii * radius_m <= highest_m:
        raise ImmersiveError(
            f"{spec.path} holds values around {typical:,.6g}, which cannot be "
            f"{'radii' if are_radii else 'heights'} in {units} on a body of radius "
            f"{radius_m / 1000:g} km. Say what they are with --units, --values or --nodata."
        )
    return unit_m, are_radii


def _label(dataset: Dataset) -> str:
    return read_head(Path(dataset.name))


def _declared_units(dataset: Dataset, band: int, spec: DemSpec) -> str | None:
    tags = {key.lower(): value for key, value in (dataset.tags() | dataset.tags(band)).items()}
    unit = dataset.units[band - 1] or tags.get("units") or tags.get("unit")
    if not unit and dataset.driver == "PDS" and (match := _PDS3_UNIT.search(_label(dataset))):
        unit = match[1]
    unit = (unit or "").strip().lower()
    if re.fullmatch("km|kilomet(er|re)s?", unit):
        return "km"
    if re.fullmatch("m|met(er|re)s?", unit):
        return "m"
    if re.fullmatch("deg(rees?)?|rad(ians?)?|k|kelvin|percent|%|[cm]m|ft|f(oo|ee)t", unit):
        raise ImmersiveError(
            f"Band {band} of {spec.path} is in {unit}, not metres or kilometres. Choose another "
            "with --band, or overrule the file with --units."
        )
    return None


def _in_km(
    dataset: Dataset,
    band: int,
    spec: DemSpec,
    patches: list[Array],
    values: Array,
    radius_m: float,
    pixel_m: float,
) -> bool:
    """Judge by the numbers, for a file that names no unit."""
    radius_km = radius_m / 1000
    relief_km = radius_km * (0.015 if radius_m > _ROUND_M else 0.6)
    low, high = np.percentile(values, (1, 99))
    like_radii = spec.values != "height" and max(high - radius_km, radius_km - low) < relief_km
    like_heights = spec.values != "radius" and max(high, -low) < relief_km
    if like_radii and (spec.values or abs(dataset.offsets[band - 1] - radius_km) < relief_km / 10):
        return True
    whole_numbers = np.array_equal(values, np.rint(values))
    if whole_numbers or not (like_radii or like_heights):
        return False
    steps = np.abs(np.concatenate([np.diff(p, axis=a).ravel() for p in patches for a in (0, 1)]))
    steps = steps[np.isfinite(steps)]
    slope_if_m = float(np.percentile(steps, 90)) / pixel_m if steps.size else 0.0
    if slope_if_m > _GENTLEST_SLOPE or steps.max(initial=0) * 1000 > _STEEPEST_SLOPE * pixel_m:
        return False
    natural_if_km = slope_if_m * 1000 > _GENTLEST_SLOPE
    if natural_if_km and (like_radii or max(dataset.shape) * pixel_m > _WIDE_M):
        return True
    if not natural_if_km and not like_radii:
        return False  # A level test surface.
    raise ImmersiveError(
        f"{spec.path} names no unit, and its values ({low:.6g} to {high:.6g}) could be heights in "
        f"metres or {'radii' if like_radii else 'heights'} in kilometres. Give --units m or "
        "--units km."
    )
