"""What a role may do."""

from immersive.errors import ImmersiveError
from immersive.exercise.referee import role_of
from immersive.scene import commands
from immersive.scene.crew import Progress
from immersive.scene.exercise_spec import Exercise

_CLOCK = commands.SetTime | commands.SetPlayback | commands.SetDust
_LINK = commands.SetLink | commands.SetBlackout
_TRAVEL = commands.GoTo | commands.SetRide | commands.NextRide | commands.ShowOverhead
_NEEDS: dict[type, tuple[str, str]] = {
    commands.SetHelmetLamps: ("lamps", "lamps"),
    commands.Photograph: ("camera", "camera"),
    commands.TakeSample: ("bags", "sample bags"),
    commands.ShowCuff: ("cuff", "cuff display"),
    commands.StartRover: ("rover", "key to the rover"),
    **dict.fromkeys((commands.StartDig, commands.StopDig, commands.SetDigMode), ("arm", "arm")),
}
_DEEDS = commands.Photograph | commands.TakeSample | commands.DropMarker | commands.Teleport
_WALK_M_S = 2.0


def has(exercise: Exercise | None, role: str | None, item: str) -> bool:
    """One who only watches an exercise may work anything that needs no body."""
    if role is None:
        return item in ("lamps", "rover", "arm")
    return item in role_of(exercise, role).equipment


def check(
    exercise: Exercise | None, progress: Progress, role: str | None, command: commands.Command
) -> None:
    """Anyone may stop the arm."""
    item, words = _NEEDS.get(type(command), ("", ""))
    gauges, reason = progress.gauges.get(role or ""), None
    if item and not has(exercise, role, item):
        reason = f"You have no {words}."
    elif progress.frozen and isinstance(command, _DEEDS | commands.SetPlayback):
        reason = "The instructor has frozen the exercise."
    elif isinstance(command, commands.Photograph) and progress.has("camera", role):
        reason = "The camera does not answer."
    elif command == commands.SetHelmetLamps(True) and not lamps_work(progress, role):
        reason = "The lamps do not answer."
    elif exercise is None or gauges is None:
        return
    elif isinstance(command, _CLOCK | _LINK):
        reason = "In an exercise, that is the instructor's to set."
    elif isinstance(command, _TRAVEL) or command == commands.SetFlying(True):
        reason = "In an exercise, you go on foot or by rover."
    elif isinstance(command, commands.SetSpeed) and command.speed_m_s > _WALK_M_S:
        reason = "A suit goes no faster."
    elif isinstance(command, commands.Follow):
        reason = "Only one who has no role can look through another's eyes."
    if reason is not None:
        raise ImmersiveError(reason)


def lamps_work(progress: Progress, role: str | None) -> bool:
    gauges = progress.gauges.get(role or "")
    return role is None or not (progress.has("lamps", role) or (gauges and gauges.battery_wh <= 0))
