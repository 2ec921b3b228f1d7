"""What one sense has reported that no episode has used yet."""

from collections import deque

import numpy as np

from multimodal_perception.senses import Excerpt, Span, Track
from multimodal_perception.signals.samples import SECOND

CONTEXT = SECOND // 2  # An excerpt's rows begin this long before its episode.


class Lane:
    def __init__(self, heard_at: int) -> None:
        self.heard_at = heard_at  # The leading sense's time when this one last reported.
        self.now: int | None = None
        self.decided = 0
        self.spans: list[Span] = []
        self.ongoing: Span | None = None
        self._tracks: deque[Track] = deque()
        self._presumed: Span | None = None

    def add(self, track: Track, closed_until: int) -> int:
        """Take in a track, and return how many of its spans came after their episode had closed."""
        self.now, self.decided, self.ongoing = track.now, track.decided, track.ongoing
        if len(track.stamps):
            self._tracks.append(track)
        spans = [span for span in track.spans if span != self._presumed]
        timely = [(max(start, closed_until), end) for start, end in spans if end > closed_until]
        self.spans += timely
        return len(spans) - len(timely)

    def presume_finished(self, closed_until: int) -> None:
        """The sense has fallen silent, so its open span is all there will be."""
        if self.ongoing and self.ongoing[1] > closed_until:
            self.spans.append((max(self.ongoing[0], closed_until), self.ongoing[1]))
            self._presumed = self.ongoing
        self.ongoing = None

    def excerpt(self, start: int, end: int, all_active: bool) -> Excerpt | None:
        tracks = [track for track in self._tracks if track.stamps[-1] >= start - CONTEXT and track.stamps[0] <= end]
        if not tracks:
            return None
        spans = [(start, end)] if all_active else self.spans + ([self.ongoing] if self.ongoing else [])
        inside = [(max(first, start), min(last, end)) for first, last in spans if first <= end and last >= start]
        stamps = np.concatenate([track.stamps for track in tracks])
        return Excerpt(start, end, stamps, np.concatenate([track.rows for track in tracks]), sorted(inside))

    def activity(self, start: int, end: int) -> int:
        """For how long it was active between two times."""
        return sum(max(min(last, end) - max(first, start), 0) for first, last in self.spans)

    def drop_spans(self, until: int) -> None:
        self.spans = [(max(start, until), end) for start, end in self.spans if end > until]

    def drop_rows(self, until: int) -> None:
        while self._tracks and self._tracks[0].stamps[-1] < until - CONTEXT:
            self._tracks.popleft()
