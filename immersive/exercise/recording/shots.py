"""What a recording holds of the scene and of each frame."""

import msgspec
from msgspec.structs import replace

from immersive.files import user_path
from immersive.geometry.triples import Pose
from immersive.geometry.view import Tangents
from immersive.scene.crew import Person
from immersive.scene.dig_spec import LinkSpec
from immersive.scene.plan import Plan
from immersive.scene.scene import Scene, with_paths
from immersive.scene.soil_spec import SoilSpec
from immersive.scene.state import Editing, State
from immersive.terrain.rock_edits import NO_EDITS

EDITS, DRAFT, CHART, PAGE = "rock edits", "draft", "chart", "page"


class Versioned(msgspec.Struct, frozen=True):
    version: int


class About(Versioned, frozen=True):
    """`began` is the time of day on the Earth, in UTC."""

    release: str
    began: str
    scene: Scene
    detail: bool
    link: LinkSpec


class Shot(msgspec.Struct, frozen=True):
    """One frame as the host saw it. Rock edits, the draft and the soil are kept apart."""

    state: State
    host: Person
    eyes: tuple[tuple[Pose, Tangents], ...]
    size_px: tuple[int, int]


def recorded_scene(scene: Scene) -> Scene:
    """The first keyframe has the soil and the traverse, and no device is opened again."""
    dig = replace(scene.dig, device=None, address=None, emulate=False, log=None)
    soil = replace(scene.soil, file=SoilSpec().file)
    scene = replace(scene, dig=dig, soil=soil, traverse=None)
    return with_paths(scene, lambda name: str(user_path(name).absolute()))


def light(state: State) -> State:
    """Return the state without what is large, and without its history."""
    plan = state.plan
    return replace(
        state,
        rock_edits=NO_EDITS,
        editing=Editing(state.editing.tool, state.editing.mark),
        plan=Plan(
            overlay=plan.overlay,
            tool=plan.tool,
            selected=plan.selected,
            ends_body_m=plan.ends_body_m,
            spot=plan.spot,
        ),
    )
