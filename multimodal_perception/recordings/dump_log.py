"""One port's data.log and info.log, as every version of yarpdatadumper writes them."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from multimodal_perception.signals.samples import nanoseconds

_LAST_TIME = 2**33
_SECOND_TIME = re.compile(r"\S+ \S+ (\d+\.\d{6}) +\S")
_YEARS = 1e8  # Seconds. No joint or sensor gives so large a value.
_SAMPLE = 100


class Line(NamedTuple):
    stamp: int
    arrival: int
    payload: str


class DumpLog:
    """A line has a counter, one or two times (the sender's and the dumper's), and what was sent."""

    def __init__(self, path: Path, note_damage: Callable[[str], None]) -> None:
        self.path, self.note_damage = path, note_damage
        info = path.with_name("info.log")
        header = info.read_text(errors="replace") if info.is_file() else ""
        named, stated = re.search(r"\] (/\S+) \[connected\]", header), re.search(r"Stamp: ([\w+]+);", header)
        self.port = named[1] if named else None
        self._stamps = stated[1] if stated else self._guess_stamps()

    def lines(self) -> Iterator[Line | None]:
        """None stands for a damaged one."""
        for text in self._texts():
            try:
                yield self._split(text)
            except ValueError:
                yield None

    def _texts(self) -> Iterator[str]:
        with self.path.open(encoding="utf-8-sig", errors="replace") as texts:
            for text in texts:
                if not text.endswith("\n"):
                    self.note_damage(f"{self.path} ends in the middle of a line, which is left out")
                elif text.strip():
                    yield text

    def _guess_stamps(self) -> str:
        """Before YARP 3.3, and after a kill, no header says. A time advances, and always has six decimals."""
        found = [_SECOND_TIME.match(text) for text in islice(self._texts(), _SAMPLE) if not text.startswith("-1 0.0")]
        times = [float(match[1]) for match in found if match]
        advance = len(times) == len(found) > 1 and times == sorted(times) and times[-1] > times[0]
        return "tx+rx" if advance or 2 * sum(time > _YEARS for time in times) > len(found) else "tx"

    def _split(self, text: str) -> Line:
        # When the sender gives no stamp, --txTime writes 0 for it and adds the dumper's time.
        count = 2 if self._stamps == "tx+rx" or text.startswith("-1 0.000000 ") else 1
        _, *words, payload = text.split(maxsplit=count + 1)
        times = [float(word) for word in words]
        if len(times) != count or not all(abs(time) < _LAST_TIME for time in times):
            raise ValueError
        stamp, arrival = nanoseconds(times[0]), nanoseconds(times[-1])
        return Line(stamp if stamp > 0 else arrival, arrival, payload.strip())
