"""Maps against GDAL's own programs, an independent trace and closed forms."""

import math
import subprocess

import numpy as np
import pytest
import rasterio
from PIL import Image

from immersive import ImmersiveError, Simulator
from immersive.geometry.body import lat_lon_deg
from tests.app.landmark import place_deg
from tests.support.dems import RADIUS_M, pixel_centres, up_from_polar, write_polar
from tests.support.programs import need
from tests.support.trace import PolarTrace, direction

SUMMIT = -89.4388, 222.857


def gdal(program, *arguments):
    subprocess.run([need(program), *map(str, arguments), "-q"], check=True)
    with rasterio.open(arguments[-1]) as file:
        return file.read(1, masked=True)


@pytest.fixture(scope="module")
def moon(polar_paths):
    with Simulator(*polar_paths) as simulator:
        yield simulator


@pytest.fixture(scope="module")
def ridge(polar_paths, tmp_path_factory):
    """The 4 km of the site round its summit, on its own pixels."""
    path = tmp_path_factory.mktemp("ridge") / "ridge.tif"
    gdal("gdal_translate", "-srcwin", 540, 650, 400, 400, polar_paths[0], path)
    return path


def test_slope_is_gdaldems_on_the_first_dems_grid(moon, polar_paths, tmp_path):
    moon.map("slope").save(tmp_path / "ours.tif")
    theirs = gdal("gdaldem", "slope", polar_paths[0], tmp_path / "theirs.tif")
    with rasterio.open(tmp_path / "ours.tif") as ours, rasterio.open(polar_paths[0]) as dem:
        assert (ours.crs, ours.transform, ours.units) == (dem.crs, dem.transform, ("degrees",))
        assert abs(ours.read(1) - theirs).max() < 0.01


@pytest.mark.parametrize(("x_m", "y_m"), [(-11_565, -12_475), (-12_205, -13_305)])
def test_a_towers_coverage_is_gdal_viewsheds(ridge, tmp_path, x_m, y_m):
    x, y, z = up_from_polar(x_m, y_m)
    with Simulator(ridge) as site:
        site.add_tower((math.degrees(math.asin(z)), math.degrees(math.atan2(y, x))), height_m=10)
        ours = site.map("comms", stations="towers").values > 0
    # GDAL takes the curve from the file's own sphere.
    options = "-ox", x_m, "-oy", y_m, "-oz", 10, "-tz", 2, "-cc", 1
    theirs = gdal("gdal_viewshed", *options, ridge, tmp_path / "seen.tif").data > 0
    assert 0.03 < theirs.mean() < 0.9
    assert (ours & theirs).sum() / (ours | theirs).sum() > 0.95


def test_the_sun_map_is_an_independent_traces(moon, ridge, reference):
    trace, time = PolarTrace(reference / "data/dem"), "2026-11-24"
    lit = moon.map("sun", time=time, grid=ridge).values[::7, ::7].ravel() > 0.5
    with rasterio.open(ridge) as file:
        ups = up_from_polar(*pixel_centres(file.shape, file.transform))[::7, ::7].reshape(-1, 3)
    ground_m = ups * (RADIUS_M - trace.clearance_m(RADIUS_M * ups))[:, None]
    sun = moon.probe(at=SUMMIT, time=time).sun
    traced = trace.lit(ground_m, direction(SUMMIT, sun.azimuth_deg, sun.elevation_deg))
    assert 0.2 < traced.mean() < 0.8 and np.mean(lit == traced) > 0.995


def test_a_periods_maps_agree_with_the_timeline_of_a_pixel(moon):
    period = {"time": "2027-05-01", "until": "2027-05-16", "step": "2h", "height": 2}
    around = {"at": SUMMIT, "radius": 10, "spacing": 10}
    corner = direction(SUMMIT, 0, 90) + 50**0.5 / RADIUS_M * direction(SUMMIT, 315, 0)
    outlook = moon.timeline(at=lat_lon_deg(corner), **period)
    seen, sky, skyline = outlook.summary, outlook.timeline, outlook.skyline

    def pixel(kind):
        return moon.map(kind, **period, **around).values[0, 0]

    assert 20 < seen["sun_percent"] < 95 and seen["longest_without_sun_s"] > 10 * 3600
    assert 100 * pixel("sun") == pytest.approx(seen["sun_percent"], abs=1.2)
    assert 100 * pixel("earth") == pytest.approx(seen["earth_percent"], abs=1.2)
    # One grazing glimpse parts a night in two, so allow an eighth of the Sun's width.
    edge_deg = np.interp(sky["sun_azimuth_deg"], *skyline.values(), period=360)
    tops_deg = sky["sun_elevation_deg"] + 0.264 - edge_deg
    darks = ("".join(".x"[int(top < by)] for top in tops_deg) for by in (-0.066, 0.066))
    least_h, most_h = (2 * max(map(len, dark.split("."))) for dark in darks)
    assert least_h - 0.01 <= pixel("darkness") <= most_h + 0.01


def test_a_night_on_the_equator_is_half_a_month_less_the_suns_width(ground):
    site = ground(lambda x, y: 0 * x, 4, 200.0)
    darkness = site.map("darkness", time="2027-01-01", until="2027-02-15", step="1h").values
    assert darkness == pytest.approx(708.7 * (180 - 0.53) / 360, abs=1.5)


def test_a_polar_bowl_is_in_permanent_shadow_and_its_rim_is_not(tmp_path):
    def bowl_m(x, y):
        return np.minimum(0.001 * (x * x + y * y), 40.0)

    with Simulator(write_polar(tmp_path / "bowl.tif", bowl_m, 40, 20.0)) as pole:
        shadow = pole.map("shadow", time="2027-01-01", until="2028-01-01", step="10d").values
    away_m = 20 * np.hypot(*(np.mgrid[:40, :40] - 19.5))
    # A Sun of 1.8° reaches 12 m down a wall 400 m away.
    assert shadow[away_m < 160].all() and not shadow[away_m > 230].any()


def test_the_whole_globe_is_lit_on_the_suns_side(reference):
    with Simulator(reference / "data/dem/ulcn2005_lpo_downsampled.cub") as moon:
        sun = moon.map("sun", sun_dir=(1, 0, 0), at=(0, 90), radius=6e5, spacing=3e4).values
    assert sun[:, :14].mean() > 0.97 and not sun[:, 24:].any()


def test_a_link_has_friiss_loss_in_the_open_and_6_db_more_at_a_grazing_edge(ground):
    def wall_m(x, y):
        return 50.0 * (abs(x) < 9) * (y > 0)

    site = ground(wall_m, 200)
    site.add_tower(place_deg(-300, 0), height_m=50, radio={"frequency_mhz": 2400, "power_w": 1})
    link = site.map("link", height=50, stations=["Tower 1"]).values
    # 30 dBm, 11 dB of gain, 3 of loss and a sensitivity of -95; then 32.45 + 20 log(km MHz).
    open_db = 133 - 32.45 - 20 * math.log10(math.hypot(602, 102) / 1e3 * 2400)
    assert link[125, 175] == pytest.approx(open_db, abs=0.05)
    assert link[74, 175] == pytest.approx(open_db - 6.0, abs=0.6)


def test_a_picture_is_placed_by_hand_and_a_raster_by_its_own_grid(ground, tmp_path):
    site, picture = ground(lambda x, y: 0.1 * x), np.zeros((2, 4, 3), np.uint8)
    picture[0, :, 0] = 255
    Image.fromarray(picture).save(tmp_path / "ice.png")
    with pytest.raises(ImmersiveError, match="Place it by hand"):
        site.add_heat_map(tmp_path / "ice.png")
    site.add_heat_map(tmp_path / "ice.png", at=(0, 0), width_m=160, heading_deg=90)
    red, *_, alpha = np.moveaxis(site.map("ice").values, 2, 0)
    assert (red[30:70, 50:60] == 255).all() and (red[30:70, 40:50] == 0).all()
    assert np.isfinite(alpha).sum() == 800

    heights = site.map("elevation", at=(0, 0), radius=40, spacing=4)
    heights.save(tmp_path / "heights.tif")
    site.add_heat_map(tmp_path / "heights.tif")
    assert site.map("heat").values[50, 40:60] == pytest.approx(
        0.4 * (np.arange(20) - 9.5), abs=1e-3
    )


def test_a_measurement_knows_a_hill_between_its_ends(ground):
    site = ground(lambda x, y: np.maximum(30 - 0.75 * abs(x - 2), 0))
    line = site.measure(place_deg(-98, 0), (*place_deg(102, 0), 15))
    assert (line.distance_m, line.level_m, line.rise_m) == pytest.approx(
        (200.56, 200, 15), abs=0.01
    )
    assert (line.ground_m, line.azimuth_deg) == pytest.approx((120 + 2 * 50, 90), abs=0.02)
    assert not line.in_sight and site.measure((*place_deg(-98, 0), 70), place_deg(102, 0)).in_sight


@pytest.mark.parametrize(
    ("kind", "options", "cause"),
    [
        ("tilt", {}, "There is no map 'tilt'"),
        ("heat", {}, "no heat map"),
        ("comms", {"stations": ["relays"]}, "no station 'relays'"),
        ("slope", {"radius": 1e5, "spacing": 1}, "over the limit"),
        ("slope", {"until": "2027-01-01"}, "has no period"),
        ("sun", {"until": "2047-01-01", "step": "1s"}, "Lengthen --step"),
    ],
)
def test_what_cannot_be_mapped_is_refused(ground, kind, options, cause):
    with pytest.raises(ImmersiveError, match=cause):
        ground(lambda x, y: 0 * x, 8).map(kind, **options)
