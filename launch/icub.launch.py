"""The YARP bridge and the nodes, for a real iCub."""

from launch.actions import OpaqueFunction

from launch import LaunchDescription
from multimodal_perception.graph import BRIDGE
from multimodal_perception.nodes.launching import arguments, nodes


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*arguments(config="icub"), OpaqueFunction(function=nodes, args=[[BRIDGE]])])
