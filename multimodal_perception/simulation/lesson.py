"""The teacher's plan: where the pen goes, and when the word is said and the board is wiped."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter, resample_poly

from multimodal_perception.recordings.labels import Label
from multimodal_perception.signals.samples import SECOND, Array, Sound, stretch
from multimodal_perception.simulation.material import Glyph, Material
from multimodal_perception.simulation.stage import BOARD_CENTRE, REST, WRITING_AREA

RATE = 100  # Steps a second.
STEP = SECOND // RATE
AUDIO_RATE = 16_000

_ROOM_NOISE = 0.001
_LIFT = np.array([0.015, 0.0, 0.0])
_TICK = RATE // 10  # An exercise lasts a whole number of camera frames and audio chunks.


@dataclass(frozen=True)
class Layout:
    """The square that is written in, and the pens."""

    below_centre: float
    side: float
    inks: tuple[tuple[int, int, int], ...]


_GREEN = (20, 110, 40)
LAYOUTS = {
    "board": Layout(0.0, WRITING_AREA, (_GREEN, (25, 25, 30), (30, 50, 170), (180, 30, 35))),
    "droniou2015": Layout(0.055, 0.052, (_GREEN,)),  # Small, and in the lower half of the view, as in that paper.
}


@dataclass(frozen=True)
class Exercise:
    """One digit. Times are steps from its beginning."""

    label: str
    pen: Array
    touching: Array
    ink: tuple[int, int, int]
    word: Array
    word_at: int
    start: int
    end: int
    wipe: tuple[int, int]

    def labelled(self, begins: int) -> Label:
        return Label((begins + self.start * STEP) / SECOND, (begins + self.end * STEP) / SECOND, self.label)


def soundtrack(exercise: Exercise, random: np.random.Generator) -> Array:
    """The word in a room, through a 16-bit microphone."""
    hiss = random.normal(0, _ROOM_NOISE, len(exercise.pen) * AUDIO_RATE // RATE)
    sound = lfilter([1], [1, -0.8], hiss)  # A room rumbles more than it hisses.
    at = exercise.word_at * AUDIO_RATE // RATE
    sound[at : at + len(exercise.word)] += exercise.word
    return (np.round(sound * 2**15) / 2**15).astype(np.float32)


def exercises(
    material: Material, count: int, seed: int, shuffle_words: bool = False, layout: str = "board"
) -> Iterator[Exercise]:
    """With `shuffle_words`, each word is that of a label drawn at random: a control with nothing to learn from it."""
    random = np.random.default_rng(seed)
    labels = sorted(material.glyphs)
    for _ in range(count):
        label, other = map(str, random.choice(labels, 2))
        glyphs, words = material.glyphs[label], material.words[other if shuffle_words else label]
        yield _plan(
            label, glyphs[random.integers(len(glyphs))], words[random.integers(len(words))], LAYOUTS[layout], random
        )


def _plan(label: str, glyph: Glyph, word: Sound, layout: Layout, random: np.random.Generator) -> Exercise:
    pen, touching = [REST], [False]

    def steps(shortest: float, longest: float) -> int:
        return round(random.uniform(shortest, longest) * RATE)

    def follow(path: Array, writes: bool = False) -> None:
        pen.extend(path)
        touching.extend([writes] * len(path))

    def travel(goal: Array, duration: int) -> None:
        time = np.linspace(0, 1, duration)[:, None]
        follow(pen[-1] + (goal - pen[-1]) * time**3 * (10 - 15 * time + 6 * time**2))  # Minimum jerk.

    def wait(duration: int) -> None:
        travel(pen[-1], duration)

    wait(steps(0.8, 1.0))
    start, tempo = len(pen), random.uniform(2.5, 3.5)
    for index, stroke in enumerate(_on_board(glyph, layout, random)):
        if index:
            travel(pen[-1] + _LIFT, steps(0.08, 0.12))
            travel(stroke[0] + _LIFT, steps(0.15, 0.3))
        travel(stroke[0], steps(0.08, 0.12) if index else steps(0.6, 0.9))
        wait(steps(0.03, 0.2))
        follow(gaussian_filter1d(stretch(stroke, round(tempo * len(stroke))), 1.5, axis=0, mode="nearest"), writes=True)
    wait(steps(0.03, 0.2))
    travel(REST, steps(0.6, 0.9))
    end = len(pen)

    samples = resample_poly(word.samples, AUDIO_RATE, word.rate)
    samples *= random.uniform(0.15, 0.6) / np.abs(samples).max()
    length = len(samples) * RATE // AUDIO_RATE + 1
    word_at = int(random.integers(start - 2 * RATE // 5, max(end - length, start)))
    start, end = min(start, word_at), max(end, word_at + length)
    wait(end - len(pen) + steps(0.5, 0.7))
    wipe = (len(pen), len(pen) + steps(0.3, 0.5))
    wait(wipe[1] - wipe[0] + steps(0.4, 0.6))
    wait(-len(pen) % _TICK)
    ink = layout.inks[random.integers(len(layout.inks))]
    return Exercise(label, np.array(pen), np.array(touching), ink, samples, word_at, start, end, wipe)


def _on_board(glyph: Glyph, layout: Layout, random: np.random.Generator) -> list[Array]:
    """The strokes in three dimensions, at a random size and place."""
    points = np.vstack(glyph)
    extent = np.ptp(points, axis=0)
    scale = random.uniform(0.55, 0.8) * layout.side / extent.max()
    corner = random.uniform(0, layout.side - scale * extent) - layout.side / 2 - (0, layout.below_centre)
    return [BOARD_CENTRE + np.insert((stroke - points.min(axis=0)) * scale + corner, 0, 0, axis=1) for stroke in glyph]
