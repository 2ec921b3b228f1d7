"""The command that starts the ROS 2 nodes."""

import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from multimodal_perception.cli import options
from multimodal_perception.errors import UserError

if TYPE_CHECKING:
    from multimodal_perception.graph import NodeSpec
    from multimodal_perception.settings import Config
    from multimodal_perception.signals.percept import Percept


def run(
    config: options.ConfigName = None,
    source: Annotated[str, Option(metavar="ros|yarp|sim|gazebo|RECORDING", help="Where the input comes from.")] = "ros",
    changes: options.Changes = None,
    binder: options.BinderName = None,
    seed: options.Seed = None,
    model_in: options.ModelIn = None,
    save: options.ModelOut = None,
    frozen: options.Frozen = False,
    out: options.PerceptsOut = None,
    namespace: options.Namespace = "",
    rate: Annotated[float, Option(min=0, help="The speed of a played source; 0 is as fast as can be.")] = 1.0,
    loop: Annotated[bool, Option("--loop", help="Play a recording again and again.")] = False,
    episodes: options.Episodes = 300,
    data: options.Data = None,
    split: options.Split = "train",
    window: Annotated[bool, Option("--window", help="Show Gazebo's window.")] = False,
    record: Annotated[Path | None, Option(metavar="DIR", help="Record Gazebo's lesson as a bag with labels.")] = None,
    domain: Annotated[int | None, Option(min=0, max=232, help="The ROS domain of a played source.")] = None,
) -> None:
    """Run the live nodes: on ROS topics, on YARP ports, on a simulated robot, or on a recording."""
    from multimodal_perception.cli.processes import require_ros
    from multimodal_perception.cli.terminal import live_status
    from multimodal_perception.files import check_outputs
    from multimodal_perception.graph import BRIDGE, NodeSpec
    from multimodal_perception.recordings import open_recording
    from multimodal_perception.settings import override

    require_ros()
    robot = source in ("ros", "yarp")
    recording = None if robot or source in ("sim", "gazebo") else Path(source).resolve()
    check_outputs([out, save], [recording])
    check_outputs([out], [model_in])
    options.check_save(save)
    if (window or record) and source != "gazebo":
        raise UserError("--window and --record are for --source gazebo")
    if robot and (save or domain is not None):
        raise UserError("--save and --domain are for played sources: a robot's model is autosaved, on ROS_DOMAIN_ID")
    if model_in:
        settings = options.open_model(model_in, config, changes, binder, seed).config
        settings = override(settings, {"model.initial": str(model_in.resolve())})
    else:  # A model would load torch, which this process has no use for.
        settings = options.read_config(config, changes, binder=binder, seed=seed)
    if recording:
        open_recording(recording, settings)
    if frozen:
        settings = override(settings, {"model.frozen": True})
    lesson = {"episodes_to_play": episodes, "data": str(data or ""), "split": split, "rate": rate}
    player = NodeSpec("player", "player", lesson | {"source": str(recording or source), "loop": loop})
    teacher = NodeSpec("teacher", "teacher", lesson | {"window": window, "record": str(record or "")})
    feeder = {"ros": None, "yarp": BRIDGE, "gazebo": teacher}.get(source, player)
    with live_status() as show:
        run_graph(settings, feeder, out, save, show, domain, namespace)


def run_graph(
    config: "Config",
    feeder: "NodeSpec | None",
    out: Path | None,
    save: Path | None,
    show: Callable[["Percept"], None],
    domain: int | None = None,
    namespace: str = "",
) -> bool:
    """Returns whether the source was played to its end. A played source gets its own domain and model folder."""
    from multimodal_perception.cli.processes import Graph, private_domain
    from multimodal_perception.cli.terminal import console
    from multimodal_perception.graph import BRIDGE, MONITOR, perception_nodes
    from multimodal_perception.recordings.percepts import percept_writer
    from multimodal_perception.settings import override
    from multimodal_perception.signals.percept import Percept

    with ExitStack() as stack:
        if feeder not in (None, BRIDGE):
            domain = stack.enter_context(private_domain()) if domain is None else domain
            scratch = stack.enter_context(tempfile.TemporaryDirectory())
            config = override(config, {"model.folder": scratch, "model.autosave": 60})
            console.print(f"The nodes are confined to this machine, on ROS_DOMAIN_ID={domain}.")
        specs = [MONITOR, *reversed(perception_nodes(config)), *filter(None, [feeder])]
        with percept_writer(out) as write, Graph(config, specs, domain, namespace) as graph:
            for percept in (Percept(**line) for line in graph.output()):
                write(percept, dict)
                show(percept)
        if save:
            _keep(config, save, graph.check)
        graph.check()
    return not graph.interrupted


def _keep(config: "Config", save: Path, check: Callable[[], None]) -> None:
    """What was learned is saved even if the source has failed. An empty model is saved only if all went well."""
    from multimodal_perception.models import Model, load_model, save_model
    from multimodal_perception.models.saving import AUTOSAVE

    if (learned := Path(config.model.folder, AUTOSAVE)).exists():
        model = load_model(learned)
    else:
        check()
        model = Model(config)
    if not config.model.frozen:
        model.finish()
    save_model(model, save)
