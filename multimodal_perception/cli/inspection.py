"""The commands that look into a saved model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from multimodal_perception.cli import options
from multimodal_perception.errors import UserError

if TYPE_CHECKING:
    from multimodal_perception.models import Model


def imagine(
    target: options.Target,
    concept: Annotated[str | None, Argument(help="A name or an id. Without one, draw the commonest 60.")] = None,
    given: Annotated[
        list[Path] | None,
        Option("--from", metavar="FILE", help="Imagine the other senses from a picture, sound or CSV."),
    ] = None,
    parameters: Annotated[str, Option(metavar="A,B,...", help="A point on the manifold. [default: its centre]")] = "",
    walk: Annotated[int, Option(min=0, max=15, metavar="STEPS", help="Also draw a walk over the manifold.")] = 0,
    preferred: Annotated[bool, Option("--preferred", help="For a gated model: what activates the unit most.")] = False,
    play: Annotated[int, Option(min=0, max=2000, metavar="FRAMES", help="For a gwr model: play what follows.")] = 0,
    out: Annotated[Path, Option(metavar="DIR", help="Where the files go.")] = Path("out/imagined"),
    namespace: options.Namespace = "",
) -> None:
    """Write what a model imagines of a concept, or from a file, as PNG, WAV and CSV."""
    from multimodal_perception.cli.terminal import console
    from multimodal_perception.recordings.media import write_media
    from multimodal_perception.recordings.tables import number

    model = options.read_model(target, namespace)
    if concept is None and (parameters or walk or preferred or play):
        raise UserError("--parameters, --walk, --preferred and --play need a concept")
    if given:
        if concept is not None:
            raise UserError("give a concept or --from, not both")
        _imagine_from(model, given, out)
        return
    if concept is None:
        from multimodal_perception.report.gallery import draw_gallery

        draw_gallery(model, out / "concepts.png")
        console.print(out / "concepts.png")
        return
    class_id = model.catalogue.find(concept)
    stem = f"concept_{class_id}"  # A name is the user's text, and may be no file name.
    if play:
        gwr = _binder(model, "gwr", "--play")
        frames = [gwr.imagine(neuron) for neuron in gwr.sequence(class_id, play)]
        for name in frames[0]:
            for index, rendering in enumerate(model.codecs[name].render([frame[name] for frame in frames])):
                console.print(write_media(rendering, out / f"{stem}_{name}-{index:04}"))
        return
    if preferred:
        renderings = model.render(_binder(model, "gated", "--preferred").preferred_input(class_id))
        stem += "_preferred"
    else:
        point = [number(cell, "--parameters") for cell in parameters.split(",") if cell]
        renderings = model.render(model.imagine(class_id, point))
    for name, rendering in renderings.items():
        console.print(write_media(rendering, out / f"{stem}_{name}"))
    if walk:
        from multimodal_perception.report.gallery import draw_walk

        draw_walk(model, class_id, walk, out / f"concept_{class_id}-walk.png")
        console.print(out / f"concept_{class_id}-walk.png")


def _binder(model: "Model", kind: str, option: str) -> Any:
    if model.config.binder != kind:
        raise UserError(f"{option} is for the {kind} binder, and this model's is {model.config.binder}")
    return model.binder


def _imagine_from(model: "Model", files: list[Path], out: Path) -> None:
    from multimodal_perception.cli.terminal import console, describe
    from multimodal_perception.pipeline import cut_episodes
    from multimodal_perception.recordings import Collection
    from multimodal_perception.recordings.media import write_media

    (episode,) = cut_episodes(Collection.of_one_episode(files), model.config)
    console.print(describe(model.perceive(episode)))
    if not (imagined := model.render(model.reconstruct(episode))):
        raise UserError("the model has learned nothing yet, so it imagines nothing")
    for name in imagined.keys() - episode.features.keys():
        console.print(write_media(imagined[name], out / f"{files[0].stem}_imagined_{name}"))


def report(
    target: options.Target,
    out: Annotated[Path, Option(metavar="FILE.html", help="The page.")] = Path("out/report.html"),
    labels: Annotated[
        Path | None, Option(help="Add scores: a labelled recording to perceive; or, with --percepts, a CSV of labels.")
    ] = None,
    percepts: Annotated[Path | None, Option(help="Score these percepts.")] = None,
    namespace: options.Namespace = "",
) -> None:
    """Write one self-contained page in which to see and hear what a model has learned."""
    from multimodal_perception.cli.terminal import console
    from multimodal_perception.evaluation.scores import score
    from multimodal_perception.pipeline import replay
    from multimodal_perception.recordings import open_recording
    from multimodal_perception.recordings.labels import read_labels
    from multimodal_perception.recordings.percepts import Verdict, read_verdicts
    from multimodal_perception.report.page import write_report

    if (percepts and not labels) or (labels and labels.is_file() and not percepts):
        raise UserError("scores need --labels RECORDING, or both --labels CSV and --percepts")
    model, scores = options.read_model(target, namespace), None
    if labels and percepts:
        scores = score(read_verdicts(percepts), read_labels(labels))
    elif labels:
        truth, found = read_labels(labels), replay(open_recording(labels, model.config), model, learn=False)
        scores = score([Verdict.of(each) for _, each in found], truth)
    write_report(model, out, scores)
    console.print(out)
