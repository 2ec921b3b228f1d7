import fcntl
import os
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest
import rclpy
import soundfile
from hypothesis import settings
from lab import Lab
from threadpoolctl import threadpool_limits

from multimodal_perception import Perception, pipeline
from multimodal_perception.cli.processes import private_domain
from multimodal_perception.graph import confinement
from multimodal_perception.models import Model, save_model
from multimodal_perception.recordings.bag import Bag
from multimodal_perception.settings import load_config
from multimodal_perception.simulation.lesson import exercises
from multimodal_perception.simulation.recording import load_material, record
from multimodal_perception.simulation.room import load_room_material, showings
from multimodal_perception.simulation.room.bag import record_room

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")
threadpool_limits(1)
os.environ["OMP_NUM_THREADS"] = "1"  # For the commands that tests start, two at a time.


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """A path that all the test processes share, held by one at a time."""
    base = tmp_path_factory.getbasetemp()
    folder = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    @contextmanager
    def claim(name):
        with (folder / f"{name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield folder / name

    return claim


@pytest.fixture(scope="session")
def lesson(made_once):
    """Makes a simulated bag, once for each length and seed."""

    def make(count, seed=0):
        with made_once(f"lesson_{count}_{seed}") as path:
            if not path.exists():
                record(path, partial(exercises, load_material(None), count, seed), seed, lambda: None)
        return path

    return make


@pytest.fixture(scope="session")
def taught(lesson, made_once):
    """The file of a model that has had a lesson."""
    with made_once("taught.safetensors") as path:
        if not path.exists():
            model = Model(load_config())
            list(pipeline.replay(Bag(lesson(120)), model))
            save_model(model, path)
    return path


@pytest.fixture(scope="session")
def room_bag(made_once):
    with made_once("room") as path:
        if not path.exists():
            record_room(path, showings(load_room_material(None), 5, 0), 0)
    return path


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Real architectures with random weights, so that this needs no network."""
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("pretrained")
    torch.manual_seed(0)
    seeing = transformers.Dinov2Config(hidden_size=16, num_hidden_layers=1, num_attention_heads=2)
    hearing = transformers.WhisperConfig(
        d_model=12, encoder_layers=1, decoder_layers=1, encoder_ffn_dim=8, decoder_ffn_dim=8
    )
    for name, config in [("vision", seeing), ("audio", hearing)]:
        model = transformers.AutoModel.from_config(config)
        if name == "vision":  # Untrained, these would make a patch's place count for more than its looks.
            model.embeddings.position_embeddings.data.zero_()
        model.save_pretrained(folder / name)
    return {f"senses.{name}.encoder": str(folder / name) for name in ("vision", "audio")}


@pytest.fixture
def discovery():
    return "LOCALHOST"


@pytest.fixture
def lab(tmp_path, monkeypatch, discovery):
    folder = tmp_path / "multimodal_perception/robot"
    folder.mkdir(parents=True)
    with private_domain() as domain:
        for name, value in (
            confinement(domain) | {"ROS_HOME": str(tmp_path), "ROS_AUTOMATIC_DISCOVERY_RANGE": discovery}
        ).items():
            monkeypatch.setenv(name, value)
        if discovery != "LOCALHOST":
            monkeypatch.delenv("ROS_LOCALHOST_ONLY")
        rclpy.init()
        lab = Lab(folder)
        try:
            yield lab
        finally:
            lab.node.destroy_node()  # A failed test would keep it, and its publishers, in the next one's domain.
            rclpy.shutdown()


@pytest.fixture(scope="session")
def data():
    return Path(os.environ["DATA"]).resolve()


@pytest.fixture(scope="session")
def things(tmp_path_factory):
    """A folder of three kinds of thing: a coloured shape each, with a sound of its own."""
    folder, random, rows = tmp_path_factory.mktemp("things"), np.random.default_rng(0), ["picture,sound,label"]
    for index, kind in enumerate(random.integers(3, size=60).tolist()):
        image, time = np.full((96, 96, 3), 200, np.uint8), np.arange(6000) / 16000
        corners = cv2.ellipse2Poly(random.integers(42, 54, 2).tolist(), (30, 30), 0, 0, 360, (120, 90, 10)[kind])
        cv2.imwrite(folder / f"{index}.png", cv2.fillPoly(image, [corners], np.roll([200, 40, 40], kind).tolist()))
        pitch = random.uniform(0.95, 1.05) * (500, 1000, 2000)[kind] * (1 + (kind - 1) * time)
        soundfile.write(folder / f"{index}.wav", 0.5 * np.hanning(6000) * np.sin(2 * np.pi * pitch * time), 16000)
        rows.append(f"{index}.png,{index}.wav,{('triangle', 'square', 'disc')[kind]}")
    (folder / "episodes.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture(scope="session")
def things_model(things, tmp_path_factory):
    robot, path = Perception("scene"), tmp_path_factory.mktemp("models") / "things.safetensors"
    robot.replay(things)
    robot.save(path)
    return path
