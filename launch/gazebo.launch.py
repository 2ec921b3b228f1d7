"""The nodes, with the iCub in Gazebo."""

from launch.actions import DeclareLaunchArgument, OpaqueFunction

from launch import LaunchContext, LaunchDescription
from multimodal_perception.graph import NodeSpec
from multimodal_perception.nodes.launching import LESSON, RATE, confined, confined_arguments, is_true, lesson


def gazebo(context: LaunchContext) -> list:
    given = context.launch_configurations
    shown = {"rate": float(given["rate"]), "window": is_true(given["window"]), "record": given["record"]}
    return confined(context, NodeSpec("teacher", "teacher", lesson(context) | shown))


def generate_launch_description() -> LaunchDescription:
    window = DeclareLaunchArgument("window", default_value="false", description="Show Gazebo's window.")
    record = DeclareLaunchArgument("record", default_value="", description="A new folder for a bag and its labels.")
    return LaunchDescription([*confined_arguments(), *LESSON, RATE, window, record, OpaqueFunction(function=gazebo)])
