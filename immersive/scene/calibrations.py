"""Calibration files of OpenCV and ROS, and CAHV(OR) models, as cameras."""

import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from immersive.errors import ImmersiveError
from immersive.files import read_text
from immersive.scene.camera_spec import CameraSpec
from immersive.scene.toml_files import checked

# A PDS label may have its image attached.
_MAX_BYTES, _LABEL_CHARACTERS = 64 << 20, 1 << 20
# A frame of more pixels than this is not supersampled unless the user asks.
_LARGE_PX = 1 << 22
_NUMBER = r"[-+]?(?:\d++\.?\d*+|\.\d+)(?:[eE][-+]?\d+)?"
_NAMES = {
    "matrix": "cameramatrix k mtx m1 k1 intrinsics intrinsicmatrix",
    "terms": "distortioncoefficients distcoeffs distcoeff d dist d1 distortion",
    "width": "imagewidth width",
    "height": "imageheight height",
    "size": "imagesize resolution cameraresolution",
}
_ROS_MODELS = {"plumb_bob": "opencv", "rational_polynomial": "opencv"}
_ROS_MODELS |= dict.fromkeys(("equidistant", "fisheye"), "equidistant")


class _UnreadableError(Exception):
    """Worded to follow the file's name."""


def read_calibration(path: Path) -> CameraSpec:
    """Return the plain camera behind this lens, with automatic exposure. A pose is left out."""
    text = read_text(path, _MAX_BYTES)[:_LABEL_CHARACTERS]
    try:
        is_cahv = re.search(r"(?im)^[ \t]*+(MODEL_COMPONENT_1|A)\s*=", text)
        with np.errstate(all="ignore"):  # What overflows is refused below.
            (width, height), lens = _cahvor(text) if is_cahv else _opencv(text)
    except _UnreadableError as error:
        raise ImmersiveError(f"{path} {error}") from None
    samples = 1 if width * height > _LARGE_PX else 2
    table = {"width": width, "height": height, "supersampling": samples, "lens": lens}
    try:
        return checked(table | {"exposure": {"auto": True}}, CameraSpec, "camera")
    except ImmersiveError as error:
        raise ImmersiveError(f"{path} cannot be used. {error}") from None


def _opencv(text: str) -> tuple[list[float], dict[str, Any]]:
    table = {re.sub("[^a-z0-9]", "", str(key).lower()): item for key, item in _table(text).items()}
    found = {
        role: next((_numbers(table[name], name) for name in names.split() if name in table), [])
        for role, names in _NAMES.items()
    }
    matrix, terms = found["matrix"], found["terms"]
    if len(matrix) != 9:
        raise _UnreadableError(
            "has no 3 x 3 camera_matrix. A camera is a .toml file, a calibration of OpenCV or ROS, "
            "or a CAHVOR model."
        )
    if matrix[3] or matrix[6:] != [0, 0, 1]:
        raise _UnreadableError(
            "has a camera_matrix that does not end in 0, 0, 1. Is it transposed?"
        )
    size = found["width"] + found["height"] or found["size"]
    if len(size) != 2:
        raise _UnreadableError("does not give the image's size. Add image_width and image_height.")
    named = _word(table.get("distortionmodel") or "plumb_bob")
    if named not in _ROS_MODELS:
        known = ", ".join(_ROS_MODELS)
        raise _UnreadableError(f"has the distortion_model {named[:40]!r}. These are read: {known}.")
    fisheye = _word(table.get("fisheyemodel", "0")) in ("1", "true")
    if any(terms[12:]):
        raise _UnreadableError("has a tilted sensor. Calibrate without CALIB_TILTED_MODEL.")
    return size, {
        "focal_px": (matrix[0], matrix[4]),
        "centre_px": (matrix[2], matrix[5]),
        "skew_px": matrix[1],
        "model": "equidistant" if fisheye else _ROS_MODELS[named],
        "distortion": np.trim_zeros(terms, "b"),
    }


def _table(text: str) -> dict[Any, Any]:
    import yaml

    try:
        if text.lstrip().startswith("<"):
            if "<!ENTITY" in text:
                raise _UnreadableError("declares XML entities, which no calibration needs.")
            root = ElementTree.fromstring(re.sub(r"^\s*<\?xml.*?\?>", "", text))
            return {node.tag: node.findtext("data", node.text or "") for node in root}
        # OpenCV's first line is not YAML. The base loader makes nothing but strings.
        text = re.sub(r"(?m)^[ \t]*+%YAML.*", "", text).expandtabs(3).replace("\xa0", " ")
        table = next(filter(None, yaml.load_all(text, yaml.BaseLoader)), None)
    except (yaml.YAMLError, ElementTree.ParseError, RecursionError) as error:
        cause = " ".join(str(error).replace('in "<unicode string>",', "at").split())[:200]
        raise _UnreadableError(f"is not YAML, JSON or XML: {cause}") from None
    return table if isinstance(table, dict) else {}


def _word(value: Any) -> str:
    """A list is never written out: through YAML's aliases, a few lines can hold billions."""
    return value.strip().lower() if isinstance(value, str) else "a table"


def _numbers(value: Any, name: str, depth: int = 0) -> list[float]:
    if isinstance(value, dict) and depth == 0:
        return _numbers(value.get("data", ""), name, 1)
    if isinstance(value, list) and depth < 3 and len(value) <= 16:
        return [number for item in value for number in _numbers(item, name, depth + 1)]
    words = re.findall(r"[^\s,()]+", value) if isinstance(value, str) else ["a table"]
    if bad := next((word for word in words if not re.fullmatch(_NUMBER, word)), None):
        raise _UnreadableError(f"has {bad[:30]!r} in {name}, where a number belongs.")
    return list(map(float, words))


def _cahvor(text: str) -> tuple[list[float], dict[str, Any]]:
    lines: dict[str, str] = {}
    for key, value in re.findall(r"(?m)^[ \t]*(\w+)[ \t]*=[ \t]*(\([^)]{0,400}\)|[^#\n]*)", text):
        lines.setdefault(key.upper(), value)
    if "CAHVORE" in (lines.get("MODEL", "") + lines.get("MODEL_TYPE", "")).upper():
        raise _UnreadableError("is a CAHVORE model. Only CAHV and CAHVOR are read.")

    def vector(name: str, component: int) -> np.ndarray | None:
        given = lines.get(name) or lines.get(f"MODEL_COMPONENT_{component}")
        if given is not None and len(_numbers(given, name)) != 3:
            raise _UnreadableError(f"does not have three numbers for {name}.")
        return None if given is None else np.array(_numbers(given, name))

    a, h, v, o, r = (vector(name, component) for component, name in enumerate("AHVOR", 2))
    if a is None or h is None or v is None or (o is None) != (r is None) or not a.any():
        raise _UnreadableError("lacks part of its model. It needs A, H and V, and O with any R.")
    if "DIMENSIONS" in lines:
        size = _numbers(lines["DIMENSIONS"], "Dimensions")
    else:
        size = _numbers(f"{lines.get('LINE_SAMPLES', '')} {lines.get('LINES', '')}", "LINES")
    if len(size) != 2:
        raise _UnreadableError("does not give the image's size. Add: Dimensions = WIDTH HEIGHT")
    forward, h, v = (each / np.linalg.norm(a) for each in (a, h, v))
    down = v - (v @ forward) * forward
    down /= np.linalg.norm(down) or 1.0
    axes = np.array((np.cross(down, forward), down, forward))
    (fx, skew, cx), (_, fy, cy) = axes @ h, axes @ v
    if fx <= 0:
        raise _UnreadableError("describes a mirrored image. Check the signs of H and V.")
    lens = {"focal_px": (fx, fy), "centre_px": (cx, cy), "skew_px": skew}
    if o is not None:
        return size, lens | {"model": "cahvor", "distortion": r, "axis": axes @ o}
    # mrcal keeps OpenCV's terms on a line of their own.
    terms = next((value for key, value in lines.items() if "MODEL_OPENCV" in key), "")
    return size, lens | {"distortion": _numbers(terms, "LENSMODEL_OPENCV")}
