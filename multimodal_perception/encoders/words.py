"""A sentence as the stretches of it that may be words. There is no transcript, so any language will do."""

import numpy as np

from multimodal_perception.encoders.codec import PartsCodec
from multimodal_perception.encoders.whisper import Whisper
from multimodal_perception.senses import SentenceSense
from multimodal_perception.signals.parts import Parts
from multimodal_perception.signals.samples import Array

_LENGTHS = (0.2, 0.3, 0.5)  # Seconds. Each is tried every quarter of its length.
_CELLS, _WIDTH = 3, 160  # A stretch's code is the mean of each third of it, in so many dimensions.
_MARGIN = 0.06  # Seconds more of a word that are kept to be played.


class WordsCodec(PartsCodec):
    sense: SentenceSense
    axes = 1

    def __init__(self, sense: SentenceSense, device: str = "cpu") -> None:
        self._whisper = Whisper(sense, device)
        # A fixed random projection keeps distances (Johnson and Lindenstrauss), and the stored sentences small.
        # The old generator's stream is the same in every version of NumPy, as saved models need.
        width = self._whisper.network.config["d_model"]
        self._projection = np.linalg.qr(np.random.RandomState(0).normal(size=(width, _WIDTH)))[0]
        super().__init__(sense, _CELLS * self._projection.shape[1])

    def parts(self, features: Array, continues: bool = False) -> Parts:
        """The louder and longer a stretch, the more salient."""
        last = self._whisper.network(self._whisper.mels(features))[-1]
        frames, duration = last @ self._projection, len(features) * self.sense.settings.hop
        spans = np.concatenate([_spans(duration, length) for length in _LENGTHS])
        edges = np.linspace(spans[:, 0], spans[:, 1], _CELLS + 1, axis=1) / duration  # (parts, cells + 1)
        codes = _means(frames - frames.mean(axis=0) / 2, edges).reshape(len(spans), -1)
        loudness = _means(np.sqrt(features.sum(axis=1, keepdims=True)), edges).mean(axis=(1, 2))
        salience = loudness * np.sqrt(spans[:, 1] - spans[:, 0]) + 1e-30
        order = np.argsort(-salience, kind="stable")
        return Parts.of(codes[order] / np.sqrt(self.size), salience[order] / salience.max(), spans[order])

    def cut_out(self, features: Array, place: Array) -> Array:
        return self.sense.cut_out(features, place[0] - _MARGIN, place[1] + _MARGIN)


def _spans(duration: float, length: float) -> Array:
    length = min(length, duration)
    starts = np.linspace(0, duration - length, 1 + round(4 * (duration - length) / length))
    return np.column_stack([starts, starts + length])


def _means(rows: Array, edges: Array) -> Array:
    """The mean of (time, width) rows between each two edges, which are shares of the time."""
    sums, times = np.cumsum(rows, axis=0) - rows, edges * len(rows)
    whole = times.astype(int).clip(0, len(rows) - 1)
    integrals = sums[whole] + (times - whole)[..., None] * rows[whole]
    return np.diff(integrals, axis=1) / np.diff(times)[..., None]
