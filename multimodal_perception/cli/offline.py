"""The command that learns from recordings, with no ROS."""

import logging
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from multimodal_perception.cli import options

if TYPE_CHECKING:
    from multimodal_perception.episodes import Episode
    from multimodal_perception.signals.samples import Rendering


def replay(
    recordings: Annotated[
        list[Path],
        Argument(metavar="RECORDING...", help="Bags, videos, YARP dumps or folders of files, in their order."),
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
    count = last = 0

    def imagined(episode: "Episode") -> dict[str, "Rendering"]:
        return model.render(model.reconstruct(episode))

    # One thread gives the same numbers on any machine size, and is no slower on matrices this small.
    with threadpool_limits(1), percept_writer(out) as write, progress_bar() as bar:
        for recording in opened:
            advance = partial(bar.advance, bar.add_task(recording.path.name, total=1))
            for episode, percept in pipeline.replay(recording, model, not frozen, senses, advance):
                write(percept, partial(imagined, episode) if percept.episode != last else dict)
                count, last = count + (percept.episode != last), percept.episode
        if not frozen:
            model.finish()
        if save:
            save_model(model, save)
    console.print(f"{count} episodes, {(concepts := len(model.catalogue.concepts()))} concepts")
    if concepts < 2 and not frozen:
        console.print(
            "It tells nothing apart yet. That takes a few examples each of several things, through two senses at once; "
            "photographs need `--config natural`, and a room `--config room`."
        )
    if not (out or save):
        console.print("Nothing was written: add --save for the model, or --out for the percepts.")
