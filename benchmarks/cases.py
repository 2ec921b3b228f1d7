"""The cases that the concept binder is held to. Each returns its figures for one seed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.svm import SVC

from benchmarks import datasets
from benchmarks.datasets import SENSES, Episodes
from multimodal_perception.binders import Belief, Modality, Observation
from multimodal_perception.binders.concept import ConceptBinder
from multimodal_perception.settings import ConceptSettings
from multimodal_perception.signals.samples import Array

Figures = dict[str, float]
ALL = tuple(SENSES)


@dataclass
class Trial:
    """With `tuning`, the training data are divided, and the test data stay unseen."""

    data: Path
    out: Path
    mixed: bool
    seed: int
    tuning: bool = False

    def __post_init__(self) -> None:
        self.random = np.random.default_rng([self.seed, 7])
        self.parts = datasets.PARTS[self.tuning]
        self.modalities = {
            name: replace(m, describe=_remembering(m.describe)) for name, m in datasets.modalities().items()
        }

    def lesson(self, labels: Array | int = 700) -> Episodes:
        labels = datasets.balanced(labels, self.seed) if isinstance(labels, int) else labels
        return datasets.digits(self.data, self.parts[0], labels, self.seed, self.mixed)

    @cached_property
    def test(self) -> Episodes:
        return datasets.digits(
            self.data, self.parts[1], datasets.balanced(500 if self.tuning else 2000, 0), 0, self.mixed
        )

    def taught(self, things: Sequence[Observation], **other: Modality) -> ConceptBinder:
        binder = ConceptBinder(self.modalities | other, ConceptSettings(), self.seed)
        for thing in things:
            binder.learn(thing)
        binder.finish()
        return binder

    def beliefs(self, binder: ConceptBinder, senses: Sequence[str] = ALL) -> list[Belief]:
        return [binder.perceive(thing) for thing in self.test.only(senses)]

    def ari(self, binder: ConceptBinder, senses: Sequence[str] = ALL) -> float:
        return adjusted_rand_score(self.test.labels, classes(self.beliefs(binder, senses)))


def _remembering(describe: Callable[[Array], Array]) -> Callable[[Array], Array]:
    known: dict[bytes, Array] = {}

    def remembered(features: Array) -> Array:
        if (key := features.tobytes()) not in known:
            known[key] = describe(features)
        return known[key]

    return remembered


def classes(beliefs: Sequence[Belief]) -> Array:
    return np.array([belief.class_id for belief in beliefs])


def named(binder: ConceptBinder, lesson: Episodes, beliefs: Sequence[Belief]) -> Array:
    """Each belief's concept as the commonest label among the lesson's episodes of that concept."""
    found = classes([binder.perceive(thing) for thing in lesson.things])
    names = {each: np.bincount(lesson.labels[found == each]).argmax() for each in np.unique(found[found >= 0])}
    return np.array([names.get(each, -1) for each in classes(beliefs)])


def has_own_concept(found: Array, ours: Array) -> bool:
    """Whether some concept gets most of a class's episodes, and mostly those."""
    return any(np.mean(found[ours] == each) > 0.5 < np.mean(ours[found == each]) for each in set(found[ours]) - {-1})


def plain(trial: Trial) -> Figures:
    lesson, figures, errors = trial.lesson(), {}, []
    binder = trial.taught(lesson.things)
    for senses in (ALL, *((name,) for name in ALL)):
        beliefs = trial.beliefs(binder, senses)
        figures[f"ARI, {'all senses' if senses == ALL else senses[0] + ' alone'}"] = adjusted_rand_score(
            trial.test.labels, classes(beliefs)
        )
        confidence = np.array([belief.confidence for belief in beliefs])
        gaps = confidence - (named(binder, lesson, beliefs) == trial.test.labels)
        errors.append(np.abs(np.bincount(np.minimum(confidence * 10, 9).astype(int), gaps)).sum() / len(gaps))
    things, labels = trial.test.things[:500], trial.test.labels[:500]
    wrong = [
        thing | {"audio": things[trial.random.choice(np.flatnonzero(labels != label))]["audio"]}
        for thing, label in zip(things, labels, strict=True)
    ]
    beliefs = [binder.perceive(thing) for thing in [*things, *wrong]]
    figures |= {
        "Concepts": len(binder.concepts()),
        "Parameters of a concept": np.median([len(binder.extent(each)[0]) for each in binder.concepts()]),
        "Calibration error, worst set of senses": max(errors),
        "Surprise at a wrong word, AUROC": roc_auc_score(np.arange(1000) >= 500, [each.surprise for each in beliefs]),
        "The wrong word is named as odd": np.mean([each.odd_sense == "audio" for each in beliefs[500:]]),
    }
    return figures | ({} if trial.mixed else _reconstruction(trial, lesson, binder))


def _reconstruction(trial: Trial, lesson: Episodes, binder: ConceptBinder) -> Figures:
    """Squared error of pixels, and of positions along the path, over that of k-means centroids."""

    def shown(name: str, things: Sequence[Observation]) -> Array:
        return np.array([SENSES[name].path(each[name]).ravel() if name == "joints" else each[name] for each in things])

    pair, things = ("joints", "vision"), trial.test.things[:500]
    tables = {name: shown(name, lesson.things) for name in pair}
    joined = np.hstack([rows / rows.var(axis=0).sum() ** 0.5 for rows in tables.values()])
    groups = KMeans(10, n_init=10, random_state=trial.seed).fit_predict(joined)
    centres = {name: np.array([rows[groups == each].mean(0) for each in range(10)]) for name, rows in tables.items()}
    figures, average = {}, {name: lesson.table(name).mean(axis=0) for name in pair}
    for given, wanted in (pair, pair[::-1]):
        ours = shown(wanted, [binder.reconstruct({given: thing[given]}) or average for thing in things])
        theirs = centres[wanted][cdist(shown(given, things), centres[given]).argmin(axis=1)]
        ratio = np.square(ours - shown(wanted, things)).sum() / np.square(theirs - shown(wanted, things)).sum()
        figures[f"Error over k-means', {wanted} from {given}"] = ratio
    return figures


def reconstruction(trial: Trial) -> Figures:
    lesson = trial.lesson()
    return _reconstruction(trial, lesson, trial.taught(lesson.things))


def few(trial: Trial) -> Figures:
    return {"ARI, 200 episodes": trial.ari(trial.taught(trial.lesson(200).things))}


def two_classes(trial: Trial) -> Figures:
    pair = np.random.default_rng(trial.seed).choice(10, 2, replace=False)
    binder = trial.taught(trial.lesson(pair[datasets.balanced(140, trial.seed, 2)]).things)
    rows = np.flatnonzero(np.isin(trial.test.labels, pair))
    found = classes([binder.perceive(trial.test.things[row]) for row in rows])
    return {"ARI, two classes": adjusted_rand_score(trial.test.labels[rows], found)}


def one_after_another(trial: Trial) -> Figures:
    lesson = trial.lesson(np.repeat(trial.random.permutation(10), 70))
    return {"ARI, classes one after another": trial.ari(trial.taught(lesson.things))}


def wrong_words(trial: Trial) -> Figures:
    lesson = trial.lesson()
    others = trial.lesson((lesson.labels + trial.random.integers(1, 10, 700)) % 10)
    for index in trial.random.choice(700, 140, replace=False):
        lesson.things[index]["audio"] = others.things[index]["audio"]
    return {"ARI, a fifth of the words wrong": trial.ari(trial.taught(lesson.things))}


def missing(trial: Trial) -> Figures:
    things = [
        {name: x for name, x in thing.items() if trial.random.random() > 1 / 3} for thing in trial.lesson().things
    ]
    return {"ARI, a third of the senses missing": trial.ari(trial.taught([thing for thing in things if thing]))}


def noise(trial: Trial) -> Figures:
    lesson, test = (
        [thing | {"noise": trial.random.normal(size=64)} for thing in each.things]
        for each in (trial.lesson(), trial.test)
    )
    binder = trial.taught(lesson, noise=Modality(64))
    found = classes([binder.perceive(thing) for thing in test])
    return {"ARI, a fourth sense of noise": adjusted_rand_score(trial.test.labels, found)}


def rare(trial: Trial) -> Figures:
    label = trial.seed * 3 % 10
    labels = np.repeat(np.arange(10), np.where(np.arange(10) == label, 4, 80))
    binder = trial.taught(trial.lesson(trial.random.permutation(labels)).things)
    found = has_own_concept(classes(trial.beliefs(binder)), trial.test.labels == label)
    return {"A class 20 times rarer has its own concept": found, "Concepts, with that class": len(binder.concepts())}


def withheld(trial: Trial) -> Figures:
    label, labels = trial.seed * 3 % 10, datasets.balanced(700, trial.seed)
    beliefs = trial.beliefs(trial.taught(trial.lesson(labels[labels != label]).things))
    return {
        "Novelty of a withheld class, AUROC": roc_auc_score(
            trial.test.labels == label, [each.novelty for each in beliefs]
        ),
        "Withheld episodes called unknown": np.mean(classes(beliefs)[trial.test.labels == label] < 0),
    }


def picture_and_motion(trial: Trial) -> Figures:
    binder = trial.taught(trial.lesson().only(ALL[:2]))
    return {
        "ARI, picture and motion only": trial.ari(binder, ALL[:2]),
        "Concepts, picture and motion only": len(binder.concepts()),
    }


def picture_motion_and_noise(trial: Trial) -> Figures:
    things = [thing | {"noise": trial.random.normal(size=64)} for thing in trial.lesson().only(ALL[:2])]
    return {"ARI, picture, motion and a sense of noise": trial.ari(trial.taught(things, noise=Modality(64)), ALL[:2])}


def never_together(trial: Trial) -> Figures:
    """An SVM that knows real motions judges those imagined from a word."""
    lesson, describe = trial.lesson(), trial.modalities["joints"].describe
    binder = trial.taught(
        [{name: thing[name] for name in ("vision", ALL[index % 2 * 2])} for index, thing in enumerate(lesson.things)]
    )
    judge = SVC(C=10).fit([describe(each) for each in lesson.table("joints")], lesson.labels)
    imagined = [binder.reconstruct(word).get("joints") for word in trial.test.only(["audio"])[:500]]
    right = [
        each is not None and judge.predict([describe(each)])[0] == label
        for each, label in zip(imagined, trial.test.labels, strict=False)
    ]
    return {"Motion from a word never met with one is right": np.mean(right)}


def new_speakers(trial: Trial) -> Figures:
    new, unseen = datasets.NEW_SPEAKERS[trial.parts[1]], datasets.NEW_SPEAKERS["test"]
    lesson = datasets.digits(
        trial.data,
        trial.parts[0],
        datasets.balanced(700, trial.seed),
        trial.seed,
        trial.mixed,
        lambda name: name not in new + unseen,
    )
    paths = sorted(path for name in new for path in (trial.data / "fsdd").glob(f"*_{name}_*.wav"))
    codes = datasets.pretrained_codes(sorted({*paths, *lesson.words}), trial.out)
    coded = [thing | {"audio": codes[path]} for thing, path in zip(lesson.things, lesson.words, strict=True)]
    figures = {}
    for name, binder, hear in [
        ("", trial.taught(lesson.things), datasets.word_features),
        (", pretrained", trial.taught(coded, audio=Modality(len(codes[paths[0]]))), codes.get),
    ]:
        found = classes([binder.perceive({"audio": hear(path)}) for path in paths])
        figures[f"ARI, word alone from new speakers{name}"] = adjusted_rand_score(
            [path.name[0] for path in paths], found
        )
    return figures


def each_speaker_held_out(trial: Trial) -> Figures:
    """Each seed holds out one of the four training speakers, and learns from the other three."""
    paths = sorted((trial.data / "fsdd").glob("*.wav"))
    speakers = sorted({path.stem.split("_")[1] for path in paths} - set(datasets.NEW_SPEAKERS["test"]))
    new, labels = speakers.pop(trial.seed % len(speakers)), datasets.balanced(700, trial.seed)
    binder = trial.taught(datasets.digits(trial.data, "train", labels, trial.seed, False, speakers.__contains__).things)
    paths = [path for path in paths if f"_{new}_" in path.name]
    found = classes([binder.perceive({"audio": datasets.word_features(path)}) for path in paths])
    return {"ARI, word alone from a held-out speaker": adjusted_rand_score([path.name[0] for path in paths], found)}


def many(trial: Trial) -> Figures:
    return pairs(trial, 30, 40)


def pairs(trial: Trial, kinds: int, each: int) -> Figures:
    """Each class is a pair of digits. It is found if a concept gets most of its test episodes, and mostly those."""
    chosen = trial.random.choice(100, kinds, replace=False)
    both = {
        name: Modality(
            2 * m.size,
            lambda x, m=m: np.concatenate([m.describe(half) for half in np.split(x, 2)]),
            aspects=None if m.aspects is None else np.tile(m.aspects, 2),
        )
        for name, m in trial.modalities.items()
    }

    def episodes(part: str, count: int) -> Episodes:
        labels = chosen[datasets.balanced(count, trial.seed, kinds)]
        halves = [
            datasets.digits(trial.data, part, digit, trial.seed + at, trial.mixed)
            for at, digit in enumerate(divmod(labels, 10))
        ]
        return Episodes(
            [
                {name: np.append(a[name], b[name]) for name in ALL}
                for a, b in zip(*(each.things for each in halves), strict=True)
            ],
            labels,
        )

    binder, test = (
        trial.taught(episodes(trial.parts[0], kinds * each).things, **both),
        episodes(trial.parts[1], 15 * kinds),
    )
    found = classes([binder.perceive(thing) for thing in test.things])
    return {
        f"Concepts, of {kinds} pairs of digits": len(binder.concepts()),
        f"Pairs found, of {kinds}": sum(has_own_concept(found, test.labels == label) for label in chosen),
        f"ARI, {kinds} pairs": adjusted_rand_score(test.labels, found),
    }


def animals(trial: Trial) -> Figures:
    """Balanced accuracy, with the concepts named afterwards."""
    parts = [datasets.animal_files(trial.data, kind, 0) for kind in ("images", "audio")]
    if trial.tuning:
        parts = [([each for at, each in enumerate(train) if at % 4], train[::4]) for train, _ in parts]
    codes = datasets.pretrained_codes([file for kind in parts for part in kind for file in part], trial.out)
    kinds = sorted({file.parent.name for file in codes})
    pairs = datasets.paired_by_class(parts[0][0], parts[1][0], trial.seed)
    lesson = Episodes(
        [{"vision": codes[a], "audio": codes[b]} for a, b in pairs],
        np.array([kinds.index(a.parent.name) for a, _ in pairs]),
    )
    binder = trial.taught(lesson.things, **{name: Modality(len(code)) for name, code in lesson.things[0].items()})
    figures = {"Concepts, of 8 animals": float(len(binder.concepts()))}
    for name, (_, files) in zip(("vision", "audio"), parts, strict=True):
        guesses = named(binder, lesson, [binder.perceive({name: codes[file]}) for file in files])
        truth = np.array([kinds.index(file.parent.name) for file in files])
        figures[f"Animals from {name}"] = np.mean(
            [np.mean(guesses[truth == each] == each) for each in range(len(kinds))]
        )
    return figures


ON_BOTH = (
    plain,
    few,
    one_after_another,
    wrong_words,
    missing,
    noise,
    rare,
    withheld,
    never_together,
    new_speakers,
    many,
    two_classes,
)
ON_WRITTEN = (picture_and_motion, animals)
