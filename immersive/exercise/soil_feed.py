"""How the lasting soil and the loose soil reach nodes and crew, as blobs that the cluster keeps.

A node may miss any blob but the latest of each name. So every page of the soil is always in one:
among the few recent ones, which are sent at each change, or else on a shelf, which seldom changes.
"""

import secrets
from collections.abc import Callable

import msgspec
import numpy as np

from immersive.errors import ImmersiveError
from immersive.exercise.wire import decoded
from immersive.geometry.plot import Plot
from immersive.scene.loose_soil import GRAIN, MAX_GRAINS, PUFF, LooseSoil
from immersive.scene.world import World
from immersive.terrain.soil_pages import MOST_PAGES, Key, all_keys, keys_of, page_of, take_page

_SHELF_PAGES = 192
_SHELVES = [f"soil {number}" for number in range(-(-MOST_PAGES // _SHELF_PAGES))]
_RECENT, _LOOSE = "recent soil", "loose soil"
_RECENT_BYTES = 48 << 10

_Pages = dict[Key, tuple[int, bytes]]  # With the soil's version when each was made.


class _Bundle(msgspec.Struct, array_like=True):
    """An `epoch` lasts for as long as no page has to be forgotten."""

    epoch: int
    pages: _Pages


class _Loose(msgspec.Struct, array_like=True):
    version: int
    plot: Plot
    time_s: float
    gravity_m_s2: float
    grains: bytes
    aloft_s: bytes
    puffs: bytes


class SoilSender:
    """Making one packs all the soil, which any thread may do."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._begin()

    def _begin(self) -> None:
        self._epoch, self._version = secrets.randbits(62), self._world.soil.version
        self._shelves: list[_Pages] = [{} for _ in _SHELVES]
        self._shelf_of: dict[Key, int] = {}
        self._recent: _Pages = {}
        self._loose: LooseSoil | None = None
        self._due = dict.fromkeys((*_SHELVES, _LOOSE), b"")
        self._pack(all_keys(self._world.soil))

    def send(self, keep: Callable[[str, bytes], None]) -> None:
        """Hand over what has changed, before the frame that shows it."""
        soil = self._world.soil
        if soil.version != self._version:
            changes, self._version = soil.since(self._version), soil.version
            if changes is None:
                self._begin()
            else:
                self._pack(keys_of(changes))
        if self._world.loose_soil is not self._loose:
            self._loose = self._world.loose_soil
            self._due[_LOOSE] = packed_loose(self._loose)
        for name in list(self._due):
            keep(name, self._due.pop(name))

    def _pack(self, keys: list[Key]) -> None:
        self._recent |= {key: (self._version, page_of(self._world.soil, key)) for key in keys}
        if sum(len(page) for _, page in self._recent.values()) > _RECENT_BYTES:
            for key, page in self._recent.items():
                number = min(len(self._shelf_of) // _SHELF_PAGES, len(_SHELVES) - 1)
                self._shelves[self._shelf_of.setdefault(key, number)][key] = page
            for number in {self._shelf_of[key] for key in self._recent}:
                self._due[_SHELVES[number]] = self._bundle(self._shelves[number])
            self._recent = {}
        self._due[_RECENT] = self._bundle(self._recent)

    def _bundle(self, pages: _Pages) -> bytes:
        return msgspec.msgpack.encode(_Bundle(self._epoch, pages))


class SoilReceiver:
    def __init__(self, world: World) -> None:
        self._world = world
        self._epoch: int | None = None
        self._blobs: dict[str, bytes | None] = {}
        self._versions: dict[Key, int] = {}

    def receive(self, kept: Callable[[str], bytes | None]) -> None:
        """Bring the World up to what the master keeps."""
        for name in (_RECENT, *_SHELVES, _LOOSE):
            if (blob := kept(name)) is self._blobs.get(name):
                continue
            if name == _LOOSE:
                self._world.loose_soil = unpacked_loose(blob) if blob else None
            elif blob:
                self._take(decoded(blob, _Bundle), leads=name == _RECENT)
            self._blobs[name] = blob

    def _take(self, bundle: _Bundle, leads: bool) -> None:
        soil = self._world.soil
        if leads and bundle.epoch != self._epoch:
            self._epoch, self._blobs, self._versions = bundle.epoch, {}, {}
            if not soil.empty:
                soil.clear()
        for key, (version, page) in bundle.pages.items() if bundle.epoch == self._epoch else ():
            if version > self._versions.get(key, -1):
                try:
                    take_page(soil, key, page)
                except ImmersiveError as error:
                    raise ImmersiveError(f"The master's soil makes no sense: {error}.") from error
                self._versions[key] = version


def packed_loose(soil: LooseSoil | None) -> bytes:
    if soil is None:
        return b""
    tables = soil.grains[:MAX_GRAINS], soil.aloft_s[:MAX_GRAINS].astype(np.float32), soil.puffs
    facts = soil.version, soil.plot, float(soil.time_s), float(soil.gravity_m_s2)
    return msgspec.msgpack.encode(_Loose(*facts, *(table.tobytes() for table in tables)))


def unpacked_loose(blob: bytes) -> LooseSoil:
    loose = decoded(blob, _Loose)
    count, rest = divmod(len(loose.grains), GRAIN.itemsize)
    if rest or len(loose.aloft_s) not in (0, 4 * count) or len(loose.puffs) % PUFF.itemsize:
        raise ImmersiveError("The master's loose soil makes no sense: its tables are cut short.")
    return LooseSoil(
        loose.version,
        loose.plot,
        loose.time_s,
        loose.gravity_m_s2,
        np.frombuffer(bytearray(loose.grains), GRAIN),
        np.frombuffer(bytearray(loose.aloft_s), np.float32),
        np.frombuffer(bytearray(loose.puffs), PUFF),
    )
