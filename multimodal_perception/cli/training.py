"""The command that fits encoders."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from multimodal_perception.cli import options
from multimodal_perception.errors import UserError


def train(
    sources: Annotated[list[Path], Argument(metavar="SOURCE...", help="Bags, or folders of pictures and sounds.")],
    save: Annotated[Path, Option(metavar="OUT", help="The model, saved after every epoch.")],
    config: Annotated[str | None, Option(metavar="PRESET|FILE", help="[default: expectation, or the model's]")] = None,
    changes: options.Changes = None,
    seed: options.Seed = None,
    model_in: Annotated[Path | None, Option("--model", metavar="IN", help="Resume this model's training.")] = None,
) -> None:
    """Fit the senses' autoencoders, for a model that `replay` or `run` then teaches."""
    from multimodal_perception.cli.terminal import console, progress_bar
    from multimodal_perception.encoders.recurrent import CLIP, RATE
    from multimodal_perception.encoders.trainable import TrainableCodec
    from multimodal_perception.files import check_outputs
    from multimodal_perception.models import save_model
    from multimodal_perception.recordings.examples import picture_examples, sound_examples
    from multimodal_perception.senses import VisionSense

    check_outputs([save], sources)
    options.check_save(save)
    if save.exists() and not (model_in and model_in.resolve() == save.resolve()):
        raise UserError(f"{save} exists; to resume its training, add --model {save}")
    model = options.open_model(model_in, config or (None if model_in else "expectation"), changes, None, seed)
    codecs = {name: codec for name, codec in model.codecs.items() if isinstance(codec, TrainableCodec)}
    if not codecs:
        raise UserError("no sense has `encoder: autoencoder`, so there is nothing to train")
    if model.catalogue.concepts():
        raise UserError(f"{model_in} has learned concepts, which new encoders would make meaningless")
    settings, found = model.config.training, False
    for name, codec in codecs.items():
        if isinstance(codec.sense, VisionSense):
            examples = picture_examples(sources, model.config, name, codec.sense)
        else:
            examples = sound_examples(sources, model.config, name, RATE, CLIP)
        console.print(f"{name}: {len(examples)} examples")
        found |= bool(examples)
        with progress_bar() as bar:
            task = bar.add_task(name, total=settings.epochs)
            for epoch in codec.fit(examples, settings) if examples else ():
                save_model(model, save)
                bar.update(task, completed=epoch.number)
                print(
                    f"{name}: epoch {epoch.number}, held-out loss {epoch.loss:.4f}, best {epoch.best_loss:.4f}",
                    flush=True,
                )
    if not found:
        raise UserError("the sources hold nothing to train on")
    save_model(model, save)
