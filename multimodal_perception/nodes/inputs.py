"""Subscribes to a topic in whatever type and reliability its publishers offer."""

from collections.abc import Callable, Sequence
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from multimodal_perception.nodes.messages import ros_type


class Input:
    """A reliable reader hears nothing from a best-effort writer, and a best-effort reader loses large images."""

    def __init__(
        self, node: Node, topics: Sequence[str], types: Sequence[str], depth: int, callback: Callable[[Any], None]
    ) -> None:
        self._node, self._types, self._depth, self._callback = node, types, depth, callback
        self._topics = [node.resolve_topic_name(topic) for topic in topics]
        self._subscription: Any = None
        self._choice: tuple[str, str, bool] | None = None
        self.fault: str | None = None

    def connect(self) -> None:
        """Look at the publishers again. The first topic that has any is used."""
        self.fault = f"nothing publishes {self._topics[0]}"
        for topic in self._topics:
            writers = self._node.get_publishers_info_by_topic(topic)
            fitting = [writer for writer in writers if writer.topic_type in self._types]
            if fitting:
                reliable = all(writer.qos_profile.reliability == ReliabilityPolicy.RELIABLE for writer in fitting)
                self._subscribe(topic, fitting[0].topic_type, reliable)
                return
            if writers:
                self.fault = f"{topic} is a {writers[0].topic_type}, not one of {', '.join(self._types)}"

    def _subscribe(self, topic: str, type_name: str, reliable: bool) -> None:
        try:
            kind = ros_type(type_name)
        except (ImportError, AttributeError):
            self.fault = f"{topic} is a {type_name}; install and source the package that defines it"
            return
        self.fault = None
        if self._choice == (topic, type_name, reliable):
            return
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        profile = QoSProfile(depth=self._depth, reliability=policy)
        self._subscription = self._node.create_subscription(kind, topic, self._callback, profile)
        self._choice = (topic, type_name, reliable)
