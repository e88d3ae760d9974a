"""Opening a raster with GDAL: quietly, from local files only, and only if it is whole."""

import functools
import math
import os
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import rasterio
from rasterio.errors import CRSError, RasterioError
from rasterio.windows import Window

from immersive.errors import ImmersiveError

Dataset = Any  # rasterio's DatasetReader, which ships no types.

# GDAL's other drivers include web clients, which a file's contents alone can set going.
_DRIVERS = (
    *("GTiff", "PDS", "PDS4", "ISIS3", "ISIS2", "VICAR", "VRT"),
    *("JP2OpenJPEG", "HFA", "AAIGrid", "PNG", "JPEG"),
)
_LABEL_SUFFIXES = (".lbl", ".xml", ".lblx")
_LABEL = re.compile("PDS_VERSION_ID|ODL_VERSION_ID|IsisCube|pds.nasa.gov/pds4")
_TIFF_HEADS = ("II*\0", "MM\0*", "II+\0", "MM\0+")
_HEAD_BYTES = 1 << 16
_GDAL_CACHE_BYTES = 128 << 20
_MAX_CHECKED_BLOCKS = 30_000
MAX_VRT_DEPTH = 4
_CUT_OFF = "is cut off or damaged, as after a broken download. Download it again."


def gdal() -> Any:
    """Return the context for every GDAL call. It sends GDAL's messages to `logging`."""
    _limit_gdal_cache()
    # A label may name a file that any driver then opens. curl gives up at such a proxy's name.
    return rasterio.Env(CPL_VSIL_CURL_ALLOWED_FILENAME="none", GDAL_HTTP_PROXY="offline://none")


@functools.cache
def _limit_gdal_cache() -> None:
    # The default, a twentieth of the machine's memory, would only repeat our own cache.
    if "GDAL_CACHEMAX" not in os.environ:
        rasterio.env.set_gdal_config("GDAL_CACHEMAX", _GDAL_CACHE_BYTES)


def read_head(path: Path) -> str:
    """Return the start of a file, where its label is if it has one."""
    if path.is_dir():
        raise ImmersiveError(f"{path} is a folder. Name the DEM files in it.")
    if not path.is_file():
        raise ImmersiveError(f"{path} does not exist, or is not a file. Check the name.")
    try:
        with path.open("rb") as file:
            return file.read(_HEAD_BYTES).decode("latin-1")
    except OSError as error:
        raise ImmersiveError(f"Cannot read {path}: {error.strerror or error}.") from error


def open_dataset(path: Path) -> Dataset:
    """Open a DEM, given either its label or its pixels. Call within `gdal()`."""
    head = read_head(path)
    label = _detached_label(path)
    try:
        dataset = _open(path)
    except ImmersiveError:
        if label is None or _not_data(head):
            raise
        try:
            return _open(label)
        except ImmersiveError as error:
            raise ImmersiveError(f"Cannot read {path}: {error}") from error
    if label is not None and dataset.crs is None:  # A JPEG 2000 or TIFF image under a PDS label.
        try:
            labelled = _open(label)
        except ImmersiveError:
            return dataset
        dataset.close()
        return labelled
    return dataset


def open_image(path: Path) -> Dataset:
    """Open a picture that is not a mosaic. Call within `gdal()`."""
    _check_sidecars(path)
    drivers = [name for name in (*_DRIVERS, "BMP", "GIF", "PNM", "WEBP") if name != "VRT"]
    return rasterio.io.DatasetReader(str(path.absolute()), driver=drivers)


def open_overview(dataset: Dataset, index: int) -> Dataset:
    return _reader(Path(dataset.name), overview_level=index)


def check_whole(dataset: Dataset, band: int, path: Path) -> None:
    """Refuse a file whose end is missing now, before a worker meets the gap."""
    try:
        if dataset.driver == "GTiff" and _last_tiff_byte(dataset, band) > _size(dataset):
            raise damaged(path)
        # GDAL's direct path would read the missing end of a raw file as zeros.
        with rasterio.Env(GDAL_ONE_BIG_READ="NO"):
            for row in (0, dataset.height - 1):  # Some formats store the bottom row first.
                dataset.read(band, window=Window(dataset.width - 1, row, 1, 1))
    except RasterioError as error:
        raise damaged(path) from error


def damaged(path: Path) -> ImmersiveError:
    subject = f"The image of {path}" if path.suffix.lower() in _LABEL_SUFFIXES else path
    return ImmersiveError(f"{subject} {_CUT_OFF}")


def _size(dataset: Dataset) -> int:
    """Return the size of the largest file that the dataset's TIFF offsets can refer to."""
    names = [name for name in dataset.files if name.endswith(".ovr")] if dataset.options else []
    return max(Path(name).stat().st_size for name in (dataset.name, *names))


def _last_tiff_byte(dataset: Dataset, band: int) -> int:
    block_rows, block_cols = dataset.block_shapes[band - 1]
    across = math.ceil(dataset.width / block_cols)
    count = across * math.ceil(dataset.height / block_rows)
    last_offset, last_block = 0, ""
    for index in range(count - 1, -1, -math.ceil(count / _MAX_CHECKED_BLOCKS)):
        block = f"{index % across}_{index // across}"
        offset = int(dataset.get_tag_item(f"BLOCK_OFFSET_{block}", "TIFF", band) or 0)
        if offset >= last_offset:
            last_offset, last_block = offset, block
    return last_offset + int(dataset.get_tag_item(f"BLOCK_SIZE_{last_block}", "TIFF", band) or 0)


def _reader(path: Path, **options: int) -> Dataset:
    with warnings.catch_warnings(action="ignore"):  # Missing georeferencing gets our own message.
        return rasterio.io.DatasetReader(str(path.absolute()), driver=list(_DRIVERS), **options)


def _open(path: Path, depth: int = 0) -> Dataset:
    head = read_head(path)
    if (mosaic := mosaic_in(path)) is not None:
        _check_mosaic(path, mosaic, depth)
    _check_sidecars(path)
    try:
        dataset = _reader(path)
    except (RasterioError, CRSError, UnicodeError) as error:
        raise ImmersiveError(f"{path} {_not_data(head) or _unreadable(head, error)}") from error
    if named := dataset.get_tag_item("OVERVIEW_FILE", "OVERVIEWS"):
        dataset.close()
        raise ImmersiveError(
            f"{path} takes its overviews from {named}. Convert it with gdal_translate, or delete "
            "the .aux.xml file beside it."
        )
    return dataset


def _check_sidecars(path: Path) -> None:
    """GDAL opens the overviews and the mask beside a file with any driver, web clients too."""
    for suffix in (".ovr", ".OVR", ".msk", ".MSK"):
        if os.path.isfile(sidecar := path.with_name(path.name + suffix)):  # noqa: PTH113
            if not read_head(sidecar).startswith(_TIFF_HEADS):
                raise ImmersiveError(f"{sidecar} is not a TIFF file. Delete it, or make it again.")
            _check_sidecars(sidecar)


def mosaic_in(path: Path) -> ElementTree.Element | None:
    """Return a VRT's XML, or None for any other file."""
    try:
        return ElementTree.parse(path).getroot() if "<VRTDataset" in read_head(path) else None
    except ElementTree.ParseError as error:
        raise damaged(path) from error


def mosaic_sources(root: ElementTree.Element) -> Iterator[tuple[ElementTree.Element, bool]]:
    """Yield each element that names a file, and whether the name counts from the VRT's folder."""
    for element in root.iter():
        if element.tag.lower().endswith("sourcefilename"):
            yield (
                element,
                any(k.lower() == "relativetovrt" and v == "1" for k, v in element.items()),
            )


def _check_mosaic(path: Path, root: ElementTree.Element, depth: int) -> None:
    """Let a VRT through only if it is a plain mosaic of whole, local files."""
    if depth >= MAX_VRT_DEPTH or any(
        key.lower() == "subclass" for element in root.iter() for key in element.attrib
    ):
        raise ImmersiveError(f"{path} is not a plain mosaic. Convert it with gdal_translate.")
    for element, relative in mosaic_sources(root):
        name = element.text or ""
        source = path.parent / name if relative else Path(name)
        if "://" in name or name.startswith("/vsi") or not os.path.isfile(source):  # noqa: PTH113
            raise ImmersiveError(
                f"{path} refers to {name}, which is not a local file. Download it first."
            )
        with _open(source, depth + 1) as dataset:
            check_whole(dataset, 1, source)


def _detached_label(path: Path) -> Path | None:
    if path.suffix.lower() in _LABEL_SUFFIXES:
        return None
    for stem in (path.stem, path.stem.lower(), path.stem.upper()):
        for suffix in (*_LABEL_SUFFIXES, *map(str.upper, _LABEL_SUFFIXES)):
            label = path.with_name(stem + suffix)
            if label.is_file() and _LABEL.search(read_head(label)):
                return label
    return None


def _not_data(head: str) -> str | None:
    """Say what a download turned out to be, if it is one of the usual disappointments."""
    if not head:
        return "is empty. Download it again."
    if re.search(r"<!doctype html|<html|<head>|<body|<error>", head[:1024], re.IGNORECASE):
        return "is a web page (HTML), not a DEM. Check the address and download it again."
    if head.startswith("version https://git-lfs"):
        return "is a Git LFS pointer, not a DEM. Fetch the data with `git lfs pull`."
    if head.startswith(("PK\x03\x04", "\x1f\x8b\x08")):
        return "is a compressed archive. Unpack it first."
    return None


def _unreadable(head: str, error: Exception) -> str:
    if head.startswith(_TIFF_HEADS):
        return _CUT_OFF
    if _LABEL.search(head):
        return (
            "has a label, but its image is missing, cut off or not a raster. Download it again, "
            f"and keep a detached label beside its image. GDAL says: {error}"
        )
    return (
        "is not a GeoTIFF, PDS3, PDS4 or ISIS raster. If it is a bare PDS image, put its label "
        "(.lbl or .xml) beside it."
    )
