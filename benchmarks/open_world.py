"""The concept binder in an open world: noise, unknown things, early and late classes, repeats, and teaching.

The digits are real strokes and voices, performed by the kinematic iCub and cut by the product's own senses.
"""

import pickle
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

from benchmarks import bodies, cases
from benchmarks.cases import Figures, Trial
from benchmarks.common import arguments, spread, table
from benchmarks.datasets import Episodes
from benchmarks.models import scrambled
from benchmarks.noises import noises
from multimodal_perception import Perception
from multimodal_perception.binders import Observation
from multimodal_perception.episodes import Cutter, Episode
from multimodal_perception.files import replacing
from multimodal_perception.models import Model
from multimodal_perception.senses import Stream, build_senses
from multimodal_perception.settings import load_config, override
from multimodal_perception.signals.percept import Percept
from multimodal_perception.simulation.kinematic import labels_of
from multimodal_perception.simulation.lesson import exercises
from multimodal_perception.simulation.material import Split
from multimodal_perception.simulation.recording import load_material, perform

DIGITS = list("0123456789")


@cache
def performed(data: Path, out: Path, split: Split, count: int, seed: int, sensors: int = 0) -> Episodes:
    """A lesson's episodes. `sensors` seeds only their noise. It is kept for the next run."""
    if not (kept := out / f"performed_{split}_{count}_{seed}_{sensors}.pickle").exists():
        config, plan = load_config(), list(exercises(load_material(data, split), count, seed))
        senses, labels = build_senses(config), labels_of(plan)
        streams = {name: Stream(name, sense, config.episodes) for name, sense in senses.items()}
        cutter = Cutter(senses, config.episodes)
        tracks = (each for name, at, sample in perform(plan, seed + sensors) for each in streams[name].add(sample, at))
        found = [episode for track in tracks for episode in cutter.add(track)] + cutter.flush()
        nearest = [min(labels, key=lambda label: abs(label.start - each.start / 1e9)).label for each in found]
        with replacing(kept) as partial:
            partial.write_bytes(pickle.dumps(Episodes([each.features for each in found], np.array(nearest))))
    return pickle.loads(kept.read_bytes())


class Robot:
    """A model with default settings, a lesson in this seed's order, and an exam by other writers in other takes."""

    def __init__(self, trial: Trial, order: int = 0) -> None:
        self.model = Model(override(load_config(), {"seed": trial.seed}))
        self.random = np.random.default_rng([trial.seed, order])
        pool = performed(trial.data, trial.out, "train", 3000, 11 if trial.tuning else 12)
        self.lesson = [(pool.things[at], str(pool.labels[at])) for at in self.random.permutation(len(pool.labels))]
        self.exam = performed(trial.data, trial.out, "train" if trial.tuning else "test", 500, 21)

    def learn(self, things: Iterable[tuple[Observation, str]]) -> None:
        for thing, _ in things:
            self.model.learn(Episode(0, 1, dict(thing)))

    def teach(self, thing: Observation, digit: str) -> None:
        self.model.teach(f"d{digit}", Episode(0, 1, dict(thing)))

    def perceive(self, things: Iterable[Observation]) -> list[Percept]:
        return [self.model.perceive(Episode(0, 1, dict(thing))) for thing in things]

    def main_digits(self, things: Sequence[tuple[Observation, str]]) -> dict[int, Counter[str]]:
        found: dict[int, Counter[str]] = {}
        for percept, (_, digit) in zip(self.perceive(thing for thing, _ in things), things, strict=True):
            found.setdefault(percept.class_id, Counter())[digit] += 1
        return {class_id: counts for class_id, counts in found.items() if class_id >= 0}

    def name_concepts(self, things: Sequence[tuple[Observation, str]]) -> None:
        for class_id, counts in self.main_digits(things).items():
            self.model.teacher.name(class_id, f"d{counts.most_common(1)[0][0]}")

    def named_right(self, senses: Sequence[str] = cases.ALL) -> np.ndarray:
        names = [percept.class_name for percept in self.perceive(self.exam.only(senses))]
        return np.array(names) == np.char.add("d", self.exam.labels)


def noise_after_naming(trial: Trial) -> Figures:
    robot, stream = Robot(trial), noises(trial.data, trial.seed)
    robot.learn(robot.lesson[:400])
    robot.name_concepts(robot.lesson[:400])
    before, fresh = robot.model.catalogue.concepts(), list(islice(stream, 300))
    at_first = np.mean([percept.class_name[0] == "d" for percept in robot.perceive(fresh)])
    robot.learn((thing, "") for thing in islice(stream, 1500 if trial.tuning else 9000))
    after = robot.model.catalogue.concepts()
    return {
        "Digits named right after 9,000 noises": robot.named_right().mean(),
        "The same, from the word alone": robot.named_right(["audio"]).mean(),
        "New noises given a digit's name": np.mean([each.class_name[0] == "d" for each in robot.perceive(fresh)]),
        "The same, before any noise was met": at_first,
        "Concepts gained from the noises": len(after) - len(before),
        "Episodes that the digits gained or lost": sum(abs(after[each] - before[each]) for each in before),
    }


def never_taught(trial: Trial) -> Figures:
    robot, figures = Robot(trial), {}
    robot.learn(lesson := [each for each in robot.lesson[:400] if each[1] < "7"])
    robot.name_concepts(lesson)
    for title, senses in {"all senses": cases.ALL, "word": ["audio"], "picture": ["vision"]}.items():
        sure = np.array([each.confidence >= 0.9 for each in robot.perceive(robot.exam.only(senses))])
        figures[f"Digits 7 to 9 named with confidence 0.9, {title}"] = sure[robot.exam.labels >= "7"].mean()
        figures[f"Digits 0 to 6 named right, {title}"] = robot.named_right(senses)[robot.exam.labels < "7"].mean()
    return figures


def early(trial: Trial) -> Figures:
    """A stage with fewer than 20 confident percepts has no share worth the name."""
    robot, figures, shares, done = Robot(trial), {}, [], 0
    for stage in (10, 20, 30, 40, 60, 80, 120, 200):
        robot.learn(robot.lesson[done:stage])
        done, percepts = stage, robot.perceive(robot.exam.things)
        found, sure = np.array([(each.class_id, each.confidence >= 0.9) for each in percepts]).T
        if stage in (40, 60):
            figures[f"ARI after {stage} episodes"] = adjusted_rand_score(robot.exam.labels, found)
        main = {each: Counter(robot.exam.labels[found == each]).most_common(1)[0][0] for each in set(found)}
        if sure.sum() >= 20:
            shares.append(np.mean((np.array([main[each] for each in found]) == robot.exam.labels)[sure > 0]))
    return figures | {"Confident percepts that are their concept's main digit, worst stage": min(shares)}


def late(trial: Trial) -> Figures:
    """Each digit in turn is withheld for 2,000 episodes, and then comes as one episode in ten."""
    needed = []
    for digit in DIGITS:
        robot = Robot(trial)
        others, ours = ([each for each in robot.lesson if (each[1] == digit) == side] for side in (False, True))
        robot.learn(others[: (start := 500 if trial.tuning else 2000)])
        old, exam = (
            robot.model.catalogue.concepts(),
            [robot.exam.things[at] for at in np.flatnonzero(robot.exam.labels == digit)],
        )
        for count, example in enumerate(ours[:12], 1):
            robot.learn([*others[start + 9 * count :][:9], example])
            class_id, share = Counter(each.class_id for each in robot.perceive(exam)).most_common(1)[0]
            if class_id >= 0 and class_id not in old and share > len(exam) / 2:
                break
        needed.append(count)
    return {"New digits with a concept by their 5th example": sum(count <= 5 for count in needed)}


def teaching_orders(trial: Trial) -> Figures:
    """Ten orders a seed. At random moments a teacher names a concept that looks pure, or the latest episode; and
    corrects a wrong name whenever the robot says one."""
    faults = 0
    for order in range(10):
        robot, given = Robot(trial, order + 1), set()
        by_concept = robot.random.integers(20, 120)
        for at, (thing, digit) in enumerate(robot.lesson[:300]):
            (said,) = robot.perceive([thing])
            robot.learn([(thing, digit)])
            if (said.class_name[0] == "d" and said.class_name != f"d{digit}") or (
                at < 150 and robot.random.random() < 0.04
            ):
                robot.teach(thing, digit)
                given.add(digit)
            if at == by_concept:
                for class_id, counts in robot.main_digits(robot.lesson[: at + 1]).items():
                    main, count = counts.most_common(1)[0]
                    if count >= 0.9 * counts.total() and class_id not in robot.model.catalogue.names:
                        robot.model.teacher.name(class_id, f"d{main}")
                        given.add(main)
        names = np.array([percept.class_name for percept in robot.perceive(robot.exam.things)])
        called = {digit: Counter(names[robot.exam.labels == digit]).most_common(1)[0][0] for digit in DIGITS}
        faults += any(name != f"d{digit}" and (digit in given or name[0] == "d") for digit, name in called.items())
    return {"Teaching orders, of 10 a seed, that end with a name wrong or lost": faults}


def repeated(trial: Trial) -> Figures:
    robot = Robot(trial)
    for sensors in range(6):
        lesson = performed(trial.data, trial.out, "train", 40, trial.seed + (30 if trial.tuning else 50), sensors)
        robot.learn((thing, "") for thing in lesson.things)
    return {"Concepts from one lesson of 40, performed six times": len(robot.model.catalogue.concepts())}


def one_showing(trial: Trial) -> Figures:
    robot = Robot(trial)
    for digit in DIGITS:
        robot.teach(*next(each for each in robot.lesson[200:] if each[1] == digit))
    at_once = robot.named_right().mean()
    robot.learn(robot.lesson[:200])
    return {
        "Named right after one `teach` a digit": at_once,
        "And after 200 more, unlabelled": robot.named_right().mean(),
    }


def many_taught(trial: Trial) -> Figures:
    """Each concept is a digit scrambled in its own way. The calls go through the Python API, in turn on both models."""
    lesson, robots, seconds = Robot(trial).lesson, {10: Perception(), 1000: Perception()}, Counter()
    senses = robots[10]._model.senses

    def signals(concept: int, blend: int = 0) -> dict:
        thing, digit = lesson[concept]
        other = next(each for each, label in lesson[1000 + blend :] if label == digit) if blend else thing
        features = scrambled({name: 0.7 * x + 0.3 * other[name] for name, x in thing.items()}, concept)
        return {name: senses[name].render(x) for name, x in features.items()}

    for count, robot in robots.items():
        for concept in range(count):
            robot.teach(f"thing {concept}", **signals(concept))
    for at in range(200):
        for count, robot in robots.items():
            given = signals(trial.random.integers(count), at + 1)
            for method in (robot.perceive, robot.learn):
                began = time.process_time()
                method(**given)
                seconds[method.__name__, count] += time.process_time() - began
    kept = sum(robots[1000].perceive(**signals(at)).class_name == f"thing {at}" for at in range(1000))
    ratios = {
        f"`{name}` with 1,000 over with 10": seconds[name, 1000] / seconds[name, 10] for name in ("perceive", "learn")
    }
    return {"Taught concepts kept, of 1,000": kept} | ratios


def hundred_pairs(trial: Trial) -> Figures:
    return cases.pairs(trial, 100, 20)


CASES = (noise_after_naming, never_taught, early, late, teaching_orders, repeated, one_showing, many_taught)
CASES += (hundred_pairs, bodies.grasps, bodies.babbling, bodies.grocery)


def run(case: str, trial: Trial) -> Figures:
    threadpool_limits(1)
    return next(each for each in CASES if each.__name__ == case)(trial)


def main() -> None:
    parser = arguments(__doc__, seeds=5)
    parser.add_argument("--only", nargs="*", default=[case.__name__ for case in CASES])
    given = parser.parse_args()
    seeds = range(given.first_seed, given.first_seed + given.seeds)
    Robot(Trial(given.data, given.out, False, 0, given.validation))  # Performs the lessons once, for all the processes.
    for case in given.only:
        trials = (Trial(given.data, given.out, False, seed, given.validation) for seed in seeds)
        runs = Parallel(1 if case == "many_taught" else given.jobs)(delayed(run)(case, trial) for trial in trials)
        table([case, "Median (range)"], [[key, spread(each[key] for each in runs)] for key in runs[0]])


if __name__ == "__main__":
    main()
