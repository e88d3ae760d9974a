import zlib
from contextlib import closing, suppress
from pathlib import Path

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from immersive import Simulator
from immersive.app.saving import Saver
from immersive.errors import ImmersiveError
from immersive.scene.scene import read_scene
from immersive.scene.soil_file import MAX_BYTES, read_soil
from immersive.scene.trails import Gait
from immersive.scene.viewpoint import Viewpoint, place
from immersive.scene.world import World
from immersive.terrain.soil import LastingSoil
from immersive.terrain.soil_marks import MARK
from tests.app.landmark import place_deg, write_yard
from tests.support.dems import RADIUS_M
from tests.support.soil import cone_m, contents, dig, yard_plot, yard_up

# The yard, with `cone_m` at its origin, and three prints on a walk north from 1 m east of that.
SAMPLE = Path(__file__).parent / "samples" / "yard_v1.soil"
MAGIC = b"Immersive soil\n"


def read(folder, data):
    (folder / "x.soil").write_bytes(data)
    read_soil(folder / "x.soil", soil := LastingSoil(RADIUS_M, None))
    return soil


def changed(**fields):
    table = msgspec.msgpack.decode(SAMPLE.read_bytes()[len(MAGIC) :])
    return MAGIC + msgspec.msgpack.encode(table | fields)


def with_mark(**fields):
    key, page = msgspec.msgpack.decode(SAMPLE.read_bytes()[len(MAGIC) :])["pages"][0]
    marks = np.frombuffer(zlib.decompress(page), MARK).copy()
    for name, value in fields.items():
        marks[name] = value
    return changed(pages=[(key, zlib.compress(marks.tobytes()))])


def test_the_kept_sample_is_probed_with_detail_and_is_no_part_of_bare_ground(tmp_path):
    path = write_yard(tmp_path, f"[soil]\nfile = '{SAMPLE}'\n")
    with Simulator(path, detail=True) as simulator:
        for east_m, north_m, height_m in (0, 0, 0.2), (0, -0.2, 0.1), (1.13, 0.6, -0.014):
            found_m = simulator.probe(at=place_deg(east_m, north_m)).height_m
            assert found_m == pytest.approx(height_m, abs=0.005)
    with Simulator(path) as simulator:
        assert simulator.probe().height_m == 0


@pytest.mark.parametrize(
    ("data", "said"),
    [
        (lambda: b"", "not a soil file"),
        (lambda: SAMPLE.read_bytes()[:-40], "cut short"),
        (lambda: changed(version=2, pages="new"), "version 2"),
        (lambda: changed(radius_m=3396190.0), "radius 3,396,190 m"),
        (lambda: changed(pages=[((0, 0, 0), zlib.compress(bytes(1 << 22)))]), "page is damaged"),
        (lambda: changed(pages=[((0, 2**40, 0), b"")]), "nowhere on the body"),
        (lambda: changed(pages=[((-1, 0, 0), b"")] * 10_000), "length <= 9216"),
        (lambda: with_mark(up=np.nan), "`up` is out of range"),
        (lambda: with_mark(width_m=50), "`width_m` is out of range"),
    ],
)
def test_a_bad_file_is_refused_with_its_fault(tmp_path, data, said):
    with pytest.raises(ImmersiveError, match=f"x.soil: .*{said}"):
        read(tmp_path, data())


def test_missing_and_oversized_files_are_refused_unread(tmp_path):
    with Simulator(write_yard(tmp_path, "[soil]\nfile = 'x.soil'\n"), detail=True) as simulator:
        with pytest.raises(ImmersiveError, match="no such file"):
            simulator.probe()
        with (tmp_path / "x.soil").open("wb") as file:
            file.truncate(MAX_BYTES + 1)
        with pytest.raises(ImmersiveError, match="limit of 64 MiB"):
            simulator.probe()


@given(st.dictionaries(st.integers(0, 400), st.integers(0, 255), max_size=3))
def test_a_garbled_file_is_refused_or_gives_finite_heights(tmp_path_factory, changes):
    data = bytearray(SAMPLE.read_bytes())
    for index, value in changes.items():
        data[index] = value
    with suppress(ImmersiveError):
        soil = read(tmp_path_factory.getbasetemp(), data)
        ups = np.array((yard_up(0, 0), yard_up(1.13, 0.6)))
        assert np.isfinite(soil.added_m(ups, np.zeros(2), 0.0)).all()


def test_a_visit_saves_its_soil_beside_the_scene_and_only_digging_needs_rescue(tmp_path):
    path = write_yard(tmp_path, "\n[soil]\ntracks = false\n")
    (tmp_path / "yard.soil").write_text("another scene's")
    with closing(World(read_scene(path), True)) as world:
        saver, state = Saver(world, path, tmp_path / "out"), place(world, Viewpoint()).state
        world.soil.add_marks(Gait(world.surface, tuple(yard_up(0, 0))).to(tuple(yard_up(0, -30))))
        assert saver.rescue(state) is None
        for north_m in (-1.0, -2.0):
            dig(world.surface, yard_plot(0, north_m), cone_m)
            assert saver.unsaved(state.rock_edits)
            assert saver.save(state) == path and not saver.unsaved(state.rock_edits)
        saved = contents(world.soil)
        dig(world.surface, yard_plot(), cone_m)
        rescued = saver.rescue(state)
        for each, expected in (path, saved), (rescued, contents(world.soil)):
            with closing(World(read_scene(each), True)) as again:
                assert contents(again.soil) == expected and not again.scene.soil.tracks
    assert "Tuesday" in path.read_text() and 'file = "yard.2.soil"' in path.read_text()
    assert (tmp_path / "yard.soil").read_text() == "another scene's"


def test_a_simulator_keeps_its_soil_over_a_close_and_saves_a_copy_with_each_scene(tmp_path):
    with Simulator(write_yard(tmp_path)) as simulator:
        assert simulator.soil.walk(place_deg(0, 0), place_deg(2, 0), place_deg(4, 0)) == 6
        with pytest.raises(ImmersiveError, match="10,000 m long"):
            simulator.soil.walk((0, 0), (1, 0))
        simulator.close()
        simulator.save(tmp_path / "a.toml")
    with Simulator(tmp_path / "a.toml") as simulator:
        simulator.save(tmp_path / "b.toml")
        simulator.soil.clear()
        simulator.save(tmp_path / "a.toml")
    assert read_scene(tmp_path / "a.toml").soil.file is None
    assert len(read(tmp_path, (tmp_path / "b.soil").read_bytes()).marks) == 6
