"""Subscribes to a sense's topics in whatever type and reliability their publishers offer."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription

from multimodal_perception.nodes.messages import ros_type
from multimodal_perception.settings import AudioSettings, SenseSettings, VisionSettings

# A full queue must not delay a sense for so long that it seems to be on another clock.
_DEPTH, _IMAGE_DEPTH = 250, 30
SINCE_IRON = hasattr(Subscription, "CallbackType")


class Input:
    """A reliable reader hears nothing from a best-effort writer, and a best-effort reader loses large images."""

    def __init__(
        self, node: Node, topics: Sequence[str], types: Sequence[str], depth: int, callback: Callable[[Any], None]
    ) -> None:
        self._node, self._types, self.depth, self._callback = node, types, depth, callback
        self._topics = [node.resolve_topic_name(topic) for topic in topics]
        self._subscription: Any = None
        self.reliable = self._sole_writer = False
        self._number = self.dropped = 0
        self.topic, self.type = self._topics[0], ""
        self.fault: str | None = None

    def connect(self) -> None:
        """Look at the publishers again. The first topic that has any is used."""
        self.fault = f"nothing publishes {self._topics[0]}; start its driver, or correct the sense's `topic`"
        for topic in self._topics:
            writers = self._node.get_publishers_info_by_topic(topic)
            fitting = [writer for writer in writers if writer.topic_type in self._types]
            if fitting:
                self._sole_writer = len(fitting) == 1
                reliable = all(writer.qos_profile.reliability == ReliabilityPolicy.RELIABLE for writer in fitting)
                self._subscribe(topic, fitting[0].topic_type, reliable)
                return
            if writers:
                self.fault = f"{topic} is a {writers[0].topic_type}, not one of {', '.join(self._types)}"

    def silence(self) -> str:
        """Why nothing comes, with the topics that would fit."""
        if not self.fault:
            return f"{self.topic} has a publisher, which sends nothing; check the driver"
        others = [topic for topic, kinds in self._node.get_topic_names_and_types() if set(kinds) & set(self._types)]
        others = [
            topic for topic in others if topic not in self._topics and not re.search("/reconstruction/|/panel$", topic)
        ]
        return self.fault + (f" (these would fit: {', '.join(others):.300})" if others else "")

    def loss(self) -> str:
        """The fix for dropped messages."""
        if self.reliable:
            return "messages are being dropped; lower the sensor's rate or size, or free a core"
        return (
            f"messages are being dropped, and {self.topic} is published at best effort; "
            "set its publisher's reliability to reliable, which this node then follows"
        )

    def _subscribe(self, topic: str, type_name: str, reliable: bool) -> None:
        try:
            kind = ros_type(type_name)
        except (ImportError, AttributeError):
            self.fault = f"{topic} is a {type_name}; install and source the package that defines it"
            return
        self.fault = None
        if (self.topic, self.type, self.reliable) == (topic, type_name, reliable):
            return
        if self._subscription:
            self._node.destroy_subscription(self._subscription)
        policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        profile = QoSProfile(depth=self.depth, reliability=policy)
        # Before Iron, a callback is told nothing about its message.
        receive = self._receive if SINCE_IRON else lambda message: self._receive(message, {})
        self._number = 0
        self._subscription = self._node.create_subscription(kind, topic, receive, profile)
        self.topic, self.type, self.reliable = topic, type_name, reliable

    def _receive(self, message: Any, info: dict[str, Any]) -> None:
        for each, told in chain([(message, info)], waiting(self._subscription, self.depth)):
            number = told.get("publication_sequence_number") or 0
            if self._sole_writer and self._number:
                self.dropped += max(number - self._number - 1, 0)
            self._number = number
            self._callback(each)


def waiting(subscription: Any, most: int) -> Iterator[tuple[Any, dict[str, Any]]]:
    """The further messages that have come, for a callback to take: a turn of the executor costs more than one does."""
    for _ in range(most):
        with subscription.handle:
            taken = subscription.handle.take_message(subscription.msg_type, False)
        if not taken:
            return
        yield taken


def inputs_of(node: Node, sense: SenseSettings, callback: Callable[[Any], None]) -> list[Input]:
    """The sense's own input comes first."""
    if isinstance(sense, VisionSettings):
        return [Input(node, [sense.topic, f"{sense.topic}/compressed"], sense.MESSAGE_TYPES, _IMAGE_DEPTH, callback)]
    inputs = [Input(node, [sense.topic], sense.MESSAGE_TYPES, _DEPTH, callback)]
    if isinstance(sense, AudioSettings):
        inputs.append(Input(node, [sense.info_topic], [sense.INFO_TYPE], 1, callback))
    return inputs
