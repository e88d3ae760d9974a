"""What a camera is made of, in physical units. The defaults are a plain 12-bit camera."""

import math
from typing import Annotated, Literal, get_args

import msgspec
from msgspec import Meta

from immersive.geometry.lens import Lens, LensModel
from immersive.geometry.lens_models import TERM_NAMES

MAX_SIDE_PX, MAX_SAMPLES = 8192, 1 << 26
DEFAULT_FIELD_DEG = 60.0

Stage = Literal[
    "distortion",
    "vignetting",
    "psf",
    "scatter",
    "rolling_shutter",
    "motion_blur",
    "bayer",
    "photon_noise",
    "dark_current",
    "dark_noise",
    "prnu",
    "dsnu",
    "hot_pixels",
    "dead_pixels",
    "smear",
    "full_well",
    "blooming",
    "radiation",
    "read_noise",
    "bias",
]
STAGES: tuple[Stage, ...] = get_args(Stage)

Fraction = Annotated[float, Meta(ge=0, le=1)]
Side = Annotated[int, Meta(ge=1, le=MAX_SIDE_PX)]
Term = Annotated[float, Meta(ge=-1e6, le=1e6)]
FocalPx = Annotated[float, Meta(ge=0.1, le=1e8)]
Micrometres = Annotated[float, Meta(ge=0.1, le=1e4)]
Nanometres = Annotated[float, Meta(ge=200, le=2500)]
Electrons = Annotated[float, Meta(ge=0, le=1e9)]
Seconds = Annotated[float, Meta(ge=0, le=3600)]
Duration = Annotated[float, Meta(ge=1e-9, le=3600)]
Celsius = Annotated[float, Meta(ge=-273, le=200)]
Mev = Annotated[float, Meta(ge=0.01, le=1e4)]
Triple = tuple[Term, Term, Term]
Direction = Literal["down", "up", "left", "right"]


class _Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class LensSpec(_Section, frozen=True):
    """At most one of `focal_length_mm`, `focal_px` and `fov_deg` gives the scale."""

    focal_length_mm: Annotated[float, Meta(ge=0.1, le=1e5)] | None = None
    focal_px: tuple[FocalPx, FocalPx] | None = None
    fov_deg: Annotated[float, Meta(ge=0.001, le=160)] | None = None  # Across, before distortion.
    centre_px: tuple[Term, Term] | None = None  # The frame's middle if not given.
    skew_px: Term = 0.0
    model: LensModel = "opencv"
    distortion: tuple[Term, ...] = ()
    axis: Triple = (0.0, 0.0, 1.0)  # CAHVOR's O, in the camera's frame.

    def __post_init__(self) -> None:
        if sum(v is not None for v in (self.focal_length_mm, self.focal_px, self.fov_deg)) > 1:
            raise ValueError("give only one of focal_length_mm, focal_px and fov_deg")
        names = TERM_NAMES[self.model]
        if len(self.distortion) > len(names):
            raise ValueError(f"the {self.model} model has {len(names)} terms: {' '.join(names)}")
        if self.axis[2] <= math.hypot(*self.axis[:2]):
            raise ValueError("axis must lie within 45° of [0, 0, 1]")


class Halo(_Section, frozen=True):
    """One Gaussian of scattered light, and the share of a point's light that it holds."""

    sigma_px: Annotated[float, Meta(ge=2, le=2000)]
    energy: Annotated[float, Meta(ge=0, le=10)]


class OpticsSpec(_Section, frozen=True):
    """Light falls off as cos^`vignetting_power` of the angle from the axis."""

    f_number: Annotated[float, Meta(ge=0.5, le=1000)] = 8.0
    transmission: Fraction = 0.9
    vignetting_power: Annotated[float, Meta(ge=0, le=16)] = 4.0
    psf_sigma_px: Annotated[float, Meta(ge=0, le=8)] = 0.5
    scatter: Annotated[tuple[Halo, ...], Meta(max_length=8)] = ()


class ShutterSpec(_Section, frozen=True):
    """`rolling_s` runs from the first line's exposure to the last's; 0 is a global shutter."""

    rolling_s: Seconds = 0.0
    direction: Direction = "down"


class BandSpec(_Section, frozen=True):
    """A flat passband. `bayer` names the colours of the top left 2 x 2 pixels, row by row."""

    centre_nm: Nanometres = 550.0
    width_nm: Annotated[float, Meta(ge=0.1, le=2000)] = 300.0
    quantum_efficiency: Fraction = 0.6
    bayer: Literal["none", "rggb", "bggr", "grbg", "gbrg"] = "none"


class DetectorSpec(_Section, frozen=True):
    """Dark current is `dark_current_e_s` at `dark_reference_c`, and doubles at even steps."""

    pitch_um: tuple[Micrometres, Micrometres] = (10.0, 10.0)
    depth_um: Micrometres = 10.0
    fill_factor: Fraction = 1.0
    full_well_e: Annotated[float, Meta(ge=1, le=1e9)] = 40_000.0
    read_noise_e: Electrons = 10.0
    temperature_c: Celsius = 0.0
    dark_current_e_s: Electrons = 100.0
    dark_reference_c: Celsius = 20.0
    dark_doubling_c: Annotated[float, Meta(ge=1, le=100)] = 7.0
    prnu: Annotated[float, Meta(ge=0, le=0.5)] = 0.01
    dsnu_e: Electrons = 2.0
    hot_fraction: Fraction = 0.0
    hot_factor: Annotated[float, Meta(ge=1, le=1e9)] = 1000.0  # Times the dark current.
    dead_fraction: Fraction = 0.0


class SmearSpec(_Section, frozen=True):
    """`transfer_s` is the time to shift the whole frame towards `direction`; 0 is no smear.

    In the "same" mode both the reset and the readout smear; in the "different" mode, the readout.
    """

    transfer_s: Seconds = 0.0
    mode: Literal["same", "different"] = "same"
    direction: Direction = "down"


class BloomingSpec(_Section, frozen=True):
    """`spill` is the share of the charge over the full well that reaches the neighbours."""

    spill: Fraction = 0.0
    along: Literal["columns", "rows"] = "columns"


class ParticleSpec(_Section, frozen=True):
    """Particles through the detector's face, from all sides alike, with dN/dE ∝ E^-`power`."""

    flux_cm2_s: Annotated[float, Meta(ge=0, le=1e12)] = 0.0
    power: Annotated[float, Meta(ge=-10, le=10)] = 2.0
    min_mev: Mev = 1.0
    max_mev: Mev = 100.0

    def __post_init__(self) -> None:
        if self.min_mev > self.max_mev:
            raise ValueError("min_mev is above max_mev")


class RadiationSpec(_Section, frozen=True):
    protons: ParticleSpec = ParticleSpec()
    electrons: ParticleSpec = ParticleSpec()
    ev_per_pair: Annotated[float, Meta(ge=1, le=100)] = 3.6


class AdcSpec(_Section, frozen=True):
    """`gamma` shapes the 8-bit picture alone. At 1 that is the DN, scaled."""

    bits: Annotated[int, Meta(ge=1, le=16)] = 12
    gain_e_dn: Annotated[float, Meta(ge=1e-3, le=1e6)] = 10.0  # Electrons for each DN.
    bias_dn: Annotated[float, Meta(ge=0, le=65535)] = 32.0
    gamma: Annotated[float, Meta(ge=1, le=4)] = 1.0

    def __post_init__(self) -> None:
        if self.bias_dn >= self.top_dn:
            raise ValueError(
                f"bias_dn leaves no room: it is {self.bias_dn:g}, and {self.bits} bits end at "
                f"{self.top_dn}. Lower it too"
            )

    @property
    def top_dn(self) -> int:
        return (1 << self.bits) - 1


class ExposureSpec(_Section, frozen=True):
    """`auto` chooses the time that brings the `percentile` pixel to `target` of saturation."""

    time_s: Duration = 0.005
    auto: bool = False
    percentile: Annotated[float, Meta(gt=0, le=100)] = 99.0
    target: Annotated[float, Meta(gt=0, le=1)] = 0.7
    min_s: Duration = 1e-5
    max_s: Duration = 10.0

    def __post_init__(self) -> None:
        if self.min_s > self.max_s:
            raise ValueError("min_s is above max_s")


class StereoSpec(_Section, frozen=True):
    """Two like cameras along x, either side of the pose, each turned inward by `toe_in_deg`."""

    baseline_m: Annotated[float, Meta(gt=0, le=1000)]
    toe_in_deg: Annotated[float, Meta(ge=-45, le=45)] = 0.0


class CameraSpec(_Section, frozen=True):
    """`off` lists the stages left out, and `unconfirmed` the dotted keys recalled or guessed."""

    name: str = ""
    description: str = ""
    width: Side = 1024
    height: Side = 1024
    supersampling: Annotated[int, Meta(ge=1, le=4)] = 2
    seed: Annotated[int, Meta(ge=0, lt=2**32)] = 0
    off: tuple[Stage, ...] = ()
    unconfirmed: tuple[str, ...] = ()
    lens: LensSpec = LensSpec()
    optics: OpticsSpec = OpticsSpec()
    shutter: ShutterSpec = ShutterSpec()
    band: BandSpec = BandSpec()
    detector: DetectorSpec = DetectorSpec()
    smear: SmearSpec = SmearSpec()
    blooming: BloomingSpec = BloomingSpec()
    radiation: RadiationSpec = RadiationSpec()
    adc: AdcSpec = AdcSpec()
    exposure: ExposureSpec = ExposureSpec()
    stereo: StereoSpec | None = None

    def __post_init__(self) -> None:
        if self.width * self.height * self.supersampling**2 > MAX_SAMPLES:
            raise ValueError(
                f"width x height x supersampling² is over the limit of {MAX_SAMPLES:,}"
            )

    @property
    def bayer(self) -> str:
        """The colours of the top left 2 x 2 pixels, or "" for a grey camera."""
        return self.band.bayer if self.band.bayer != "none" and self.on("bayer") else ""

    @property
    def bias_dn(self) -> float:
        return self.adc.bias_dn * self.on("bias")

    @property
    def dark_e_s(self) -> float:
        """Each pixel's dark current at the detector's temperature."""
        chip = self.detector
        doublings = (chip.temperature_c - chip.dark_reference_c) / chip.dark_doubling_c
        return min(chip.dark_current_e_s * 2.0**doublings, 1e15) * self.on("dark_current")

    @property
    def saturation_e(self) -> float:
        """The charge that fills the well or the ADC, whichever comes first."""
        adc_e = (self.adc.top_dn - self.bias_dn) * self.adc.gain_e_dn
        return min(adc_e, self.detector.full_well_e) if self.on("full_well") else adc_e

    def on(self, stage: Stage) -> bool:
        return stage not in self.off

    @property
    def intrinsics(self) -> Lens:
        """The lens as it acts: a pinhole if distortion is off."""
        lens, (pitch_x, pitch_y) = self.lens, self.detector.pitch_um
        if lens.focal_px:
            fx, fy = lens.focal_px
        elif lens.focal_length_mm:
            fx, fy = 1e3 * lens.focal_length_mm / pitch_x, 1e3 * lens.focal_length_mm / pitch_y
        else:
            half = math.radians(lens.fov_deg or DEFAULT_FIELD_DEG) / 2
            fx = self.width / 2 / (half if lens.model == "equidistant" else math.tan(half))
            fy = fx * pitch_x / pitch_y
        cx, cy = lens.centre_px or ((self.width - 1) / 2, (self.height - 1) / 2)
        x, y, z = (part / math.hypot(*lens.axis) for part in lens.axis)
        made = Lens(
            self.width,
            self.height,
            fx,
            fy,
            cx,
            cy,
            lens.skew_px,
            lens.model,
            lens.distortion,
            (x, y, z),
        )
        return made if self.on("distortion") else made.pinhole()

    def resized(self, width: int, height: int | None = None) -> "CameraSpec":
        """Return the camera with other pixels over the same field.

        A pixel keeps its pitch and the focal length changes, so exposure and noise stay the same.
        """
        height = height or max(1, round(self.height * width / self.width))
        old, across, down = self.intrinsics, width / self.width, height / self.height
        replace = msgspec.structs.replace
        lens = replace(
            self.lens,
            focal_length_mm=None,
            fov_deg=None,
            focal_px=(old.fx * across, old.fy * down),
            centre_px=((old.cx + 0.5) * across - 0.5, (old.cy + 0.5) * down - 0.5),
            skew_px=old.skew * across,
        )
        halos = tuple(
            replace(halo, sigma_px=min(max(halo.sigma_px * across, 2.0), 2000.0))
            for halo in self.optics.scatter
        )
        optics = replace(self.optics, scatter=halos)
        return replace(self, width=width, height=height, lens=lens, optics=optics)
