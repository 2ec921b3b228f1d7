"""A lesson as a stream of samples, or as a bag with its labels."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from multimodal_perception.recordings.bag_writer import write_bag
from multimodal_perception.recordings.labels import LABELS_FILE, Label, write_labels
from multimodal_perception.signals.samples import Sample
from multimodal_perception.simulation.kinematic import KinematicICub, label_of, timetable
from multimodal_perception.simulation.lesson import Exercise
from multimodal_perception.simulation.material import Material, Split, real_material
from multimodal_perception.simulation.synthetic import synthetic_material


def load_material(data: Path | None, split: Split = "train") -> Material:
    return synthetic_material(split) if data is None else real_material(data, split)


def perform(lesson: Iterable[Exercise], seed: int, labels: list[Label]) -> Iterator[tuple[str, int, Sample]]:
    """The robot's samples. Each exercise's label is added to `labels` as it begins."""
    robot = KinematicICub(seed)
    for begins, exercise in timetable(lesson):
        labels.append(label_of(begins, exercise))
        yield from robot.perform(begins, exercise)


def record(path: Path, lesson: Iterable[Exercise], seed: int) -> None:
    labels: list[Label] = []
    write_bag(path, perform(lesson, seed, labels))
    write_labels(path / LABELS_FILE, labels)
