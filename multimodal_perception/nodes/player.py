"""Plays the simulated robot or a recording onto the senses' topics, never faster than the nodes can take it."""

import time
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from multimodal_perception.errors import UserError
from multimodal_perception.nodes.base import ConfiguredNode, spin
from multimodal_perception.nodes.messages import PROGRESS, build, ros_type
from multimodal_perception.recordings.bag import Bag
from multimodal_perception.recordings.topics import assign_topics
from multimodal_perception.senses import Stream, build_senses
from multimodal_perception.signals.encoding import to_message, to_time
from multimodal_perception.signals.samples import SECOND, Sample, nanoseconds
from multimodal_perception.simulation.lesson import exercises
from multimodal_perception.simulation.recording import load_material, perform

_BINDING = ""  # Its name in a Progress message.
_CLOCK = "rosgraph_msgs/msg/Clock"
_CLOCK_PERIOD = SECOND // 10
# The most that may be in flight. Each is below the depth of the queue that receives it.
_MAX_IMAGES, _MAX_MESSAGES, _MAX_TRACKS, _MAX_EPISODES = 20, 200, 400, 8
_STALL = 120.0


class PlayerNode(ConfiguredNode):
    OWN_PARAMETERS: ClassVar = {
        "source": ("sim", "`sim`, or the path of a recording."),
        "rate": (1.0, "The speed, as a multiple of real time. At 0 it is as fast as the nodes can go."),
        "episodes_to_play": (300, "The length of the simulated lesson."),
        "data": ("", "A folder of real strokes and voices. Empty means synthetic ones."),
    }

    def __init__(self) -> None:
        super().__init__("player")
        self._outputs: dict[str, Any] = {}
        self._samples = self._simulated() if self.own["source"] == "sim" else self._recorded(Path(self.own["source"]))
        self._next = next(self._samples, None)
        self._clock_output = self.create_publisher(ros_type(_CLOCK), "/clock", 10)
        self._progress: dict[str, Any] = {}
        self._in_flight: dict[str, deque[int]] = {name: deque() for name in self._outputs}
        self._sent = dict.fromkeys(self._outputs, 0)
        # No sense may run so far ahead of another that the binding node takes that one for dead.
        self._lead = nanoseconds(self.config.episodes.patience / 2)
        self._time = 0
        self._origin: tuple[float, int] | None = None
        self._moved = time.monotonic()
        self.create_subscription(ros_type(PROGRESS), "progress", self._note, 100)

    def work(self) -> float:
        while self._next and self._may_send(*self._next[:2]):
            name, arrival, sample = self._next
            wall, first = self._origin = self._origin or (time.monotonic(), arrival)
            if (
                self.own["rate"]
                and (early := wall + (arrival - first) / SECOND / self.own["rate"] - time.monotonic()) > 0
            ):
                self._moved = time.monotonic()
                return min(early, 0.2)
            if abs(arrival - self._time) >= _CLOCK_PERIOD:
                self._time = arrival
                self._clock_output.publish(build(_CLOCK, clock=to_time(build, arrival)))
            self._outputs[name].publish(to_message(build, sample, sample.stamp))
            self._in_flight[name].append(arrival)
            self._sent[name] += 1
            self._next, self._moved = next(self._samples, None), time.monotonic()
        if time.monotonic() - self._moved > _STALL:
            raise UserError(f"the sense nodes or the binding node have not answered for {_STALL:.0f} s")
        self.finished = not (self._next or any(self._in_flight.values()) or self._backlog()) and self._binding().idle
        return 0.2

    def _note(self, progress: Any) -> None:
        self._progress[progress.sense] = progress
        flying = self._in_flight.get(progress.sense)
        while flying and len(flying) > self._sent[progress.sense] - progress.received:
            flying.popleft()

    def _binding(self) -> Any:
        return self._progress.get(_BINDING) or build(PROGRESS)

    def _backlog(self) -> int:
        """Features that the binding node has yet to take."""
        return max(sum(progress.sent for progress in self._progress.values()) - self._binding().received, 0)

    def _may_send(self, name: str, arrival: int) -> bool:
        if self._origin is None:
            heard = self._progress.keys() >= {_BINDING, *self._outputs}
            return heard and all(output.get_subscription_count() for output in self._outputs.values())
        return (
            len(self._in_flight[name]) < (_MAX_IMAGES if self.config.senses[name].kind == "vision" else _MAX_MESSAGES)
            and all(arrival - flying[0] < self._lead for flying in self._in_flight.values() if flying)
            and self._backlog() < _MAX_TRACKS
            and self._binding().waiting < _MAX_EPISODES
        )

    def _open(self, name: str) -> None:
        sense = self.config.senses[name]
        depth = _MAX_IMAGES if sense.kind == "vision" else _MAX_MESSAGES
        self._outputs[name] = self.create_publisher(ros_type(sense.MESSAGE_TYPES[0]), sense.topic, depth + 5)

    def _simulated(self) -> Iterator[tuple[str, int, Sample]]:
        material = load_material(Path(self.own["data"]) if self.own["data"] else None)
        self.get_logger().info(f"a simulated iCub, with {material.origin}")
        for name in self.config.senses:
            self._open(name)
        lesson = exercises(material, self.own["episodes_to_play"], self.config.seed)
        for kind, arrival, sample in perform(lesson, self.config.seed):
            yield from ((name, arrival, sample) for name, sense in self.config.senses.items() if sense.kind == kind)

    def _recorded(self, path: Path) -> Iterator[tuple[str, int, Sample]]:
        """Messages go out in the plain types, so that the packages that recorded them need not be installed."""
        bag = Bag(path)
        readers = assign_topics(bag, self.config)
        streams = {name: Stream(name, sense, self.config.episodes) for name, sense in build_senses(self.config).items()}
        for name in {name for names in readers.values() for name in names}:
            self._open(name)
        for topic, arrival, message in bag.read(readers):
            for name in readers[topic]:
                if (sample := streams[name].decode(message, arrival)) is not None:
                    yield name, arrival, sample
        for stream in (stream for stream in streams.values() if stream.skipped):
            self.warn_once(f"{stream.name}: skipped {stream.skipped} messages: {'; '.join(stream.causes)}")


def main() -> None:
    spin(PlayerNode)


if __name__ == "__main__":
    main()
