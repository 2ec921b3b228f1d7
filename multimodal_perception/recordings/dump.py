"""Reads yarpdatadumper's folders: one for each port, with a data.log and an info.log."""

import heapq
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np

from multimodal_perception.episodes.clocks import TOLERANCE
from multimodal_perception.errors import BadMessage, UserError
from multimodal_perception.recordings.containers import video_frames
from multimodal_perception.recordings.contract import Recording
from multimodal_perception.recordings.dump_log import DumpLog, Line
from multimodal_perception.recordings.folders import visible_files
from multimodal_perception.settings import Config, JointsSettings, VisionSettings
from multimodal_perception.signals import bottles
from multimodal_perception.signals.decoding import to_picture, to_sound
from multimodal_perception.signals.encoding import AUDIO_CHUNK, FLOAT_ARRAY, IMAGE, JOINT_STATE
from multimodal_perception.signals.icub import axis_names, is_part, is_state_port
from multimodal_perception.signals.mixing import Mixer
from multimodal_perception.signals.samples import Array, Picture, Posture, Reading, Sample

_IMAGE = re.compile(r"(\w+\.(?:ppm|pgm|png|jpg))(?: \[\w+\])?")
_FRAME = re.compile(r"frame_\d+")  # From --type video.
_EXTENDED = re.compile(r"\([^()]*\) \[(ok|fail)\]")  # A stateExt:o begins with the positions and their flag.


@dataclass
class _Port:
    log: DumpLog
    first: Line
    last: Line
    shift: int = 0
    mixer: Mixer = field(default_factory=Mixer)


class Dump(Recording):
    """Its topics are the ports' names. The `config` gives what a dump lacks: axis names and the Bayer pattern."""

    def __init__(self, path: Path, config: Config) -> None:
        super().__init__(path)
        self._senses = list(config.senses.values())
        self._ports: dict[str, _Port] = {}
        for file in dump_logs(path):
            self._survey(DumpLog(file, self.note_damage))
        if not self._ports:
            raise UserError(f"{path} holds no line that yarpdatadumper wrote: {'; '.join(self.damage)}")
        for topic, port in self._ports.items():
            self.types[topic] = self._type_of(topic, port)
            if self.types[topic] == JOINT_STATE:
                self.joints[topic] = self._axes_of(topic, len(bottles.to_values(port.first.payload)))
        # With no time of arrival, a port that starts and ends equally far from another is on another clock.
        other = self._ports[next(iter(self.joints or self._ports))]
        for port in self._ports.values():
            shift = port.first.arrival - other.first.arrival
            if abs(shift) > TOLERANCE > abs(port.last.arrival - other.last.arrival - shift):
                port.shift = shift

    def read(self, topics: Collection[str]) -> Iterator[tuple[str, int, Any]]:
        return heapq.merge(*(self._messages(topic) for topic in topics), key=itemgetter(1))

    def _survey(self, log: DumpLog) -> None:
        folder = "/" + "/".join(log.path.resolve().parts[-3:-1])
        topic = log.port if log.port and log.port not in self._ports else folder
        for line in filter(None, log.lines()):
            self._ports.setdefault(topic, _Port(log, line, line)).last = line
            self.counts[topic] += 1
        if topic not in self._ports:
            self.note_damage(f"{log.path} holds no message")

    def _type_of(self, topic: str, port: _Port) -> str:
        payload, name = port.first.payload, port.log.port or topic
        if _IMAGE.fullmatch(payload) or _FRAME.fullmatch(payload):
            return IMAGE
        try:
            if bottles.to_chunk(payload):
                return AUDIO_CHUNK
            size = len(bottles.to_values(payload))
        except (ValueError, OverflowError):
            return "yarp/Bottle"
        if bottles.is_measures(payload):
            return FLOAT_ARRAY
        if kinds := [sense.kind for sense in self._senses if topic in (sense.topic, *sense.port.split())]:
            return JOINT_STATE if "joints" in kinds else FLOAT_ARRAY
        is_joints = _EXTENDED.match(payload) or is_state_port(name) or is_part(name.rpartition("/")[2], size)
        return JOINT_STATE if is_joints else FLOAT_ARRAY

    def _axes_of(self, topic: str, size: int) -> tuple[str, ...]:
        """A sense's `axes` are those of the port that it names or, if that is not here, of any port of their number."""
        for sense in self._senses:
            named = self._ports.keys() & {sense.topic, *sense.port.split()}
            if isinstance(sense, JointsSettings) and len(sense.axes) == size and topic in (named or [topic]):
                return sense.axes
        return axis_names(self._ports[topic].log.port or topic, size)

    def _messages(self, topic: str) -> Iterator[tuple[str, int, Any]]:
        port = self._ports[topic]
        arrival, frames = port.first.arrival, self._frames(topic)
        for line in port.log.lines():
            try:
                if line is None:
                    raise ValueError
                arrival = line.arrival
                message: Any = self._sample(topic, line, frames)
            except (ValueError, OverflowError, cv2.error):
                message = BadMessage(f"a line of {port.log.path} is damaged")
            except BadMessage as error:
                message = error
            yield topic, arrival - port.shift, message

    def _sample(self, topic: str, line: Line, frames: Iterator[tuple[int, Array]]) -> Sample:
        kind, port, (stamp, _, payload) = self.types[topic], self._ports[topic], line
        if kind == IMAGE and (image := _IMAGE.fullmatch(payload)):
            return self._picture(port.log.path.with_name(image[1]), stamp)
        if kind == IMAGE and _FRAME.fullmatch(payload):
            number = int(payload.removeprefix("frame_"))
            for pixels in (pixels for each, pixels in frames if each >= number):
                return Picture(stamp, pixels)
            raise BadMessage(f"the video in {port.log.path.parent} is missing, or lacks frames that data.log lists")
        if kind == AUDIO_CHUNK and (chunk := bottles.to_chunk(payload)):
            return to_sound(chunk, stamp, mixer=port.mixer)  # YARP stamps the end of a chunk, as an arrival does.
        if kind == FLOAT_ARRAY:
            return Reading(stamp, bottles.to_values(payload))
        if kind != JOINT_STATE:
            raise ValueError
        if (flag := _EXTENDED.match(payload)) and flag[1] == "fail":
            raise BadMessage("the robot marked its joint positions as invalid")
        return Posture(
            stamp, dict(zip(self.joints[topic], np.radians(bottles.to_values(payload)).tolist(), strict=True))
        )

    def _frames(self, topic: str) -> Iterator[tuple[int, Array]]:
        """The frames of a port's video, numbered as in data.log."""
        for file in sorted(self._ports[topic].log.path.parent.glob("video.*"))[:1]:
            yield from enumerate(video_frames(file))

    def _picture(self, file: Path, stamp: int) -> Picture:
        pixels = cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_ANYCOLOR) if file.is_file() else None
        if pixels is None:
            raise BadMessage(f"a picture in {file.parent} is missing or damaged")
        bayer = next((sense.bayer for sense in self._senses if isinstance(sense, VisionSettings)), "none")
        encoding = "bgr8" if pixels.ndim == 3 else "mono8" if bayer == "none" else f"bayer_{bayer}8"
        height, width = pixels.shape[:2]
        return to_picture(SimpleNamespace(data=pixels, height=height, width=width, step=0, encoding=encoding), stamp)


def dump_logs(path: Path) -> list[Path]:
    return [file for file in visible_files(path) if file.name == "data.log"]
