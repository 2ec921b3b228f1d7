"""Pictures and sounds to train encoders on, from bags and from folders of files."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import librosa
import numpy as np

from multimodal_perception.recordings.bag import Bag
from multimodal_perception.recordings.dump import Dump, dump_logs
from multimodal_perception.recordings.folders import visible_files
from multimodal_perception.recordings.media import PICTURE_SUFFIXES, SOUND_SUFFIXES, read_picture, read_sound
from multimodal_perception.recordings.topics import assign_topics
from multimodal_perception.recordings.video import Video, is_video
from multimodal_perception.senses import Stream, VisionSense, build_senses
from multimodal_perception.settings import Config
from multimodal_perception.signals.samples import Array, Sample, Sound

MAX_EXAMPLES = 20_000


def picture_examples(sources: Sequence[Path], config: Config, name: str, sense: VisionSense) -> list[Array]:
    """Features as bytes, leaving out any that repeats the one before."""

    def examples() -> Iterator[Array]:
        last = np.empty(0)
        for rows in _pictures(sources, config, name, sense):
            for row in np.round(rows * 255).astype(np.uint8):
                if not np.array_equal(row, last):
                    yield (last := row)

    return _sample_of(examples())


def sound_examples(sources: Sequence[Path], config: Config, name: str, rate: int, length: int) -> list[Array]:
    """Clips of `length` samples at `rate`."""

    def clips() -> Iterator[Array]:
        pending = np.empty(0, np.float32)
        for source in sources:
            files = _files(source, SOUND_SUFFIXES)
            for sound in _samples(source, config, name) if files is None else map(read_sound, files):
                assert isinstance(sound, Sound)
                pending = np.append(pending, librosa.resample(sound.samples, orig_sr=sound.rate, target_sr=rate))
                *whole, pending = np.split(pending, range(length, len(pending) + 1, length))
                yield from (clip.copy() for clip in whole if clip.any())

    return _sample_of(clips())


def _pictures(sources: Sequence[Path], config: Config, name: str, sense: VisionSense) -> Iterator[Array]:
    for source in sources:
        files = _files(source, PICTURE_SUFFIXES)
        if files is None:
            stream = Stream(name, sense, config.episodes)
            yield from (track.rows for sample in _samples(source, config, name) for track in stream.add(sample))
        else:
            stills = (sense.whole(read_picture(file)) for file in files)
            yield from (features[None] for features in stills if features is not None)


def _files(source: Path, suffixes: Sequence[str]) -> list[Path] | None:
    """The media files in a folder, or None for a bag."""
    media = [file for file in visible_files(source) if file.suffix.lower() in PICTURE_SUFFIXES + SOUND_SUFFIXES]
    if not media or (source / "metadata.yaml").exists() or dump_logs(source):
        return None
    return [file for file in media if file.suffix.lower() in suffixes]


def _samples(source: Path, config: Config, name: str) -> Iterator[Sample]:
    bag = Video(source) if is_video(source) else Dump(source, config) if dump_logs(source) else Bag(source)
    stream = Stream(name, build_senses(config)[name], config.episodes)
    topics = [topic for topic, names in assign_topics(bag, config)[0].items() if name in names]
    yield from (sample for _, arrival, message in bag.read(topics) for sample, _ in stream.decode(message, arrival))
    yield from (sample for sample, _ in stream.stop_waiting())
    for complaint in [*bag.damage, *(f"{name}: {fault}" for fault in stream.reading_faults())]:
        logging.getLogger(__name__).warning("%s: %s", source, complaint)


def _sample_of(examples: Iterator[Array]) -> list[Array]:
    """An even sample, so that memory is bounded."""
    kept: list[Array] = []
    random = np.random.default_rng(0)
    for seen, example in enumerate(examples, 1):
        if seen <= MAX_EXAMPLES:
            kept.append(example)
        elif (place := random.integers(seen)) < MAX_EXAMPLES:
            kept[place] = example
    return kept
