import pytest

from immersive import Simulator
from tests.app.landmark import CRS
from tests.support.dems import write_polar
from tests.support.trace import POLAR_SET


@pytest.fixture(scope="session")
def polar_paths(reference):
    return [reference / "data/dem" / name for name in POLAR_SET]


@pytest.fixture
def ground(tmp_path):
    """Open the ground `height_m(east, north)` round 0° N 0° E."""
    opened = []

    def make(height_m, count=100, pixel=4.0, **options):
        path = write_polar(tmp_path / f"{len(opened)}.tif", height_m, count, pixel, crs=CRS)
        opened.append(Simulator(path, **options))
        return opened[-1]

    yield make
    for simulator in opened:
        simulator.close()
