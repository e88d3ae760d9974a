"""The controls for an exercise, for a crew, and for a replay."""

from typing import TYPE_CHECKING, cast

from slimgui import imgui

from immersive.app.panels.form import GOOD_COLOR, HINT_COLOR, Form, buttons, labelled, row
from immersive.exercise.notes import clock_of
from immersive.scene import commands

if TYPE_CHECKING:
    from immersive.app.training.replayer import Replayer

_DEEDS: dict[str, commands.Command] = {
    "Photograph": commands.Photograph(),
    "Sample": commands.TakeSample(),
    "Marker": commands.DropMarker(),
}
_MOST_OBJECTIVES, _MOST_NOTES = 5, 300


def crew_section(form: Form) -> None:
    state, duty, exercise = form.visit.state, form.visit.state.duty, form.visit.world.scene.exercise
    assert duty is not None
    progress, replays = duty.progress, hasattr(form.visit.company, "tape")
    if replays:
        _replay_rows(form, cast("Replayer", form.visit.company))
    else:
        row("You", duty.name + f", as {duty.role}" * (duty.role not in (None, duty.name)))
        row("With", ", ".join(each.name for each in state.crew) or "nobody")
    if exercise is not None:
        row(
            "Time",
            f"{clock_of(progress.elapsed_s)} {'frozen' * progress.frozen or progress.outcome}",
        )
        first = max(min(len(progress.done_s) - 1, len(exercise.objectives) - _MOST_OBJECTIVES), 0)
        for index, each in list(enumerate(exercise.objectives))[first:][:_MOST_OBJECTIVES]:
            done = index in progress.done_s
            imgui.text_colored(GOOD_COLOR if done else HINT_COLOR, f"[{' x'[done]}] {each.name}")
    if replays:
        return
    if duty.embodied and (pressed := buttons(*_DEEDS)):
        form.send(_DEEDS[pressed])
    if imgui.checkbox("Mute", duty.muted)[0]:
        form.send(commands.SetMuted(not duty.muted))
    imgui.same_line()
    if imgui.checkbox("Lamps##crew", state.helmet_lamps)[0]:
        form.send(commands.SetHelmetLamps(not state.helmet_lamps))
    if duty.role is None:
        _eyes_row(form, [each.name for each in state.crew], duty.follows)


def _eyes_row(form: Form, names: list[str], now: str | None) -> None:
    if imgui.begin_combo(labelled("Eyes"), now or "my own"):
        for index, name in enumerate((None, *names)):
            if imgui.selectable(f"{(name or 'my own').replace('#', ' ')}##{index}")[0]:
                form.send(commands.Follow(name))
        imgui.end_combo()


def _replay_rows(form: Form, replayer: "Replayer") -> None:
    from immersive.app.training.replayer import FREE, people_of

    end_s, rate = float(replayer.tape.times_s[-1]), replayer.rate
    shown = f"{clock_of(replayer.time_s)} of {clock_of(end_s)}"
    slid, time_s = imgui.slider_float(labelled("Replay"), replayer.time_s, 0.0, end_s, shown)
    if slid:
        form.send(commands.Seek(time_s))
    labelled(f"x{rate:g}")
    if pressed := buttons("Play " if replayer.paused else "Pause", "x1", "x4", "x16", "Back"):
        rate = float(pressed[1:]) if pressed[0] == "x" else -rate if pressed == "Back" else rate
        form.send(commands.SetPlayback(rate, pressed == "Pause"))
    if imgui.begin_combo(labelled("Jump"), "to an event or a bookmark"):
        for index, (at_s, note) in enumerate(replayer.notes[:_MOST_NOTES]):
            if imgui.selectable(f"{clock_of(at_s)} {note.text.replace('#', ' ')[:60]}##{index}")[0]:
                form.send(commands.Seek(max(float(at_s), 0.0)))
        imgui.end_combo()
    names = [each.name for each in people_of(replayer.shot)]
    _eyes_row(form, names, None if replayer.view == FREE else replayer.view)
