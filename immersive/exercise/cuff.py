"""The display on a suit's cuff."""

import io
import math
import textwrap
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from immersive.exercise.lookout import Chart
from immersive.exercise.notes import clock_of
from immersive.exercise.referee import role_of
from immersive.exercise.suit import alarms_of, apart_m
from immersive.geometry.body import az_el_deg, level_axes, up_from_lat_lon
from immersive.geometry.triples import Pose, moved, normalised, scaled
from immersive.geometry.vectors import Vec3, vec3
from immersive.planning.cards import fitted, font
from immersive.scene.drawing import CUFF_PX, Card
from immersive.scene.exercise_spec import Objective, is_named
from immersive.scene.state import State
from immersive.scene.traverse import Traverse, ups_of
from immersive.scene.world import World

_ARROW = (0, 1.0), (140, 1.0), (180, 0.4), (220, 1.0)
_MAP_PX, _ROW_PX, _LEFT_PX = 270, 34, 288
_MESSAGE_CHARS, _MESSAGE_LINES, _NOTICE = 22, 11, "#ffcc59"
_INK, _DIM, _ALARM, _GOAL, _ROUTE = "#f0f0f0", "#a9b2bf", "#ff7a45", "#f0e442", "#56b4e9"


class Face(NamedTuple):
    """All that a cuff shows, rounded so that it is drawn again only when that would show."""

    title: str
    rows: tuple[tuple[str, str], ...]
    alarms: tuple[str, ...]
    status: str
    turn_deg: int | None = None
    chart: Chart | None = None
    heading_deg: int = 0
    places: tuple[Vec3, ...] = ()  # The wearer's own, the goal's, and then the others'.
    traverse: Traverse | None = None
    message: str = ""  # It takes the map's place.


def next_objective(world: World, state: State) -> Objective | None:
    exercise, duty = world.scene.exercise, state.duty
    if exercise is None or duty is None or duty.role is None:
        return None
    left = (each for n, each in enumerate(exercise.objectives) if n not in duty.progress.done_s)
    return next((each for each in left if is_named(each.role or duty.role, duty.role)), None)


def face_of(world: World, state: State, head: Pose, chart: Chart | None) -> Face | None:
    duty = state.duty
    if duty is None or duty.role is None or (own := duty.progress.gauges.get(duty.role)) is None:
        return None
    role, progress = role_of(world.scene.exercise, duty.role), duty.progress
    objective, rows = next_objective(world, state), [("Elapsed", clock_of(progress.elapsed_s))]
    if role.side == "surface":
        rows += [
            ("Oxygen", f"{own.oxygen_kg / role.oxygen_kg:.0%}"),
            ("Battery", f"{own.battery_wh / role.battery_wh:.0%}"),
            ("Walk-back", f"{own.walk_back_s // 60:,.0f} min"),
        ]
    if objective is not None and objective.goal_kg:
        rows += [("Bin", f"{progress.delivered_kg:.2f} of {objective.goal_kg:g} kg")]
    status = ["Frozen"] * progress.frozen + ["Muted"] * duty.muted
    status += [f"Delay {progress.round_trip_s:g} s"] * bool(progress.round_trip_s)
    face = Face(
        progress.outcome.capitalize() or (objective.name if objective else "Return"),
        tuple(rows),
        alarms_of(own, role, world.scene.limits.walk_back_s),
        ", ".join((*status, role.name)),
    )
    if not progress.aids:
        return face
    goal = vec3(up_from_lat_lon(*objective.at)) if objective and objective.at else own.home
    axes, eye_m = level_axes(head.origin_m), head.origin_m
    toward_m = moved(scaled(normalised(goal), math.hypot(*eye_m)), eye_m, -1.0)
    bearing_deg, heading_deg = (az_el_deg(way @ axes)[0] for way in (toward_m, head.forward))
    way = (
        ("Range", f"{apart_m(eye_m, goal):,.0f} m"),
        ("Bearing", f"{round(bearing_deg) % 360:03}°"),
    )
    others = (each.body.origin_m for each in state.crew if each.stance != "unseen")
    guided = role.side == "surface"
    return face._replace(
        rows=(*way * guided, *face.rows),
        turn_deg=5 * round((bearing_deg - heading_deg) / 5) if guided else None,
        chart=chart,
        heading_deg=5 * round(heading_deg / 5),
        places=tuple(vec3(np.round(m)) for m in (eye_m, moved(eye_m, toward_m, 1.0), *others)),
        traverse=state.plan.traverse,
    )


def card_of(face: Face) -> Card:
    image = Image.new("RGBA", CUFF_PX, (10, 12, 16, 245))
    pen, (width, height) = ImageDraw.Draw(image), CUFF_PX
    pen.text((12, 24), fitted(face.title, width - 80), _GOAL, font(), "lm")
    if face.turn_deg is not None:
        _arrow(pen, (width - 30, 24), face.turn_deg, 18, _GOAL)
    left = _LEFT_PX if face.chart is not None or face.message else 12
    for index, (label, value) in enumerate(face.rows):
        pen.text((left, 68 + index * _ROW_PX), label, _DIM, font(), "lm")
        pen.text((width - 12, 68 + index * _ROW_PX), value, _INK, font(), "rm")
    pen.text((left, 300), fitted(face.status, width - left - 12), _DIM, font(), "lm")
    if face.message:
        lines = textwrap.wrap(face.message, _MESSAGE_CHARS, max_lines=_MESSAGE_LINES)
        pen.multiline_text((12, 50), "\n".join(fitted(x, _MAP_PX) for x in lines), _NOTICE, font())
    elif face.chart is not None:
        image.paste(_map(face, face.chart), (8, 46))
    if face.alarms:
        pen.rectangle((0, height - 38, width, height), _ALARM)
        text = fitted(", ".join(face.alarms).upper(), width - 24)
        pen.text((width / 2, height - 19), text, "black", font(), "mm")
    return Card(width, height, image.tobytes())


@lru_cache(1)
def _ground(chart: Chart) -> Image.Image:
    return Image.open(io.BytesIO(chart.png), formats=["PNG"]).resize((_MAP_PX, _MAP_PX))


def _map(face: Face, chart: Chart) -> Image.Image:
    def pixels(points: object) -> list[tuple[float, float]]:
        shares = chart.east_north_m(np.reshape(points, (-1, 3))) / chart.half_m * (1, -1)  # type: ignore[call-overload]
        return list(map(tuple, ((1 + shares.clip(-1, 1)) * _MAP_PX / 2).tolist()))

    pen = ImageDraw.Draw(image := _ground(chart).copy())
    if (traverse := face.traverse) is not None:
        pen.line(pixels(ups_of(traverse.pins[:: len(traverse.pins) // 200 + 1])), _ROUTE, 2)
        for x, y in pixels(ups_of(traverse.landmarks[-50:])):
            pen.rectangle((x - 2, y - 2, x + 2, y + 2), "white", "black")
    own, goal, *others = pixels(face.places)
    pen.circle(goal, 7, None, _GOAL, 3)
    for other in others:
        pen.circle(other, 5, "#009e73", "white")
    _arrow(pen, own, face.heading_deg, 11, "white")
    pen.text((_MAP_PX - 6, 4), "N↑", "white", font(), "ra", stroke_width=2, stroke_fill="black")
    across = f"{2 * chart.half_m:,.0f} m across"
    pen.text((6, _MAP_PX - 4), across, "white", font(), "ld", stroke_width=2, stroke_fill="black")
    return image


def _arrow(
    pen: ImageDraw.ImageDraw, at: tuple[float, float], turn_deg: float, size: float, color: str
) -> None:
    corners = [(math.radians(turn_deg + deg), share * size) for deg, share in _ARROW]
    points = [(at[0] + r * math.sin(rad), at[1] - r * math.cos(rad)) for rad, r in corners]
    pen.polygon(points, color, "black")
