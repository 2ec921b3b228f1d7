"""What our nodes share: settings as parameters, health reports, and a clean end."""

import gc
import os
import re
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions
from threadpoolctl import threadpool_limits

from multimodal_perception.errors import UserError
from multimodal_perception.graph import PARENT_VARIABLE
from multimodal_perception.nodes.inputs import SINCE_IRON, waiting
from multimodal_perception.nodes.interface import TOPICS
from multimodal_perception.nodes.messages import ros_type
from multimodal_perception.settings import DEFAULT_PRESET, facts, flatten, with_parameters

# Two nodes can take seconds to discover each other, and the monitor must not miss the first percepts.
KEPT_PERCEPTS = QoSProfile(depth=500, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_BATCH = 100
_TO_LEAVE = 10  # Seconds.


class ConfiguredNode(Node):
    """Reads `config`, lays any parameters over it, and shows the result as read-only parameters."""

    OWN_PARAMETERS: ClassVar[dict[str, tuple[Any, str]]] = {}

    def __init__(self, name: str) -> None:
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        self.finished = False
        self._warned: set[str] = set()
        own = {"config": (DEFAULT_PRESET, "A preset or a YAML file."), **self.OWN_PARAMETERS}
        given = {key: parameter.value for key, parameter in self.get_parameters_by_prefix("").items()}
        self.own = {key: given.pop(key, default) for key, (default, _) in own.items()}
        standard = ("use_sim_time", "start_type_description_service", "qos_overrides")
        settings = {key: value for key, value in given.items() if not key.startswith(standard)}
        self.config = with_parameters(self.own["config"], settings)
        for key, (_, description) in own.items():
            self._show(key, self.own[key], description)
        for key, value, field in flatten(self.config):
            unit = facts(field)["unit"]
            if value != ():  # ROS cannot read an empty list back from a file, nor an unset parameter.
                shown = list(value) if isinstance(value, tuple) else value
                self._show(key, shown, f"{field.description} {unit and f'[{unit}]'}")
        self._diagnostics = self.advertise("/diagnostics", 10)

    def _show(self, key: str, value: Any, description: str) -> None:
        if self.has_parameter(key):
            self.undeclare_parameter(key)
        descriptor = ParameterDescriptor(description=description.strip(), read_only=True)
        self.declare_parameter(key, value, descriptor, ignore_override=True)

    def advertise(self, topic: str, qos: Any) -> Any:
        return self.create_publisher(ros_type(TOPICS[topic].type), topic, qos)

    def listen(self, topic: str, callback: Callable[[Any], None], qos: Any) -> None:
        def receive(message: Any) -> None:
            callback(message)
            for more, _ in waiting(subscription, _BATCH):
                callback(more)

        subscription = self.create_subscription(ros_type(TOPICS[topic].type), topic, receive, qos)

    def every(self, seconds: float, callback: Callable[[], None]) -> None:
        """A timer on the wall clock, which runs even when simulated time does not."""
        self.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def warn_once(self, text: str) -> None:
        """A text that differs from an earlier one only in its figures is the same."""
        if (key := re.sub(r"\b[\d.]+", "", text)) not in self._warned and len(self._warned) < 100:
            self._warned.add(key)
            self.get_logger().warning(text)

    def report(self, fault: str | None, **values: object) -> None:
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if fault else DiagnosticStatus.OK,
            name=self.get_fully_qualified_name(),
            message=fault or "ok",
            values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)

    def work(self) -> float:
        """Called between callbacks. Returns how long the node may sleep, in seconds."""
        return 0.2

    def close(self) -> None:
        """Called once, while the node can still publish."""


def spin(make_node: Callable[[], ConfiguredNode]) -> None:
    """Run a node until it finishes or is told to stop. A second Ctrl-C cannot cut its last save short."""
    stops: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: stops.append(received))
    parent = os.environ.get(PARENT_VARIABLE)
    threadpool_limits(1)  # The robot's computer is shared, and our matrices are small.
    if os.environ.get("ROS_DISTRO", "jazzy") <= "jazzy":  # Later ones have Fast DDS 3, with other names.
        os.environ.setdefault("FASTRTPS_DEFAULT_PROFILES_FILE", str(Path(__file__).with_name("fastdds.xml")))
    if SINCE_IRON and os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST":
        os.environ.pop("ROS_LOCALHOST_ONLY", None)  # It says the same, and each node would warn that it is deprecated.
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:  # Such as a parameter file that is missing.
        sys.exit(f"error: {error}")
    try:
        node, executor = make_node(), SingleThreadedExecutor()
        executor.add_node(node)
        gc.freeze()  # Or a full collection, through all that the libraries have made, would stall a percept.
        try:
            while not (stops or node.finished or (parent and parent != str(os.getppid()))):
                executor.spin_once(node.work())
        finally:
            node.close()
            signal.alarm(_TO_LEAVE)  # All is saved. DDS can deadlock as it leaves the graph, and this ends us then.
            node.destroy_node()
    except (UserError, OSError) as error:
        sys.exit(f"error: {error}")
    finally:
        rclpy.try_shutdown()
