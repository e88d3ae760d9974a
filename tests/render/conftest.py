import pytest

from displays.context import choose_platform
from immersive import Simulator
from tests.support.grounds import write_hills, write_sphere


@pytest.fixture(scope="package")
def sphere_file(tmp_path_factory):
    return write_sphere(tmp_path_factory.mktemp("sphere"))


@pytest.fixture(scope="package")
def hill_files(tmp_path_factory):
    return write_hills(tmp_path_factory.mktemp("hills"))


@pytest.fixture(scope="package")
def sphere(sphere_file):
    with Simulator(sphere_file, detail=False, surface="lambert:0.2") as simulator:
        yield simulator


@pytest.fixture(scope="package")
def hills(hill_files):
    with Simulator(*hill_files, detail=False, surface="lambert:0.2") as simulator:
        yield simulator


@pytest.fixture
def unbounced(monkeypatch):
    """Gather no bounce light, which is slow. Only `radiance` and `image` hold any."""
    choose_platform(windowed=False)
    for method in "gather", "gather_seen":
        monkeypatch.setattr(f"immersive.render.bounce.Bounce.{method}", lambda *_: None)
