"""What each stream of a recording holds, what is wrong, and the fix."""

from collections import Counter
from collections.abc import Sequence

from multimodal_perception.episodes.clocks import TOLERANCE
from multimodal_perception.errors import UserError
from multimodal_perception.recordings import Collection, Recording
from multimodal_perception.recordings.media import read_media
from multimodal_perception.recordings.topics import assign_topics
from multimodal_perception.senses import Stream, build_senses
from multimodal_perception.senses.health import Finding
from multimodal_perception.settings import Config
from multimodal_perception.signals.samples import SECOND

_MAX_FAULTS = 10


def check_recording(recording: Recording | Collection, config: Config) -> list[Finding]:
    if isinstance(recording, Collection):
        return _check_files(recording, config)
    readers, lacks = assign_topics(recording, config)
    streams = {name: Stream(name, sense, config.episodes) for name, sense in build_senses(config).items()}
    for topic, arrival, message in recording.read(readers):
        for name in readers[topic]:
            streams[name].receive(message, arrival)
    findings = []
    for name, stream in streams.items():
        topic = next((topic for topic, names in readers.items() if name in names), "")
        findings.append(stream.verdict(topic, recording.types.get(topic, ""), lacks.get(name)))
    return findings


def compare_clocks(findings: Sequence[Finding], config: Config) -> None:
    """Add a fault where two clocks differ by enough to part an episode, and too little to tell from a delay."""
    heard = [each for each in findings if each.messages]
    for each in heard:
        apart = each.offset - min((other.offset for other in heard), key=abs)
        if max(config.episodes.gap, 0.5) < abs(apart) <= TOLERANCE / SECOND:
            each.faults.append(
                f"its stamps are {apart:+.1f} s off the other senses'; synchronise the clocks, or shorten the delay"
            )


def _check_files(collection: Collection, config: Config) -> list[Finding]:
    senses, suffixes = build_senses(config), {name: Counter[str]() for name in config.senses}
    findings = {name: Finding(name) for name in senses}
    for _, files in collection.assign(config):
        for name, file in files.items():
            suffixes[name][file.suffix.lower()] += 1
            try:
                if senses[name].whole(read_media(file, config.senses[name], config.episodes.longest)) is None:
                    raise UserError("the sense finds nothing in it")
            except UserError as error:
                if len(findings[name].faults) < _MAX_FAULTS:
                    findings[name].faults.append(str(error) if str(file) in str(error) else f"{file}: {error}")
    for name, each in findings.items():
        each.topic, each.type, each.messages = "files", " ".join(suffixes[name]), suffixes[name].total()
        if not each.messages:
            each.faults.append("there are no files for this sense; remove it from the configuration")
    return list(findings.values())
