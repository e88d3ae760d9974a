"""Any raster or picture, as a map on the ground."""

import math
import warnings
from pathlib import Path

import numpy as np
from pyproj import CRS

from immersive.errors import ImmersiveError
from immersive.geometry.body import Body
from immersive.geometry.vectors import Array
from immersive.planning.kinds import Kind
from immersive.scene.plan_spec import HeatMapSpec
from immersive.terrain import dem_file
from immersive.terrain.dem_crs import body_of, parse_crs
from immersive.terrain.dem_map import IDENTITY, PixelMap

_MOST_SIDE_PX = 4096  # A larger one is read reduced.


class HeatMap:
    """One band is coloured by a ramp. A picture keeps its colours, as bytes with an alpha."""

    def __init__(self, spec: HeatMapSpec, body: Body) -> None:
        from rasterio.errors import RasterioError

        path = Path(spec.path)
        with dem_file.gdal(), warnings.catch_warnings(action="ignore"):
            try:
                with dem_file.open_dataset(path) as file:
                    self.grid = grid_of(file, spec, body)
                    self._values = _read(file, spec)
            except RasterioError as error:
                raise dem_file.damaged(path) from error
            except ImmersiveError as error:
                raise ImmersiveError(str(error).replace("a DEM", "a map")) from error
        if np.isnan(self._values).all():
            raise ImmersiveError(f"{path} holds no values: all of it is nodata.")
        low, high = spec.range or np.nanpercentile(self._values[::2, ::2], (0.5, 99.5)).tolist()
        span = (low, high) if high > low else (low - 0.5, low + 0.5)
        self.kind = Kind(spec.title, spec.unit, "inferno", span, traced=False)

    def at(self, ups: Array) -> Array:
        """Return the nearest pixels' values, or their four channels. They are NaN off the map."""
        places = self.grid.pixels(ups.reshape(-1, 3))[::-1]
        sizes = zip(places, self._values.shape, (self.grid.rows, self.grid.cols), strict=False)
        rows, cols = (np.nan_to_num((at + 0.5) * own / whole, nan=-1) for at, own, whole in sizes)
        height, width = self._values.shape[:2]
        inside = (rows >= 0) & (rows < height) & (cols >= 0) & (cols < width)
        values = np.full((len(rows), *self._values.shape[2:]), np.nan)
        values[inside] = self._values[rows[inside].astype(int), cols[inside].astype(int)]
        return values.reshape(ups.shape[:-1] + self._values.shape[2:])


def grid_of(file: dem_file.Dataset, spec: HeatMapSpec, body: Body) -> PixelMap:
    path, (rows, cols) = Path(spec.path), file.shape
    if spec.at is not None and spec.width_m is not None:
        wide_m = spec.width_m / cols
        tall_m = wide_m if spec.height_m is None else spec.height_m / rows
        cos, sin = math.cos(turn := math.radians(spec.heading_deg)), math.sin(turn)
        a, b, d, e = wide_m * cos, -tall_m * sin, -wide_m * sin, -tall_m * cos
        corner = a, b, -(a * cols + b * rows) / 2, d, e, -(d * cols + e * rows) / 2
        crs = CRS(f"+proj=stere +lat_0={spec.at[0]!r} +lon_0={spec.at[1]!r} +R={body.radius_m!r}")
        return PixelMap(path, crs, corner, file.shape)
    if (corner := tuple(file.transform)[:6]) == IDENTITY:
        raise ImmersiveError(
            f"{path} does not say where it lies. Place it by hand: FILE@LAT,LON,WIDTH_M[,HEADING]."
        )
    crs = parse_crs(path, spec.crs, file.crs and file.crs.to_wkt(version="WKT2_2019"))
    if abs((other := body_of(crs, path)).radius_m / body.radius_m - 1) > 0.007:
        raise ImmersiveError(f"{path} is a map of another body ({other.name.title()}).")
    return PixelMap(path, crs, corner, file.shape)


def _read(file: dem_file.Dataset, spec: HeatMapSpec) -> np.ndarray:
    band, meanings = spec.band or 1, [each.name for each in file.colorinterp]
    if band > file.count or file.dtypes[band - 1].startswith("complex"):
        raise ImmersiveError(f"{spec.path} has no band {band} of real numbers, among {file.count}.")
    scale = max(*file.shape, _MOST_SIDE_PX) / _MOST_SIDE_PX
    shape = tuple(max(round(side / scale), 1) for side in file.shape)
    if spec.band is None and meanings[:3] == ["red", "green", "blue"] and "f" not in file.dtypes[0]:
        colors = file.read((1, 2, 3), out_shape=(3, *shape)) >> 8 * (file.dtypes[0] == "uint16")
        return np.dstack((*colors, file.dataset_mask(out_shape=shape))).astype(np.uint8)
    stored = file.read(band, out_shape=shape, masked=True)
    if meanings[band - 1] == "palette":
        palette = np.zeros((1 << 16, 4), np.uint8)
        for index, color in file.colormap(band).items():
            palette[index] = color
        return palette[stored.data]
    values = stored.astype(np.float32).filled(np.nan)
    values[np.isinf(values) | (stored.data == spec.nodata)] = np.nan
    return values * file.scales[band - 1] + file.offsets[band - 1]
