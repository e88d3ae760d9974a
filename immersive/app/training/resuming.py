"""A host that goes on from a frame of a recording."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from immersive.app.training.host import Host
from immersive.app.training.kit import Kit
from immersive.app.training.options import Sharing
from immersive.app.training.replayer import people_of
from immersive.exercise.recording.shots import Shot
from immersive.scene.state import State
from immersive.scene.world import World

if TYPE_CHECKING:
    from immersive.app.player import Player


class _Resumed(Host):
    """A dig begins again where it was, on the ground as it was. Loose soil is not brought back."""

    shot: Shot

    def begin(self, player: "Player") -> None:
        was, now = self.shot.state, player.state
        assert was.duty is not None
        self.resumed, self.world.loose_soil = (was.duty.progress, people_of(self.shot)), None
        kept = "clock", "rig", "chart", "sun_body", "play_s", "rock_edits", "plan", "rover", "moved"
        kept += "vehicle_lamps", "helmet_lamps", "exposure", "dust"  # type: ignore[assignment]
        state: State = replace(now, **{name: getattr(was, name) for name in kept})
        paused = was.clock.paused and not was.duty.progress.frozen
        rover = was.rover and replace(
            was.rover, mode="drive" if was.rover.mode == "trick" else was.rover.mode
        )
        rig = replace(was.rig, centre=now.rig.centre, lift_m=0.0)
        player.state = replace(state, clock=replace(was.clock, paused=paused), rover=rover, rig=rig)
        super().begin(player)
        if was.dig is not None and was.dig.phase != "ending":
            work, cockpit = was.dig.work, player.cockpit
            cockpit.digger.start(player.state, cockpit.spec, work.origin_m, work.forward)


def resumed_host(shot: Shot) -> Callable[[World, Sharing, Kit], Host]:
    def make(world: World, sharing: Sharing, kit: Kit) -> Host:
        host = _Resumed(world, sharing, kit)
        host.shot = shot
        return host

    return make
