"""PANGU's flight files."""

import math
import re
from pathlib import Path

import numpy as np

from immersive.errors import ImmersiveError
from immersive.files import read_text
from immersive.geometry.local_frame import LocalFrame
from immersive.geometry.vectors import Array
from immersive.scene.conventions import Conventions
from immersive.scene.trajectory import check_count

MAX_BYTES = 128 << 20
_COUNTS = {"start": 6, "": 6, "quaternion": 7, "pause": 1, "set_time": 1, "update": 0}
_LARGEST = 1e12


def read_flight(
    path: Path, frame: LocalFrame, conventions: Conventions, step_s: float
) -> tuple[Array, Array, list[str]]:
    """Return each frame's seconds from the start and its pose, and the lines that were left out."""
    seconds: list[float] = []
    poses: list[Array] = []
    unknown: list[str] = []
    now_s, last = 0.0, np.zeros(6)
    angles_known = True
    for number, line in enumerate(read_text(path, MAX_BYTES).split("\n"), 1):
        words = line.partition("#")[0].replace("−", "-").split()
        if not words or [word.lower() for word in words] == ["view", "craft"]:
            continue
        command = "" if re.match(r"[-+.\d]", words[0]) else words.pop(0).lower()
        if command not in _COUNTS:
            unknown.append(f"{number} ({command[:20]!r})")
            continue
        where = f"{path}, line {number}"
        values = _numbers(words, _COUNTS[command], where)
        if command in ("pause", "set_time"):
            now_s = values[0] + now_s * (command == "pause")
            continue
        if command == "quaternion":
            if math.hypot(*values[3:]) < 1e-6:
                raise ImmersiveError(f"{where} has a quaternion of zero, which is no attitude.")
            pose = frame.pose_with_axes(values[:3], conventions.axes_from_quaternion(values[3:]))
            angles_known = False
        elif command == "update":
            if not poses:
                continue
            pose = poses[-1]
        else:
            if not command and not angles_known:
                raise ImmersiveError(f"{where} changes angles after a quaternion. Use `start`.")
            last, angles_known = (0.0 if command else last) + np.array(values), True
            pose = frame.pose_with_axes(last[:3], conventions.axes_from_angles(*last[3:]))
        seconds.append(now_s)
        poses.append(pose)
        now_s += step_s
        check_count(len(poses), path)
    if not poses:
        raise ImmersiveError(f"{path} has no pose. A line is: start X Y Z YAW PITCH ROLL")
    return np.array(seconds), np.array(poses), unknown


def _numbers(words: list[str], count: int, where: str) -> list[float]:
    try:
        values = [float(word.rstrip(",")) for word in words]
    except ValueError:
        values = [math.nan]
    if len(values) != count or not all(abs(value) <= _LARGEST for value in values):
        found = " ".join(words)[:80]
        raise ImmersiveError(f"{where} needs {count} numbers, with decimal points, not {found!r}.")
    return values
