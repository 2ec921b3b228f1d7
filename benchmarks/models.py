"""Small and large models for the speed benchmarks. They are kept for the next run."""

import pickle
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from benchmarks.datasets import balanced
from benchmarks.pipeline import bag, labelled_episodes
from multimodal_perception.binders import Observation
from multimodal_perception.episodes import Episode
from multimodal_perception.models import Model, save_model
from multimodal_perception.senses import build_senses
from multimodal_perception.settings import load_config, override
from multimodal_perception.signals.samples import SECOND, stretch

BINDERS, CLASSES = ("concept", "gated", "gwr"), (10, 100)
SENSES = build_senses(load_config())


@cache
def lesson(data: Path, out: Path, classes: int) -> list[Observation]:
    """The 700 digits of the hour's bag; or 2,400 two-digit numbers, put together from those."""
    if not (kept := out / "digits.pickle").exists():
        kept.write_bytes(pickle.dumps(labelled_episodes(bag(data, out, "train", 700, 0), load_config())))
    digits, random = pickle.loads(kept.read_bytes()), np.random.default_rng(0)
    if classes == 10:
        return digits.things

    def any_of(digit: int) -> Observation:
        """Its senses come from different episodes, or the repeats of each would make concepts."""
        return {
            name: digits.things[random.choice(np.flatnonzero(digits.labels == str(digit)))][name] for name in SENSES
        }

    return [_in_turn(*map(any_of, divmod(number, 10))) for number in balanced(2400, 0, classes)]


def _in_turn(first: Observation, second: Observation) -> Observation:
    joints, vision, audio = SENSES.values()
    paths = [joints.path(each["joints"]) for each in (first, second)]
    path = stretch(np.vstack([paths[0], paths[1] + np.ptp(paths[0], axis=0)]), len(paths[0]))
    levels = stretch(np.vstack([audio.levels(each["audio"]) for each in (first, second)]), audio.settings.steps)
    planes = np.hstack([vision.planes(each["vision"]) for each in (first, second)])
    features = {
        "joints": [np.diff(path, axis=0) * joints.settings.steps, path[0], first["joints"][-1] + second["joints"][-1]],
        "vision": [cv2.resize(planes, (vision.settings.size,) * 2, interpolation=cv2.INTER_AREA)],
        "audio": [levels, first["audio"][-1] + second["audio"][-1]],
    }
    return {name: np.concatenate(parts, axis=None, dtype=np.float32) for name, parts in features.items()}


def taught(data: Path, out: Path, binder: str, classes: int) -> Path:
    if not (path := out / f"{binder}_{classes}.safetensors").exists():
        model = Model(override(load_config(), {"binder": binder, "gated.classes": classes}))
        for index, features in enumerate(lesson(data, out, classes)):
            model.learn(Episode(2 * index * SECOND, (2 * index + 1) * SECOND, dict(features)))
        model.finish()
        save_model(model, path)
    return path
