"""The commands that record a simulated lesson and score what was made of it."""

import json
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from multimodal_perception.cli import options
from multimodal_perception.errors import UserError

if TYPE_CHECKING:
    from multimodal_perception.evaluation.scores import Scores


def simulate(
    out: Annotated[Path, Argument(help="A new folder for the bag and its labels.csv.")],
    lesson: Annotated[Literal["whiteboard", "room"], Option(help="What is taught.")] = "whiteboard",
    episodes: options.Episodes = 300,
    seed: Annotated[int, Option(min=0, help="The seed of the lesson.")] = 0,
    data: Annotated[Path | None, Option(metavar="DIR", help="Use the real data sets in this folder.")] = None,
    split: Annotated[
        Literal["train", "test"], Option(help="`test` has other writers, takes, objects, rooms and sentences.")
    ] = "train",
    shuffle_words: Annotated[
        bool, Option("--shuffle-words", help="Whiteboard: say random words, as a control.")
    ] = False,
    layout: Annotated[
        Literal["board", "droniou2015"] | None,
        Option(help="Whiteboard: where and how large to write. [default: board]"),
    ] = None,
    speech: Annotated[
        Literal["grid", "arabic"] | None, Option(help="Room, with --data: the sentences. [default: grid]")
    ] = None,
    staging: Annotated[
        Literal["held", "still", "chatter", "unknown"] | None,
        Option(help="Room: how things are shown. [default: held]"),
    ] = None,
) -> None:
    """Record a simulated iCub that writes and hears digits, or that is shown things in a room."""
    from multimodal_perception.cli.terminal import console, progress_bar

    of_room, of_whiteboard = {"speech": speech, "staging": staging}, {"shuffle-words": shuffle_words, "layout": layout}
    for name, value in (of_whiteboard if lesson == "room" else of_room).items():
        if value:
            raise UserError(f"--{name} does not apply to --lesson {lesson}")
    if speech and not data:
        raise UserError("--speech needs --data; without it the voices are synthetic")

    with progress_bar() as bar:
        task = bar.add_task("Simulating", total=episodes)
        advance = partial(bar.advance, task)
        if lesson == "room":
            from multimodal_perception.simulation.room import load_room_material, showings
            from multimodal_perception.simulation.room.bag import record_room

            room = load_room_material(data, split, speech or "grid")
            plan = partial(showings, room, episodes, seed, staging or "held")
            # A first pass counts the extra sentences, and finds damaged sound files before anything is written.
            bar.update(task, total=(count := sum(1 for _ in plan())))
            record_room(out, plan(), seed, advance)
            written = f"{count} sentences with {room.origin}"
        else:
            from multimodal_perception.simulation.lesson import exercises
            from multimodal_perception.simulation.recording import load_material, record

            material = load_material(data, split)
            record(out, partial(exercises, material, episodes, seed, shuffle_words, layout or "board"), seed, advance)
            written = f"{episodes} episodes with {material.origin}"
    console.print(f"Wrote {written} to {out}, and their labels to {out}/labels.csv")


def evaluate(
    percepts: Annotated[Path, Argument(help="From --out, or a bag of the percept topic.")],
    labels: Annotated[Path, Argument(help="A CSV with start, end and label, or a simulated bag.")],
    as_json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
) -> None:
    """Score percepts against labels."""
    from multimodal_perception.evaluation.scores import score
    from multimodal_perception.recordings.labels import read_labels
    from multimodal_perception.recordings.percepts import read_verdicts

    scores = score(read_verdicts(percepts), read_labels(labels))
    if as_json:
        print(json.dumps(asdict(scores)))
    else:
        show_scores(scores)


def show_scores(scores: "Scores") -> None:
    from multimodal_perception.cli.terminal import console, show_confusion

    if scores.episodes:
        show_confusion(scores.labels, scores.concepts, scores.confusion)
        console.print(
            f"{scores.episodes} labelled episodes, {scores.percepts} percepts, {scores.missed} missed, "
            f"{scores.unknown} unknown\n"
            f"ARI {scores.ari:.3f}  NMI {scores.nmi:.3f}  matched accuracy {scores.accuracy:.3f}  "
            f"by majority {scores.majority:.3f}"
        )
    else:
        console.print("No sentence names a thing in view, so there is no ARI.")
    if room := scores.room:
        for share, meaning in [
            (room.cut_as_one, f"of {room.sentences} sentences were cut as one episode"),
            (room.boxes_right, "of the named things have a box with IoU over 0.5"),
            (room.heard_on_word, "of what was heard lies on the true word"),
            (room.heard_not_said, "of episodes have a thing heard that was not said"),
        ]:
            if share is not None:
                console.print(f"{share:6.1%} {meaning}")
