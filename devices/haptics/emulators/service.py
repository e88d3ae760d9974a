"""An emulator of Haply's service, with one Inverse3 and one VerseGrip, on loopback."""

import select
import socket

import msgspec
from websockets.server import ServerProtocol

from devices.errors import DeviceError
from devices.haptics.drivers.service import Xyz
from devices.haptics.drivers.websocket import MAX_MESSAGE_BYTES, WebSocket
from devices.haptics.emulators.firmware import INVERSE3_REST_M
from devices.haptics.emulators.hand import Hand
from devices.haptics.shared import clock_s
from devices.haptics.vectors import ZERO, plus

HOST = "127.0.0.1"
DEVICE_ID = "04AB"
_IDLE_S = 0.1


class ServiceEmulator:
    """Serves one client at a time: a newcomer takes over. Port 0 is any free one."""

    def __init__(self, hand: Hand, port: int = 0) -> None:
        try:
            self._listener = socket.create_server((HOST, port))
        except OSError as error:
            raise DeviceError(
                f"Cannot listen on {HOST}:{port}: {error.strerror}. Choose another --port."
            ) from error
        self.hand, self.address = hand, f"ws://{HOST}:{self._listener.getsockname()[1]}"
        self._client: tuple[socket.socket, WebSocket] | None = None
        self._began_s = clock_s()

    def poll(self, wait_s: float) -> None:
        links = [self._listener, *(self._client[:1] if self._client else ())]
        ready = select.select(links, [], [], wait_s)[0]
        if self.hand.time_s - self.hand.commanded_s > _IDLE_S:
            self.hand.force_n = ZERO
        self.hand.advance(clock_s() - self._began_s)
        try:
            if self._listener in ready:
                self.unplug()
                link = self._listener.accept()[0]
                self._client = link, WebSocket(link, ServerProtocol(max_size=MAX_MESSAGE_BYTES))
            elif ready and self._client:
                self._serve(self._client[1])
        except (OSError, ValueError, LookupError, TypeError):
            self.unplug()

    def unplug(self) -> None:
        """Drop the client."""
        if self._client:
            self._client[0].close()
        self._client, self.hand.force_n = None, ZERO

    def close(self) -> None:
        self.unplug()
        self._listener.close()

    def _serve(self, client: WebSocket) -> None:
        was_open, messages = client.is_open, client.receive()
        if client.is_open and not was_open:
            client.send(self._report({"config": {"type": "inverse3"}}))
        for message in messages:
            for arm in msgspec.json.decode(message)["inverse3"]:
                if arm["device_id"] == DEVICE_ID:
                    force = msgspec.convert(arm["commands"]["set_cursor_force"]["vector"], Xyz)
                    self.hand.command((force.x, force.y, force.z))
            client.send(self._report({}))

    def _report(self, extra: dict[str, object]) -> bytes:
        hand = self.hand
        state = {
            "cursor_position": Xyz(*plus(INVERSE3_REST_M, hand.reading_m())),
            "cursor_velocity": Xyz(*hand.velocity_m_s),
        }
        grip = {
            "orientation": dict(zip("xyzw", hand.orientation, strict=True)),
            "buttons": {name: bool(hand.buttons >> bit & 1) for bit, name in enumerate("abc")},
        }
        arm_status, grip_status = {"calibrated": True}, {"connected": True, "awake": True}
        arm = {"device_id": DEVICE_ID, "state": state, "status": arm_status, **extra}
        return msgspec.json.encode(
            {
                "inverse3": [arm],
                "wireless_verse_grip": [{"device_id": "1", "state": grip, "status": grip_status}],
            }
        )
