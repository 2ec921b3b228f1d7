"""Puts senses whose stamps come from different clocks on one time line.

A sense's skew is its stamp minus its time of arrival. Senses that share a clock have the same skew at the same moment,
however fast a bag is played. One whose skew differs from the others' by more than any delay explains is shifted.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from multimodal_perception.senses import Track
from multimodal_perception.signals.samples import SECOND

TOLERANCE = 5 * SECOND
_STEADY = SECOND  # For how long a new difference must last. A looped bag's does not.
_JITTER = SECOND // 4
_MAX_HELD = 200


@dataclass
class _Clock:
    shift: int = 0
    skew: int = 0  # Of the last track that was let through, after its shift.
    arrival: int = 0
    now: int = 0
    held: list[Track] = field(default_factory=list)
    suspected: tuple[int, int] = (0, 0)  # The shift that the held tracks suggest, and since when.


class Clocks:
    def __init__(self, senses: list[str]) -> None:
        self._clocks = {name: _Clock() for name in senses}
        self._first: list[Track] | None = []

    @property
    def shifts(self) -> dict[str, float]:
        """The seconds that are being taken off each foreign sense's stamps."""
        return {name: clock.shift / SECOND for name, clock in self._clocks.items() if clock.shift}

    def align(self, track: Track) -> list[Track]:
        if not track.arrival:
            return [self._shifted(track)]
        if self._first is None:
            return self._follow(track)
        self._first.append(track)
        everyone = {each.sense for each in self._first} == self._clocks.keys()
        waited = abs(track.arrival - self._first[0].arrival) > _STEADY or len(self._first) > _MAX_HELD
        return self.flush() if everyone or waited else []

    def flush(self) -> list[Track]:
        """Let through all that is held. At the start, the clock nearest to the time of arrival sets the time line."""
        if self._first:
            first, self._first = self._first, None
            skews = {track.sense: track.now - track.arrival for track in first}
            for name, skew in skews.items():
                self._clocks[name].shift = _beyond_tolerance(skew - min(skews.values(), key=abs))
            return [self._shifted(track) for track in first]
        return [track for clock in self._clocks.values() for track in self._release(clock)]

    def _follow(self, track: Track) -> list[Track]:
        clock = self._clocks[track.sense]
        clock.held.append(track)
        witnesses = [
            other for other in self._clocks.values() if not other.held and abs(other.arrival - track.arrival) < _STEADY
        ]
        if witnesses:
            wanted = track.now - track.arrival - min(witnesses, key=lambda other: abs(other.shift)).skew
            if abs(wanted - clock.shift) > TOLERANCE:
                if len(clock.held) == 1 or abs(wanted - clock.suspected[0]) > _STEADY:
                    clock.suspected = wanted, track.arrival
                if abs(track.arrival - clock.suspected[1]) < _STEADY and len(clock.held) < _MAX_HELD and clock.arrival:
                    return []
                clock.shift, clock.now = _beyond_tolerance(wanted), 0
            elif clock.shift and abs(wanted - clock.shift) > _JITTER:
                clock.shift = wanted  # A simulator's clock drifts against the wall's.
        return self._release(clock)

    def _release(self, clock: _Clock) -> list[Track]:
        held, clock.held = clock.held, []
        return [self._shifted(track) for track in held]

    def _shifted(self, track: Track) -> Track:
        clock = self._clocks[track.sense]
        if track.arrival:
            clock.skew, clock.arrival = track.now - clock.shift - track.arrival, track.arrival
        if not (clock.shift and track.now):
            return track
        # Following a drift must not look like a jump back.
        floor = clock.now if track.now - clock.shift > clock.now - TOLERANCE else 0
        clock.now = max(track.now - clock.shift, floor)
        return replace(
            track,
            stamps=np.maximum(track.stamps - clock.shift, floor),
            spans=[(start - clock.shift, max(end - clock.shift, floor)) for start, end in track.spans],
            ongoing=track.ongoing and (track.ongoing[0] - clock.shift, track.ongoing[1] - clock.shift),
            now=clock.now,
            decided=track.decided - clock.shift,
        )


def _beyond_tolerance(shift: int) -> int:
    return shift if abs(shift) > TOLERANCE else 0
