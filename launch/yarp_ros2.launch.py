"""The nodes, on the topics of yarp-devices-ros2."""

from launch.actions import OpaqueFunction

from launch import LaunchDescription
from multimodal_perception.nodes.launching import arguments, nodes


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*arguments(config="yarp_ros2"), OpaqueFunction(function=nodes)])
