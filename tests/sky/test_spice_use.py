import math
import multiprocessing
import os

import numpy as np
import pytest
import spiceypy

from immersive.errors import ImmersiveError
from immersive.geometry.body import MOON, Body
from immersive.sky.ephemeris import Ephemeris
from immersive.sky.instrument import SpiceInstrument
from immersive.sky.pool import KernelPool
from immersive.sky.tracks import Track
from tests.sky.test_kernel_files import ROTATION, VESTA

CENTRE = (0.0, 0.0, 0.0)


def text_kernel(folder, data):
    path = folder / "kernel.ti"
    path.write_text(f"KPL/IK\n\\begindata\n{data}\n", encoding="utf-8")
    return path


def instrument(folder, shape, corners):
    data = f"""INS-1_FOV_FRAME = 'J2000'
    INS-1_FOV_SHAPE = '{shape}'
    INS-1_BORESIGHT = ( 0 0 1 )
    INS-1_FOV_BOUNDARY_CORNERS = ( {" ".join(f"{x:.12f} {y:.12f} 1" for x, y in corners)} )"""
    return SpiceInstrument(Ephemeris(MOON, [text_kernel(folder, data)]), "-1")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_and_its_parent_both_read_the_right_sky():
    moon = Ephemeris(MOON)
    # More records than SPICE keeps in memory, so that each pass reads the file.
    times_s = np.linspace(-3e9, 1.5e9, 300)

    def suns_m():
        return [tuple(moon.at(et_s, CENTRE).sun_body_m) for et_s in times_s]

    def check():
        assert suns_m() == expected

    expected = suns_m()
    child = multiprocessing.get_context("fork").Process(target=check, daemon=True)
    child.start()
    check()
    child.join()
    assert child.exitcode == 0


def test_a_kernel_that_is_written_again_is_read_again(tmp_path):
    path, rotation = tmp_path / "orbit.bsp", tmp_path / "rotation.tpc"
    rotation.write_text(ROTATION, encoding="utf-8")
    drafts = {x_km: tmp_path / f"{x_km}.bsp" for x_km in (3e8, 4e8)}
    with KernelPool([]):
        for x_km, draft in drafts.items():
            handle, times_s = spiceypy.spkopn(str(draft), "test", 0), [0.0, 1e6]
            states = [[x_km, 0, 0, 0, 0, 0]] * 2
            spiceypy.spkw09(handle, 2000004, 10, "J2000", *times_s, "still", 1, 2, states, times_s)
            spiceypy.spkcls(handle)
    for x_km, draft in drafts.items():
        path.write_bytes(draft.read_bytes())
        os.utime(path, (x_km, x_km))  # File systems' clocks are coarse.
        sun_m = Ephemeris(VESTA, [path, rotation]).at(1e5, CENTRE).sun_body_m
        assert sun_m[0] == pytest.approx(-1000 * x_km)


@pytest.mark.parametrize(
    "data", ["A = 1, 2 3", "A += 'x', 'y'", "A = ( 1 2 ) in km", "A = ( 1\n2 ))", "A = ( ')' );"]
)
def test_loose_lists_are_read_as_spice_reads_them(tmp_path, data):
    def values():
        size, kind = spiceypy.dtpool("A")
        read = spiceypy.gdpool if kind == "N" else spiceypy.gcpool
        return list(read("A", 0, size)), list(spiceypy.gdpool("B", 0, 9))

    path = text_kernel(tmp_path, f"{data}\nB = 4")
    with KernelPool([path]):
        ours = values()
        spiceypy.kclear()
        spiceypy.furnsh(str(path))
        assert ours == values()


def test_a_body_named_by_its_number_has_its_attitude():
    moon = Ephemeris(MOON)
    by_name, by_number = (Track(moon, name, None, None) for name in ("MARS", "499"))
    assert by_number.body_from_own(0.0) == pytest.approx(by_name.body_from_own(0.0))


def test_names_beyond_ascii_are_unknown_to_spice(tmp_path):
    assert not Ephemeris(Body("BENNÜ", 250.0), frame="J2000").available
    path = tmp_path / "orbit.oem"
    states = "".join(f"2020-01-0{day}T00:00:00 1 2 3 4 5 6\n" for day in (1, 2))
    for centre, frame in ("MÖND", "ICRF"), ("MOON", "MOON–ME"):
        meta = f"CENTER_NAME = {centre}\nREF_FRAME = {frame}\nTIME_SYSTEM = TDB"
        path.write_text(f"CCSDS_OEM_VERS = 2\nMETA_START\n{meta}\n{states}", encoding="utf-8")
        with pytest.raises(ImmersiveError, match=r"cannot place .*orbit\.oem"):
            Track(Ephemeris(MOON), "craft", path, None)


def test_a_slanted_elliptical_field_fits_its_bounds(tmp_path):
    axes = np.array(((0.2, 0.2), (-0.1, 0.1)))
    angles = np.linspace(0.0, math.tau, 3600)
    rim = np.stack((np.cos(angles), np.sin(angles)), axis=1) @ axes
    expected = np.array((rim.min(axis=0), rim.max(axis=0)))
    assert instrument(tmp_path, "ELLIPSE", axes).bounds == pytest.approx(expected, abs=1e-6)


def test_a_field_may_have_many_corners(tmp_path):
    corners = [(math.cos(angle), math.sin(angle)) for angle in np.radians(np.arange(360))]
    expected = np.array(((-1, -1), (1, 1)))
    assert instrument(tmp_path, "POLYGON", corners).bounds == pytest.approx(expected)
