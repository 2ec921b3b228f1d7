"""Cuts episodes from the senses' tracks.

An episode closes only when every live sense has reported past its end. So the result does not depend on the order in
which the senses' tracks arrive, and the live nodes agree with a replay.
"""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

from multimodal_perception.episodes.clocks import Clocks
from multimodal_perception.episodes.guard import Guard
from multimodal_perception.episodes.lane import Lane
from multimodal_perception.errors import UserError
from multimodal_perception.senses import Sense, Span, Track
from multimodal_perception.settings import EpisodeSettings
from multimodal_perception.signals.samples import SECOND, Array, nanoseconds

MAX_LAG = 30 * SECOND
_FOREVER = 2**63
_ASIDE = 2 * SECOND  # The quiet before and after an episode that the leading sense has no part in.


@dataclass(frozen=True, slots=True)
class Episode:
    """One happening: the features of each sense that took part."""

    start: int
    end: int
    features: dict[str, Array]


class Cutter:
    def __init__(self, senses: Mapping[str, Sense], settings: EpisodeSettings) -> None:
        self._senses, self._trigger, self._lead = senses, settings.trigger, settings.lead
        self._gap, self._period = nanoseconds(settings.gap), nanoseconds(settings.period)
        self._longest, self._patience = nanoseconds(settings.longest), nanoseconds(settings.patience)
        self.late = dict.fromkeys(senses, 0)
        self.clocks = Clocks(list(senses))
        self._guard = Guard(senses, settings)
        self._restart()

    def _restart(self) -> None:
        self._lanes: dict[str, Lane] = {}
        self._now = self._began = 0
        self._closed_until = -_FOREVER
        self._marked: deque[Span] = deque()
        self._mark: int | None = None
        self._left_behind: dict[str, int] = {}

    def add(self, track: Track) -> list[Episode]:
        return [episode for aligned in self.clocks.align(track) for episode in self._add(aligned)]

    def expect(self, sense: str) -> None:
        """Wait on for a sense that is known to be alive."""
        if lane := self._lanes.get(sense):
            lane.heard_at = self._now

    def _add(self, track: Track) -> list[Episode]:
        episodes = []
        lane = self._lanes.get(track.sense)
        if not track.now:
            self.expect(track.sense)
            return []
        if lane and lane.now is not None and track.now < lane.now:
            # Time has jumped back. The other senses may still send a little from before the jump.
            episodes = self._cut([])
            others = {name: other.now for name, other in self._lanes.items() if other is not lane and other.now}
            self._restart()
            self._left_behind = others
        elif track.now >= self._left_behind.get(track.sense, _FOREVER) and self._now - self._began < self._patience:
            return []
        self._left_behind.pop(track.sense, None)
        if not self._lanes:
            self._now = self._began = track.now
            self._lanes = {name: Lane(track.now) for name in self._senses}
        self._now = max(self._now, track.now)
        self._guard.note_track(track)
        self._lanes[track.sense].heard_at = self._now
        late = self._lanes[track.sense].add(track, self._closed_until)
        if self._trigger == "activity" and self._lead in ("", track.sense):  # No other spans are waited for.
            self.late[track.sense] += late
        return episodes + self._cut([lane for lane in self._lanes.values() if self._is_live(lane)])

    def flush(self) -> list[Episode]:
        """The streams have stopped: close what there is."""
        return [episode for held in self.clocks.flush() for episode in self._add(held)] + self._cut([])

    def view(self) -> Episode | None:
        """What the cameras see now, whether or not an episode is going on."""
        features, now = {}, 0
        for name, lane in self._lanes.items():
            sense, seen = self._senses[name], lane.now or 0
            excerpt = sense.settings.kind == "vision" and self._is_live(lane) and lane.excerpt(seen, seen, False)
            if excerpt and (summary := sense.summarise(excerpt)) is not None:
                features[name], now = summary, max(now, int(excerpt.stamps[-1]))
        return Episode(now, now, features) if features else None

    def start(self) -> None:
        """Begin an episode by hand. Until `stop`, nothing else cuts one."""
        if not self._lanes:
            raise UserError("no sense has sent anything yet")
        if self._mark is not None:
            raise UserError("an episode has already been started")
        self._mark = self._now

    def stop(self) -> None:
        if self._mark is None:
            raise UserError("no episode has been started")
        self._marked.append((self._mark, self._now))
        self._mark = None

    def faults(self, whole: bool = False) -> dict[str, str]:
        """By sense: what spoils the recent episodes or, with `whole`, has spoiled any since the start."""
        late = {
            name: f"activity of {name} ({count}x) came after its episode had closed; do the senses share one clock?"
            for name, count in self.late.items()
            if count
        }
        return late | self._guard.faults(whole)

    def complaint(self) -> str | None:
        """The present faults, in one line."""
        return " | ".join(f"{name}: {fault}" for name, fault in self.faults().items()) or None

    def absent(self) -> list[str]:
        """The senses that are not being waited for."""
        return [name for name in self._senses if name not in self._lanes or not self._is_live(self._lanes[name])]

    def _is_live(self, lane: Lane) -> bool:
        return self._now - lane.heard_at <= self._patience and (lane.now is None or self._now - lane.now <= MAX_LAG)

    def _cut(self, live: list[Lane]) -> list[Episode]:
        for lane in self._lanes.values():
            if lane not in live:
                lane.presume_finished(self._closed_until)
        reached = min((lane.now or -_FOREVER for lane in live), default=self._now)
        leader = self._lanes.get(self._lead)
        decided = min((lane.decided if leader in (None, lane) else lane.now or 0 for lane in live), default=_FOREVER)
        while self._mark is not None and self._now - self._mark > self._longest:
            self._marked.append((self._mark, self._mark + self._longest))
            self._mark += self._longest
        episodes = []
        marked = list(self._marked)
        while window := self._next_window(reached, decided):
            episodes.append(self._episode(*window, by_hand=window in marked))
            self._closed_until = max(self._closed_until, window[1])
            for lane in self._lanes.values():
                lane.drop_spans(self._closed_until)
        self._forget(min(reached, decided))
        return [episode for episode in episodes if episode.features]

    def _next_window(self, reached: int, decided: int) -> Span | None:
        """The next episode that can close. Rows are known up to `reached`, and spans up to `decided`."""
        marked_from = self._marked[0][0] if self._marked else _FOREVER if self._mark is None else self._mark
        if self._trigger == "activity":
            window = self._aside(min(decided, marked_from)) or self._by_activity(decided, marked_from)
        else:
            window = self._by_frames(reached, marked_from) if self._trigger == "frames" else None
        if window is None and self._marked and self._marked[0][1] <= reached:
            return self._marked.popleft()
        return window

    def _aside(self, limit: int) -> Span | None:
        """The first span of a sense that follows, if the leading one is quiet before and after it."""
        followers = [lane for name, lane in self._lanes.items() if self._lead not in ("", name)]
        if not followers:
            return None
        quiet = self._closed_until + _ASIDE, min([limit, *(start for start, _ in self._lanes[self._lead].spans)])
        for lane in followers:  # One that came too soon is kept only while it may belong to the leader's next episode.
            lane.spans = [span for span in lane.spans if span[0] >= quiet[0] or span[1] >= quiet[1]]
        first = min((span for lane in followers for span in lane.spans if span[0] >= quiet[0]), default=None)
        return first if first and first[1] + _ASIDE < quiet[1] else None

    def _by_activity(self, decided: int, limit: int) -> Span | None:
        spans = sorted(span for name, lane in self._lanes.items() if self._lead in ("", name) for span in lane.spans)
        if not spans:
            return None
        start, end = spans[0]
        for first, last in spans:
            if first <= end + self._gap:
                end = max(end, last)
        if end - start > self._longest:
            end = start + self._longest
        # Activity that runs into an episode started by hand belongs to that one.
        return (start, end) if end < limit and end + self._gap < decided else None

    def _by_frames(self, reached: int, limit: int) -> Span | None:
        # Frames lie on multiples of the period, and skip any long silence of all the streams.
        earliest = max(self._closed_until, self._began, reached - MAX_LAG)
        start = -(-earliest // self._period) * self._period
        return (start, start + self._period) if start + self._period <= min(reached, limit) else None

    def _episode(self, start: int, end: int, by_hand: bool) -> Episode:
        features = {}
        for name, lane in self._lanes.items():
            excerpt = lane.excerpt(start, end, all_active=self._trigger == "frames")
            if excerpt and (summary := self._senses[name].summarise(excerpt)) is not None:
                features[name] = summary
        if features:
            overlong = self._trigger == "activity" and end - start >= self._longest and not by_hand
            busiest = self._lead or max(self._lanes, key=lambda name: self._lanes[name].activity(start, end))
            self._guard.note_episode(start, features, busiest if overlong else None)
        return Episode(start, end, features)

    def _forget(self, known: int) -> None:
        """Drop what no later episode can need."""
        needed = [max(known, self._now - MAX_LAG - self._longest), *(start for start, _ in self._marked)]
        if self._mark is not None:
            needed.append(self._mark)
        if self._trigger == "activity":
            needed += [start for lane in self._lanes.values() for start, _ in lane.spans]
        elif self._trigger == "frames":
            needed.append(self._closed_until)
        for lane in self._lanes.values():
            lane.drop_rows(min(needed))
            if self._trigger != "activity":
                lane.drop_spans(min(needed))
