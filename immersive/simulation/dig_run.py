"""A whole dig: the station, the link and the remote arm. It reads no clock."""

import math

from immersive.scene.dig_spec import LinkSpec
from immersive.simulation.dig_packets import SAMPLE_S, Answer, Command, Maps, Orders, Picture, Setup
from immersive.simulation.dig_remote import Remote
from immersive.simulation.dig_station import Device, Station
from immersive.simulation.link import Channel, in_blackout


class DigRun:
    """The link keeps the caller's time, `now_s`. The arm, the soil and a script keep the sum of
    the steps, which falls behind that if the solver is slow. `samples` are for the caller to take.
    """

    def __init__(self, setup: Setup, maps: Maps, device: Device | None = None) -> None:
        self.remote = Remote(setup, maps)
        self.station = Station(setup, maps, self.remote.answer, device)
        self.tick_s = self.remote.pit.tick_s
        seed = setup.spec.seed
        self._commands: Channel[Command] = Channel(f"commands {seed}")
        self._answers: Channel[Answer] = Channel(f"answers {seed}")
        self._pictures: Channel[Picture] = Channel(f"pictures {seed}")
        self._link: LinkSpec | None = setup.spec.link
        self._sample_s = self._picture_s = 0.0
        self.samples: list[tuple[float, ...]] = []

    def step(self, orders: Orders, now_s: float, step_s: float) -> None:
        station, remote = self.station, self.remote
        is_dark = orders.blackout or in_blackout(orders.link, now_s)
        self._link = link = None if is_dark else orders.link
        self._commands.send(station.command(orders, now_s, step_s), now_s, link)
        command = self._commands.receive(now_s, link) or remote.answer.command
        remote.step(command, self._commands.is_heard(now_s), step_s)
        self._answers.send(remote.answer, now_s, link)
        station.answer = self._answers.receive(now_s, link) or station.answer
        station.has_signal = self._answers.is_heard(now_s)
        station.give_force()
        if now_s >= self._sample_s:
            self._sample_s = (math.floor(now_s / SAMPLE_S) + 1) * SAMPLE_S
            self.samples.append(station.sample(now_s))

    def look(self, now_s: float) -> None:
        """Send a picture if the link has room for one, and show the station the newest."""
        link = self._link
        if link is not None and now_s >= self._picture_s:
            picture = self.remote.picture(now_s)
            size_bytes = picture.grains.nbytes + (picture.patch[1].nbytes if picture.patch else 0)
            self._picture_s = now_s + self._pictures.send(picture, now_s, link, size_bytes)
        if arrived := self._pictures.receive(now_s, link):
            self.station.see(arrived)
