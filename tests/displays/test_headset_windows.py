import sys

import pytest

from tests.support.child import run

PROGRAM = """
import sys
from displays.headset.windows import leave_out_python_layers

loaded = []
sys.addaudithook(lambda event, details: event == "ctypes.dlopen" and loaded.append(details[0]))
leave_out_python_layers()
import xr

print(loaded, xr.api_layer.activate_core_validation_layer())
"""


@pytest.mark.skipif(sys.platform == "darwin", reason="There is no pyopenxr")
def test_openxr_loads_without_the_library_that_needs_visual_studio():
    said = run([sys.executable, "-c", PROGRAM]).stdout
    assert "openxr_loader" in said and said.endswith("True\n")
    assert "XrApiLayer_python" not in said
