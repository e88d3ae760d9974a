"""Valid files of the formats that the repository keeps no sample of. Most take a count of rows."""

import io
import json
import math
import zipfile
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image

ROOT = Path(__file__).parents[2]
OPENCV_YAML = b"""%YAML:1.0
---
image_width: 640
image_height: 480
camera_matrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 520.5, 0., 319.5, 0., 521.5, 239.5, 0., 0., 1. ]
distortion_model: plumb_bob
distortion_coefficients:
   data: [ -0.1, 0.01, 0.001, 0.002, 0. ]
"""
OPENCV_XML = b"""<?xml version="1.0"?>
<opencv_storage>
<image_width>640</image_width>
<image_height>480</image_height>
<camera_matrix type_id="opencv-matrix">
<data>520.5 0 319.5 0 521.5 239.5 0 0 1</data></camera_matrix>
<distortion_coefficients><data>-0.1 0.01 0 0 0</data></distortion_coefficients>
</opencv_storage>
"""
OPENCV_JSON = b"""{"image_size": [640, 480], "dist": [-0.1, 0.01, 0, 0, 0],
"camera_matrix": [[520.5, 0, 319.5], [0, 521.5, 239.5], [0, 0, 1]]}
"""
CAHVOR = b"""Dimensions = 640 480
C = 0 0 0
A = 0 0 1
H = 520.5 0 319.5
V = 0 521.5 239.5
O = 0.001 0 1
R = 0 -0.1 0.01
"""
PDS_LABEL = b"""PDS_VERSION_ID = PDS3
RECORD_TYPE = FIXED_LENGTH
RECORD_BYTES = 32
FILE_RECORDS = 16
^IMAGE = "heights.img"
OBJECT = IMAGE
  LINES = 16
  LINE_SAMPLES = 16
  SAMPLE_TYPE = LSB_INTEGER
  SAMPLE_BITS = 16
  UNIT = METER
  SCALING_FACTOR = 0.5
  OFFSET = 1737400.
END_OBJECT = IMAGE
OBJECT = IMAGE_MAP_PROJECTION
  MAP_PROJECTION_TYPE = "POLAR STEREOGRAPHIC"
  A_AXIS_RADIUS = 1737.4 <km>
  B_AXIS_RADIUS = 1737.4 <km>
  C_AXIS_RADIUS = 1737.4 <km>
  CENTER_LATITUDE = -90 <deg>
  CENTER_LONGITUDE = 0 <deg>
  MAP_SCALE = 20 <m/pix>
  LINE_PROJECTION_OFFSET = 7.5 <pix>
  SAMPLE_PROJECTION_OFFSET = 7.5 <pix>
END_OBJECT = IMAGE_MAP_PROJECTION
END
"""
MTL = b"""newmtl paint
Kd 0.5 0.25 0.125
Ke 0 0 0
Ns 250
d 1
Pm 0.5
map_Kd -s 1 1 1 paint.png
"""
META_KERNEL = b"""KPL/MK
\\begindata
PATH_VALUES = ( '.' )
PATH_SYMBOLS = ( 'HERE' )
KERNELS_TO_LOAD = ( '$HERE/bod+', 'ies.tpc' )
BODY301_GM = 4.9028D3
EPOCH += @2026-NOV-24
\\begintext
"""


def kept(*patterns: str) -> dict[str, bytes]:
    """Return the repository's own files."""
    return {path.name: path.read_bytes() for each in patterns for path in sorted(ROOT.glob(each))}


def _text(*lines: str) -> bytes:
    return "\n".join((*lines, "")).encode()


def _date(seconds: float) -> str:
    return (datetime(2026, 11, 24, 12) + timedelta(seconds=seconds)).isoformat()


def flight(rows: int) -> bytes:
    starts = (f"start {n}.5 0 500 90 -45 0" for n in range(rows))
    return _text("view craft", *starts, "1 0 0 1 0 0", "pause 2", "quaternion 0 0 90 0 1 0 0")


def trajectory(rows: int) -> bytes:
    lines = (f"{_date(n)}Z,{1000.5 + n},0.25,500.5,90.5,-45.5,0" for n in range(rows))
    return _text("time,x,y,z,azimuth,elevation,roll", *lines)


def trajectory_of_places(rows: int) -> bytes:
    lines = (f"{n / 2},{n / 1e5:.5f},0.0005,50.5,0.5,0.5,0.5,0.5" for n in range(rows))
    return _text("time_s,lat,lon,height,qw,qx,qy,qz", *lines)


def _orbit_km(seconds: float) -> list[str]:
    cosine, sine = math.cos(seconds / 1125), math.sin(seconds / 1125)
    return [f"{x:.4f}" for x in (1837 * cosine, 1837 * sine, 0, -1.633 * sine, 1.633 * cosine, 0)]


def oem(rows: int) -> bytes:
    head = "CCSDS_OEM_VERS = 2.0", "META_START", "CENTER_NAME = MOON", "REF_FRAME = ICRF"
    states = (" ".join((_date(60 * n), *_orbit_km(60 * n))) for n in range(rows))
    return _text(*head, "TIME_SYSTEM = UTC", "META_STOP", *states)


def oem_xml(rows: int) -> bytes:
    def tags(names: str, *values: str) -> str:
        return "".join(f"<{n}>{v}</{n}>" for n, v in zip(names.split(), values, strict=True))

    about = tags("CENTER_NAME REF_FRAME TIME_SYSTEM", "MOON", "ICRF", "TDB")
    names = "EPOCH X Y Z X_DOT Y_DOT Z_DOT"
    states = (tags("stateVector", tags(names, _date(n), *_orbit_km(n))) for n in range(rows))
    return _text('<oem id="CCSDS_OEM_VERS">', tags("metadata", about), *states, "</oem>")


def _places(rows: int) -> list[tuple[float, float, float]]:
    """Return latitudes, longitudes and sizes."""
    return [(round(-85.5 + n / 1e5, 5), 70.25 + n % 7 / 8, 1.5 + n % 5) for n in range(rows)]


def catalogue_csv(rows: int) -> bytes:
    kinds = "rock", "crater"
    lines = (f"{a},{b},{c},{kinds[n % 2]},30.5,0.25" for n, (a, b, c) in enumerate(_places(rows)))
    return _text("lat,lon,diameter_m,type,heading,burial", *lines)


def catalogue_json(rows: int) -> bytes:
    rocks = [{"lat": a, "lon": b, "diameter_m": c} for a, b, c in _places(rows)]
    return json.dumps({"rocks": rocks}, indent=1).encode()


def catalogue_geojson(rows: int) -> bytes:
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": [lon, lat]},
            "properties": {"diameter_m": size, "type": "crater"},
        }
        for lat, lon, size in _places(rows)
    ]
    return json.dumps({"type": "FeatureCollection", "features": features}, indent=1).encode()


def zipped(name: str, data: bytes) -> bytes:
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def mesh(form: str, triangles: int) -> bytes:
    """Return a ring 1.4 across, as obj, ply, text.ply, stl, glb, gltf, or a PDS table, tab."""
    sides = max(round(math.sqrt(triangles / 2)), 4)
    ring = trimesh.creation.torus(0.5, 0.2, sides, sides)
    if form == "tab":
        vertices = (f"{n} {x:.5f} {y:.5f} {z:.5f}" for n, (x, y, z) in enumerate(ring.vertices, 1))
        plates = (f"{n} {a} {b} {c}" for n, (a, b, c) in enumerate(ring.faces + 1, 1))
        return _text(f"{len(ring.vertices)} {len(ring.faces)}", *vertices, *plates)
    if form == "gltf":
        return trimesh.exchange.gltf.export_gltf(ring.scene(), embed_buffers=True)["model.gltf"]
    data = (
        ring.export(None, "ply", encoding="ascii")
        if form == "text.ply"
        else ring.export(None, form)
    )
    return data.encode() if isinstance(data, str) else data


def icq(cells: int) -> bytes:
    v, u = np.mgrid[-1 : 1 : (cells + 1) * 1j, -1 : 1 : (cells + 1) * 1j].reshape(2, -1)
    w = np.ones_like(u)
    faces = (u, v, w), (v, u, -w), (w, u, v), (-w, v, u), (v, w, u), (u, -w, v)
    return _text(str(cells), *(f"{x:.4f} {y:.4f} {z:.4f}" for x, y, z in np.hstack(faces).T))


def warp(form: str, side: int) -> bytes:
    v, u = np.mgrid[0 : 1 : side * 1j, 0 : 1 : side * 1j].reshape(2, -1)
    if form == "pfm":
        return b"PF\n%d %d\n-1.0\n" % (side, side) + np.stack((u, v, u), 1).astype("<f4").tobytes()
    pairs = list(zip(u.round(4), v.round(4), strict=True))
    if form == "data":
        return _text("2", f"{side} {side}", *(f"{a} {b} {a} {b} 1" for a, b in pairs))
    corners = ((n, n + 1, n + side) for n in range(1, side * (side - 1)))
    faces = (f"f {a}/{a} {b}/{b} {c}/{c}" for a, b, c in corners)
    return _text(*(f"v {a} {b} 0\nvt {a} {b}" for a, b in pairs), *faces)


def picture(form: str, side: int = 16) -> bytes:
    pixels, file = (np.indices((side, side)).sum(axis=0) % 256).astype(np.uint8), io.BytesIO()
    if form == "npz":
        array = io.BytesIO()
        np.save(array, pixels)
        return zipped("dn.npy", array.getvalue())
    if form == "fits":
        from astropy.io import fits

        fits.PrimaryHDU(pixels).writeto(file)
    else:
        Image.fromarray(pixels).save(file, form)
    return file.getvalue()
