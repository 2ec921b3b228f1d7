"""The concept binder with its default settings: each case, the peers beside it, and what each of its parts earns."""

import time
import warnings
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import numpy as np
from joblib import Parallel, delayed
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

from benchmarks import cases, datasets, peers
from benchmarks.cases import ALL, Figures, Trial
from benchmarks.common import arguments, spread, table
from multimodal_perception import encoders
from multimodal_perception.binders import Binder
from multimodal_perception.binders.concept import ConceptBinder, agreement, partition, readout

SETS = ("written", "mixed")
# A part, how to take it out, and the case that shows what it earns.
ABLATIONS = [
    ("Growth around newcomers", (partition, "_grow", lambda jury, labels, most: labels), cases.rare),
    ("A sense's denial counts", (agreement, "_DENIAL", 0.0), cases.rare),
    ("Young concepts keep their episodes", (partition, "_YOUNG", 0), cases.rare),
    ("Other voices", (encoders, "other_voices", lambda levels: [levels]), cases.each_speaker_held_out),
    ("A clear word is not strange", (readout, "_EXCUSE", 0.0), cases.new_speakers),
    ("More is asked of a split", (partition, "_SEARCHED", 0.0), cases.animals),
    ("Merging", (partition, "_merge", lambda jury, labels: labels), cases.one_after_another),
    ("Senses teach one another", (partition, "_reassign", lambda jury, labels: labels), cases.wrong_words),
    ("The test for a lone boundary", (agreement, "_BROADLY_DEPENDENT", np.inf), cases.two_classes),
    ("The test for twins", (agreement, "_TWINS", np.inf), cases.picture_and_motion),
    ("The test for dependence", (agreement, "_are_dependent", lambda *_: True), cases.picture_motion_and_noise),
    ("Expectation by regression", (ConceptBinder, "reconstruct", Binder.reconstruct), cases.reconstruction),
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
    trial.random = np.random.default_rng([trial.seed, 7])
    with patch.object(*change) if change else warnings.catch_warnings():
        return case(trial)


def race(trials: list[Trial], python: Path) -> list[str]:
    """CPU seconds until each reaches the best ARI of MultiVae's best model. Describing is timed for neither."""
    tuning = Trial(trials[0].data, trials[0].out, trials[0].mixed, 0, tuning=True)

    def curve(trial: Trial, model: str) -> list[tuple[float, float]]:
        checkpoints = peers.multivae(python, *descriptors(trial)[:2], model, trial.seed)
        return [(aris(trial, np.array(classes))["all"], -seconds) for seconds, classes in checkpoints]

    model, rows = max(("MoPoE", "MMVAEPlus", "CMVAE"), key=lambda name: max(curve(tuning, name))), []
    for trial in trials:
        (goal, theirs), binder, ours = max(curve(trial, model)), trial.taught([]), 0.0
        trial.taught(things := trial.lesson().things)  # Fills the cache of descriptors.
        for count, thing in enumerate(things, 1):
            began = time.process_time()
            binder.learn(thing)
            binder.finish()
            ours += time.process_time() - began
            if count in (60, 80, 100, 140, 200, 300, 500, 700) and trial.ari(binder) >= goal:
                break
        else:
            ours = np.nan
        rows.append((goal, -theirs, ours))
    goals, theirs, ours = np.array(rows).T
    return [
        model,
        spread(goals),
        spread(theirs, 1),
        f"{np.median(np.nan_to_num(ours, nan=np.inf)):.2f}",
        f"{np.isfinite(ours).sum()} of {len(ours)}",
    ]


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
        return [Trial(given.data, given.out, name == "mixed", seed) for seed in range(given.seeds)]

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
            chosen = [Trial(given.data, given.out, False, seed) for seed in range(10 if case is cases.rare else 4)]
            if case not in wholes:
                wholes[case] = parallel(delayed(ablated)(t, None, case) for t in chosen)
            whole, without = wholes[case], parallel(delayed(ablated)(t, change, case) for t in chosen)
            rows += [
                [part, key, *(f"{np.mean([run[key] for run in runs]):.3f}" for runs in (whole, without))]
                for key in whole[0]
            ]
        table(["Part", "Case, mean of 4 seeds or 10 rare classes", "With", "Without"], rows)
    if "multivae" in given.only and given.multivae:
        header = [
            "Set",
            "MultiVae's best model",
            "Its best ARI",
            "Its seconds",
            "Our seconds to that ARI",
            "Seeds that reach it",
        ]
        table(header, [[name, *race(trials(name), given.multivae)] for name in SETS])
    elif "multivae" in given.only:
        print("MultiVae was not run: give --multivae PYTHON.")


if __name__ == "__main__":
    main()
