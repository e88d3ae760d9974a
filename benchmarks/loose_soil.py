"""What drawing a dig adds to a headset's frame: python benchmarks/loose_soil.py [EYE_PX [FRAMES]]

A heap 1 m from the eyes moves in every frame, under the Sun and a lamp. No solver runs.
"""

import json
import sys
import time
from contextlib import closing

import numpy as np
from msgspec.structs import replace

from displays.context import OffscreenContext
from immersive.geometry.plot import plot_at
from immersive.geometry.vectors import unit, vec3
from immersive.geometry.view import View, centred_tangents, pose_looking
from immersive.render.quality import quality_named
from immersive.scene.lamps import Beam, Lamp
from immersive.scene.loose_soil import GRAIN, MAX_GRAINS, MAX_PUFFS, PUFF, LooseSoil
from immersive.scene.sites import scene_from
from immersive.scene.tool_models import tool_prop
from immersive.scene.viewpoint import Viewpoint, place
from immersive.scene.world import World
from immersive.terrain.dem_spec import DemSpec

# Grains, and whether they pour, with all the dust that there can be and a ghost.
CASES = {
    "the tool alone": (0, False),
    "a scoopful": (1000, False),
    "a scoopful, pouring": (1000, True),
    "the most": (MAX_GRAINS, False),
    "the most, pouring": (MAX_GRAINS, True),
}
RADIUS_M = 0.005


def heap(count):
    """Return the grains of a shaken lattice that lie deepest in a cone."""
    nodes = np.mgrid[-45:46, -45:46, 0:40].reshape(3, -1).T
    nodes = nodes[nodes.sum(axis=1) % 2 == 0]
    nodes = nodes[np.argsort(nodes[:, 2] + 0.7 * np.hypot(*nodes.T[:2]))[:count]]
    grains = np.zeros(count, GRAIN)
    shaken = nodes + np.random.default_rng(0).uniform(-0.1, 0.1, nodes.shape)
    grains["position_m"] = 1.54 * RADIUS_M * shaken + (0, 0, 0.1)
    grains["radius_m"], grains["id"] = RADIUS_M, np.arange(count)
    return grains


def main(eye_px=2160, frames=200):
    scene = scene_from(["polar-camp"], DemSpec(""))
    with closing(World(scene, detail=True)) as world, closing(OffscreenContext()) as context:
        context.make_current()
        from immersive.render.renderer import Renderer

        placed = place(world, Viewpoint(exposure=13))
        plot = plot_at(unit(placed.state.rig.floor_body_m), world.body.radius_m, placed.ground_m)
        axes, origin_m = plot.body_from_plot[:3, :3], plot.body_from_plot[:3, 3]
        pose = pose_looking(origin_m + axes @ (0, -0.7, 0.8), axes @ (0, 1, -1), axes[:, 0])
        size_px = eye_px, eye_px
        views = View(pose, centred_tangents(100, size_px)).stereo()
        lamp = Lamp(vec3(origin_m + 0.6 * axes[:, 2]), vec3(-axes[:, 2]), vec3(axes[:, 1]), Beam())
        puffs = np.array([((0, 0, 0.2), 0.2, (0, 0, 0.3), 0.4, 0, 5e-5, 1, 0)] * MAX_PUFFS, PUFF)
        puffs["seed"] = np.arange(MAX_PUFFS)
        with closing(Renderer(world, quality_named("high"))) as renderer:
            renderer.settle(placed.state, views)
            renderer.timer.enabled = True
            for name, (count, pouring) in CASES.items():
                grains, rows = heap(count), []
                dust = (np.full(count, 0.3, np.float32), puffs) if pouring else ()
                for frame in range(frames + 3):
                    grains["position_m"][:, 0] += 1e-4
                    world.loose_soil = LooseSoil(frame + 1, plot, 0.0, 1.62, grains, *dust)
                    at = plot.body_from_plot
                    at[:3, 3] += axes @ (1e-4 * frame, 0.06, 0.09)
                    props = tuple(
                        tool_prop("scoop", at, bool(ghost)) for ghost in range(1 + pouring)
                    )
                    state = replace(placed.state, props=props, lamps=(lamp,), loose_version=count)
                    began_s = time.thread_time()
                    renderer.draw(state, views, size_px)
                    python_ms = 1000 * (time.thread_time() - began_s)
                    passes_ms = renderer.timer.collect_ms()
                    rows.append({"python": python_ms, "gpu": sum(passes_ms.values()), **passes_ms})
                medians_ms = {k: round(np.median([r[k] for r in rows[3:]]), 3) for k in rows[-1]}
                print(json.dumps({"case": name, "on": renderer.driver.renderer, **medians_ms}))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
