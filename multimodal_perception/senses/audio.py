"""Sounds from a microphone: mel frames, and voice activity against the running noise floor."""

from types import SimpleNamespace
from typing import Any

import librosa
import numpy as np

from multimodal_perception.errors import BadMessage
from multimodal_perception.senses.contract import Excerpt, Sense, Span, Tracker
from multimodal_perception.senses.spectra import MIN_FREQUENCY, absolute_level, absolute_power, analysis
from multimodal_perception.settings import AudioSettings
from multimodal_perception.signals.decoding import starts_mp3, to_sound
from multimodal_perception.signals.samples import SECOND, Array, Sound, nanoseconds, stretch

_BLOCK = 0.1  # Seconds between updates of the noise floor.
_FLOOR_BLOCKS = 30
_SILENCE = 1e-13  # Power a hertz, a little above the noise of 16-bit samples.
_EDGE = 30.0  # Decibels below the peak at which a sound begins and ends.
_CLICK = 0.023  # Seconds. What is loud for no longer than this and one window is no sound.
_PAUSE = nanoseconds(0.25)
_LEAD = nanoseconds(0.03)
_GAP = nanoseconds(0.5)
_MAX_AMPLITUDE = 1e10


class AudioSense(Sense):
    """Features: mel levels from 0 to 1 at each step, then the duration if it was stretched."""

    settings: AudioSettings

    def __init__(self, settings: AudioSettings) -> None:
        super().__init__(settings)
        self.width = settings.mels
        self.size = settings.steps * settings.mels + (settings.fit == "stretch")
        stated = SimpleNamespace(
            sample_rate=settings.pcm_rate, channels=settings.pcm_channels, sample_format="S16LE", coding_format="wave"
        )
        self._info: Any = stated if settings.pcm_rate else None
        self._unchecked = True

    def decode(self, message: Any, arrival: int) -> Sound | None:
        if hasattr(message, "coding_format"):
            self._info, self._unchecked = message, False
            return None
        if self._unchecked and starts_mp3(message):  # audio_capture's default, whatever pcm_rate says.
            self._info = SimpleNamespace(coding_format="mp3")
        self._unchecked = False
        return to_sound(message, arrival, self._info)

    def tracker(self, longest: int) -> Tracker:
        return _AudioTracker(self.settings, longest)

    def summarise(self, excerpt: Excerpt) -> Array | None:
        _, power = excerpt.active()
        if not len(power):
            return None
        steps, decibels = self.settings.steps, self.settings.range
        if self.settings.fit == "stream":
            return absolute_level(
                np.pad(power, ((max(steps - len(power), 0), 0), (0, 0)), mode="edge")[-steps:]
            ).ravel()
        loudness = power.sum(axis=1)
        audible = np.flatnonzero(loudness >= loudness.max() * 10 ** (-_EDGE / 10))
        power = power[audible[0] : audible[-1] + 1]
        level = np.log10(power / (power.max() + _SILENCE) + 10 ** (-decibels / 10)) * 10 / decibels + 1
        if self.settings.fit == "pad":
            return librosa.util.fix_length(level, size=steps, axis=0).ravel().astype(np.float32)
        return np.append(stretch(level, steps), len(power) * self.settings.hop).astype(np.float32)

    def whole(self, signal: Sound) -> Array | None:
        tracker, rate = self.tracker(SECOND), signal.rate
        tracker.add(Sound(SECOND, np.pad(signal.samples, (rate, rate // 4)).astype(np.float32), rate))
        track, span = tracker.take(""), (2 * SECOND, 2 * SECOND + len(signal.samples) * SECOND // rate)
        return self.summarise(Excerpt(*span, track.stamps, track.rows, [span])) if signal.samples.any() else None

    def levels(self, features: Array) -> Array:
        """The mel spectrogram, as (steps, bands)."""
        return features[: len(features) // self.width * self.width].reshape(-1, self.width)

    def timed_levels(self, features: Array) -> Array:
        """The same at its true length, with a row for each hop."""
        levels = self.levels(features).clip(0)
        if self.settings.fit == "stretch":
            return stretch(levels, round(float(np.clip(features[-1], 0.1, 60)) / self.settings.hop))
        audible = np.flatnonzero(levels.max(axis=1) > 0.05)
        return levels[: audible[-1] + 1] if self.settings.fit == "pad" and len(audible) else levels

    def centres(self) -> Array:
        """The middle frequency of each band."""
        return librosa.mel_frequencies(self.width + 2, fmin=MIN_FREQUENCY, fmax=self.settings.max_frequency)[1:-1]

    def render(self, features: Array) -> Sound:
        rate = 16_000 if self.settings.max_frequency <= 8_000 else 48_000
        frames, levels, decibels = analysis(rate, self.settings), self.timed_levels(features), self.settings.range
        if self.settings.fit == "stream":
            return Sound(0, frames.sound(frames.spread_out(absolute_power(levels))).clip(-1, 1), rate)
        samples = frames.sound(
            frames.spread_out(10 ** ((levels.clip(0, 1) - 1) * decibels / 10) - 10 ** (-decibels / 10))
        )
        return Sound(0, 0.5 * samples / max(np.abs(samples).max(), 1e-9), rate)


class _AudioTracker(Tracker):
    """Rows are the mel power above the noise floor, which is the quieter blocks' power in each band."""

    def __init__(self, settings: AudioSettings, longest: int) -> None:
        super().__init__(longest)
        self._settings = settings
        self._threshold = 10 ** (settings.threshold / 10)
        self._pending = np.empty(0, np.float32)
        self._rate = self._end = 0
        self._blocks = np.empty((0, settings.mels), np.float32)
        self._floor = np.empty(0)
        self._voice: Span | None = None
        self._loud_frames = 0
        self._loud_power: Any = 0.0
        analysis(48_000, settings)  # librosa takes seconds to load: not in a callback.

    def add(self, sample: Sound) -> None:
        if not np.abs(sample.samples).max(initial=0) < _MAX_AMPLITUDE:
            raise BadMessage("an audio chunk holds values out of all range")
        if sample.rate != self._rate or abs(sample.stamp - self._end) > _GAP:
            self._pending, self._rate = self._pending[:0], sample.rate
        self._end = sample.stamp + len(sample.samples) * SECOND // sample.rate
        self._pending = np.concatenate([self._pending, sample.samples], dtype=np.float32)
        frames = analysis(sample.rate, self._settings)
        window, hop, count = len(frames.window), frames.hop, round(_BLOCK / self._settings.hop)
        block = window + (count - 1) * hop
        while len(self._pending) >= block:
            # Jitter in the chunks' stamps must not turn time back.
            first = max(self._end - (len(self._pending) - window // 2) * SECOND // sample.rate, self.now + 1)
            stamps = [first + start // sample.rate for start in range(0, count * hop * SECOND, hop * SECOND)]
            self._listen(stamps, frames.mel_power(self._pending[:block]))
            self._pending = self._pending[count * hop :]

    def decided(self) -> int:
        return self._voice[0] if self._voice else self.now - _LEAD

    def ongoing(self) -> Span | None:
        if not self._voice or self._loud_frames * self._settings.hop <= self._settings.window + _CLICK:
            return None
        # A fan that starts is loud only until the floor has risen to it. A sound stays above the floor after it.
        return self._voice if np.mean(self._loud_power / self._loud_frames / self._floor) > self._threshold else None

    def _listen(self, stamps: list[int], power: Array) -> None:
        self._blocks = np.concatenate([self._blocks[1 - _FLOOR_BLOCKS :], power.sum(axis=0)[None] / len(power)])
        quiet = len(self._blocks) // 4
        self._floor = np.sort(self._blocks, axis=0)[quiet] + _SILENCE
        self.stamps += stamps
        self.rows.extend(power if self._settings.fit == "stream" else np.maximum(power - 2 * self._floor, 0))
        self.now = stamps[-1]
        for index in (power @ (1 / self._floor) > self._threshold * len(self._floor)).nonzero()[0].tolist():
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
