"""What each serial device does with the bytes that it is sent."""

import math
from abc import ABC, abstractmethod

from devices.errors import DeviceError
from devices.haptics.drivers import home_built, inverse3, twodiy
from devices.haptics.drivers.pantograph import Pair, arm_angles_deg, handle_m
from devices.haptics.emulators.hand import Hand
from devices.haptics.profile import Profile
from devices.haptics.vectors import ZERO, plus

INVERSE3_REST_M = (0.03, -0.15, 0.2)


class Firmware(ABC):
    watchdog_s = math.inf

    def __init__(self, profile: Profile, hand: Hand) -> None:
        self.hand, self._profile = hand, profile
        self._pending = b""

    def run(self, data: bytes, time_s: float) -> list[bytes]:
        """Let time pass, take what has arrived, and return the replies."""
        if time_s - self.hand.commanded_s > self.watchdog_s:
            self.hand.force_n = ZERO
        self.hand.advance(time_s)
        self._pending += data
        return self._answer()

    @abstractmethod
    def _answer(self) -> list[bytes]: ...

    def _requests(self, sizes: dict[int, int]) -> list[bytes]:
        """Take the whole requests, whose first bytes give their sizes."""
        requests = []
        while self._pending and len(self._pending) >= (size := sizes.get(self._pending[0], 1)):
            requests.append(self._pending[:size])
            self._pending = self._pending[size:]
        return requests


class Inverse3Firmware(Firmware):
    """What the real one does when commands stop is not known, so this one keeps its force."""

    def _answer(self) -> list[bytes]:
        replies, hand = [], self.hand
        for request in self._requests({inverse3.FORCE: inverse3.FORCE_REQUEST.size}):
            if request[0] == inverse3.WAKE:
                replies.append(inverse3.AWAKE_REPLY.pack(inverse3.AWAKE, 1, 3, 1, 1, b"emulated"))
            elif request[0] == inverse3.FORCE:
                hand.command(inverse3.FORCE_REQUEST.unpack(request)[1:])
                at_m = plus(INVERSE3_REST_M, hand.reading_m())
                replies.append(inverse3.STATE_REPLY.pack(inverse3.STATE, *at_m, *hand.velocity_m_s))
        return replies


class TwoDiyFirmware(Firmware):
    """Like the real one, it counts from where set-up finds the arms, and never drops a torque."""

    def __init__(self, profile: Profile, hand: Hand) -> None:
        super().__init__(profile, hand)
        if (home_m := handle_m(profile.linkage, profile.linkage.home_deg)) is None:
            raise DeviceError("The links do not meet at `home_deg`. Correct the profile's linkage.")
        self._home_m = home_m
        self._encoders: list[tuple[float, float, float]] = []

    def _answer(self) -> list[bytes]:
        sizes = {
            twodiy.RESET: 2,
            twodiy.SET_UP: twodiy.SET_UP_REQUEST.size,
            twodiy.TORQUE: twodiy.TORQUE_REQUEST.size,
        }
        replies = []
        for request in self._requests(sizes):
            first, second = self._angles_deg()
            if request[0] == twodiy.SET_UP:
                home_2, counts_2, home_1, counts_1 = twodiy.SET_UP_REQUEST.unpack(request)[-4:]
                # Haply's firmware sees only every other edge, and halves the counts to match.
                self._encoders = [(second, home_2, counts_2 / 2), (first, home_1, counts_1 / 2)]
            elif request[0] == twodiy.TORQUE and self._encoders:
                _, device, torque_2, torque_1 = twodiy.TORQUE_REQUEST.unpack(request)
                self._push((torque_1, torque_2))
                angles_deg = [
                    home + round((now - began) * counts / 360) * 360 / counts
                    for now, (began, home, counts) in zip(
                        (second, first), self._encoders, strict=True
                    )
                ]
                replies.append(twodiy.ANGLE_REPLY.pack(device, *angles_deg))
        return replies

    def _angles_deg(self, dx_m: float = 0.0, dy_m: float = 0.0) -> Pair:
        (x, y), (home_x, home_y) = self.hand.position_m[:2], self._home_m
        return arm_angles_deg(self._profile.linkage, (home_x + x + dx_m, home_y + y + dy_m))

    def _push(self, torques_n_m: Pair) -> None:
        """Find the force by virtual work, which owes nothing to the driver's Jacobian."""
        nudge_m, before = 1e-7, self._angles_deg()

        def work_j(after: Pair) -> float:
            turns = zip(torques_n_m, after, before, strict=True)
            return sum(torque * math.radians(to - start) for torque, to, start in turns)

        x, y = work_j(self._angles_deg(dx_m=nudge_m)), work_j(self._angles_deg(dy_m=nudge_m))
        self.hand.command((x / nudge_m, y / nudge_m, 0.0))


class HomeBuiltFirmware(Firmware):
    watchdog_s = home_built.WATCHDOG_S

    def _answer(self) -> list[bytes]:
        replies, hand = [], self.hand
        requests, self._pending = home_built.FORCE.scan(self._pending)
        for count, x, y, z in requests:
            hand.command((x, y, z))
            replies.append(home_built.POSITION.pack(count, hand.buttons, *hand.reading_m()))
        return replies


FIRMWARE: dict[str, type[Firmware]] = {
    "inverse3": Inverse3Firmware,
    "2diy": TwoDiyFirmware,
    "home-built": HomeBuiltFirmware,
}
