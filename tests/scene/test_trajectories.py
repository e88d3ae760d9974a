"""Flight files and tables, and the rotations behind them."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from immersive import ImmersiveError, Simulator
from immersive.geometry import rotations
from immersive.sky.time import parse_time
from tests.support.dems import RADIUS_M
from tests.support.grounds import write_sphere

START = "2026-11-24T12:00:00Z"
TABLE = "time,x,y,z,azimuth,elevation,roll\n0,1000.5,0,500,90,-45,0\n0.5,1010.5,0,495,91,-45,0\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """Return a reader of text. At its origin, east, north and up are the body's y, z and x."""
    folder = tmp_path_factory.mktemp("paths")
    with Simulator(write_sphere(folder, 100.0), detail=False) as simulator:
        camera = simulator.camera()

        def from_text(text, suffix="csv", **keys):
            (folder / f"path.{suffix}").write_bytes(text.encode())
            return camera.trajectory(folder / f"path.{suffix}", at=(0, 0), time=START, **keys)

        yield from_text


def local(trajectory):
    poses = np.roll(trajectory.body_from_camera[:, :3], -1, axis=1)
    return poses[:, :, 3] - (0, 0, RADIUS_M + 100), poses[:, :, :3]


@given(st.tuples(*[st.floats(-1.8, 1.8)] * 3))
def test_rotations_agree_with_scipy(vector):
    turn = Rotation.from_rotvec(vector)
    quaternion = turn.as_quat(canonical=True, scalar_first=True)
    assert pytest.approx(turn.as_matrix()) == rotations.turned(np.eye(3), np.array(vector)).T
    assert rotations.matrix_from_quaternion(3 * quaternion) == pytest.approx(turn.as_matrix())
    assert rotations.quaternion_from_matrix(turn.as_matrix()) == pytest.approx(quaternion)
    assert rotations.rotation_vector_rad(turn.as_matrix()) == pytest.approx(vector)


def test_pangus_example_flight_faces_the_origin_and_then_looks_down(read, reference):
    flight = read((reference / "interop/samples/pangu/flight.fli").read_text(), "fli")
    positions_m, axes = local(flight)
    assert positions_m[[0, 10]] == pytest.approx(np.array(((0, -600, 600), (0, -500, 500))))
    assert axes[:11, :, 2] == pytest.approx(np.tile((0, 0.5**0.5, -(0.5**0.5)), (11, 1)))
    assert np.degrees(np.arccos(axes[:11, 0, 0])) == pytest.approx(range(0, 21, 2), abs=1e-5)
    assert axes[11] == pytest.approx(np.diag((1, -1, -1)))
    assert flight.et_s[11] - flight.et_s[10] == 2 and not flight.rates.any()


def test_a_flight_file_has_changes_times_and_lines_that_are_reported(read, caplog):
    text = "\ufeffview craft\r\nSTART 0 0 7e+02 0 -90 0 # high\r\n10\t0 -5 90 90 0\r\n"
    text += "sun_colour 1 1 1\r\nset_time 60\r\nupdate\r\n"
    flight = read(text, "fli", step="0.5s")
    positions_m, axes = local(flight)
    assert positions_m == pytest.approx(np.array(((0, 0, 700), (10, 0, 695), (10, 0, 695))))
    assert axes[1, :, 2] == pytest.approx((-1, 0, 0))  # A positive yaw turns left.
    assert flight.et_s - parse_time(START) == pytest.approx((0, 0.5, 60))
    assert "line 4 ('sun_colour')" in caplog.text
    other = read(text, "fli", conventions={"yaw": "clockwise"})
    assert local(other)[1][1, :, 2] == pytest.approx((1, 0, 0))


def test_a_table_gives_poses_and_the_rates_between_them(read):
    path = read(TABLE)
    assert local(path)[0][1] == pytest.approx((1010.5, 0, 495))
    assert local(path)[1][0, :, 2] == pytest.approx((0.5**0.5, 0, -(0.5**0.5)))
    assert path.rates[0] == pytest.approx(np.array(((-10, 20, 0), (-math.radians(2), 0, 0))))


@pytest.mark.parametrize(
    "text",
    [
        TABLE.replace(",", ";").replace(".", ","),
        "\ufeffDescent 4\r\n\r\n" + TABLE.upper().replace("\n", ",,\r\n") + "\r\n",
        "# " + TABLE.replace(",", "  "),
        TABLE.replace(",", "\t")
        .replace("\n0\t", "\n24 Nov 2026 12:00\t")
        .replace("\n0.5", f"\n{START[:-1]}.5"),
        "t (s),East_km,North_km,Up,heading,pitch\n0,1.0005,0,500,90°,−45\n.5,1.0105,0,495,91,-45",
        TABLE.replace("azimuth,elevation", "yaw,pitch").replace(",9", ",-9"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    found, clean = read(text), read(TABLE)
    assert found.et_s == pytest.approx(clean.et_s, abs=1e-6)
    assert found.body_from_camera == pytest.approx(clean.body_from_camera, abs=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        "lat,lon,height,az,el\n0,90E,400,0,-90",
        "latitude,longitude,altitude,q0,q1,q2,q3\n0,90,500,0,1,0,0",
        f"x_body,y_body,z_body,az,el\n0,{RADIUS_M + 500},0,0,-90",
        f"x_body,y_body,z_body,qx,qy,qz,qw\n0,{RADIUS_M + 500},0,0,1,-1,0",
    ],
)
def test_every_form_of_position_and_attitude_gives_one_pose(read, text):
    expected = (-1, 0, 0, 0), (0, 0, -1, RADIUS_M + 500), (0, -1, 0, 0), (0, 0, 0, 1)
    assert read(text).body_from_camera[0] == pytest.approx(np.array(expected), abs=1e-6)


@pytest.mark.parametrize(
    ("text", "suffix", "cause"),
    [
        ("a,b\n1,2", "csv", "no header that names a position"),
        ("x,y,z\n1,2,3", "csv", "no attitude"),
        ("x,y,z,az,el\n", "csv", "0 frames"),
        (TABLE.replace("495", ""), "csv", "line 3: z '' has no value"),
        (TABLE.replace("495", "-5"), "csv", "Frame 1 .* under the ground"),
        (TABLE.replace("\n0.5", "\n-1"), "csv", "line 3: time runs backward"),
        (TABLE.replace("\n0.5", "\n9e9"), "csv", "outside the SPICE kernels"),
        (TABLE.replace("\n0", "\n46350"), "csv", "may be seconds or a date"),
        (TABLE.replace("\n0,", "\n#DIV/0!,"), "csv", "line 2: Cannot read the time"),
        (TABLE + "1,2,3,4,5,6,7,8", "csv", "8 values on line 4"),
        ("start 0 0 9 0 0", "fli", "line 1 needs 6 numbers"),
        ("quaternion 0 0 9 0 0 0 0", "fli", "quaternion of zero"),
        ("# nothing", "fli", "has no pose"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(read, text, suffix, cause):
    with pytest.raises(ImmersiveError, match=cause):
        read(text, suffix)


@given(
    st.lists(st.sampled_from([*',;"\n #', "1", "-9e99", "nan", "start", "pause", "٣"]), max_size=40)
)
def test_any_text_is_a_trajectory_or_a_message(read, pieces):
    for header, suffix in ("x,y,z,az,el\n", "csv"), ("", "fli"):
        try:
            assert np.isfinite(read(header + "".join(pieces), suffix).body_from_camera).all()
        except ImmersiveError as error:
            assert f"path.{suffix}" in str(error)
