"""A DEM file, read by windows as float32 metres above its datum, with NaN for no data."""

import copy
import threading
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from rasterio.enums import MaskFlags
from rasterio.errors import RasterioError
from rasterio.windows import Window

from immersive.errors import ImmersiveError
from immersive.files import user_path
from immersive.geometry.vectors import Array
from immersive.terrain import dem_file, dem_values
from immersive.terrain.dem_crs import body_of, parse_crs
from immersive.terrain.dem_map import PixelMap
from immersive.terrain.dem_spec import DemSpec

Heights = NDArray[np.float32]

_PATCH = 64
_WHOLE_PATCH = 512
_SCAN = 1024


class Raster:
    """One band of one file, checked and understood. `read` is thread-safe."""

    _gain: float
    _bias: float

    def __init__(self, spec: DemSpec) -> None:
        self.path = user_path(spec.path)
        self._lock = threading.Lock()
        self._overviews: list[Raster] = []
        with dem_file.gdal():
            self._dataset = dem_file.open_dataset(self.path)
            try:
                self._understand(spec)
            except BaseException:
                self._dataset.close()
                raise

    def _understand(self, spec: DemSpec) -> None:
        dataset = self._dataset
        band = dem_values.choose_band(dataset, spec)
        self._adopt(band, spec)
        crs = parse_crs(
            self.path, spec.crs, dataset.crs and dataset.crs.to_wkt(version="WKT2_2019")
        )
        self.body = body_of(crs, self.path)
        self.map = PixelMap(self.path, crs, tuple(dataset.transform)[:6], dataset.shape)
        radius_m = self.body.radius_m
        self._missing = dem_values.missing_values(dataset, band, spec, radius_m)
        self._possible = (-1e9, 1e9)
        unit_m, self.holds_radii = dem_values.interpret(
            dataset, band, spec, self._patches(), radius_m, max(self.map.pixel_m)
        )
        self._gain *= unit_m
        self._bias = self._bias * unit_m - self.holds_radii * radius_m
        self._possible = dem_values.possible_heights_m(radius_m)
        # All that the values depend on beside the file, to name their reduced copies by.
        self.reading: tuple[object, ...] = (
            spec.band,
            spec.crs,
            spec.units,
            spec.values,
            spec.nodata,
        )

    def _adopt(self, band: int, spec: DemSpec) -> None:
        """Take from the file what does not depend on the meaning of its values."""
        dataset, self._band = self._dataset, band
        dem_file.check_whole(dataset, band, self.path)
        self.shape: tuple[int, int] = dataset.shape
        self.scale = (1.0, 1.0)
        self.files = [Path(name) for name in dataset.files]
        self._masked = MaskFlags.per_dataset in dataset.mask_flag_enums[band - 1]
        last_is_alpha = dataset.colorinterp[-1].name == "alpha" and band != dataset.count
        self._alpha_band = dataset.count if last_is_alpha else None
        self._gain, self._bias = dataset.scales[band - 1], dataset.offsets[band - 1]
        # Overviews made without knowing the nodata value have averaged it into their heights.
        self._overview_count = len(dataset.overviews(band)) if spec.nodata is None else 0

    def open_overviews(self) -> list["Raster"]:
        """Return the file's own reduced copies, finest first. They close with this raster."""
        with dem_file.gdal():
            for index in range(self._overview_count):
                overview = copy.copy(self)
                try:
                    overview._dataset = dem_file.open_overview(self._dataset, index)
                except RasterioError as error:
                    raise dem_file.damaged(self.path) from error
                overview._lock, overview._overviews = threading.Lock(), []
                overview.shape = rows, cols = overview._dataset.shape
                overview.scale = (self.shape[0] / rows, self.shape[1] / cols)
                self._overviews.append(overview)
                dem_file.check_whole(overview._dataset, self._band, self.path)
        return sorted(self._overviews, key=lambda overview: overview.scale)

    def read(self, top: int, bottom: int, left: int, right: int) -> Heights:
        """Return a window, which must lie within the raster."""
        return self._values(top, bottom, left, right).astype(np.float32)

    def close(self) -> None:
        for raster in (self, *self._overviews):
            with raster._lock, dem_file.gdal():
                raster._dataset.close()

    def _stored(
        self, bands: int | tuple[int, ...], *edges: int, masks: bool = False
    ) -> NDArray[np.number]:
        """Return the file's own numbers within a top, bottom, left and right."""
        top, bottom, left, right = edges
        read = self._dataset.read_masks if masks else self._dataset.read
        try:
            with self._lock, dem_file.gdal():
                return read(bands, window=Window(left, top, right - left, bottom - top))
        except RasterioError as error:
            if self._dataset.closed:
                raise ValueError(f"{self.path} has been closed.") from error
            raise dem_file.damaged(self.path) from error

    def _values(self, top: int, bottom: int, left: int, right: int) -> Array:
        stored, mask = self._stored(self._band, top, bottom, left, right), None
        if self._alpha_band:
            mask = self._stored(self._alpha_band, top, bottom, left, right)
        elif self._masked:
            mask = self._stored(self._band, top, bottom, left, right, masks=True)
        with np.errstate(invalid="ignore", over="ignore"):
            # In float64: a lunar radius in float32 is good to 12 cm only.
            values = np.multiply(stored, self._gain, dtype=np.float64)
            values += self._bias
        bad = (values < self._possible[0]) | (values > self._possible[1])
        for missing in self._missing:
            bad |= stored == missing
        if mask is not None:
            bad |= mask == 0
        values[bad] = np.nan
        return values

    def _patches(self) -> list[Array]:
        """Return a few windows that hold data, spread over the raster."""
        rows, cols = self.shape
        size = _PATCH if max(rows, cols) > _WHOLE_PATCH else _WHOLE_PATCH
        patches = [
            self._values(top, min(top + size, rows), left, min(left + size, cols))
            for top in _spread(rows, size)
            for left in _spread(cols, size)
        ]
        patches = [patch for patch in patches if not np.isnan(patch).all()]
        if not patches:
            patches = next(([p] for p in self._scan() if not np.isnan(p).all()), [])
        if not patches:
            raise ImmersiveError(
                f"{self.path} holds no heights: all of band {self._band} is nodata. Check --band "
                "and --nodata."
            )
        return patches

    def _scan(self) -> Iterator[Array]:
        rows, cols = self.shape
        for top in range(0, rows, _SCAN):
            for left in range(0, cols, _SCAN):
                yield self._values(top, min(top + _SCAN, rows), left, min(left + _SCAN, cols))


def _spread(length: int, size: int) -> list[int]:
    return sorted({max(length - size, 0) * half // 2 for half in range(3)})
