"""A camera's time a frame, through the Python API and through `immersive serve`'s socket.

python -m benchmarks.sensor DEM... --at=LAT,LON [--camera descent] [--height 500] [--step 50]
"""

import argparse
import multiprocessing
import socket
import time

import numpy as np

from immersive import Simulator
from immersive.remote.pangu import wire

WARM_UP = 20
# The camera sinks and drifts by this share of its first height each frame, and turns.
SINK, DRIFT, TURN_DEG = 0.001, 0.0005, 0.05


def flight(options, index):
    """Return the position, the azimuth and the elevation."""
    position_m = options.height * np.array((DRIFT * index, 0.0, 1 - SINK * index))
    return position_m, TURN_DEG * index, options.elevation


def summary(times_s):
    median, p99 = 1e3 * np.percentile(times_s, (50, 99))
    return f"median {median:.2f} ms, mean {1e3 * np.mean(times_s):.2f}, p99 {p99:.2f}"


def opened(options):
    simulator = Simulator(*options.sources)
    camera = simulator.camera(options.camera, quality=options.quality)
    return simulator, camera


def through_python(options):
    simulator, camera = opened(options)
    with simulator:
        frame, times_s, passes = simulator.local_frame(options.at), [], []
        moving = {
            "velocity": frame.body_from_local @ (DRIFT, 0, -SINK) * options.height * 10,
            "angular_velocity": frame.body_from_local[:, 2] * -np.radians(10 * TURN_DEG),
        }
        first = camera.capture(pose=frame.pose((0, 0, options.height), (0, -90)))
        renderer = camera._bench.sensor().renderer
        for index in range(WARM_UP + 2 * options.frames):
            # Timing the passes costs a little, so it has a run of its own.
            renderer.timer.enabled = index >= WARM_UP + options.frames
            position_m, *look = flight(options, index % (WARM_UP + options.frames))
            pose, start_s = frame.pose(position_m, look), time.perf_counter()
            capture = camera.capture(pose=pose, time=first.et_s + options.step * index, **moving)
            if renderer.timer.enabled:
                passes.append(renderer.timer.collect_ms())
            else:
                times_s.append(time.perf_counter() - start_s)
        size = camera._bench.sensor().target.size_px
        print(f"{renderer.driver.renderer}: {capture.dn.shape[::-1]} from {size}")
        print("Python API:", summary(times_s[WARM_UP:]))
        means = (f"{name} {np.mean([p.get(name, 0) for p in passes]):.2f}" for name in passes[-1])
        print("  mean of each pass:", ", ".join(means))
        if options.out:
            capture.save(options.out)
        for name in options.lidar:
            lidar, times_s = simulator.lidar(name, quality=options.quality), []
            for index in range(30):
                position_m, *look = flight(options, index)
                start_s = time.perf_counter()
                lidar.scan(pose=frame.pose(position_m, look), **moving)
                times_s.append(time.perf_counter() - start_s)
            print(f"LiDAR {name}:", summary(times_s[5:]))


def serve(options, ports):
    simulator, camera = opened(options)
    with simulator:
        simulator.serve(
            camera.spec, port=0, at=options.at, quality=options.quality, ready=ports.put
        )


def through_socket(options):
    context = multiprocessing.get_context("spawn")
    ports = context.Queue()
    server = context.Process(target=serve, args=(options, ports), daemon=True)
    server.start()
    with socket.create_connection(("127.0.0.1", ports.get(timeout=500))) as link:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        replies, room, times_s = link.makefile("rb", buffering=0), bytearray(1 << 25), []

        def receive(count):
            view = memoryview(room)[:count]
            while view:
                view = view[replies.readinto(view) :]
            return int.from_bytes(room[:4])

        def tell(data):
            link.sendall(data)
            assert receive(4) == wire.Reply.OKAY

        tell(wire.words(0x114))
        rates = np.zeros(18)
        rates[:6] = *(np.array((DRIFT, 0, -SINK)) * options.height * 10), 0, 0, -0.009
        tell(wire.words(299, 0) + wire.doubles(*rates))
        for index in range(WARM_UP + options.frames):
            position_m, azimuth_deg, elevation_deg = flight(options, index)
            pose = wire.doubles(*position_m, -azimuth_deg, elevation_deg, 0)
            start_s = time.perf_counter()
            tell(wire.words(276) + wire.doubles(options.step * index))
            link.sendall(wire.words(16) + pose)
            assert receive(4) == wire.Reply.IMAGE
            receive(size := receive(4))
            times_s.append(time.perf_counter() - start_s)
        tell(wire.words(27))
    server.join()
    print(f"Socket, {size:,} bytes:", summary(times_s[WARM_UP:]))


def parsed(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*")
    parser.add_argument("--at", type=lambda text: tuple(map(float, text.split(","))))
    parser.add_argument("--camera", default="descent")
    parser.add_argument("--lidar", action="append", default=[])
    parser.add_argument("--height", type=float, default=500.0, help="at first, in metres")
    parser.add_argument("--elevation", type=float, default=-70.0)
    parser.add_argument("--step", type=float, default=50.0, help="seconds of the Sun's motion")
    parser.add_argument("--frames", type=int, default=500)
    parser.add_argument("--quality", default="high")
    parser.add_argument("--socket", action="store_true")
    parser.add_argument("--out")
    return parser.parse_args(arguments)


if __name__ == "__main__":
    chosen = parsed()
    through_python(chosen)
    if chosen.socket:
        through_socket(chosen)
