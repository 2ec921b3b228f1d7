import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import T0, sense_episodes

from multimodal_perception.signals.samples import Posture, nanoseconds


def ease(time, start, duration):
    share = np.clip((time - start) / duration, 0, 1)
    return share**2 * (3 - 2 * share)


def circle(time, start=2.0):
    angle = 2 * np.pi * ease(time, start, 1.5)
    return 0.2 * np.array([np.sin(angle), 1 - np.cos(angle)])


def postures(motion, rate=100, noise=0.0, seed=0):
    random = np.random.default_rng(seed)
    for time in np.arange(0, 7, 1 / rate):
        a, b = random.normal(motion(time), noise)
        yield Posture(T0 + nanoseconds(time), {"other": np.sin(time), "b": b, "a": a})


def gestures(samples, **settings):
    return sense_episodes(samples, **{"kind": "joints", "names": ["a", "b"]} | settings)


@given(st.integers(0, 99), st.sampled_from([25, 50, 100, 500]), st.floats(0, 0.002))
def test_a_gesture_is_found_and_rendered_at_any_rate(seed, rate, noise):
    found = gestures(postures(circle, rate, noise, seed))
    assert found.times == [pytest.approx((2.0, 3.5), abs=0.35)]
    motion = found.sense.render(found.features[0])
    truth = np.array([circle(found.times[0][0] + time) for time in motion.times])
    assert motion.names == ("a", "b")
    assert np.abs(motion.positions - truth).max() < 0.05


def test_an_idle_arm_and_other_joints_make_no_episode():
    assert gestures(postures(lambda time: np.zeros(2), noise=0.003)).times == []


def test_the_reach_to_a_gesture_is_left_out():
    def reaching(time):
        return circle(time) + np.array([1.0, 0.5]) * (ease(time, 1.1, 0.8) - ease(time, 3.6, 0.8))

    for trim, extent in [(True, [0.4, 0.4]), (False, [1.2, 0.9])]:
        found = gestures(postures(reaching), trim_reach=trim)
        assert np.ptp(found.sense.path(found.features[0]), axis=0) == pytest.approx(extent, abs=0.03)


def test_joints_may_come_in_separate_messages():
    split = (Posture(each.stamp, {name: value}) for each in postures(circle) for name, value in each.positions.items())
    found = gestures(split)
    assert (len(found.times), found.stream.skipped) == (1, 0)


def test_nan_is_counted_and_never_reaches_the_features():
    samples = list(postures(circle))
    samples[250].positions["a"] = np.nan
    found = gestures(samples)
    assert np.isfinite(found.features[0]).all()
    assert "skipped 1 of 700 messages: the position of a is NaN" in found.stream.complaint()


def test_a_missing_joint_is_named():
    found = gestures(postures(circle), names=["a", "elbow"])
    assert found.times == []
    assert "missing joint elbow: the topic has other, b, a" in found.stream.complaint()


@pytest.mark.parametrize("low", [-np.pi, 0])
def test_an_angle_that_wraps_gives_the_same_gesture(low):
    """It rests on the seam, so that its noise alone crosses it."""
    smooth = list(postures(lambda time: circle(time) + low, noise=0.001))
    wrapped = [
        Posture(each.stamp, {name: (value - low) % (2 * np.pi) + low for name, value in each.positions.items()})
        for each in smooth
    ]
    found, clean = gestures(wrapped), gestures(smooth)
    assert (found.times, found.stream.skipped) == (clean.times, 0)
    assert found.features[0][:-3] == pytest.approx(clean.features[0][:-3], abs=1e-3)


@pytest.mark.parametrize("noise", [0, 1e-5])
def test_a_joint_that_slides_by_a_centimetre_makes_a_gesture(noise):
    found = gestures(postures(lambda time: 0.3 + circle(time) / 40, noise=noise))
    assert found.times == [pytest.approx((2.0, 3.5), abs=0.35)]


@pytest.mark.parametrize("index", [100, 270])
@pytest.mark.parametrize("value", [-1.0, 2 * np.pi + 3, 65535.0])
def test_an_impossible_reading_is_left_out_and_counted(index, value):
    samples, clean = list(postures(circle)), gestures(postures(circle))
    samples[index].positions["b"] = value
    found = gestures(samples)
    assert found.features == [pytest.approx(clean.features[0], abs=0.05)]
    assert "skipped 1 of 700 messages: a reading of b is impossible" in found.stream.complaint()
