"""A wall's processes: where they listen, how they start, and how they are doing."""

import logging
import os
import shlex
import time
from contextlib import ExitStack
from pathlib import Path

from displays.cluster.keys import Key, default_key_path, new_key, read_key
from displays.cluster.launcher import Launcher, Seat
from displays.cluster.master import Master
from displays.cluster.routes import LOOPBACK, Addresses, addresses_for, is_loopback
from displays.errors import DisplayError
from immersive.app.wall.bulletin import Bulletin
from immersive.app.wall.messages import CANNOT, Report
from immersive.app.wall.options import WallOptions
from immersive.app.wall.standing import Standing
from immersive.errors import ImmersiveError
from immersive.exercise.wire import decoded

# On one machine, more nodes than this share a few processes, each of which holds the whole scene.
_MOST_LOCAL, _SHARED_PROCESSES = 8, 4
# By now SSH has logged in or given up, and the node has had time to start.
_OVERDUE_S = 25.0
_log = logging.getLogger(__name__)


class Cluster:
    """A node that was started from here, and has drawn, is started again if it dies."""

    def __init__(self, options: WallOptions, folder: Path) -> None:
        layout, self.seats = options.layout, _seats(options)
        self.tiled = options.local and len(layout.nodes) > 1
        self._addresses = addresses = (
            Addresses(LOOPBACK, LOOPBACK, {})
            if options.local
            else addresses_for((node.host for node in layout.nodes), layout.master)
        )
        host = addresses.listens
        key = _key(options, needed=not is_loopback(host))
        firsts = {name: layout.nodes[first] for name, (first, *_) in self.seats.items()}
        self._first_nodes = firsts
        self._local = {name for name, node in firsts.items() if node.host not in addresses.remote}
        self.launcher: Launcher | None = None
        with ExitStack() as held:
            self.master = held.enter_context(_listening(options, list(self.seats), host, key))
            self.address = self._with_port(next(iter(addresses.remote.values()), addresses.here))
            if options.launch:
                self.launcher = held.enter_context(self._launched(options, folder, key))
                held.callback(self.master.close, dismiss=True)
            else:
                _log.info("Start each node with: immersive node NAME --master %s", self.address)
            self._held = held.pop_all()
        self._has_drawn: set[str] = set()
        self._bulletin = Bulletin(time.monotonic())
        self._changes: dict[str, tuple[tuple[str, str], float]] = {}
        self._reports: dict[str, tuple[bytes, Report]] = {}

    def close(self) -> None:
        self._held.close()

    @property
    def closed_here(self) -> bool:
        """Whether someone at this machine has closed one of the wall's windows."""
        return self.launcher is not None and bool(self.launcher.closed() & self._local)

    def restart(self, name: str) -> None:
        if self.launcher is not None:
            self._has_drawn.discard(name)
            self.launcher.restart(name)

    def standings(self) -> list[Standing]:
        failures, standings = self.launcher.failures() if self.launcher else {}, []
        for name in self.launcher.closed() if self.launcher else ():
            failures[name] = "Its window was closed."
        now_s = time.monotonic()
        for node in self.master.health():
            name, report = node.name, self._report(node.name, node.report)
            status, note = (
                str(node.status),
                node.note or (report.notes if node.status == "locked" else ""),
            )
            if name in failures and self._restarted(name):
                status, note = "lost", failures[name]
            elif name in failures or note.startswith(CANNOT):
                status, note = "failed", failures.get(name) or note.removeprefix(CANNOT)
            elif status == "locked" and node.frame:
                self._has_drawn.add(name)
            unchanged_s = self._unchanged_s(name, (status, note), now_s)
            if status == "absent" and self.launcher and unchanged_s > _OVERDUE_S:
                note = f"It runs, but has not reached {self.address}. Is a firewall in the way?"
            standings.append(
                Standing(name, status, note, node.frame, node.draw_ms, report, unchanged_s)
            )
        self._bulletin.tell(standings, now_s)
        return standings

    def _restarted(self, name: str) -> bool:
        """One that dies again before it has drawn stays down."""
        assert self.launcher is not None
        if name not in self._has_drawn or name in self.launcher.closed():
            return False
        self.restart(name)
        return True

    def _report(self, name: str, blob: bytes) -> Report:
        if name not in self._reports or self._reports[name][0] != blob:
            try:
                self._reports[name] = blob, decoded(blob, Report)
            except ImmersiveError:
                self._reports[name] = blob, Report()
        return self._reports[name][1]

    def _unchanged_s(self, name: str, state: tuple[str, str], now_s: float) -> float:
        if name not in self._changes or self._changes[name][0] != state:
            self._changes[name] = state, now_s
        return now_s - self._changes[name][1]

    def _with_port(self, host: str) -> str:
        return f"{f'[{host}]' if ':' in host else host}:{self.master.port}"

    def _launched(self, options: WallOptions, folder: Path, key: Key | None) -> Launcher:
        seats = []
        for name, node in self._first_nodes.items():
            master = self._addresses.remote.get(node.host, self._addresses.here)
            host, arguments = node.host, [name, "--master", self._with_port(master)]
            if name in self._local:
                arguments += "--out", str(folder.absolute())
                # This machine's own name needs no SSH.
                host = host if options.local else LOOPBACK
            seats.append(Seat(name, host, node.display, tuple(arguments)))
        try:
            ssh = shlex.split(os.environ.get("IMMERSIVE_SSH") or "ssh", posix=os.name != "nt")
        except ValueError:
            raise ImmersiveError("IMMERSIVE_SSH has an open quote. Close it.") from None
        command = (options.layout.command,)
        return Launcher(seats, ssh, command, key.text() if key else None, options.local)


def _seats(options: WallOptions) -> dict[str, tuple[int, ...]]:
    nodes = options.layout.nodes
    if options.local and options.launch and len(nodes) > _MOST_LOCAL:
        shares = (range(first, len(nodes), _SHARED_PROCESSES) for first in range(_SHARED_PROCESSES))
        return {f"local-{number}": tuple(share) for number, share in enumerate(shares, 1)}
    return {node.name: (index,) for index, node in enumerate(nodes)}


def _key(options: WallOptions, needed: bool) -> Key | None:
    """Nodes that are started from here can be given a key for this run alone."""
    if options.key is not None:
        return read_key(options.key)
    if not needed:
        return None
    return (
        new_key()
        if options.launch and not default_key_path().exists()
        else read_key(default_key_path())
    )


def _listening(options: WallOptions, names: list[str], host: str, key: Key | None) -> Master:
    try:
        return Master(
            names, host, options.layout.port if options.port is None else options.port, key
        )
    except DisplayError:
        if options.port is not None or not (is_loopback(host) and options.launch):
            raise
    return Master(names, host, 0, key)  # The nodes are told the port, so any will do.
