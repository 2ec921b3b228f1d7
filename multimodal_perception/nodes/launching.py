"""The node graph as `ros2 launch` actions."""

from collections.abc import Sequence
from typing import Any

from launch.actions import DeclareLaunchArgument, Shutdown
from launch_ros.actions import Node

from launch import LaunchContext
from multimodal_perception.graph import NodeSpec, perception_nodes
from multimodal_perception.settings import DEFAULT_PRESET, load_config


def arguments(use_sim_time: bool) -> list[DeclareLaunchArgument]:
    declared = {
        "config": (DEFAULT_PRESET, "A preset or a YAML file. It lists the senses, and so the nodes."),
        "namespace": ("", "The namespace of the nodes and their topics."),
        "params_file": ("", "A ROS parameter file that changes any setting."),
        "use_sim_time": (str(use_sim_time).lower(), "Take the time from /clock."),
        "log_level": ("info", "The nodes' log level."),
    }
    return [
        DeclareLaunchArgument(name, default_value=value, description=text) for name, (value, text) in declared.items()
    ]


def nodes(context: LaunchContext, more: Sequence[NodeSpec] = (), forced: dict[str, Any] | None = None) -> list[Node]:
    """`forced` settings win over the user's. The launch ends with the binding node or any node in `more`."""
    given = context.launch_configurations
    shared = {"config": given["config"], "use_sim_time": given["use_sim_time"].lower() in ("true", "1")}
    return [
        Node(
            package="multimodal_perception",
            executable=spec.executable,
            name=spec.name,
            namespace=given["namespace"] or None,
            parameters=[*filter(None, [given["params_file"]]), shared | spec.parameters | (forced or {})],
            ros_arguments=["--log-level", given["log_level"]],
            output="screen",
            sigterm_timeout="60",  # The binding node finishes its queue and saves.
            on_exit=None if spec.executable == "sense" else Shutdown(),
        )
        for spec in [*perception_nodes(load_config(given["config"])), *more]
    ]
