"""Finds each sense's topic in a recording."""

from collections import defaultdict

from multimodal_perception.errors import UserError
from multimodal_perception.recordings.contract import Recording
from multimodal_perception.settings import AudioSettings, Config, JointsSettings, SenseSettings

_SEVERAL = "several topics"


def assign_topics(recording: Recording, config: Config) -> tuple[dict[str, list[str]], dict[str, str]]:
    """As `match_topics`, but it refuses a recording that leaves the choice open, or has nothing for any sense."""
    readers, lacks = match_topics(recording, config)
    for lack in lacks.values():
        if lack.startswith(_SEVERAL):
            raise UserError(f"{recording.path}: {lack}")
    if not readers:
        raise nothing_to_read(recording, config)
    return readers, lacks


def match_topics(recording: Recording, config: Config) -> tuple[dict[str, list[str]], dict[str, str]]:
    """The senses that read each topic; and, for each sense that has no topic, what it lacks."""
    named = {
        name: _named(_fitting(recording, sense), sense.topic) or _named(_fitting(recording, sense), *sense.port.split())
        for name, sense in config.senses.items()
    }
    taken = {topic for topics in named.values() for topic in topics}
    readers, lacks = defaultdict(list), {}
    for name, sense in config.senses.items():
        free = [topic for topic in _fitting(recording, sense) if topic not in taken]
        topics = named[name] or _likeliest(recording, sense, free)
        if len(topics) > 1 and not _are_parts(recording, sense, topics):
            lacks[name] = (
                f"{_SEVERAL} fit the sense {name}: {', '.join(topics)}; choose one with the setting senses.{name}.topic"
            )
            continue
        if not topics:
            hint = f" ({', '.join(free)} would fit, if named in senses.{name}.topic)" if free else ""
            lacks[name] = f"there is no topic for the sense {name}{hint}"
        elif isinstance(sense, AudioSettings):
            infos = [topic for topic, kind in recording.types.items() if kind == sense.INFO_TYPE]
            topics = topics + (infos if len(infos) == 1 else _named(infos, sense.info_topic, f"{topics[0]}_info"))
        for topic in topics:
            readers[topic].append(name)
        taken.update(topics)
    return dict(readers), lacks


def nothing_to_read(recording: Recording, config: Config) -> UserError:
    held = ", ".join(f"{topic} ({kind})" for topic, kind in recording.types.items()) or "no topics"
    return UserError(
        f"{recording.path} has no messages for any sense ({', '.join(config.senses)}); it holds {held}"
        + "".join(f"; {damage}" for damage in recording.damage)
    )


def _are_parts(recording: Recording, sense: SenseSettings, topics: list[str]) -> bool:
    """Whether each has other joints than the rest, and some of them have the sense's."""
    joints = [joint for topic in topics for joint in recording.joints.get(topic, ())]
    return (
        isinstance(sense, JointsSettings) and len(set(joints)) == len(joints) and bool(set(joints) & set(sense.names))
    )


def _fitting(recording: Recording, sense: SenseSettings) -> list[str]:
    return [topic for topic, kind in recording.types.items() if kind in sense.MESSAGE_TYPES and recording.counts[topic]]


def _named(topics: list[str], *names: str) -> list[str]:
    return [topic for topic in topics if topic.strip("/") in (name.strip("/") for name in names)]


def _likeliest(recording: Recording, sense: SenseSettings, topics: list[str]) -> list[str]:
    """Leave out second copies of a stream, other parts of the body, and arrays that may be anything."""
    if isinstance(sense, JointsSettings):
        ours = [t for t in topics if set(recording.joints.get(t, sense.names)) & set(sense.names)] or topics
        return [t for t in ours if not (t.endswith("/state:o") and t.replace("/state:o", "/stateExt:o") in ours)]
    if isinstance(sense, AudioSettings):
        sounds = [topic for topic in topics if "MultiArray" not in recording.types[topic]]
        return [topic for topic in sounds if f"{topic}_stamped" not in sounds] or (topics if sense.pcm_rate else [])
    return [topic for topic in topics if not (topic.endswith("/compressed") and topic.rpartition("/")[0] in topics)]
