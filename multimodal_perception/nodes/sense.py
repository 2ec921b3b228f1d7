"""A sense node: one input topic to features."""

import time
from typing import Any, ClassVar

from multimodal_perception.errors import UserError
from multimodal_perception.nodes.base import ConfiguredNode, spin
from multimodal_perception.nodes.features import from_track
from multimodal_perception.nodes.inputs import inputs_of
from multimodal_perception.nodes.interface import PROGRESS
from multimodal_perception.nodes.messages import build
from multimodal_perception.senses import Stream, Track, build_senses

_GRACE = 2  # Reports. A fault that passes sooner, such as a black first frame, is not logged.


class SenseNode(ConfiguredNode):
    OWN_PARAMETERS: ClassVar = {"sense": ("", "Which of the configured senses this node serves.")}

    def __init__(self) -> None:
        super().__init__("sense")
        name = self.own["sense"]
        if name not in self.config.senses:
            raise UserError(f"the parameter `sense` must be one of {', '.join(self.config.senses)}, not {name!r}")
        settings = self.config.senses[name]
        self._stream = Stream(name, build_senses(self.config)[name], self.config.episodes)
        self._features = self.advertise("features", 500)
        self._progress = self.advertise("progress", 10)
        self._received = self._skipped = self._dropped = self._now = self._faulty = 0
        self._told = 0, 0  # The messages and tracks when progress was last told.
        self._heard = time.monotonic()

        self._inputs = inputs_of(self, settings, self._receive)
        self.every(0.25, self._tick)
        self.every(1.0, self._report)

    def _receive(self, message: Any) -> None:
        self._received += 1
        self._heard = time.monotonic()
        self._send(self._stream.receive(message, self.get_clock().now().nanoseconds))
        due = self._received - self._told[0] > self._inputs[0].depth / 4 or self._stream.tracks - self._told[1] >= 4
        if due and self._progress.get_subscription_count() > 1:  # Besides the binding node, a source waits on us.
            self._tell_progress()

    def _send(self, tracks: list[Track]) -> None:
        for track in tracks:
            self._features.publish(from_track(track, self._stream.sense.width))
            self._now = track.now

    def _tick(self) -> None:
        if (silence := time.monotonic() - self._heard) > 0.15:
            self._send(self._stream.flush())
        if silence > 1 or not self._received:
            for each in self._inputs:
                each.connect()
        self._tell_progress()

    def _tell_progress(self) -> None:
        if self._progress.get_subscription_count() and self._features.get_subscription_count():
            stream = self._stream
            self._told = self._received, stream.tracks
            counts = {"received": self._received, "sent": stream.tracks, "now": self._now}
            self._progress.publish(build(PROGRESS, sense=stream.name, **counts))

    def _report(self) -> None:
        for each in self._inputs:
            each.connect()
        stream, silence = self._stream, time.monotonic() - self._heard
        found = vars(stream.finding(self._inputs[0].topic, self._inputs[0].type))
        lasting = found.pop("faults")
        fault = stream.complaint() if stream.skipped > self._skipped or stream.unusable else None
        if (dropped := self._inputs[0].dropped) > self._dropped:
            fault = self._inputs[0].loss()
            self.warn_once(fault)
        faults = [*stream.reading_faults(), *lasting]
        self._faulty = self._faulty + 1 if faults else 0
        for text in faults if self._faulty > _GRACE or stream.skipped else ():
            self.warn_once(text)
        self._skipped, self._dropped = stream.skipped, dropped
        if silence > self.config.episodes.patience:
            fault = self._inputs[0].silence()
            if silence > 10:
                self.warn_once(fault)
        message = " | ".join(filter(None, [fault, *lasting]))
        self.report(message, **found, received=self._received, skipped=stream.skipped, dropped=dropped)


def main() -> None:
    spin(SenseNode)


if __name__ == "__main__":
    main()
