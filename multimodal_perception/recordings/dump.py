"""Reads yarpdatadumper's folders: one for each port, with a data.log and an info.log."""

import heapq
import math
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np

from multimodal_perception.episodes.clocks import TOLERANCE
from multimodal_perception.errors import BadMessage, UserError
from multimodal_perception.recordings.contract import Recording
from multimodal_perception.settings import Config, JointsSettings, VisionSettings
from multimodal_perception.signals.decoding import to_picture, to_sound
from multimodal_perception.signals.encoding import AUDIO_CHUNK, FLOAT_ARRAY, IMAGE, JOINT_STATE
from multimodal_perception.signals.icub import axis_names
from multimodal_perception.signals.samples import Array, Picture, Posture, Reading, Sample, nanoseconds

_IMAGE = re.compile(r"(\w+\.\w+) \[\w+\]")
_SOUND = re.compile(r"(\d+) \d+ (\d+) (\d+) \(([^()]*)\).*")
_LAST_TIME = 2**33


@dataclass
class _Port:
    log: Path
    times: int  # The columns of time: the sender's, and perhaps the dumper's.
    first: int
    last: int
    shift: int = 0


class Dump(Recording):
    """Its topics are the ports' names. The `config` gives what a dump lacks: axis names and the Bayer pattern."""

    def __init__(self, path: Path, config: Config) -> None:
        super().__init__(path)
        self._senses = list(config.senses.values())
        self._ports: dict[str, _Port] = {}
        for log in dump_logs(path):
            self._survey(log)
        if not self._ports:
            raise UserError(f"{path} holds no line that yarpdatadumper wrote: {'; '.join(self.damage)}")
        # With no time of arrival, a port that starts and ends equally far from another is on another clock.
        other = self._ports[next(iter(self.joints or self._ports))]
        for port in self._ports.values():
            shift = port.first - other.first
            if abs(shift) > TOLERANCE > abs(port.last - other.last - shift):
                port.shift = shift

    def read(self, topics: Collection[str]) -> Iterator[tuple[str, int, Any]]:
        return heapq.merge(*(self._messages(topic) for topic in topics), key=itemgetter(1))

    def _survey(self, log: Path) -> None:
        info = log.with_name("info.log")
        header = info.read_text(errors="replace") if info.is_file() else ""
        named = re.search(r"\] (/\S+) \[connected\]", header)
        folder = "/" + "/".join(log.resolve().parts[-3:-1])
        topic = named[1] if named and named[1] not in self._ports else folder
        first, last, count, times = None, 0, 0, 0
        for line in self._lines(log):
            times = times or _time_columns(header, line)
            try:
                _, arrival, payload = _split(line, times)
            except ValueError:
                continue
            first, last, count = first or (arrival, payload), arrival, count + 1
        if first is None:
            self._note_damage(f"{log} holds no message")
            return
        self._ports[topic], self.counts[topic] = _Port(log, times, first[0], last), count
        self.types[topic] = self._type_of(topic, first[1])
        if self.types[topic] == JOINT_STATE:
            size = len(_first_list(first[1]).split())
            stated = (sense.axes for sense in self._senses if isinstance(sense, JointsSettings))
            self.joints[topic] = next((axes for axes in stated if len(axes) == size), axis_names(topic, size))

    def _type_of(self, topic: str, payload: str) -> str:
        if _IMAGE.fullmatch(payload):
            return IMAGE
        if _SOUND.fullmatch(payload):
            return AUDIO_CHUNK
        try:
            _numbers(_first_list(payload))
        except ValueError:
            return "yarp/Bottle"
        if kinds := [sense.kind for sense in self._senses if topic in (sense.topic, *sense.port.split())]:
            return JOINT_STATE if "joints" in kinds else FLOAT_ARRAY
        return JOINT_STATE if re.search("state|arm|head|torso|leg", topic) and "analog" not in topic else FLOAT_ARRAY

    def _lines(self, log: Path) -> Iterator[str]:
        with log.open(encoding="utf-8-sig", errors="replace") as lines:
            for line in lines:
                if not line.endswith("\n"):
                    self._note_damage(f"{log} ends in the middle of a line, which is left out")
                elif line.strip():
                    yield line

    def _messages(self, topic: str) -> Iterator[tuple[str, int, Any]]:
        port = self._ports[topic]
        arrival = port.first
        for line in self._lines(port.log):
            try:
                stamp, arrival, payload = _split(line, port.times)
                message: Any = self._sample(topic, stamp, payload)
            except (ValueError, OverflowError, cv2.error):
                message = BadMessage(f"a line of {port.log} is damaged")
            except BadMessage as error:
                message = error
            yield topic, arrival - port.shift, message

    def _sample(self, topic: str, stamp: int, payload: str) -> Sample:
        if self.types[topic] == IMAGE and (image := _IMAGE.fullmatch(payload)):
            return self._picture(self._ports[topic].log.with_name(image[1]), stamp)
        if self.types[topic] == AUDIO_CHUNK and (sound := _SOUND.fullmatch(payload)):
            frames, channels, rate = map(int, sound.groups()[:3])
            samples = _numbers(sound[4]).reshape(channels, frames).T.ravel() / 2**15
            # YARP stamps the end of a chunk, as a time of arrival does.
            return to_sound(SimpleNamespace(samples=samples, sample_rate=rate, channels=channels), stamp)
        if self.types[topic] == FLOAT_ARRAY:
            return Reading(stamp, _numbers(_first_list(payload)))
        if self.types[topic] != JOINT_STATE:
            raise ValueError
        if payload.partition(")")[2].lstrip().startswith("[fail]"):
            raise BadMessage("the robot marked its joint positions as invalid")
        angles = (math.radians(float(word)) for word in _first_list(payload).split())
        return Posture(stamp, dict(zip(self.joints[topic], angles, strict=True)))

    def _picture(self, file: Path, stamp: int) -> Picture:
        pixels = cv2.imdecode(np.fromfile(file, np.uint8), cv2.IMREAD_ANYCOLOR) if file.is_file() else None
        if pixels is None:
            raise BadMessage(f"a picture in {file.parent} is missing or damaged")
        bayer = next((sense.bayer for sense in self._senses if isinstance(sense, VisionSettings)), "none")
        encoding = "bgr8" if pixels.ndim == 3 else "mono8" if bayer == "none" else f"bayer_{bayer}8"
        height, width = pixels.shape[:2]
        return to_picture(SimpleNamespace(data=pixels, height=height, width=width, step=0, encoding=encoding), stamp)


def dump_logs(path: Path) -> list[Path]:
    return [path] if path.name == "data.log" and path.is_file() else sorted(path.rglob("data.log"))


def _time_columns(header: str, line: str) -> int:
    """A dumper that was killed leaves an empty header. A time has six decimals, and no angle is so large."""
    if "Type:" in header:
        return 2 if "tx+rx" in header else 1
    return 2 if re.match(r"\S+ \S+ \d{9,}\.\d{6} ", line) else 1


def _split(line: str, times: int) -> tuple[int, int, str]:
    """A line's stamp, its time of arrival, and the rest. A sender that gives no stamp leaves 0 or -1."""
    _, *stamps, payload = line.split(maxsplit=times + 1)
    if len(stamps) != times or not all(abs(float(stamp)) < _LAST_TIME for stamp in stamps):
        raise ValueError
    stamp, arrival = nanoseconds(float(stamps[0])), nanoseconds(float(stamps[-1]))
    return stamp if stamp > 0 else arrival, arrival, payload.strip()


def _first_list(payload: str) -> str:
    return payload[1:].partition(")")[0] if payload.startswith("(") else payload


def _numbers(text: str) -> Array:
    return np.array(text.split(), float)
