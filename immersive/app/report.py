"""How a run ended."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from immersive.geometry.body import az_el_deg, lat_lon_deg, level_axes
from immersive.scene.state import EYE_HEIGHT_M, State

if TYPE_CHECKING:
    from immersive.app.digging import DigSummary
    from immersive.scene.world import World


@dataclass(frozen=True)
class RunReport:
    """Where and when a run ended, and what it drew.

    Attributes:
        height_m: of the eye, above the ground.
        files: the pictures that were written for want of a display.
        display: "xr", "window", "browser", "wall", "none" or "offscreen".
        views: over all frames; a headset draws two a frame, and a wall one for each eye and screen.
        scene_file: the last one that rock edits were written to.
        dig: what the last dig came to.
        outcome: an exercise's: "complete", "out of time" or "unfinished".
        recording, debrief: the files that were written of it.
    """

    site: str
    time: str
    lat_deg: float
    lon_deg: float
    height_m: float
    azimuth_deg: float
    files: tuple[str, ...]
    display: str
    frames: int
    views: int
    scene_file: str | None = None
    dig: "DigSummary | None" = None
    outcome: str | None = None
    recording: str | None = None
    debrief: str | None = None


def report_of(
    world: "World", state: State, display: str, frames: int, views: int, files: tuple[str, ...] = ()
) -> RunReport:
    from immersive.sky.time import format_time

    floor_body_m = state.rig.floor_body_m
    lat_deg, lon_deg = lat_lon_deg(floor_body_m)
    floor_m = world.surface.clearances_m(np.array((floor_body_m,))).item()
    return RunReport(
        site=world.title,
        time=format_time(state.clock.et_s),
        lat_deg=lat_deg,
        lon_deg=lon_deg,
        height_m=floor_m + EYE_HEIGHT_M,
        azimuth_deg=az_el_deg(state.rig.forward_body @ level_axes(state.rig.up))[0],
        files=files,
        display=display,
        frames=frames,
        views=views,
    )
