"""The bridge node."""

import threading
from typing import Any

import yarp

from multimodal_perception.errors import UserError
from multimodal_perception.nodes.base import ConfiguredNode, spin
from multimodal_perception.nodes.bridge.link import Link, open_port
from multimodal_perception.nodes.bridge.readers import READERS
from multimodal_perception.nodes.messages import ros_type
from multimodal_perception.signals.percept import PERCEPT, Percept


class BridgeNode(ConfiguredNode):
    def __init__(self) -> None:
        super().__init__("bridge")
        prefix = f"/multimodal_perception{self.get_namespace().rstrip('/')}"
        sources = [(name, port) for name, sense in self.config.senses.items() for port in sense.port.split()]
        if not sources:
            raise UserError("no sense has a YARP `port`, so the bridge has nothing to read")
        self._links = []
        for name, source in sources:
            sense = self.config.senses[name]
            if getattr(sense, "degrees", False) is True:
                raise UserError(f"the bridge publishes radians; remove senses.{name}.degrees")
            reader = READERS[sense.kind](source, sense)
            output = self.create_publisher(ros_type(sense.MESSAGE_TYPES[0]), sense.topic, 2 * reader.backlog)
            self._links.append(Link(f"{prefix}/{name}{source.rpartition(':')[0] or source}:i", reader, output.publish))
        self._percepts = _PerceptPort(f"{prefix}/percept:o")
        self.create_subscription(ros_type(PERCEPT), "percept", self._percepts.write, 100)
        self._told: list[str] = []
        self.every(1.0, self._report)

    def work(self) -> float:
        for link in self._links:
            link.watch()
        return 0.2

    def close(self) -> None:
        for link in self._links:
            link.stop()
        self._percepts.close()
        for link in self._links:
            link.join()

    def _report(self) -> None:
        faults = list(dict.fromkeys(link.fault for link in self._links if link.fault))
        for fault in (fault for fault in faults if fault not in [*self._told, "connecting"]):
            self.get_logger().warning(fault)
        if self._told and not faults:
            self.get_logger().info("every port is flowing")
        self._told = faults
        counts = {
            f"{link.reader.source} {count}": getattr(link, count)
            for link in self._links
            for count in ("received", "lost", "skipped")
        }
        self.report(" | ".join(faults), **counts)


class _PerceptPort:
    """Each percept is a bottle of (field value ...) lists. A thread keeps the port known to the name server."""

    def __init__(self, name: str) -> None:
        self._name, self._port, self._stopped = name, yarp.BufferedPortBottle(), threading.Event()
        self._opened = False
        self._thread = threading.Thread(target=self._keep_registered, daemon=True)
        self._thread.start()

    def write(self, message: Any) -> None:
        if not self._opened:
            return
        bottle = self._port.prepare()
        bottle.clear()
        for key, value in vars(Percept.from_message(message)).items():
            entry = bottle.addList()
            for item in [key, *(value if isinstance(value, list) else [value])]:
                {str: entry.addString, int: entry.addInt32, float: entry.addFloat64}[type(item)](item)
        self._port.write()  # Not strictly: a reader that hangs must not hang us.

    def close(self) -> None:
        self._stopped.set()
        self._thread.join(5)
        self._port.close()

    def _keep_registered(self) -> None:
        while not self._stopped.wait(0.5):
            if not yarp.Network.checkNetwork(1.0):
                continue
            if not self._opened:
                self._opened = open_port(self._port, self._name)
            elif not yarp.Network.queryName(self._name).isValid():
                yarp.Network.registerContact(self._port.where())


def main() -> None:
    yarp.Network.init(yarp.YARP_CLOCK_SYSTEM)  # With YARP_CLOCK set and no simulator, the default would hang.
    spin(BridgeNode)
