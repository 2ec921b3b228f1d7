"""Slaney's mel scale and filters. They equal librosa's, which takes seconds to load."""

import numpy as np

from multimodal_perception.signals.samples import Array

# The scale is linear up to 15 mels, at 1 kHz, and logarithmic above.
_KNEE, _KNEE_MELS, _STEP = 1000.0, 15.0, np.log(6.4) / 27


def mel_edges(bands: int, low: float, high: float) -> Array:
    """In hertz: the lower edge of the first band, the middle of each, and the upper edge of the last."""
    ends = [
        _KNEE_MELS + np.log(each / _KNEE) / _STEP if each > _KNEE else each / _KNEE * _KNEE_MELS for each in (low, high)
    ]
    mels = np.linspace(ends[0], ends[1], bands + 2)
    return _KNEE * np.where(mels > _KNEE_MELS, np.exp(_STEP * (mels - _KNEE_MELS)), mels / _KNEE_MELS)


def mel_filters(frequencies: Array, edges: Array) -> Array:
    """Triangles that each sum to 1, as (frequencies, bands). Those above the highest frequency are empty."""
    triangles = np.array([np.interp(frequencies, edges[at : at + 3], [0, 1, 0]) for at in range(len(edges) - 2)]).T
    return (triangles / triangles.sum(axis=0).clip(1e-30)).astype(np.float32)
