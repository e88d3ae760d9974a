"""The models of tools and bins are the shapes that the soil feels."""

import numpy as np
import pytest

from immersive.errors import ImmersiveError
from immersive.scene.tool_models import TOOLS, bin_prop, equipment_model, tool_shape, tool_wrist_m


@pytest.mark.parametrize("name", TOOLS)
def test_a_model_reaches_from_the_tools_tip_to_its_wrist(name):
    points_m = equipment_model(f"tool:{name}").nodes[0].meshes[0].positions_m
    lows_m, highs_m = tool_shape(name).bounds_m()
    assert points_m[:, 2].min() == pytest.approx(lows_m[:, 2].min(), abs=2e-4)
    assert points_m[:, 0].max() >= highs_m[:, 0].max() - 2e-4
    assert points_m[:, 2].max() == pytest.approx(tool_wrist_m(name)[2], abs=0.003)


def test_nothing_of_a_bin_stands_inside_it():
    mesh = equipment_model(bin_prop(np.eye(4), (0.2, 0.3, 0.1)).model).nodes[0].meshes[0]
    clear_m = np.abs(mesh.positions_m - (0, 0, 0.05)) - (0.1, 0.15, 0.05)
    assert clear_m.max(axis=1).min() == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize(
    ("model", "cause"),
    [("tool:spoon", "no tool 'spoon'"), ("bin:1,1", "bin's size"), ("bin:1,0,1", "bin's side")],
)
def test_a_bad_name_is_refused(model, cause):
    with pytest.raises(ImmersiveError, match=cause):
        equipment_model(model)
