"""Reading a traverse, in whichever format its text turns out to be."""

import csv
import json
import logging
import os
import re
import zipfile
import zlib
from itertools import compress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
from msgspec.structs import replace

from immersive.errors import ImmersiveError
from immersive.files import read_text, user_path
from immersive.scene.catalogue_tables import forgiven_json
from immersive.scene.traverse import MAX_PINS, Traverse
from immersive.scene.traverse_files.records import (
    FORMAT_KEY,
    BadTraverseError,
    Record,
    axis_of,
    role_of,
    value_of,
)
from immersive.scene.traverse_files.shapes import Shapes, at
from immersive.scene.traverse_files.table import read_table

MAX_BYTES = 32 << 20
_GEOGRAPHIC = re.compile(r"CRS84|4326|longlat|GEOG|GCS|\b(30100|49900|104903|104905)\b", re.I)
_PLACE_KEYS = ("position", "location", "coordinates", "coords", "pos")
_SHAPE_KEYS = ("type", "features", "geometry", "geometries", "coordinates", "crs", "bbox")
_log = logging.getLogger(__name__)


def read_traverse(path: str | os.PathLike[str]) -> Traverse:
    path = user_path(path)
    try:
        zipped = path.suffix.lower() == ".kmz" and zipfile.is_zipfile(path)
        text = (_unzipped(path) if zipped else read_text(path, MAX_BYTES)).replace("\ufeff", "")
        if (start := text.lstrip()[:4096]).startswith("<"):
            shapes = _kml(text.lstrip())
        elif re.match(r"(?:\s*//.*\n)*\s*(\{|\[\s*[\[{\]/])", start):
            shapes = _json(text)
        else:
            shapes = read_table(text)
        traverse = shapes.traverse()
        if FORMAT_KEY not in text:
            traverse = _without_gaps(traverse, path)
            keys = {key for pin in traverse.pins if not pin.time for key in pin.extra}
            for key in (key for key in keys if (role_of(key) or "_")[0] == "time"):
                _log.warning(
                    "In %s, %r holds no dates, so it does not set the pace.", path.name, key
                )
        if not traverse.pins and not traverse.landmarks:
            raise BadTraverseError("holds no route: it has no line and no point")
        if max(len(traverse.pins), len(traverse.landmarks)) > MAX_PINS:
            raise BadTraverseError(f"has over the limit of {MAX_PINS:,} pins. Simplify the route")
    except BadTraverseError as error:
        raise ImmersiveError(f"The traverse {path} {error}.") from None
    except csv.Error as error:
        raise ImmersiveError(f"{path} is not CSV ({error}). Look for an open quote.") from None
    except RecursionError:
        raise ImmersiveError(f"The traverse {path} nests too deeply to be read.") from None
    return traverse


def _without_gaps(traverse: Traverse, path: Path) -> Traverse:
    """Some files have 0 for an angle that is missing, which would lead the route far astray."""
    angles_deg = np.abs([(pin.lat_deg, pin.lon_deg) for pin in traverse.pins]).reshape(-1, 2)
    astray = np.zeros(len(angles_deg), bool)
    for own_deg in angles_deg.T:
        others_deg = own_deg[own_deg != 0]
        if len(others_deg) > 0.8 * len(own_deg) and others_deg.min() > 1 + 4 * np.ptp(others_deg):
            astray |= own_deg == 0
    if not astray.any():
        return traverse
    _log.warning(
        "%s has an angle of just 0, far from all the others, in %d of its points (numbers %s). "
        "They are kept as landmarks, and left out of the route.",
        path.name,
        astray.sum(),
        ", ".join(map(str, np.flatnonzero(astray)[:10] + 1)),
    )
    kept, lost = (tuple(compress(traverse.pins, which)) for which in (~astray, astray))
    return replace(traverse, pins=kept, landmarks=traverse.landmarks + lost)


def _unzipped(path: Path) -> str:
    try:
        with zipfile.ZipFile(path) as archive:
            name = next(each for each in archive.namelist() if each.lower().endswith(".kml"))
            with archive.open(name) as file:
                raw = file.read(MAX_BYTES + 1)
    except (StopIteration, OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error):
        raise BadTraverseError("is damaged, or holds no KML") from None
    if len(raw) > MAX_BYTES:
        raise BadTraverseError(f"unpacks to more than the limit of {MAX_BYTES:,} bytes")
    return raw.decode("utf-8-sig", "replace")


def _json(text: str) -> Shapes:
    try:
        try:
            document = json.loads(text, parse_constant=lambda _: None)
        except json.JSONDecodeError as error:
            document = forgiven_json(text, error)
    except ValueError as error:
        raise BadTraverseError(f"is not valid JSON: {error}") from None
    shapes = Shapes()
    _take(document, shapes)
    return shapes


def _take(document: Any, shapes: Shapes) -> None:
    if isinstance(document, list):
        for number, item in enumerate(document, 1):
            with at(f"in record {number}"):
                if not isinstance(item, dict):
                    raise BadTraverseError(
                        f"{str(item)[:40]!r}, which does not say which is the latitude. Write "
                        '{"lat": ..., "lon": ...}, or a GeoJSON LineString'
                    )
                if _is_shape(item):
                    _feature(item, {}, shapes)
                elif item:
                    shapes.add_point(*_flattened(item))
        return
    top = {key.casefold(): value for key, value in document.items()}
    if top.get("crs") and not _GEOGRAPHIC.search(str(top["crs"])):
        raise BadTraverseError(
            f"is in the coordinates {str(top['crs'])[:90]}. Save it in longitude and latitude"
        )
    if _is_shape(document):
        _feature(document, {}, shapes)
        lists = [key for key in document if key.casefold() in (*_SHAPE_KEYS, "properties")]
    elif lists := [key for key, value in document.items() if _holds_pins(key, value)]:
        routes = [key for key in lists if key != "landmarks" and document[key]]
        routes = ["pins"] if FORMAT_KEY in document and "pins" in lists else routes
        if len(routes) > 1:
            raise BadTraverseError(f"has several routes: {', '.join(routes)[:100]}. Keep one")
        for key in routes:
            _take(document[key], shapes)
        marks = document["landmarks"] if "landmarks" in lists else []
        _take([each | {"landmark": True} for each in marks if isinstance(each, dict)], shapes)
        lists = [*routes, "landmarks"]
    shapes.about |= {key: value for key, value in document.items() if key not in lists}


def _is_shape(item: Record) -> bool:
    top = {key.casefold(): value for key, value in item.items()}
    kind = str(top.get("type")).casefold()
    return bool(re.fullmatch("(feature|geometry)(collection)?|(multi)?(point|linestring)", kind))


def _holds_pins(key: str, value: Any) -> bool:
    if isinstance(value, dict):
        return _is_shape(value) or any(_holds_pins(*pair) for pair in value.items())
    if not isinstance(value, list) or not value:
        return key == "pins" and value == []
    first = value[0]
    if isinstance(first, list):
        return len(value) > 1 and len(first) in (2, 3)
    return isinstance(first, dict) and (
        _is_shape(first)
        or any(_holds_pins(*pair) for pair in first.items())
        or any(
            k.casefold() in _PLACE_KEYS or axis_of(k) or (role_of(k) or "_")[0] == "lat"
            for k in first
        )
    )


def _flattened(item: Record) -> tuple[Record, Any]:
    """Return a record with its position's parts among its own, or else GeoJSON's coordinates."""
    if not any((role_of(key) or "_")[0] == "lat" for key in item):
        for key, value in item.items():
            rest = {other: each for other, each in item.items() if other != key}
            if key.casefold() in _PLACE_KEYS and isinstance(value, dict):
                return rest | value, None
            if key.casefold() == "coordinates":
                return rest, value
    return item, None


def _feature(item: Any, record: Record, shapes: Shapes) -> None:
    if not isinstance(item, dict):
        return
    parts = {key.casefold(): value for key, value in item.items()}
    kind, places = str(parts.get("type")).strip().casefold(), parts.get("coordinates")
    if kind == "featurecollection" and isinstance(parts.get("features"), list):
        for number, feature in enumerate(parts["features"], 1):
            with at(f"in feature {number}"):
                _feature(feature, {}, shapes)
    elif kind == "feature" or "geometry" in parts:
        own = parts.get("properties")
        _feature(parts.get("geometry"), own if isinstance(own, dict) else {}, shapes)
    elif kind == "geometrycollection" and isinstance(parts.get("geometries"), list):
        for each in parts["geometries"]:
            _feature(each, record, shapes)
    elif not re.fullmatch("(multi)?(point|linestring|polygon)", kind) or not isinstance(
        places, list
    ):
        raise BadTraverseError(f"a {str(parts.get('type'))[:30]!r} that is no line or point")
    else:
        for each in places if kind.startswith("multi") else [places]:
            if kind.endswith("point"):
                shapes.add_point(record, each)
            elif kind.endswith("linestring") and isinstance(each, list):
                shapes.add_line(each, record)


def _kml(text: str) -> Shapes:
    if re.search(r"<!(DOCTYPE|ENTITY)", text, re.I):
        raise BadTraverseError("declares a document type, which KML has no use for. Take it out")
    try:
        root = ElementTree.fromstring(re.sub(r"\A<\?xml[^>]*>", "", text))
    except ElementTree.ParseError as error:
        raise BadTraverseError(f"is not valid XML: {error}") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    shapes = Shapes()
    if (document := root.find("Document")) is not None:
        shapes.about = _kml_record(document)
    for number, mark in enumerate(root.iter("Placemark"), 1):
        with at(f"in placemark {number}"):
            record = _kml_record(mark)
            for part in mark.iter():
                text = ",".join(map(str.strip, (part.findtext("coordinates") or "").split(",")))
                places = [place.split(",") for place in text.split()]
                if part.tag == "LineString":
                    shapes.add_line(places, record)
                elif part.tag == "Point":
                    shapes.add_point(record, next(iter(places), ""))
                elif part.tag == "Track":
                    places = [(each.text or "").split() for each in part.iter("coord")]
                    shapes.add_line(places, record, [each.text for each in part.iter("when")])
    return shapes


def _kml_record(element: ElementTree.Element) -> Record:
    paths = {"name": "name", "description": "description", "time": "TimeStamp/when"}
    texts = {key: (element.findtext(path) or "").strip() for key, path in paths.items()}
    record: Record = {key: text for key, text in texts.items() if text}
    for data in element.iterfind("ExtendedData//*[@name]"):
        if cell := (data.findtext("value") or data.text or "").strip():
            record[str(value_of(data.get("name", "")))] = value_of(cell)
    return record
