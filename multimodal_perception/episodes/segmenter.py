"""Every sense's stream and the cutter, in one process."""

from typing import Any

from multimodal_perception.episodes.clocks import TOLERANCE
from multimodal_perception.episodes.cutter import Cutter, Episode
from multimodal_perception.senses import Stream, build_senses
from multimodal_perception.senses.health import Finding
from multimodal_perception.senses.stream import BATCH
from multimodal_perception.settings import Config
from multimodal_perception.signals.samples import SECOND


class Segmenter:
    """Messages to episodes, and then to what was wrong with them. `replay` and `check` both run this."""

    def __init__(self, config: Config, batch: int = BATCH) -> None:
        senses, self.config, self._gap = build_senses(config), config, config.episodes.gap
        self.streams = {name: Stream(name, sense, config.episodes, batch) for name, sense in senses.items()}
        self.cutter = Cutter(senses, config.episodes)

    def receive(self, sense: str, message: Any, arrival: int) -> list[Episode]:
        tracks = self.streams[sense].receive(message, arrival)
        return [episode for track in tracks for episode in self.cutter.add(track)] if tracks else []

    def finish(self) -> list[Episode]:
        tracks = [track for stream in self.streams.values() for track in stream.finish()]
        return [episode for track in tracks for episode in self.cutter.add(track)] + self.cutter.flush()

    def findings(self) -> list[Finding]:
        """One for each sense, once it has finished. Their topics and types are the caller's to fill in."""
        findings = [stream.verdict("", "", None) for stream in self.streams.values()]
        offsets = [each.offset for each in findings if each.messages]
        faults = self.cutter.faults(whole=True)
        for each in findings:
            # Such a difference parts an episode, and is too small to tell from a delay.
            apart = each.offset - min(offsets, key=abs) if each.messages else 0
            if max(self._gap, 0.5) < abs(apart) <= TOLERANCE / SECOND:
                each.faults.append(
                    f"its stamps are {apart:+.1f} s off the other senses'; synchronise the clocks, or shorten the delay"
                )
            each.faults += filter(None, [faults.get(each.sense)])
        return findings
