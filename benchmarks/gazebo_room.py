"""The room lesson in Gazebo: eight solids lie on a table, and sentences name them. It needs `make gazebo`."""

from multimodal_perception.simulation.gazebo.room import RoomSession, table_lesson  # isort: skip  (It comes first.)

import time
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks.common import arguments, table
from multimodal_perception import Perception
from multimodal_perception.evaluation.room import iou
from multimodal_perception.recordings.bag_writer import bag_writer
from multimodal_perception.recordings.labels import LABELS_FILE, read_labels, write_labels
from multimodal_perception.settings import load_config
from multimodal_perception.simulation.room import load_room_material

LEARN, TEST = 320, 48


def recorded(data: Path, out: Path, split: str, count: int, seed: int) -> Path:
    """As `run --config room --source gazebo --record` makes it. It is kept for the next run."""
    if not (path := out / f"table_{split}_{count}_{seed}").exists():
        material, senses = load_room_material(data, split), load_config("room").senses
        with bag_writer(path) as write, closing(RoomSession(material, seed, rate=3)) as robot:
            for played in robot.perform(table_lesson(material, count, seed)):
                if not played:
                    time.sleep(0.01)
                elif played[0] in senses:
                    write(senses[played[0]].topic, *played[1:])
        write_labels(path / LABELS_FILE, robot.labels)
    return path


def main() -> None:
    given = arguments(__doc__, seeds=1).parse_args()
    splits, rows = ("fit", "check") if given.validation else ("train", "test"), []
    for seed in range(given.first_seed, given.first_seed + given.seeds):
        lesson = recorded(given.data, given.out, splits[0], LEARN, seed)
        exam, robot, hits = recorded(given.data, given.out, splits[1], TEST, seed + 1000), Perception("room"), []
        robot.replay(lesson)
        percepts = robot.replay(exam, learn=False)
        for label in (each for each in read_labels(exam) if each.box):
            first = max(percepts, key=lambda each: min(each.end, label.end) - max(each.start, label.start))
            hits.append(bool(first.heard) and iou(first.box, label.box) > 0.5)
        rows.append([seed, len(robot.concepts()), f"{np.mean(hits):.3f}"])
    table(["Seed", "Concepts", "A new sentence leads to its thing, among three"], rows)


if __name__ == "__main__":
    main()
