"""What every storage format gives."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Channel:
    """`definition` is the type's .msg or .idl text, or empty. `encoding` is that of its messages."""

    topic: str
    type: str
    definition: str
    encoding: str
    count: int = 0

    def __post_init__(self) -> None:
        self.type = full_type(self.type)


def full_type(name: str) -> str:
    """ROS 1 and the first ROS 2 leave out the `msg`."""
    return name.replace("/", "/msg/") if name.count("/") == 1 else name


class Storage(ABC):
    def __init__(self, file: Path, stack: ExitStack) -> None:
        """What is opened goes on the `stack`."""
        self.channels: dict[int, Channel] = {}
        self.damage = ""

    @abstractmethod
    def messages(self, channels: Collection[int]) -> Iterator[tuple[int, int, bytes | memoryview]]:
        """Each (time of arrival, channel, data), in order of time."""
