"""Mars's sky and haze, and trails."""

import numpy as np
import pytest

from immersive import ImmersiveError, Simulator
from immersive.sky import dust
from tests.support.dems import write_dem

NOON = {"time": "2026-11-24", "at": (0, 0), "quality": "low", "size": (32, 32)}


@pytest.fixture(scope="module")
def mars(tmp_path_factory):
    path = tmp_path_factory.mktemp("mars") / "mars.tif"
    write_dem(path, np.zeros((18, 36)), 10.0, crs="+proj=longlat +R=3396190")
    with Simulator(path, detail=False, surface="lambert:0.2") as simulator:
        yield simulator


def middle(mars, **options):
    return mars.render(fov=2, **NOON, **options).radiance[16, 16]


def test_thin_dust_scatters_once_by_its_phase_function(mars, unbounced):
    sunlight = np.pi / 0.2 * middle(mars, dust=0, sun=(0, 90), look=(0, -90))
    assert sunlight == pytest.approx(1361 / 1.6**2, rel=0.1)
    cosine, depths = np.cos(np.radians(20)), 0.02 * dust.DEPTHS

    def lobe(g):
        return (1 - g * g) / (1 + g * g - 2 * g * cosine) ** 1.5 / (4 * np.pi)

    phase = dust.NARROW_SHARE * lobe(dust.NARROW_G) + (1 - dust.NARROW_SHARE) * lobe(dust.WIDE_G)
    once = sunlight * dust.ALBEDOS * phase * depths / cosine
    assert middle(mars, dust=0.02, sun=(0, 90), look=(0, 70)) == pytest.approx(once, rel=0.08)


def test_the_sky_is_tawny_by_day_and_blue_beside_the_setting_sun(mars, unbounced):
    red, _, blue = middle(mars, sun=(0, 60), look=(180, 30))
    assert red > 1.4 * blue
    red, _, blue = middle(mars, sun=(0, 5), look=(3, 6))
    assert blue > 1.1 * red


def test_only_a_body_with_air_has_dust(sphere):
    with pytest.raises(ImmersiveError, match="no air"):
        sphere.render(dust=1, **NOON)


def test_the_suns_trail_runs_through_where_it_will_be_and_not_through_the_ground(sphere, unbounced):
    later = sphere.probe(at=(0, 0), time="2026-11-27").sun
    view = NOON | {"look": (later.azimuth_deg, later.elevation_deg), "fov": 4, "exposure": 15}
    plain, marked = (sphere.render(trails=each, **view).image.astype(int) for each in (False, True))
    rows, columns = np.nonzero((marked - plain)[..., 0] > 30)
    assert 30 < len(rows) < 130 and np.hypot(rows - 15.5, columns - 15.5).min() < 1
    view["look"] = (later.azimuth_deg, -45)
    view["fov"] = 60
    assert (sphere.render(trails=True, **view).image == sphere.render(**view).image).all()
