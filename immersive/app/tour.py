"""A few views of a site, for a machine with no display."""

import dataclasses
import logging
from collections.abc import Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from msgspec.structs import replace

from immersive.app.cockpit.excavation import Excavation
from immersive.app.report import RunReport, report_of
from immersive.geometry.vectors import cross, length, unit, vec3
from immersive.geometry.view import View, centred_tangents
from immersive.render.frame import Frame
from immersive.render.quality import Quality
from immersive.render.renderer import Renderer
from immersive.render.still import draw_still
from immersive.scene.state import State
from immersive.scene.world import World
from immersive.simulation.rig import body_from_window, window_head

if TYPE_CHECKING:
    from immersive.app.launch import RunOptions

_CLIMB_M = 600.0
_log = logging.getLogger(__name__)


def write_tour(world: World, state: State, quality: Quality, options: "RunOptions") -> RunReport:
    if options.dig.starts:
        return _write_dig(world, state, quality, options)
    rig, up = state.rig, unit(state.rig.up)
    sun_body = world.lighting(state).sun.toward_body
    sunward = cross(cross(up, sun_body), up)
    down_sun = vec3(-unit(sunward)) if length(sunward) > 1e-6 else rig.forward_body
    stops = {
        "1-arrival": rig,
        "2-stereo": rig,
        "3-down-sun": replace(rig, forward_body=down_sun),
        "4-from-above": replace(
            rig,
            floor_body_m=vec3(rig.floor_body_m + _CLIMB_M * up),
            pitch_deg=min(rig.pitch_deg, -14.0),
        ),
    }
    files, drawn = [], 0
    with closing(Renderer(world, quality)) as renderer:
        for name, stop in stops.items():
            width, height = options.size_px
            size_px = (-(-width // 2), height) if name == "2-stereo" else (width, height)
            view = View(body_from_window(stop), centred_tangents(options.fov_deg, size_px))
            views = view.stereo() if name == "2-stereo" else (view,)
            path = options.folder.absolute() / f"{name}.png"
            there = world.stage.dressed(replace(state, rig=stop), window_head(stop))
            draw_still(renderer, there, views, size_px).save(path)
            _log.info("Wrote %s", path)
            files.append(str(path))
            drawn += len(views)
    return report_of(world, state, "offscreen", len(files), drawn, tuple(files))


def _write_dig(world: World, state: State, quality: Quality, options: "RunOptions") -> RunReport:
    """There is nobody to steer, so the scripted hand takes one scoop."""

    def draw(state: State, views: Sequence[View], size_px: tuple[int, int], _: object) -> Frame:
        return draw_still(renderer, state, views, size_px)

    spec, files = replace(options.dig, device=None, address=None, emulate=False), []
    with closing(Renderer(world, quality)) as renderer, Excavation(world, state, spec, draw) as dig:
        dig.scoop()
        for name in "1-dig", "2-arm-camera":
            path = options.folder.absolute() / f"{name}.png"
            dig.render(camera=name != "1-dig", size=options.size_px).save(path)
            _log.info("Wrote %s", path)
            files.append(str(path))
    report = report_of(world, state, "offscreen", len(files), len(files), tuple(files))
    return dataclasses.replace(report, dig=dig.summary)
