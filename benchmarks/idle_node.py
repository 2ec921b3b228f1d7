"""The baselines for the live nodes: `TYPE TOPIC` only subscribes; `TYPE TOPIC OUT` also passes each header on."""

import contextlib
import sys

import rclpy
from rclpy.executors import ExternalShutdownException

from multimodal_perception.nodes.messages import ros_type

rclpy.init()
node, (kind, topic, *out) = rclpy.create_node("idle"), sys.argv[1:]
output = out and node.create_publisher(ros_type("std_msgs/msg/Header"), out[0], 250)


def relay(message: object) -> None:
    """Ten a second, as a sense node sends."""
    header = getattr(message, "header", message)
    if output and ("Joint" not in kind or header.stamp.nanosec % 10**8 == 0 or header.frame_id):
        output.publish(header)


node.create_subscription(ros_type(kind), topic, relay, 250)
with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(node)
