"""Runs a recording of streams through the senses and the cutter."""

import heapq
import os
from collections.abc import Callable, Iterator
from contextlib import closing
from operator import itemgetter

from multimodal_perception.episodes import Episode, Segmenter
from multimodal_perception.recordings.bag import Bag
from multimodal_perception.recordings.contract import Recording
from multimodal_perception.recordings.tracks import tracks_from_helper, tracks_of

_WORTH_A_PROCESS = 1000  # Pictures.


def cut(
    recording: Recording,
    readers: dict[str, list[str]],
    segmenter: Segmenter,
    advance: Callable[[float], object] = lambda share: None,
) -> Iterator[Episode]:
    """`readers` are the senses of each topic. `advance` is told each further share that has been read.

    A long bag's pictures are followed on a second core. The episodes are the same either way.
    """
    kinds = segmenter.config.senses
    cameras = {topic: names for topic, names in readers.items() if kinds[names[0]].kind == "vision"}
    is_long = isinstance(recording, Bag) and sum(recording.counts[topic] for topic in cameras) >= _WORTH_A_PROCESS
    if not (is_long and (os.cpu_count() or 1) > 1):
        cameras = {}
    rest = {topic: names for topic, names in readers.items() if topic not in cameras}
    with closing(tracks_from_helper(recording, cameras, segmenter)) as aside:
        for _, track in heapq.merge(aside, tracks_of(recording, rest, segmenter, advance), key=itemgetter(0)):
            yield from segmenter.cutter.add(track)
    yield from segmenter.finish()
