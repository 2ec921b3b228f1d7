"""The room's cost on one core, beside DINOv2-small in plain transformers on every frame."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch
from threadpoolctl import threadpool_limits

from benchmarks.common import arguments, table
from benchmarks.room import Robot
from multimodal_perception import Perception
from multimodal_perception.encoders.hub import load_pretrained
from multimodal_perception.encoders.networks import WholePicture
from multimodal_perception.encoders.runtime import Network
from multimodal_perception.models import Model, save_model
from multimodal_perception.settings import load_config
from multimodal_perception.signals.samples import SECOND, Picture, Sample, unit_rows
from multimodal_perception.simulation.room import load_room_material, perform, showings

CONFIG, SIZE, SHOWINGS = load_config("room"), (266, 196), 40


def cpu(call: Callable[..., object], *given: object) -> float:
    began = time.process_time()
    call(*given)
    return time.process_time() - began


def passes(frames: list[np.ndarray]) -> float:
    """Returns the seconds of a plain pass."""
    encoder = CONFIG.senses["vision"].encoder
    plain, ours = WholePicture(load_pretrained(encoder, ("dinov2",))), Network("Patches", encoder, int8=True)
    frames = [cv2.resize(each, SIZE, interpolation=cv2.INTER_AREA).astype(np.float32) for each in frames]

    def theirs(frame: np.ndarray) -> np.ndarray:
        return plain._outputs(torch.from_numpy(frame)).last_hidden_state[0, 1:].numpy()

    cosine = np.mean([(unit_rows(theirs(each)) * unit_rows(ours(each))).sum(axis=1) for each in frames])
    slow, quick = np.median([[cpu(theirs, each), cpu(ours, each)] for each in frames], axis=0)
    row = [f"{1000 * slow:.0f}", f"{1000 * quick:.0f}", f"{slow / quick:.1f}", f"{cosine:.4f}"]
    table(["A plain pass, ms", "Ours", "Ratio", "Mean cosine of the patches"], [row])
    return slow


def at_30_hz(samples: list[Sample]) -> list[Sample]:
    """The simulator films at 10 Hz, so each frame comes three times."""
    copies = [replace(x, stamp=x.stamp + at * SECOND // 30) for x in samples if isinstance(x, Picture) for at in (1, 2)]
    return sorted([*samples, *copies], key=lambda each: each.stamp)


def feed(robot: Perception, sample: Sample, learn: bool) -> None:
    signal = {"vision": sample.pixels} if isinstance(sample, Picture) else {"audio": (sample.samples, sample.rate)}
    robot.feed(sample.stamp / SECOND, learn, **signal)


def stream(model: Path, samples: list[Sample], learn: bool, watch: bool) -> tuple[float, list[float]]:
    """CPU seconds in all; and for each look, from its frame to the answer of `in_view`."""
    robot, total, looks = Perception.load(model), 0.0, []
    robot.perceive(vision=samples[0].pixels, audio=(np.random.default_rng(0).normal(0, 0.1, 16_000), 16_000))
    for sample in samples:
        total += (fed := cpu(feed, robot, sample, learn))
        if watch and isinstance(sample, Picture) and sample.stamp - samples[0].stamp >= len(looks) * SECOND // 5:
            total += (looked := cpu(robot.in_view))
            looks.append(fed + looked)
    return total, looks


def main() -> None:
    given = arguments(__doc__, seeds=1).parse_args()
    threadpool_limits(1)
    cv2.setNumThreads(1)
    if not (path := given.out / f"room_{given.first_seed}.safetensors").exists():
        model = Model(CONFIG)
        model.binder = Robot(given.data, given.out, False, "grid", "held", given.first_seed).binder
        save_model(model, path)
    lesson = showings(load_room_material(given.data, "test"), SHOWINGS, given.first_seed)
    samples = sorted((each for _, _, each in perform(lesson, given.first_seed)), key=lambda each: each.stamp)
    frames = [each.pixels for each in samples if isinstance(each, Picture)]
    plain, rows = passes(frames[:: len(frames) // 20]), []
    for title, rate, learn, watch in [
        ("Frozen", 10, False, False),
        ("Frozen", 30, False, False),
        ("Learning", 10, True, False),
        ("Frozen, with `in_view` at 5 Hz", 10, False, True),
    ]:
        took, looks = stream(path, at_30_hz(samples) if rate == 30 else samples, learn, watch)
        rows.append(
            [title, rate, f"{1000 * took / len(frames):.1f}", f"1/{plain * len(frames) * rate / 10 / took:.1f}"]
        )
    table(["The room", "Frames a second", "% of a core", "Over plain DINOv2"], rows)
    late = np.percentile(looks, 95)
    print(
        f"From a look's frame to `in_view`, 95th percentile: {1000 * late:.0f} ms, or {late / plain:.2f} plain passes."
    )


if __name__ == "__main__":
    main()
