"""The whole pipeline on simulated bags of real handwriting and speech."""

import pickle
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from benchmarks.common import arguments, seeds_of, spread, table
from benchmarks.datasets import PARTS, Episodes
from multimodal_perception.binders import UNKNOWN
from multimodal_perception.episodes import Episode
from multimodal_perception.evaluation.scores import score
from multimodal_perception.files import replacing
from multimodal_perception.models import Model
from multimodal_perception.pipeline import cut_episodes
from multimodal_perception.recordings.bag import Bag
from multimodal_perception.recordings.labels import read_labels
from multimodal_perception.recordings.percepts import Verdict
from multimodal_perception.senses import build_senses
from multimodal_perception.settings import Config, load_config, override
from multimodal_perception.simulation.lesson import exercises
from multimodal_perception.simulation.material import Split
from multimodal_perception.simulation.recording import load_material, record

LEARN, TEST = 700, 1000
SENSES = ("joints", "vision", "audio")


def bag(
    data: Path, out: Path, split: Split, count: int, seed: int, shuffle_words: bool = False, layout: str = "board"
) -> Path:
    """As `simulate` makes it. It is kept for the next run."""
    path = out / f"{split}_{count}_{seed}{'_shuffled' * shuffle_words}{f'_{layout}' * (layout != 'board')}"
    if not path.exists():
        record(
            path, partial(exercises, load_material(data, split), count, seed, shuffle_words, layout), seed, lambda: None
        )
    return path


def episodes_of(path: Path) -> list[Episode]:
    """As `replay` cuts them. Cutting does not depend on the binder, so they are kept for the next run."""
    if not (kept := path.with_suffix(".pickle")).exists():
        with replacing(kept) as partial_file:
            partial_file.write_bytes(pickle.dumps(list(cut_episodes(Bag(path), load_config()))))
    return pickle.loads(kept.read_bytes())


def labelled_episodes(path: Path, config: Config) -> Episodes:
    """Those with every sense, each with the label that began nearest to it."""
    whole = [each for each in cut_episodes(Bag(path), config) if len(each.features) == len(config.senses)]
    labels = read_labels(path)
    nearest = [min(labels, key=lambda label: abs(label.start - each.start / 1e9)).label for each in whole]
    print(f"{path.name}: {len(whole)} whole episodes of {len(labels)}\n")
    return Episodes([each.features for each in whole], np.array(nearest))


def binder_of(name: str, lesson: list[Episode], seed: int) -> Callable[[Episode], int]:
    model = Model(override(load_config(), {"binder": name, "seed": seed}))
    for episode in lesson:
        model.learn(episode)
    model.finish()
    return lambda episode: model.perceive(episode).class_id


def kmeans_of(lesson: list[Episode], seed: int) -> Callable[[Episode], int]:
    """On the same descriptors, each sense with the same variance. It is told that there are ten classes."""
    senses = build_senses(load_config())
    whole = [each.features for each in lesson if len(each.features) == len(senses)]
    tables = {name: np.array([sense.describe(each[name]) for each in whole]) for name, sense in senses.items()}
    scales = {name: rows.var(axis=0).sum() for name, rows in tables.items()}
    joined = np.hstack([rows / scales[name] ** 0.5 for name, rows in tables.items()])
    groups = KMeans(10, n_init=10, random_state=seed).fit_predict(joined)
    centres = {name: np.array([rows[groups == at].mean(axis=0) for at in range(10)]) for name, rows in tables.items()}

    def nearest(episode: Episode) -> int:
        offsets = {name: centres[name] - senses[name].describe(x) for name, x in episode.features.items()}
        return int(sum(np.square(each).sum(axis=1) / scales[name] for name, each in offsets.items()).argmin())

    return nearest


def trial(lesson: Path, test: Path, method: str, seed: int) -> dict[str, float]:
    threadpool_limits(1)
    episodes, exam, results = episodes_of(lesson), episodes_of(test), {}
    classify = kmeans_of(episodes, seed) if method == "k-means" else binder_of(method, episodes, seed)
    for senses in [SENSES, *([name] for name in SENSES)]:
        given = [replace(e, features={name: x for name, x in e.features.items() if name in senses}) for e in exam]
        scores = score(
            [Verdict(e.start / 1e9, e.end / 1e9, classify(e)) for e in given if e.features], read_labels(test)
        )
        if senses is SENSES:
            results = {"Episodes": len(episodes), "Classes": len({*scores.concepts} - {UNKNOWN})}
            results["Right by majority"] = scores.majority
        results[f"ARI, {'all senses' if senses is SENSES else senses[0]}"] = scores.ari
    return results


def main() -> None:
    parser = arguments(__doc__, seeds=5)
    parser.add_argument("--methods", nargs="*", default=["concept", "gated", "gwr", "k-means"])
    parser.add_argument("--control", action="store_true", help="say random words in the lessons")
    given = parser.parse_args()
    make, parallel, seeds = partial(bag, given.data, given.out), Parallel(given.jobs), seeds_of(given)
    learned, scored = PARTS[given.validation]
    wanted = [(scored, TEST, 100 + seeds[0]), *((learned, LEARN, seed, given.control) for seed in seeds)]
    test, *lessons = paths = parallel(delayed(make)(*each) for each in wanted)
    print(f"{len(parallel(map(delayed(episodes_of), paths))[0])} episodes found of the {TEST} in the test bag\n")
    rows = []
    for method in given.methods:
        runs = parallel(delayed(trial)(path, test, method, seed) for seed, path in zip(seeds, lessons, strict=True))
        rows.append([method, *(spread(each[key] for each in runs) for key in runs[0])])
    table(["Median (range)", *runs[0]], rows)


if __name__ == "__main__":
    main()
