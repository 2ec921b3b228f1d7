"""A lesson as a stream of samples, or as a bag with its labels."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from multimodal_perception.recordings.bag_writer import bag_writer
from multimodal_perception.recordings.labels import LABELS_FILE, write_labels
from multimodal_perception.settings import load_config
from multimodal_perception.signals.samples import Sample
from multimodal_perception.simulation.kinematic import KinematicICub, labels_of, timetable
from multimodal_perception.simulation.lesson import Exercise
from multimodal_perception.simulation.material import Material, Split, real_material
from multimodal_perception.simulation.synthetic import synthetic_material


def load_material(data: Path | None, split: Split = "train") -> Material:
    return synthetic_material(split) if data is None else real_material(data, split)


def perform(lesson: Iterable[Exercise], seed: int) -> Iterator[tuple[str, int, Sample]]:
    """The robot's samples, each with its kind of sense and its time of arrival."""
    robot = KinematicICub(seed)
    for begins, exercise in timetable(lesson):
        yield from robot.perform(begins, exercise)


def record(path: Path, plan: Callable[[], Iterable[Exercise]], seed: int, advance: Callable[[], object]) -> None:
    """Write a bag and its labels. `plan` gives the same lesson each time, and `advance` is called for each exercise."""

    def lesson() -> Iterator[Exercise]:
        for exercise in plan():
            yield exercise
            advance()

    topics: dict[str, str] = {sense.kind: sense.topic for sense in load_config().senses.values()}
    with bag_writer(path) as write:
        for kind, arrival, sample in perform(lesson(), seed):
            write(topics[kind], arrival, sample)
    write_labels(path / LABELS_FILE, labels_of(plan()))
