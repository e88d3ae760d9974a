"""`immersive bench`, and the choice of a preset. No test depends on how fast the machine is."""

from contextlib import closing

import pytest
from msgspec.structs import replace
from PIL import Image

from displays.context import OffscreenContext
from immersive import ImmersiveError, Simulator, bench
from immersive.render.quality import quality_named
from immersive.scene.viewpoint import Viewpoint, place

TINY = {"size": (40, 40), "quality": "low", "detail": False}


def test_a_walk_that_cannot_keep_up_sheds_detail(landmark, tmp_path):
    options = {"frames": 12, "refresh": 1000, "governor": True, "lens": True}
    result = bench(landmark, out=tmp_path / "last.png", **options, **TINY)
    assert result["frame_ms"]["p99"] >= result["passes_ms"]["ground shading"]["median"] > 0
    assert result["views"] == 2 and 40 < result["ground_percent"] < 80
    assert result["governor_percent"][0] == 0 and sum(result["governor_percent"]) > 99.9
    assert Image.open(tmp_path / "last.png").size == (80, 40)


@pytest.mark.parametrize(
    ("options", "words"),
    [({"task": "fly"}, "walk, drive"), ({"frames": 0}, "--frames"), ({"dig": {"tool": 1}}, "dig")],
)
def test_what_cannot_be_timed_is_refused(options, words):
    with pytest.raises(ImmersiveError, match=words):
        bench(**options)


@pytest.mark.parametrize(("period_s", "chosen"), [(1e3, "first"), (1e-6, "last")])
def test_the_first_preset_that_keeps_up_is_taken(landmark, period_s, chosen):
    with Simulator(landmark, detail=False) as simulator, closing(OffscreenContext()):
        from immersive.app.presets import first_in_time
        from immersive.app.visit import Visit

        state = place(world := simulator._world(False), Viewpoint()).state
        presets = [replace(quality_named("low"), name=name) for name in ("first", "last")]
        visit = first_in_time(
            presets, lambda q: Visit(world, state, q, 75), (16, 16), True, period_s
        )
        with closing(visit):
            assert visit.renderer.quality.name == chosen
