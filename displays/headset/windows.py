"""What pyopenxr needs before it will load on Windows."""

import sys
from types import ModuleType

_MODULE = "xr.api_layer.raw_functions"


def leave_out_python_layers() -> None:
    """Keep `import xr` from loading its library for API layers written in Python.

    In pyopenxr 1.1.6501 that is a debug build, which loads only where Visual Studio is installed.
    We write no layers, and the validation layer is another library.
    """
    stand_in = ModuleType(_MODULE)
    vars(stand_in)["insertXrApiLayer"] = None
    sys.modules.setdefault(_MODULE, stand_in)
