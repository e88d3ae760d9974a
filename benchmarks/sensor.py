"""A camera's time a frame through `immersive serve`'s socket, and a LiDAR's time a scan.

python -m benchmarks.sensor DEM... --at=LAT,LON [--camera descent] [--height 500] [--step 50]
"""

import argparse
import multiprocessing
import socket
import time

import numpy as np

from immersive import Simulator
from immersive.app.benchmark.camera import Sinking, time_camera
from immersive.app.benchmark.course import WARM_UP_FRAMES, Course, summary
from immersive.remote.pangu import wire


def show(title, times_ms):
    print(f"{title}:", ", ".join(f"{name} {ms:.2f} ms" for name, ms in times_ms.items()))


def through_python(options, sinking):
    with Simulator(*options.sources) as simulator:
        course = Course(options.frames, (0, 0), options.quality, camera=options.camera)
        show("Python API", time_camera(simulator, options.at, course, sinking)["frame_ms"])
        frame = simulator.local_frame(options.at)
        for name in options.lidar:
            lidar, times_ms = simulator.lidar(name, quality=options.quality), []
            for index in range(30):
                start_s = time.perf_counter()
                lidar.scan(pose=frame.pose(*sinking.pose(index)), **sinking.moving(frame))
                times_ms.append(1e3 * (time.perf_counter() - start_s))
            show(f"LiDAR {name}", summary(times_ms[5:]))


def serve(options, ports):
    with Simulator(*options.sources) as simulator:
        simulator.serve(
            options.camera, port=0, at=options.at, quality=options.quality, ready=ports.put
        )


def through_socket(options, sinking):
    context = multiprocessing.get_context("spawn")
    ports = context.Queue()
    server = context.Process(target=serve, args=(options, ports), daemon=True)
    server.start()
    with socket.create_connection(("127.0.0.1", ports.get(timeout=500))) as link:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        replies, room, times_ms = link.makefile("rb", buffering=0), bytearray(1 << 25), []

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
        rates[:6] = np.concatenate(sinking.local_rates)
        tell(wire.words(299, 0) + wire.doubles(*rates))
        for index in range(WARM_UP_FRAMES + options.frames):
            position_m, (azimuth_deg, elevation_deg) = sinking.pose(index)
            pose = wire.doubles(*position_m, -azimuth_deg, elevation_deg, 0)
            start_s = time.perf_counter()
            tell(wire.words(276) + wire.doubles(options.step * index))
            link.sendall(wire.words(16) + pose)
            assert receive(4) == wire.Reply.IMAGE
            receive(size := receive(4))
            times_ms.append(1e3 * (time.perf_counter() - start_s))
        tell(wire.words(27))
    server.join()
    show(f"Socket, {size:,} bytes", summary(times_ms[WARM_UP_FRAMES:]))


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
    return parser.parse_args(arguments)


if __name__ == "__main__":
    chosen = parsed()
    flight = Sinking(chosen.height, chosen.elevation, chosen.step)
    through_python(chosen, flight)
    if chosen.socket:
        through_socket(chosen, flight)
