"""Small and large models for the speed benchmarks. They are kept for the next run."""

import pickle
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.datasets import balanced
from benchmarks.pipeline import bag, labelled_episodes
from multimodal_perception.binders import Observation
from multimodal_perception.episodes import Episode
from multimodal_perception.models import Model, save_model
from multimodal_perception.senses import build_senses
from multimodal_perception.settings import load_config, override
from multimodal_perception.signals.samples import SECOND

SENSES = build_senses(load_config())


@cache
def lesson(data: Path, out: Path, classes: int) -> list[Observation]:
    """The 700 digits of the hour's bag; or 2,400 made from them, each class one digit scrambled in its own way."""
    if not (kept := out / "digits.pickle").exists():
        kept.write_bytes(pickle.dumps(labelled_episodes(bag(data, out, "train", 700, 0), load_config())))
    digits, random = pickle.loads(kept.read_bytes()), np.random.default_rng(0)
    if classes == 10:
        return digits.things

    def any_of(label: int) -> Observation:
        others = np.flatnonzero(digits.labels == digits.labels[label])
        blend = {
            name: 0.7 * x + 0.3 * digits.things[random.choice(others)][name] for name, x in digits.things[label].items()
        }
        return scrambled(blend, label)

    return [any_of(label) for label in balanced(2400, 0, classes)]


def scrambled(thing: Observation, seed: int) -> Observation:
    """Each sense's features are cut into eight pieces, and put in the order that the seed gives."""
    random, result = np.random.default_rng(seed), {}
    for name, tail in {"joints": SENSES["joints"].width + 1, "vision": 0, "audio": 1}.items():
        body, rest = np.split(thing[name], [len(thing[name]) - tail])
        result[name] = np.append(random.permutation(body.reshape(8, -1)), rest)
    return result


def taught(data: Path, out: Path, binder: str, classes: int) -> Path:
    if not (path := out / f"{binder}_{classes}.safetensors").exists():
        things = lesson(data, out, classes)
        model = Model(
            override(load_config(), {"binder": binder, "gated.classes": classes, "gated.gather": len(things)})
        )
        for index, features in enumerate(things):
            model.learn(Episode(2 * index * SECOND, (2 * index + 1) * SECOND, dict(features)))
        model.finish()
        save_model(model, path)
    return path
