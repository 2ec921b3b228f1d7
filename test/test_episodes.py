import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import T0

from multimodal_perception.episodes import Cutter
from multimodal_perception.errors import UserError
from multimodal_perception.senses import Track
from multimodal_perception.settings import EpisodeSettings
from multimodal_perception.signals.samples import SECOND

TICK = SECOND // 10


class Counter:
    """A sense whose features are the number of rows in which it was active."""

    def summarise(self, excerpt):
        return np.array([len(excerpt.active()[0])]) if excerpt.spans else None


def tracks(name, spans, ticks=200):
    """A track for each tick. Spans are in ticks."""
    for tick in range(ticks):
        now = T0 + tick * TICK
        ongoing = next(((T0 + start * TICK, now) for start, end in spans if start <= tick < end), None)
        done = [(T0 + start * TICK, now) for start, end in spans if end == tick]
        yield Track(name, np.array([now]), np.zeros((1, 1)), done, ongoing, now, ongoing[0] if ongoing else now)


def cutter(**settings):
    return Cutter({"a": Counter(), "b": Counter()}, EpisodeSettings(**settings))


def interleaved(*streams):
    return sorted((track for stream in streams for track in stream), key=lambda track: track.now)


def cut(cutter, arriving):
    episodes = [episode for track in arriving for episode in cutter.add(track)]
    return [((each.start - T0) // TICK, (each.end - T0) // TICK, "".join(each.features)) for each in episodes]


def test_nearby_activity_is_one_episode_and_senses_may_be_missing():
    arriving = interleaved(tracks("a", [(10, 20), (60, 70)]), tracks("b", [(25, 30), (100, 105)]))
    assert cut(cutter(), arriving) == [(10, 30, "ab"), (60, 70, "a"), (100, 105, "b")]


spans = (
    st.lists(st.integers(0, 170), unique=True, max_size=12)
    .map(sorted)
    .map(lambda at: list(zip(at[::2], at[1::2], strict=False)))
)


@given(spans, spans, st.integers(0, 25), st.integers(0, 99))
def test_the_order_of_arrival_does_not_matter(a, b, delay, seed):
    random = np.random.default_rng(seed)
    lags = np.maximum.accumulate(np.arange(200) + random.integers(0, delay + 1, 200))
    timed = [*enumerate(tracks("a", a)), *zip(lags, tracks("b", b), strict=True)]
    late = [track for _, track in sorted(timed, key=lambda pair: pair[0])]
    assert cut(cutter(), late) == cut(cutter(), interleaved(tracks("a", a), tracks("b", b)))


@pytest.mark.parametrize(("ticks", "observed"), [(0, "a"), (5, "a"), (15, "ab")])
def test_a_dead_sense_stalls_nothing(ticks, observed):
    arriving = interleaved(tracks("a", [(10, 20), (60, 70)]), tracks("b", [(12, 18)], ticks))
    assert cut(cutter(), arriving) == [(10, 20, observed), (60, 70, "a")]


def test_activity_that_comes_too_late_is_counted():
    subject = cutter()
    assert cut(subject, [*tracks("a", [(10, 20)]), *tracks("b", [(12, 18)])]) == [(10, 20, "a")]
    assert "b (1x)" in subject.complaint()


def test_no_episode_spans_a_jump_back_in_time():
    loop = interleaved(tracks("a", [(2, 8), (40, 60)], 50), tracks("b", [(3, 6)], 50))
    assert cut(cutter(), loop + loop) == [(2, 8, "ab"), (40, 49, "a"), (2, 8, "ab")]


def test_endless_activity_is_cut_at_the_limit():
    arriving = interleaved(tracks("a", [(start, start + 8) for start in range(0, 100, 10)]), tracks("b", []))
    assert [end - start for start, end, _ in cut(cutter(longest=4), arriving)] == [40, 40, 18]


@pytest.mark.parametrize(("trigger", "outside"), [("manual", []), ("activity", [(150, 160, "a")])])
def test_an_episode_by_hand_holds_all_that_happens_in_it(trigger, outside):
    subject = cutter(trigger=trigger)
    arriving = interleaved(tracks("a", [(20, 30), (150, 160)]), tracks("b", [(70, 80)]))
    assert cut(subject, arriving[:22]) == []
    subject.start()
    with pytest.raises(UserError, match="already"):
        subject.start()
    assert cut(subject, arriving[22:202]) == []
    subject.stop()
    assert cut(subject, arriving[202:]) == [(10, 100, "ab"), *outside]


def test_fixed_frames_tile_the_stream():
    arriving = interleaved(tracks("a", [], 21), tracks("b", [], 21))
    assert cut(cutter(trigger="frames", period=0.5), arriving) == [(at, at + 5, "ab") for at in range(0, 20, 5)]


def test_a_follower_joins_the_leaders_episode_even_soon_after_the_last():
    arriving = interleaved(tracks("a", [(10, 20), (30, 45)]), tracks("b", [(12, 18), (31, 38), (100, 105)]))
    assert cut(cutter(lead="a", gap=0), arriving) == [(10, 20, "ab"), (30, 45, "ab"), (100, 105, "b")]
