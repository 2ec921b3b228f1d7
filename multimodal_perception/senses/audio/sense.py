"""A sound as a mel spectrogram of a fixed size, and back."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from multimodal_perception.senses import drawing
from multimodal_perception.senses.audio import descriptor
from multimodal_perception.senses.audio.mel import mel_edges
from multimodal_perception.senses.audio.noise import SILENCE
from multimodal_perception.senses.audio.spectra import MIN_FREQUENCY, absolute_level, absolute_power, analysis
from multimodal_perception.senses.audio.tracker import AudioTracker
from multimodal_perception.senses.contract import Excerpt, Sense, Tracker
from multimodal_perception.settings import AudioSettings
from multimodal_perception.signals.decoding import starts_mp3, to_sound
from multimodal_perception.signals.mixing import Mixer
from multimodal_perception.signals.samples import SECOND, Array, Sound, stretch

_EDGE = 30.0  # Decibels below the peak at which a sound begins and ends.


class AudioSense(Sense):
    """Features: mel levels from 0 to 1 at each step, then the duration if it was stretched."""

    settings: AudioSettings

    def __init__(self, settings: AudioSettings) -> None:
        super().__init__(settings)
        self.width = settings.mels
        self.size = settings.steps * settings.mels + (settings.fit in ("stretch", "words"))
        stated = SimpleNamespace(
            sample_rate=settings.pcm_rate, channels=settings.pcm_channels, sample_format="S16LE", coding_format="wave"
        )
        self._info: Any = stated if settings.pcm_rate else None
        self._unchecked = True
        self._mixer = Mixer()

    def decode(self, message: Any, arrival: int) -> Sound | None:
        if hasattr(message, "coding_format"):
            self._info, self._unchecked = message, False
            return None
        if self._unchecked and starts_mp3(message):  # audio_capture's default, whatever pcm_rate says.
            self._info = SimpleNamespace(coding_format="mp3")
        self._unchecked = False
        return to_sound(message, arrival, self._info, self._mixer)

    def tracker(self, longest: int) -> Tracker:
        return AudioTracker(self.settings, longest)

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
        level = np.log10(power / (power.max() + SILENCE) + 10 ** (-decibels / 10)) * 10 / decibels + 1
        if self.settings.fit == "pad":
            return np.pad(level, ((0, steps), (0, 0)))[:steps].ravel().astype(np.float32)
        return np.append(stretch(level, steps), len(power) * self.settings.hop).astype(np.float32)

    def whole(self, signal: Sound) -> Array | None:
        tracker, rate = self.tracker(SECOND), signal.rate
        tracker.add(Sound(SECOND, np.pad(signal.samples, (rate, rate // 4)).astype(np.float32), rate))
        track, span = tracker.take(""), (2 * SECOND, 2 * SECOND + len(signal.samples) * SECOND // rate)
        return self.summarise(Excerpt(*span, track.stamps, track.rows, [span])) if signal.samples.any() else None

    def describe(self, features: Array) -> Array:
        return descriptor.cepstral_course(self.levels(features))

    def variants(self, features: Array) -> list[Array]:
        return [each.ravel() for each in descriptor.other_voices(self.levels(features))]

    def draw(self, features: Array, side: int) -> Array:
        return drawing.heat_map(self.timed_levels(features), side)

    def levels(self, features: Array) -> Array:
        """The mel spectrogram, as (steps, bands)."""
        return features[: len(features) // self.width * self.width].reshape(-1, self.width)

    def timed_levels(self, features: Array) -> Array:
        """The same at its true length, with a row for each hop."""
        levels = self.levels(features).clip(0)
        if self.settings.fit in ("stretch", "words"):
            return stretch(levels, round(float(np.clip(features[-1], 0.1, 60)) / self.settings.hop))
        audible = np.flatnonzero(levels.max(axis=1) > 0.05)
        return levels[: audible[-1] + 1] if self.settings.fit == "pad" and len(audible) else levels

    def centres(self) -> Array:
        """The middle frequency of each band."""
        return mel_edges(self.width, MIN_FREQUENCY, self.settings.max_frequency)[1:-1]

    def render(self, features: Array) -> Sound:
        rate = 16_000 if self.settings.max_frequency <= 8_000 else 48_000
        frames, levels, decibels = analysis(rate, self.settings), self.timed_levels(features), self.settings.range
        if self.settings.fit == "stream":
            return Sound(0, frames.sound(frames.spread_out(absolute_power(levels))).clip(-1, 1), rate)
        samples = frames.sound(
            frames.spread_out(10 ** ((levels.clip(0, 1) - 1) * decibels / 10) - 10 ** (-decibels / 10))
        )
        return Sound(0, 0.5 * samples / max(np.abs(samples).max(), 1e-9), rate)
