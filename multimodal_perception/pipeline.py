"""The node graph in one process: the same streams, cutter and model, called in turn."""

import logging
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from multimodal_perception.episodes import Cutter, Episode
from multimodal_perception.errors import UserError
from multimodal_perception.models import Model
from multimodal_perception.recordings.bag import Bag
from multimodal_perception.recordings.topics import assign_topics
from multimodal_perception.senses import Stream, build_senses
from multimodal_perception.settings import Config
from multimodal_perception.signals.percept import Percept

log = logging.getLogger(__name__)

_REPORT_EVERY = 1000


def replay(
    bag: Bag,
    model: Model,
    learn: bool = True,
    only: Collection[str] | None = None,
    advance: Callable[[float], object] = lambda share: None,
) -> Iterator[Percept]:
    """The percept of each episode, from before the model learned from it. `only` hides the other senses."""
    if unknown := set(only or ()) - model.senses.keys():
        raise UserError(f"there is no sense {', '.join(sorted(unknown))}; the senses are {', '.join(model.senses)}")
    for episode in cut_episodes(bag, model.config, advance):
        if features := {name: value for name, value in episode.features.items() if not only or name in only}:
            episode = replace(episode, features=features)
            yield model.perceive(episode)
            if learn:
                model.learn(episode)


def cut_episodes(
    bag: Bag, config: Config, advance: Callable[[float], object] = lambda share: None
) -> Iterator[Episode]:
    """`advance` is told each further share of the recording that has been read."""
    if config.episodes.trigger == "manual":
        raise UserError("episodes.trigger is manual, but a recording has no service calls; use activity or frames")
    readers = assign_topics(bag, config)
    senses = build_senses(config)
    streams = {name: Stream(name, sense, config.episodes) for name, sense in senses.items()}
    cutter = Cutter(senses, config.episodes)
    total = sum(bag.counts[topic] for topic in readers)
    for count, (topic, arrival, message) in enumerate(bag.read(readers), 1):
        for name in readers[topic]:
            for track in streams[name].receive(message, arrival):
                yield from cutter.add(track)
        if count % _REPORT_EVERY == 0:
            advance(_REPORT_EVERY / total)
    for stream in streams.values():
        for track in stream.flush():
            yield from cutter.add(track)
    yield from cutter.flush()
    for stream in streams.values():
        if complaint := stream.complaint():
            if not stream.tracks:
                raise UserError(f"{bag.path}: {complaint}")
            log.warning("%s: %s", bag.path, complaint)
    if complaint := cutter.complaint():
        log.warning("%s: %s", bag.path, complaint)
