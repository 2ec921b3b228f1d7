"""Voice activity: mel frames against the running noise floor."""

from typing import Any

import numpy as np

from multimodal_perception.errors import BadMessage
from multimodal_perception.senses.audio.spectra import analysis
from multimodal_perception.senses.contract import Span, Tracker
from multimodal_perception.settings import AudioSettings
from multimodal_perception.signals.samples import SECOND, Array, Sound, nanoseconds

_BLOCK = 0.1  # Seconds between updates of the noise floor.
_FLOOR_BLOCKS = 30
SILENCE = 1e-13  # Power a hertz, a little above the noise of 16-bit samples.
_CLICK = 0.023  # Seconds. What is loud for no longer than this and one window is no sound.
_PAUSE = nanoseconds(0.25)
_LEAD = nanoseconds(0.03)
_GAP = nanoseconds(0.5)
_MAX_AMPLITUDE = 1e10


class AudioTracker(Tracker):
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
        self._floor = np.sort(self._blocks, axis=0)[quiet] + SILENCE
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
