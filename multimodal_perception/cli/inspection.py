"""The commands that look into a saved model."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from multimodal_perception.errors import UserError


def imagine(
    model_file: Annotated[Path, Argument(metavar="MODEL")],
    concept: Annotated[str | None, Argument(help="A name or an id. Without one, draw the commonest 60.")] = None,
    parameters: Annotated[str, Option(metavar="A,B,...", help="A point on the manifold. [default: its centre]")] = "",
    walk: Annotated[int, Option(min=0, max=15, metavar="STEPS", help="Also draw a walk over the manifold.")] = 0,
    preferred: Annotated[bool, Option("--preferred", help="For a gated model: what activates the unit most.")] = False,
    play: Annotated[int, Option(min=0, max=2000, metavar="FRAMES", help="For a gwr model: play what follows.")] = 0,
    out: Annotated[Path, Option(metavar="DIR", help="Where the files go.")] = Path("out/imagined"),
) -> None:
    """Write what a model imagines of a concept, as PNG, WAV and CSV."""
    from multimodal_perception.binders.gated import GatedBinder
    from multimodal_perception.binders.gwr import GwrBinder
    from multimodal_perception.cli.terminal import console
    from multimodal_perception.models import load_model
    from multimodal_perception.recordings.media import write_media
    from multimodal_perception.recordings.tables import number
    from multimodal_perception.report.gallery import draw_gallery, draw_walk

    model = load_model(model_file)
    if concept is None:
        if parameters or walk or preferred or play:
            raise UserError("--parameters, --walk, --preferred and --play need a concept")
        draw_gallery(model, out / "concepts.png")
        console.print(out / "concepts.png")
        return
    class_id = model.find(concept)
    stem = f"concept_{class_id}"  # A name is the user's text, and may be no file name.
    if play:
        if not isinstance(model.binder, GwrBinder):
            raise UserError(f"--play is for the gwr binder, and this model's is {model.config.binder}")
        frames = [model.binder.imagine(neuron) for neuron in model.binder.sequence(class_id, play)]
        for name in frames[0]:
            for index, rendering in enumerate(model.codecs[name].render([frame[name] for frame in frames])):
                console.print(write_media(rendering, out / f"{stem}_{name}-{index:04}"))
        return
    if not preferred:
        renderings = model.imagine(class_id, [number(cell, "--parameters") for cell in parameters.split(",") if cell])
    elif isinstance(model.binder, GatedBinder):
        renderings, stem = model.render(model.binder.preferred_input(class_id)), f"{stem}_preferred"
    else:
        raise UserError(f"--preferred is for the gated binder, and this model's is {model.config.binder}")
    for name, rendering in renderings.items():
        console.print(write_media(rendering, out / f"{stem}_{name}"))
    if walk:
        draw_walk(model, class_id, walk, out / f"concept_{class_id}-walk.png")
        console.print(out / f"concept_{class_id}-walk.png")
