import os
from functools import partial
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from multimodal_perception import pipeline
from multimodal_perception.models import Model, save_model
from multimodal_perception.recordings.bag import Bag
from multimodal_perception.settings import load_config
from multimodal_perception.simulation.lesson import exercises
from multimodal_perception.simulation.recording import load_material, record

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")
threadpool_limits(1)


@pytest.fixture(scope="session")
def lesson(tmp_path_factory):
    """Makes a simulated bag, once for each length and seed."""
    folder = tmp_path_factory.mktemp("lessons")

    def make(count, seed=0):
        path = folder / f"lesson_{count}_{seed}"
        if not path.exists():
            record(path, partial(exercises, load_material(None), count, seed), seed, lambda: None)
        return path

    return make


@pytest.fixture(scope="session")
def taught(lesson, tmp_path_factory):
    """The file of a model that has had a lesson."""
    model, path = Model(load_config()), tmp_path_factory.mktemp("models") / "taught.safetensors"
    list(pipeline.replay(Bag(lesson(120)), model))
    save_model(model, path)
    return path


@pytest.fixture(scope="session")
def data():
    return Path(os.environ["DATA"]).resolve()
