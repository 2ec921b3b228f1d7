"""Sentences spliced from words that espeak-ng said, so that the lesson needs no data."""

from functools import cache, partial
from pathlib import Path

import numpy as np

from multimodal_perception.simulation.material import Split
from multimodal_perception.simulation.room.speech import RATE, Speech, Voice, read_sound, spliced_speech, trimmed
from multimodal_perception.simulation.room.splits import divide
from multimodal_perception.simulation.synthetic import VOICE_FOLDER

NOUNS = ("ball", "bottle", "cone", "drum", "goblet", "mushroom", "spool", "vase")
FILLERS = ("look", "here", "this", "is", "my", "nice", "see", "now", "little", "take", "again", "please")
ROOM_VOICE_FOLDER = VOICE_FOLDER / "room"


def synthetic_speech(split: Split) -> Speech:
    paths = divide(sorted(ROOM_VOICE_FOLDER.glob("*.ogg")), split, ROOM_VOICE_FOLDER)
    return spliced_speech([_voice(path) for path in paths], {noun: noun for noun in NOUNS})


def _voice(path: Path) -> Voice:
    """The file holds a word in each second."""
    seconds = np.reshape(read_sound(path), (-1, RATE))
    return {word: [cache(partial(trimmed, second))] for word, second in zip(NOUNS + FILLERS, seconds, strict=True)}
