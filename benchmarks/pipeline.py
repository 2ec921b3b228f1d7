"""The whole pipeline on simulated bags of real handwriting and speech."""

from functools import partial
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed

from benchmarks.common import arguments, spread, table
from benchmarks.datasets import Episodes
from multimodal_perception.episodes import Episode
from multimodal_perception.evaluation.scores import score
from multimodal_perception.models import Model
from multimodal_perception.pipeline import cut_episodes
from multimodal_perception.recordings.bag import Bag
from multimodal_perception.recordings.labels import read_labels
from multimodal_perception.recordings.percepts import Verdict
from multimodal_perception.settings import Config, load_config, override
from multimodal_perception.simulation.lesson import exercises
from multimodal_perception.simulation.material import Split
from multimodal_perception.simulation.recording import load_material, record

LEARN, TEST = 700, 1000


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
    """As `replay` cuts them. Cutting does not depend on the binder, so each bag is read once."""
    return list(cut_episodes(Bag(path), load_config()))


def labelled_episodes(path: Path, config: Config) -> Episodes:
    """Those with every sense, each with the label that began nearest to it."""
    whole = [each for each in cut_episodes(Bag(path), config) if len(each.features) == len(config.senses)]
    labels = read_labels(path)
    nearest = [min(labels, key=lambda label: abs(label.start - each.start / 1e9)).label for each in whole]
    print(f"{path.name}: {len(whole)} whole episodes of {len(labels)}\n")
    return Episodes([each.features for each in whole], np.array(nearest))


def trial(lesson: list[Episode], test: list[Episode], labels: Path, binder: str, seed: int) -> dict[str, float]:
    model = Model(override(load_config(), {"binder": binder, "seed": seed}))
    for episode in lesson:
        model.learn(episode)
    model.binder.finish()
    results = {"Episodes found": float(len(lesson)), "Concepts": float(len(model.binder.concepts()))}
    for senses in [list(model.senses), *([name] for name in model.senses)]:
        given = [(each, {name: each.features[name] for name in senses if name in each.features}) for each in test]
        verdicts = [Verdict(e.start / 1e9, e.end / 1e9, model.binder.perceive(f).class_id) for e, f in given if f]
        scores = score(verdicts, read_labels(labels))
        results[f"ARI, {senses[0] + ' only' if len(senses) == 1 else 'all senses'}"] = scores.ari
        if len(senses) > 1:
            results["Accuracy, named by majority"] = sum(map(max, zip(*scores.confusion, strict=True))) / TEST
    return results


def main() -> None:
    parser = arguments(__doc__, seeds=5)
    parser.add_argument("--binders", nargs="*", default=["concept", "gated", "gwr"])
    given = parser.parse_args()
    make, parallel = partial(bag, given.data, given.out), Parallel(given.jobs)
    seeds = range(given.first_seed, given.first_seed + given.seeds)
    wanted = [("test", TEST, 100), ("train", LEARN, 0, True), *(("train", LEARN, seed) for seed in seeds)]
    paths = parallel(delayed(make)(*each) for each in wanted)
    test, shuffled, *lessons = parallel(delayed(episodes_of)(path) for path in paths)
    print(f"{len(test)} episodes found of the {TEST} in the test bag\n")
    for binder in given.binders:
        runs = [*((lesson, seed) for seed, lesson in zip(seeds, lessons, strict=True)), (shuffled, 0)]
        *results, control = parallel(delayed(trial)(lesson, test, paths[0], binder, seed) for lesson, seed in runs)
        rows = [[key, spread(each[key] for each in results), f"{control[key]:.3f}"] for key in control]
        table([binder, "Median (range)", "Words shuffled"], rows)


if __name__ == "__main__":
    main()
