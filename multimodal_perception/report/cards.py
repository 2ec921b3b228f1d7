"""What the page says and shows of each concept."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from multimodal_perception.binders import Observation
from multimodal_perception.models import Model
from multimodal_perception.report.exam import Exam
from multimodal_perception.report.media import Media
from multimodal_perception.report.memories import Memory

IN_FULL = 40  # The commonest concepts are tried on an episode, and show their kept views.
_VIEWS = 6


def make_cards(
    model: Model, ids: Sequence[int], memories: Sequence[Memory], exam: Exam | None, media: Media
) -> dict[int, dict[str, Any]]:
    """`ids` has the commonest first."""
    steps = 5 if len(ids) <= 15 else 3 if len(ids) <= 100 else 1
    broader, members = model.catalogue.broader(), defaultdict(list)
    for member, kinds in broader.items():
        for kind in kinds:
            members[kind].append(member)
    qualities = set(map(model.catalogue.current, model.binder.qualities()))
    cards = {
        class_id: {
            "grid": _grid(model, model.catalogue.example_of(class_id), steps, media),
            "kinds": broader[class_id],
            "members": members[class_id],
            "is_quality": class_id in qualities,
        }
        for class_id in ids
    }
    fullest = {each.class_id: each for each in sorted(memories, key=lambda each: len(each.features))}
    for class_id in ids[:IN_FULL]:
        if exam and class_id in exam.examples:
            source = f"an episode of {exam.subject}, which it has {'not ' * (not exam.was_learned)}learned from"
            cards[class_id]["trial"] = _trial(model, *exam.examples[class_id], source, media)
        elif memory := fullest.get(class_id):
            source = f"episode {memory.number}, which it has learned from"
            cards[class_id]["trial"] = _trial(model, memory.codes, memory.features, source, media)
        cards[class_id]["kept"] = [
            media.show({name: features})
            for name, codec in model.codecs.items()
            for features in codec.examples(class_id)[-_VIEWS:]
            if codec.axes
        ]
    return cards


def _grid(model: Model, class_id: int, steps: int, media: Media) -> list[list[dict[str, int]]]:
    points = model.binder.walk(class_id, steps).tolist() if steps > 1 else [[[]]]
    return [[media.imagined(model.binder.imagine(class_id, point)) for point in row] for row in points]


def _trial(model: Model, codes: Observation, features: Observation, source: str, media: Media) -> dict[str, Any]:
    """A row for each sense of a real episode: that sense as it was, and the others as the model imagines them."""
    rows = {}
    for given in (name for name in model.senses if name in features):
        imagined = {name: x for name, x in model.binder.reconstruct({given: codes[given]}).items() if name != given}
        rows[given] = media.imagined(imagined) | media.show({given: features[given]})
    return {"source": source, "rows": rows}
