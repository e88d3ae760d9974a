"""Haply's Inverse3 and VerseGrip, through Haply's service: JSON over a websocket."""

import socket
import time

import msgspec
from websockets.client import ClientProtocol
from websockets.exceptions import InvalidURI
from websockets.uri import parse_uri

from devices.errors import DeviceError
from devices.haptics.drivers import Driver, Sample
from devices.haptics.drivers.websocket import MAX_MESSAGE_BYTES, WebSocket
from devices.haptics.shared import clock_s
from devices.haptics.vectors import ZERO, Vec3

_GREETING_S = 3.0
_REPLY_S = 0.006


class Xyz(msgspec.Struct):
    x: float
    y: float
    z: float


class _Cursor(msgspec.Struct):
    cursor_position: Xyz


class _Status(msgspec.Struct, frozen=True):
    calibrated: bool = True
    connected: bool = True
    awake: bool = True


class _Arm(msgspec.Struct):
    device_id: str
    state: _Cursor
    status: _Status = _Status()


class _Xyzw(Xyz):
    w: float


class _Held(msgspec.Struct):
    buttons: dict[str, bool] = {}
    orientation: _Xyzw | None = None


class _Grip(msgspec.Struct):
    state: _Held
    status: _Status = _Status()


class _Report(msgspec.Struct):
    inverse3: list[_Arm] = []
    wireless_verse_grip: list[_Grip] = []


class Inverse3Service(Driver):
    has_watchdog = True  # The service idles the device when commands stop.
    _socket: WebSocket | None = None
    _device_id = ""
    _asked_s: float | None = None
    _is_pushing = False

    def open(self) -> None:
        address = self._profile.address
        try:
            uri = parse_uri(address if "://" in address else f"ws://{address}")
            if uri.secure:
                raise ValueError
        except (InvalidURI, ValueError) as error:
            raise DeviceError(f"{address!r} is not an address like ws://HOST:PORT.") from error
        protocol = ClientProtocol(uri, max_size=MAX_MESSAGE_BYTES)
        protocol.send_request(protocol.connect())
        try:
            link = socket.create_connection((uri.host, uri.port), _GREETING_S)
            self._socket, deadline_s = WebSocket(link, protocol), clock_s() + _GREETING_S
            while self.receive() is None:
                if clock_s() > deadline_s:
                    raise DeviceError(
                        f"The service at {address} reports no Inverse3. Plug it in and power it."
                    )
                time.sleep(0.002)
        except OSError as error:
            raise DeviceError(
                f"Cannot reach Haply's service at {address}: {error.strerror or error}. "
                "Start it, or give its --address."
            ) from error

    def send(self, force_n: Vec3) -> None:
        now_s, is_pushing = clock_s(), force_n != ZERO
        is_awaited = self._asked_s is not None and now_s - self._asked_s <= _REPLY_S
        # Forces must not queue in a slow service. A drop to zero waits for nothing.
        if self._socket is None or (is_awaited and (is_pushing or not self._is_pushing)):
            return
        force = Xyz(*force_n)
        # Version 3.5 of the service reads `vector`, and 3.1 `values`.
        commands = {"set_cursor_force": {"vector": force, "values": force}}
        arm = {"device_id": self._device_id, "commands": commands}
        self._socket.send(msgspec.json.encode({"inverse3": [arm]}))
        self._asked_s, self._is_pushing = now_s, is_pushing

    def receive(self) -> Sample | None:
        if self._socket is None or not (messages := self._socket.receive()):
            return None
        self._asked_s = None
        try:
            report = msgspec.json.decode(messages[-1], type=_Report)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            return None
        # It keeps to the arm that it first saw.
        arm = next((a for a in report.inverse3 if self._device_id in ("", a.device_id)), None)
        if arm is None:
            return None
        self._device_id, at = arm.device_id, arm.state.cursor_position
        if not arm.status.calibrated:
            raise DeviceError(
                f"{self._profile.title} is not calibrated. Put its grip on the inkwell until the "
                "light is steady."
            )
        # A grip that is asleep or out of range is still listed, and must not hold the dead-man.
        live = (g for g in report.wireless_verse_grip if g.status.connected and g.status.awake)
        held = next((grip.state for grip in live), _Held())
        buttons = sum(held.buttons.get(name, False) << bit for bit, name in enumerate("abc"))
        turn = None if (q := held.orientation) is None else (q.x, q.y, q.z, q.w)
        return Sample((at.x, at.y, at.z), buttons, turn)

    def close(self) -> None:
        if self._socket is None:
            return
        try:
            self._asked_s = None
            if self._device_id and self._socket.is_open:
                self.send(ZERO)
        finally:
            self._socket.close()
            self._socket = None
