"""Reads a video file as a camera's stream and a microphone's."""

import heapq
import math
from collections.abc import Collection, Iterator
from contextlib import suppress
from operator import itemgetter
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeAlias

from multimodal_perception.errors import BadMessage, UserError
from multimodal_perception.recordings.containers import ToFloats, opened
from multimodal_perception.recordings.contract import Recording
from multimodal_perception.recordings.display import Display
from multimodal_perception.signals.decoding import to_sound
from multimodal_perception.signals.encoding import AUDIO_CHUNK, IMAGE
from multimodal_perception.signals.mixing import Mixer
from multimodal_perception.signals.samples import SECOND, Picture, Sound, nanoseconds

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi")

_TYPES = {"video": IMAGE, "audio": AUDIO_CHUNK}  # The topics are FFmpeg's kinds of stream.
_REPEAT = SECOND // 5  # A frame that stays up is given again this often, or it would look like a dead camera.
_LONGEST_STILL = 60 * SECOND
_SLACK = 0.5  # Seconds by which a whole file may fall short of the length that it declares.

_Frames: TypeAlias = Iterator[tuple[int, Any]]
"""Each stamp and its PyAV frame, or None where some are lost."""


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES and path.is_file()


class Video(Recording):
    """Its topics are `video` and `audio`, timed from the first frame of either. Their counts are estimates."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._streams: dict[str, int] = {}
        self._origin = math.inf  # In the file's own seconds.
        try:
            for topic in _TYPES:
                with opened(path) as container:
                    self._survey(container, topic)
        except BadMessage as error:
            raise UserError(
                f"cannot read the video {path}: {error}; it is damaged, was not copied whole, or is not a video"
            ) from None
        if not self._streams:
            raise UserError("; ".join([f"{path} holds no moving picture or sound that can be read", *self.damage]))

    def read(self, topics: Collection[str]) -> Iterator[tuple[str, int, Any]]:
        # Each topic opens the file for itself, so nothing piles up however the file interleaves them.
        return heapq.merge(*(self._messages(topic) for topic in topics), key=itemgetter(1))

    def _survey(self, container: Any, topic: str) -> None:
        """Take the stream that a player would: the default one, of those that can be decoded."""
        from av.stream import Disposition

        streams = [s for s in container.streams if s.type == topic and not s.disposition & Disposition.attached_pic]
        usable = [stream for stream in streams if stream.codec_context is not None]
        if not usable:
            if streams:
                self.note_damage(f"there is no decoder for its {topic}; convert it to H.264 and AAC")
            return
        stream = max(usable, key=lambda each: bool(each.disposition & Disposition.default))
        if first := next(filter(None, self._decoded(container, stream)), None):
            rate = first.sample_rate / first.samples if topic == "audio" else stream.guessed_rate or 0
            self._streams[topic], self.types[topic] = stream.index, _TYPES[topic]
            self.counts[topic] = max(round(_length(container) * float(rate)), 1)
            self._origin = min(self._origin, _time(first, stream) or 0)

    def _messages(self, topic: str) -> Iterator[tuple[str, int, Any]]:
        try:
            with opened(self.path) as container:
                stream = container.streams[self._streams[topic]]
                frames = self._stamped(self._decoded(container, stream), stream)
                samples = _sounds(frames) if topic == "audio" else _pictures(frames, stream)
                yield from ((topic, arrival, sample) for arrival, sample in samples)
        except BadMessage as error:
            self.note_damage(f"its {topic} is read only up to a fault: {error}")

    def _decoded(self, container: Any, stream: Any) -> Iterator[Any]:
        """Each frame, and None for each loss."""
        from av import FFmpegError

        reached = 0.0
        for packet in container.demux():
            if packet.pts is not None:  # Of any stream, since the declared length is the longest one's.
                reached = max(reached, float((packet.pts + (packet.duration or 0)) * packet.time_base))
            if packet.stream.index != stream.index:
                continue
            frames = [None]
            with suppress(FFmpegError):
                frames = [None] if packet.is_corrupt else packet.decode()
            for frame in frames:
                if is_lost := frame is None or frame.is_corrupt:
                    self._note_loss(stream)
                yield None if is_lost else frame
        if reached < _length(container) - _SLACK:
            self.note_damage(f"it is cut short, and is read up to {reached:.1f} s of {_length(container):.1f} s")

    def _stamped(self, frames: Iterator[Any], stream: Any) -> _Frames:
        """A frame with no time of its own keeps the pace of those before it."""
        stamp = step = 0
        for frame in frames:
            if frame:
                time = _time(frame, stream)
                # To the streams, 0 means that there is no stamp.
                new = max(stamp + step if time is None else nanoseconds(time - self._origin), 1)
                if 0 < stamp - new < SECOND:  # After a loss, a decoder gives up the frames that it held back.
                    self._note_loss(stream)
                    continue
                stamp, step = new, new - stamp
            yield stamp, frame

    def _note_loss(self, stream: Any) -> None:
        self.note_damage(f"some of its {stream.type} is damaged, and is left out")


def _pictures(frames: _Frames, stream: Any) -> Iterator[tuple[int, Picture]]:
    display, shown = None, None
    for stamp, frame in frames:
        if frame is None:
            shown = None
            continue
        if shown and stamp - shown.stamp < _LONGEST_STILL:
            again = range(shown.stamp + _REPEAT, stamp - _REPEAT // 4, _REPEAT)
            yield from ((time, Picture(time, shown.pixels)) for time in again)
        display = display or Display(stream, frame)
        yield stamp, (shown := Picture(stamp, display(frame)))


def _sounds(frames: _Frames) -> Iterator[tuple[int, Sound | BadMessage]]:
    """A chunk arrives with its last sample, as a microphone's does."""
    to_floats, mixer = ToFloats(), Mixer()
    for stamp, frame in frames:
        if frame is None:
            continue
        block, arrival = to_floats(frame), stamp + frame.samples * SECOND // frame.sample_rate
        chunk = SimpleNamespace(samples=block.ravel(), sample_rate=frame.sample_rate, channels=block.shape[1])
        try:
            yield arrival, to_sound(chunk, arrival, mixer=mixer)
        except BadMessage as error:
            yield arrival, error


def _time(frame: Any, stream: Any) -> float | None:
    """In the file's own seconds. AVI stores only times of decoding, and the others are guessed out of order."""
    ticks = frame.dts if stream.container.format.name == "avi" else frame.pts
    return None if ticks is None else float(ticks * stream.time_base)


def _length(container: Any) -> float:
    """The seconds that it declares. One that was written as a live stream declares none."""
    return (container.duration or 0) / 1e6
