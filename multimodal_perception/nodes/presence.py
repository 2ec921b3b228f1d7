"""Tells a sense that has died from one whose features are held up in the network.

On a lossy link, DDS may take many seconds to repair one sense's reliable stream. The sense's progress messages are
taken at best effort, so they are never held up, and they say how far its features have got.
"""

import time
from collections.abc import Iterable

from multimodal_perception.episodes.cutter import MAX_LAG
from multimodal_perception.signals.samples import SECOND


class Presence:
    def __init__(self, senses: Iterable[str], patience: float) -> None:
        self._patience = patience
        self._reached = dict.fromkeys(senses, 0)
        self._heard = dict.fromkeys(self._reached, time.monotonic())
        self._promised = dict.fromkeys(self._reached, -float("inf"))

    def received(self, sense: str, now: int) -> None:
        self._reached[sense], self._heard[sense] = now, time.monotonic()

    def told(self, sense: str, now: int) -> None:
        """A sense node has sent its features up to `now`."""
        if now and now != self._reached.get(sense, now) and time.monotonic() - self._heard[sense] < MAX_LAG / SECOND:
            self._promised[sense] = time.monotonic()

    def resume(self) -> None:
        """After a silence of all the senses, each has its patience again."""
        self._heard = dict.fromkeys(self._heard, time.monotonic())

    def alive(self) -> list[str]:
        since = time.monotonic() - self._patience
        return [name for name, heard in self._heard.items() if max(heard, self._promised[name]) > since]
