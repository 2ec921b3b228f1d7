"""The fixed descriptor of a sound. Saved models hold it, so a change needs a migration."""

from functools import cache

import numpy as np

from multimodal_perception.senses.pooling import pooling, resample_evenly, unit
from multimodal_perception.signals.samples import Array, rows_at, stretch

_CEPSTRA, _SOUND_CELLS = 12, 6


def cepstral_course(levels: Array) -> Array:
    """The course of the mel cepstrum, on a time line that dwells on the loud parts."""
    levels = resample_evenly(levels, levels.max(axis=1).clip(0.02) ** 2, len(levels))
    cepstra = levels @ _cosines(levels.shape[1])
    cepstra *= np.arange(1, cepstra.shape[1] + 1) ** 0.75
    cepstra -= 0.5 * cepstra.mean(axis=0)  # The mean is partly the word, and partly the voice and the microphone.
    pool = pooling(len(levels), _SOUND_CELLS)
    return unit(np.append(pool @ cepstra, pool @ np.gradient(cepstra, axis=0) * len(levels) / 10))


@cache
def _cosines(bands: int) -> Array:
    """The first columns of the orthonormal discrete cosine transform."""
    cosines = np.cos(np.pi * np.outer(np.arange(bands) + 0.5, np.arange(min(_CEPSTRA, bands))) / bands)
    return cosines / np.linalg.norm(cosines, axis=0)


def other_voices(levels: Array) -> list[Array]:
    """A spectrogram from a shorter and a longer vocal tract, and with a faint beginning or end unheard."""
    steps, bands = levels.shape
    warped = [rows_at(levels.T, np.arange(bands) * factor).T for factor in (0.88, 1.12)]
    return warped + [stretch(part, steps) for part in (levels[steps // 8 :], levels[: steps - steps // 6])]
