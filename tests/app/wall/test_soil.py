"""The soil's way to the nodes, over the cluster's real sockets."""

from contextlib import ExitStack, closing
from types import SimpleNamespace

import numpy as np
import pytest

from displays.cluster.follower import Follower
from displays.cluster.master import Master
from immersive.exercise.soil_feed import SoilReceiver, SoilSender
from immersive.scene.loose_soil import GRAIN, PUFF, LooseSoil
from immersive.scene.scene import read_scene
from immersive.scene.trails import Gait
from immersive.scene.world import World
from immersive.terrain.soil import LastingSoil
from tests.app.landmark import write_yard
from tests.support import child
from tests.support.dems import RADIUS_M
from tests.support.soil import contents, dig, yard_plot, yard_up


@pytest.fixture
def world(tmp_path):
    with closing(World(read_scene(write_yard(tmp_path)), True)) as world:
        rough = np.random.default_rng(1).uniform(-0.01, 0.01, (512, 512))
        dig(world.surface, yard_plot(), lambda x, y: rough)
        yield world


class Node:
    def __init__(self, follower):
        self.world = SimpleNamespace(soil=LastingSoil(RADIUS_M, None), loose_soil=None)
        self.follower, self.receiver = follower, SoilReceiver(self.world)

    def catch_up(self, master, word):
        def has_the_frame():
            master.publish(word)
            if (tick := self.follower.next(0.02)) is not None:
                self.follower.drawn()
            return tick is not None and tick.payload == word

        child.wait_until(has_the_frame, "the frame")
        self.receiver.receive(self.follower.kept)
        self.follower.loading("Looking away")
        return contents(self.world.soil)


def scrape(world, step):
    world.soil.reshape(yard_plot(), 100, 8 * step, np.full((20, 20), -0.02 - 0.001 * step))


def test_nodes_hold_the_masters_soil_however_late_they_join_or_much_they_miss(world):
    with Master(["early", "late"]) as master, ExitStack() as held:

        def join(name):
            return Node(held.enter_context(Follower(name, "127.0.0.1", master.port)))

        sender, early = SoilSender(world), join("early")
        sender.send(master.keep)
        assert early.catch_up(master, b"first") == contents(world.soil)

        gait = Gait(world.surface, tuple(yard_up(0, 0)))
        for step in range(1, 60):
            scrape(world, step)
            world.soil.add_marks(gait.to(tuple(yard_up(0, -step))))
            sender.send(master.keep)
        grains, puffs = np.zeros(900, GRAIN), np.ones(3, PUFF)
        grains["id"], aloft_s = np.arange(900), np.linspace(0, 1, 900, dtype="f4")
        world.loose_soil = LooseSoil(7, yard_plot(), 1.5, 1.62, grains, aloft_s, puffs)
        sender.send(master.keep)
        for node in early, join("late"):
            assert node.catch_up(master, b"second") == contents(world.soil)
            for name, sent in vars(world.loose_soil).items():
                assert np.array_equal(getattr(node.world.loose_soil, name), sent)

        world.soil.clear()
        scrape(world, 0)
        world.loose_soil = None
        sender.send(master.keep)
        assert early.catch_up(master, b"third") == contents(world.soil)
        assert early.world.loose_soil is None and len(early.world.soil.dug_tiles()) == 1


def test_only_what_has_changed_is_sent(world):
    sender, sent = SoilSender(world), []

    def sent_bytes():
        sent.clear()
        sender.send(lambda name, blob: sent.append(len(blob)))
        return sum(sent)

    assert sent_bytes() > 400_000
    assert sent_bytes() == 0 and not sent
    scrape(world, 0)
    assert 0 < sent_bytes() < 5000
