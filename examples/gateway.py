"""An orbit of Gateway's kind, as a CCSDS OEM and a picture: python examples/gateway.py [FOLDER]

It is the 9:2 southern halo of the circular three-body problem, laid in the Moon's own frame.
`immersive fetch gateway` brings NASA's reference orbit instead.
"""

import sys
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from immersive import Simulator

MASS_SHARE, LENGTH_KM, TIME_S = 0.012150585, 384_400.0, 375_190.0
FARTHEST = np.array((1.02188135, 0.0, -0.182, 0.0, -0.10295082, 0.0))
PERIOD, STEPS, TURNS = 1.509263, 4000, 3
START = datetime(2027, 1, 8)


def rates(state):
    place, (vx, vy, _) = state[:3], state[3:]
    pull = np.array((place[0] + 2 * vy, place[1] - 2 * vx, 0.0))
    for share, x in (1 - MASS_SHARE, -MASS_SHARE), (MASS_SHARE, 1 - MASS_SHARE):
        away = place - (x, 0, 0)
        pull -= share * away / np.linalg.norm(away) ** 3
    return np.concatenate((state[3:], pull))


def write_oem(path: Path) -> None:
    state, step, turn = FARTHEST, PERIOD / STEPS, []
    for _ in range(STEPS):
        # The three-body x axis points away from the Earth, and the Moon's toward it.
        from_moon = (state - (1 - MASS_SHARE, 0, 0, 0, 0, 0)) * (-1, -1, 1, -1, -1, 1)
        turn.append(from_moon * np.repeat((LENGTH_KM, LENGTH_KM / TIME_S), 3))
        a = rates(state)
        b = rates(state + step / 2 * a)
        c = rates(state + step / 2 * b)
        state = state + step / 6 * (a + 2 * b + 2 * c + rates(state + step * c))
    dates = [
        (START + timedelta(seconds=n * step * TIME_S)).isoformat(timespec="milliseconds")
        for n in range(TURNS * STEPS)
    ]
    lines = ["CCSDS_OEM_VERS = 2.0", f"CREATION_DATE = {dates[0]}", "ORIGINATOR = EXAMPLE"]
    lines += ["META_START", "OBJECT_NAME = GATEWAY", "OBJECT_ID = NONE", "CENTER_NAME = MOON"]
    lines += ["REF_FRAME = MOON_ME", "TIME_SYSTEM = UTC"]
    lines += [f"START_TIME = {dates[0]}", f"STOP_TIME = {dates[-1]}", "META_STOP"]
    for date, row in zip(dates, TURNS * turn, strict=True):
        lines.append(date + "".join(f" {part:.6f}" for part in row))
    path.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    out = Path(sys.argv[1] if sys.argv[1:] else ".")
    out.mkdir(parents=True, exist_ok=True)
    write_oem(out / "gateway.oem")
    with Simulator("lunar-descent") as moon:
        moon.add_orbiter("Gateway", oem=out / "gateway.oem", trail_h=80)
        view = {"eye": (5e7, 3e7, 1.5e7), "target": (0, 0, -2e7), "fov": 90}
        moon.render(time="2027-01-17T20:00", size=(1920, 1080), **view).save(out / "gateway.jpg")
