"""The commands that start the ROS 2 nodes."""

import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from multimodal_perception.cli import options
from multimodal_perception.errors import UserError

if TYPE_CHECKING:
    from multimodal_perception.settings import Config
    from multimodal_perception.signals.percept import Percept

_SCORED = 100


def run(
    config: options.ConfigName = None,
    source: Annotated[str, Option(metavar="ros|sim|RECORDING", help="Where the input comes from.")] = "ros",
    changes: options.Changes = None,
    binder: options.BinderName = None,
    seed: options.Seed = None,
    model_in: options.ModelIn = None,
    save: options.ModelOut = None,
    frozen: options.Frozen = False,
    out: options.PerceptsOut = None,
    namespace: Annotated[str, Option(help="The namespace of the nodes and their topics.")] = "",
    rate: Annotated[float, Option(min=0, help="The speed of a played source; 0 is as fast as can be.")] = 1.0,
    episodes: options.Episodes = 300,
    data: options.Data = None,
    domain: Annotated[int | None, Option(min=0, max=232, help="The ROS domain of a played source.")] = None,
) -> None:
    """Run the live nodes on ROS topics, on the simulated robot, or on a recording."""
    from multimodal_perception.cli.processes import require_ros
    from multimodal_perception.cli.terminal import console, describe
    from multimodal_perception.files import check_outputs
    from multimodal_perception.recordings.bag import Bag
    from multimodal_perception.settings import override

    require_ros()
    recording = None if source in ("ros", "sim") else Bag(Path(source)).path.resolve()
    check_outputs([out, save], [recording])
    check_outputs([out], [model_in])
    options.check_save(save)
    if source == "ros" and (save or domain is not None):
        raise UserError("--save and --domain are for played sources: a robot's model is autosaved, on ROS_DOMAIN_ID")
    settings = options.open_model(model_in, config, changes, binder, seed).config
    if model_in:
        settings = override(settings, {"model.initial": str(model_in.resolve())})
    if frozen:
        settings = override(settings, {"model.frozen": True})
    player = {"source": str(recording or source), "rate": rate, "episodes_to_play": episodes, "data": str(data or "")}
    played = None if source == "ros" else player
    _run_graph(settings, played, out, save, lambda percept: console.print(describe(percept)), domain, namespace)


def demo(
    episodes: Annotated[int, Option(min=20, help="The length of the lesson.")] = 220,
    seed: Annotated[int, Option(min=0, help="The seed of the lesson and the model.")] = 0,
    data: options.Data = None,
    out: Annotated[Path, Option(metavar="DIR", help="Where the results go.")] = Path("out/demo"),
) -> None:
    """Watch real ROS 2 nodes discover ten digits from a simulated iCub."""
    from multimodal_perception.cli.offline import show_scores
    from multimodal_perception.cli.processes import require_ros
    from multimodal_perception.cli.terminal import console, describe, progress_bar
    from multimodal_perception.models import load_model
    from multimodal_perception.recordings.labels import LABELS_FILE, write_labels
    from multimodal_perception.recordings.percepts import Verdict
    from multimodal_perception.report.gallery import draw_gallery
    from multimodal_perception.report.scores import score
    from multimodal_perception.settings import load_config, override
    from multimodal_perception.simulation.kinematic import labels_of
    from multimodal_perception.simulation.lesson import exercises
    from multimodal_perception.simulation.recording import load_material

    require_ros()
    material = load_material(data)
    console.print(
        f"A simulated iCub writes and hears {episodes} digits, with {material.origin}. The nodes get no labels."
    )
    verdicts: list[Verdict] = []
    player = {"source": "sim", "rate": 0.0, "episodes_to_play": episodes, "data": str(data or "")}
    model_file = out / "demo.safetensors"
    with progress_bar() as bar:
        task = bar.add_task("Learning", total=episodes)

        def show(percept: "Percept") -> None:
            verdicts.append(Verdict(percept.start, percept.end, percept.class_id))
            bar.advance(task)
            if len(verdicts) % 10 == 0:
                print(f"{len(verdicts):4} {describe(percept)}", flush=True)

        if not _run_graph(override(load_config(), {"seed": seed}), player, out / "percepts.jsonl", model_file, show):
            raise Exit(130)
    labels = labels_of(exercises(material, episodes, seed))
    write_labels(out / f"demo-{LABELS_FILE}", labels)
    scored = labels[-min(_SCORED, episodes // 2) :]
    console.print(f"\nThe last {len(scored)} episodes, each as perceived before it was learned:")
    show_scores(score([verdict for verdict in verdicts if verdict.end >= scored[0].start], scored))
    draw_gallery(load_model(model_file), out / "concepts.png")
    console.print(f"What it learned: {out / 'concepts.png'}")


def _run_graph(
    config: "Config",
    player: dict[str, Any] | None,
    out: Path | None,
    save: Path | None,
    show: Callable[["Percept"], None],
    domain: int | None = None,
    namespace: str = "",
) -> bool:
    """Returns whether the source was played to its end. A played source gets its own domain and model folder."""
    from multimodal_perception.cli.processes import Graph, private_domain
    from multimodal_perception.cli.terminal import console
    from multimodal_perception.graph import NodeSpec
    from multimodal_perception.models import Model, load_model, save_model
    from multimodal_perception.models.folder import AUTOSAVE
    from multimodal_perception.recordings.percepts import percept_writer
    from multimodal_perception.settings import override

    with ExitStack() as stack:
        if player:
            domain = stack.enter_context(private_domain()) if domain is None else domain
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            config = override(config, {"model.folder": str(scratch), "model.autosave": 60})
            console.print(f"The nodes are confined to this machine, on ROS_DOMAIN_ID={domain}.")
        spec = NodeSpec("player", "player", player) if player else None
        with percept_writer(out) as write, Graph(config, spec, domain, namespace) as graph:
            for percept in graph.percepts():
                write(percept)
                show(percept)
        graph.check()
        if save:
            learned = scratch / AUTOSAVE
            save_model(load_model(learned) if learned.exists() else Model(config), save)
    return not graph.interrupted
