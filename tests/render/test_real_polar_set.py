"""Bare pictures of LOLA data against a float64 trace, and against a picture traced elsewhere."""

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import maximum_filter

from immersive import Simulator
from tests.support.trace import PolarTrace, direction, pixel_rays

SUMMIT = (-89.4388, 222.857)
FOV_DEG = 80.0
pytestmark = pytest.mark.usefixtures("unbounced")


@pytest.fixture(scope="module")
def trace(reference):
    return PolarTrace(reference / "data/dem")


@pytest.fixture(scope="module")
def moon(trace):
    with Simulator(*trace.paths, detail=False, surface="lommel-seeliger") as simulator:
        yield simulator


def test_the_reference_view_has_the_traced_skyline_and_shadows(reference, trace):
    with Image.open(reference / "reference/ridge_1500m.png") as file:
        red, _, blue = np.moveaxis(np.array(file.convert("RGB"), int), -1, 0)
    ground = blue <= red
    with Simulator(*trace.paths[:2], detail=False) as simulator:
        frame = simulator.render(
            time="2026-11-24T00:00:00Z",
            at=SUMMIT,
            height=1500,
            look=(215, -14),
            fov=FOV_DEG,
            size=(800, 450),
            quality="medium",
        )
    drawn = np.isfinite(frame.range)
    # The picture has sky beyond the data, where we draw an apron that may just show.
    assert abs(drawn.argmax(axis=0) - ground.argmax(axis=0)).max() <= 1
    assert np.mean(frame.sun[drawn] > 0.5) == pytest.approx(0.28, abs=0.01)
    # The picture is black only where none of the disc shows.
    assert np.mean(((frame.sun > 0.01) == (red > 0))[ground & drawn]) > 0.98


# On these dates a low Sun grazes wide slopes, and leaves shadows smaller than a texel.
@pytest.mark.parametrize("height_m", [2, 1500])
@pytest.mark.parametrize("time", ["2026-11-24", "2026-12-09"], scope="module")
def test_sun_and_position_agree_with_the_trace_on_every_heading(moon, trace, time, height_m):
    sun = moon.probe(at=SUMMIT, time=time).sun
    sun_body = direction(SUMMIT, sun.azimuth_deg, sun.elevation_deg)
    for heading_deg in (35, 125, 215, 305):
        look = (heading_deg, -14)
        frame = moon.render(
            time=time, at=SUMMIT, height=height_m, look=look, fov=FOV_DEG, size=(128, 72)
        )
        found = trace.compare(frame, FOV_DEG, sun_body)
        assert min(found.sun, found.position, found.outline) >= 0.99, (heading_deg, found)
        ground = np.isfinite(frame.range)
        along_m = frame.position - frame.body_from_camera[:3, 3]
        expected_m = pixel_rays(frame, FOV_DEG) * frame.range[..., None]
        assert along_m[ground] == pytest.approx(expected_m[ground], abs=1e-6)


def test_the_sun_map_agrees_with_the_rendered_shadows(moon):
    view = {"time": "2026-12-09", "at": SUMMIT}
    frame = moon.render(height=1500, look=(0, -90), fov=FOV_DEG, size=(128, 72), **view)
    shown = moon.map("sun", radius=1600, spacing=3.2, **view)
    ups = frame.position / np.linalg.norm(frame.position, axis=2, keepdims=True)
    east, south = (ups @ direction(SUMMIT, azimuth_deg, 0) for azimuth_deg in (90, 180))
    rows, cols = np.floor(500 + 1_737_400 / 3.2 * np.array((south, east))).astype(int)
    assert 0.2 < np.mean(frame.sun > 0.5) < 0.8
    assert np.mean((shown.values[rows, cols] > 0.5) == (frame.sun > 0.5)) >= 0.99


def test_no_grain_of_soil_is_lit_deep_in_a_shadow(trace):
    view = {"time": "2026-12-05T09:00", "at": SUMMIT, "look": (160, -48), "fov": 45}
    with Simulator(*trace.paths, detail=True) as simulator:
        frame = simulator.render(**view, size=(320, 240), quality="low")
    light, deep = frame.radiance[..., 1], maximum_filter(frame.sun, 15) == 0
    assert 0.5 < deep.mean() < 0.95
    assert light[deep].max() < 0.1 * light[frame.sun == 1].mean()
