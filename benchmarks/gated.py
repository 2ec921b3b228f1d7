"""Reruns the experiments of Droniou, Ivaldi and Sigaud (2015), and draws their figures."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from joblib import Parallel, delayed
from matplotlib.figure import Figure
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

from benchmarks import datasets
from benchmarks.common import arguments, seeds_of, spread, table
from benchmarks.datasets import Episodes
from benchmarks.pipeline import bag, labelled_episodes
from multimodal_perception.binders import Modality
from multimodal_perception.binders.gated import GatedBinder
from multimodal_perception.encoders.codec import Codec
from multimodal_perception.models.model import modality_of
from multimodal_perception.senses import build_senses
from multimodal_perception.settings import GatedSettings, load_config

PAPER = load_config("droniou2015")
SETTINGS = {"default": GatedSettings(), "paper": PAPER.gated}
NOISES, UNITS = (0, 1, 2, 4), (5, 10, 30, 100)
PAIR, TRIPLE = ("vision", "joints"), ("vision", "joints", "audio")


@dataclass
class Task:
    train: Episodes
    test: Episodes
    modalities: dict[str, Modality]


def mnist_task(data: Path, seed: int, validation: bool = False) -> Task:
    """100 pictures of each digit to learn, and 10,000 to test, at 20x20."""
    random, parts = np.random.default_rng(seed), []
    for part in datasets.PARTS[validation]:
        pictures, labels = datasets.mnist(data, part)
        chosen = [random.choice(np.flatnonzero(labels == digit), 100, replace=False) for digit in range(10)]
        rows = random.permutation(np.concatenate(chosen)) if not parts else slice(None)
        parts.append(Episodes([{"vision": each.ravel()} for each in pictures[rows, 4:24, 4:24]], labels[rows]))
    return Task(*parts, {"vision": Modality(400, is_picture=True)})


def icub_episodes(data: Path, out: Path, split: str, count: int, seed: int) -> Episodes:
    return labelled_episodes(bag(data, out, split, count, seed, layout="droniou2015"), PAPER)


def trained(task: Task, senses: Sequence[str], settings: str, seed: int, **changes: Any) -> GatedBinder:
    batch = SETTINGS[settings].model_copy(update=changes | {"gather": 10**9})
    binder = GatedBinder({name: task.modalities[name] for name in senses}, batch, seed)
    for thing in task.train.only(senses):
        binder.learn(thing)
    binder.finish()
    return binder


@torch.no_grad()
def respond(binder: GatedBinder, test: Episodes, senses: Sequence[str]) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The class layer and every sense's reconstruction, for a whole test set at once."""
    network = binder.network
    coders = {name: branch.autoencoder for name, branch in network.branches.items()}
    classes, parameters = network.infer(
        network.encode({n: coders[n].normalise(torch.tensor(test.table(n))) for n in senses})
    )
    outputs = network.decode(network.generate(classes, parameters, list(coders)))
    return classes.numpy(), {name: coders[name].denormalise(output).numpy() for name, output in outputs.items()}


def on_mnist(data: Path, validation: bool, settings: str, seed: int, **changes: Any) -> dict[str, float]:
    threadpool_limits(1)
    task = mnist_task(data, seed, validation)
    began = time.perf_counter()
    binder = trained(task, ["vision"], settings, seed, **changes)
    seconds, (classes, _) = time.perf_counter() - began, respond(binder, task.test, ["vision"])
    kmeans = KMeans(binder.settings.classes, init="random", n_init=1, random_state=seed).fit(task.train.table("vision"))
    return {
        "ARI": adjusted_rand_score(task.test.labels, classes.argmax(axis=1)),
        "k-means ARI": adjusted_rand_score(task.test.labels, kmeans.predict(task.test.table("vision"))),
        "Top activation": classes.max(axis=1).mean(),
        "Units used": len(np.unique(classes.argmax(axis=1))),
        "Seconds": seconds,
    }


def across_senses(task: Task, senses: Sequence[str], settings: str, seed: int) -> dict[str, float]:
    binder, results = trained(task, senses, settings, seed), {}
    for given in dict.fromkeys([tuple(senses), *((name,) for name in senses)]):
        classes, outputs = respond(binder, task.test, given)
        results["+".join(given)] = adjusted_rand_score(task.test.labels, classes.argmax(axis=1))
        for wanted in set(PAIR) - set(given) if tuple(senses) == PAIR else ():
            guesses = {"network": outputs[wanted], **centroid_guesses(task, given[0], wanted, seed)}
            for method, guess in guesses.items():
                results[f"{wanted} from {given[0]}: {method}"] = (
                    np.square(guess - task.test.table(wanted)).sum(1).mean()
                )
    return results


def centroid_guesses(task: Task, given: str, wanted: str, seed: int) -> dict[str, np.ndarray]:
    """The baselines of figure 16. The senses are scaled to equal variance before they are joined."""
    tables = {name: task.train.table(name) for name in PAIR}
    joined = np.hstack([rows / rows.var(axis=0).sum() ** 0.5 for rows in tables.values()])
    groups = KMeans(10, n_init=10, random_state=seed).fit_predict(joined)
    centres = {name: np.array([rows[groups == group].mean(0) for group in range(10)]) for name, rows in tables.items()}
    nearest = np.square(task.test.table(given)[:, None] - centres[given]).sum(axis=2).argmin(axis=1)
    return {"k-means": centres[wanted][nearest], "mean": tables[wanted].mean(axis=0)}


def boxes(path: Path, panels: dict[str, dict[Any, list[float]]]) -> None:
    figure = Figure(figsize=(4.2 * len(panels), 4.5), layout="constrained")
    for axes, (title, groups) in zip(figure.subplots(1, len(panels), squeeze=False).flat, panels.items(), strict=True):
        axes.boxplot(list(groups.values()))
        axes.set_xticks(range(1, len(groups) + 1), map(str, groups), rotation=40, ha="right")
        axes.set_title(title)
    figure.savefig(path)


def mosaic(path: Path, rows: Sequence[Sequence[np.ndarray]]) -> None:
    figure = Figure(figsize=(14, 14 * sum(len(row[0]) for row in rows) / sum(each.shape[1] for each in rows[0])))
    figure.add_axes((0, 0, 1, 1)).imshow(np.block([list(row) for row in rows]).clip(0, 1), cmap="gray")
    figure.savefig(path)


def draw_manifolds(data: Path, out: Path, parameters: int) -> None:
    binder = trained(mnist_task(data, 0), ["vision"], "paper", 0, parameters=parameters)

    def sheet(unit: int) -> np.ndarray:
        tiles = [
            [binder.imagine(unit, point.tolist())["vision"].reshape(20, 20) for point in row]
            for row in binder.walk(unit, 5)
        ]
        return np.block(tiles)

    sheets = [sheet(unit) for unit in binder.concepts()]
    zoom = np.ones((len(sheets[0]) // 20,) * 2)
    preferred = [np.kron(binder.preferred_input(unit)["vision"].reshape(20, 20), zoom) for unit in binder.concepts()]
    mosaic(out / f"figures_9_to_11_with_{parameters}_parameters.png", [preferred, sheets])


def draw_inferences(task: Task, out: Path) -> None:
    binder, senses = trained(task, PAIR, "paper", 0), build_senses(PAPER)
    figure = Figure(figsize=(15, 5), layout="constrained")
    for axes, thing in zip(
        figure.subplots(4, 12, subplot_kw={"xticks": [], "yticks": []}).T, task.test.things, strict=False
    ):
        for row, (given, wanted) in zip((0, 2), (PAIR[::-1], PAIR), strict=True):
            inferred = binder.reconstruct({given: thing[given]}).get(wanted, 0 * thing[wanted])
            for place, features, name in zip(axes[row:], (inferred, thing[wanted]), ("inferred", "true"), strict=False):
                if wanted == "vision":
                    place.imshow(features.reshape(20, 20), cmap="gray")
                else:
                    place.plot(senses["joints"].path(features))
                place.set_title(name, fontsize=8)
    figure.savefig(out / "figures_17_and_18.png")


def column(runs: list[dict[str, float]], key: str) -> list[float]:
    return [run[key] for run in runs]


def mnist_experiments(data: Path, validation: bool, out: Path, seeds: range, parallel: Parallel) -> None:
    """With the paper's settings. Those that depart from them get three seeds."""
    cases = {f"noise {noise}": {"noise": noise} for noise in NOISES}
    cases |= {f"{units} units": {"classes": units} for units in UNITS if units != 10}
    run = partial(delayed(on_mnist), data, validation)
    runs = {
        name: parallel(run("paper", seed, **case) for seed in (seeds if name == "noise 2" else seeds[:3]))
        for name, case in cases.items()
    }
    runs["our defaults"] = parallel(run("default", seed) for seed in seeds)
    keys = list(runs["noise 2"][0])
    table(["MNIST", *keys], [[name, *(spread(column(each, key)) for key in keys)] for name, each in runs.items()])
    by_noise = {
        key: {noise: column(runs[f"noise {noise}"], key) for noise in NOISES} for key in ("Top activation", "ARI")
    }
    boxes(out / "figures_5_and_6_by_noise.png", by_noise)
    runs["10 units"] = runs["noise 2"]
    by_units = {
        key: {n: column(runs[f"{n} units"], key) for n in UNITS} for key in ("ARI", "k-means ARI", "Units used")
    }
    boxes(out / "figures_7_and_8_by_units.png", by_units)
    parallel(delayed(draw_manifolds)(data, out, parameters) for parameters in (0, 2, 3))


def sense_experiments(task: Task, settings: str, seeds: range, out: Path, parallel: Parallel) -> None:
    runs = {
        senses: parallel(delayed(across_senses)(task, senses, settings, seed) for seed in seeds)
        for senses in [*((sense,) for sense in TRIPLE), PAIR, TRIPLE]
    }
    results = {(senses, key): column(each, key) for senses, each in runs.items() for key in each[0]}
    rows = [["+".join(senses), key, spread(values)] for (senses, key), values in results.items()]
    table([f"iCub, {settings}: learned with", "given", "ARI, or squared error"], rows)
    scores = {
        "+".join(s): {key: v for (senses, key), v in results.items() if senses == s and ":" not in key} for s in runs
    }
    boxes(out / f"figures_15_and_20_{settings}.png", scores)
    errors = {
        way: {key.split(": ")[1]: values for (_, key), values in results.items() if key.startswith(way)}
        for way in ("vision from joints", "joints from vision")
    }
    boxes(out / f"figure_16_{settings}.png", errors)


def main() -> None:
    parser = arguments(__doc__, seeds=10)
    parser.add_argument("--only", nargs="*", default=["mnist", "icub"])
    parser.add_argument("--settings", nargs="*", default=list(SETTINGS), help="those to try on the iCub")
    given = parser.parse_args()
    out, parallel, seeds = given.out / "gated", Parallel(given.jobs), seeds_of(given)
    out.mkdir(parents=True, exist_ok=True)
    threadpool_limits(1)
    if "mnist" in given.only:
        mnist_experiments(given.data, given.validation, out, seeds, parallel)
    if "icub" in given.only:
        plans = zip(datasets.PARTS[given.validation], (700, 300), strict=True)
        parts = parallel(delayed(icub_episodes)(given.data, given.out, *plan, seeds[0]) for plan in plans)
        task = Task(*parts, {name: modality_of(Codec(sense)) for name, sense in build_senses(PAPER).items()})
        for settings in given.settings:
            sense_experiments(task, settings, seeds[:3], out, parallel)
        draw_inferences(task, out)


if __name__ == "__main__":
    main()
