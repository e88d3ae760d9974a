"""Cracks, pops and jumps of shadow along a scene's flight: python -m benchmarks.flight SCENE...

After each live frame, the frame before is drawn again from its own pose, on the ground and in the
light that the renderer now holds. So whatever differs is a change of the scene, and no motion.
With --low, the flight is 500 km north from --at, 3 km up and at 3 km/s.
"""

import argparse
import time
from contextlib import closing

import numpy as np
from msgspec.structs import replace
from PIL import Image

from displays.context import OffscreenContext
from immersive import Simulator
from immersive.geometry.view import View, centred_tangents
from immersive.render.quality import quality_named
from immersive.scene.viewpoint import Viewpoint, place
from immersive.simulation.inputs import Inputs
from immersive.simulation.rig import body_from_window
from immersive.simulation.step import step

SIZE, FOV_DEG = (960, 540), 75.0
# A pixel has jumped if its light changes by this share of the picture's mean, or its range by this.
LIGHT_JUMP, RANGE_JUMP = 0.25, 0.01


def low_flight(at):
    step_deg = np.degrees(25e3 / 1737.4e3)
    return [
        {"time_s": n * 25 / 3, "at": (at[0] + n * step_deg, at[1]), "height": 3e3, "look": (0, -20)}
        for n in range(21)
    ]


def seen(target):
    from OpenGL import GL

    return target.radiance.read(GL.GL_GREEN, 1)[0, ..., 0], target.depth.read(GL.GL_RED, 1)[
        0, ..., 0
    ]


def cracks(depth):
    """Count pixels that see far beyond the ground on both sides of them, in both directions."""
    middle = 1.5 * depth[1:-1, 1:-1]
    around = depth[:-2, 1:-1], depth[2:, 1:-1], depth[1:-1, :-2], depth[1:-1, 2:]
    return int((np.minimum.reduce(around) > middle).sum())


def fly(world, options):
    from immersive.app.visit import Visit

    state = place(world, Viewpoint(options.time, ride="flight", play=options.play)).state
    with closing(Visit(world, state, quality_named(options.quality), FOV_DEG)) as visit:
        visit.arrive(wholly=True)
        renderer, state, last, rows, worst = visit.renderer, visit.state, None, [], 0.0
        state, first_s = replace(state, exposure=replace(state.exposure, automatic=False)), None
        while state.ride is not None:
            view = View(body_from_window(state.rig), centred_tangents(FOV_DEG, SIZE))
            target = renderer.draw(state, [view], SIZE)
            now, first_s = seen(target), first_s or time.perf_counter()
            if last is not None:
                renderer.draw_ground([last[0]], target)
                renderer.draw_radiance(state, target)
                (light, depth), (old_light, old_depth) = seen(target), last[1]
                ground = max(np.count_nonzero(old_depth), 1)
                mean = old_light.sum(where=old_depth > 0) / ground
                jumps = np.abs(light - old_light) > LIGHT_JUMP * mean
                pops = np.abs(depth - old_depth) > RANGE_JUMP * old_depth
                shares = (100 * np.count_nonzero(each) / ground for each in (pops, jumps))
                rows.append((state.ride.time_s, cracks(now[1]), *shares, renderer.ground.late))
                if options.out and rows[-1][3] > worst:
                    worst, pair = rows[-1][3], np.dstack((old_light, light, light)) / (3 * mean)
                    Image.fromarray(np.uint8(255 * pair.clip(0, 1) ** 0.5)).save(options.out)
            last, state = (view, now), step(world, state, Inputs(), 1 / options.rate)
            time.sleep(max(first_s + len(rows) / options.rate - time.perf_counter(), 0.0))
        print(f"{renderer.driver.renderer}: {len(rows)} frames, {rows[-1][0]:.0f} s of flight")
        print(f"in {time.perf_counter() - first_s:.0f} s")
    return np.array(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+")
    parser.add_argument("--low", action="store_true")
    parser.add_argument("--at", type=lambda text: tuple(map(float, text.split(","))))
    parser.add_argument("--time")
    parser.add_argument("--quality", default="high")
    parser.add_argument("--play", type=float, default=0.0, help="seconds of the flight to skip")
    parser.add_argument("--rate", type=float, default=60.0, help="frames a second")
    parser.add_argument(
        "--out", help="a picture of the worst jump in light: red before, cyan after"
    )
    chosen = parser.parse_args()
    with Simulator(*chosen.sources) as simulator, closing(OffscreenContext()):
        if chosen.low:
            simulator.set_flight(low_flight(chosen.at))
        table = fly(simulator._world(True), chosen)
    print(f"Cracked pixels: {table[:, 1].sum():.0f}; late frames: {table[:, 4].mean():.2%}")
    for name, column in ("Range", table[:, 2]), ("Light", table[:, 3]):
        median, p99, most = np.percentile(column, (50, 99, 100))
        when_s = table[column.argmax(), 0]
        print(
            f"{name} jumps at % of ground: {median=:.4f} {p99=:.4f} {most=:.4f} at {when_s:.1f} s"
        )
