"""The YARP bridge and the nodes, for /icubSim. Its own namespace keeps its model apart from a real robot's."""

from launch.actions import OpaqueFunction

from launch import LaunchDescription
from multimodal_perception.graph import BRIDGE
from multimodal_perception.nodes.launching import arguments, nodes


def generate_launch_description() -> LaunchDescription:
    declared = arguments(config="icub_sim", namespace="icubSim")
    return LaunchDescription([*declared, OpaqueFunction(function=nodes, args=[[BRIDGE]])])
