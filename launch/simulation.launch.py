"""The nodes with the kinematic iCub, confined to this machine and away from any real robot's model."""

import tempfile

from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, SetEnvironmentVariable

from launch import LaunchContext, LaunchDescription
from multimodal_perception.graph import NodeSpec, confinement
from multimodal_perception.nodes.launching import arguments, nodes


def simulation(context: LaunchContext) -> list:
    given = context.launch_configurations
    lesson = {"rate": float(given["rate"]), "episodes_to_play": int(given["episodes"]), "data": given["data"]}
    robot = [NodeSpec("player", "player", lesson), NodeSpec("monitor", "monitor")]
    return [
        *(SetEnvironmentVariable(*variable) for variable in confinement(int(given["domain_id"])).items()),
        LogInfo(msg=f"The simulation is on ROS_DOMAIN_ID={given['domain_id']}"),
        *nodes(context, robot, {"model.folder": tempfile.mkdtemp(prefix="multimodal_perception_")}),
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            *arguments(use_sim_time=True),
            DeclareLaunchArgument("episodes", default_value="300", description="The length of the lesson."),
            DeclareLaunchArgument("rate", default_value="1.0", description="Times real time; 0 is as fast as can be."),
            DeclareLaunchArgument("data", default_value="", description="A folder with pendigits/ and fsdd/."),
            DeclareLaunchArgument("domain_id", default_value="69", description="A ROS domain that no robot uses."),
            OpaqueFunction(function=simulation),
        ]
    )
