"""Finds each sense's topic in a recording."""

import logging
from collections import defaultdict

from multimodal_perception.errors import UserError
from multimodal_perception.recordings.bag import Bag
from multimodal_perception.settings import AudioSettings, Config, SenseSettings

log = logging.getLogger(__name__)


def assign_topics(bag: Bag, config: Config) -> dict[str, list[str]]:
    """The senses that read each topic."""
    named = {name: _named(_fitting(bag, sense), sense.topic) for name, sense in config.senses.items()}
    taken = {topic for topics in named.values() for topic in topics}
    readers = defaultdict(list)
    for name, sense in config.senses.items():
        candidates = named[name] or _without_copies([topic for topic in _fitting(bag, sense) if topic not in taken])
        if len(candidates) > 1:
            raise UserError(
                f"several topics in {bag.path} fit the sense {name}: {', '.join(candidates)}; "
                f"choose one with the setting senses.{name}.topic"
            )
        for topic in candidates:
            readers[topic].append(name)
        if candidates and isinstance(sense, AudioSettings):
            infos = [topic for topic, kind in bag.types.items() if kind == sense.INFO_TYPE]
            for topic in infos if len(infos) == 1 else _named(infos, sense.info_topic):
                readers[topic].append(name)
        taken.update(candidates)
    if not readers:
        held = ", ".join(f"{topic} ({kind})" for topic, kind in bag.types.items()) or "no topics"
        raise UserError(f"{bag.path} has no messages for any sense ({', '.join(config.senses)}); it holds {held}")
    for name in config.senses:
        if not any(name in names for names in readers.values()):
            log.warning("%s has no topic for the sense %s; going on without it", bag.path, name)
    return dict(readers)


def _fitting(bag: Bag, sense: SenseSettings) -> list[str]:
    return [topic for topic, kind in bag.types.items() if kind in sense.MESSAGE_TYPES and bag.counts[topic]]


def _named(topics: list[str], name: str) -> list[str]:
    return [topic for topic in topics if topic.strip("/") == name.strip("/")]


def _without_copies(topics: list[str]) -> list[str]:
    """Drop a compressed copy of a raw image topic."""
    return [topic for topic in topics if not (topic.endswith("/compressed") and topic.rpartition("/")[0] in topics)]
