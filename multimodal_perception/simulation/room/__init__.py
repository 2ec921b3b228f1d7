"""The room lesson: somebody shows things and talks about them. The scenes are composed, not filmed."""

from collections.abc import Iterable, Iterator

from multimodal_perception.recordings.labels import RoomLabel
from multimodal_perception.signals.samples import Sample
from multimodal_perception.simulation.room.camera import Camera
from multimodal_perception.simulation.room.material import RoomMaterial, load_room_material
from multimodal_perception.simulation.room.microphone import Microphone
from multimodal_perception.simulation.room.plan import TICK, Showing, showings
from multimodal_perception.simulation.room.truth import boxes_at, label_of

__all__ = ["RoomMaterial", "Showing", "boxes_at", "labels_of", "load_room_material", "perform", "showings"]


def perform(lesson: Iterable[Showing], seed: int) -> Iterator[tuple[str, int, Sample]]:
    """The robot's samples, each with its kind of sense and its time of arrival. `seed` is that of the noise."""
    camera, microphone = Camera(seed), Microphone(seed)
    for showing in lesson:
        for picture, sound in zip(camera.film(showing), microphone.record(showing), strict=True):
            yield "vision", picture.stamp, picture
            yield "audio", sound.stamp + TICK, sound


def labels_of(lesson: Iterable[Showing], seed: int = 0) -> list[RoomLabel]:
    """One for each sentence. They are the same for every `seed` of `perform`, since noise moves nothing."""
    return [label_of(showing) for showing in lesson]
