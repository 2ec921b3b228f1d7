"""The node graph in one process: the same streams, cutter and model, called in turn."""

import logging
from collections import Counter
from collections.abc import Callable, Container, Iterator
from dataclasses import replace

from multimodal_perception.episodes import Episode, Segmenter
from multimodal_perception.errors import BadMessage, UserError
from multimodal_perception.models import Model
from multimodal_perception.recordings import Collection, Recording
from multimodal_perception.recordings.cutting import cut
from multimodal_perception.recordings.media import read_media
from multimodal_perception.recordings.topics import assign_topics
from multimodal_perception.senses import build_senses
from multimodal_perception.senses.stream import RECORDED_BATCH
from multimodal_perception.settings import Config
from multimodal_perception.signals.percept import Percept
from multimodal_perception.signals.samples import SECOND

log = logging.getLogger(__name__)


def replay(
    recording: Recording | Collection,
    model: Model,
    learn: bool = True,
    only: list[str] | None = None,
    advance: Callable[[float], object] = lambda share: None,
) -> Iterator[tuple[Episode, Percept]]:
    """Each percept with its episode, before the model learns from it. `only` hides the other senses."""
    if unknown := set(only or ()) - model.senses.keys():
        raise UserError(f"there is no sense {', '.join(sorted(unknown))}; the senses are {', '.join(model.senses)}")
    shown: Container[str] = only or model.senses
    for episode in cut_episodes(recording, model.config, advance):
        if features := {name: value for name, value in episode.features.items() if name in shown}:
            episode = replace(episode, features=features)
            yield from ((episode, percept) for percept in model.notice(episode))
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
    segmenter = Segmenter(config, RECORDED_BATCH)
    yield from cut(recording, readers, segmenter, advance)
    for stream in (stream for stream in segmenter.streams.values() if stream.unusable):
        raise UserError(f"{recording.path}: {stream.name}: {stream.complaint()}")
    faults = [f"{each.sense}: {fault}" for each in segmenter.findings() for fault in each.faults]
    shifts = segmenter.cutter.clocks.shifts.items()
    for complaint in [
        *recording.damage,
        *faults,
        *(f"{name} is stamped {by:+.1f} s off, and was realigned" for name, by in shifts),
    ]:
        log.warning("%s: %s", recording.path, complaint)


def _listed(collection: Collection, config: Config, advance: Callable[[float], object]) -> Iterator[Episode]:
    senses, rows = build_senses(config), list(collection.assign(config))
    given, empty = Counter(name for _, files in rows for name in files), Counter[str]()
    if not given:
        raise UserError(f"{collection.path} has no file for any sense ({', '.join(senses)})")
    unpaired = (f"{name}: {line}" for name, line in collection.unpaired(config).items())
    for line in filter(None, [collection.left_out(config), *unpaired]):
        log.warning("%s: %s", collection.path, line)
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
