"""The nodes, with the kinematic iCub."""

from launch.actions import OpaqueFunction

from launch import LaunchContext, LaunchDescription
from multimodal_perception.graph import NodeSpec
from multimodal_perception.nodes.launching import LESSON, RATE, confined, confined_arguments, lesson


def simulation(context: LaunchContext) -> list:
    rate = float(context.launch_configurations["rate"])
    return confined(context, NodeSpec("player", "player", lesson(context) | {"rate": rate}))


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*confined_arguments(), *LESSON, RATE, OpaqueFunction(function=simulation)])
