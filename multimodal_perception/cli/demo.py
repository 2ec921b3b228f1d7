"""The demo: a lesson through the live nodes, its scores, and its report."""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple

from typer import Exit, Option

from multimodal_perception.cli import options
from multimodal_perception.cli.live import run_graph

if TYPE_CHECKING:
    from multimodal_perception.graph import NodeSpec
    from multimodal_perception.recordings.labels import AnyLabel
    from multimodal_perception.signals.percept import Percept

_SCORED = 100


class _Lesson(NamedTuple):
    """`labels` are to be had once the feeder has finished."""

    story: str
    episodes: int
    feeder: "NodeSpec"
    labels: Callable[[], Sequence["AnyLabel"]]


def demo(
    lesson: Annotated[Literal["whiteboard", "room"], Option(help="What is taught.")] = "whiteboard",
    episodes: Annotated[int, Option(min=20, help="The length of the lesson.")] = 220,
    seed: Annotated[int, Option(min=0, help="The seed of the lesson and the model.")] = 0,
    data: options.Data = None,
    source: Annotated[Literal["sim", "gazebo"], Option(help="Gazebo runs in real time.")] = "sim",
    out: Annotated[Path, Option(metavar="DIR", help="Where the results go.")] = Path("out/demo"),
) -> None:
    """Watch real ROS 2 nodes discover ten digits from a simulated iCub, or things and their words in a room."""
    from multimodal_perception.cli.lessons import show_scores
    from multimodal_perception.cli.processes import require_ros
    from multimodal_perception.cli.terminal import console, describe, progress_bar
    from multimodal_perception.models import load_model
    from multimodal_perception.recordings.labels import LABELS_FILE, write_labels
    from multimodal_perception.recordings.percepts import Verdict
    from multimodal_perception.report.exam import of_percepts
    from multimodal_perception.report.page import write_report
    from multimodal_perception.settings import load_config, override

    require_ros()
    verdicts: list[Verdict] = []
    config, model_file = override(load_config(lesson), {"seed": seed}), out / "demo.safetensors"
    with progress_bar() as bar, tempfile.TemporaryDirectory() as scratch:
        bag = Path(scratch, "lesson")
        plan = {"room": _room, "whiteboard": _whiteboard}[lesson](bag, episodes, seed, data, source)
        console.print(f"{plan.story} The nodes get no labels.")
        task = bar.add_task("Learning", total=plan.episodes)

        def show(percept: "Percept") -> None:
            if not verdicts or verdicts[-1].episode != percept.episode:
                bar.advance(task)
                if percept.episode % 10 == 0:
                    print(f"{percept.episode:4} {describe(percept)}", flush=True)
            verdicts.append(Verdict.of(percept))

        if not run_graph(config, plan.feeder, out / "percepts.jsonl", model_file, show):
            raise Exit(130)
        labels = plan.labels()
    write_labels(out / f"demo-{LABELS_FILE}", labels)
    scored = labels[-min(_SCORED, episodes // (3 if lesson == "room" else 2)) :]
    console.print(f"\nThe last {len(scored)} episodes, each as perceived before it was learned:")
    model, late = load_model(model_file), [verdict for verdict in verdicts if verdict.end >= scored[0].start]
    exam = of_percepts(model, late, scored, f"the last {len(scored)} of the lesson's {len(labels)} episodes")
    assert exam.scores
    show_scores(exam.scores)
    write_report(model, out / "report.html", exam, model_file)
    console.print(f"See and hear what it learned: {out / 'report.html'}")


def _whiteboard(bag: Path, episodes: int, seed: int, data: Path | None, source: str) -> _Lesson:
    from multimodal_perception.graph import NodeSpec
    from multimodal_perception.recordings.labels import read_labels
    from multimodal_perception.simulation.kinematic import labels_of
    from multimodal_perception.simulation.lesson import exercises
    from multimodal_perception.simulation.recording import load_material

    material, lesson = load_material(data), {"episodes_to_play": episodes, "data": str(data or "")}
    story = f"A simulated iCub writes and hears {episodes} digits, with {material.origin}."
    if source == "gazebo":
        teacher = NodeSpec("teacher", "teacher", lesson | {"record": str(bag)})
        return _Lesson(story, episodes, teacher, lambda: read_labels(bag))
    player = NodeSpec("player", "player", lesson | {"rate": 0.0})
    return _Lesson(story, episodes, player, lambda: labels_of(exercises(material, episodes, seed)))


def _room(bag: Path, episodes: int, seed: int, data: Path | None, source: str) -> _Lesson:
    from multimodal_perception.graph import NodeSpec
    from multimodal_perception.models import Model
    from multimodal_perception.recordings.labels import read_labels
    from multimodal_perception.settings import load_config
    from multimodal_perception.simulation.room import load_room_material, showings
    from multimodal_perception.simulation.room.bag import record_room

    Model(load_config("room"))  # Fetches the encoders now: the player would not wait for a slow network.
    material = load_room_material(data)
    if source == "gazebo":
        teacher = NodeSpec(
            "teacher", "teacher", {"episodes_to_play": episodes, "data": str(data or ""), "record": str(bag)}
        )
        return _Lesson(
            "The iCub looks about a table, and hears sentences.", episodes, teacher, lambda: read_labels(bag)
        )
    record_room(bag, showings(material, episodes, seed), seed)
    labels = read_labels(bag)
    story = f"Somebody shows things and says {len(labels)} sentences, with {material.origin}."
    return _Lesson(story, len(labels), NodeSpec("player", "player", {"source": str(bag), "rate": 0.0}), lambda: labels)
