"""A model tried on a recording: its scores, and new episodes in which to show what it imagines."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from multimodal_perception.binders import UNKNOWN, Observation
from multimodal_perception.evaluation.scores import Scores, score
from multimodal_perception.models import Model
from multimodal_perception.pipeline import cut_episodes
from multimodal_perception.recordings import open_recording
from multimodal_perception.recordings.labels import AnyLabel
from multimodal_perception.recordings.percepts import Verdict

_AT_ONCE = 100  # Episodes. Each set of senses goes through them in order, which `gwr` needs.


@dataclass
class Exam:
    """`subject` says what was perceived. `examples` has each concept's first episode, as its codes and its features."""

    subject: str
    is_replayed: bool = False
    was_learned: bool = False
    scores: Scores | None = None
    alone: dict[str, Scores] = field(default_factory=dict)
    examples: dict[int, tuple[Observation, Observation]] = field(default_factory=dict)


def of_percepts(model: Model, verdicts: Sequence[Verdict], labels: Sequence[AnyLabel], subject: str) -> Exam:
    """An id that has been merged since counts as its heir."""
    current = [each._replace(class_id=model.catalogue.current(each.class_id)) for each in verdicts]
    return Exam(subject, scores=score(current, labels))


def examine(model: Model, recording: Path, labels: Sequence[AnyLabel]) -> Exam:
    """The model learns nothing from it."""
    exam = Exam(recording.resolve().name, is_replayed=True)
    verdicts, alone = list[Verdict](), defaultdict[str, list[Verdict]](list)
    known = {_fingerprint(each.codes) for each in model.binder.remembered() if each.codes}
    episodes = cut_episodes(open_recording(recording, model.config), model.config)
    while some := list(islice(episodes, _AT_ONCE)):
        for episode in some:
            verdicts += map(Verdict.of, model.notice(episode))
            class_id, codes, features = model.foremost_thing(episode)
            exam.was_learned |= _fingerprint(codes) in known
            if class_id != UNKNOWN and len(codes) > len(exam.examples.get(class_id, [()])[0]):
                exam.examples[class_id] = codes, features
        for name in model.senses if labels and len(model.senses) > 1 else ():
            for episode in (each for each in some if name in each.features):
                alone[name] += map(Verdict.of, model.notice(replace(episode, features={name: episode.features[name]})))
    if labels:
        exam.scores = score(verdicts, labels)
        exam.alone = {name: score(each, labels) for name, each in alone.items()}
    return exam


def _fingerprint(codes: Observation) -> frozenset[tuple[str, bytes]]:
    return frozenset((name, code.astype("float16").tobytes()) for name, code in codes.items())
