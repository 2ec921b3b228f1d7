"""The command line and the Python API: time and memory, each beside its baseline."""

import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from functools import partial
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from sklearn.cluster import MiniBatchKMeans
from threadpoolctl import threadpool_limits

from benchmarks import datasets
from benchmarks.common import arguments, table
from benchmarks.models import BINDERS, CLASSES, lesson, taught
from benchmarks.pipeline import bag
from multimodal_perception import Perception
from multimodal_perception.binders.concept import ConceptBinder
from multimodal_perception.models import Model, load_model
from multimodal_perception.recordings.bag_writer import bag_writer
from multimodal_perception.settings import ConceptSettings, load_config
from multimodal_perception.signals.samples import Array, Picture, Rendering
from multimodal_perception.simulation.lesson import exercises
from multimodal_perception.simulation.recording import load_material, perform

COMMAND = Path(sys.executable).with_name("multimodal-perception")
PLAIN = [sys.executable, Path(__file__).with_name("plain_loop.py")]
# A child's peak memory starts at its parent's, so the parent is a small process.
MEASURE = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def cost(*command: object) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    took, kilobytes = subprocess.check_output([sys.executable, "-c", MEASURE, *map(str, command)]).split()
    return float(took), int(kilobytes) / 1024


def seconds(call: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return float(np.median(times))


def large_bag(data: Path, out: Path) -> Path:
    if not (path := out / "large_pictures").exists():
        with bag_writer(path) as write:
            for kind, arrival, sample in perform(exercises(load_material(data), 20, 0), 0):
                large = kind == "vision" and Picture(sample.stamp, cv2.resize(sample.pixels, (1280, 720)))
                write(kind, arrival, large or sample)
    return path


def replays(data: Path, out: Path) -> None:
    hour, short = (bag(data, out, "train", count, 0) for count in (700, 70))
    bags = {"65 minutes, 320x240": hour, "6.5 minutes, 320x240": short, "2 minutes, 1280x720": large_bag(data, out)}
    rows, model = [], out / "replayed.safetensors"
    for title, path in bags.items():
        plain, _ = cost(*PLAIN, path)
        for binder in BINDERS:
            model.unlink(missing_ok=True)
            learning = cost(COMMAND, "replay", path, "--binder", binder, "--save", model)
            frozen = cost(COMMAND, "replay", path, "--model", model, "--frozen")
            shown = (f"{took:.1f} s ({took / plain:.2f}x), {mb:.0f} MB" for took, mb in (frozen, learning))
            rows.append([title, binder, f"{plain:.1f} s", *shown])
    table(["Bag", "Binder", "Plain loop", "Frozen", "Learning"], rows)


def commands(data: Path, out: Path) -> None:
    def median(*command: object) -> float:
        return float(np.median([cost(*command)[0] for _ in range(5)]))

    numpy, torch = (median(sys.executable, "-c", f"import {name}") for name in ("numpy", "torch"))
    help_, check = median(COMMAND, "--help"), cost(COMMAND, "check", bag(data, out, "train", 70, 0))[0]
    row = [f"{numpy:.2f}", f"{help_:.2f} ({help_ / numpy:.1f}x)", f"{torch:.1f}", f"{check:.1f}"]
    table(["Seconds to import NumPy", "`--help`", "To import torch", "`check` of 6.5 minutes"], [row])
    rows = []
    for binder, classes in product(BINDERS, CLASSES):
        model = taught(data, out, binder, classes)
        concepts = load_model(model).catalogue.concepts()
        asked = [
            ["concepts", model],
            ["imagine", model, next(iter(concepts)), "--out", out / "imagined"],
            ["report", model, "--out", out / "report.html"],
        ]
        rows.append([binder, classes, len(concepts), *(f"{cost(COMMAND, *words)[0]:.1f}" for words in asked)])
    table(["Seconds", "Classes", "Concepts", "`concepts`", "`imagine`", "`report`"], rows)


def api(data: Path, out: Path) -> None:
    """The baseline is scikit-learn's online k-means, on the same signals through the same senses and descriptors."""
    rows = []
    for classes in CLASSES:
        model = Model(load_config())
        signals = [model.render(each) for each in lesson(data, out, classes)[-200:]]
        means = MiniBatchKMeans(classes, n_init=1).fit([described(model, each) for each in signals])
        costs = [
            np.mean([seconds(lambda: call([described(model, each)])) for each in signals])  # noqa: B023
            for call in (means.predict, means.partial_fit)
        ]
        rows.append(["k-means", classes, *(f"{1000 * each:.1f}" for each in costs), "", "", ""])
        for binder in BINDERS:
            robot = Perception.load(taught(data, out, binder, classes))
            costs = [
                np.mean([seconds(partial(call, **each)) for each in signals]) for call in (robot.perceive, robot.learn)
            ]
            costs[-1] += seconds(robot.finish) / len(signals)
            costs += [
                np.median([seconds(partial(robot.reconstruct, **each)) for each in signals[:30]]),
                seconds(partial(robot.imagine, robot.concepts()[0].id), 9),
                seconds(partial(robot.save, out / "saved.safetensors"), 3),
            ]
            rows.append([binder, classes, *(f"{1000 * each:.1f}" for each in costs)])
    table(["Python, ms", "Classes", "`perceive`", "`learn`", "`reconstruct`", "`imagine`", "`save`"], rows)


def described(model: Model, signals: Mapping[str, Rendering]) -> Array:
    modalities = model.binder.modalities
    return np.concatenate([modalities[name].describe(model.senses[name].whole(each)) for name, each in signals.items()])


def long_life(data: Path) -> None:
    binder, costs = ConceptBinder(datasets.modalities(), ConceptSettings(), 0), []
    for thing in datasets.digits(data, "train", datasets.balanced(7200, 0), 0).things:
        began = time.process_time()
        binder.perceive(thing)
        binder.learn(thing)
        costs.append(time.process_time() - began)
    early, late = 1000 * np.mean(costs[600:800]), 1000 * np.mean(costs[6800:7200])
    table(
        ["ms an episode, near 700", "Near 7,000", "Ratio", "Concepts"],
        [[f"{early:.1f}", f"{late:.1f}", f"{late / early:.2f}", len(binder.concepts())]],
    )


def main() -> None:
    parser = arguments(__doc__, seeds=1)
    parser.add_argument("--only", nargs="*", default=["replay", "commands", "api", "life"])
    given = parser.parse_args()
    threadpool_limits(1)
    if "replay" in given.only:
        replays(given.data, given.out)
    if "commands" in given.only:
        commands(given.data, given.out)
    if "api" in given.only:
        api(given.data, given.out)
    if "life" in given.only:
        long_life(given.data)


if __name__ == "__main__":
    main()
