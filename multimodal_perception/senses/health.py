"""What a stream holds, what is wrong with it, and the fix. `check` and /diagnostics both show this."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from multimodal_perception.senses.joints.units import seem_degrees
from multimodal_perception.senses.vision.garbling import garbling
from multimodal_perception.settings import JointsSettings, SenseSettings
from multimodal_perception.signals.samples import SECOND, Array, Picture, Posture, Reading, Sample, Sound

_GAP = SECOND // 4  # And five times the usual interval.
_LOOK_EVERY = SECOND // 2
_CLOSE_LOOKS = 8  # One look in this many is for garbled pictures.
_SLOWEST_JOINTS = 15.0
_QUIETEST = 2**-10  # Five bits of sixteen.
_CLIPPED = 0.01  # Of the chunks, and of the samples in such a chunk.


@dataclass
class Finding:
    """`offset` is how many seconds the stamps are ahead of their arrival."""

    sense: str
    topic: str = ""
    type: str = ""
    messages: int = 0
    rate: float = 0.0
    size: str = ""
    units: str = ""
    offset: float = 0.0
    gaps: int = 0
    longest_gap: float = 0.0
    faults: list[str] = field(default_factory=list)


class Health:
    """It looks into only two samples a second, so that it can stay on."""

    def __init__(self, settings: SenseSettings) -> None:
        self._settings = settings
        self._count = self._elapsed = self._gaps = self._longest = self._looked = self._looks = 0
        self._stamp = self._arrival = self._heard = self._clipped = 0
        self._latest: Sample | None = None
        self._peak = 0.0
        self._joints = dict.fromkeys(settings.names if isinstance(settings, JointsSettings) else (), 0.0)
        self._garbled = Counter[str | None]()

    def note(self, sample: Sample, arrival: int) -> None:
        step = sample.stamp - self._stamp
        if self._count and step > 0:
            if step > _GAP and self._elapsed and step * (self._count - 1) > 5 * self._elapsed:
                self._gaps, self._longest = self._gaps + 1, max(self._longest, step)
            else:
                self._elapsed += step
                if isinstance(sample, Sound):
                    self._heard += len(sample.samples) * SECOND // sample.rate
        self._count, self._stamp, self._arrival, self._latest = self._count + 1, sample.stamp, arrival, sample
        if isinstance(sample, Sound) or abs(sample.stamp - self._looked) >= _LOOK_EVERY:
            self._look(sample)
            self._looked, self._looks = sample.stamp, self._looks + 1

    def _look(self, sample: Sample) -> None:
        match sample:
            case Posture(_, positions):
                self._joints = {name: max(most, abs(positions.get(name, 0))) for name, most in self._joints.items()}
            case Picture(_, pixels):
                self._peak = max(self._peak, float(np.ptp(pixels[::8, ::8])))
                if self._looks % _CLOSE_LOOKS == 0:
                    self._garbled[garbling(pixels)] += 1
            case Sound(_, samples, _):
                peak = float(np.abs(samples).max(initial=0))
                self._peak = max(self._peak, peak)
                self._clipped += peak > max(0.9 * self._peak, 0.1) and _is_clipped(samples)
            case Reading(_, values):
                self._peak = max(self._peak, float(np.abs(values).max(initial=0)))

    def finding(self, sense: str) -> Finding:
        rate = (self._count - 1 - self._gaps) * SECOND / self._elapsed if self._elapsed else 0.0
        found = Finding(
            sense, messages=self._count, rate=round(rate, 1), gaps=self._gaps, longest_gap=self._longest / SECOND
        )
        found.offset = round((self._stamp - self._arrival) / SECOND, 3) if self._arrival else 0.0
        if self._count > 50 and not self._elapsed:
            found.faults.append("neither its stamps nor its times of arrival advance; check the clock")
        match self._latest:
            case Posture(_, positions):
                doubted = getattr(self._settings, "degrees", False) is not True and seem_degrees(self._joints.values())
                found.size, found.units = f"{len(positions)} joints", "degrees?" if doubted else "rad"
                if doubted:
                    peak = max(peak for peak in self._joints.values() if peak <= 360)
                    found.faults.append(f"positions reach {peak:.0f}; if they are degrees, set `degrees: true`")
                if 0 < rate < _SLOWEST_JOINTS:
                    found.faults.append(f"{rate:.0f} Hz is too slow for gestures; publish at 50 Hz or more")
            case Picture(_, pixels):
                found.size, found.units = f"{pixels.shape[1]}x{pixels.shape[0]}", "8-bit RGB"
                if self._peak < 20:
                    found.faults.append("the pictures are black or blank; check the lens, exposure and encoding")
                found.faults += [
                    f"the pictures are not in their stated encoding: {sign}; correct the driver's encoding"
                    for sign, count in self._garbled.items()
                    if sign and 2 * count > self._garbled.total()
                ]
            case Sound(_, samples, sample_rate):
                found.size, found.units = f"{len(samples)} samples at {sample_rate} Hz", f"peak {self._peak:.3f} of 1"
                if not self._peak:
                    found.faults.append("every sample is zero; unmute the microphone, or choose another input")
                elif self._peak < _QUIETEST:
                    found.faults.append(
                        "the sound is close to silence; if anything was said, raise the microphone's gain"
                    )
                if self._clipped > max(_CLIPPED * self._count, 2):
                    found.faults.append("the sound is clipped; lower the microphone's gain")
                if self._elapsed > 3 * SECOND and abs((speed := self._heard / self._elapsed) - 1) > 0.05:
                    found.faults.append(
                        f"{speed:.2f} s of sound come each second; correct its rate and channels, or find the loss"
                    )
            case Reading(_, values):
                found.size, found.units = f"{len(values)} values", f"up to {self._peak:.3g}"
        return found


def _is_clipped(samples: Array) -> bool:
    """Whether it swings widely, and dwells at full scale or at extremes of its own."""
    low, high = samples.min(), samples.max()
    flat = ((samples == low) | (samples == high))[1:] & (samples[1:] == samples[:-1])
    return bool(high - low > 0.1 and (flat | (np.abs(samples[1:]) > 0.99)).mean() > _CLIPPED)
