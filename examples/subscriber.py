"""A node of your own that acts on percepts. Start the suite, then run this in the same namespace."""

import contextlib

import rclpy
from multimodal_perception.msg import Percept
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node


class Narrator(Node):
    def __init__(self) -> None:
        super().__init__("narrator")
        self.create_subscription(Percept, "percept", self.narrate, 10)

    def narrate(self, percept: Percept) -> None:
        if percept.class_id < 0:
            print("I do not know that.", flush=True)
        elif percept.odd_sense:
            print(f"That is {percept.class_name}, but the {percept.odd_sense} does not fit.", flush=True)
        else:
            print(f"That is {percept.class_name} ({percept.confidence:.0%} sure).", flush=True)


rclpy.init()
with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(Narrator())
