"""One sense's messages to tracks. A sense node and a replay both feed this object."""

from typing import Any

import numpy as np

from multimodal_perception.errors import BadMessage, TooEarly
from multimodal_perception.senses.contract import Sense, Track
from multimodal_perception.senses.health import Finding, Health
from multimodal_perception.senses.stamps import Stamps
from multimodal_perception.settings import EpisodeSettings
from multimodal_perception.signals.samples import SECOND, Sample, nanoseconds

BATCH, RECORDED_BATCH = SECOND // 10, SECOND // 4  # The length of a track: live, and where nobody waits for it.
JUMP = SECOND  # A stamp further back than this is a looped bag or a reset simulator, not a straggler.
_MAX_CAUSES = 8
_WAIT, _MAX_WAITING = 12 * SECOND, 5000  # audio_capture repeats its AudioInfo every 5 s.


class Stream:
    def __init__(self, name: str, sense: Sense, episodes: EpisodeSettings, batch: int = BATCH) -> None:
        self.name, self.sense, self._batch = name, sense, batch
        self.used = self.skipped = self.tracks = 0
        self.causes: dict[str, int] = {}
        self._tracker = sense.tracker(nanoseconds(episodes.longest))
        self._health, self._stamps = Health(sense.settings), Stamps()
        self._lacks: dict[str, None] | None = {}  # Of other parts' samples, until one of its own has come.
        self._stamp = self._reported = self._arrival = 0
        self._waiting: list[tuple[Any, int]] = []
        self._patient = True

    def receive(self, message: Any, arrival: int) -> list[Track]:
        tracks = []
        for sample, arrived in self.decode(message, arrival):
            tracks += self.add(sample, arrived)
        if self._waiting and abs(arrival - self._arrival) >= BATCH:
            # An empty track with no time tells the cutter to wait for this sense.
            self._arrival, self.tracks = arrival, self.tracks + 1
            tracks.append(Track(self.name, np.empty(0, np.int64), np.empty(0, np.float32), [], None, 0, 0))
        return tracks

    def decode(self, message: Any, arrival: int) -> list[tuple[Sample, int]]:
        """Samples with their times of arrival. A recording may give a sample, or an error, in a message's place."""
        try:
            if isinstance(message, BadMessage):
                raise message
            sample = message if isinstance(message, Sample) else self.sense.decode(message, arrival)
        except BadMessage as error:
            if isinstance(error, TooEarly) and self._patient:
                self._waiting.append((message, arrival))
                if arrival - self._waiting[0][1] > _WAIT or len(self._waiting) > _MAX_WAITING:
                    self.stop_waiting()
            else:
                self._skip(error)
            return []
        if sample is None:
            return self.stop_waiting()
        if lack := self.sense.lack(sample):
            if self._lacks is not None and len(self._lacks) < _MAX_CAUSES:
                self._lacks[lack] = None
            return []
        self._lacks = None
        return self._stamps.add(self.sense.converted(sample), arrival)

    def stop_waiting(self) -> list[tuple[Sample, int]]:
        """Decode, or else skip, the messages that came before their description, and give up all that is held."""
        waiting, self._waiting, self._patient = self._waiting, [], False
        decoded = [each for message, arrival in waiting for each in self.decode(message, arrival)]
        return decoded + self._stamps.release()

    def add(self, sample: Sample, arrival: int = 0) -> list[Track]:
        tracks = []
        self._health.note(sample, arrival)
        if sample.stamp < self._stamp - JUMP:
            tracks = self._take()
            self._tracker = self.sense.tracker(self._tracker.longest)
            self._stamp = self._reported = 0
        try:
            self._tracker.add(sample)
        except BadMessage as error:
            self._skip(error)
            return tracks
        self.used += 1
        self._stamp, self._arrival = sample.stamp, arrival
        if self._tracker.now - self._reported >= self._batch:
            tracks += self._take()
        return tracks

    def flush(self) -> list[Track]:
        """Whatever has not been reported yet."""
        return [track for each in self._stamps.release() for track in self.add(*each)] + self._take()

    def finish(self) -> list[Track]:
        """No more messages will come."""
        return [track for each in self.stop_waiting() for track in self.add(*each)] + self._take()

    def _take(self) -> list[Track]:
        if self._tracker.now == self._reported:
            return []
        self._reported = self._tracker.now
        self.tracks += 1
        return [self._tracker.take(self.name, self._arrival)]

    def _skip(self, error: BadMessage) -> None:
        self.skipped += 1
        cause = str(error)
        if cause in self.causes or len(self.causes) < _MAX_CAUSES:
            self.causes[cause] = self.causes.get(cause, 0) + 1

    @property
    def is_waiting(self) -> bool:
        return bool(self._waiting)

    @property
    def unusable(self) -> bool:
        """It has had messages that it could not use, and has made nothing of any."""
        return bool(self.skipped or self._lacks) and not self._tracker.now

    def complaint(self) -> str | None:
        """One line on the skipped messages, if there were any."""
        if not self.skipped:
            return "; ".join(self._lacks or ()) or None
        causes = "; ".join(f"{cause} ({count}x)" for cause, count in self.causes.items())
        return f"skipped {self.skipped} of {self.skipped + self.used} messages: {causes}"

    def reading_faults(self) -> list[str]:
        """What `decode` has met, without the counts."""
        skips = [f"skipping messages: {cause}" for cause in self.causes]
        return [*skips, *(self._lacks or ()), *filter(None, [self._stamps.fault, self.sense.guess])]

    def finding(self, topic: str, type_name: str) -> Finding:
        """What the stream holds, and the faults that last."""
        found = self._health.finding(self.name)
        found.topic, found.type = topic, type_name
        found.faults += filter(None, [self._stamps.fault, self.sense.guess])
        return found

    def verdict(self, topic: str, type_name: str, lack: str | None) -> Finding:
        """The finding once the stream has ended, with all that went wrong on the way."""
        self.finish()
        found = self.finding(topic, type_name)
        if found.gaps:
            gated = ", and that it sends silence too" * (self.sense.settings.kind == "audio")
            found.faults.append(
                f"{found.gaps} gaps, of up to {found.longest_gap:.1f} s; check the network and the driver{gated}"
            )
        found.faults += filter(None, [self.complaint(), lack])
        return found
