"""Room lessons in which a word is not always a name: it may be a kind, a colour or an action."""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from multimodal_perception.episodes import Segmenter
from multimodal_perception.files import replacing
from multimodal_perception.models import Model
from multimodal_perception.recordings.labels import RoomLabel
from multimodal_perception.recordings.media import read_picture
from multimodal_perception.recordings.tables import read_table
from multimodal_perception.settings import load_config
from multimodal_perception.signals.icub import RIGHT_ARM
from multimodal_perception.signals.parts import Situation
from multimodal_perception.signals.samples import SECOND, Posture, Sound
from multimodal_perception.simulation.arm import PREFERRED
from multimodal_perception.simulation.room import Showing, label_of, load_room_material, perform, showings
from multimodal_perception.simulation.room.speech import RATE, Sentence, arabic_speech, balanced, read_sound
from multimodal_perception.simulation.room.sprites import Sprite, View

VERBS = ("bin", "lay", "place", "set")
COLOURS = {"blue": (0.2, 0.35, 1), "green": (0.2, 0.85, 0.25), "red": (1, 0.2, 0.18), "white": (1, 1, 1)}
DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
SHAPES = ("apple", "car", "cow", "cup", "dog", "horse", "pear", "tomato", "plego", "ycup")
KINDS = {"animal": ("cow", "dog", "horse"), "fruit": ("apple", "pear", "tomato")}
ETH80 = SHAPES[:8]
GROCERY = ("Fruit/Apple", "Fruit/Melon", "Packages/Juice", "Packages/Milk")  # The Arabic words suffice for no more.


class Example(NamedTuple):
    """One sentence: its episode's parts, its label, and the words that were said."""

    situation: Situation
    label: RoomLabel | tuple[str, ...]
    words: tuple[str, ...]


Staged = Iterable[tuple[Showing, tuple[str, ...]]]


def kinds_lesson(data: Path, out: Path, split: str, count: int, seed: int) -> list[Example]:
    """ETH-80's things, in Arabic. A quarter of the time, an animal or a fruit is called that."""

    def staged() -> Staged:
        material, random = load_room_material(data, split), np.random.default_rng([seed, 5])
        speech = arabic_speech(data / "arabic", split, [*ETH80, *KINDS])
        say = speech(random)
        for each in showings(replace(material, speech=speech), count, seed, things=ETH80):
            kind = next((name for name, members in KINDS.items() if each.said in members), "")
            if kind and random.random() < 0.25:
                yield (
                    replace(each, sentence=say(kind, each.sentence.duration).within(each.sentence.duration + 0.1)),
                    (kind,),
                )
            else:
                yield each, (each.said,)

    return _kept(out / f"kinds_{split}_{count}_{seed}.pickle", "room", staged, seed)


def grocery_lesson(data: Path, out: Path, split: str, count: int, seed: int) -> list[Example]:
    """Photographs from shops, each with an Arabic sentence. Half name the product; the rest, its kind or its group.

    An example's label holds all three.
    """
    if not (path := out / f"grocery_{split}_{count}_{seed}.pickle").exists():
        model, random, examples = Model(load_config("room")), np.random.default_rng([seed, 7]), []
        products = [each for kind in GROCERY for each in sorted((data / "grocery" / split / kind).iterdir())[:3]]
        words = sorted({word for each in products for word in each.parts[-3:]})
        say = arabic_speech(data / "arabic", split, words)(random)
        photographs = {each: balanced(sorted(each.iterdir()), random) for each in products}
        for folder in islice(balanced(products, random), count):
            word = str(random.choice(folder.parts[-3:], p=[0.25, 0.25, 0.5]))
            signals = {
                "vision": read_picture(next(photographs[folder])),
                "audio": Sound(0, 0.05 * say(word, 2.5).samples, RATE),
            }
            situation = {name: model.codecs[name].parts(model.senses[name].whole(x)) for name, x in signals.items()}
            examples.append(Example(situation, folder.parts[-3:], (word,)))
        with replacing(path) as partial_file:
            partial_file.write_bytes(pickle.dumps(examples))
    return pickle.loads(path.read_bytes())


def phrase_lesson(data: Path, out: Path, split: str, count: int, seed: int) -> list[Example]:
    """Each GRID sentence with its verb's gesture, and its digit's thing in its colour.

    A quarter of the pairs of colour and thing are withheld for `check` and `test`. There the named thing lies between
    one of its colour and one of its shape.
    """

    def staged() -> Staged:
        material, random, sentences = load_room_material(data, split), np.random.default_rng([seed, 5]), _grid(data)
        colours, order = list(COLOURS), np.random.default_rng(seed).permutation(len(DIGITS))
        withheld = [f"{colours[at % 4]} {digit}" for at, digit in zip(order, DIGITS, strict=True)]
        things = {
            f"{colour} {digit}": [
                replace(each, views=[cache(partial(_dyed, view, colour)) for view in each.views])
                for each in material.things[shape]
            ]
            for colour, (digit, shape) in product(COLOURS, zip(DIGITS, SHAPES, strict=True))
        }
        is_exam, said = split in ("check", "test"), {}
        queues = {pair: balanced(list(each), random) for pair, each in sentences.items()}

        def say(pair: str, _: float) -> Sentence:
            verb, start, end = sentences[pair][name := next(queues[pair])]
            said["words"] = verb, *pair.split()
            return Sentence(read_sound(data / "grid" / f"{name}.ogg")[round(start * RATE) : round(end * RATE)], ())

        material = replace(material, things=things, speech=lambda _: say)
        shown = [pair for pair in things if (pair in withheld) == is_exam]
        for each in showings(material, count, seed, "still" if is_exam else "held", nameless=0, absent=0, things=shown):
            if is_exam:
                _, colour, digit = said["words"]
                other_colour, other_digit = (
                    random.choice([word for word in words if word != own])
                    for words, own in ((COLOURS, colour), (DIGITS, digit))
                )
                pairs = random.permutation([each.said, f"{colour} {other_digit}", f"{other_colour} {digit}"]).tolist()
                views = [random.choice(random.choice(things[pair]).views) for pair in pairs]
                lying = [replace(at, thing=p, view=v) for at, p, v in zip(each.scene.lying, pairs, views, strict=True)]
                each = replace(each, scene=replace(each.scene, lying=lying))
            yield each, said["words"]

    return _kept(out / f"phrases_{split}_{count}_{seed}.pickle", "room_arm", staged, seed)


def _grid(data: Path) -> dict[str, dict[str, tuple[str, float, float]]]:
    """By colour and digit: each sentence's verb, start and end."""
    rows, sentences = defaultdict(list), defaultdict(dict)
    for _, row in read_table(data / "grid/words.csv", ("sentence", "word", "start", "end")):
        rows[row["sentence"]].append(row)
    for name, said in rows.items():
        verb, colour, digit = (next(r["word"] for r in said if r["word"] in of) for of in (VERBS, COLOURS, DIGITS))
        sentences[f"{colour} {digit}"][name] = verb, float(said[0]["start"]), float(said[-1]["end"])
    return sentences


def _dyed(view: View, colour: str) -> Sprite:
    """It keeps its shading, and loses its own colour."""
    pixels = (sprite := view()).pixels.copy()
    shade = cv2.cvtColor(pixels, cv2.COLOR_RGBA2GRAY).astype(float)
    shade = 0.78 * (shade / np.median(shade[pixels[..., 3] > 128]).clip(1)) ** 0.6
    pixels[..., :3] = (255 * shade[..., None] * COLOURS[colour]).clip(0, 255)
    return replace(sprite, pixels=pixels)


def _gesture(showing: Showing, verb: str, random: np.random.Generator) -> list[Posture]:
    """Each verb has its own path out and back. Its size, pace and shape vary."""
    shape = np.random.default_rng(VERBS.index(verb)).normal(0, 0.25, (3, len(RIGHT_ARM)))
    shape = random.uniform(0.7, 1.3) * shape + random.normal(0, 0.06, shape.shape)
    times = np.arange(showing.frames * 5) / 50
    start, length = showing.speaks + random.uniform(-0.1, 0.2), showing.sentence.duration * random.uniform(0.7, 1)
    angles = np.sin(np.pi * np.outer(((times - start) / length).clip(0, 1), [1, 2, 3])) @ shape
    angles += PREFERRED + random.normal(0, 0.001, angles.shape)
    stamps = showing.begins + np.arange(len(times)) * SECOND // 50
    return [
        Posture(stamp, dict(zip(RIGHT_ARM, row, strict=True)))
        for stamp, row in zip(stamps.tolist(), angles.tolist(), strict=True)
    ]


def _kept(path: Path, preset: str, staged: Callable[[], Staged], seed: int) -> list[Example]:
    """Cut and encoded as a running stream is. They are kept for the next run."""
    if not path.exists():
        model, random = Model(load_config(preset)), np.random.default_rng([seed, 6])
        segmenter, plan, postures, found = Segmenter(model.config), [], [], []

        def lesson() -> Iterator[Showing]:
            for showing, words in staged():
                plan.append((label_of(showing), words))
                postures.extend(_gesture(showing, words[0], random) if "joints" in model.senses else ())
                yield showing

        def encode(episodes: list) -> None:
            for each in episodes:
                situation = {name: model.codecs[name].parts(features) for name, features in each.features.items()}
                found.append((each.start / SECOND, each.end / SECOND, situation))

        for sense, arrival, sample in perform(lesson(), seed):
            while postures and postures[0].stamp <= arrival:
                encode(segmenter.receive("joints", posture := postures.pop(0), posture.stamp))
            encode(segmenter.receive(sense, sample, arrival))
        encode(segmenter.finish())
        examples = [
            Example(max(found, key=lambda each: min(each[1], label.end) - max(each[0], label.start))[2], label, words)
            for label, words in plan
        ]
        with replacing(path) as partial_file:
            partial_file.write_bytes(pickle.dumps(examples))
    return pickle.loads(path.read_bytes())
