"""The command line and the Python API: time and memory, each beside its baseline."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import datasets
from benchmarks.common import arguments, table
from benchmarks.pipeline import bag
from multimodal_perception import Perception
from multimodal_perception.binders.concept import ConceptBinder
from multimodal_perception.recordings.bag_writer import bag_writer
from multimodal_perception.settings import ConceptSettings
from multimodal_perception.signals.samples import Picture
from multimodal_perception.simulation.lesson import exercises
from multimodal_perception.simulation.recording import load_material, perform

COMMAND = Path(sys.executable).with_name("multimodal-perception")
PLAIN = [sys.executable, Path(__file__).with_name("plain_loop.py")]
BINDERS = ("concept", "gated", "gwr")


def cost(*command: object) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    began = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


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
    rows = []
    for title, path, binders in [
        ("65 minutes, 320x240", hour, BINDERS[:1]),
        ("6.5 minutes, 320x240", short, BINDERS),
        ("2 minutes, 1280x720", large_bag(data, out), BINDERS[:1]),
    ]:
        plain, _ = cost(*PLAIN, path)
        for binder in binders:
            model = out / f"speed_{path.name}_{binder}.safetensors"
            learning = cost(COMMAND, "replay", path, "--binder", binder, "--save", model)
            frozen = cost(COMMAND, "replay", path, "--model", model, "--frozen")
            shown = (f"{took:.1f} s ({took / plain:.1f}x), {mb:.0f} MB" for took, mb in (frozen, learning))
            rows.append([title, binder, f"{plain:.1f} s", *shown])
    table(["Bag", "Binder", "Plain loop", "Frozen", "Learning"], rows)


def commands(data: Path, out: Path) -> None:
    model, short = out / "speed_train_700_0_concept.safetensors", bag(data, out, "train", 70, 0)
    numpy, help_ = (
        seconds(partial(cost, *each), 7) for each in ([sys.executable, "-c", "import numpy"], [COMMAND, "--help"])
    )
    rows = [["Python importing NumPy", f"{numpy:.2f}"], ["`--help`", f"{help_:.2f} ({help_ / numpy:.1f}x)"]]
    for words in (["check", short], ["concepts", model], ["report", model, "--out", out / "report.html"]):
        rows.append([f"`{words[0]}`", f"{cost(COMMAND, *words)[0]:.1f}"])
    table(["Command", "Seconds"], rows)


def api(out: Path) -> None:
    rows = []
    for name in ("700_0_concept", "70_0_gated", "70_0_gwr"):
        robot = Perception.load(out / f"speed_train_{name}.safetensors")
        concept = robot.concepts()[0].id
        given = robot.imagine(concept)
        signals = {"joints": given["joints"], "audio": given["audio"]}
        calls = [
            *(partial(call, **signals) for call in (robot.perceive, robot.reconstruct)),
            partial(robot.imagine, concept),
        ]
        calls.append(partial(robot.save, out / "saved.safetensors"))
        rows.append([name.split("_")[-1], *(f"{1000 * seconds(call, 9):.0f}" for call in calls)])
    table(["Python, ms", "`perceive`", "`reconstruct`", "`imagine`", "`save`"], rows)


def long_life(data: Path) -> None:
    """Each window holds whole rounds of consolidation."""
    binder, costs = ConceptBinder(datasets.modalities(), ConceptSettings(), 0), []
    for thing in datasets.digits(data, "train", datasets.balanced(7200, 0), 0).things:
        costs.append(seconds(lambda thing=thing: (binder.perceive(thing), binder.learn(thing))))
    early, late = 1000 * np.mean(costs[600:800]), 1000 * np.mean(costs[6800:7200])
    table(
        ["ms an episode, near 700", "Near 7,000", "Ratio", "Concepts"],
        [[f"{early:.1f}", f"{late:.1f}", f"{late / early:.2f}", len(binder.concepts())]],
    )


def main() -> None:
    parser = arguments(__doc__, seeds=1)
    parser.add_argument("--only", nargs="*", default=["replay", "life"])
    given = parser.parse_args()
    threadpool_limits(1)
    if "replay" in given.only:
        replays(given.data, given.out)
        commands(given.data, given.out)
        api(given.out)
    if "life" in given.only:
        long_life(given.data)


if __name__ == "__main__":
    main()
