"""The parameters of the ground, as a scene file's [ground] table holds them."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

_Factor = Annotated[float, Meta(ge=0.05, le=3.0)]


class MoundSpec(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Rounded hills, one to two times `diameter_m` wide, on the share `cover` of the ground."""

    diameter_m: Annotated[float, Meta(ge=0.05, le=20e3)] = 4.0
    height_per_diameter: Annotated[float, Meta(ge=0.0, le=0.5)] = 0.1
    cover: Annotated[float, Meta(ge=0.0, le=1.0)] = 0.05


class DuneSpec(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Transverse dunes, `height_m` from trough to crest, whose steep sides face `bearing_deg`.

    The bearing holds at `at` (latitude, longitude), or else at the finest DEM's centre.
    """

    wavelength_m: Annotated[float, Meta(ge=0.05, le=20e3)] = 8.0
    height_m: Annotated[float, Meta(ge=0.0, le=2e3)] = 0.5
    bearing_deg: Annotated[float, Meta(ge=-360.0, le=360.0)] = 90.0
    asymmetry: Annotated[float, Meta(ge=0.0, le=1.0)] = 0.7
    sinuosity: Annotated[float, Meta(ge=0.0, le=1.0)] = 0.5
    at: (
        tuple[Annotated[float, Meta(ge=-90, le=90)], Annotated[float, Meta(ge=-180, le=360)]] | None
    ) = None


class PatchSpec(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Patches about `size_m` wide, whose albedo is `color` times the rest's, in linear RGB."""

    color: tuple[_Factor, _Factor, _Factor] = (0.7, 0.7, 0.7)
    size_m: Annotated[float, Meta(ge=0.5, le=1e7)] = 1000.0
    cover: Annotated[float, Meta(ge=0.01, le=0.99)] = 0.4


class MapSpec(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """An albedo or colour raster. Each field but `path` and `values` overrides the file."""

    path: str
    values: Literal["relative", "albedo"] = "relative"
    bands: tuple[int, ...] = ()
    encoding: Literal["srgb", "linear"] | None = None
    crs: str | None = None
    nodata: float | None = None
    centre_lon_deg: Annotated[float, Meta(ge=-180.0, le=360.0)] = 0.0


class GroundSpec(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Craters follow N(>D) = crater_density * D^-crater_exponent per m², with D in metres.

    The defaults are the equilibrium population of Trask (1966). `roughness` is the RMS slope
    that fractal relief adds in the octave at 1 m; its height grows as wavelength^hurst.
    """

    crater_density: Annotated[float, Meta(ge=0.0, le=0.3)] = 0.0794
    crater_exponent: Annotated[float, Meta(ge=1.0, le=3.0)] = 2.0
    smallest_crater_m: Annotated[float, Meta(ge=0.02, le=100e3)] = 0.02
    largest_crater_m: Annotated[float, Meta(ge=0.02, le=100e3)] | None = None
    resolved_crater_px: Annotated[float, Meta(ge=0.0)] = 6.0
    roughness: Annotated[float, Meta(ge=0.0, le=0.2)] = 0.035
    hurst: Annotated[float, Meta(ge=0.5, le=1.0)] = 0.9
    clods: Annotated[float, Meta(ge=0.0, le=4.0)] = 1.0
    mounds: MoundSpec | None = None
    dunes: DuneSpec | None = None
    patches: PatchSpec | None = None
    maps: tuple[MapSpec, ...] = ()

    def __post_init__(self) -> None:
        if self.largest_crater_m is not None and self.largest_crater_m < self.smallest_crater_m:
            raise ValueError("largest_crater_m must be at least smallest_crater_m")
