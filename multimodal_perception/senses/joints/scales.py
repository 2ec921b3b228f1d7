"""How small a motion counts, for each joint. A joint state does not say which joints slide, and are in metres."""

from collections import deque

import numpy as np

from multimodal_perception.settings import JointsSettings
from multimodal_perception.signals.samples import Array

DEAD_BAND, MIN_TRAVEL = 0.01, 0.05  # Radians, for a limb.
_LIMB = 0.5  # The range from which a joint is surely a limb's.
_FINEST = 1 / 25
_BLOCKS = 20
_NOISE_MARGIN = 5.0


class Scales:
    """The thresholds of a limb, scaled down as far as a joint's range and its noise are both smaller."""

    def __init__(self, settings: JointsSettings) -> None:
        self._settings, count = settings, len(settings.names)
        self._low, self._high = np.full(count, np.inf), np.full(count, -np.inf)
        self._spreads: deque[Array] = deque(maxlen=_BLOCKS)
        self._scales, self._noise = np.ones(count), np.zeros(count)
        self.rescale(0.0)

    def observe(self, block: Array) -> None:
        """Take in a fraction of a second of readings. The quietest recent block shows the noise."""
        low, high = block.min(axis=0), block.max(axis=0)
        self._low, self._high = np.minimum(self._low, low), np.maximum(self._high, high)
        self._spreads.append(high - low)
        self._noise = _NOISE_MARGIN * np.min(self._spreads, axis=0)
        self._scales = np.maximum(self._noise / DEAD_BAND, (self._high - self._low) / _LIMB).clip(_FINEST, 1)

    def rescale(self, travel: float) -> None:
        """While one joint is travelling far, the small motions of the others do not count."""
        scales = np.maximum(self._scales, min(travel / _LIMB, 1)).tolist()
        self.is_coarse = min(scales) == 1
        self.dead_bands = [self._settings.dead_band or DEAD_BAND * scale for scale in scales]
        self.min_travels = [self._settings.min_travel or MIN_TRAVEL * scale for scale in scales]
        self.leaps = list(map(max, self.min_travels, (self._noise / 2).tolist()))  # A smaller spike does no harm.
