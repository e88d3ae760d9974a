"""A small variable server with a rover in it, for tests and as an example. It runs no Python."""

import math
import re
import select
import socket
import socketserver
import threading
import time
from contextlib import suppress

from immersive.errors import ImmersiveError

_CALL = re.compile(r"trick\.(\w+)\((.*)\)")
_MAX_LINE_BYTES, _MOST_VARIABLES, _MOST_CLIENTS = 200_000, 1000, 16
_WHEEL_M = 0.42
# Each unit's kind, and its size in SI.
_UNITS = {"m": ("m", 1.0), "km": ("m", 1e3), "ft": ("m", 0.3048), "s": ("s", 1.0)}
_UNITS |= {"rad": ("rad", 1.0), "degree": ("rad", math.pi / 180)}
_UNITS |= {"m/s": ("m/s", 1.0), "rad/s": ("rad/s", 1.0)}


class StandIn(socketserver.ThreadingTCPServer):
    """It listens on loopback. `values` holds each variable's value and unit."""

    allow_reuse_address = daemon_threads = True

    def __init__(self, port: int = 0) -> None:
        self.values: dict[str, tuple[float, str]] = {
            "time": (0.0, "s"),
            "veh.position[0]": (0.0, "m"),
            "veh.position[1]": (0.0, "m"),
            "veh.yaw": (0.0, "rad"),
            "veh.wheel_angle": (0.0, "rad"),
            "veh.speed_command": (0.0, "m/s"),
            "veh.turn_command": (0.0, "rad/s"),
            "sky.sun_azimuth": (120.0, "degree"),
            "sky.sun_elevation": (12.0, "degree"),
        }
        self.lock, self.closing, self.clients = threading.Lock(), threading.Event(), 0
        self._stepped_s = time.monotonic()
        try:
            super().__init__(("127.0.0.1", port), _Session)
        except (OSError, OverflowError) as error:
            raise ImmersiveError(f"Cannot listen on port {port}: {error}.") from error
        self.port: int = self.server_address[1]
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()

    def step(self) -> None:
        """Bring the simulation up to now. Hold the lock."""
        now_s, values = time.monotonic(), self.values
        dt_s, self._stepped_s = now_s - self._stepped_s, now_s
        speed, turn, yaw = (values[f"veh.{n}"][0] for n in ("speed_command", "turn_command", "yaw"))
        for name, rate in (
            ("time", 1.0),
            ("veh.position[0]", speed * math.cos(yaw + turn * dt_s / 2)),
            ("veh.position[1]", speed * math.sin(yaw + turn * dt_s / 2)),
            ("veh.yaw", turn),
            ("veh.wheel_angle", -speed / _WHEEL_M),
        ):
            values[name] = values[name][0] + rate * dt_s, values[name][1]

    def field(self, name: str, unit: str) -> str:
        if name not in self.values:
            return "BAD_REF"
        value, own = self.values[name]
        unit = "s" if name == "time" else unit
        factor = _factor(own, unit)
        return f"{value:.16g}" if factor is None else f"{value * factor:.16g} {{{unit}}}"


def _factor(from_unit: str, to_unit: str) -> float | None:
    first, second = _UNITS.get(from_unit), _UNITS.get(to_unit)
    return first[1] / second[1] if first and second and first[0] == second[0] else None


class _Session(socketserver.BaseRequestHandler):
    server: StandIn
    request: socket.socket

    def handle(self) -> None:
        self._listed: list[tuple[str, str]] = []
        self._cycle_s, self._paused, self._open = 0.1, False, True
        with self.server.lock:
            self.server.clients += 1
        with suppress(OSError):
            self.request.settimeout(5.0)
            self._serve()
        with self.server.lock:
            self.server.clients -= 1

    def _serve(self) -> None:
        pending, due_s, server = b"", time.monotonic(), self.server
        while self._open and not server.closing.is_set() and server.clients <= _MOST_CLIENTS:
            if select.select([self.request], [], [], min(max(due_s - time.monotonic(), 0), 0.05))[
                0
            ]:
                received = self.request.recv(1 << 16)
                *lines, pending = (pending + received).split(b"\n")
                self._open = bool(received) and len(pending) <= _MAX_LINE_BYTES
                for line in lines:
                    if call := _CALL.fullmatch(line.decode("ascii", "replace").strip()):
                        with server.lock, suppress(ValueError, IndexError, KeyError):
                            self._obey(call[1], [part.strip(" \"'") for part in call[2].split(",")])
            if time.monotonic() >= due_s:
                due_s = time.monotonic() + self._cycle_s
                with server.lock:
                    server.step()
                    fields = [server.field(*each) for each in self._listed]
                if fields and not self._paused:
                    self.request.sendall(("\t".join(("0", *fields)) + "\n").encode())

    def _obey(self, command: str, words: list[str]) -> None:
        match command:
            case "var_add" if len(self._listed) < _MOST_VARIABLES:
                self._listed.append((words[0], "".join(words[1:2])))
            case "var_clear":
                self._listed.clear()
            case "var_cycle":
                self._cycle_s = min(60.0, max(0.001, float(words[0])))
            case "var_pause" | "var_unpause":
                self._paused = command == "var_pause"
            case "var_exit":
                self._open = False
            case "var_set" if abs(float(words[1])) < 1e9:
                self.server.step()
                own = self.server.values[words[0]][1]
                factor = _factor("".join(words[2:3]), own) or 1.0
                self.server.values[words[0]] = float(words[1]) * factor, own
