"""The teacher's plan: what is shown and said, and when.

Speech has a random generator of its own, and fits into time that is set aside for it. So one seed gives the same
pictures in any language.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from multimodal_perception.errors import UserError
from multimodal_perception.signals.samples import SECOND, Array
from multimodal_perception.simulation.room.material import RoomMaterial
from multimodal_perception.simulation.room.scene import PAN, Lying, Reach, Scene, Wobble, free_side, places
from multimodal_perception.simulation.room.speech import Sentence, balanced
from multimodal_perception.simulation.room.sprites import Specimen

Staging: TypeAlias = Literal["held", "still", "chatter", "unknown"]

FRAME_RATE = 10
TICK = SECOND // FRAME_RATE
TURN_TIME = 0.4

_BEGINNING = SECOND  # A stamp of zero would mean "no stamp".
_SHORT_PAUSE = 0.3
_QUIET_ENDS = 1.0  # Before the first sentence, and after the last.


@dataclass(frozen=True, eq=False)
class Showing:
    """One sentence and what is seen with it. `begins` is in nanoseconds, and `speaks` in seconds after that."""

    begins: int
    frames: int
    scene: Scene
    turn: int  # 1 or -1 if it begins with a quick turn of the head to a new scene, and otherwise 0.
    reach: Reach | None
    passer_by: int | None  # The seed of their looks.
    said: str
    sentence: Sentence
    speaks: float


class _Cue(NamedTuple):
    """The thing that is named, and the one that must be in view. Either may be empty."""

    said: str
    shown: str


def showings(
    material: RoomMaterial,
    count: int,
    seed: int,
    staging: Staging = "held",
    *,
    nameless: float = 0.1,
    absent: float = 0.05,
    things: Sequence[str] | None = None,
    withhold: Collection[str] = (),
) -> Iterator[Showing]:
    """`count` showings of `things`, less those in `withhold`, in balanced random order.

    `held` and `still` add `nameless * count` sentences that name nothing, and `absent * count` that name what is not
    there. `things` are by default the material's own, or its strangers under `unknown`.
    """
    specimens = material.things | material.strangers
    offered = specimens if staging == "unknown" else material.things
    if wrong := [thing for thing in [*(things or ()), *withhold] if thing not in offered]:
        raise UserError(f"there is no thing {wrong[0]!r}; choose from {', '.join(offered)}")
    if things is None:
        things = list(material.strangers if staging == "unknown" else material.things)
    if not (things := [thing for thing in things if thing not in withhold]):
        raise UserError("the lesson has no things left to show")

    random, wording = np.random.default_rng([seed, 0]), np.random.default_rng([seed, 1])
    say = material.speech(wording)
    cues = _cues(things, count, staging, nameless, absent, random)
    pauses = _pauses(len(cues), random)
    begins, index = _BEGINNING, 0
    while index < len(cues):
        run = _run(cues[index : index + random.integers(1, 4)])
        spots = places(3, random)  # The last is the hand's, unless three things lie still.
        lying = [
            Lying(thing, _specimen(specimens[thing], random).turn(1, random)[0], *spot)
            for thing, spot in zip(_lying(run, things, staging, random), spots, strict=False)
        ]
        scene = _scene(material, lying, random)
        for step, cue in enumerate(run):
            before, after = pauses[index : index + 2] / 2
            frames = round((before + random.uniform(2.1, 3.0) + after) * FRAME_RATE)
            duration = frames / FRAME_RATE
            turn = int(random.choice([-1, 0, 1])) if index and not step and 2 * before > _SHORT_PAUSE else 0
            reach = None
            if staging != "still" and (cue.shown or random.random() < 0.25):
                reach = _reach(cue.shown, specimens.get(cue.shown, []), spots[-1], lying, duration, random)
            passer_by = int(random.integers(2**32)) if random.random() < 0.12 else None

            allowed = duration - before - after
            sentence = say(cue.said, allowed).within(allowed)
            # A short pause is kept exactly, and the spare time goes to the sentence's other end.
            delay = 0 if 2 * before == _SHORT_PAUSE else 1 if 2 * after == _SHORT_PAUSE else wording.random()
            speaks = before + delay * (allowed - sentence.duration)
            yield Showing(begins, frames, scene, turn, reach, passer_by, cue.said, sentence, speaks)
            begins, index = begins + frames * TICK, index + 1


def _cues(
    things: Sequence[str], count: int, staging: Staging, nameless: float, absent: float, random: np.random.Generator
) -> list[_Cue]:
    order = list(islice(balanced(things, random), count))
    if staging == "chatter":
        return [_Cue(thing if random.random() < 0.5 else "", "") for thing in order]
    if staging == "unknown":
        return [_Cue("", thing) for thing in order]
    cues = [_Cue(thing, thing) for thing in order]
    for said in [""] * round(nameless * count) + list(islice(balanced(things, random), round(absent * count))):
        others = [thing for thing in things if thing != said]
        shown = others[random.integers(len(others))] if others and random.random() < 0.5 else ""
        cues.insert(random.integers(len(cues) + 1), _Cue(said, shown))
    return cues


def _pauses(count: int, random: np.random.Generator) -> Array:
    """The least time before each sentence, and after the last. A fifth are short, but never two in a row."""
    pauses = random.uniform(0.5, 1.1, count + 1)
    for index in range(1, count):
        if pauses[index - 1] != _SHORT_PAUSE and random.random() < 0.25:
            pauses[index] = _SHORT_PAUSE
    pauses[[0, -1]] = 2 * _QUIET_ENDS  # Only half of each lies in a showing.
    return pauses


def _run(cues: list[_Cue]) -> list[_Cue]:
    """The first cues that can share a scene: what one calls absent, another cannot show."""
    absent = {cue.said for cue in cues if cue.said != cue.shown}
    return _run(cues[:-1]) if any(cue.shown in absent for cue in cues if cue.shown) else cues


def _lying(run: list[_Cue], things: Sequence[str], staging: Staging, random: np.random.Generator) -> list[str]:
    others = [thing for thing in random.permutation(things).tolist() if not any(thing in cue for cue in run)]
    if staging == "still":
        shown = dict.fromkeys(cue.shown for cue in run if cue.shown)
        return random.permutation([*shown, *others][:3]).tolist()
    return [] if staging == "chatter" else others[: random.integers(3)]


def _specimen(specimens: list[Specimen], random: np.random.Generator) -> Specimen:
    return specimens[random.integers(len(specimens))]


def _scene(material: RoomMaterial, lying: list[Lying], random: np.random.Generator) -> Scene:
    return Scene(
        room=material.rooms[random.integers(len(material.rooms))],
        framing=random.random(3),
        lying=lying,
        pan=Wobble.drawn(PAN.tolist(), 0.08, 0.2, random),
        tremor=Wobble.drawn([1.2, 1.2, 0.4], 1.5, 4, random),
        light=Wobble.drawn([0.2, 0.07, 0.04, 0.07, 0.15, 0.15], 0.02, 0.15, random),
        response=material.responses[random.integers(len(material.responses))],
    )


def _reach(
    thing: str,
    specimens: list[Specimen],
    place: tuple[Array, float],
    lying: list[Lying],
    duration: float,
    random: np.random.Generator,
) -> Reach:
    views, dwell = [], duration
    if thing:
        specimen = _specimen(specimens, random)
        views, dwell = specimen.turn(int(duration / specimen.dwell) + 1, random), specimen.dwell
    side, sway = free_side(place[0], lying, random), Wobble.drawn([20, 14, 25, 0.08], 0.25, 0.7, random)
    return Reach(thing, views, dwell, *place, side, sway, duration, int(random.integers(2**32)))
