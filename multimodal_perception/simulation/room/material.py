"""What a room lesson is made from."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

from multimodal_perception.signals.samples import Array
from multimodal_perception.simulation.material import Split
from multimodal_perception.simulation.room.acoustics import measured_responses, synthetic_responses
from multimodal_perception.simulation.room.drawings import drawn_rooms, drawn_strangers, drawn_things
from multimodal_perception.simulation.room.photographs import groceries, real_rooms, real_things
from multimodal_perception.simulation.room.speech import Speech, arabic_speech, grid_speech
from multimodal_perception.simulation.room.sprites import Specimen
from multimodal_perception.simulation.room.voices import synthetic_speech

Corpus: TypeAlias = Literal["grid", "arabic"]


@dataclass(frozen=True)
class RoomMaterial:
    """`things` have names in `speech`, and `strangers` have none. Each of `rooms` gives an RGB picture."""

    things: dict[str, list[Specimen]]
    strangers: dict[str, list[Specimen]]
    rooms: list[Callable[[], Array]]
    speech: Speech
    responses: list[Array]
    origin: str


def load_room_material(data: Path | None, split: Split = "train", speech: Corpus = "grid") -> RoomMaterial:
    """With no `data`, everything is synthetic and `speech` has no effect."""
    if data is None:
        return RoomMaterial(
            drawn_things(split),
            drawn_strangers(split),
            drawn_rooms(split),
            synthetic_speech(split),
            synthetic_responses(),
            f"synthetic things, rooms and voices ({split})",
        )
    things = real_things(data, split)
    return RoomMaterial(
        things,
        drawn_strangers(split) | groceries(data, split),
        real_rooms(data, split),
        {"grid": grid_speech, "arabic": arabic_speech}[speech](data / speech, split, list(things)),
        measured_responses(data / "binaural"),
        f"photographed things and rooms, and {speech} speech ({split})",
    )
