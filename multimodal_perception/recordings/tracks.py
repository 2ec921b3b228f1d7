"""A recording's messages to their senses' tracks: in this process, or in a helper process that runs this module."""

import fcntl
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from typing import TypeAlias

import cv2
from threadpoolctl import threadpool_limits

from multimodal_perception.episodes import Segmenter
from multimodal_perception.errors import UserError
from multimodal_perception.recordings.contract import Recording
from multimodal_perception.senses import Track

Arrived: TypeAlias = tuple[int, Track]

_REPORT_EVERY = 1000
_PIPE = 2**20  # Bytes. The helper can run this far ahead.


def tracks_of(
    recording: Recording, readers: dict[str, list[str]], segmenter: Segmenter, advance: Callable[[float], object]
) -> Iterator[Arrived]:
    total = sum(recording.counts[topic] for topic in readers)
    streams = {topic: [segmenter.streams[name] for name in names] for topic, names in readers.items()}
    for count, (topic, arrival, message) in enumerate(recording.read(readers), 1):
        for stream in streams[topic]:
            for track in stream.receive(message, arrival):
                yield arrival, track
        if count % _REPORT_EVERY == 0:
            advance(_REPORT_EVERY / total)


def tracks_from_helper(
    recording: Recording, readers: dict[str, list[str]], segmenter: Segmenter
) -> Generator[Arrived, None, None]:
    """The same. At the end, the helper's streams take the place of the segmenter's own.

    It is no fork, which is unsafe beside threads; nor a spawn, which would run the user's script again.
    """
    if not readers:
        return
    command = [sys.executable, "-c", f"import sys; sys.path[:] = {sys.path!r}; from {__name__} import serve; serve()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as helper:
        assert helper.stdin and helper.stdout
        try:
            with suppress(AttributeError, OSError):  # Only Linux can widen a pipe, and it may refuse.
                fcntl.fcntl(helper.stdout, fcntl.F_SETPIPE_SZ, _PIPE)
            with helper.stdin:
                pickle.dump((recording, readers, segmenter), helper.stdin)
            while isinstance(result := pickle.load(helper.stdout), tuple):
                yield result
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            raise UserError(f"the process that reads the pictures of {recording.path} has died") from None
        finally:
            helper.kill()
    if isinstance(result, Exception):
        raise result
    segmenter.streams.update(result["streams"])
    for text in result["damage"]:
        recording.note_damage(text)


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Its parent ends it.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    threadpool_limits(1)
    cv2.setNumThreads(1)
    recording, readers, segmenter = pickle.load(sys.stdin.buffer)
    try:
        for arrived in tracks_of(recording, readers, segmenter, lambda share: None):
            pickle.dump(arrived, sys.stdout.buffer)
        streams = {name: segmenter.streams[name] for names in readers.values() for name in names}
        pickle.dump({"streams": streams, "damage": recording.damage}, sys.stdout.buffer)
    except (UserError, OSError) as error:
        pickle.dump(error, sys.stdout.buffer)
