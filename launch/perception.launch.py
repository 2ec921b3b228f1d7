"""The sense nodes and the binding node, for a robot or a bag that publishes their inputs."""

from launch.actions import OpaqueFunction

from launch import LaunchDescription
from multimodal_perception.nodes.launching import arguments, nodes


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*arguments(), OpaqueFunction(function=nodes)])
