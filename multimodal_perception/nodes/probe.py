"""Listens to every sense's input for a while, cuts episodes, and prints what it found as JSON. It sends no features."""

import json
import time
from functools import partial
from typing import Any, ClassVar

from multimodal_perception.episodes import Segmenter
from multimodal_perception.nodes.base import ConfiguredNode, spin
from multimodal_perception.nodes.inputs import inputs_of
from multimodal_perception.nodes.messages import ros_type

_TOLERATED = 0.02  # The share of dropped messages.


class ProbeNode(ConfiguredNode):
    OWN_PARAMETERS: ClassVar = {"seconds": (8.0, "How long to listen.")}

    def __init__(self) -> None:
        super().__init__("probe")
        self._segmenter = Segmenter(self.config)
        self._inputs = {
            name: inputs_of(self, sense, partial(self._receive, name)) for name, sense in self.config.senses.items()
        }
        self._heard: dict[str, float] = {}
        self._bridge_faults: list[str] = []
        self.create_subscription(ros_type("diagnostic_msgs/msg/DiagnosticArray"), "/diagnostics", self._note, 10)
        self._end = time.monotonic() + self.own["seconds"]
        self.every(0.2, self._tick)

    def close(self) -> None:
        self._segmenter.finish()
        findings = self._segmenter.findings()
        for each in findings:
            first, *_ = self._inputs[each.sense]
            silent = time.monotonic() - self._heard.get(each.sense, -1e9) > self.config.episodes.patience
            ports = self.config.senses[each.sense].port.split()
            blamed = [
                fault for fault in self._bridge_faults if "name server" in fault or any(p in fault for p in ports)
            ]
            each.topic, each.type = first.topic, first.type
            each.faults += blamed or [first.silence()] * silent
            # Before Iron, messages are not numbered, and a loss shows only as a gap.
            if first.dropped > _TOLERATED * each.messages or (each.gaps and not first.reliable):
                each.faults.append(first.loss())
        topics = {topic: " ".join(kinds) for topic, kinds in self.get_topic_names_and_types()}
        print(json.dumps({"streams": [vars(each) for each in findings], "topics": topics}), flush=True)

    def _receive(self, name: str, message: Any) -> None:
        self._heard[name] = time.monotonic()
        self._segmenter.receive(name, message, self.get_clock().now().nanoseconds)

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
