"""The command line and the Python API: time and memory, each beside its baseline."""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.cluster import MiniBatchKMeans
from threadpoolctl import threadpool_limits

from benchmarks import datasets
from benchmarks.bags import Form, bag_in
from benchmarks.common import arguments, table
from benchmarks.models import lesson, taught
from multimodal_perception import Perception
from multimodal_perception.binders.concept import ConceptBinder
from multimodal_perception.models import Model, load_model
from multimodal_perception.settings import ConceptSettings, load_config
from multimodal_perception.signals.samples import Array, Rendering

COMMAND = Path(sys.executable).with_name("multimodal-perception")
PLAIN = [sys.executable, Path(__file__).with_name("plain_loop.py")]
MODELS = [("concept", 10), ("concept", 100), ("gated", 10), ("gwr", 10)]
FORMS = [
    Form(60, "jpeg"),
    Form(15, "png"),
    Form(15, "raw", (320, 240), 10),
    Form(15, "raw", (320, 240), 10, zstd=True),
    Form(5, "jpeg", (1280, 720), 15),
    Form(15, "jpeg", joint_rate=1000),
]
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


def replays(data: Path, out: Path, seed: int) -> None:
    rows, model = [], taught(data, out, "concept", 10)
    for form in FORMS:
        path = bag_in(form, data, out, seed)
        plain, (took, megabytes) = cost(*PLAIN, path)[0], cost(COMMAND, "replay", path, "--model", model, "--frozen")
        learning = cost(COMMAND, "replay", path)[0]
        rows.append([form, f"{plain:.1f}", f"{took:.1f} ({took / plain:.2f}x)", f"{learning:.1f}", f"{megabytes:.0f}"])
        shutil.rmtree(path)
    table(["Bag", "Plain loop, s", "`replay --frozen`", "`replay`, learning", "Frozen, MB"], rows)


def commands(data: Path, out: Path, seed: int) -> None:
    def median(*command: object) -> float:
        return float(np.median([cost(*command)[0] for _ in range(3)]))

    torch, help_, rows = median(sys.executable, "-c", "import torch"), median(COMMAND, "--help"), []
    minute = bag_in(Form(1, "jpeg"), data, out, seed)
    print(f"Importing torch takes {torch:.2f} s, and `--help` {help_:.2f} s.\n")
    for binder, classes in MODELS:
        model = shutil.copy(taught(data, out, binder, classes), out / "edited.safetensors")
        first = next(iter(load_model(model).catalogue.concepts()))
        quick = [["concepts", model], ["name", model, first, "one"], ["freeze", model, "--off"]]
        slow = [["replay", minute, "--model", model, "--frozen"], ["report", model, "--out", out / "report.html"]]
        times = [(median(COMMAND, *words), help_) for words in quick] + [(cost(COMMAND, *w)[0], torch) for w in slow]
        rows.append([f"{binder}, {classes}", *(f"{took:.2f} s ({took / base:.1f}x)" for took, base in times)])
    table(["Model", "`concepts`, over `--help`", "`name`", "`freeze`", "`replay`, over torch", "`report`"], rows)


def api(data: Path, out: Path) -> None:
    """The baseline is scikit-learn's online k-means, on the same signals through the same senses and descriptors."""
    rows = []
    for classes in (10, 100):
        model = Model(load_config())
        signals = [model.render(each) for each in lesson(data, out, classes)[-200:]]
        means = MiniBatchKMeans(classes, n_init=1).fit([described(model, each) for each in signals])
        costs = [
            np.mean([seconds(lambda: call([described(model, each)])) for each in signals])  # noqa: B023
            for call in (means.predict, means.partial_fit)
        ]
        rows.append(["k-means", classes, *(f"{1000 * each:.1f}" for each in costs), "", "", ""])
        for binder in (name for name, count in MODELS if count == classes):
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
        replays(given.data, given.out, given.first_seed)
    if "commands" in given.only:
        commands(given.data, given.out, given.first_seed)
    if "api" in given.only:
        api(given.data, given.out)
    if "life" in given.only:
        long_life(given.data)


if __name__ == "__main__":
    main()
