"""A running Gazebo with the iCub in it. Commands go only to a Gazebo that this object started itself."""

import json
import os
import queue
import subprocess
import sys
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import Any, Generic, TypeVar

import gz.transport
import numpy as np
from gz.msgs.double_pb2 import Double
from gz.msgs.image_pb2 import Image
from gz.msgs.model_pb2 import Model

from multimodal_perception.errors import UserError
from multimodal_perception.recordings.labels import AnyLabel
from multimodal_perception.signals.samples import SECOND, Array, Picture, Posture, Sample, Sound
from multimodal_perception.simulation.gazebo.world import EYE_TOPIC, JOINTS_TOPIC, Stage, command_topic
from multimodal_perception.simulation.lesson import AUDIO_RATE, RATE

Act = TypeVar("Act")

_START_TIMEOUT = 60.0
_CHUNK = AUDIO_RATE // 10
_AFTER_RESET = 5 * SECOND
_MAX_QUEUED = 20_000


class Session(ABC, Generic[Act]):
    """Performs a lesson, act by act. Its time is Gazebo's, except that it goes on after a reset.

    `labels` grows as the lesson does.
    """

    def __init__(self, stage: Stage, rate: float, window: bool) -> None:
        self.labels: list[AnyLabel] = []
        self.partition = os.environ["GZ_PARTITION"] = f"multimodal_perception_{uuid.uuid4().hex[:12]}"
        os.environ["GZ_IP"] = "127.0.0.1"
        os.environ.pop("GZ_RELAY", None)
        self._samples: queue.Queue[tuple[str, int, Sample]] = queue.Queue(_MAX_QUEUED)
        self._playing: tuple[Act, int] | None = None  # And when it began.
        self._offset, self._now, self._moving, self._seeing = SECOND, 0, False, False
        self._last_words: str | None = None
        self._host = subprocess.Popen(
            [sys.executable, "-m", f"{__package__}.host", json.dumps([asdict(stage), rate, window])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self._node = node = gz.transport.Node()
        self._motors = [node.advertise(command_topic(joint), Double) for joint in stage.moving]
        throttled = gz.transport.SubscribeOptions()
        throttled.msgs_per_sec = round(1.2 * RATE * rate)
        node.subscribe(Model, JOINTS_TOPIC, self._feel, throttled)
        node.subscribe(Image, EYE_TOPIC, self._see)

    @abstractmethod
    def _prepare(self, act: Act) -> Array:
        """Returns its sound, which is as long as it is."""

    @abstractmethod
    def _steer(self, act: Act, elapsed: int, measured: dict[str, float]) -> Iterable[float]:
        """The angles to command. It is called on Gazebo's thread, so it keeps to simulated time."""

    @abstractmethod
    def _label(self, act: Act, begins: int) -> AnyLabel: ...

    def close(self) -> str:
        """Stop Gazebo, and return what it has to say."""
        self._playing = None
        for topic in self._node.subscribed_topics():
            self._node.unsubscribe(topic)
        if self._last_words is None:
            self._last_words = self._host.communicate()[0]
        return self._last_words

    def perform(self, lesson: Iterable[Act]) -> Iterator[tuple[str, int, Sample] | None]:
        """Each sample with its kind of sense and its time; or None while there is nothing, as in a paused world."""
        deadline = time.monotonic() + _START_TIMEOUT
        while not (self._moving and self._seeing):
            if time.monotonic() > deadline:
                lack = "its camera gives no picture, so it cannot render" if self._moving else "the robot is not in it"
                raise UserError(f"Gazebo has started, but {lack}{self.close()}")
            if not self._take():
                yield None
        settled = self._now + SECOND  # The joints go to their rest.
        while self._now < settled or not self._samples.empty():
            if not self._take():
                yield None
        begins = self._now
        for act in lesson:
            offset = None
            while offset != self._offset:  # If the world is reset, the act is done again.
                offset, self._playing = self._offset, None
                sound = self._prepare(act)
                begins = begins if self._now - begins < SECOND // 2 else self._now
                self._playing = act, begins
                yield from self._speak(sound, begins, offset)
            self.labels.append(self._label(act, begins))
            begins += len(sound) * SECOND // AUDIO_RATE

    def _speak(self, sound: Array, begins: int, offset: int) -> Iterator[tuple[str, int, Sample] | None]:
        """Gazebo has no microphone, so the sound is mixed in as its time passes."""
        for first in range(0, len(sound), _CHUNK):
            starts, ends = (begins + each * SECOND // AUDIO_RATE for each in (first, first + _CHUNK))
            while True:
                if offset != self._offset:
                    return
                yield (sample := self._take())
                if sample and sample[1] >= ends:
                    break
            yield "audio", sample[1], Sound(starts, sound[first : first + _CHUNK], AUDIO_RATE)

    def _take(self) -> tuple[str, int, Sample] | None:
        with suppress(queue.Empty):
            return self._samples.get_nowait()
        if self._host.poll() is not None:
            raise UserError(f"Gazebo is not running{self.close()}")
        return None

    def _feel(self, state: Any) -> None:
        if (now := self._stamp(state)) < self._now:
            self._playing, self._offset = None, self._offset + self._now + _AFTER_RESET - now
        self._now = now = self._stamp(state)
        measured = {joint.name: joint.axis1.position for joint in state.joint}
        self._moving = True
        self._put("joints", Posture(now, measured))
        if playing := self._playing:
            act, begins = playing
            for motor, angle in zip(self._motors, self._steer(act, now - begins, measured), strict=True):
                motor.publish(Double(data=angle))

    def _see(self, image: Any) -> None:
        self._seeing = True
        if abs((stamp := self._stamp(image)) - self._now) < SECOND:  # Or else it is from across a reset.
            self._put("vision", Picture(stamp, np.frombuffer(image.data, np.uint8).reshape(image.height, -1, 3)))

    def _stamp(self, message: Any) -> int:
        return int(message.header.stamp.sec * SECOND + message.header.stamp.nsec + self._offset)

    def _put(self, kind: str, sample: Sample) -> None:
        with suppress(queue.Full):
            self._samples.put_nowait((kind, self._now, sample))

    def _tell_host(self, order: list[Any] | dict[str, Any]) -> None:
        with suppress(OSError, ValueError):  # Gazebo has gone, which `_take` reports.
            print(json.dumps(order), file=self._host.stdin, flush=True)
