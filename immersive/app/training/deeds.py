"""What someone does to the shared world, as the host carries it out."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from immersive.app.training import rules
from immersive.app.training.figures import rig_at
from immersive.app.training.messages import Deed, common_of, with_common
from immersive.app.training.roster import Entry
from immersive.errors import ImmersiveError
from immersive.geometry.body import lat_lon_deg
from immersive.geometry.triples import moved
from immersive.scene import commands
from immersive.scene.crew import Person
from immersive.scene.state import State
from immersive.scene.traverse import Pin
from immersive.scene.world import World
from immersive.simulation.editing import restored
from immersive.terrain.rock_edits import MAX_EDITS, RockEdits
from immersive.terrain.rock_rows import MAX_ID

if TYPE_CHECKING:
    from immersive.app.training.host import Host

_REACH_M, _STONE_M, _AHEAD_M, _MOST_MARKERS = 1.0, (0.03, 0.2), 0.7, 1000


def done(host: "Host", state: State, entry: Entry, deed: Deed) -> State:
    """Return the state after it, or raise ImmersiveError."""
    edits, plan = state.rock_edits, state.plan
    for change in deed.rocks:
        is_its_own = change.placed is None or change.placed.id == change.rock_id
        if not (is_its_own and 1 <= change.rock_id <= MAX_ID):
            raise ImmersiveError(f"That change cannot be of the rock {change.rock_id}.")
        edits = restored(edits, change)
    if deed.rocks:
        if max(len(edits.placed), len(edits.removed)) > MAX_EDITS:
            raise ImmersiveError(f"A scene holds at most {MAX_EDITS:,} edits of each kind.")
        host.world.rocks.placed(edits)
    if deed.pins is not None:
        plan = replace(plan, traverse=replace(plan.traverse, pins=deed.pins), selected=None)
    if deed.towers is not None:
        plan = replace(plan, towers=deed.towers, selected=None)
    state = replace(state, rock_edits=edits, plan=plan)
    return state if deed.command is None else _obeyed(host, state, entry, deed.person, deed.command)


def _obeyed(
    host: "Host", state: State, entry: Entry, person: Person, command: commands.Command
) -> State:
    referee, role = host.referee, entry.place.role
    rules.check(host.exercise, referee.progress, role, command)
    who = role or person.name
    match command:
        case commands.Photograph():
            referee.tell("deed", f"{who} took a photograph", role)
            entry.captions = [*entry.captions[-7:], referee.photographed(who, person)]
            return state
        case commands.TakeSample():
            if person.stance != "stands":
                raise ImmersiveError("Stand on the ground to take a sample.")
            edits, words = _sampled(host.world, state.rock_edits, person)
            referee.tell("deed", f"{who} bagged {words}", role)
            referee.sampled(who, person)
            return replace(state, rock_edits=edits)
        case commands.DropMarker():
            traverse = state.plan.traverse
            if len(traverse.landmarks) >= _MOST_MARKERS:
                raise ImmersiveError(f"There can be at most {_MOST_MARKERS:,} markers.")
            at = lat_lon_deg(moved(person.body.origin_m, person.body.forward, 2 * _AHEAD_M))
            marker = Pin(*at, name=f"{who} {len(traverse.landmarks) + 1}")
            referee.tell("deed", f"{who} set the marker {marker.name}")
            traverse = replace(traverse, landmarks=(*traverse.landmarks, marker))
            return replace(state, plan=replace(state.plan, traverse=traverse))
        case commands.StartDig(spec) if spec is not None:
            # Of a guest's choices, only shipped names mean anything here.
            names = {key: getattr(spec, key) for key in ("tool", "soil")}
            own = host.player.cockpit.spec
            chosen = {key: name for key, name in names.items() if Path(name).stem == name}
            command = commands.StartDig(own if host.exercise else replace(own, **chosen))
        case commands.SetLink(link):
            referee.link = link
    # It is carried out as if the host stood where they do.
    rig = rig_at(state.rig, person.head, person.body.up)
    theirs = host.player.obey(replace(state, rig=rig), command, None)
    return with_common(state, common_of(theirs))


def _sampled(world: World, edits: RockEdits, person: Person) -> tuple[RockEdits, str]:
    if world.surface.detail is None or len(edits.removed) >= MAX_EDITS:
        return edits, "some soil"
    at_m = np.array(moved(person.body.origin_m, person.body.forward, _AHEAD_M))
    rocks = world.rocks.near(at_m, _REACH_M, _STONE_M[0], edits)
    if not len(stones := rocks[rocks["diameter_m"] <= _STONE_M[1]]):
        return edits, "some soil"
    stone = stones[np.linalg.norm(stones["centre_body_m"] - at_m, axis=1).argmin()]
    return edits.without(int(stone["id"])), f"a stone of {100 * stone['diameter_m']:.0f} cm"
