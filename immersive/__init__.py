"""A lunar and small-body surface simulator. Only the names exported here are public.

Each loads when it is first used, so that helper processes start without the rest.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from devices.haptics.far_end import FarEnd
    from immersive.app.benchmark.tasks import bench
    from immersive.app.cockpit.excavation import Excavation
    from immersive.app.commands.haptics_check import check_haptics
    from immersive.app.commands.haptics_device import Haptics
    from immersive.app.layouts import check_layout
    from immersive.app.planning.drive import Drive, RoverReading
    from immersive.app.report import RunReport
    from immersive.app.rocks import Rocks
    from immersive.app.sensing.instruments import Camera, Lidar
    from immersive.app.simulator import Simulator
    from immersive.app.training.joining import join
    from immersive.app.training.replay import Replay
    from immersive.errors import ImmersiveError
    from immersive.geometry.local_frame import LocalFrame
    from immersive.planning.results import Map, Measurement, Outlook, TraverseReport
    from immersive.regolith.shapes import ToolShape
    from immersive.regolith.soil import Soil
    from immersive.regolith.solver import Regolith
    from immersive.regolith.tools import Tool
    from immersive.remote.web.instructor import Instructor
    from immersive.render.frame import Frame
    from immersive.scene.sightings import Probe, Sighting
    from immersive.scene.soils import soil_named
    from immersive.scene.trajectory import Trajectory
    from immersive.scene.traverse import Pin, Traverse
    from immersive.sensors.capture import Capture
    from immersive.sensors.lidar import Scan
    from immersive.terrain.rock_edits import PlacedRock
    from immersive.terrain.small_body.report import ShapeReport

__version__ = "0.1.0"
__all__ = [
    "Camera",
    "Capture",
    "Drive",
    "Excavation",
    "FarEnd",
    "Frame",
    "Haptics",
    "ImmersiveError",
    "Instructor",
    "Lidar",
    "LocalFrame",
    "Map",
    "Measurement",
    "Outlook",
    "Pin",
    "PlacedRock",
    "Probe",
    "Regolith",
    "Replay",
    "Rocks",
    "RoverReading",
    "RunReport",
    "Scan",
    "ShapeReport",
    "Sighting",
    "Simulator",
    "Soil",
    "Tool",
    "ToolShape",
    "Trajectory",
    "Traverse",
    "TraverseReport",
    "__version__",
    "bench",
    "check_haptics",
    "check_layout",
    "join",
    "soil_named",
]
_MODULES = {
    "devices.haptics.far_end": ("FarEnd",),
    "immersive.app.benchmark.tasks": ("bench",),
    "immersive.app.cockpit.excavation": ("Excavation",),
    "immersive.app.commands.haptics_check": ("check_haptics",),
    "immersive.app.commands.haptics_device": ("Haptics",),
    "immersive.app.layouts": ("check_layout",),
    "immersive.app.planning.drive": ("Drive", "RoverReading"),
    "immersive.app.report": ("RunReport",),
    "immersive.app.rocks": ("Rocks",),
    "immersive.app.sensing.instruments": ("Camera", "Lidar"),
    "immersive.app.simulator": ("Simulator",),
    "immersive.app.training.joining": ("join",),
    "immersive.app.training.replay": ("Replay",),
    "immersive.errors": ("ImmersiveError",),
    "immersive.geometry.local_frame": ("LocalFrame",),
    "immersive.planning.results": ("Map", "Measurement", "Outlook", "TraverseReport"),
    "immersive.regolith.shapes": ("ToolShape",),
    "immersive.regolith.soil": ("Soil",),
    "immersive.regolith.solver": ("Regolith",),
    "immersive.regolith.tools": ("Tool",),
    "immersive.remote.web.instructor": ("Instructor",),
    "immersive.render.frame": ("Frame",),
    "immersive.scene.sightings": ("Probe", "Sighting"),
    "immersive.scene.soils": ("soil_named",),
    "immersive.scene.trajectory": ("Trajectory",),
    "immersive.scene.traverse": ("Pin", "Traverse"),
    "immersive.sensors.capture": ("Capture",),
    "immersive.sensors.lidar": ("Scan",),
    "immersive.terrain.rock_edits": ("PlacedRock",),
    "immersive.terrain.small_body.report": ("ShapeReport",),
}


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'immersive' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
