"""The node graph as `ros2 launch` actions."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, LogInfo, SetEnvironmentVariable, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext
from multimodal_perception.graph import MONITOR, NODE_NAMES, NodeSpec, confinement, perception_nodes
from multimodal_perception.settings import DEFAULT_PRESET, load_config, read_parameters, with_parameters, write_config

RATE = DeclareLaunchArgument("rate", default_value="1.0", description="Times real time; 0 is as fast as can be.")
LESSON = [
    DeclareLaunchArgument("episodes", default_value="300", description="The length of the lesson."),
    DeclareLaunchArgument("data", default_value="", description="A folder with pendigits/ and fsdd/."),
]


def arguments(config: str = DEFAULT_PRESET, namespace: str = "", use_sim_time: bool = False) -> list[Any]:
    declared = {
        "config": (config, "A preset or a YAML file. It lists the senses, and so the nodes."),
        "namespace": (namespace, "The namespace of the nodes and their topics."),
        "params_file": ("", "A ROS parameter file that changes any setting, or a node's `ros2 param dump`."),
        "use_sim_time": (str(use_sim_time).lower(), "Take the time from /clock."),
        "log_level": ("info", "The nodes' log level."),
    }
    part = "`senses` on the robot's computer, with any bridge; `binding` on a workstation."
    return [
        *(
            DeclareLaunchArgument(name, default_value=value, description=text)
            for name, (value, text) in declared.items()
        ),
        DeclareLaunchArgument("part", default_value="all", choices=["all", "senses", "binding"], description=part),
    ]


def nodes(context: LaunchContext, more: Sequence[NodeSpec] = (), forced: dict[str, Any] | None = None) -> list[Node]:
    """`forced` settings win over the user's. The launch ends with any node but a sense's."""
    given = context.launch_configurations
    config, source = load_config(given["config"]), given["config"]
    if given["params_file"]:
        values = read_parameters(Path(given["params_file"]), given["namespace"], NODE_NAMES)
        config = with_parameters(source, values)
        source = str(write_config(config, Path(tempfile.mkdtemp(prefix="multimodal_perception_"))))
    shared = {"config": source, "use_sim_time": is_true(given["use_sim_time"])}
    return [
        Node(
            package="multimodal_perception",
            executable=spec.executable,
            name=spec.name,
            namespace=given["namespace"] or None,
            parameters=[*filter(None, [given["params_file"]]), _typed(shared | spec.parameters | (forced or {}))],
            ros_arguments=["--log-level", given["log_level"]],
            output="screen",
            sigterm_timeout="60",  # The binding node finishes its queue and saves.
            on_exit=None if spec.executable == "sense" else Shutdown(),
        )
        for spec in [*perception_nodes(config), *more]
        if given["part"] in ("all", spec.part)
    ]


def confined_arguments() -> list[Any]:
    domain = DeclareLaunchArgument("domain_id", default_value="69", description="A ROS domain that no robot uses.")
    return [*arguments(use_sim_time=True), domain]


def confined(context: LaunchContext, source: NodeSpec) -> list[Any]:
    """The nodes with a played or simulated source: on this machine only, and away from any real robot's model."""
    domain, folder = context.launch_configurations["domain_id"], tempfile.mkdtemp(prefix="multimodal_perception_")
    return [
        *(SetEnvironmentVariable(*variable) for variable in confinement(int(domain)).items()),
        LogInfo(msg=f"The nodes are on ROS_DOMAIN_ID={domain}, and their model is in {folder}"),
        *nodes(context, [source, MONITOR], {"model.folder": folder}),
    ]


def lesson(context: LaunchContext) -> dict[str, Any]:
    given = context.launch_configurations
    return {"episodes_to_play": int(given["episodes"]), "data": given["data"]}


def is_true(text: str) -> bool:
    return text.lower() in ("true", "1")


def _typed(values: dict[str, Any]) -> dict[str, Any]:
    """Or a path such as 2024 would be read as a number."""
    return {key: ParameterValue(value, value_type=type(value)) for key, value in values.items()}
