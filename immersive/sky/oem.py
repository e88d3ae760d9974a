"""CCSDS orbit ephemeris messages (502.0-B), in their keyword and their XML forms."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from immersive.errors import ImmersiveError
from immersive.files import read_text
from immersive.geometry.vectors import Array
from immersive.sky.time import parse_time

MAX_BYTES = 64 << 20
_J2000 = datetime(2000, 1, 1, 12)
# Seconds to add to each uniform scale for TDB, which stays within 2 ms of TT.
_TO_TDB_S = {"TDB": 0.0, "TT": 0.0, "TAI": 32.184, "GPS": 51.184}
_FRAMES = dict.fromkeys(("EME2000", "ICRF", "GCRF", "ICRF2", "ICRF3"), "J2000")
_DATE = re.compile(r"(\d{4})-(?:(\d\d)-(\d\d)|(\d{3}))T(\d\d):(\d\d):(\d\d(?:\.\d*)?)Z?", re.I)
_XML_STATE = ("EPOCH", "X", "Y", "Z", "X_DOT", "Y_DOT", "Z_DOT")


@dataclass(frozen=True)
class Segment:
    """`centre` and `frame` are named as in SPICE. States (n, 6) are in km and km/s."""

    centre: str
    frame: str
    et_s: Array
    states_km: Array

    def at(self, et_s: float) -> Array:
        """Return the state by Hermite's cubic, which keeps to the positions and the velocities."""
        n = min(max(int(self.et_s.searchsorted(et_s)), 1), len(self.et_s) - 1)
        span_s = self.et_s[n] - self.et_s[n - 1]
        t, (before, after) = (et_s - self.et_s[n - 1]) / span_s, self.states_km[n - 1 : n + 1]
        parts = np.array(((after[:3] - before[:3]) / span_s, before[3:], after[3:]))
        rises = t * t * (3 - 2 * t), t * (1 - t) ** 2, t * t * (t - 1)
        rates = 6 * t * (1 - t), (1 - t) * (1 - 3 * t), t * (3 * t - 2)
        return np.concatenate((before[:3] + span_s * (rises @ parts), rates @ parts))


def read_oem(path: Path) -> list[Segment]:
    text = read_text(path, MAX_BYTES)
    if "CCSDS_OEM_VERS" not in text[:2048].upper():
        raise ImmersiveError(f"{path} is not a CCSDS OEM: it does not begin with CCSDS_OEM_VERS.")
    parts: list[tuple[dict[str, str], list[list[str]]]] = []
    skipping = False
    for line in (_keyword_form(text) if text.lstrip().startswith("<") else text).split("\n"):
        words = line.replace("−", "-").split()
        first = words[0].upper() if words else "COMMENT"
        if first in ("COVARIANCE_START", "COVARIANCE_STOP"):
            skipping = first.endswith("START")
        elif first == "META_START":
            parts.append(({}, []))
        elif skipping or not parts or first in ("COMMENT", "META_STOP"):
            continue
        elif "=" in line:
            key, _, value = line.partition("=")
            parts[-1][0][key.strip().upper()] = (
                value.strip().upper().encode("ascii", "replace").decode()
            )
        else:
            parts[-1][1].append(words)
    if not parts:
        raise ImmersiveError(f"{path} has no META_START, and so no states.")
    try:
        return [_segment(*part) for part in parts]
    except ValueError as error:
        raise ImmersiveError(f"Cannot read the OEM {path}: {error}") from error


def _keyword_form(xml: str) -> str:
    """Only tags that hold plain text matter, so no entity is ever expanded."""
    lines, state = [], {}
    for tag, value in re.findall(r"<(?:\w{1,20}:)?(\w{1,40})\b[^<>]{0,200}>([^<]*)", xml):
        if tag == "metadata":
            lines.append("META_START")
        elif tag in _XML_STATE:
            state[tag] = value.strip()
            if tag == _XML_STATE[-1]:
                lines.append(" ".join(state.pop(part, "?") for part in _XML_STATE))
        elif tag in ("CENTER_NAME", "REF_FRAME", "TIME_SYSTEM"):
            lines.append(f"{tag} = {value.strip()}")
    return "\n".join(lines)


def _segment(keys: dict[str, str], rows: list[list[str]]) -> Segment:
    if missing := {"CENTER_NAME", "REF_FRAME", "TIME_SYSTEM"} - keys.keys():
        raise ValueError(f"a segment lacks {min(missing)}.")
    if (scale := keys["TIME_SYSTEM"]) != "UTC" and scale not in _TO_TDB_S:
        raise ValueError(f"its TIME_SYSTEM is {scale}. Use UTC, {', '.join(_TO_TDB_S)}.")
    table = np.empty((len(rows), 7))
    for row, words in zip(table, rows, strict=True):
        try:
            row[:] = _et_s(words[0], scale), *map(float, words[1:7])
        except (ValueError, OverflowError, ImmersiveError):
            row[:] = np.nan
        if not np.abs(row).max() < 1e13:
            raise ValueError(f"{' '.join(words)[:60]!r} is not a date and six numbers.")
    if (np.diff(table[:, 0]) < 0).any():
        raise ValueError("its times run backward. Sort them.")
    table = table[np.diff(table[:, 0], prepend=-np.inf) > 0]
    if len(table) < 2:
        raise ValueError("a segment has fewer than two states.")
    frame = _FRAMES.get(keys["REF_FRAME"], keys["REF_FRAME"])
    return Segment(keys["CENTER_NAME"], frame, table[:, 0].copy(), table[:, 1:])


def _et_s(text: str, scale: str) -> float:
    if not (found := _DATE.fullmatch(text)):
        raise ValueError(text)
    year, month, day, of_year, hour, minute = (int(part or 1) for part in found.groups()[:6])
    whole = datetime(year, month, day, hour, minute) + timedelta(of_year - 1)
    if scale == "UTC":
        return parse_time(whole.isoformat()) + float(found[7])
    return (whole - _J2000).total_seconds() + float(found[7]) + _TO_TDB_S[scale]
