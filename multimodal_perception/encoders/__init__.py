"""Features to codes and back, and to descriptors: vectors in which nearness means likeness."""

from collections.abc import Callable
from typing import TypeAlias

from multimodal_perception.encoders.codec import Codec
from multimodal_perception.encoders.descriptors import (
    describe_motion,
    describe_picture,
    describe_sound,
    footprint,
    other_voices,
)
from multimodal_perception.encoders.pretrained import PictureEmbedding, SoundEmbedding
from multimodal_perception.encoders.recurrent import SoundAutoencoder
from multimodal_perception.encoders.vae import PictureAutoencoder
from multimodal_perception.senses import AudioSense, JointsSense, Sense, VectorSense, VisionSense
from multimodal_perception.settings.schema import AUTOENCODER
from multimodal_perception.signals.samples import Array

Encoder: TypeAlias = Callable[[Array], Array]


def codec_for(sense: Sense, seed: int) -> Codec:
    match sense:
        case VisionSense() if sense.settings.encoder:
            return PictureAutoencoder(sense, seed) if sense.settings.encoder == AUTOENCODER else PictureEmbedding(sense)
        case AudioSense() if sense.settings.encoder:
            return SoundAutoencoder(sense, seed) if sense.settings.encoder == AUTOENCODER else SoundEmbedding(sense)
    return Codec(sense)


def descriptor_for(sense: Sense) -> Encoder:
    """An encoder's codes describe themselves."""
    match sense:
        case JointsSense():
            return lambda features: describe_motion(sense.path(features))
        case VectorSense():
            return lambda features: features[:-1]  # The duration is in other units.
        case VisionSense() if not sense.settings.encoder:
            return lambda features: describe_picture(sense.planes(features))
        case AudioSense() if not sense.settings.encoder:
            return lambda features: describe_sound(sense.levels(features))
    return lambda code: code


def detail_for(sense: Sense) -> Encoder | None:
    return (lambda features: footprint(sense.path(features))) if isinstance(sense, JointsSense) else None


def variants_for(sense: Sense) -> Callable[[Array], list[Array]] | None:
    if isinstance(sense, AudioSense) and not sense.settings.encoder:
        return lambda features: [each.ravel() for each in other_voices(sense.levels(features))]
    return None
