"""Plays the simulated robot or a recording onto the senses' topics, never faster than the nodes can take it."""

import math
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from operator import itemgetter
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

from multimodal_perception.errors import UserError
from multimodal_perception.nodes.base import ConfiguredNode, spin
from multimodal_perception.nodes.interface import PROGRESS
from multimodal_perception.nodes.messages import build, ros_type
from multimodal_perception.recordings import Collection, open_recording
from multimodal_perception.recordings.topics import assign_topics
from multimodal_perception.senses import Stream, build_senses
from multimodal_perception.senses.stream import JUMP
from multimodal_perception.signals.encoding import to_message, to_time
from multimodal_perception.signals.samples import SECOND, Posture, Sample, nanoseconds
from multimodal_perception.simulation.lesson import Exercise, exercises
from multimodal_perception.simulation.recording import load_material, perform

Played: TypeAlias = tuple[str, int, Sample]
"""A sense, a time of arrival, and a sample."""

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
        "loop": (False, "Play the recording again and again."),
        "episodes_to_play": (300, "The length of the simulated lesson."),
        "data": ("", "A folder of real strokes and voices. Empty means synthetic ones."),
        "split": ("train", "`test` has other writers and other takes."),
    }

    def __init__(self) -> None:
        super().__init__("player")
        self._outputs: dict[str, Any] = {}
        self._samples = self._source()
        self._next, self._ended = next(self._samples, None), False
        self._clock_output = self.create_publisher(ros_type(_CLOCK), "/clock", 10)
        self._progress: dict[str, Any] = {}
        self._in_flight: dict[str, deque[int]] = {name: deque() for name in self._outputs}
        self._sent = dict.fromkeys(self._outputs, 0)
        # No sense may run so far ahead of another that the binding node takes that one for dead.
        self._lead = nanoseconds(self.config.episodes.patience / 2)
        self._time = 0
        self._origin: tuple[float, int] | None = None
        self._moved = time.monotonic()
        self.listen("progress", self._note, 100)

    def work(self) -> float:
        while not self._ended:
            try:
                self._next = self._next or next(self._samples)
            except StopIteration:
                self._ended = True
                break
            if not self._next:
                self._moved = time.monotonic()
                return 0.02
            name, arrival, sample = self._next
            if not self._may_send(name, arrival):
                break
            self._moved = time.monotonic()
            if (early := self._early(arrival)) > 0:
                return min(early, 0.2)
            self._send(name, arrival, sample)
            self._next = None
        if time.monotonic() - self._moved > _STALL:
            raise UserError(f"the sense nodes or the binding node have not answered for {_STALL:.0f} s")
        self.finished = self._ended and not (any(self._in_flight.values()) or self._backlog()) and self._binding().idle
        return 0.2

    def close(self) -> None:
        self._samples.close()

    def _early(self, arrival: int) -> float:
        """The seconds until a sample is due."""
        if self._origin is None or arrival < self._time - JUMP:
            self._origin = time.monotonic(), arrival
        wall, first = self._origin
        return wall + (arrival - first) / SECOND / self.own["rate"] - time.monotonic() if self.own["rate"] else 0.0

    def _send(self, name: str, arrival: int, sample: Sample) -> None:
        if abs(arrival - self._time) >= _CLOCK_PERIOD:
            self._time = arrival
            self._clock_output.publish(build(_CLOCK, clock=to_time(build, arrival)))
        if isinstance(sample, Posture) and getattr(self.config.senses[name], "degrees", False) is True:
            sample = Posture(sample.stamp, {key: math.degrees(value) for key, value in sample.positions.items()})
        self._outputs[name].publish(to_message(build, sample, sample.stamp))
        self._in_flight[name].append(arrival)
        self._sent[name] += 1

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

    def _is_heard(self) -> bool:
        heard = self._progress.keys() >= {_BINDING, *self._outputs}
        return heard and all(output.get_subscription_count() for output in self._outputs.values())

    def _may_send(self, name: str, arrival: int) -> bool:
        if not any(self._sent.values()):
            return self._is_heard()
        return (
            len(self._in_flight[name]) < (_MAX_IMAGES if self.config.senses[name].kind == "vision" else _MAX_MESSAGES)
            and all(abs(arrival - flying[0]) < self._lead for flying in self._in_flight.values() if flying)
            and self._backlog() < _MAX_TRACKS
            and self._binding().waiting < _MAX_EPISODES
        )

    def _open(self, name: str) -> None:
        sense = self.config.senses[name]
        depth = _MAX_IMAGES if sense.kind == "vision" else _MAX_MESSAGES
        self._outputs[name] = self.create_publisher(ros_type(sense.MESSAGE_TYPES[0]), sense.topic, depth + 5)

    def _source(self) -> Generator[Played | None, None, None]:
        """It opens its outputs before it first yields. None means that nothing is ready yet."""
        if self.own["source"] != "sim":
            yield from self._recorded(Path(self.own["source"]))
            return
        if self._is_in_a_room():
            from multimodal_perception.simulation import room

            lesson = room.showings(self._room_material(), self.own["episodes_to_play"], self.config.seed)
            samples = room.perform(lesson, self.config.seed)
        else:
            samples = perform(self._lesson(), self.config.seed)
        for sample in samples:
            yield from self._by_sense(sample)

    def _is_in_a_room(self) -> bool:
        """A sense that looks for things gets the room lesson."""
        return any(getattr(sense, "mode", "") == "things" for sense in self.config.senses.values())

    def _lesson(self) -> Iterator[Exercise]:
        return exercises(self._begin(load_material), self.own["episodes_to_play"], self.config.seed)

    def _room_material(self) -> Any:
        from multimodal_perception.simulation.room import load_room_material

        return self._begin(load_room_material)

    def _begin(self, load: Callable[[Path | None, Any], Any]) -> Any:
        """Opens the outputs, and returns the lesson's material."""
        material = load(Path(self.own["data"]) if self.own["data"] else None, self.own["split"])
        self.get_logger().info(f"a simulated iCub, with {material.origin}")
        for name in self.config.senses:
            self._open(name)
        return material

    def _by_sense(self, played: Played) -> list[Played]:
        kind, arrival, sample = played
        return [(name, arrival, sample) for name, sense in self.config.senses.items() if sense.kind == kind]

    def _recorded(self, path: Path) -> Iterator[Played]:
        """Messages go out in the plain types, so that the packages that recorded them need not be installed."""
        recording = open_recording(path, self.config)
        if isinstance(recording, Collection):
            raise UserError(f"{path} is a folder of files, with no streams to play; use `replay`")
        readers, lacks = assign_topics(recording, self.config)
        streams = {name: Stream(name, sense, self.config.episodes) for name, sense in build_senses(self.config).items()}
        for name in {name for names in readers.values() for name in names}:
            self._open(name)
        while True:
            played = 0
            for name, arrival, sample in _in_order(recording.read(readers), readers, streams):
                played += 1
                yield name, arrival, sample
            causes = (f"{name}: {fault}" for name, stream in streams.items() for fault in stream.reading_faults())
            for complaint in [*lacks.values(), *recording.damage, *causes]:
                self.warn_once(f"{path}: {complaint}")
            if not (played and self.own["loop"]):
                return


def _in_order(
    messages: Iterator[tuple[str, int, Any]], readers: dict[str, list[str]], streams: dict[str, Stream]
) -> Iterator[Played]:
    """While a sense waits for the description of its messages, the others wait with it."""
    pending: list[Played] = []
    for topic, arrival, message in messages:
        for name in readers[topic]:
            pending += [(name, arrived, sample) for sample, arrived in streams[name].decode(message, arrival)]
        if not any(stream.is_waiting for stream in streams.values()):
            yield from sorted(pending, key=itemgetter(1))
            pending = []
    for name, stream in streams.items():
        pending += [(name, arrived, sample) for sample, arrived in stream.stop_waiting()]
    yield from pending


def main() -> None:
    spin(PlayerNode)


if __name__ == "__main__":
    main()
