"""Speech in a room. The sense cuts it into sentences; its encoder offers each stretch of one as a possible word."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from multimodal_perception.senses.audio.noise import SILENCE
from multimodal_perception.senses.audio.sense import AudioSense
from multimodal_perception.senses.audio.tracker import MelTracker
from multimodal_perception.senses.contract import Excerpt, Span, Tracker
from multimodal_perception.settings import AudioSettings
from multimodal_perception.signals.samples import Array, nanoseconds, stretch

_PAUSE = nanoseconds(0.27)  # Longer than the closure of a consonant, and shorter than a breath.
_MARGIN = nanoseconds(0.04)
_SHORTEST = 0.08  # Seconds of speech in a sentence.
_TONES = 0.15  # The share of the bands that a motor's whine may fill.
_FLOOR_BLOCKS = 40
_ECHO, _ECHO_DELAY = 0.6, 0.06  # Up to this share of the power may be the echo of so many seconds before.
_CLEAR = 10 ** (30 / 10)  # If a sentence is nearer to the floor than this, the noise hides its echo.
_MUFFLED = 10 ** (
    -18 / 10
)  # What is this near to the loudest moment, and well above the floor, goes on with the sentence.
_DEPTH = 10 ** (-35 / 10)  # What is this much fainter than the sentence's loudest moment is no part of it.


class SentenceSense(AudioSense):
    """An episode's features are its mel power at each hop from its start, as (hops, bands).

    What is kept of a word, and rendered, is its cut-out sound: `size` values, as for any other sound.
    """

    def tracker(self, longest: int) -> Tracker:
        return SentenceTracker(self.settings, longest)

    def summarise(self, excerpt: Excerpt) -> Array | None:
        power = excerpt.rows[(excerpt.stamps >= excerpt.start) & (excerpt.stamps <= excerpt.end)]
        return power if excerpt.spans and len(power) else None

    def timed_levels(self, features: Array) -> Array:
        if features.ndim == 1:
            return super().timed_levels(features)
        decibels = self.settings.range
        return np.log10(features / (features.max() + SILENCE) + 10 ** (-decibels / 10)) * 10 / decibels + 1

    def cut_out(self, power: Array, start: float, end: float) -> Array:
        """The word between two times, in seconds, less the sentence's steady noise."""
        hop, clean = self.settings.hop, np.maximum(power - 3 * np.quantile(power, 0.1, axis=0), 0)
        word = self.timed_levels(clean[max(int(start / hop), 0) : int(end / hop) + 1])
        return np.append(stretch(word, self.settings.steps), len(word) * hop).astype(np.float32)


class SentenceTracker(MelTracker):
    """Rows are mel power. Speech rises above the noise floor in many bands at once, where a motor's tone fills few."""

    def __init__(self, settings: AudioSettings, longest: int) -> None:
        super().__init__(settings, longest)
        self._means = np.empty((0, settings.mels), np.float32)
        self._before = np.zeros((max(round(_ECHO_DELAY / settings.hop), 2) + 2, settings.mels), np.float32)
        self._start = self._last = self._frames = 0  # Of the sentence that is going on, if it has any frames.
        self._peak = 0.0

    def decided(self) -> int:
        return (self._start if self._frames else self.now) - _MARGIN

    def ongoing(self) -> Span | None:
        is_speech = self._frames * self._settings.hop >= _SHORTEST
        return (self._start - _MARGIN, min(self._last + _MARGIN, self.now)) if is_speech else None

    def cause(self) -> str:
        if self._frames:
            return "the talk or the noise never pauses; quieten the room, or raise the sense's `threshold`"
        return "no speech rises above its noise floor; check that this is the right microphone, and bring it nearer"

    def _listen(self, stamps: list[int], power: Array) -> None:
        self.stamps += stamps
        self.rows.extend(power)
        self.now = stamps[-1]
        self._means = np.concatenate([self._means[1 - _FLOOR_BLOCKS :], power.mean(axis=0)[None]])
        floor = np.sort(self._means, axis=0)[len(self._means) // 8] + SILENCE
        # Late reverberation is taken off as a share of the earlier power (Lebart et al., 2001).
        recent = np.concatenate([self._before, power])
        self._before, earlier = recent[len(power) :], sliding_window_view(recent, 5, axis=0)[: len(power)].mean(axis=2)
        echo = _ECHO * earlier * (self._peak > _CLEAR * floor.sum())
        direct = np.maximum(power - echo, np.minimum(power, floor)) + SILENCE
        rises = np.sort(direct / floor, axis=1)[:, : -round(_TONES * len(floor))].mean(axis=1)
        is_loud = rises > 10 ** (self._settings.threshold / 10)
        excesses, noise = (power - np.maximum(floor, earlier)).clip(0).sum(axis=1), floor.sum()
        for stamp, level, excess, loud in zip(stamps, power.sum(axis=1), excesses, is_loud, strict=True):
            if self._frames and (stamp - self._last > _PAUSE or stamp - self._start > self.longest - 2 * _MARGIN):
                self.spans += filter(None, [self.ongoing()])
                self._frames, self._peak = 0, 0.0
            # A muffled word fills as few bands as a tone does, but it changes, and is nearly as loud as its sentence.
            goes_on = self.ongoing() and excess > max(_MUFFLED * self._peak, 3 * noise)
            if goes_on or (loud and level > _DEPTH * self._peak):
                self._start = self._start if self._frames else stamp
                self._last, self._frames, self._peak = stamp, self._frames + 1, max(self._peak, level)
