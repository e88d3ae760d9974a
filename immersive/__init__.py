"""A lunar and small-body surface simulator. Only the names exported here are public."""

from immersive.app.cockpit.excavation import Excavation
from immersive.app.commands.haptics_check import check_haptics
from immersive.app.commands.haptics_device import Haptics
from immersive.app.layouts import check_layout
from immersive.app.report import RunReport
from immersive.app.rocks import Rocks
from immersive.app.simulator import Simulator
from immersive.errors import ImmersiveError
from immersive.regolith.shapes import ToolShape
from immersive.regolith.soil import Soil
from immersive.regolith.solver import Regolith
from immersive.regolith.tools import Tool
from immersive.render.frame import Frame
from immersive.scene.sightings import Probe, Sighting
from immersive.scene.soils import soil_named
from immersive.terrain.rock_edits import PlacedRock

__version__ = "0.1.0"
__all__ = [
    "Excavation",
    "Frame",
    "Haptics",
    "ImmersiveError",
    "PlacedRock",
    "Probe",
    "Regolith",
    "Rocks",
    "RunReport",
    "Sighting",
    "Simulator",
    "Soil",
    "Tool",
    "ToolShape",
    "__version__",
    "check_haptics",
    "check_layout",
    "soil_named",
]
