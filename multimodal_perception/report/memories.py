"""The remembered episodes that can be shown, and a map of them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

from multimodal_perception.binders import UNKNOWN, Observation, Remembered
from multimodal_perception.models import Model
from multimodal_perception.signals.samples import Array

_FEWEST = 4


class Memory(NamedTuple):
    """`features` are of those senses for which the episode's own are still kept."""

    class_id: int
    number: int
    codes: Observation
    features: Observation


def showable(model: Model, remembered: Sequence[Remembered]) -> list[Memory]:
    """What is unbound may be a bystander's, and is never shown."""
    memories = []
    for class_id, codes, number in (each for each in remembered if each.class_id != UNKNOWN):
        features = {name: x for name, code in codes.items() if (x := model.codecs[name].kept(code)) is not None}
        if features:
            memories.append(Memory(model.catalogue.current(class_id), number, codes, features))
    return memories


def places_of(model: Model, memories: Sequence[Memory]) -> Array:
    """t-SNE of the descriptors, with each sense given an equal say, as (memories, 2) from 0 to 1."""
    if len(memories) < _FEWEST:
        return np.repeat((np.arange(len(memories))[:, None] + 1) / (len(memories) + 1), 2, axis=1)
    tables = [_described(name, modality.describe, memories) for name, modality in model.binder.modalities.items()]
    joined = np.hstack(tables) + np.random.default_rng(0).normal(0, 1e-6, (len(memories), 1))
    compact = PCA(min(30, *joined.shape), random_state=0).fit_transform(joined)
    start = np.pad(compact, ((0, 0), (0, 1)))[:, :2] / compact.std() * 1e-4
    places = TSNE(perplexity=min(30, len(compact) / 4), init=start, max_iter=500).fit_transform(compact)
    return (places - places.min(axis=0)) / (np.ptp(places, axis=0) + 1e-9)


def _described(name: str, describe: Callable[[Array], Array], memories: Sequence[Memory]) -> Array:
    held = np.array([name in each.codes for each in memories])
    if not held.any():
        return np.empty((len(held), 0))
    rows = np.array([describe(each.codes[name]) for each in memories if name in each.codes])
    table = np.zeros((len(held), rows.shape[1]))
    table[held] = (rows - rows.mean(axis=0)) / (rows.var(axis=0).sum() ** 0.5 + 1e-9)
    return table
