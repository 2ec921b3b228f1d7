import librosa
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import T0, correlation, sense_episodes

from multimodal_perception.senses.audio.mel import mel_edges, mel_filters
from multimodal_perception.signals.samples import SECOND, Sound


def room(rate, seconds=5, noise=0.002, seed=0):
    return np.random.default_rng(seed).normal(0, noise, rate * seconds)


def whistle(rate, at=2.0, seconds=5):
    time = np.arange(rate * seconds) / rate - at
    return 0.2 * np.sin(2 * np.pi * (500 * time + 1500 * time**2)) * ((time > 0) & (time < 0.5))


def heard(samples, rate, chunk=1600):
    chunks = (
        Sound(T0 + start * SECOND // rate, samples[start : start + chunk].astype(np.float32), rate)
        for start in range(0, len(samples), chunk)
    )
    return sense_episodes(chunks, kind="audio")


@given(st.sampled_from([8000, 11025, 22050, 44100, 48000]), st.integers(100, 20_000), st.floats(0.02, 3))
def test_rate_chunk_size_and_gain_do_not_matter(rate, chunk, gain):
    found = heard(gain * (room(rate) + whistle(rate)), rate, chunk)
    assert found.times == [pytest.approx((2.0, 2.5), abs=0.07)]
    assert correlation(found.features[0], heard(room(16000) + whistle(16000), 16000).features[0]) > 0.97


@pytest.mark.parametrize("noise", [0.0, 0.001, 0.2])
def test_steady_noise_is_no_episode(noise):
    assert heard(room(16000, 60, noise), 16000).times == []


def test_a_fan_that_starts_is_no_episode_but_a_sound_over_it_is():
    samples = room(16000, 12) * np.where(np.arange(12 * 16000) > 3 * 16000, 10, 1) + whistle(16000, 9, 12)
    assert heard(samples, 16000).times == [pytest.approx((9.0, 9.5), abs=0.07)]


def test_a_click_is_no_episode():
    samples = room(16000)
    samples[32000:32040] = 0.9
    assert heard(samples, 16000).times == []


def test_rendered_sound_is_heard_as_the_same():
    found = heard(room(16000) + whistle(16000), 16000)
    sound = found.sense.render(found.features[0])
    again = heard(np.pad(sound.samples, sound.rate), sound.rate)
    assert correlation(again.features[0], found.features[0]) > 0.85


@pytest.mark.parametrize(("bands", "low", "high"), [(10, 50, 4000), (80, 0, 8000), (24, 1200, 7600)])
def test_the_mel_filters_are_librosas(bands, low, high):
    theirs = librosa.filters.mel(sr=16_000, n_fft=1024, n_mels=bands, fmin=low, fmax=high, norm=1).T
    assert mel_filters(np.fft.rfftfreq(1024, 1 / 16_000), mel_edges(bands, low, high)) == pytest.approx(
        theirs, abs=1e-5
    )
