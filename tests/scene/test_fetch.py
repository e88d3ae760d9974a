"""`immersive fetch` against a loopback server that fails as real ones do."""

import hashlib
import json
import shutil
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import filelock
import numpy as np
import pytest
import spiceypy
import typer
from rasterio import Affine, MemoryFile
from typer.testing import CliRunner

from immersive.app.commands.fetch import fetch
from immersive.errors import ImmersiveError
from immersive.files import data_dir
from immersive.scene import downloads, transfer
from immersive.scene.downloads import downloadable_sites, fetched_site, find_site
from immersive.scene.sites import scene_from

SITE = "Site01_final_adj_5mpp_surf.tif"
LABEL = """PDS_VERSION_ID = PDS3
TARGET_NAME = MOON
RECORD_TYPE = FIXED_LENGTH
RECORD_BYTES = 144
^IMAGE = "{name}.IMG"
OBJECT = IMAGE
  LINES = 36
  LINE_SAMPLES = 72
  SAMPLE_TYPE = LSB_INTEGER
  SAMPLE_BITS = 16
END_OBJECT = IMAGE
OBJECT = IMAGE_MAP_PROJECTION
  MAP_PROJECTION_TYPE = "SIMPLE CYLINDRICAL"
  A_AXIS_RADIUS = 1737.4
  B_AXIS_RADIUS = 1737.4
  C_AXIS_RADIUS = 1737.4
  CENTER_LATITUDE = 0
  CENTER_LONGITUDE = 180
  MAP_SCALE = 151.6168 <KM/PIXEL>
  LINE_PROJECTION_OFFSET = 17.5
  SAMPLE_PROJECTION_OFFSET = 35.5
END_OBJECT = IMAGE_MAP_PROJECTION
END
"""


def geotiff(seed=0, radius_m=1_737_400):
    profile = {
        **{"driver": "GTiff", "width": 100, "height": 100, "count": 1, "dtype": "float32"},
        "crs": f"+proj=stere +lat_0=-90 +R={radius_m}",
        "transform": Affine(5, 0, -11_825, 0, -5, -12_225),
    }
    with MemoryFile() as file:
        with file.open(**profile) as raster:
            raster.write(np.random.default_rng(seed).random((1, 100, 100), np.float32))
        return file.read()


@dataclass
class Archive:
    """Serves `files` by name. Each request takes the next of `faults`, while there are any."""

    files: dict[str, bytes]
    faults: list = field(default_factory=list)
    ranges: str = "kept"
    versions: bool = True
    requests: list = field(default_factory=list)
    closing: threading.Event = field(default_factory=threading.Event)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        archive = self.server.archive
        archive.requests.append((self.path, self.headers["Range"]))
        body = archive.files.get(self.path.rpartition("/")[2])
        fault = archive.faults.pop(0) if archive.faults else None
        if body is None or isinstance(fault, int):
            self.send_error(fault or 404)
            return
        etag, start = f'"{hashlib.sha256(body).hexdigest()}"', 0
        current = self.headers["If-Range"] == etag or archive.ranges == "blind"
        if self.headers["Range"] and archive.ranges != "ignored" and current:
            start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        if archive.versions:
            self.send_header("ETag", etag)
        if fault not in ("unsized", "unsized drop"):
            self.send_header("Content-Length", str(len(body) - start))
        self.end_headers()
        stop = start + 5000 if fault in ("drop", "stall", "unsized drop") else None
        self.wfile.write(body[start:stop])
        if fault == "stall":
            archive.closing.wait()

    def log_message(self, *_):
        pass


@pytest.fixture
def archive(tmp_path, monkeypatch):
    """The shipped list, but with the sizes and hash of small stand-ins, and a mirror of those."""
    image = np.arange(36 * 72, dtype="<i2").tobytes()
    files = {SITE: geotiff(), SITE.replace("01", "04"): geotiff(4)}
    for name in ("ldem_75s_240m", "ldem_4"):
        files |= {f"{name}.img": image, f"{name}.lbl": LABEL.format(name=name.upper()).encode()}
    listing = (downloads.shipped("content") / "downloads.toml").read_text("utf-8")
    for file in (dem.files[0] for dem in find_site("Site01").dems[1:]):
        listing = listing.replace(f"{file.size_bytes:_}", str(len(image)))
        if file.sha256:
            listing = listing.replace(file.sha256, hashlib.sha256(image).hexdigest())
    (tmp_path / "downloads.toml").write_text(listing, "utf-8")
    monkeypatch.setattr(downloads, "shipped", lambda _: tmp_path)
    monkeypatch.setattr(transfer, "RETRY_WAITS_S", (0.0, 0.0))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.archive = Archive(files)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("IMMERSIVE_MIRROR", f"http://127.0.0.1:{server.server_port}/lola/")
        monkeypatch.setenv("IMMERSIVE_DATA", str(tmp_path / "Zoë's data"))
        monkeypatch.setenv("no_proxy", "*")
        yield server.archive
        server.archive.closing.set()
        server.shutdown()


def run(*arguments):
    app = typer.Typer()
    app.command()(fetch)
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def assert_fetched(archive):
    assert fetched_site("connecting-ridge").dems[0].read_bytes() == archive.files[SITE]
    assert not list(data_dir().glob(".*.partial"))


def assert_refused(cause, *arguments):
    with pytest.raises(ImmersiveError, match=cause):
        run("Site01", *arguments)
    assert fetched_site("Site01") is None


def site_ranges(archive):
    return [extent for path, extent in archive.requests if path.endswith(SITE)]


def test_a_site_comes_with_its_surroundings(archive):
    assert fetched_site("connecting-ridge") is None
    result = run("connecting-ridge", "site01", "--json")
    (facts,) = json.loads(result.stdout)["sites"]
    assert [Path(dem).name for dem in facts["dems"]] == [SITE, "ldem_75s_240m.lbl", "ldem_4.lbl"]
    assert [path for path, _ in archive.requests] == [
        f"/lola{urlsplit(url).path}" for url in facts["urls"]
    ]
    assert SITE[:20] in result.stderr
    assert fetched_site("SITE01").at == (-89.4388, 222.857)
    assert_fetched(archive)


def test_a_shape_and_a_kernel_are_checked_and_become_scenes(archive, reference):
    shape, kernel = find_site("eros").dems[0].path, find_site("gateway").dems[1].path
    archive.files[shape.name] = b"DAS/DSK cut off"
    with pytest.raises(ImmersiveError, match="does not open as a shape"):
        run("eros")
    archive.files |= {
        shape.name: (reference / "data/shapes/phobos_lores.bds").read_bytes(),
        kernel.name: (reference / "data/spice/lro_nac/M103595705LE_1.bsp").read_bytes(),
        "ldem_16.img": archive.files["ldem_4.img"],
        "ldem_16.lbl": LABEL.format(name="LDEM_16").encode(),
    }
    run("eros", "gateway")
    assert spiceypy.ktotal("ALL") == 0  # Windows could not have moved a file that is loaded.
    assert scene_from(["eros"]).shape.path == str(shape)
    orbit = scene_from(["gateway"])
    assert (orbit.kernels, orbit.orbiters[0].name) == ((str(kernel),), "-60000")


def test_only_what_is_missing_or_damaged_is_fetched(archive):
    run("Site01")
    archive.requests.clear()
    assert "immersive shackleton-rim" in run("Site01", "Shackleton Rim").stdout
    assert len(archive.requests) == 1
    (data_dir() / SITE).write_bytes(b"damaged")
    run("Site01")
    assert_fetched(archive)


def test_the_list_shows_what_is_here_without_the_network(archive):
    run("Site04")
    archive.requests.clear()
    assert [line.split()[0] for line in run().stdout.splitlines() if " yes" in line] == [
        "shackleton-rim"
    ]
    assert len(json.loads(run("--json").stdout)["sites"]) == len(downloadable_sites())
    assert not archive.requests


def test_every_site_answers_to_its_name_code_and_title():
    for site in downloadable_sites():
        assert find_site(site.name) is find_site(site.code.upper()) is find_site(site.title) is site
    assert find_site("site 1").code == "Site01"
    assert find_site("") is fetched_site("atlantis") is None


@pytest.mark.parametrize(
    ("typed", "meant"), [("conecting-rige", "connecting-ridge"), ("malapert", "malapert-massif")]
)
def test_a_typo_gets_a_suggestion_before_anything_is_fetched(archive, typed, meant):
    assert_refused(f"Did you mean {meant}", typed)
    assert not archive.requests


def test_a_download_goes_on_for_as_long_as_it_gains(archive):
    archive.faults = [503, "drop", "drop", 429, "drop", "drop"]
    run("Site01")
    assert site_ranges(archive)[-1] == "bytes=20000-"
    assert_fetched(archive)


def test_a_stalled_download_times_out_and_goes_on(archive, monkeypatch):
    monkeypatch.setattr(transfer, "TIMEOUT_S", 0.5)
    archive.faults = ["stall"]
    run("Site01")
    assert_fetched(archive)


def test_the_next_run_resumes(archive):
    archive.faults = ["drop", 500, 500]
    assert_refused("500.*again")
    run("Site01")
    assert site_ranges(archive)[-1] == "bytes=5000-"
    assert_fetched(archive)


@pytest.mark.parametrize(
    ("ranges", "versions"), [("kept", True), ("ignored", True), ("blind", True), ("blind", False)]
)
def test_two_releases_are_never_spliced(archive, ranges, versions):
    archive.faults, archive.ranges, archive.versions = ["drop", 500, 500], ranges, versions
    assert_refused("500")
    archive.files[SITE] = geotiff(seed=1)
    run("Site01")
    assert_fetched(archive)


def test_a_refused_range_starts_over(archive):
    archive.faults = ["drop", 416]
    run("Site01")
    assert site_ranges(archive) == [None, "bytes=5000-", None]


@pytest.mark.parametrize(
    ("body", "fault", "cause"),
    [
        (b"\n<!DOCTYPE html><title>Not found</title>", None, "web page"),
        (None, None, "404"),
        (b"", None, "lunar DEM"),
        (geotiff(), "unsized drop", "lunar DEM"),
        (geotiff(radius_m=3_396_190), None, "Mars"),
    ],
    ids=["page", "missing", "empty", "short", "mars"],
)
def test_what_is_not_the_dem_is_refused_and_not_kept(archive, body, fault, cause):
    archive.files[SITE], archive.faults = body, [fault]
    assert_refused(cause)
    assert len(archive.requests) == 1
    assert not list(data_dir().rglob(f"{SITE}*"))
    archive.files[SITE] = geotiff()
    run("Site01")
    assert_fetched(archive)


@pytest.mark.parametrize(("size", "cause"), [(5184, "SHA-256"), (6000, "6,000 bytes, not 5,184")])
def test_a_file_unlike_the_published_one_needs_consent(archive, size, cause):
    archive.files["ldem_75s_240m.img"] = bytes(size)
    assert_refused(f"{cause}.*--no-checksum")
    run("Site01", "--no-checksum")
    assert_fetched(archive)


@pytest.mark.parametrize("fault", [None, "unsized"])
def test_the_size_limit(archive, monkeypatch, fault):
    monkeypatch.setattr(transfer, "MAX_BYTES", 10_000)
    archive.faults = [fault]
    assert_refused("over the limit")


def test_a_full_disk_is_seen_first(archive, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1_000_000))
    assert_refused("has 1 MB.*IMMERSIVE_DATA")


def test_a_data_folder_that_cannot_be_made(archive):
    data_dir().touch()
    assert_refused("Cannot write.*IMMERSIVE_DATA")


def test_two_fetches_do_not_write_at_once(archive):
    with filelock.FileLock(data_dir() / ".fetch.lock"):
        assert_refused("Another")


@pytest.mark.parametrize("mirror", ["127.0.0.1", "file:///data", "http://", "http://127.0.0.1:x"])
def test_a_mirror_must_be_a_web_address(archive, mirror):
    assert_refused("--mirror", "--mirror", mirror)


def test_real_files_pass_the_checks(archive, reference):
    dems = reference / "data/dem"
    archive.files[SITE] = (dems / "site01_connecting_ridge_10m.tif").read_bytes()
    archive.files |= {name: (dems / name).read_bytes() for name in ("ldem_4.img", "ldem_4.lbl")}
    run("Site01", "--no-checksum")
    assert_fetched(archive)


def test_looking_for_a_site_imports_nothing_heavy():
    program = """
import sys
from immersive.app.commands import fetch
fetch.fetched_site("connecting-ridge")
assert not {"rasterio", "numba", "urllib.request", "filelock"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
