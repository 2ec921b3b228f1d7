"""One sense's messages to tracks. A sense node and a replay both feed this object."""

from typing import Any

from multimodal_perception.errors import BadMessage
from multimodal_perception.senses.contract import Sense, Track
from multimodal_perception.settings import EpisodeSettings
from multimodal_perception.signals.samples import SECOND, Sample, nanoseconds

BATCH = SECOND // 10
JUMP = SECOND  # A stamp further back than this is a looped bag or a reset simulator, not a straggler.
_MAX_CAUSES = 8


class Stream:
    def __init__(self, name: str, sense: Sense, episodes: EpisodeSettings) -> None:
        self.name, self.sense = name, sense
        self.used = self.skipped = self.tracks = 0
        self.causes: dict[str, int] = {}
        self._tracker = sense.tracker(nanoseconds(episodes.longest))
        self._stamp = self._reported = 0

    def receive(self, message: Any, arrival: int) -> list[Track]:
        sample = self.decode(message, arrival)
        return [] if sample is None else self.add(sample)

    def decode(self, message: Any, arrival: int) -> Sample | None:
        """A reader that could not deserialise a message passes the error in its place."""
        try:
            if isinstance(message, BadMessage):
                raise message
            return self.sense.decode(message, arrival)
        except BadMessage as error:
            self._skip(error)
            return None

    def add(self, sample: Sample) -> list[Track]:
        tracks = []
        if sample.stamp < self._stamp - JUMP:
            tracks = self.flush()
            self._tracker = self.sense.tracker(self._tracker.longest)
            self._stamp = self._reported = 0
        try:
            self._tracker.add(sample)
        except BadMessage as error:
            self._skip(error)
            return tracks
        self.used += 1
        self._stamp = sample.stamp
        if self._tracker.now - self._reported >= BATCH:
            tracks += self.flush()
        return tracks

    def flush(self) -> list[Track]:
        """Whatever has not been reported yet."""
        if self._tracker.now == self._reported:
            return []
        self._reported = self._tracker.now
        self.tracks += 1
        return [self._tracker.take(self.name)]

    def _skip(self, error: BadMessage) -> None:
        self.skipped += 1
        cause = str(error)
        if cause in self.causes or len(self.causes) < _MAX_CAUSES:
            self.causes[cause] = self.causes.get(cause, 0) + 1

    def complaint(self) -> str | None:
        """One line on the skipped messages, if there were any."""
        if not self.skipped:
            return None
        causes = "; ".join(f"{cause} ({count}x)" for cause, count in self.causes.items())
        return f"{self.name}: skipped {self.skipped} of {self.skipped + self.used} messages: {causes}"
