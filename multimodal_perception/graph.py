"""The node graph, described once for the launch files and for `multimodal-perception run`."""

from dataclasses import dataclass, field
from typing import Any

from multimodal_perception.settings import Config

# A node that is given its parent's process id here ends when that process has gone.
PARENT_VARIABLE = "MULTIMODAL_PERCEPTION_PARENT"


@dataclass(frozen=True)
class NodeSpec:
    executable: str
    name: str
    parameters: dict[str, Any] = field(default_factory=dict)

    @property
    def part(self) -> str:
        """Where it runs when the graph is divided between two machines."""
        return "binding" if self.executable in ("binding", "monitor") else "senses"

    @property
    def saves(self) -> bool:
        """Whether it has a model or a recording to save as it ends."""
        return self.executable in ("binding", "teacher")


BRIDGE, MONITOR = NodeSpec("bridge", "bridge"), NodeSpec("monitor", "monitor", {"use_sim_time": False})
NODE_NAMES = ("binding", "bridge", "monitor", "player", "teacher", "probe")  # And each `<sense>_sense`.


def perception_nodes(config: Config) -> list[NodeSpec]:
    senses = [NodeSpec("sense", f"{name}_sense", {"sense": name}) for name in config.senses]
    return [*senses, NodeSpec("binding", "binding")]


def confinement(domain: int) -> dict[str, str]:
    """The environment that keeps a simulated or replayed robot off the lab's network and away from a real one."""
    return {
        "ROS_DOMAIN_ID": str(domain),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_LOCALHOST_ONLY": "1",  # The only one that Humble reads.
        "ROS_STATIC_PEERS": "",
        "ROS_DISCOVERY_SERVER": "",
    }
