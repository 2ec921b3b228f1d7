"""One code for a whole picture or a whole sound, from a pretrained encoder."""

import numpy as np
import torch
from torch.nn.functional import normalize

from multimodal_perception.encoders.codec import ExemplarCodec
from multimodal_perception.encoders.hub import as_batch, load_pretrained
from multimodal_perception.encoders.whisper import Whisper
from multimodal_perception.senses import AudioSense, VisionSense
from multimodal_perception.signals.samples import Array

_FOCUS = 4.6  # Weighs each moment by its amplitude.


class PictureEmbedding(ExemplarCodec):
    sense: VisionSense

    def __init__(self, sense: VisionSense) -> None:
        self._model = load_pretrained(sense.settings.encoder, ("dinov2", "resnet"))
        super().__init__(sense, 0)
        self.size = len(self.encode(np.zeros(sense.size, np.float32)))

    def encode(self, features: Array, continues: bool = False) -> Array:
        pooled = self._model(as_batch(self.sense.render(features).pixels[None])).pooler_output
        return normalize(pooled.flatten(1))[0].numpy()


class SoundEmbedding(ExemplarCodec):
    """Each layer of Whisper's encoder, averaged over all the sound and over its loud part."""

    def __init__(self, sense: AudioSense) -> None:
        self._whisper = Whisper(sense)
        config = self._whisper.encoder.config
        super().__init__(sense, 2 * config.d_model * (config.encoder_layers + 1))

    def encode(self, features: Array, continues: bool = False) -> Array:
        layers = self._whisper.layers(mels := self._whisper.mels(features))
        loudness = torch.softmax(_FOCUS * mels[:, ::2].amax(dim=0), dim=0)
        means = torch.cat([layers.mean(dim=1), loudness @ layers])
        # A few units are far larger than the rest; the root keeps them from being all that counts.
        return normalize(means.sign() * means.abs().sqrt()).flatten().numpy()
