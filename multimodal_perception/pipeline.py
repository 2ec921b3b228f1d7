"""The node graph in one process: the same streams, cutter and model, called in turn."""

import logging
from collections import Counter
from collections.abc import Callable, Container, Iterator
from dataclasses import replace

from multimodal_perception.episodes import Cutter, Episode
from multimodal_perception.errors import BadMessage, UserError
from multimodal_perception.models import Model
from multimodal_perception.recordings import Collection, Recording
from multimodal_perception.recordings.media import read_media
from multimodal_perception.recordings.topics import assign_topics
from multimodal_perception.senses import Stream, build_senses
from multimodal_perception.settings import Config
from multimodal_perception.signals.percept import Percept
from multimodal_perception.signals.samples import SECOND

log = logging.getLogger(__name__)

_REPORT_EVERY = 1000


def replay(
    recording: Recording | Collection,
    model: Model,
    learn: bool = True,
    only: list[str] | None = None,
    advance: Callable[[float], object] = lambda share: None,
) -> Iterator[tuple[Episode, Percept]]:
    """Each episode and its percept, before the model learns from it. `only` hides the other senses."""
    if unknown := set(only or ()) - model.senses.keys():
        raise UserError(f"there is no sense {', '.join(sorted(unknown))}; the senses are {', '.join(model.senses)}")
    shown: Container[str] = only or model.senses
    for episode in cut_episodes(recording, model.config, advance):
        if features := {name: value for name, value in episode.features.items() if name in shown}:
            episode = replace(episode, features=features)
            yield episode, model.perceive(episode)
            if learn:
                model.learn(episode)


def cut_episodes(
    recording: Recording | Collection, config: Config, advance: Callable[[float], object] = lambda share: None
) -> Iterator[Episode]:
    """`advance` is told each further share of the recording that has been read."""
    if isinstance(recording, Collection):
        return _listed(recording, config, advance)
    return _streamed(recording, config, advance)


def _streamed(recording: Recording, config: Config, advance: Callable[[float], object]) -> Iterator[Episode]:
    if config.episodes.trigger == "manual":
        raise UserError("episodes.trigger is manual, but a recording has no service calls; use activity or frames")
    readers, lacks = assign_topics(recording, config)
    for lack in lacks.values():
        log.warning("%s: %s; going on without it", recording.path, lack)
    senses = build_senses(config)
    streams = {name: Stream(name, sense, config.episodes) for name, sense in senses.items()}
    cutter = Cutter(senses, config.episodes)
    total = sum(recording.counts[topic] for topic in readers)
    for count, (topic, arrival, message) in enumerate(recording.read(readers), 1):
        for name in readers[topic]:
            for track in streams[name].receive(message, arrival):
                yield from cutter.add(track)
        if count % _REPORT_EVERY == 0:
            advance(_REPORT_EVERY / total)
    for stream in streams.values():
        stream.stop_waiting()
        for track in stream.flush():
            yield from cutter.add(track)
    yield from cutter.flush()
    for stream in (stream for stream in streams.values() if stream.unusable):
        raise UserError(f"{recording.path}: {stream.complaint()}")
    shifts = (
        f"{name} is stamped {shift:+.1f} s off, and was realigned" for name, shift in cutter.clocks.shifts.items()
    )
    complaints = (stream.complaint() for stream in streams.values())
    for complaint in filter(None, [*recording.damage, *complaints, *shifts, cutter.complaint()]):
        log.warning("%s: %s", recording.path, complaint)


def _listed(collection: Collection, config: Config, advance: Callable[[float], object]) -> Iterator[Episode]:
    senses, rows = build_senses(config), list(collection.assign(config))
    given, empty = Counter(name for _, files in rows for name in files), Counter[str]()
    if not given:
        raise UserError(f"{collection.path} has no file for any sense ({', '.join(senses)})")
    for row, files in rows:
        features = {}
        for name, file in files.items():
            try:
                found = senses[name].whole(read_media(file, config.senses[name], config.episodes.longest))
            except BadMessage as error:
                raise UserError(f"{file}: {error}") from None
            if found is None:
                empty[name] += 1
            else:
                features[name] = found
        advance(1 / len(rows))
        if features:
            yield Episode(row.number * SECOND, row.number * SECOND + SECOND // 2, features)
    for name, count in empty.items():
        hint = "; for pictures that are not ink on a board, use --config scene" * (config.senses[name].kind == "vision")
        complaint = f"{collection.path}: {name} found nothing in {count} of its {given[name]} files{hint}"
        if count == given[name]:
            raise UserError(complaint)
        log.warning(complaint)
