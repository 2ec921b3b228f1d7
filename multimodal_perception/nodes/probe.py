"""Listens to every sense's input for a while, and prints what it found as lines of JSON. It sends no features."""

import json
import time
from functools import partial
from typing import Any, ClassVar

from multimodal_perception.nodes.base import ConfiguredNode, spin
from multimodal_perception.nodes.inputs import inputs_of
from multimodal_perception.nodes.messages import ros_type
from multimodal_perception.senses import Stream, build_senses


class ProbeNode(ConfiguredNode):
    OWN_PARAMETERS: ClassVar = {"seconds": (8.0, "How long to listen.")}

    def __init__(self) -> None:
        super().__init__("probe")
        senses = build_senses(self.config)
        self._streams = {name: Stream(name, sense, self.config.episodes) for name, sense in senses.items()}
        self._inputs = {
            name: inputs_of(self, sense.settings, partial(self._receive, name)) for name, sense in senses.items()
        }
        self._heard: dict[str, float] = {}
        self._bridge_faults: list[str] = []
        self.create_subscription(ros_type("diagnostic_msgs/msg/DiagnosticArray"), "/diagnostics", self._note, 10)
        self._end = time.monotonic() + self.own["seconds"]
        self.every(0.2, self._tick)

    def close(self) -> None:
        for name, stream in self._streams.items():
            first, *_ = self._inputs[name]
            silent = time.monotonic() - self._heard.get(name, -1e9) > self.config.episodes.patience
            ports = self.config.senses[name].port.split()
            blamed = [
                fault for fault in self._bridge_faults if "name server" in fault or any(p in fault for p in ports)
            ]
            lack = "; ".join(blamed) or (first.silence() if silent else None)
            print(json.dumps(vars(stream.verdict(first.topic, first.type, lack))), flush=True)

    def _receive(self, name: str, message: Any) -> None:
        self._heard[name] = time.monotonic()
        self._streams[name].receive(message, self.get_clock().now().nanoseconds)

    def _note(self, report: Any) -> None:
        for status in report.status:
            if status.name == f"{self.get_namespace().rstrip('/')}/bridge":
                self._bridge_faults = status.message.split(" | ")

    def _tick(self) -> None:
        for inputs in self._inputs.values():
            for each in inputs:
                each.connect()
        self.finished = time.monotonic() > self._end


def main() -> None:
    spin(ProbeNode)


if __name__ == "__main__":
    main()
