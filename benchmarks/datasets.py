"""The benchmarks' data as features, made by the product's own senses.

written: a pendigits stroke, the picture of that stroke, and an FSDD recording of that digit.
mixed:   the same, with an unrelated MNIST picture of that digit.

`train` and `test` are the sets' own parts, and FSDD's takes 10 to 49 and 0 to 9. Settings are chosen on `fit` and
`check`, which divide `train` by writer and by take.
"""

import gzip
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import soundfile

from multimodal_perception.binders import Modality, Observation
from multimodal_perception.encoders.codec import Codec
from multimodal_perception.files import replacing
from multimodal_perception.models.model import Model, modality_of
from multimodal_perception.recordings.media import SOUND_SUFFIXES, read_picture, read_sound
from multimodal_perception.senses import Excerpt, build_senses
from multimodal_perception.senses.vision.whiteboard import Whiteboard
from multimodal_perception.settings import load_config, override
from multimodal_perception.signals.samples import SECOND, Array, Sound
from multimodal_perception.simulation.material import Glyph, has_take, real_material

CONFIG = override(load_config(), {"senses.joints.names": ["x", "y"], "senses.joints.trim_reach": False})
SENSES = build_senses(CONFIG)
PARTS = {False: ("train", "test"), True: ("fit", "check")}  # To learn from and to score on, by `--validation`.
NEW_SPEAKERS = {"test": ("theo", "george"), "check": ("lucas",)}


@dataclass
class Episodes:
    things: list[dict[str, Array]]
    labels: Array
    words: Sequence[Path] = ()

    def only(self, senses: Sequence[str]) -> list[Observation]:
        return [{name: thing[name] for name in senses if name in thing} for thing in self.things]

    def table(self, sense: str) -> Array:
        return np.array([thing[sense] for thing in self.things])


def modalities(senses: Sequence[str] = tuple(SENSES)) -> dict[str, Modality]:
    return {name: modality_of(Codec(SENSES[name])) for name in senses}


def digits(
    data: Path, part: str, labels: Array, seed: int, mixed: bool = False, speakers: Callable[[str], bool] = bool
) -> Episodes:
    """An episode for each of the labels. Nothing is used twice while there is enough of it."""
    random = np.random.default_rng(seed)
    pictures, picture_labels = mnist(data, part) if mixed else (np.empty(0), np.empty(0))
    things: list[dict[str, Array]] = [{} for _ in labels]
    spoken = [Path()] * len(labels)
    for label in np.unique(labels):
        places = np.flatnonzero(labels == label)
        glyphs, words = _glyphs(data, part)[str(label)], _recordings(data, part, label, speakers)
        drawn = [np.resize(random.permutation(len(pool)), len(places)) for pool in (glyphs, words)]
        unrelated = random.permutation(np.flatnonzero(picture_labels == label))
        for index, (place, glyph, word) in enumerate(zip(places, *drawn, strict=True)):
            motion, picture = _stroke_features(data, part, str(label), glyph)
            picture = cv2.resize(pictures[unrelated[index]][2:26, 2:26], (32, 32)).ravel() if mixed else picture
            things[place] = {"joints": motion, "vision": picture, "audio": word_features(words[word])}
            spoken[place] = words[word]
    return Episodes(things, labels, spoken)


def balanced(count: int, seed: int, classes: int = 10) -> Array:
    return np.random.default_rng(seed).permutation(count) % classes


@cache
def mnist(data: Path, part: str) -> tuple[Array, Array]:
    def read(kind: str, header: int) -> Array:
        path = data / "mnist" / f"{'t10k' if part == 'test' else 'train'}-{kind}-ubyte.gz"
        return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header)

    rows = {"fit": slice(50_000), "check": slice(50_000, None)}.get(part, slice(None))
    return read("images-idx3", 16).reshape(-1, 28, 28)[rows] / np.float32(255), read("labels-idx1", 8)[rows]


@cache
def word_features(path: Path) -> Array:
    samples, rate = soundfile.read(path)
    return SENSES["audio"].whole(Sound(0, samples * 0.5 / np.abs(samples).max(), rate))


def _recordings(data: Path, part: str, label: int, speakers: Callable[[str], bool]) -> list[Path]:
    paths = sorted((data / "fsdd").glob(f"{label}_*.wav"))
    return [
        path for path in paths if has_take(part, int(path.stem.split("_")[2])) and speakers(path.stem.split("_")[1])
    ]


@cache
def _glyphs(data: Path, part: str) -> dict[str, list[Glyph]]:
    return real_material(data, part).glyphs


@cache
def _stroke_features(data: Path, part: str, label: str, index: int) -> tuple[Array, Array]:
    glyph = _glyphs(data, part)[label][index]
    points = np.vstack(glyph)
    middle, size = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0).max()
    stamps = np.arange(len(points)) * SECOND // 30
    motion = SENSES["joints"].summarise(Excerpt(0, stamps[-1], stamps, (points - middle) / size, [(0, stamps[-1])]))
    image = np.full((120, 120, 3), 220, np.uint8)
    lines = [np.round(16 * ((stroke - middle) / size * (70, -70) + 60)).astype(np.int32) for stroke in glyph]
    board = Whiteboard(CONFIG.senses["vision"])
    board.read(board.view(cv2.polylines(image, lines, False, (20, 20, 20), 4, cv2.LINE_AA, 4)))
    return motion, board.drawing.ravel()


def animal_files(data: Path, kind: str, seed: int) -> tuple[list[Path], list[Path]]:
    """`images` or `audio`: 70% of each class's files to learn from, and the rest. The folder's name is the label."""
    random, train, test = np.random.default_rng(seed), [], []
    for folder in sorted((data / "animals" / kind).iterdir()):
        files = random.permutation(np.array(sorted(folder.iterdir()))).tolist()
        train, test = train + files[: round(0.7 * len(files))], test + files[round(0.7 * len(files)) :]
    return train, test


def paired_by_class(pictures: Sequence[Path], sounds: Sequence[Path], seed: int) -> list[tuple[Path, Path]]:
    """Each picture with some sound of its class, in a random order."""
    random = np.random.default_rng(seed)
    of_class = {
        picture.parent.name: [each for each in sounds if each.parent.name == picture.parent.name]
        for picture in pictures
    }
    return [
        (picture, random.choice(np.array(of_class[picture.parent.name])))
        for picture in random.permutation(np.array(pictures))
    ]


def pretrained_codes(files: Sequence[Path], out: Path) -> dict[Path, Array]:
    """Each picture's or sound's code under the `natural` preset. They are kept for the next run."""
    config = load_config("natural")
    kept = out / f"{'+'.join(Path(str(sense.encoder)).name for sense in config.senses.values())}.npz"
    codes = _kept_codes(kept)
    if new := [file for file in files if str(file) not in codes]:
        model = Model(config)
        for file in new:
            if file.suffix in SOUND_SUFFIXES:
                codes[str(file)] = model.codecs["audio"].encode(model.senses["audio"].whole(read_sound(file)))
            else:
                codes[str(file)] = model.codecs["vision"].encode(model.senses["vision"].whole(read_picture(file)))
        with replacing(kept) as partial, partial.open("wb") as target:
            np.savez(target, **codes)
    return {file: codes[str(file)] for file in files}


@cache
def _kept_codes(path: Path) -> dict[str, Array]:
    return dict(np.load(path)) if path.exists() else {}
