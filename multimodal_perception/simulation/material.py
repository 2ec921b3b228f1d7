"""What a lesson is made from: pen strokes and spoken words, by label."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, TypeAlias

import numpy as np
import soundfile

from multimodal_perception.errors import UserError
from multimodal_perception.signals.samples import Array, Sound

Glyph: TypeAlias = list[Array]
"""One array of (x, y) points for each stroke, with y up and the points evenly spaced in time."""

Split: TypeAlias = Literal["train", "test", "fit", "check"]
"""`fit` and `check` divide `train`, so that settings can be tuned without a look at `test`."""

_TEST_TAKES, _CHECK_TAKES, _CHECK_WRITERS = 10, 10, 3


@dataclass(frozen=True)
class Material:
    glyphs: dict[str, list[Glyph]]
    words: dict[str, list[Sound]]
    origin: str


def real_material(data: Path, split: Split) -> Material:
    """Pendigits' strokes and FSDD's voices. Each split has its own writers and takes."""
    glyphs = _pendigits(data / "pendigits" / f"pendigits-orig.{'tes' if split == 'test' else 'tra'}", split)
    words = _spoken_digits(data / "fsdd", split)
    if not glyphs or glyphs.keys() - words.keys():
        raise UserError(f"{data} needs pendigits/ and fsdd/ with the same digits; see docs/simulation.md")
    return Material(glyphs, words, f"pendigits strokes and FSDD voices ({split})")


def has_take(split: Split, take: int) -> bool:
    part = "test" if take < _TEST_TAKES else "check" if take < _TEST_TAKES + _CHECK_TAKES else "fit"
    return split == part or (split == "train" and part != "test")


def _pendigits(path: Path, split: Split) -> dict[str, list[Glyph]]:
    glyphs = defaultdict(list)
    for segment in path.read_text().split(".SEGMENT")[1:]:
        if split in ("fit", "check"):
            writer = int(segment.partition(".COMMENT")[2].split()[1])
            if (writer % _CHECK_WRITERS == 0) != (split == "check"):
                continue
        strokes = re.findall(r"\.PEN_DOWN([-\d\s]+)\.PEN_UP", segment)
        glyph = [np.array(stroke.split(), float).reshape(-1, 2) for stroke in strokes if stroke.strip()]
        glyphs[segment.split('"')[1]].append(glyph)
    return dict(glyphs)


def _spoken_digits(folder: Path, split: Split) -> dict[str, list[Sound]]:
    words = defaultdict(list)
    for path in sorted(folder.glob("*_*_*.wav")):
        label, *_, take = path.stem.split("_")
        if has_take(split, int(take)):
            words[label].append(Sound(0, *soundfile.read(path, dtype="float32")))
    return dict(words)
