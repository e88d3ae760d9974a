"""A wall's presets, its test patterns and the health of its nodes."""

from typing import TYPE_CHECKING

from slimgui import imgui

from immersive.app.panels.form import BAD_COLOR, GOOD_COLOR, HINT_COLOR, NOTICE_COLOR, labelled, row
from immersive.app.requests import Requests

if TYPE_CHECKING:
    from immersive.app.wall.master import Wall
    from immersive.app.wall.standing import Standing

# The worst come first.
_COLORS = {
    "failed": BAD_COLOR,
    "lost": BAD_COLOR,
    "slow": NOTICE_COLOR,
    "absent": HINT_COLOR,
    "loading": HINT_COLOR,
    "locked": GOOD_COLOR,
}


def wall_section(wall: "Wall", asked: Requests, rows: int = 12) -> None:
    from immersive.app.wall.options import NO_PATTERN, PATTERNS

    asked.preset = _choice("Preset", wall.director.preset, *wall.director.presets) or asked.preset
    pattern = _choice("Pattern", wall.pattern or NO_PATTERN, NO_PATTERN, *PATTERNS)
    asked.pattern = pattern or asked.pattern
    imgui.push_text_wrap_pos(0.0)
    for status in wall.heads.statuses:
        row("Head", status)
    standings = sorted(wall.standings, key=lambda each: list(_COLORS).index(each.status))
    locked = sum(each.status == "locked" for each in standings)
    row("Nodes", f"{locked} of {len(standings)} locked, at {wall.cluster.address}")
    said = {""}
    for standing in standings[:rows]:
        _node(standing, asked, restartable=wall.cluster.launcher is not None)
        if standing.note not in said:
            said.add(standing.note)
            imgui.text_disabled(f"  {standing.note}")
    if len(standings) > rows:
        imgui.text_disabled(f"and {len(standings) - rows} more")
    imgui.pop_text_wrap_pos()


def _choice(label: str, now: str, *names: str) -> str | None:
    chosen = None
    if imgui.begin_combo(labelled(label), now):
        for name in names:
            if imgui.selectable(name, name == now)[0]:
                chosen = name
        imgui.end_combo()
    return chosen


def _node(node: "Standing", asked: Requests, restartable: bool) -> None:
    imgui.text_colored(_COLORS[node.status], f"{node.status:7}")
    imgui.same_line()
    if restartable and node.status in ("failed", "lost", "slow"):
        if imgui.small_button(f"Restart##{node.name}"):
            asked.restart = node.name
        imgui.same_line()
    imgui.text(f"{node.name:14}" + (f" {node.draw_ms:6.1f} ms" if node.draws else ""))
