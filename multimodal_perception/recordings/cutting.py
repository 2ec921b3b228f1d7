"""Runs a recording of streams through the senses and the cutter."""

from collections.abc import Callable, Iterator

from multimodal_perception.episodes import Episode, Segmenter
from multimodal_perception.recordings.contract import Recording

_REPORT_EVERY = 1000


def cut(
    recording: Recording,
    readers: dict[str, list[str]],
    segmenter: Segmenter,
    advance: Callable[[float], object] = lambda share: None,
) -> Iterator[Episode]:
    """`readers` are the senses of each topic. `advance` is told each further share that has been read."""
    total = sum(recording.counts[topic] for topic in readers)
    for count, (topic, arrival, message) in enumerate(recording.read(readers), 1):
        for name in readers[topic]:
            yield from segmenter.receive(name, message, arrival)
        if count % _REPORT_EVERY == 0:
            advance(_REPORT_EVERY / total)
    yield from segmenter.finish()
