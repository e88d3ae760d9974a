"""A plan's route, pins, towers and measurement, as lines and labels in the scene."""

import numpy as np

from immersive.geometry.body import up_from_lat_lon
from immersive.geometry.vectors import Array, Vec3, unit, vec3
from immersive.planning.cards import label_atlas
from immersive.planning.survey import tower_name
from immersive.scene.drawing import MAX_LABELS, MAX_LINE_POINTS, Sketch
from immersive.scene.plan import Plan
from immersive.scene.traverse import Pin, ups_of
from immersive.sky.time import format_span
from immersive.terrain.surface import Surface

PIN_M = 1.5
# Okabe and Ito's sky blue, yellow, bluish green, orange and reddish purple, lightened for text.
_ROUTE, _STOP = (0.34, 0.71, 0.98, 1.0), (0.94, 0.89, 0.26, 1.0)
_TOWER, _SELECTED, _MEASURE = (0.2, 0.85, 0.65, 1.0), (1.0, 0.55, 0.1, 1.0), (0.95, 0.6, 0.8, 1.0)
_PLAIN = 0.9, 0.9, 0.9, 1.0
_ROUTE_POINTS, _MOST_MARKS, _LIFT_M, _STEP_M = 3000, 600, 0.08, 0.5
_Color = tuple[float, float, float, float]


class _Pen:
    def __init__(self) -> None:
        self.rows: list[Array] = []
        self.labels: list[tuple[Vec3, str, _Color]] = []

    def line(self, points_m: Array, half_px: float, color: _Color) -> None:
        self.rows.append(
            np.column_stack((points_m, np.tile((half_px, *color), (len(points_m), 1))))
        )
        self.rows[-1][-1, 3] = 0.0

    def post(self, foot_m: Array, height_m: float, text: str, color: _Color) -> None:
        top_m = foot_m + height_m * unit(foot_m)
        self.line(np.array((foot_m, top_m, top_m)), 1.0, color)
        self.rows[-1][1, 3] = 4.5 if text else 3.0
        if text:
            self.labels.append((vec3(top_m), text, color))


def sketch_of(plan: Plan, surface: Surface) -> Sketch | None:
    """`surface` is the one that is drawn."""
    pen, pins, radius_m = _Pen(), plan.traverse.pins, surface.body.radius_m

    def ground_m(ups: Array, spacing_m: float = 0.0) -> Array:
        return ups * (radius_m + surface.heights_m(ups, spacing_m))[:, None]

    ends_m = np.array(plan.ends_body_m)
    for end_m in ends_m:
        pen.post(end_m, 0.0, "", _MEASURE)
    if len(ends_m) == 2:
        pen.line(ends_m, 1.2, _MEASURE)
        text = f"{np.linalg.norm(ends_m[1] - ends_m[0]):,.2f} m"
        pen.labels.append((vec3(ends_m.mean(axis=0)), text, _MEASURE))
    if plan.spot is not None:
        pen.post(ground_m(up_from_lat_lon(*plan.spot)[None])[0], 2.0, "Skyline", _MEASURE)
    for index, tower in enumerate(plan.towers):
        color = _SELECTED if (plan.tool, plan.selected) == ("tower", index) else _TOWER
        text = f"{tower_name(tower, index + 1)}, {tower.height_m:g} m"
        pen.post(ground_m(up_from_lat_lon(*tower.at)[None])[0], tower.height_m, text, color)
    if len(pins) > 1:
        corners = ups_of(pins)
        along_m = radius_m * np.cumsum([0, *np.linalg.norm(np.diff(corners, axis=0), axis=1)])
        step_m = max(along_m[-1] / _ROUTE_POINTS, _STEP_M)
        at_m = np.union1d(np.arange(0, along_m[-1], step_m), along_m[:: -(-len(pins) // 1500)])
        ups = np.column_stack(
            [np.interp([*at_m, along_m[-1]], along_m, each) for each in corners.T]
        )
        ups /= np.linalg.norm(ups, axis=1, keepdims=True)
        pen.line(ground_m(ups, step_m / 4) + _LIFT_M * ups, 1.3, _ROUTE)
    marks: list[tuple[Pin, str, _Color]] = []
    for index, pin in enumerate(pins):
        returns = (pin.lat_deg, pin.lon_deg) == (pins[0].lat_deg, pins[0].lon_deg)
        end = {len(pins) - 1: "" if returns else "End", 0: "Start"}.get(index, "")
        text = ", ".join(
            filter(None, (pin.name or end, format_span(pin.dwell_s) if pin.dwell_s else ""))
        )
        if (plan.tool, plan.selected) == ("route", index):
            marks.insert(0, (pin, text or f"Pin {index + 1}", _SELECTED))
        elif text or plan.tool == "route":
            marks.append((pin, text, _STOP if text else _ROUTE))
    marks += [(pin, pin.name, _PLAIN) for pin in plan.traverse.landmarks]
    if marks := sorted(marks, key=lambda mark: not mark[1])[:_MOST_MARKS]:
        feet_m = ground_m(ups_of(tuple(pin for pin, *_ in marks)))
        for foot_m, (_, text, color) in zip(feet_m, marks, strict=True):
            pen.post(foot_m, PIN_M, text, color)
    if not pen.rows:
        return None
    rows, labels = np.concatenate(pen.rows)[:MAX_LINE_POINTS], pen.labels[:MAX_LABELS]
    origin_m = vec3(rows[0, :3])
    rows[:, :3] -= origin_m
    atlas, widths_px = label_atlas([label[1:] for label in labels]) if labels else (None, [])
    places = tuple(zip((label[0] for label in labels), widths_px, strict=True))
    return Sketch(origin_m, rows.astype(np.float32).tobytes(), places, atlas)
