"""A client of PANGU's protocol that shares no code with the server."""

import socket
import struct

import numpy as np

from tests.support.child import PATIENCE_S


def u(*values):
    return b"".join(struct.pack(">I", value) for value in values)


def _turned(raw, left):
    bits = "".join(f"{byte:08b}" for byte in raw)
    return int(bits[left:] + bits[:left], 2).to_bytes(len(raw))


def f(*values):
    return b"".join(_turned(struct.pack(">f", value), 9) for value in values)


def d(*values):
    turned = (_turned(struct.pack(">d", value), 12) for value in values)
    return b"".join(each[4:] + each[:4] for each in turned)


class RefusedError(Exception):
    pass


class Client:
    def __init__(self, port, greet=True):
        self.link = socket.create_connection(("127.0.0.1", port), PATIENCE_S)
        self.link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.asked = set()
        if greet:
            self.link.sendall(bytes.fromhex("00000114"))
            assert self.reply() is None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.link.close()

    def ask(self, number, arguments=b""):
        self.asked.add(number)
        self.link.sendall(u(number) + arguments)
        return self.reply()

    def was_closed(self):
        try:
            return self.link.recv(1) == b""
        except ConnectionResetError:
            return True

    def reply(self):
        """Return a reply's body. What is not valid is NaN."""
        match self._u():
            case 0:
                return None
            case 1:
                self._u()
                text = self._take(size := int.from_bytes(self._take(2)))
                assert size % 2 == 0 and text.endswith(b"\0")
                raise RefusedError(text.rstrip(b"\0").decode("ascii"))
            case 2 | 8:
                return self._take(self._u())
            case 3:
                return self._flagged(1)[0]
            case 4:
                return np.array([self._flagged(1)[0] for _ in range(self._u())])
            case 5:
                return self._flagged(3)
            case 6:
                return np.array([self._flagged(3) for _ in range(self._u())])
            case 9:
                return self._f(), self._f()
            case 10:
                return self._take(128), np.array([self._f() for _ in range(self._u() // 4)])
            case 12:
                value = self._d()
                return value if self._take(1) == b"\1" else np.nan
            case 16:
                size = self._u()
                assert size in (0, 80)
                return size and (self._u(), self._u(), *(self._d() for _ in range(9)))
            case 17:
                zero, _, width, height, size = (self._u() for _ in range(5))
                assert zero == 0
                return np.frombuffer(self._take(size), ">f4").reshape(height, width, 3)
            case other:
                raise AssertionError(f"reply {other}")

    def _take(self, count):
        data = bytearray()
        while len(data) < count:
            part = self.link.recv(count - len(data))
            assert part, "the server closed the connection"
            data += part
        return bytes(data)

    def _u(self):
        return int.from_bytes(self._take(4))

    def _f(self):
        return struct.unpack(">f", _turned(self._take(4), 32 - 9))[0]

    def _d(self):
        low, high = self._take(4), self._take(4)
        return struct.unpack(">d", _turned(high + low, 64 - 12))[0]

    def _flagged(self, count):
        values = np.array([self._f() for _ in range(count)])
        return values if self._take(1) == b"\1" else values * np.nan


def pixels(ppm):
    """Read an image as one real client does: skip two newlines."""
    magic, sizes, data = ppm.split(b"\n", 2)
    width, height, top = map(int, sizes.split())
    assert top == 255
    return np.frombuffer(data, np.uint8).reshape(height, width, {b"P5": 1, b"P6": 3}[magic])
