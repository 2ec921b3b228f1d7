"""The demo: a lesson through the live nodes, its scores, and its report."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Exit, Option

from multimodal_perception.cli import options
from multimodal_perception.cli.live import run_graph

if TYPE_CHECKING:
    from multimodal_perception.signals.percept import Percept

_SCORED = 100


def demo(
    episodes: Annotated[int, Option(min=20, help="The length of the lesson.")] = 220,
    seed: Annotated[int, Option(min=0, help="The seed of the lesson and the model.")] = 0,
    data: options.Data = None,
    source: Annotated[Literal["sim", "gazebo"], Option(help="Gazebo runs in real time.")] = "sim",
    out: Annotated[Path, Option(metavar="DIR", help="Where the results go.")] = Path("out/demo"),
) -> None:
    """Watch real ROS 2 nodes discover ten digits from a simulated iCub."""
    from multimodal_perception.cli.lessons import show_scores
    from multimodal_perception.cli.processes import require_ros
    from multimodal_perception.cli.terminal import console, describe, progress_bar
    from multimodal_perception.evaluation.scores import score
    from multimodal_perception.graph import NodeSpec
    from multimodal_perception.models import load_model
    from multimodal_perception.recordings.labels import LABELS_FILE, read_labels, write_labels
    from multimodal_perception.recordings.percepts import Verdict
    from multimodal_perception.report.page import write_report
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
    lesson = {"episodes_to_play": episodes, "data": str(data or "")}
    model_file = out / "demo.safetensors"
    with progress_bar() as bar, tempfile.TemporaryDirectory() as scratch:
        bag = Path(scratch, "lesson")
        player = NodeSpec("player", "player", lesson | {"rate": 0.0})
        feeder = player if source == "sim" else NodeSpec("teacher", "teacher", lesson | {"record": str(bag)})
        task = bar.add_task("Learning", total=episodes)

        def show(percept: "Percept") -> None:
            verdicts.append(Verdict(percept.start, percept.end, percept.class_id))
            bar.advance(task)
            if len(verdicts) % 10 == 0:
                print(f"{len(verdicts):4} {describe(percept)}", flush=True)

        if not run_graph(override(load_config(), {"seed": seed}), feeder, out / "percepts.jsonl", model_file, show):
            raise Exit(130)
        labels = labels_of(exercises(material, episodes, seed)) if source == "sim" else read_labels(bag)
    write_labels(out / f"demo-{LABELS_FILE}", labels)
    scored = labels[-min(_SCORED, episodes // 2) :]
    console.print(f"\nThe last {len(scored)} episodes, each as perceived before it was learned:")
    show_scores(scores := score([verdict for verdict in verdicts if verdict.end >= scored[0].start], scored))
    write_report(load_model(model_file), out / "report.html", scores)
    console.print(f"See and hear what it learned: {out / 'report.html'}")
