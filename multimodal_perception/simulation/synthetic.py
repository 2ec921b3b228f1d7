"""Synthetic material, so that the simulator needs no data: distorted drawings, and words from espeak-ng."""

from pathlib import Path

import numpy as np
import soundfile
from scipy.interpolate import PchipInterpolator

from multimodal_perception.signals.samples import Sound
from multimodal_perception.simulation.material import Glyph, Material, Split

WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
VOICE_FOLDER = Path(__file__).parent / "voices"
VOICE_RATE = 16_000

# Each pair of figures is a point (x, y) on a 10 x 10 grid with y up, and a bar lifts the pen.
_DRAWINGS = (
    "49 28 16 13 21 40 61 73 76 68 49",
    "37 48 59 56 53 50",
    "17 28 49 68 66 44 22 10 40 70",
    "18 49 68 66 35 64 72 61 40 11",
    "39 26 13 43 83 | 68 64 60",
    "29 27 25 46 65 73 61 40 11 | 29 59 79",
    "69 38 15 12 30 60 72 64 45 13",
    "19 49 79 66 43 30",
    "68 49 28 26 45 63 61 40 21 23 45 66 68",
    "68 49 28 16 35 56 68 65 62 50",
)
_VARIANTS = 200
_POINTS_PER_KNOT = 5


def synthetic_material(split: Split) -> Material:
    """The test split has other distortions, of the same drawings, and the same voices."""
    random = np.random.default_rng(int(split == "test"))
    glyphs = {
        str(digit): [_distorted(drawing, random) for _ in range(_VARIANTS)] for digit, drawing in enumerate(_DRAWINGS)
    }
    voices = [soundfile.read(path, dtype="float32")[0] for path in sorted(VOICE_FOLDER.glob("*.ogg"))]
    words = {label: [_word(voice, int(label)) for voice in voices] for label in glyphs}
    return Material(glyphs, words, "synthetic strokes and synthetic voices")


def _distorted(drawing: str, random: np.random.Generator) -> Glyph:
    lean = np.eye(2) + random.normal(0, [[0.12, 0.06], [0.15, 0.05]])
    glyph = []
    for stroke in drawing.split("|"):
        knots = np.array([[int(x), int(y)] for x, y in map(tuple, stroke.split())], float)
        curve = PchipInterpolator(np.arange(len(knots)), (knots + random.normal(0, 0.3, knots.shape)) @ lean)
        glyph.append(curve(np.linspace(0, len(knots) - 1, _POINTS_PER_KNOT * len(knots))))
    return glyph


def _word(voice: np.ndarray, index: int) -> Sound:
    samples = voice[index * VOICE_RATE : (index + 1) * VOICE_RATE]
    return Sound(0, samples[: np.flatnonzero(np.abs(samples) > 0.01)[-1]], VOICE_RATE)
