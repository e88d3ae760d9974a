from contextlib import closing

import pytest

from immersive.scene.scene import read_scene
from immersive.scene.world import World
from tests.app.landmark import write_yard


@pytest.fixture(scope="module")
def yard_file(tmp_path_factory):
    return write_yard(tmp_path_factory.mktemp("yard"))


@pytest.fixture(scope="module")
def _yard(yard_file):
    with closing(World(read_scene(yard_file), True)) as world:
        yield world


@pytest.fixture
def yard(_yard):
    """Level ground that nobody has dug, with a rock 5 m north of the viewer."""
    _yard.soil.clear()
    return _yard
