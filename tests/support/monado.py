"""A real OpenXR runtime for tests: Monado, as `scripts/monado run` sets it up.

`run_scenario` is called from a test. Everything else is for the scenario, which runs beside Monado
in a private network, with DISPLAY set to an X server of its own.
"""

import contextlib
import functools
import math
import os
import re
import signal
import socket
import struct
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest

from tests.support import child, x11

SCRIPT = child.ROOT / "scripts" / "monado"
EYE_SIZE_PX = 480, 540
_PACKET_BYTES = 376
_BUTTONS = (
    "system", "system_touch", "a", "a_touch", "b", "b_touch",
    "trigger", "trigger_touch", "stick", "stick_touch", "pad_touch",
)  # fmt: skip


@functools.cache
def _obstacle():
    if sys.platform != "linux":
        return "Monado is set up on Linux only"
    result = child.run([SCRIPT, "check"], check=False)
    return result.stderr.strip() if result.returncode else None


def run_scenario(scenario, *arguments, env=None, timeout_s=3 * child.PATIENCE_S):
    """Run a script, or a module-level function, against Monado. Skips where there is none.

    GL errors raise, and any complaint from OpenXR's validation layer fails the test. A scenario
    that starts programs should let their output through, or pass it to `assert_valid`.
    """
    if obstacle := _obstacle():
        pytest.skip(obstacle)
    checks = {"IMMERSIVE_XR_VALIDATE": "1", "IMMERSIVE_GL_DEBUG": "1"}
    command = [SCRIPT, "run", *child.command_for(scenario, *arguments)]
    result = child.run(command, {**checks, **(env or {})}, timeout_s=timeout_s)
    assert_valid(result.stdout + result.stderr)
    return result


def assert_valid(output):
    # The layer's greeting and farewell are VALID_DEBUG. XR_ERROR_ is Monado's own complaint.
    assert not re.search("VALID_(ERROR|WARNING)|XR_ERROR_VALIDATION", output), output


def eyes():
    """What the compositor shows: (2, 540, 480, 3) bytes, left eye first, top row first."""
    return np.stack(np.hsplit(x11.screenshot(os.environ["MONADO_DISPLAY"]), 2))


def turned(yaw_deg=0.0, pitch_deg=0.0):
    """The quaternion (x, y, z, w) of a turn to the left followed by a tilt upward."""
    yaw, pitch = math.radians(yaw_deg) / 2, math.radians(pitch_deg) / 2
    sy, cy, sp, cp = math.sin(yaw), math.cos(yaw), math.sin(pitch), math.cos(pitch)
    return cy * sp, sy * cp, -sy * sp, cy * cp


@dataclass
class Head:
    position_m: tuple = (0.0, 1.6, 0.0)
    orientation: tuple = turned()


@dataclass
class Controller:
    """A Valve Index controller. `held` takes "a", "b", "trigger", "stick" and "system"."""

    position_m: tuple
    orientation: tuple = turned()
    stick: tuple = (0.0, 0.0)
    squeeze: float = 0.0
    held: set = field(default_factory=set)
    active: bool = True

    def pack(self):
        assert set(self.held) <= set(_BUTTONS), self.held
        analogue = float("trigger" in self.held), self.squeeze, *self.stick
        # Skipped: two velocities and five finger curls; grip force; the trackpad.
        floats = struct.pack("<7f44x2f4x2f12x", *self.orientation, *self.position_m, *analogue)
        hand_tracking = False
        buttons = (name in self.held for name in _BUTTONS)
        return floats + struct.pack("13?3x", hand_tracking, self.active, *buttons)


class Remote:
    """The wearer, through Monado 25's remote driver. Change `head`, `left` or `right`, and `send`.

    Poses are in STAGE space. The driver serves one client at a time.
    """

    def __init__(self):
        self.head = Head()
        self.left = Controller((-0.2, 1.3, -0.5))
        self.right = Controller((0.2, 1.3, -0.5))
        self._socket = child.wait_until(self._connect, "Monado's remote driver")
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with self._socket.makefile("rb") as greeting:
            greeting.read(2 * _PACKET_BYTES)  # The default and the current state.
        self.send()

    def send(self):
        # Skipped: overrides of each eye's pose and field of view.
        head = struct.pack("<96x7f4x", *self.head.orientation, *self.head.position_m)
        self._socket.sendall(b"mndrmt3\0" + head + self.left.pack() + self.right.pack())

    def close(self):
        self._socket.close()

    @staticmethod
    def _connect():
        assert "MONADO_PID" in os.environ, "a Remote belongs in a scenario"
        with contextlib.suppress(ConnectionRefusedError):
            return socket.create_connection(("127.0.0.1", 4242), timeout=child.PATIENCE_S)
        return None


def control(*words):
    """Run monado-ctl, which lists clients, moves focus (-p ID, -f ID) and recentres (-c)."""
    program = Path(os.environ["IMMERSIVE_MONADO"], "usr", "bin", "monado-ctl")
    return child.run([program, *words]).stdout


def kill():
    """Crash the Monado that the scenario started with."""
    os.kill(int(os.environ["MONADO_PID"]), signal.SIGKILL)


@contextlib.contextmanager
def restarted():
    """Run another Monado, after `kill`."""
    with subprocess.Popen([SCRIPT, "service"]) as service:
        try:
            yield
        finally:
            service.kill()
