"""Prints each percept as a line of JSON."""

import json
from typing import Any

from multimodal_perception.nodes.base import KEPT_PERCEPTS, ConfiguredNode, spin
from multimodal_perception.signals.percept import Percept


class MonitorNode(ConfiguredNode):
    def __init__(self) -> None:
        super().__init__("monitor")
        self.listen("percept", self._print, KEPT_PERCEPTS)

    def _print(self, message: Any) -> None:
        print(json.dumps(vars(Percept.from_message(message))), flush=True)


def main() -> None:
    spin(MonitorNode)


if __name__ == "__main__":
    main()
