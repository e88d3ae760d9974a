"""Writing a traverse, so that it reads back the same."""

import csv
import io
import json
import os
from collections.abc import Iterator
from xml.etree import ElementTree

from immersive.errors import ImmersiveError
from immersive.files import atomic_write, user_path
from immersive.scene.traverse import Pin, Traverse
from immersive.scene.traverse_files.records import Record, about, cell_of, record_of
from immersive.scene.traverse_files.table import ABOUT

SUFFIXES = (".json", ".geojson", ".csv", ".kml")
_COLUMNS = ("name", "lat", "lon", "dwell_s", "speed_m_s")


def write_traverse(traverse: Traverse, path: str | os.PathLike[str]) -> None:
    path = user_path(path)
    writers = dict(zip(SUFFIXES, (_json, _geojson, _csv, _kml), strict=True))
    if path.suffix.lower() not in writers:
        raise ImmersiveError(f"Cannot write {path}: end the name in {', '.join(SUFFIXES)}.")
    if not traverse.pins and not traverse.landmarks:
        raise ImmersiveError(f"Cannot write {path}: the traverse has no pins.")
    try:
        text = writers[path.suffix.lower()](traverse)
    except (TypeError, ValueError) as error:
        raise ImmersiveError(f"Cannot write {path}: an `extra` is not JSON ({error}).") from error
    with atomic_write(path) as partial:
        partial.write_bytes(text.encode())


def _listed(top: Record, **lists: list[Record]) -> str:
    """One record to a line, which suits editors and diffs."""
    parts = [json.dumps(top)[:-1]]
    for name, records in lists.items():
        parts.append(f'"{name}": [\n' + ",\n".join(map(json.dumps, records)) + "\n]")
    return ",\n".join(parts) + "}\n"


def _json(traverse: Traverse) -> str:
    pins, landmarks = (list(map(record_of, each)) for each in (traverse.pins, traverse.landmarks))
    return _listed(about(traverse), pins=pins, landmarks=landmarks)


def _place(pin: Pin) -> list[float]:
    return [pin.lon_deg, pin.lat_deg, *([] if pin.height_m is None else [pin.height_m])]


def _points(traverse: Traverse) -> Iterator[tuple[Pin, Record]]:
    """Yield the pins that the line does not say all about, and the landmarks."""
    roles: list[Record] = [{"pin": index} for index in range(len(traverse.pins))]
    roles += [{"landmark": True}] * len(traverse.landmarks)
    for pin, role in zip((*traverse.pins, *traverse.landmarks), roles, strict=True):
        record = {k: v for k, v in record_of(pin).items() if k not in ("lat", "lon", "height_m")}
        if record or "landmark" in role or len(traverse.pins) == 1:
            yield pin, record | role


def _geojson(traverse: Traverse) -> str:
    shapes = [("Point", _place(pin), record) for pin, record in _points(traverse)]
    line = [("LineString", list(map(_place, traverse.pins)), about(traverse))]
    features = [
        {"type": "Feature", "properties": record, "geometry": {"type": kind, "coordinates": places}}
        for kind, places, record in (*line * (len(traverse.pins) > 1), *shapes)
    ]
    top = about(traverse) if len(traverse.pins) < 2 else {}
    return _listed({"type": "FeatureCollection", **top}, features=features)


def _csv(traverse: Traverse) -> str:
    records = [record_of(pin) for pin in traverse.pins]
    records += [record_of(pin) | {"landmark": True} for pin in traverse.landmarks]
    keys = list(dict.fromkeys((*_COLUMNS, *(key for record in records for key in record))))
    text = io.StringIO("\ufeff")  # Which tells a spreadsheet that this is UTF-8.
    text.seek(1)
    writer = csv.writer(text)
    writer.writerows(
        (ABOUT, cell_of(key), cell_of(value)) for key, value in about(traverse).items()
    )
    writer.writerow(map(cell_of, keys))
    writer.writerows(
        [cell_of(each[key]) if key in each else "" for key in keys] for each in records
    )
    return text.getvalue()


def _kml(traverse: Traverse) -> str:
    def add(parent: ElementTree.Element, tag: str, text: str | None = None) -> ElementTree.Element:
        child = ElementTree.SubElement(parent, tag)
        child.text = text
        return child

    def describe(parent: ElementTree.Element, record: Record) -> None:
        if (name := record.get("name", " ")).isprintable() and name == name.strip():
            add(parent, "name", record.pop("name"))
        data = add(parent, "ExtendedData")
        for key, value in record.items():
            add(ElementTree.SubElement(data, "Data", name=cell_of(key)), "value", cell_of(value))

    def place(mark: ElementTree.Element, kind: str, pins: tuple[Pin, ...]) -> None:
        shape = add(mark, kind)
        if kind == "LineString":
            add(shape, "tessellate", "1")
        add(shape, "coordinates", " ".join(",".join(map(repr, _place(pin))) for pin in pins))

    root = ElementTree.Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    describe(document := add(root, "Document"), about(traverse))
    if len(traverse.pins) > 1:
        place(add(document, "Placemark"), "LineString", traverse.pins)
    for pin, record in _points(traverse):
        describe(mark := add(document, "Placemark"), record)
        place(mark, "Point", (pin,))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
