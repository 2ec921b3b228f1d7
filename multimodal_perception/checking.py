"""What each stream of a recording holds, what is wrong, and the fix."""

from collections import Counter, deque

from multimodal_perception.episodes import Segmenter
from multimodal_perception.errors import UserError
from multimodal_perception.recordings import Collection, Recording
from multimodal_perception.recordings.cutting import cut
from multimodal_perception.recordings.media import read_media
from multimodal_perception.recordings.topics import match_topics
from multimodal_perception.senses import build_senses
from multimodal_perception.senses.health import Finding
from multimodal_perception.senses.stream import RECORDED_BATCH
from multimodal_perception.settings import Config

_MAX_FAULTS = 10


def check_recording(recording: Recording | Collection, config: Config) -> list[Finding]:
    if isinstance(recording, Collection):
        return _check_files(recording, config)
    (readers, lacks), segmenter = match_topics(recording, config), Segmenter(config, RECORDED_BATCH)
    deque(cut(recording, readers, segmenter), maxlen=0)
    findings = segmenter.findings()
    for each in findings:
        each.topic = next((topic for topic, names in readers.items() if each.sense in names), "")
        each.type = recording.types.get(each.topic, "")
        each.faults += filter(None, [lacks.get(each.sense)])
    return findings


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
    for name, line in collection.unpaired(config).items():
        findings[name].faults.append(line)
    for name, each in findings.items():
        each.topic, each.type, each.messages = "files", " ".join(suffixes[name]), suffixes[name].total()
        if not each.messages:
            each.faults.append("there are no files for this sense")
    return list(findings.values())
