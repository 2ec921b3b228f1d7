"""The concept binder with its default settings: each case, the peers beside it, and what each of its parts earns."""

import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from joblib import Parallel, delayed
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

from benchmarks import bodies, cases, datasets, peers
from benchmarks.cases import ALL, Figures, Trial
from benchmarks.common import arguments, seeds_of, spread, table
from multimodal_perception.binders.concept import binder, grouping, metric, recognition
from multimodal_perception.binders.concept.concepts import Concepts
from multimodal_perception.binders.concept.memory import Memory
from multimodal_perception.senses import AudioSense

SETS = ("written", "mixed")


def _all_independent(memory: Memory, rows: np.ndarray) -> metric.Witnesses:
    return metric.Witnesses([[name] for name in memory.tables])


# A part, how to take it out, and the case that shows what it earns.
ABLATIONS = [
    ("The test for twins", (binder, "find_witnesses", _all_independent), cases.picture_and_motion),
    ("Aspects weighed by the other senses", (metric, "_alike", lambda *_: ([], [])), bodies.grasps),
    ("Small concepts are not tested anew", (grouping, "_holds", lambda *_: False), cases.rare),
    ("Merging", (Concepts, "_merge", lambda *_: None), cases.one_after_another),
    ("Other voices", (AudioSense, "variants", lambda *_: []), cases.each_speaker_held_out),
    ("Copies count once", (recognition, "_is_copy", lambda _, labels: labels != labels), cases.animals),
]


def figures_of(trial: Trial) -> Figures:
    threadpool_limits(1)
    chosen = cases.ON_BOTH + (() if trial.mixed else cases.ON_WRITTEN)
    return {key: value for case in chosen for key, value in case(trial).items()}


def descriptors(trial: Trial) -> tuple[peers.Tables, peers.Tables, np.ndarray]:
    lesson = trial.lesson()
    parts = (
        {name: np.array([trial.modalities[name].describe(x) for x in part.table(name)]) for name in ALL}
        for part in (lesson, trial.test)
    )
    return *parts, lesson.labels


def aris(trial: Trial, found: np.ndarray | dict[str, np.ndarray]) -> Figures:
    found = found if isinstance(found, dict) else {"all": found}
    return {senses: adjusted_rand_score(trial.test.labels, classes) for senses, classes in found.items()}


def peer_figures(trials: list[Trial]) -> dict[str, list[Figures]]:
    threadpool_limits(1)
    warnings.simplefilter("ignore")
    tuning = Trial(trials[0].data, trials[0].out, trials[0].mixed, 0, tuning=True)
    (fit, check, _), given, results = descriptors(tuning), [descriptors(trial) for trial in trials], {}
    for name, (peer, grid) in peers.PEERS.items():
        best = max(grid, key=lambda setting: aris(tuning, peer(fit, check, 0, setting))["all"])
        results[f"{name} ({best})"] = [
            aris(t, peer(train, test, t.seed, best)) for t, (train, test, _) in zip(trials, given, strict=True)
        ]
    return results | {
        "SVM with the true labels": [aris(t, peers.svm_per_sense(*each)) for t, each in zip(trials, given, strict=True)]
    }


def ablated(trial: Trial, change: tuple | None, case: Callable[[Trial], Figures]) -> Figures:
    threadpool_limits(1)
    with patch.object(*change) if change else warnings.catch_warnings():
        return case(replace(trial))  # A new one, which sees the change.


def race(trials: list[Trial], python: Path) -> list[list[str]]:
    """Each method's ARI and CPU seconds, without describing. How long each runs is set on validation data.

    MultiVae runs its best model for its best number of epochs. We get the shortest lesson that did as well there.
    """
    tuning = Trial(trials[0].data, trials[0].out, trials[0].mixed, 0, tuning=True)

    def curve(trial: Trial, model: str) -> list[tuple[float, float]]:
        checkpoints = peers.multivae(python, *descriptors(trial)[:2], model, trial.seed)
        return [(aris(trial, np.array(classes))["all"], seconds) for seconds, classes in checkpoints]

    def ours(trial: Trial, count: int) -> tuple[float, float]:
        things = trial.lesson().things[:count]
        trial.taught(things)  # Fills the cache of descriptors.
        began, learner, ended = time.process_time(), trial.taught(things), time.process_time()
        return trial.ari(learner), ended - began

    def kmeans(trial: Trial) -> tuple[float, float]:
        train, test, _ = descriptors(trial)
        began, classes, ended = time.process_time(), peers.kmeans(train, test, trial.seed, 16), time.process_time()
        return aris(trial, classes)["all"], ended - began

    tried = [
        (name, at, *each) for name in ("MoPoE", "MMVAEPlus", "CMVAE") for at, each in enumerate(curve(tuning, name))
    ]
    model, checkpoint, goal, _ = max(tried, key=lambda each: (each[2], -each[3]))
    count = next((each for each in (60, 80, 100, 140, 200, 300, 500) if ours(tuning, each)[0] >= goal), 700)
    results = {
        model: [curve(trial, model)[: checkpoint + 1][-1] for trial in trials],
        "k-means": [kmeans(trial) for trial in trials],
        **{f"Ours, {each} episodes": [ours(trial, each) for trial in trials] for each in (count, 700)},
    }
    return [[name, *map(spread, zip(*runs, strict=True))] for name, runs in results.items()]


def main() -> None:
    parser = arguments(__doc__, seeds=5)
    parser.add_argument("--only", nargs="*", default=["cases", "peers", "ablation", "multivae"])
    parser.add_argument(
        "--multivae", type=Path, metavar="PYTHON", help="the interpreter of an environment with multivae"
    )
    given = parser.parse_args()
    parallel = Parallel(given.jobs)
    threadpool_limits(1)

    def trials(name: str) -> list[Trial]:
        return [Trial(given.data, given.out, name == "mixed", seed, given.validation) for seed in seeds_of(given)]

    if "cases" in given.only:
        datasets.pretrained_codes(
            [*(given.data / "fsdd").glob("*.wav"), *(given.data / "animals").glob("*/*/*")], given.out
        )
        runs = parallel(delayed(figures_of)(trial) for name in SETS for trial in trials(name))
        halves = runs[: given.seeds], runs[given.seeds :]
        table(
            ["Case", *SETS],
            [
                [key, *(spread(run[key] for run in half) if key in half[0] else "" for half in halves)]
                for key in runs[0]
            ],
        )
    if "peers" in given.only:
        for name, results in zip(SETS, parallel(delayed(peer_figures)(trials(name)) for name in SETS), strict=True):
            rows = [
                [peer, *(spread((run[key] for run in runs), 4) if key in runs[0] else "" for key in ("all", *ALL))]
                for peer, runs in results.items()
            ]
            table([f"ARI on {name} (setting)", "all", *ALL], rows)
    if "ablation" in given.only:
        rows, wholes = [], {}
        for part, change, case in ABLATIONS:
            chosen = [
                Trial(given.data, given.out, False, seed, True) for seed in range(10 if case is cases.rare else 4)
            ]
            if case not in wholes:
                wholes[case] = parallel(delayed(ablated)(t, None, case) for t in chosen)
            whole, without = wholes[case], parallel(delayed(ablated)(t, change, case) for t in chosen)
            rows += [
                [part, key, *(f"{np.mean([run[key] for run in runs]):.3f}" for runs in (whole, without))]
                for key in whole[0]
            ]
        table(["Part", "Case, mean of 4 seeds or 10 rare classes", "With", "Without"], rows)
    if "multivae" in given.only and given.multivae:
        for name in SETS:
            table([name, "ARI", "CPU seconds"], race(trials(name), given.multivae))
    elif "multivae" in given.only:
        print("MultiVae was not run: give --multivae PYTHON.")


if __name__ == "__main__":
    main()
