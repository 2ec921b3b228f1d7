"""Sentences that name a thing or nothing: whole recorded ones, or ones spliced from single words."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TypeAlias

import numpy as np
import soundfile
from scipy.ndimage import uniform_filter1d
from scipy.signal import resample, resample_poly

from multimodal_perception.errors import UserError
from multimodal_perception.recordings.tables import number, read_table
from multimodal_perception.signals.samples import Array
from multimodal_perception.simulation.material import Split
from multimodal_perception.simulation.room.splits import divide, required

RATE = 16_000

_LETTERS = "abcdefghijklmnopqrstuvxyz"  # GRID has no W.
_LONGEST_CLOSURE = 0.27  # Seconds of near silence inside a word, as in a doubled consonant.
_FADE = np.linspace(0, 1, RATE // 200, dtype=np.float32)  # A cut with no fade would click.


@dataclass(frozen=True, eq=False)
class Sentence:
    """`word` is the start and end of the name, in seconds from the first sample. It is empty if there is none."""

    samples: Array
    word: tuple[float, ...]

    @property
    def duration(self) -> float:
        return len(self.samples) / RATE

    def within(self, seconds: float) -> "Sentence":
        """Said faster, in the rare case that it is too long."""
        if self.duration <= seconds:
            return self
        scale = seconds / self.duration
        return Sentence(resample(self.samples, int(seconds * RATE)), tuple(scale * time for time in self.word))


Teacher: TypeAlias = Callable[[str, float], Sentence]
"""Says a sentence about a thing, or about nothing if that is empty, aiming for at most so many seconds."""

Speech: TypeAlias = Callable[[np.random.Generator], Teacher]

Voice: TypeAlias = dict[str, list[Callable[[], Array]]]
"""One speaker's takes of each word."""


def balanced(items: Sequence[str], random: np.random.Generator) -> Iterator[str]:
    """Endless, and none comes again until all have come."""
    while True:
        yield from (items[index] for index in random.permutation(len(items)))


def grid_speech(folder: Path, split: Split, things: Sequence[str]) -> Speech:
    """The things are named A, B, C and so on. The other letters name nothing."""
    words: dict[str, dict[str, tuple[float, float]]] = defaultdict(dict)
    for place, row in read_table(folder / "words.csv", ("sentence", "word", "start", "end")):
        words[row["sentence"]][row["word"]] = number(row["start"], place), number(row["end"], place)
    mixed = np.random.default_rng(0).permutation(sorted(words)).tolist()
    letters = dict(zip(things, _LETTERS, strict=False))
    pools: dict[str, list[str]] = defaultdict(list)
    for index, letter in enumerate(_LETTERS):
        sentences = divide([name for name in mixed if letter in words[name]], split, folder, train_share=0.75)
        pools[things[index] if index < len(things) else ""] += sentences

    def speech(random: np.random.Generator) -> Teacher:
        queues = {thing: balanced(pool, random) for thing, pool in pools.items()}

        def say(thing: str, _: float) -> Sentence:
            times = words[name := next(queues[thing])]
            start, end = np.min(list(times.values())), np.max(list(times.values()))
            samples = _faded(read_sound(folder / f"{name}.ogg")[round(start * RATE) : round(end * RATE)])
            return Sentence(samples, tuple(time - start for time in times[letters[thing]]) if thing else ())

        return say

    return speech


def arabic_speech(folder: Path, split: Split, things: Sequence[str]) -> Speech:
    """Every second word, in the order of the folders, is a name."""
    voices: dict[str, Voice] = defaultdict(lambda: defaultdict(list))
    for path in sorted(folder.glob("*/*.ogg")):
        voices[path.name.split("_")[0]][path.parent.name].append(cache(partial(_word, path)))
    words = sorted({word for voice in voices.values() for word in voice})
    required(words[2 * len(things) :], folder)
    complete = [voice for _, voice in sorted(voices.items()) if len(voice) == len(words)]
    return spliced_speech(divide(complete, split, folder), dict(zip(things, words[::2], strict=False)))


def spliced_speech(voices: list[Voice], names: dict[str, str]) -> Speech:
    """Three to six words by one speaker. `names` gives each thing's word; the other words are fillers."""
    fillers = sorted(voices[0].keys() - names.values())

    def say(random: np.random.Generator, thing: str, longest: float) -> Sentence:
        voice = voices[random.integers(len(voices))]
        words = random.choice(fillers, random.integers(3, 7), replace=False).tolist()
        words[0] = names.get(thing, words[0])
        takes = [voice[word][random.integers(len(voice[word]))]() for word in words]
        gaps = random.integers(0, round(0.06 * RATE), len(takes))
        while len(takes) > 3 and sum(map(len, takes)) + gaps[: len(takes)].sum() > longest * RATE:
            takes.pop()
        order = random.permutation(len(takes))
        pieces = [piece for at, index in enumerate(order) for piece in (takes[index], np.zeros(gaps[at], np.float32))]
        start = sum(map(len, pieces[: 2 * order.argmin()]))
        return Sentence(np.concatenate(pieces[:-1]), (start / RATE, (start + len(takes[0])) / RATE) if thing else ())

    return lambda random: partial(say, random)


def trimmed(samples: Array) -> Array:
    """A word without the quiet around it, at unit power."""
    power = uniform_filter1d(samples.astype(float) ** 2, RATE // 50)
    floor = min(4 * np.percentile(power, 10), power.max() / 30)
    loud = np.flatnonzero(power >= max(power.max() / 500, floor))
    # A click or a breath that stands apart from the loudest stretch is not part of the word.
    stretches = np.split(loud, np.flatnonzero(np.diff(loud) > _LONGEST_CLOSURE * RATE) + 1)
    word = max(stretches, key=lambda stretch: power[stretch].sum())
    samples = _faded(samples[word[0] : word[-1] + 1])
    return samples / max(float(samples.std()), 1e-6)


def read_sound(path: Path) -> Array:
    try:
        samples, rate = soundfile.read(path, dtype="float32", always_2d=True)
    except soundfile.LibsndfileError:
        raise UserError(f"{path} is missing, or is not a sound") from None
    return resample_poly(samples[:, 0], RATE, rate)


def _word(path: Path) -> Array:
    return trimmed(read_sound(path))


def _faded(samples: Array) -> Array:
    ramp = np.pad(_FADE, (0, len(samples)), constant_values=1)[: len(samples)]
    return samples * ramp * ramp[::-1]
