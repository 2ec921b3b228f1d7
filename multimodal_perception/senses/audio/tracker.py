"""Voice activity: mel frames against the running noise floor."""

from abc import abstractmethod
from dataclasses import dataclass, field

import numpy as np

from multimodal_perception.errors import BadMessage
from multimodal_perception.senses.audio.noise import FAINT, Noise, is_musical
from multimodal_perception.senses.audio.spectra import analysis
from multimodal_perception.senses.contract import Span, Tracker
from multimodal_perception.settings import AudioSettings
from multimodal_perception.signals.samples import SECOND, Array, Sound, nanoseconds

_BLOCK = 0.1  # Seconds between updates of the noise floor.
_CLICK = 0.023  # Seconds. What is loud for no longer than this and one window is no sound.
_HISS = 0.3  # Seconds of steady noise that end a sound.
_RANGE = 5e-4  # What is this much fainter than a sound's peak is no part of it and, if faint, no sound soon after it.
_FADING = 0.99  # Of that peak, in each block: 4 dB in 10 s.
_PAUSE = nanoseconds(0.25)
_LEAD = nanoseconds(0.03)
_GAP = nanoseconds(0.5)
_MAX_AMPLITUDE = 1e10


@dataclass
class _Voice:
    """The loud frames of a sound that has not ended."""

    start: int
    stamps: list[int] = field(default_factory=list)
    frames: list[Array] = field(default_factory=list)
    peak: float = 0.0


class MelTracker(Tracker):
    """Turns chunks of any size into blocks of mel frames."""

    def __init__(self, settings: AudioSettings, longest: int) -> None:
        super().__init__(longest)
        self._settings = settings
        self._pending = np.empty(0, np.float32)
        self._rate = self._end = 0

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

    @abstractmethod
    def _listen(self, stamps: list[int], power: Array) -> None:
        """Take in a block, as (frames, bands)."""


class AudioTracker(MelTracker):
    """Rows are the mel power above the noise floor."""

    def __init__(self, settings: AudioSettings, longest: int) -> None:
        super().__init__(settings, longest)
        self._noise = Noise(round(_BLOCK / settings.hop), settings.mels, 10 ** (settings.threshold / 10))
        self._voice: _Voice | None = None
        self._loudest = 0.0

    def decided(self) -> int:
        return self._voice.start if self._voice else self.now - _LEAD

    def ongoing(self) -> Span | None:
        voice, hop, window = self._voice, self._settings.hop, self._settings.window
        if not voice or len(voice.frames) * hop <= window + _CLICK:
            return None
        frames, lag = np.array(voice.frames), max(round(window / hop), 1)
        if voice.peak < FAINT and (voice.peak < _RANGE * self._loudest or is_musical(frames, lag)):
            return None
        # A fan that starts is loud only until the floor has risen to it. A sound stays above the floor after it.
        if not self._noise.stand_out(frames.mean(axis=0, keepdims=True))[0]:
            return None
        first = np.argmax(frames.mean(axis=1) > _RANGE * voice.peak)
        return voice.stamps[first] - _LEAD, voice.stamps[-1] + _LEAD

    def cause(self) -> str:
        if self._voice:
            return "the sound never falls back to its noise floor; quieten the room, or raise the sense's `threshold`"
        return (
            "no sound rises above its noise floor; check that this is the right microphone, and bring it nearer or "
            "quieten the room"
        )

    def _listen(self, stamps: list[int], power: Array) -> None:
        loud = self._noise.loud_frames(power).nonzero()[0].tolist()
        self.stamps += stamps
        self.rows.extend(power if self._settings.fit == "stream" else np.maximum(power - 2 * self._noise.floor, 0))
        self.now, self._loudest = stamps[-1], _FADING * self._loudest
        if loud:
            levels = power.mean(axis=1).tolist()
            for index in loud:
                self._close(stamps[index])
                self._hear(stamps[index], power[index], levels[index])
            self._drop_hiss(round(_HISS / self._settings.hop))
        self._close(self.now)

    def _hear(self, stamp: int, frame: Array, level: float) -> None:
        voice = self._voice = self._voice or _Voice(stamp - _LEAD)
        if level > _RANGE * voice.peak:
            voice.peak = max(voice.peak, level)
            voice.stamps.append(stamp)
            voice.frames.append(frame)

    def _drop_hiss(self, count: int) -> None:
        """Take the last frames off the sound, if they are only noise."""
        voice = self._voice
        if voice and len(voice.frames) >= count and self._noise.learn_hiss(np.array(voice.frames[-count:])):
            del voice.stamps[-count:], voice.frames[-count:]
            self._voice = voice if voice.frames else None

    def _close(self, now: int) -> None:
        voice = self._voice
        if voice and (now - voice.stamps[-1] - _LEAD > _PAUSE or now - voice.start > self.longest):
            if self.ongoing():
                self._drop_hiss(len(voice.frames))
            self.spans += filter(None, [self.ongoing()])
            self._voice, self._loudest = None, max(self._loudest, voice.peak)
