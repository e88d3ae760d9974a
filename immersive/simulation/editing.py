"""Placing, changing and deleting rocks, with undo."""

import msgspec
from msgspec.structs import replace

from immersive.errors import ImmersiveError
from immersive.geometry.vectors import vec3
from immersive.scene import commands
from immersive.scene.state import Change, Editing, Mark
from immersive.scene.toml_files import checked
from immersive.terrain.rock_edits import PlacedRock, RockEdits
from immersive.terrain.rock_shapes import MAX_RADIUS
from immersive.terrain.rocks import RockField

MAX_UNDO = 200  # The history travels in every State.


def edited(
    field: RockField, edits: RockEdits, editing: Editing, command: commands.EditCommand
) -> tuple[RockEdits, Editing]:
    """Carry out a command, or raise ImmersiveError."""
    if field.surface.detail is None:
        raise ImmersiveError("Bare ground has no rocks to edit. Leave out --bare.")
    match command:
        case commands.SetTool(tool):
            return edits, replace(editing, tool=tool, mark=None if tool == "off" else editing.mark)
        case commands.SelectRock(rock):
            return edits, replace(editing, mark=_mark(field, rock))
        case commands.PutRock(rock, continues):
            rock = checked(msgspec.structs.asdict(rock), PlacedRock, "rock")
            changed = edits.with_rock(rock)
            mark = _mark(field, changed.placed[-1])
            rock_id, undo = changed.placed[-1].id or 0, editing.undo
            if not (continues and undo and undo[-1].rock_id == rock_id):
                undo = (*undo[1 - MAX_UNDO :], _status(edits, rock_id))
            return changed, Editing(editing.tool, mark, undo)
        case commands.RemoveRock(rock_id):
            undo = (*editing.undo[1 - MAX_UNDO :], _status(edits, rock_id))
            return edits.without(rock_id), Editing(editing.tool, None, undo)
    back = isinstance(command, commands.Undo)
    taken, given = (editing.undo, editing.redo) if back else (editing.redo, editing.undo)
    if not taken:
        raise ImmersiveError(f"There is nothing to {'undo' if back else 'redo'}.")
    change = taken[-1]
    taken, given = taken[:-1], (*given, _status(edits, change.rock_id))
    mark = None if editing.tool == "off" else _mark(field, change.placed)
    undo, redo = (taken, given) if back else (given, taken)
    return restored(edits, change), Editing(editing.tool, mark, undo, redo)


def _status(edits: RockEdits, rock_id: int) -> Change:
    placed = next((rock for rock in edits.numbered() if rock.id == rock_id), None)
    return Change(rock_id, placed, rock_id in edits.removed)


def changes_between(was: RockEdits, now: RockEdits) -> tuple[Change, ...]:
    """Return what, when each is `restored`, makes the one into the other."""
    placed = {rock.id or 0 for rock in set(was.numbered()) ^ set(now.numbered())}
    return tuple(_status(now, each) for each in sorted(placed | {*was.removed} ^ {*now.removed}))


def restored(edits: RockEdits, change: Change) -> RockEdits:
    removed = tuple(each for each in edits.removed if each != change.rock_id)
    placed = tuple(rock for rock in edits.numbered() if rock.id != change.rock_id)
    return RockEdits(
        (*removed, change.rock_id) if change.removed else removed,
        placed if change.placed is None else (*placed, change.placed),
    )


def _mark(field: RockField, rock: PlacedRock | None) -> Mark | None:
    if rock is None:
        return None
    (row,) = field.placed(RockEdits(placed=(rock,)))
    return Mark(rock, vec3(row["centre_body_m"]), MAX_RADIUS * rock.diameter_m)
