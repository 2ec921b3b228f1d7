"""What truly happened in each showing, for scoring."""

from multimodal_perception.recordings.labels import NO_THING, RoomLabel, Sighting
from multimodal_perception.signals.samples import SECOND, Array
from multimodal_perception.simulation.room.plan import Showing
from multimodal_perception.simulation.room.scene import SIZE
from multimodal_perception.simulation.room.sprites import moved


def boxes_at(showing: Showing, time: float) -> dict[str, tuple[float, ...]]:
    """Of each thing in view, `time` seconds into the showing. A box includes whatever a finger hides."""
    outlines: dict[str, Array] = {}
    if showing.reach and showing.reach.thing:
        sprite, placement = showing.reach.held(time)
        outlines[showing.reach.thing] = sprite.outline(placement)
    for each in showing.scene.lying:
        sprite = each.view()
        outlines[each.thing] = sprite.outline(sprite.placed(each.centre, each.width))
    gaze = showing.scene.gaze(showing.begins / SECOND + time)
    return {thing: _box(moved(outline, gaze)) for thing, outline in outlines.items()}


def label_of(showing: Showing) -> RoomLabel:
    start, sentence = showing.begins / SECOND + showing.speaks, showing.sentence
    boxes = boxes_at(showing, showing.speaks + sentence.duration / 2)
    box = boxes.pop(showing.said, ())
    return RoomLabel(
        start=_rounded(start),
        end=_rounded(start + sentence.duration),
        label=showing.said if box else NO_THING,
        box=box,
        word=tuple(_rounded(start + time) for time in sentence.word),
        said=showing.said,
        held=showing.reach.thing if showing.reach else "",
        others=tuple(Sighting(*other) for other in boxes.items()),
    )


def _box(outline: Array) -> tuple[float, ...]:
    corners = (outline.min(axis=0), outline.max(axis=0) + 1)
    return tuple(_rounded(share) for corner in corners for share in (corner / SIZE).clip(0, 1))


def _rounded(value: float) -> float:
    return round(float(value), 4)
