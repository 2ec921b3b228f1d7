"""What every recording of streams gives."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any


class Recording(ABC):
    def __init__(self, path: Path) -> None:
        self.path = path
        self.types: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        self.joints: dict[str, tuple[str, ...]] = {}  # The joints on each topic, where that is known beforehand.
        self.damage: list[str] = []  # What could not be read, so far.

    @abstractmethod
    def read(self, topics: Collection[str]) -> Iterator[tuple[str, int, Any]]:
        """Each (topic, time of arrival, message or sample). One that cannot be read comes as a BadMessage."""

    def note_damage(self, text: str) -> None:
        if text not in self.damage:
            self.damage.append(text)
