"""Runs the lesson in Gazebo, and plays the simulated robot's senses onto their topics."""

import sys

from multimodal_perception.errors import UserError

try:
    from multimodal_perception.simulation.gazebo.session import Session
except UserError as error:
    sys.exit(f"error: {error}")

from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

from multimodal_perception.nodes.base import spin
from multimodal_perception.nodes.player import Played, PlayerNode
from multimodal_perception.recordings.bag_writer import bag_writer
from multimodal_perception.recordings.labels import LABELS_FILE, write_labels
from multimodal_perception.simulation.gazebo.whiteboard import WhiteboardSession


class TeacherNode(PlayerNode):
    OWN_PARAMETERS: ClassVar = PlayerNode.OWN_PARAMETERS | {
        "window": (False, "Show Gazebo's window."),
        "record": ("", "A new folder for a bag of the lesson and its labels."),
    }

    def _source(self) -> Generator[Played | None, None, None]:
        if self.own["rate"] <= 0:
            raise UserError("Gazebo needs a rate above 0, or the arm cannot keep up with its plan")
        (lesson, start), folder = self._plan(), Path(self.own["record"])
        yield None
        while not self._is_heard():
            yield None
        with ExitStack() as stack:
            write = stack.enter_context(bag_writer(folder)) if self.own["record"] else None
            robot = stack.enter_context(closing(start(self.config.seed, self.own["rate"], self.own["window"])))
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

    def _plan(self) -> tuple[Iterable[Any], Callable[[int, float, bool], Session]]:
        if not self._is_in_a_room():
            return self._lesson(), WhiteboardSession
        from multimodal_perception.simulation.gazebo.room import RoomSession, table_lesson

        material = self._room_material()
        return table_lesson(material, self.own["episodes_to_play"], self.config.seed), partial(RoomSession, material)

    def _early(self, arrival: int) -> float:
        return 0.0  # Gazebo keeps the pace.


def main() -> None:
    spin(TeacherNode)


if __name__ == "__main__":
    main()
