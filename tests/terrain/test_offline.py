"""Files beside a raster, or in its place, that would have GDAL fetch from a server."""

import select
import socket

import numpy as np
import pytest
import rasterio

from immersive.errors import ImmersiveError
from immersive.scene.export_files import write_geotiff
from immersive.sensors.real_images import read_image
from immersive.terrain import dem_file
from immersive.terrain.dem_raster import Raster
from immersive.terrain.dem_spec import DemSpec

MOSAIC = """<VRTDataset rasterXSize="8" rasterYSize="8"><VRTRasterBand dataType="Byte" band="1">
<SimpleSource><SourceFilename>{}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"""
NOTES = """<PAMDataset><Metadata domain="OVERVIEWS">
<MDI key="OVERVIEW_FILE">{}</MDI></Metadata></PAMDataset>"""


@pytest.fixture
def address(monkeypatch):
    """That of a server which nobody may call."""
    monkeypatch.setenv("GDAL_HTTP_TIMEOUT", "1")
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}/a.tif"
        assert not select.select([server], [], [], 0)[0]


@pytest.mark.parametrize(
    ("suffix", "text", "said"),
    [(".ovr", MOSAIC, "not a TIFF"), (".msk", MOSAIC, "not a TIFF"), (".aux.xml", NOTES, "from h")],
    ids=["overviews", "mask", "notes"],
)
def test_a_sidecar_that_names_a_server_is_refused(tmp_path, address, suffix, text, said):
    path = tmp_path / "dem.tif"
    write_geotiff(path, 50 * np.eye(8), "+proj=stere +lat_0=-90 +R=1737400", (0, 0), 5)
    path.with_name(path.name + suffix).write_text(text.format(address))
    with pytest.raises(ImmersiveError, match=said):
        Raster(DemSpec(str(path)))


def test_a_real_image_cannot_be_a_mosaic(tmp_path, address):
    (path := tmp_path / "real.png").write_text(MOSAIC.format(address))
    with pytest.raises(ImmersiveError, match="as an image"):
        read_image(path)


@pytest.mark.filterwarnings("ignore:Dataset has no geotransform")
def test_gdal_itself_cannot_dial(address, monkeypatch):
    for name in "no_proxy", "NO_PROXY":
        monkeypatch.delenv(name, raising=False)
    with dem_file.gdal(), pytest.raises(rasterio.RasterioIOError) as failure:
        rasterio.io.DatasetReader(MOSAIC.format(address)).read()
    assert "Unsupported proxy" in str(failure.value.__cause__)
