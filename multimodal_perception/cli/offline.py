"""The commands that need no ROS."""

import json
import logging
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from multimodal_perception.cli import options

if TYPE_CHECKING:
    from multimodal_perception.episodes import Episode
    from multimodal_perception.evaluation.scores import Scores
    from multimodal_perception.signals.samples import Rendering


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


def replay(
    recordings: Annotated[
        list[Path],
        Argument(metavar="RECORDING...", help="Bags, YARP dumps or folders of files, in the order to learn them."),
    ],
    config: options.ConfigName = None,
    changes: options.Changes = None,
    binder: options.BinderName = None,
    seed: options.Seed = None,
    model_in: options.ModelIn = None,
    save: options.ModelOut = None,
    frozen: options.Frozen = False,
    only: Annotated[str, Option(metavar="SENSE,...", help="Hide the other senses from the binder.")] = "",
    out: options.PerceptsOut = None,
) -> None:
    """Learn from recordings, or perceive them, with no ROS."""
    from threadpoolctl import threadpool_limits

    from multimodal_perception import pipeline
    from multimodal_perception.cli.terminal import console, progress_bar
    from multimodal_perception.files import check_outputs
    from multimodal_perception.models import save_model
    from multimodal_perception.recordings import open_recording
    from multimodal_perception.recordings.percepts import percept_writer

    check_outputs([out, save], recordings)
    check_outputs([out], [model_in])
    options.check_save(save)
    model = options.open_model(model_in, config, changes, binder, seed)
    opened = [open_recording(path, model.config) for path in recordings]
    if (advice := model.advice()) and not (frozen and model.frozen):
        logging.warning(advice)
    senses = [name.strip() for name in only.split(",") if name.strip()]
    count = 0

    def imagined(episode: "Episode") -> dict[str, "Rendering"]:
        return model.render(model.reconstruct(episode))

    # One thread gives the same numbers on any machine size, and is no slower on matrices this small.
    with threadpool_limits(1), percept_writer(out) as write, progress_bar() as bar:
        for recording in opened:
            advance = partial(bar.advance, bar.add_task(recording.path.name, total=1))
            for episode, percept in pipeline.replay(recording, model, not frozen, senses, advance):
                write(percept, partial(imagined, episode))
                count += 1
        if not frozen:
            model.finish()
        if save:
            save_model(model, save)
    console.print(f"{count} episodes, {(concepts := len(model.catalogue.concepts()))} concepts")
    if concepts < 2 and not frozen:
        console.print(
            "It tells nothing apart yet. That takes a few examples each of several things, through two senses at once; "
            "photographs need `--config natural`."
        )
    if not (out or save):
        console.print("Nothing was written: add --save for the model, or --out for the percepts.")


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
