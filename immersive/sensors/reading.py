"""What every instrument says of a frame: when, from where, and under which Sun."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from immersive.geometry.vectors import Array
from immersive.sensors.take import Take
from immersive.sky.time import format_time

if TYPE_CHECKING:
    from immersive.scene.state import State
    from immersive.scene.world import World

METADATA_VERSION = 1


@dataclass(frozen=True)
class Setting:
    body: str
    scene_seed: int
    et_s: float
    sun_body: Array

    @staticmethod
    def of(world: "World", state: "State") -> "Setting":
        sun_body = world.lighting(state).sun.toward_body
        return Setting(world.body.name, world.scene.seed, state.clock.et_s, sun_body)


@dataclass(frozen=True)
class Reading:
    take: Take
    setting: Setting

    @property
    def body_from_camera(self) -> Array:
        """4 x 4, in the middle of the frame's time. x is right, y down and z forward."""
        return self.take.body_from_camera

    @property
    def frame(self) -> int:
        return self.take.frame

    @property
    def et_s(self) -> float:
        return self.setting.et_s

    @property
    def time(self) -> str:
        """UTC, in ISO 8601."""
        return format_time(self.et_s, milliseconds=True)

    def metadata(self) -> dict[str, Any]:
        """Return what is stored with the frame in every format, as plain JSON values."""
        return {
            "version": METADATA_VERSION,
            "frame": self.frame,
            "time": self.time,
            "et_s": self.et_s,
            "body": self.setting.body,
            "scene_seed": self.setting.scene_seed,
            "body_from_camera": self.body_from_camera.tolist(),
            "velocity_m_s": list(self.take.velocity_m_s),
            "angular_velocity_rad_s": list(self.take.angular_velocity_rad_s),
            "sun_body": self.setting.sun_body.tolist(),
        }
