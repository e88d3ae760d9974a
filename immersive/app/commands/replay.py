"""`immersive replay`: watch a recording, export it, report on it, or go on from it."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from immersive.app import options
from immersive.app.commands import crew_options, sensor_options
from immersive.app.commands.run import print_report
from immersive.app.parsing import parse_size
from immersive.app.training.replay import Replay
from immersive.errors import ImmersiveError

View = Annotated[
    str | None, typer.Option("--view", metavar="NAME", help="Whose eyes: a name or a role.")
]
_MOMENT = "SECONDS|M:SS|BOOKMARK"


def replay(
    file: Annotated[Path, typer.Argument(metavar="FILE.mcap")],
    out: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Write a debrief (.html) or a video (.mp4). May repeat."),
    ] = None,
    start: Annotated[str | None, typer.Option("--from", metavar=_MOMENT)] = None,
    end: Annotated[str | None, typer.Option("--to", metavar=_MOMENT, help="A video's end.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Go on live, from --from.")] = False,
    events: Annotated[bool, typer.Option("--events", help="Only list what happened.")] = False,
    view: View = None,
    display: Annotated[str, typer.Option(metavar="auto|xr|window|browser|LAYOUT")] = "auto",
    frames: options.Frames = None,
    rate: Annotated[float, typer.Option(metavar="N", help="Play N times as fast.")] = 1.0,
    fps: Annotated[float, typer.Option(metavar="N", help="A video's frames a second.")] = 30.0,
    camera: sensor_options.CameraName = None,
    at: options.At = None,
    height: options.Height = None,
    look: options.Look = None,
    eye: options.Eye = None,
    target: options.Target = None,
    fov: options.Fov = None,
    size: options.Size = None,
    quality: options.Quality = None,
    governor: options.Governor = None,
    console: options.Console = "auto",
    local: options.Local = False,
    preset: options.Preset = None,
    scale: options.Scale = 1.0,
    port: options.Port = None,
    key: options.Key = None,
    name: crew_options.Name = None,
    role: crew_options.Role = None,
    host: crew_options.Hosts = None,
    instructor: crew_options.Instructor = None,
    record: crew_options.Record = None,
    no_record: crew_options.NoRecord = False,
    listen: crew_options.Listen = None,
    crew_port: crew_options.CrewPort = None,
    web_port: crew_options.WebPort = None,
    tls: crew_options.Tls = None,
    stun: crew_options.Stun = None,
    audio: crew_options.Audio = None,
    as_json: options.Json = False,
) -> None:
    """Watch a recording from anywhere, write its debrief or a video, or go on from a moment."""
    given = dict(locals())
    for path in out or ():
        if path.suffix.lower() not in (".html", ".mp4"):
            raise ImmersiveError(f"Cannot write {path}: end the name in .html or .mp4.")
    seen: dict[str, Any] = {
        "camera": camera,
        "quality": quality,
        "size": parse_size(size or "1280x720"),
    }
    seen |= {"fov": 75.0 if fov is None else fov, **options.viewpoint_from(given)}
    with Replay(file, options.Progress()) as tape:
        start_s, end_s = (None if text is None else moment_s(tape, text) for text in (start, end))
        for path in out or ():
            if path.suffix.lower() == ".html":
                tape.report(path)
            else:
                tape.export(
                    path, start=start_s or 0.0, end=end_s, fps=fps, rate=rate, view=view, **seen
                )
        if out or events:
            _print_summary(tape, out or [], as_json)
            return
        run = {key: given[key] for key in ("display", "frames", "console", "local", "preset")}
        run |= {"scale": scale, "port": port, "key": key, "governor": governor}
        run |= {**seen, **crew_options.sharing_of(given)}
        if resume:
            report = tape.resume(tape.duration_s if start_s is None else start_s, **run)
        else:
            report = tape.play(start_s or 0.0, view=view, rate=rate, **run)
    print_report(report, Path("immersive-views"), as_json)


def moment_s(tape: Replay, text: str) -> float:
    """A bookmark's words come first, since they may look like a time."""
    marks = (each for each in tape.events if each["kind"] == "bookmark")
    if mark := next((m for m in marks if m["text"].casefold() == text.strip().casefold()), None):
        return float(mark["seconds"])
    if found := re.fullmatch(r"\s*(?:(?:(\d{1,3}):)?(\d{1,4}):)?(\d{1,7}(?:\.\d*)?)\s*s?\s*", text):
        hours, minutes, seconds = (float(part or 0) for part in found.groups())
        return 3600 * hours + 60 * minutes + seconds
    raise ImmersiveError(f"{text!r} is not a moment. Give seconds, M:SS, or a bookmark's words.")


def render_replayed(given: dict[str, Any]) -> dict[str, Any]:
    """Do what `immersive render --replay` asks, and return what --json would say of it."""
    from immersive.sensors.capture_files import save_captures

    place = {
        k: v
        for k, v in options.viewpoint_from(given).items()
        if v not in (False, 0.0) or k == "height"
    }
    asked = {"view": given["view"], "quality": given["quality"], **place}
    others = "sources", "display", "lidar", "trajectory", "until", "instrument", "trick"
    if clash := next((name for name in others if given[name]), None):
        what = "a scene" if clash == "sources" else f"--{clash}"
        raise ImmersiveError(f"--replay cannot go with {what}. See `immersive replay`.")
    with Replay(given["replay"], options.Progress()) as tape:
        if given["camera"] is None:
            size = given["size"] and parse_size(given["size"])
            frame = tape.render(
                given["frame"], fov=given["fov"], size=size, stereo=given["stereo"], **asked
            )
            for path in given["out"]:
                frame.save(path)
        else:
            layers = any(path.suffix.lower() == ".npz" for path in given["out"])
            changes = sensor_options.changes_from(given)
            taken = tape.capture(
                given["camera"], given["frame"], layers=layers, changes=changes, **asked
            )
            for path in given["out"]:
                save_captures((taken,), path, given["bits"])
        return {"files": [str(path.absolute()) for path in given["out"]], "frames": tape.frames}


def _print_summary(tape: Replay, written: list[Path], as_json: bool) -> None:
    from immersive.exercise.notes import clock_of

    if as_json:
        facts = {"frames": tape.frames, "duration_s": tape.duration_s, "is_whole": tape.is_whole}
        files = [str(path.absolute()) for path in written]
        options.print_json(facts | {"events": tape.events, "files": files})
    elif written:
        print("Wrote", ", ".join(map(str, written)))
    else:
        ending = "" if tape.is_whole else ", cut off"
        print(f"{tape.frames:,} frames, {clock_of(tape.duration_s)}{ending}")
        for event in tape.events:
            text = "".join(c if c.isprintable() else " " for c in event["text"])
            print(f"{clock_of(event['seconds']):>8}  {event['kind']:<10}  {text}")
