"""One dig, from setting the arm down to putting the soil back. Its slow ends suit any thread."""

from contextlib import ExitStack

from devices.haptics.loop import timing
from devices.haptics.profile import Profile
from immersive.app.commands.haptics_device import Haptics
from immersive.app.digging.exchange import Ending
from immersive.app.digging.runs import LiveRun, LockStepRun
from immersive.errors import ImmersiveError
from immersive.geometry.plot import Plot
from immersive.geometry.triples import Pose
from immersive.regolith.soil import Soil
from immersive.scene.dig_spec import DigSpec
from immersive.scene.world import World
from immersive.simulation.arm import Arm
from immersive.simulation.dig_cast import DigCast
from immersive.simulation.dig_packets import Orders, Setup
from immersive.simulation.dig_site import survey
from immersive.terrain.rock_edits import RockEdits

ARM_STIFFNESS_N_M = 4000.0  # Without a haptic device. With one, its spring sets the arm's.
_STIFFNESSES_N_M = 100.0, 20_000.0


class Outing:
    def __init__(
        self,
        world: World,
        spec: DigSpec,
        soil: Soil,
        place: tuple[Plot, Pose],
        edits: RockEdits,
        live: bool,
    ) -> None:
        self.plot, work = place
        self.layout, maps = survey(world, self.plot, work, spec, edits)
        self.arm = Arm(self.layout.base_m, self.layout.flange_m)
        self.models = DigCast(spec, self.layout, work).models
        for name in self.models:
            world.model(name)  # So that no frame has to read or build it.
        self.haptics: Haptics | None = None
        self.loop_timing: tuple[float, float] | None = None
        with ExitStack() as undo:
            stiffness_n_m = ARM_STIFFNESS_N_M
            if live and (spec.device or spec.emulate or spec.address):
                self.haptics = undo.enter_context(_opened(spec))
                stiffness_n_m = tool_stiffness_n_m(self.haptics.profile)
            setup = Setup(spec, soil, self.plot, work, self.layout, stiffness_n_m)
            orders = Orders(spec.mode, spec.link)
            self.run = (
                LiveRun(setup, maps, orders, self.haptics) if live else LockStepRun(setup, maps)
            )
            undo.pop_all()

    def close(self) -> Ending:
        try:
            if self.haptics is not None:
                self.haptics.close()
                self.loop_timing = timing(self.haptics.ticks())
        finally:
            ending = self.run.close()
        return ending


def tool_stiffness_n_m(profile: Profile) -> float:
    """Return the spring on the tool that the handle's stands for."""
    stiffness_n_m = profile.stiffness_n_m / (profile.workspace_scale * profile.force_scale)
    least, most = _STIFFNESSES_N_M
    if not least <= stiffness_n_m <= most:
        raise ImmersiveError(
            f"These scales would hang the tool on a spring of {stiffness_n_m:g} N/m. Make "
            f"`workspace_scale` times `force_scale` {profile.stiffness_n_m / most:g} to "
            f"{profile.stiffness_n_m / least:g} for this device."
        )
    return stiffness_n_m


def _opened(spec: DigSpec) -> Haptics:
    return Haptics(
        spec.device,
        address=spec.address,
        emulate=spec.emulate,
        workspace_scale=spec.workspace_scale,
        force_scale=spec.force_scale,
        led=True,
    )
