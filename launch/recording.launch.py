"""The nodes, with a recording played onto their topics and /clock."""

from launch.actions import DeclareLaunchArgument, OpaqueFunction

from launch import LaunchContext, LaunchDescription
from multimodal_perception.graph import NodeSpec
from multimodal_perception.nodes.launching import RATE, confined, confined_arguments, is_true


def playback(context: LaunchContext) -> list:
    given = context.launch_configurations
    played = {"source": given["recording"], "rate": float(given["rate"]), "loop": is_true(given["loop"])}
    return confined(context, NodeSpec("player", "player", played))


def generate_launch_description() -> LaunchDescription:
    recording = DeclareLaunchArgument("recording", description="A bag, or a folder of yarpdatadumper's.")
    loop = DeclareLaunchArgument("loop", default_value="false", description="Play it again and again.")
    return LaunchDescription([*confined_arguments(), recording, RATE, loop, OpaqueFunction(function=playback)])
