"""Kinds, qualities and actions: several concepts from one sentence, learned in one pass and tested frozen."""

from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from benchmarks.common import arguments, seeds_of, spread, table
from benchmarks.phrase_lessons import (
    COLOURS,
    DIGITS,
    KINDS,
    VERBS,
    Example,
    grocery_lesson,
    kinds_lesson,
    phrase_lesson,
)
from multimodal_perception.binders import Belief, Binder
from multimodal_perception.evaluation.room import iou
from multimodal_perception.models import Model
from multimodal_perception.settings import load_config

KIND_OF = {thing: kind for kind, things in KINDS.items() for thing in things}


def taught(preset: str, lesson: list[Example]) -> tuple[Binder, dict[int, str]]:
    """With each concept's word: the one that is said in most of the sentences that it took, if over half."""
    threadpool_limits(1)
    binder, taken = Model(load_config(preset)).binder, defaultdict(list)
    for example in lesson:
        binder.study(example.situation)
        for finding in binder.bound(example.situation):
            taken[finding.belief.class_id].append(example.words)
    names = {}
    for class_id in binder.concepts():
        said = Counter(word for words in taken[class_id] for word in words).most_common(1)
        names[class_id] = next((word for word, count in said if 2 * count > len(taken[class_id])), "")
    return binder, names


def only(example: Example, *senses: str) -> dict:
    return {name: parts for name, parts in example.situation.items() if name in senses}


def phrases(data: Path, out: Path, splits: tuple[str, str], seed: int) -> dict[str, float]:
    binder, names = taught("room_arm", phrase_lesson(data, out, splits[0], 750, seed))
    return score_phrases(binder, names, phrase_lesson(data, out, splits[1], 100, seed))


def score_phrases(binder: Binder, names: dict[int, str], exam: list[Example]) -> dict[str, float]:
    picks, verbs = [], []
    for example in exam:
        parts = binder.notice(only(example, "vision", "audio"))[0].parts
        box = tuple(example.situation["vision"].places[parts["vision"]]) if len(parts) > 1 else ()
        picks.append(iou(box, example.label.box) > 0.5)
        gesture = only(example, "joints")
        verbs.append(bool(gesture) and names.get(binder.notice(gesture)[0].belief.class_id) == example.words[0])
    groups = {"Actions, of 4": VERBS, "Colours, of 4": COLOURS, "Things, of 10": DIGITS}
    found = {title: len(set(words) & set(names.values())) for title, words in groups.items()}
    return found | {
        "Further concepts": len(names) - sum(found.values()),
        "A withheld pair is picked among three": np.mean(picks),
        "The gesture alone gives its verb": np.mean(verbs),
    }


def kinds(data: Path, out: Path, splits: tuple[str, str], seed: int) -> dict[str, float]:
    lesson, exam = (kinds_lesson(data, out, split, count, seed) for split, count in zip(splits, (480, 96), strict=True))
    figures, left_out = score_kinds(*taught("room", lesson), exam), list(KIND_OF)[seed % len(KIND_OF)]
    unseen = [each for each in lesson if left_out not in (each.label.said, each.label.held)]
    binder, names = taught("room", unseen)
    beliefs = [_seen(binder, each) for each in exam if each.label.label == left_out]
    hits = [KIND_OF[left_out] in map(names.get, (each.class_id, *each.also)) for each in beliefs]
    return figures | {"A thing that was never held or named gets its kind": np.mean(hits)}


def score_kinds(binder: Binder, names: dict[int, str], exam: list[Example]) -> dict[str, float]:
    labels, beliefs = zip(*((each.label.label, _seen(binder, each)) for each in exam if each.label.box), strict=True)
    right = [
        [names[at] for at in belief.also] == [KIND_OF[label]] if label in KIND_OF else not belief.also
        for label, belief in zip(labels, beliefs, strict=True)
    ]
    return {
        "Concepts, of 10": len(names),
        "Kinds, of 2": len(KINDS.keys() & names.values()),
        "`also` is right": np.mean(right),
        "ARI of the eight things": adjusted_rand_score(labels, [each.class_id for each in beliefs]),
    }


def grocery(data: Path, out: Path, splits: tuple[str, str], seed: int) -> dict[str, float]:
    """The probe is logistic regression with the true labels, on the mean of the same parts. There is one split."""
    lesson, exam = (grocery_lesson(data, out, *each, seed) for each in [("train", 480), ("test", 120)])
    (binder, names), figures = taught("room", lesson), {}
    said = [{names.get(at) for at in (each.class_id, *each.also)} for each in (_seen(binder, each) for each in exam)]
    train, test = ([each.situation["vision"].codes.mean(axis=0) for each in part] for part in (lesson, exam))
    for at, level in enumerate(("group", "kind", "product")):
        labels, truth = ([each.label[at] for each in part] for part in (lesson, exam))
        figures[f"Right {level}"] = np.mean(
            [each & set(labels) == {label} for each, label in zip(said, truth, strict=True)]
        )
        probe = make_pipeline(StandardScaler(), LogisticRegression(max_iter=500)).fit(train, labels)
        figures[f"Right {level}, by the probe"] = probe.score(test, truth)
    return figures | {"Concepts, of 18": len(names)}


def _seen(binder: Binder, example: Example) -> Belief:
    return binder.notice(only(example, "vision"))[0].belief


def main() -> None:
    parser = arguments(__doc__, seeds=3)
    parser.add_argument("--only", nargs="*", default=["phrases", "kinds", "grocery"])
    given = parser.parse_args()
    splits = ("fit", "check") if given.validation else ("train", "test")
    for case in (each for each in (phrases, kinds, grocery) if each.__name__ in given.only):
        runs = Parallel(given.jobs)(delayed(case)(given.data, given.out, splits, seed) for seed in seeds_of(given))
        table([case.__name__, "Median (range)"], [[key, spread(each[key] for each in runs)] for key in runs[0]])


if __name__ == "__main__":
    main()
