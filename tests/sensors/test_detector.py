"""The detector, against the EMVA's reference package and against plain numpy."""

import math

import numpy as np
import pytest
from PIL import Image

from immersive.sensors.develop import developed

NOISE = (
    "photon_noise",
    "dark_current",
    "dark_noise",
    "prnu",
    "dsnu",
    "read_noise",
    "bias",
    "full_well",
)


def test_the_emva_1288_package_recovers_what_was_put_in(lab, tmp_path, monkeypatch):
    monkeypatch.setattr(np, "asfarray", lambda a: np.asarray(a, float), raising=False)
    from emva1288 import process

    chip = {"full_well_e": 60_000, "read_noise_e": 60, "prnu": 0.01, "dsnu_e": 20}
    band = {"centre_nm": 550, "width_nm": 10, "quantum_efficiency": 0.6}
    adc = {"bits": 12, "gain_e_dn": 17, "bias_dn": 100}
    spec = lab.camera(*NOISE, width=192, height=128, detector=chip, band=band, adc=adc)
    # The standard's own formula for the photons on a pixel, from a flat field behind f/8.
    # Sunlight has 1.85 W/m²/nm at 550 nm (ASTM G173), of its 1,361 W/m².
    irradiance_w_m2 = 20.0 * (10 * 1.85 / 1361) * 0.9 * math.pi / (4 * 8**2)
    photons_s = 5.034e24 * 10e-6**2 * 550e-9 * irradiance_w_m2
    lit = lab.rates(spec, lambda x, y: np.full_like(x, 20.0))

    lines, times_s = ["v 4.0", "n 12 192 128"], np.linspace(0.02, 1.1, 50) * 1e5 / photons_s
    for step, time_s in enumerate(times_s):
        for count in (2, 16) if step == 22 else (2,):
            for header, rates in (
                (f"b {time_s * 1e9} {photons_s * time_s}", lit),
                (f"d {time_s * 1e9}", 0.0),
            ):
                lines.append(header)
                for _ in range(count):
                    dn = lab.expose(spec, rates, time_s, frame=len(lines))
                    Image.fromarray(dn).save(tmp_path / f"{len(lines)}.tif")
                    lines.append(f"i {len(lines)}.tif")
    (tmp_path / "set.txt").write_text("\n".join(lines))
    parsed = process.ParseEmvaDescriptorFile(str(tmp_path / "set.txt"))
    found = process.Results1288(process.Data1288(process.LoadImageData(parsed.images).data).data)
    print(1 / found.K, found.QE, found.sigma_d, found.PRNU1288, found.DSNU1288)
    assert (1 / found.K, found.QE, found.sigma_d, found.PRNU1288) == pytest.approx(
        (17, 60, 60, 1.0), rel=0.03
    )
    assert pytest.approx(20, rel=0.05) == found.DSNU1288


@pytest.mark.parametrize("mean", [0.3, 6.0, 23.0, 25.0, 400.0])
def test_shot_noise_has_poissons_distribution(lab, mean):
    counts = lab.charge(lab.camera("photon_noise", size=256), mean).ravel()
    values = np.arange(int(counts.max()) + 1)
    chances = np.exp(values * math.log(mean) - mean - [math.lgamma(n + 1) for n in values])
    found = np.bincount(counts.astype(int)) / len(counts)
    # Kolmogorov's bound at one chance in a thousand.
    assert abs(np.cumsum(found - chances)).max() < 1.95 / math.sqrt(len(counts))


def test_noise_follows_the_frame_and_the_fixed_pattern_follows_the_seed(lab):
    def frames(*stages):
        specs = (lab.camera(*stages, size=128, seed=seed) for seed in (1, 1, 1, 2))
        found = [lab.expose(s, 9000.0, frame=n) for s, n in zip(specs, (0, 0, 1, 0), strict=True)]
        beside = np.roll(found[0], 1, axis=0), np.roll(found[0], 1, axis=1)
        return np.corrcoef([each.ravel() for each in (*found, *beside)])[0, 1:]

    assert frames("photon_noise", "read_noise") == pytest.approx([1, 0, 0, 0, 0], abs=0.03)
    assert frames("prnu", "dsnu") == pytest.approx([1, 1, 0, 0, 0], abs=0.03)


def test_dark_current_doubles_with_temperature_and_some_pixels_are_hot_or_dead(lab):
    chip = {
        "dark_current_e_s": 50,
        "dark_reference_c": 20,
        "dark_doubling_c": 7,
        "temperature_c": 41,
    }
    chip |= {"hot_fraction": 0.02, "hot_factor": 100, "dead_fraction": 0.01}
    spec = lab.camera("dark_current", "hot_pixels", "dead_pixels", size=256, detector=chip)
    values, counts = np.unique(lab.charge(spec, 10.0, 2.0), return_counts=True)
    assert values == pytest.approx([0, 20 + 800, 20 + 80_000])
    assert counts / 256**2 == pytest.approx([0.01, 0.97, 0.02], abs=0.002)


def test_the_adc_adds_its_bias_rounds_and_clips(lab):
    keys = {"width": 5, "height": 1, "bits": 8, "gain_e_dn": 10, "bias_dn": 7, "full_well_e": 2000}
    light = [[0, 14, 16, 2400, 1e9]]
    assert lab.expose(lab.camera("bias", **keys), light).tolist() == [[7, 8, 9, 247, 255]]
    assert lab.expose(lab.camera("full_well", **keys), light).tolist() == [[0, 1, 2, 200, 200]]


@pytest.mark.parametrize("direction", ["down", "up", "left", "right"])
@pytest.mark.parametrize("mode", ["same", "different"])
def test_smear_is_what_shifting_the_frame_line_by_line_collects(lab, mode, direction):
    rates = np.random.default_rng(1).exponential(1000, (150, 301)) ** 2
    smear = {"transfer_s": 0.012, "mode": mode, "direction": direction}
    found = lab.charge(lab.camera("smear", width=301, height=150, smear=smear), rates, 0.03)
    turns = {"down": 0, "left": 1, "up": 2, "right": 3}[direction]
    light = np.rot90(rates, turns)  # Charge now moves toward the last row.
    lit, wells, read = light * 0.012 / len(light), np.zeros_like(light), []
    for _ in light if mode == "same" else ():
        wells = np.vstack((0 * wells[:1], wells[:-1])) + lit
    wells += light * 0.03
    for _ in light:
        read.insert(0, wells[-1])
        wells = np.vstack((0 * wells[:1], wells[:-1])) + lit
    assert found == pytest.approx(np.rot90(read, -turns), rel=1e-4)


@pytest.mark.parametrize(("along", "spill"), [("columns", 1.0), ("rows", 1.0), ("columns", 0.3)])
def test_blooming_fills_the_line_and_conserves_charge(lab, along, spill):
    random, well_e = np.random.default_rng(2), 1000.0
    charge = random.uniform(0, 900, (300, 300))
    charge[tuple(random.integers(130, 170, (2, 200)))] = random.uniform(1000, 6000, 200)
    blooming = {"spill": spill, "along": along}
    spec = lab.camera("blooming", "full_well", size=300, full_well_e=well_e, blooming=blooming)
    found = np.minimum(lab.charge(spec, charge), well_e)

    turn = np.transpose if along == "rows" else np.asarray
    wells, excess = np.minimum(turn(charge), well_e), np.maximum(turn(charge) - well_e, 0)
    for row, column in np.argwhere(excess):
        for step in 1, -1:
            left_e, at = spill * excess[row, column] / 2, row
            while left_e > 0:
                at += step
                taken_e = min(left_e, well_e - wells[at, column])
                wells[at, column] += taken_e
                left_e -= taken_e
    assert found == pytest.approx(turn(wells), abs=0.05)
    assert found.sum() - (charge.sum() - excess.sum()) == pytest.approx(
        spill * excess.sum(), rel=1e-5
    )


def draws(index, stream, frame, seed):
    """PCG4D, as Jarzynski and Olano (2020) give it, with one more shift."""
    v = np.array(np.broadcast_arrays(index, stream, frame, seed), np.uint32) * 1664525 + 1013904223
    for _ in range(2):
        for a, b, c in (0, 1, 3), (1, 2, 0), (2, 0, 1), (3, 1, 2):
            v[a] += v[b] * v[c]
        v ^= v >> 16
    return ((v >> 9) + 0.5) / 2**23


NIST = {
    "protons": (
        (0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000),
        (505.3, 326.3, 175.4, 84.33, 34.59, 14.69, 5.838, 2.853, 1.801),
    ),
    "electrons": (
        (0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100),
        (16.89, 7.480, 3.265, 1.892, 1.507, 1.558, 1.697, 1.809, 1.919),
    ),
}


@pytest.mark.parametrize(
    ("kind", "least", "most"), [("protons", 0.5, 30.0), ("electrons", 0.02, 2.0)]
)
def test_tracks_leave_the_charge_of_a_fine_march_through_the_pixels(lab, kind, least, most):
    pitch_um, depth_um, size = np.array((8.0, 14.0)), 25.0, np.array((96, 64))
    flux = 300 / (1e-8 * (pitch_um * size).prod())
    particles = {kind: {"flux_cm2_s": flux, "power": 1.5, "min_mev": least, "max_mev": most}}
    chip = {"pitch_um": tuple(pitch_um), "depth_um": depth_um}
    spec = lab.camera("radiation", width=96, height=64, seed=5, detector=chip, radiation=particles)
    found = lab.charge(spec, 0.0, frame=9)
    count = int(lab.detector._exposure.read((2, 4), np.uint32)[int(kind == "electrons"), 3])
    assert abs(count - 300) < 4 * math.sqrt(300)

    stream = 4 if kind == "protons" else 6
    x, y, cos_squared, turn = draws(np.arange(count), stream, 9, 5)
    share = draws(np.arange(count), stream + 1, 9, 5)[0]
    mev = ((1 - share) * least**-0.5 + share * most**-0.5) ** -2
    bearing, sine = math.tau * (turn - 0.5), np.sqrt(1 - cos_squared)
    way = np.stack((sine * np.cos(bearing), sine * np.sin(bearing), np.sqrt(cos_squared)), 1)
    at_um = np.stack((x * size[0] * pitch_um[0], y * size[1] * pitch_um[1], 0 * x), 1)
    expected, step_um, (energies, powers) = np.zeros(size[::-1]), 0.02, np.log(NIST[kind])
    while len(mev):
        pixel = np.floor((at_um + way * step_um / 2)[:, :2] / pitch_um).astype(int)
        on = (mev > 0) & (at_um[:, 2] < depth_um) & ((pixel >= 0) & (pixel < size)).all(axis=1)
        mev, at_um, way, pixel = mev[on], at_um[on] + way[on] * step_um, way[on], pixel[on]
        loss = np.exp(np.interp(np.log(mev), energies, powers)) * 2.33e-4 * step_um
        loss = np.where(mev - loss < NIST[kind][0][0], mev, loss)
        np.add.at(expected, (pixel[:, 1], pixel[:, 0]), loss * 1e6 / 3.6)
        mev = mev - loss
    assert found.sum() == pytest.approx(expected.sum(), rel=0.005)
    assert abs(found - expected).sum() < 0.02 * expected.sum()
    assert not lab.charge(lab.camera(width=96, height=64), 0.0).any()


@pytest.mark.parametrize("source", ["helmet", "clementine-uvvis"])
def test_the_gpus_picture_is_numpys(lab, source):
    spec = lab.camera("bayer", "bias", source=source, size=(37, 21))
    light = np.random.default_rng(3).uniform(0, spec.saturation_e, (21, 37))
    expected = np.atleast_3d(developed(spec, lab.expose(spec, light))).astype(int)
    for channels, some in (3, slice(None)), (1, slice(expected.shape[2] // 2, None, 3)):
        found = lab.picture.read(spec, lab.detector.dn, channels, lambda: None)
        assert abs(found - expected[..., some]).max() <= 1
