"""An OpenXR headset. Importing this package loads neither OpenXR nor OpenGL."""

import sys

from displays.headset.frame import Actions, Hand, HeadsetFrame, RuntimeDescription, Status
from displays.headset.headset import Headset, describe_runtime
from displays.headset.windows import leave_out_python_layers

if sys.platform == "win32":
    leave_out_python_layers()

__all__ = [
    "Actions",
    "Hand",
    "Headset",
    "HeadsetFrame",
    "RuntimeDescription",
    "Status",
    "describe_runtime",
]
