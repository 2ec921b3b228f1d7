"""Notices a sense that has data and yet is lost to the episodes, or spoils them, whatever the reason."""

from collections import deque
from collections.abc import Collection, Iterable

from multimodal_perception.senses import Track
from multimodal_perception.settings import EpisodeSettings
from multimodal_perception.signals.samples import SECOND, nanoseconds

_RECENT = 20  # Episodes.
_FEWEST = 3  # Missing fewer episodes proves nothing.
_SELDOM = 0.1  # The share of the episodes, or of the time, that a sense may spoil.
_UNDECIDED = nanoseconds(0.2)  # A tracker that is further behind than this is active.
_REST = nanoseconds(0.3)
_SHORTEST = 5 * SECOND  # A stream that has never rested counts from this length, which a live `check` reaches.

_CROWDED = "it is active again before the episode can close; leave more quiet between happenings"
_APART = "it is active at other times than the other senses; check its clock and its delay"


class Guard:
    def __init__(self, senses: Iterable[str], settings: EpisodeSettings) -> None:
        self._lead, self._has_led = settings.lead, False
        self._watches = {name: _Watch(settings, must_rest=settings.lead in ("", name)) for name in senses}

    def note_track(self, track: Track) -> None:
        self._watches[track.sense].note_track(track)

    def note_episode(self, start: int, present: Collection[str], prolonging: str | None) -> None:
        """`prolonging` is the sense that was most active in an episode that ran to its limit."""
        self._has_led |= self._lead in present
        if self._has_led and self._lead not in present:
            return  # The leading sense works, and much may happen while it is quiet.
        for name, watch in self._watches.items():
            watch.overlong.add(name == prolonging)
            if name in present:
                watch.alone.add(len(present) == 1)
            if watch.now:
                watch.silent.add(watch.now < start)
            if watch.now >= start:
                watch.missing.add(name not in present)

    def faults(self, whole: bool) -> dict[str, str]:
        """By sense. They are those of the recent episodes, or else of the `whole` stream."""
        return {name: fault for name, watch in self._watches.items() if (fault := watch.fault(whole))}


class _Tally:
    """In how many episodes something has happened, of late and in all."""

    def __init__(self) -> None:
        self._recent: deque[bool] = deque(maxlen=_RECENT)
        self._count = self._total = 0
        self._lapsed = False  # For a while it happened nearly always.

    def add(self, happened: bool) -> None:
        self._recent.append(happened)
        self._count, self._total = self._count + happened, self._total + 1
        self._lapsed |= sum(self._recent) >= 0.75 * _RECENT

    def is_often(self, whole: bool, share: float, fewest: int = 1) -> bool:
        count, total = self._counts(whole)
        return count >= max(share * total, fewest) or (whole and self._lapsed)

    def text(self, whole: bool, opposite: bool = False) -> str:
        count, total = self._counts(whole)
        return f"{total - count if opposite else count} of {'' if whole else 'the last '}{total} episodes"

    def _counts(self, whole: bool) -> tuple[int, int]:
        return (self._count, self._total) if whole else (sum(self._recent), len(self._recent))


class _Watch:
    """One sense's record."""

    def __init__(self, settings: EpisodeSettings, must_rest: bool) -> None:
        self._settings, self._longest = settings, nanoseconds(settings.longest)
        self._must_rest = must_rest and settings.trigger == "activity"
        self.missing, self.silent, self.alone, self.overlong = _Tally(), _Tally(), _Tally(), _Tally()
        self.now = self._began = self._active = self._rested = 0  # When it was last active, and last rested.
        self._heard = self._restless = 0  # How long in all, and in activity that was too long for an episode.
        self._idle_cause = self._restless_cause = ""

    def note_track(self, track: Track) -> None:
        now = track.now
        if not (self.now and 0 <= now - self.now <= self._longest):
            self.now = self._began = self._active = self._rested = now
        if now - self._rested > self._longest:
            self._restless += now - (self.now if self.now - self._rested > self._longest else self._rested)
        self._heard, self.now = self._heard + now - self.now, now
        if now - track.decided > _UNDECIDED:
            self._active = now
            if now - self._rested > min(_SHORTEST, self._longest / 2):
                self._restless_cause = track.cause
        elif now - self._active >= _REST:
            self._rested, self._idle_cause = now, track.cause

    def fault(self, whole: bool) -> str | None:
        symptoms, never = [], self._rested == self._began
        restless = self.now - self._rested > (_SHORTEST if never else self._longest)
        if self._must_rest and (restless or (whole and self._restless > _SELDOM * self._heard)):
            symptoms.append("never rests" if never else "does not rest for long stretches")
        if self.overlong.is_often(whole, _SELDOM):
            symptoms.append(f"keeps {self.overlong.text(whole)} running to `longest`, {self._settings.longest:g} s")
        cause = self._restless_cause or _CROWDED
        if self.missing.is_often(whole, 0.5, _FEWEST):
            if not (symptoms or restless):
                cause = _APART if self.alone.is_often(whole, 0.5, _FEWEST) else f"in the others, {self._idle_cause}"
            symptoms.append(f"takes part in only {self.missing.text(whole, opposite=True)}")
        if symptoms:
            return f"it {', and '.join(symptoms)}: {cause}"
        if whole and self.silent.is_often(whole, _SELDOM):
            return f"it sent nothing during {self.silent.text(whole)}; check its driver"
        return None
