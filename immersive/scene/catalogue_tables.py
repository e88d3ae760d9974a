"""The text of a catalogue, in any of its formats, as tables of cells."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from immersive.scene.catalogue_fields import UNITS, CatalogueError, is_header, name_and_unit
from immersive.scene.catalogue_numbers import NumberError, number, tidy
from immersive.scene.catalogue_spec import FORMAT_KEY, MAX_ROWS, CatalogueSpec, Kind

_MAX_COLUMNS = 200
_TITLE_LINES = 100
_COMMENTS = ("#", "//")
# What copying from terminals, chats and joined files leaves behind.
_LITTER = re.compile(r"[\0\x1a\ufeff]|\x1b\[[0-9;]*[mK]|^```\w*$", re.MULTILINE)
_PANGU_USUAL = {"horizontal_scale": 1, "offset": 0}
_GEOGRAPHIC = re.compile(r"CRS84|4326|30100|104903|longlat", re.IGNORECASE)


@dataclass
class Table:
    """`places` number the rows for messages, as lines or as records: `unit` says which."""

    headers: list[str]
    unit: str = "line"
    kind: Kind | None = None
    rows: list[list[Any]] = field(default_factory=list)
    places: list[int] = field(default_factory=list)
    is_pangu: bool = False

    def add(self, place: int, row: list[Any]) -> None:
        if len(self.rows) == MAX_ROWS:
            raise CatalogueError(
                f"has more than the limit of {MAX_ROWS:,} rows. Cut it to a region."
            )
        self.rows.append(row)
        self.places.append(place)

    def column(self, index: int) -> list[Any]:
        return [row[index] if index < len(row) else None for row in self.rows]


def kind_named(text: str) -> Kind | None:
    """Return what a name such as "site1_boulders.csv" says that it holds."""
    # Not the singular alone: "shackleton_crater.csv" may well list rocks.
    rocks, craters = (
        bool(re.search(rf"(?i)({word})(s|[-_ ]?(list|cat|d(ata)?b))", text))
        for word in ("rock|boulder|block", "crater")
    )
    return None if rocks == craters else "craters" if craters else "rocks"


def read_tables(text: str, spec: CatalogueSpec) -> list[Table]:
    if text[:4000].rstrip("\0").count("\0") > 2:
        raise CatalogueError("is not text. Save it as CSV or GeoJSON.")
    text = _LITTER.sub("", text)
    start = text[:4000].lstrip()
    if not start:
        raise CatalogueError("is empty.")
    if start.startswith("<"):
        raise CatalogueError(
            "is a web page or XML, not CSV or JSON. Check the address, and whether it wants a "
            "sign-in, in a browser."
        )
    if found := re.search(r"(?im)^\s*identifier\s+PANGU\b(.*)", start):
        return [_pangu(text, found[1])]
    if re.match(r"(?:\s*//.*\n)*\s*(\{|\[\s*[\[{\]/])", start):
        return _json(text, spec)
    return [_delimited(text, spec)]


def _pangu(text: str, title: str) -> Table:
    kind = kind_named(title)
    if kind is None:
        raise CatalogueError(
            f"is PANGU's {title.strip(': ')[:40]!r}, not a crater or boulder list."
        )
    table = Table(["x", "y", "diameter", "age"][: 3 + (kind == "craters")], "line", kind)
    table.is_pangu = True
    for line, row in enumerate(text.split("\n"), 1):
        cells = row.partition("//")[0].partition("#")[0].split()
        if not cells:
            continue
        usual = _PANGU_USUAL.get(cells[0].lower())
        if not re.fullmatch(r"[A-Za-z_]{2,}", cells[0]):
            table.add(line, cells)
        elif usual is not None and not all(_equals(cell, usual) for cell in cells[1:]):
            # No description of the format says how these apply to positions and diameters.
            raise CatalogueError(
                f"has {' '.join(cells)[:60]!r} on line {line}. Only a scale of 1 and an offset "
                "of 0 are read: convert the rows to metres, and set the place with `origin`."
            )
    return table


def _equals(cell: str, value: float) -> bool:
    try:
        return number(cell, ".") == value
    except NumberError:
        return False


def split_rows(lines: Iterator[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = 1
    for cells in reader:
        yield line, cells
        line = reader.line_num + 1


def _delimited(text: str, spec: CatalogueSpec) -> Table:
    try:
        skipped, delimiter = _find_header(text, spec)
        rows = split_rows(islice(io.StringIO(text), skipped, None), delimiter)
        table = Table(_uncommented(next(rows)[1], delimiter))
        names = [name_and_unit(header) for header in table.headers]
        for line, cells in rows:
            first = next((cell for cell in cells if cell.strip()), None)
            if first is None or _is_comment(first, cells, len(names)):
                continue
            if name_and_unit(cells[0]) == names[0] and is_header(cells, spec.fields):
                if [name_and_unit(cell) for cell in cells] != names:
                    raise CatalogueError(
                        f"starts another table on line {line + skipped}. Give each its own file."
                    )
            elif any(cell.strip() for cell in cells[len(names) :]):
                raise CatalogueError(
                    f"has {len(cells)} values on line {line + skipped}, under {len(names)} names. "
                    f"Put quotes round values that hold {delimiter!r}."
                )
            elif not table.rows and _is_units_row(cells):
                _add_units(table, cells, line + skipped)
            elif any(_has_swallowed_a_row(cell, delimiter, len(names)) for cell in cells):
                raise CatalogueError(f"has a quote on line {line + skipped} that is never closed.")
            else:
                table.add(line + skipped, cells)
    except csv.Error as error:
        raise CatalogueError(
            f"is not CSV ({error}). Look for a quote that is never closed."
        ) from None
    return table


def _is_comment(first: str, cells: list[str], width: int) -> bool:
    # "#12" in a full row is a name, and "#REF!" a value that went wrong.
    text = first.lstrip()
    return text.startswith(_COMMENTS) and (len(cells) < width or not re.match(r"#\w", text))


def _is_units_row(cells: list[str]) -> bool:
    words = [tidy(cell).strip("()[]").casefold() for cell in cells]
    return any(word in UNITS for word in words) and not re.search(r"\d", "".join(words))


def _add_units(table: Table, cells: list[str], line: int) -> None:
    for n, (header, cell) in enumerate(zip(table.headers, cells, strict=False)):
        unit, own = name_and_unit(f"x {cell}")[1], name_and_unit(header)[1]
        if unit and own and unit != own:
            raise CatalogueError(f"has {cell!r} under {header!r} on line {line}. Keep one unit.")
        if unit and not own:
            table.headers[n] = f"{header} ({unit})"


def _has_swallowed_a_row(cell: str, delimiter: str, width: int) -> bool:
    return "\n" in cell and any(
        row.count(delimiter) >= width - 1 and len(re.findall(r"\d+", row)) >= 3
        for row in cell.split("\n")[1:]
    )


def _uncommented(headers: list[str], delimiter: str) -> list[str]:
    first = headers[0].lstrip("#/ ")
    return headers[1:] if delimiter == " " and not first else [first or headers[0], *headers[1:]]


def _find_header(text: str, spec: CatalogueSpec) -> tuple[int, str]:
    lines = list(islice(io.StringIO(text), _TITLE_LINES))
    for delimiters in (",;\t|", " "):  # A title has spaces too, so they come last.
        for skipped, line in enumerate(lines):
            for delimiter in delimiters:
                following = lines[skipped : skipped + 4] if line.count('"') % 2 else [line]
                cells = next(split_rows(iter(following), delimiter), (0, []))[1]
                if len(cells) <= _MAX_COLUMNS and is_header(cells, spec.fields):
                    return skipped, delimiter
    first = next((line.strip() for line in lines if line.strip()), "")
    raise CatalogueError(
        f"has no header that names a position and a diameter; it starts {first[:80]!r}. Add a "
        'line such as lat,lon,diameter_m, or name its columns: fields = {lat = "...", ...}.'
    )


def _json(text: str, spec: CatalogueSpec) -> list[Table]:
    try:
        try:
            document = json.loads(text)
        except json.JSONDecodeError as error:
            document = forgiven_json(text, error)
    except json.JSONDecodeError as error:
        raise CatalogueError(
            f"is not valid JSON: {error.msg} on line {error.lineno}, "
            f"at {error.doc[error.pos : error.pos + 30]!r}."
        ) from None
    except (RecursionError, ValueError):
        raise CatalogueError("is not JSON that can be read: it nests or counts too far.") from None
    top = document if isinstance(document, dict) else {}
    _check_whole(top, spec)
    lists = dict(_record_lists(document, "", 0))
    if spec.records is not None:
        if spec.records not in lists:
            raise CatalogueError(
                f"has no list {spec.records!r}, which `records` names. It has {list(lists)[:10]}."
            )
        lists = {spec.records: lists[spec.records]}
    tables = {name: _records(items, name, top, spec) for name, items in lists.items()}
    if len(tables) > 1:
        tables = {
            name: table
            for name, table in tables.items()
            if not table.rows
            or is_header((h.rpartition(".")[2] for h in table.headers), spec.fields)
        } or tables
    full = {name: table for name, table in tables.items() if table.rows}
    if len(full) > 1 and not all(table.kind for table in full.values()):
        raise CatalogueError(f'has several lists. Choose one: records = "{next(iter(full))}".')
    if not tables:
        raise CatalogueError(f"holds no list of rocks or craters. It says {text.strip()[:120]!r}.")
    return list(full.values())


def forgiven_json(text: str, error: json.JSONDecodeError) -> Any:
    """Read JSON Lines, and JSON with comments or trailing commas."""
    if error.msg == "Extra data" and text.lstrip().partition("\n")[0].rstrip().endswith("}"):
        return json.loads("[" + re.sub(r"\}[ \t]*(?=\n\s*\{)", "},", text) + "]")
    string = r'("(?:[^"\\\n]|\\.)*+"?)'
    text = re.sub(string + r"|//.*|/\*.*?(?:\*/|$)", lambda m: m[1] or "", text, flags=re.MULTILINE)
    return json.loads(re.sub(string + r"|,(?=\s*[\]}])", lambda m: m[1] or "", text))


def _check_whole(top: dict[str, Any], spec: CatalogueSpec) -> None:
    links = top["links"] if isinstance(top.get("links"), list) else []
    paged = any(isinstance(link, dict) and link.get("rel") == "next" for link in links)
    if paged or top.get("next") or top.get("exceededTransferLimit"):
        raise CatalogueError(
            "is only the first page of an answer. Raise the server's limit in the address, or ask "
            "for a smaller region."
        )
    if top.get("crs") and spec.origin is None and not _GEOGRAPHIC.search(str(top["crs"])):
        raise CatalogueError(
            f"is in the coordinates {str(top['crs'])[:100]}. Save it in longitude and latitude; "
            "for south polar stereographic metres, set origin = [-90, 0]."
        )


def _record_lists(value: Any, name: str, depth: int) -> Iterator[tuple[str, list[Any]]]:
    if isinstance(value, list):
        if not value or any(isinstance(item, dict) for item in value):
            yield name, value
    elif isinstance(value, dict) and depth < 4:
        if value.get("type") == "Feature" or (
            is_header(value, CatalogueSpec("").fields)
            and depth == 0
            and not any(isinstance(item, list) for item in value.values())
        ):
            yield name, [value]
            return
        for key, item in value.items():
            yield from _record_lists(item, f"{name}.{key}" if name else key, depth + 1)


def _records(items: list[Any], name: str, top: dict[str, Any], spec: CatalogueSpec) -> Table:
    table = Table([], "record", kind_named(name))
    columns: dict[str, int] = {}
    for place, item in enumerate(items, 1):
        if item is None or item == {}:
            continue
        if not isinstance(item, dict):
            raise CatalogueError(
                f"has {str(item)[:40]!r} as record {place}. Each must be an object."
            )
        cells = dict(_flattened(_feature(item, place, spec) if "geometry" in item else item, "", 0))
        if FORMAT_KEY in top:
            cells[FORMAT_KEY] = top[FORMAT_KEY]
        row: list[Any] = [None] * len(columns)
        for key, cell in cells.items():
            if columns.setdefault(key, len(columns)) == len(row):
                row.append(None)
            row[columns[key]] = cell
        if len(columns) > _MAX_COLUMNS:
            raise CatalogueError(f"has more than the limit of {_MAX_COLUMNS} fields. Keep fewer.")
        table.add(place, row)
    table.headers = list(columns)
    return table


def _feature(item: dict[str, Any], place: int, spec: CatalogueSpec) -> dict[str, Any]:
    """Return a GeoJSON feature's properties and point. The point wins: it is what editors move."""
    geometry, properties = item["geometry"], item.get("properties")
    properties = properties if isinstance(properties, dict) else {}
    if spec.fields.lat or spec.fields.x or geometry is None:
        return properties
    point = geometry.get("coordinates") if isinstance(geometry, dict) else None
    if not isinstance(point, list) or len(point) < 2 or isinstance(point[0], list):
        raise CatalogueError(
            f"has no Point as the geometry of record {place}. Save the centres as points, or name "
            "the properties that hold them in `fields`."
        )
    position = ("lon", "lat") if spec.origin is None else ("x", "y")
    stale = ("lat", "latitude", "lon", "longitude", "x", "y")
    kept = {key: value for key, value in properties.items() if name_and_unit(key)[0] not in stale}
    return kept | dict(zip(position, point, strict=False))


def _flattened(value: Any, name: str, depth: int) -> Iterator[tuple[str, Any]]:
    items = value.items() if isinstance(value, dict) else enumerate(value[:4])
    for key, item in items:
        if not isinstance(item, dict | list):
            yield f"{name}{key}", item
        elif depth < 3:
            yield from _flattened(item, f"{name}{key}.", depth + 1)
