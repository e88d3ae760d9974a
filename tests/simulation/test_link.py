"""The link's delays and losses, against their stated distributions."""

import numpy as np
import pytest

from immersive.scene.dig_spec import LinkSpec
from immersive.simulation.link import MAX_BYTES, SILENCE_S, Channel, in_blackout


def carried(link, every=1, seed="a", seconds=12):
    """Send the time in ms, every so many. Return when each packet that came was sent and came."""
    channel, rows = Channel(seed), []
    for now in range(1000 * seconds):
        if now % every == 0:
            channel.send(now, now / 1000, link)
        if (sent := channel.receive(now / 1000 + 1e-9, link)) is not None:
            rows.append((sent, now))
    return np.transpose(rows)


def test_a_packet_takes_half_the_round_trip():
    sent, came = carried(LinkSpec(2.6))
    assert set(came - sent) == {1300}
    assert len(sent) == 12000 - 1300


def test_jitter_is_even_and_never_brings_an_older_packet():
    sent, came = carried(LinkSpec(1.0, jitter_s=0.02), every=25)
    assert (came - sent).min() >= 500 and (came - sent).max() <= 520
    # 460 draws from 20 ms have a standard error of 0.27 ms. Arrivals are rounded up.
    assert (came - sent).mean() == pytest.approx(510.5, abs=1)
    assert (np.diff(carried(LinkSpec(1.0, jitter_s=0.5))[0]) > 0).all()


def test_losses_have_their_share_and_follow_the_seed():
    link = LinkSpec(loss=0.3)
    sent = carried(link)[0]
    assert len(sent) == pytest.approx(0.7 * 12000, abs=4 * np.sqrt(12000 * 0.21))
    assert np.array_equal(sent, carried(link)[0])
    assert not np.array_equal(sent[:100], carried(link, seed="b")[0][:100])


def test_blackouts_begin_end_and_repeat():
    times_s = 0.0, 4.9, 5.0, 6.9, 7.0, 15.5, 17.5
    once, again = (LinkSpec(blackouts=((5.0, 2.0),), repeat_s=s) for s in (0.0, 10.0))
    assert [t for t in times_s if in_blackout(once, t)] == [5.0, 6.9]
    assert [t for t in times_s if in_blackout(again, t)] == [5.0, 6.9, 15.5]


def test_silence_is_noticed_but_a_longer_delay_is_not_taken_for_it():
    channel, unheard = Channel("a"), []
    for now in range(6000):
        link = LinkSpec() if now < 1000 else LinkSpec(2.6) if now < 4000 else None
        channel.send(now, now / 1000, link)
        channel.receive(now / 1000, link)
        if not channel.is_heard(now / 1000):
            unheard.append(now / 1000)
    assert unheard[0] == pytest.approx(4 + SILENCE_S, abs=0.003)


def test_a_long_link_holds_only_so_much_and_says_how_to_stay_within_it():
    link, hasty, patient, next_s, sent, came = LinkSpec(60.0), Channel("a"), Channel("a"), 0, 0, 0
    for now_s in np.arange(0, 100, 0.01):
        hasty.send(True, now_s, link, 500_000)
        if next_s <= now_s < 65:
            next_s, sent = now_s + patient.send(True, now_s, link, 500_000), sent + 1
        came += bool(patient.receive(now_s, link))
    assert 0.9 * MAX_BYTES < hasty.bytes <= MAX_BYTES
    assert came == sent > 65
