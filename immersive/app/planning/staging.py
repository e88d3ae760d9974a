"""What a picture or a visit begins with: Trick's values, the view from overhead, the drawing."""

import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager

from msgspec.structs import replace

from immersive.errors import ImmersiveError
from immersive.files import user_path
from immersive.geometry.chart import chart_origin
from immersive.geometry.vectors import unit
from immersive.remote.trick.link import Link
from immersive.remote.trick.mapping import Mapping, read_mapping
from immersive.scene.plan import NO_PLAN
from immersive.scene.sites import Source
from immersive.scene.state import State
from immersive.scene.world import World
from immersive.simulation.drafting import overhead
from immersive.simulation.rig import window_head
from immersive.simulation.wake import Wake, trail_of

FIRST_VALUES_S = 3.0
_DUST_S = 2.0
_log = logging.getLogger(__name__)


def mapping_from(given: Source) -> Mapping:
    """It is a file's name, and perhaps @PORT or @HOST:PORT in place of the file's own."""
    found = re.fullmatch(r"(.+)@(?:\[?([^@/\\]+?)\]?:)?(\d{1,5})", os.fspath(given))
    if found is None:
        return read_mapping(user_path(given))
    if not 0 < int(found[3]) < 65536:
        raise ImmersiveError(f"{found[3]} is not a port. Give 1 to 65535.")
    mapping = read_mapping(user_path(found[1]))
    return replace(mapping, host=found[2] or mapping.host, port=int(found[3]))


def open_link(given: Source, world: World, state: State, tell: Callable[[str], None]) -> Link:
    return Link(mapping_from(given), world, state, tell)


def first_values(link: Link, state: State) -> State:
    state = link.placed(state, link.client.wait(FIRST_VALUES_S))
    return replace(state, chart=chart_origin(unit(state.rig.floor_body_m), state.chart))


def opening(world: World, state: State) -> State:
    return overhead(world, state, True) if state.plan.overlay.overhead else state


@contextmanager
def staged(world: World, state: State, trick: Source | None = None) -> Iterator[State]:
    """Yield a still's state, with the World holding its tracks, its dust and its drawing."""
    rig = state.rig
    if trick is not None:
        with closing(open_link(trick, world, state, _log.debug)) as link:
            state = first_values(link, state)
    state = opening(world, state)
    if trick is not None or state.rig is not rig:
        state = world.stage.dressed(state, window_head(state.rig))
    with ExitStack() as held:
        marks = None
        if state.rover is not None and world.surface.detail is not None:
            marks = trail_of(world, state) if world.scene.soil.tracks else None
            held.callback(setattr, world, "loose_soil", world.loose_soil)
            world.loose_soil = dust = Wake(world).dust(state.rover, _DUST_S)
            state = replace(state, loose_version=dust.version if dust else 0)
        held.enter_context(world.driven_until(state.play_s, marks))
        if state.plan != NO_PLAN:
            from immersive.planning.illustrator import Illustrator

            with closing(Illustrator(world)) as illustrator:
                state = replace(state, board=illustrator.follow(state))
        yield state
