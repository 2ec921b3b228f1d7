"""The commands that record a simulated lesson and score what was made of it."""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from multimodal_perception.cli import options

if TYPE_CHECKING:
    from multimodal_perception.evaluation.scores import Scores


def simulate(
    out: Annotated[Path, Argument(help="A new folder for the bag and its labels.csv.")],
    episodes: options.Episodes = 300,
    seed: Annotated[int, Option(min=0, help="The seed of the lesson.")] = 0,
    data: options.Data = None,
    split: options.Split = "train",
    shuffle_words: Annotated[bool, Option("--shuffle-words", help="Say random words, as a control.")] = False,
    layout: Annotated[Literal["board", "droniou2015"], Option(help="Where and how large to write.")] = "board",
) -> None:
    """Record a simulated iCub that writes and hears digits."""
    from multimodal_perception.cli.terminal import console, progress_bar
    from multimodal_perception.simulation.lesson import exercises
    from multimodal_perception.simulation.recording import load_material, record

    material = load_material(data, split)
    with progress_bar() as bar:
        task = bar.add_task("Simulating", total=episodes)
        record(
            out, partial(exercises, material, episodes, seed, shuffle_words, layout), seed, partial(bar.advance, task)
        )
    console.print(f"Wrote {episodes} episodes with {material.origin} to {out}, and their labels to {out}/labels.csv")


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
        print(json.dumps(vars(scores)))
    else:
        show_scores(scores)


def show_scores(scores: "Scores") -> None:
    from multimodal_perception.cli.terminal import console, show_confusion

    show_confusion(scores.labels, scores.concepts, scores.confusion)
    console.print(
        f"{scores.episodes} labelled episodes, {scores.percepts} percepts, {scores.missed} missed, "
        f"{scores.unknown} unknown\nARI {scores.ari:.3f}  NMI {scores.nmi:.3f}  matched accuracy {scores.accuracy:.3f}"
    )
