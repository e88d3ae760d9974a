"""The connection to a variable server, kept up by a thread, in its ASCII protocol."""

import math
import select
import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from immersive.errors import ImmersiveError
from immersive.geometry.vectors import Array
from immersive.remote.trick.mapping import Mapping, Variable, check_name

MAX_LINE_BYTES = 1 << 20
_CONNECT_S, _RETRY_S, _LONGEST_RETRY_S, _POLL_S = 2.0, 0.1, 2.0, 0.02
# The picture runs this many cycles late, so that there is a sample on each side of it.
_DELAY_CYCLES, _KEPT = 2.0, 32
# UDUNITS may spell a unit otherwise than it was asked for.
_SPELLINGS = {
    "m": ("m", "meter", "metre", "meters", "metres"),
    "s": ("s", "second", "seconds", "sec"),
    "rad": ("rad", "radian", "radians", "r"),
}
_LARGEST = 1e15


class Sample(NamedTuple):
    arrived_s: float
    values: Array


class Client:
    """`trouble` is "" while all is well. `session` counts the connections that gave values."""

    def __init__(self, mapping: Mapping, tell: Callable[[str], None]) -> None:
        mapping.check()
        if mapping.port is None:
            raise ImmersiveError("Trick's port is not known. Give `port`, or --trick FILE@PORT.")
        self._mapping, self._tell, self.variables = mapping, tell, mapping.variables()
        self._where = f"Trick at {mapping.host}:{mapping.port}"
        self._samples: deque[Sample] = deque(maxlen=_KEPT)
        self._asked: dict[Variable, float] = {}
        self._changed, self._closing = threading.Condition(), threading.Event()
        self.trouble, self.session = f"{self._where} has not answered yet.", 0
        self._thread = threading.Thread(target=self._keep_up, name="trick", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def wait(self, timeout_s: float) -> Array:
        """Return the next values to come, or raise with what is wrong."""
        since_s = time.monotonic()
        with self._changed:
            if self._changed.wait_for(
                lambda: self._samples and self._samples[-1][0] > since_s, timeout_s
            ):
                return self._samples[-1].values
        raise ImmersiveError(self.trouble or f"{self._where} sent nothing for {timeout_s:g} s.")

    def around(self, now_s: float) -> tuple[Array, Array, float] | None:
        """Return the values on each side of a moment a little before now, and the later's share."""
        with self._changed:
            samples = list(self._samples)
        if not samples:
            return None
        # Lines come in bursts. The simulation's own clock spaces them evenly again.
        arrivals_s, own_s = np.array([(each.arrived_s, each.values[0]) for each in samples]).T
        if own_s[-1] > own_s[0] and (np.diff(own_s) > 0).all():
            own_s = (own_s - own_s[0]) * np.ptp(arrivals_s) / np.ptp(own_s)
            arrivals_s = own_s + np.mean(arrivals_s - own_s)
        period_s = max(self._mapping.cycle_s, np.ptp(arrivals_s) / len(samples))
        place = np.interp(now_s - _DELAY_CYCLES * period_s, arrivals_s, np.arange(len(samples)))
        index = min(int(place), max(len(samples) - 2, 0))
        return (
            samples[index].values,
            samples[min(index + 1, len(samples) - 1)].values,
            place - index,
        )

    def set(self, values: dict[Variable, float]) -> None:
        """Have these sent if they have changed, and again after each new connection."""
        if not all(map(math.isfinite, values.values())):
            raise ImmersiveError("A command for Trick must be a finite number.")
        self._asked = values

    def _keep_up(self) -> None:
        retry_s, address = _RETRY_S, (self._mapping.host, self._mapping.port)
        while not self._closing.is_set():
            session = self.session
            try:
                link = socket.create_connection(address, _CONNECT_S)
            except (OSError, UnicodeError) as error:
                self._report(
                    f"Cannot reach {self._where}: {getattr(error, 'strerror', None) or error}. Its "
                    "input file must call trick.var_allow_connections(), and var_add_ip for "
                    "other hosts."
                )
            else:
                with link:
                    try:
                        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                        self._converse(link)
                    except OSError as error:
                        cause = f"was lost ({error.strerror})" if error.strerror else error
                        self._report(f"{self._where} {cause}. Trying again.")
            retry_s = _RETRY_S if self.session != session else min(2 * retry_s, _LONGEST_RETRY_S)
            self._closing.wait(retry_s)

    def _converse(self, link: socket.socket) -> None:
        settable = list(self._mapping.set_variables().values())
        # Paused, so that no line has only part of the list. Copied in step, so that all agree.
        lines = ['var_set_client_tag("Immersive")', "var_pause()", "var_ascii()"]
        lines += ["var_set_copy_mode(1)", f"var_cycle({self._mapping.cycle_s!r})"]
        # What is set is read too, which is the only way to hear of a bad name or unit.
        listed = self.variables + settable
        lines += [f"var_add({_arguments(each)})" for each in listed] + ["var_unpause()"]
        _send(link, lines)
        pending, heard_s, sent, fresh = b"", time.monotonic(), dict[Variable, float](), True
        while not self._closing.is_set():
            if not self.trouble:
                asked = self._asked
                _send(
                    link,
                    [
                        _setting(each, value)
                        for each, value in asked.items()
                        if sent.get(each) != value
                    ],
                )
                sent = asked
            if select.select([link], [], [], _POLL_S)[0]:
                if not (received := link.recv(1 << 16)):
                    raise OSError("closed the connection")
                *whole, pending = (pending + received).split(b"\n")
                if len(pending) > MAX_LINE_BYTES:
                    raise OSError(f"sent a line of over {MAX_LINE_BYTES:,} bytes")
                for line in [each for each in whole if each.startswith(b"0\t")][-_KEPT:]:
                    heard_s = time.monotonic()
                    if self._take(line.decode("ascii", "replace"), listed, fresh):
                        fresh = False
            if time.monotonic() - heard_s > max(self._mapping.silence_s, 3 * self._mapping.cycle_s):
                raise OSError(f"has been silent for {time.monotonic() - heard_s:.0f} s")
        # The rover is not left driving.
        _send(link, [*(_setting(each, 0.0) for each in sent), "var_exit()"])

    def _take(self, line: str, listed: list[Variable], fresh: bool) -> bool:
        fields = line.rstrip("\r").split("\t")[1:]
        if len(fields) != len(listed):
            self._report(f"{self._where} sent {len(fields)} values for {len(listed)} variables.")
            return False
        try:
            values = [_value(*pair) for pair in zip(listed, fields, strict=True)]
        except ImmersiveError as error:
            self._report(f"{self._where} {error}")
            return False
        with self._changed:
            # Nothing glides across a gap, or back to the start of a new run.
            if self.trouble or fresh or values[0] < self._samples[-1].values[0]:
                self._samples.clear()
            self._samples.append(Sample(time.monotonic(), np.array(values[: len(self.variables)])))
            self.session += fresh
            self._report("")
            self._changed.notify_all()
        return True

    def _report(self, trouble: str) -> None:
        if trouble != self.trouble:
            self.trouble = trouble
            self._tell(trouble or f"Following {self._where}.")


def _send(link: socket.socket, calls: list[str]) -> None:
    if calls:
        link.sendall("".join(f"trick.{call}\n" for call in calls).encode("ascii"))


def _arguments(variable: Variable, *values: float) -> str:
    unit = [f'"{variable.unit}"'] * bool(variable.unit and variable.name != "time")
    return ", ".join((f'"{check_name(variable.name)}"', *map(repr, values), *unit))


def _setting(variable: Variable, value: float) -> str:
    return f"var_set({_arguments(variable, float(value))})"


def _value(variable: Variable, field: str) -> float:
    number, _, unit = field.strip().partition(" ")
    if number == "BAD_REF":
        raise ImmersiveError(f"has no variable {variable.name}. Check the mapping.")
    known = _SPELLINGS.get(variable.unit)
    # A conversion that fails is silent: the value comes as it is, with no unit.
    wrong = unit.strip("{}") not in known if known else unit in ("", "{--}")
    if variable.unit and wrong and (unit or variable.name != "time"):
        raise ImmersiveError(
            f"cannot give {variable.name} in {variable.unit}. Check its units in the simulation."
        )
    try:
        if abs(value := float(number)) < _LARGEST:
            return value
    except ValueError:
        pass
    hint = " Name each element of an array, as in [0]." if "," in number else ""
    raise ImmersiveError(
        f"gave {field[:40]!a} for {variable.name}, which is no usable number.{hint}"
    )
