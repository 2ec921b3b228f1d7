"""What a stream holds, what is wrong with it, and the fix. `check` and /diagnostics both show this."""

from dataclasses import dataclass, field

import numpy as np

from multimodal_perception.signals.samples import SECOND, Picture, Posture, Reading, Sample, Sound

_GAP = SECOND // 4  # And five times the usual interval.
_LOOK_EVERY = SECOND // 2
_SLOWEST_JOINTS = 15.0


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

    def __init__(self) -> None:
        self._count = self._elapsed = self._gaps = self._longest = self._looked = 0
        self._stamp = self._arrival = self._heard = 0
        self._latest: Sample | None = None
        self._peak = 0.0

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
            self._looked, self._peak = sample.stamp, max(self._peak, _peak(sample))

    def finding(self, sense: str) -> Finding:
        rate = (self._count - 1 - self._gaps) * SECOND / self._elapsed if self._elapsed else 0.0
        found = Finding(
            sense, messages=self._count, rate=round(rate, 1), gaps=self._gaps, longest_gap=self._longest / SECOND
        )
        found.offset = round((self._stamp - self._arrival) / SECOND, 3) if self._arrival else 0.0
        match self._latest:
            case Posture(_, positions):
                found.size, found.units = f"{len(positions)} joints", "degrees?" if self._peak > 4 * np.pi else "rad"
                if found.units != "rad":
                    found.faults.append(f"positions reach {self._peak:.0f}; if they are degrees, set `degrees: true`")
                if 0 < rate < _SLOWEST_JOINTS:
                    found.faults.append(f"{rate:.0f} Hz is too slow for gestures; publish at 50 Hz or more")
            case Picture(_, pixels):
                found.size, found.units = f"{pixels.shape[1]}x{pixels.shape[0]}", "8-bit RGB"
                if self._peak < 20:
                    found.faults.append("the pictures are black or blank; check the lens, exposure and encoding")
            case Sound(_, samples, sample_rate):
                found.size, found.units = f"{len(samples)} samples at {sample_rate} Hz", f"peak {self._peak:.3f} of 1"
                if not self._peak:
                    found.faults.append("every sample is zero; unmute the microphone, or choose another input")
                if self._elapsed > 3 * SECOND and abs((speed := self._heard / self._elapsed) - 1) > 0.05:
                    found.faults.append(
                        f"{speed:.2f} s of sound come each second; correct its rate and channels, or find the loss"
                    )
            case Reading(_, values):
                found.size, found.units = f"{len(values)} values", f"up to {self._peak:.3g}"
        return found


def _peak(sample: Sample) -> float:
    if isinstance(sample, Picture):
        return float(np.ptp(sample.pixels[::8, ::8]))
    if isinstance(sample, Posture):
        return max((abs(value) for value in sample.positions.values() if value == value), default=0.0)
    return float(np.abs(sample.samples if isinstance(sample, Sound) else sample.values).max(initial=0))
