"""Sounds from a microphone: mel frames, and voice activity against the running noise floor."""

from collections import deque
from functools import lru_cache
from types import SimpleNamespace
from typing import Any

import librosa
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from multimodal_perception.errors import BadMessage
from multimodal_perception.senses.contract import Excerpt, Sense, Span, Tracker
from multimodal_perception.settings import AudioSettings
from multimodal_perception.signals.decoding import to_sound
from multimodal_perception.signals.samples import SECOND, Array, Sound, nanoseconds, stretch

_MIN_FREQUENCY = 80.0
_BLOCK = 0.1  # Seconds between updates of the noise floor.
_FLOOR_BLOCKS = 30
_SILENCE = 1e-13  # Power a hertz, a little above the noise of 16-bit samples.
_RANGE = 45.0  # Decibels below the peak that the features keep.
_EDGE = 30.0  # Decibels below the peak at which a sound begins and ends.
_CLICK = 0.023  # Seconds. What is loud for no longer than this and one window is no sound.
_PAUSE = nanoseconds(0.25)
_LEAD = nanoseconds(0.03)
_GAP = nanoseconds(0.5)
_MAX_AMPLITUDE = 1e10


class AudioSense(Sense):
    """Features: mel levels from 0 to 1 (the peak) at each step, then the duration if it was stretched."""

    settings: AudioSettings

    def __init__(self, settings: AudioSettings) -> None:
        super().__init__(settings)
        self.width = settings.mels
        self.size = settings.steps * settings.mels + (settings.fit == "stretch")
        stated = SimpleNamespace(
            sample_rate=settings.pcm_rate, channels=settings.pcm_channels, sample_format="S16LE", coding_format="wave"
        )
        self._info: Any = stated if settings.pcm_rate else None

    def decode(self, message: Any, arrival: int) -> Sound | None:
        if hasattr(message, "coding_format"):
            self._info = message
            return None
        return to_sound(message, arrival, self._info)

    def tracker(self, longest: int) -> Tracker:
        return _AudioTracker(self.settings, longest)

    def summarise(self, excerpt: Excerpt) -> Array | None:
        _, power = excerpt.active()
        if not len(power):
            return None
        loudness = power.sum(axis=1)
        audible = np.flatnonzero(loudness >= loudness.max() * 10 ** (-_EDGE / 10))
        power = power[audible[0] : audible[-1] + 1]
        level = np.log10(power / (power.max() + _SILENCE) + 10 ** (-_RANGE / 10)) * 10 / _RANGE + 1
        steps = self.settings.steps
        if self.settings.fit == "pad":
            return librosa.util.fix_length(level, size=steps, axis=0).ravel().astype(np.float32)
        return np.append(stretch(level, steps), len(power) * self.settings.hop).astype(np.float32)

    def levels(self, features: Array) -> Array:
        """The mel spectrogram, as (steps, bands)."""
        return features[: self.settings.steps * self.width].reshape(-1, self.width)

    def render(self, features: Array) -> Sound:
        rate = 16_000 if self.settings.max_frequency <= 8_000 else 48_000
        window, bands = _analysis(rate, self.settings)
        level = self.levels(features).clip(0, 1)
        if self.settings.fit == "stretch":
            level = stretch(level, int(np.clip(features[-1], 0.1, 60) / self.settings.hop))
        power = 10 ** ((level - 1) * _RANGE / 10) - 10 ** (-_RANGE / 10)
        spectrum = np.sqrt(power.clip(0) @ (bands / bands.max(axis=0).clip(1e-30)).T)
        samples = librosa.griffinlim(
            spectrum.T, hop_length=round(rate * self.settings.hop), n_fft=len(window), init=None
        )
        return Sound(0, (0.5 * samples / max(np.abs(samples).max(), 1e-9)).astype(np.float32), rate)


@lru_cache(maxsize=8)
def _analysis(rate: int, settings: AudioSettings) -> tuple[Array, Array]:
    """The window, and the matrix from squared FFT bins to each band's power a hertz."""
    length = 2 * round(rate * settings.window / 2)
    window = np.hanning(length + 1)[:-1]
    bands = librosa.filters.mel(
        sr=rate, n_fft=length, n_mels=settings.mels, fmin=_MIN_FREQUENCY, fmax=settings.max_frequency, norm=1
    )
    return window.astype(np.float32), (bands.T / (rate * np.sum(window**2))).astype(np.float32)


class _AudioTracker(Tracker):
    """Rows are the mel power above the noise floor, which is the quieter blocks' power in each band."""

    def __init__(self, settings: AudioSettings, longest: int) -> None:
        super().__init__(longest)
        self._settings = settings
        self._threshold = 10 ** (settings.threshold / 10)
        self._pending = np.empty(0, np.float32)
        self._rate = self._end = 0
        self._blocks: deque[Array] = deque(maxlen=_FLOOR_BLOCKS)
        self._floor = np.empty(0)
        self._voice: Span | None = None
        self._loud_frames = 0
        self._loud_power: Any = 0.0
        _analysis(48_000, settings)  # librosa takes seconds to load: not in a callback.

    def add(self, sample: Sound) -> None:
        if not np.abs(sample.samples).max(initial=0) < _MAX_AMPLITUDE:
            raise BadMessage("an audio chunk holds values out of all range")
        if sample.rate != self._rate or abs(sample.stamp - self._end) > _GAP:
            self._pending, self._rate = self._pending[:0], sample.rate
        self._end = sample.stamp + len(sample.samples) * SECOND // sample.rate
        self._pending = np.concatenate([self._pending, sample.samples], dtype=np.float32)
        window, bands = _analysis(sample.rate, self._settings)
        hop, count = round(sample.rate * self._settings.hop), round(_BLOCK / self._settings.hop)
        block = len(window) + (count - 1) * hop
        while len(self._pending) >= block:
            frames = sliding_window_view(self._pending[:block], len(window))[::hop]
            # Jitter in the chunks' stamps must not turn time back.
            first = max(self._end - (len(self._pending) - len(window) // 2) * SECOND // sample.rate, self.now + 1)
            stamps = [first + index * hop * SECOND // sample.rate for index in range(count)]
            self._listen(stamps, np.abs(fft.rfft(frames * window)) ** 2 @ bands)
            self._pending = self._pending[count * hop :]

    def decided(self) -> int:
        return self._voice[0] if self._voice else self.now - _LEAD

    def ongoing(self) -> Span | None:
        if not self._voice or self._loud_frames * self._settings.hop <= self._settings.window + _CLICK:
            return None
        # A fan that starts is loud only until the floor has risen to it. A sound stays above the floor after it.
        return self._voice if np.mean(self._loud_power / self._loud_frames / self._floor) > self._threshold else None

    def _listen(self, stamps: list[int], power: Array) -> None:
        self._blocks.append(power.mean(axis=0))
        quiet = len(self._blocks) // 4
        self._floor = np.partition(np.array(self._blocks), quiet, axis=0)[quiet] + _SILENCE
        self.stamps += stamps
        self.rows.extend(np.maximum(power - 2 * self._floor, 0))
        self.now = stamps[-1]
        for index in np.flatnonzero((power / self._floor).mean(axis=1) > self._threshold):
            self._close(stamps[index])
            if not self._voice:
                self._voice, self._loud_frames, self._loud_power = (stamps[index] - _LEAD, 0), 0, 0.0
            self._voice = (self._voice[0], stamps[index] + _LEAD)
            self._loud_frames += 1
            self._loud_power = self._loud_power + power[index]
        self._close(self.now)

    def _close(self, now: int) -> None:
        if self._voice and (now - self._voice[1] > _PAUSE or now - self._voice[0] > self.longest):
            self.spans += filter(None, [self.ongoing()])
            self._voice = None
