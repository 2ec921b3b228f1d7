"""Runs the lesson in Gazebo, and plays the simulated robot's senses onto their topics."""

import sys

from multimodal_perception.errors import UserError

try:
    from multimodal_perception.simulation.gazebo.robot import GazeboICub
except UserError as error:
    sys.exit(f"error: {error}")

from collections.abc import Generator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import ClassVar

from multimodal_perception.nodes.base import spin
from multimodal_perception.nodes.player import Played, PlayerNode
from multimodal_perception.recordings.bag_writer import bag_writer
from multimodal_perception.recordings.labels import LABELS_FILE, write_labels


class TeacherNode(PlayerNode):
    OWN_PARAMETERS: ClassVar = PlayerNode.OWN_PARAMETERS | {
        "window": (False, "Show Gazebo's window."),
        "record": ("", "A new folder for a bag of the lesson and its labels."),
    }

    def _source(self) -> Generator[Played | None, None, None]:
        if self.own["rate"] <= 0:
            raise UserError("Gazebo needs a rate above 0, or the arm cannot keep up with its plan")
        lesson, folder = self._lesson(), Path(self.own["record"])
        yield None
        while not self._is_heard():
            yield None
        with ExitStack() as stack:
            write = stack.enter_context(bag_writer(folder)) if self.own["record"] else None
            robot = stack.enter_context(closing(GazeboICub(self.config.seed, self.own["rate"], self.own["window"])))
            self.get_logger().info(f"Gazebo is on GZ_PARTITION={robot.partition}")
            try:
                for sample in robot.perform(lesson):
                    for name, arrival, each in self._by_sense(sample) if sample else ():
                        if write:
                            write(self.config.senses[name].topic, arrival, each)
                        yield name, arrival, each
                    if not sample:
                        yield None
            except GeneratorExit:  # An interrupted lesson is a whole bag too.
                pass
            finally:
                if write:
                    write_labels(folder / LABELS_FILE, robot.labels)

    def _early(self, arrival: int) -> float:
        return 0.0  # Gazebo keeps the pace.


def main() -> None:
    spin(TeacherNode)


if __name__ == "__main__":
    main()
