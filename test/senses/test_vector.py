import numpy as np
import pytest
from scipy.signal import butter, lfilter
from support import T0, sense_episodes

from multimodal_perception.signals.samples import Reading, nanoseconds

PUSHES = range(3, 28, 5)


def felt(rate, cutoff, seed, pushes=PUSHES, step=0.0):
    """A force sensor that filters its noise above the `cutoff`, and may round to a `step`."""
    times = np.arange(30 * rate) / rate
    noise = lfilter(*butter(2, cutoff, fs=rate), np.random.default_rng(seed).normal(size=(40 * rate, 6)), axis=0)
    values = 1 + 0.02 * noise[-len(times) :] / noise.std()
    for start in pushes:
        values[:, 2] += 5 * np.sin(np.pi * (times - start).clip(0, 1))
    values = np.round(values / step) * step if step else values
    readings = (Reading(T0 + nanoseconds(time), row) for time, row in zip(times, values, strict=True))
    return sense_episodes(readings, kind="vector", size=6).times


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("rate", "cutoff", "step"), [(100, 40, 0), (100, 2, 0), (640, 5, 0), (100, 5, 0.03)])
def test_each_push_is_an_episode_however_smooth_the_noise(rate, cutoff, step, seed):
    assert felt(rate, cutoff, seed, step=step) == [pytest.approx((start, start + 1), abs=0.15) for start in PUSHES]


@pytest.mark.parametrize("seed", range(3))
def test_smooth_noise_is_no_episode(seed):
    assert felt(100, 1, seed, pushes=[]) == []
