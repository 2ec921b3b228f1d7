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
    concepts: Annotated[
        list[str] | None,
        Argument(metavar="[CONCEPT...]", help="Names or ids, to hold together. Without any, draw the commonest 60."),
    ] = None,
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

    model, concept = options.read_model(target, namespace), concepts[0] if concepts else None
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
    class_ids = [model.catalogue.find(each) for each in concepts or ()]
    class_id = model.catalogue.example_of(class_ids[0])
    stem = f"concept_{'_'.join(map(str, class_ids))}"  # A name is the user's text, and may be no file name.
    if play:
        gwr = _binder(model, "gwr", "--play")
        frames = [gwr.weights(neuron) for neuron in gwr.sequence(class_id, play)]
        for name in frames[0]:
            for index, rendering in enumerate(model.codecs[name].render([frame[name] for frame in frames])):
                console.print(write_media(rendering, out / f"{stem}_{name}-{index:04}"))
        return
    if preferred:
        renderings = model.render(_binder(model, "gated", "--preferred").preferred_input(class_id))
        stem += "_preferred"
    else:
        point = [number(cell, "--parameters") for cell in parameters.split(",") if cell]
        renderings = model.render(model.imagine(class_ids, point))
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


def locate(
    target: options.Target,
    concepts: Annotated[list[str], Argument(metavar="CONCEPT...", help="Names or ids, which all hold of the thing.")],
    picture: Annotated[Path | None, Option("--in", metavar="PICTURE", help="`live` looks in the view instead.")] = None,
    namespace: options.Namespace = "",
) -> None:
    """Print where a thing is: left, top, right and bottom, as shares of the picture."""
    if (picture is None) != (target == options.LIVE):
        raise UserError("give a model file and --in PICTURE, or `live` and no picture")
    if picture is None:
        with options.live(namespace) as node:
            box = node.call("locate", concept=concepts[0], also=concepts[1:]).box
    else:
        from multimodal_perception.pipeline import cut_episodes
        from multimodal_perception.recordings import Collection
        from multimodal_perception.signals.percept import located

        model = options.read_model(target, namespace)
        if not any(codec.axes == 2 for codec in model.codecs.values()):
            raise UserError("this model takes a picture as a whole; one with `--config room` finds things in it")
        wanted = [model.catalogue.find(each) for each in concepts]
        (episode,) = cut_episodes(Collection.of_one_episode([picture]), model.config)
        if not (found := located(model.notice(episode, wanted), wanted)):
            raise UserError(f"{' '.join(concepts)} is not seen in {picture}")
        box = found.box
    print(*(f"{each:.3f}" for each in box))


def report(
    target: options.Target,
    out: Annotated[Path, Option(metavar="FILE.html", help="The page.")] = Path("out/report.html"),
    recording: Annotated[
        Path | None, Option(help="One that the model has not learned from, in which to test what it imagines.")
    ] = None,
    labels: Annotated[
        Path | None, Option(help="Add scores: a labelled recording; or a CSV of labels for --recording or --percepts.")
    ] = None,
    percepts: Annotated[Path | None, Option(help="Score these percepts.")] = None,
    concepts: Annotated[
        list[str] | None, Option("--concept", help="Show only this one, in full. It may be repeated.")
    ] = None,
    namespace: options.Namespace = "",
) -> None:
    """Write one self-contained page in which to see and hear what a model has learned."""
    from threadpoolctl import threadpool_limits

    from multimodal_perception.cli.terminal import console
    from multimodal_perception.recordings.labels import read_labels
    from multimodal_perception.recordings.percepts import read_verdicts
    from multimodal_perception.report.exam import examine, of_percepts
    from multimodal_perception.report.page import write_report

    recording = recording or (labels if labels and labels.is_dir() and not percepts else None)
    if (percepts and (recording or not labels)) or (labels and not (percepts or recording)):
        raise UserError("scores need --labels RECORDING; or --labels CSV, with one of --recording and --percepts")
    model, truth, exam = options.read_model(target, namespace), read_labels(labels) if labels else [], None
    chosen = [model.catalogue.find(each) for each in concepts or ()]
    with threadpool_limits(1):
        if percepts:
            exam = of_percepts(model, read_verdicts(percepts), truth, f"the percepts in {percepts.name}")
        elif recording:
            exam = examine(model, recording, truth)
    write_report(model, out, exam, None if target == options.LIVE else Path(target), chosen)
    console.print(out)
