"""Cameras and LiDARs from the command line: frames, batches, comparisons and the example."""

import json
import runpy
import signal
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from immersive import Simulator
from immersive.app.cli import main
from immersive.scene.instruments import camera_named
from immersive.sensors.develop import developed
from tests.app import landmark as site
from tests.remote.pangu_client import Client, f, pixels
from tests.support import child
from tests.support.dems import write_polar

LIGHT = "--at", "0,0", "--sun", "170,40", "--quality", "low"
FRAMES = 4


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Return what runs a command in this process, and returns its JSON."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("logging.Logger.addHandler", lambda *_: None)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["immersive", *map(str, arguments), "--json"])
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or json.loads(capsys.readouterr().out)

    return run


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("[!.]*")}


def test_a_batch_resumes_after_a_kill_and_a_cluster_gives_the_same_bytes(command, tmp_path):
    from distributed import LocalCluster

    scene = site.write_yard(tmp_path)
    scene.write_text(scene.read_text().replace("density = 0\n\n[start]", "density = 0.01\n[start]"))
    rows = (f"{0.2 * n},{3 * n},{-n},{8 - n},{20 * n},-50" for n in range(FRAMES))
    Path("path.csv").write_text("\n".join(("t,x,y,z,az,el", *rows)))

    def batch(folder):
        outs = (word for kind in ("png", "npz", "mp4") for word in ("--out", f"{folder}/f.{kind}"))
        camera = (
            "--camera",
            "descent",
            "--size",
            "47x32",
            "--bits",
            16,
            "--model",
            "suit@0.0001,0.0001",
        )
        return "render", scene, *LIGHT, *camera, "--trajectory", "path.csv", *outs

    with subprocess.Popen(child.immersive(*batch("killed")), stderr=subprocess.DEVNULL) as first:
        child.wait_until(Path("killed/f-00001.json").exists, "two frames", 5 * child.PATIENCE_S)
        first.send_signal(signal.SIGKILL)
    assert 0 < command(*batch("killed"))["made"] <= FRAMES - 2
    assert command(*batch("killed"))["made"] == 0

    quiet = {"dashboard_address": None, "host": "127.0.0.1", "silence_logs": 50}
    with LocalCluster(n_workers=1, threads_per_worker=2, **quiet) as cluster:
        made = command(*batch("spread"), "--scheduler", cluster.scheduler_address)
    assert made["made"] == FRAMES and len(made["files"]) == 2 * FRAMES + 1
    assert contents("killed") == contents("spread") and len(contents("spread")) == 3 * FRAMES + 2

    with av.open("spread/f.mp4") as video:
        film = [frame.to_ndarray(format="gray") for frame in video.decode()]
    assert np.shape(film) == (FRAMES, 32, 48)
    for n, picture in enumerate(film):
        layers, record = np.load(f"spread/f-{n:05d}.npz"), Path(f"spread/f-{n:05d}.json")
        assert (np.asarray(Image.open(record.with_suffix(".png"))) == layers["dn"]).all()
        shown = developed(camera_named("descent", {"size": (47, 32)}), layers["dn"])
        assert abs(picture[:, :47] - shown @ (0.299, 0.587, 0.114)).mean() < 4
        assert json.loads(record.read_text())["frame"] == n and layers["object"].max() > 65535
        assert site.east_north_up_m(layers["body_from_camera"][:3, 3]) == pytest.approx(
            (3 * n, -n, 8 - n)
        )


def test_a_camera_on_a_driving_rover_and_a_lidar_on_its_mount(command, landmark, tmp_path):
    Path("drive.toml").write_text(
        f"dems = ['{landmark.as_posix()}']\n"
        "models = [{name = 'rover', at = [0, 0], drives = {radius_m = 5, speed_m_s = 2}}]\n"
        "cameras = [{camera = 'navcam', name = 'Mast', on = 'rover', offset_m = [0, 2, 2]}]\n"
    )
    shared = "render", "drive.toml", *LIGHT, "--bare", "--size", "32x32"
    found = command(*shared, "--camera", "mast", "--stereo", "--out", "a.npz", "--out", "a.tif")
    layers = np.load("a.npz")
    assert layers["dn"].shape == (32, 64) == np.shape(Image.open("a.tif"))
    eyes_m = site.east_north_up_m(layers["body_from_camera"][:, :3, 3])
    assert eyes_m == pytest.approx(np.array(((-0.212, 2, 2), (0.212, 2, 2))), abs=0.02)
    assert layers["range"][14, 16] == pytest.approx(site.SOUTH_M - 2, abs=0.4)
    assert found["angular_velocity_rad_s"] == pytest.approx((0.4, 0, 0), abs=0.01)

    times = "--time", "2026-11-24 12:00", "--until", "2026-11-24 12:00:01", "--step", "1s"
    made = command(*shared, "--lidar", "flash", "--mount", "mast", *times, "--out", "scan.npz")
    first, second = map(np.load, made["files"])
    assert first["range"][16, 16] == pytest.approx(site.SOUTH_M - 2, abs=0.4)
    turn = first["body_from_camera"][:3, 2] @ second["body_from_camera"][:3, 2]
    assert np.arccos(turn) == pytest.approx(0.4, abs=0.01)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--camera nikon", "not a file, or one of amica"),
        ("--set bits=8", "--set needs --camera"),
        ("--camera ideal --exposure 12", "--set time_s"),
        ("--camera ideal --lidar flash", "not both"),
        ("--camera ideal --out b.mp4", "needs frames"),
        ("--camera ideal --out b.jpg --bits 16", "with 16 bits"),
        ("--lidar flash --out b.jpg", "one of .ply"),
        ("--until 2027-01-01", "both --until and --step"),
        ("--time 2026-01-01 --until 2027-01-01 --step 1s", "1 to 1,000,000"),
        ("--trajectory none.csv", "Cannot read none.csv"),
        (
            "--time 2026-01-01 --until 2026-01-01 --step 1s --scheduler pigeon://a",
            "does not answer",
        ),
    ],
)
def test_bad_options_get_one_message_and_leave_nothing(command, landmark, arguments, cause):
    assert cause in command("render", landmark, *site.OPTIONS, "--out", "a.png", *arguments.split())
    assert not list(Path().iterdir())


def test_cameras_are_listed_shown_and_converted(command, reference):
    assert {"amica", "helmet"} < command("camera", "list")["cameras"].keys()
    assert "adc.gain_e_dn" in command("camera", "show", "amica")["unconfirmed"]
    ros = reference / "interop/samples/camera/test_calibration.yaml"
    shown = command("camera", "show", ros, "--set", "bits=10", "--out", "mine.toml")
    assert shown == command("camera", "show", "mine.toml")
    assert (shown["lens.focal_px"], shown["adc.bits"]) == ([1168.68, 1169.01], 10)


def test_a_real_image_is_set_beside_a_render(command, reference, landmark):
    from astropy.io import fits

    real = reference / "data/images/m0126865998f4_2p_iof.lbl"
    moved = np.roll(fits.getdata(real.with_suffix(".fit"))[::-1], (-3, 7), (0, 1))
    Image.fromarray((1e6 * moved.clip(0)).astype(np.uint16)).save("moved.png")
    found = command("compare", real, "--render", "moved.png", "--out", "sheet.png")
    assert found["shift_px"] == [-7, 3] and found["histogram_overlap"] > 0.98
    assert 0.8 < found["correlation"] < 0.99 and Image.open("sheet.png").width > 1000

    navcam = reference / "data/images/NLB_540789543EDR_F0610924NCAM00207M1.IMG"
    view = landmark, *site.OPTIONS, "--look", "0,0", "--set", "size=64"
    found = command("compare", navcam, *view, "--out", "navcam.png")
    assert abs(found["correlation"]) < 0.8 and Path("navcam.png").is_file()
    assert "as an image" in command("compare", __file__, "--out", "no.png")


def test_serve_runs_from_the_command_line_with_other_conventions(landmark):
    options = "--grey", "--size", "32x32", "--convention", "yaw=clockwise", "--port", 0, "--json"
    serve = child.immersive("serve", landmark, *site.OPTIONS, *options)
    with subprocess.Popen(serve, stdout=subprocess.PIPE) as server:
        try:
            with Client(json.loads(server.stdout.readline())["port"]) as client:
                image = pixels(client.ask(11, f(-30, 14, 2, 90, 0, 0)))
                assert image.shape == (32, 32, 1) and image[14, 16] > 0 == image[14, 0]
                client.ask(27)
            assert server.wait(child.PATIENCE_S) == 0
        finally:
            server.kill()


def test_the_example_lander_steers_clear_of_a_slope_and_lands_softly(tmp_path):
    """It starts over a bank of 17°. Level ground begins 6 m to the west."""
    bank = write_polar(
        tmp_path / "bank.tif", lambda x, y: 0.3 * np.maximum(x + 6, 0), 256, 2.0, crs=site.CRS
    )
    fly = runpy.run_path(child.ROOT / "examples" / "descent.py")["fly"]
    with Simulator(bank, detail=False, surface="lambert:0.2") as simulator:
        (east_m, _, up_m), velocity_m_s = fly(simulator, 60.0, "low")
    assert -25 < east_m < -9 and up_m == pytest.approx(2 - 1.8, abs=0.4)
    assert np.linalg.norm(velocity_m_s) < 1.2
