"""What is in view now: `in_view`, `detections` and `locate`. None of it waits for an episode."""

from collections import deque
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any

from multimodal_perception.episodes import Episode
from multimodal_perception.errors import UserError
from multimodal_perception.nodes.base import ConfiguredNode
from multimodal_perception.nodes.learner import Learner
from multimodal_perception.nodes.messages import build
from multimodal_perception.senses import RoomSense
from multimodal_perception.signals.detections import to_detections
from multimodal_perception.signals.percept import located

_RECENT = 50  # Looks.


class Lookout:
    """It looks only when asked, and only while the learner has nothing else to do, so it never falls behind."""

    def __init__(self, node: ConfiguredNode, learner: Learner) -> None:
        self._learner, self._is_pending = learner, False
        self._latest: Callable[[], Episode | None] = lambda: None
        self._skips: deque[bool] = deque(maxlen=_RECENT)
        self._in_view = node.advertise("in_view", 100)
        self._detections = node.advertise("detections", 10) if find_spec("vision_msgs") else None

    def offer(self, view: Callable[[], Episode | None]) -> None:
        """Call it when a camera has a new look."""
        if any(each.get_subscription_count() for each in filter(None, [self._in_view, self._detections])):
            self._latest = view
            self._skips.append(self._is_pending)
            self._is_pending = True
            self.catch_up()

    def catch_up(self) -> None:
        """Take the newest look, if one has had to wait."""
        if self._is_pending and not self._learner.waiting:
            self._is_pending = False
            if view := self._latest():
                self._learner.submit(partial(self._publish, view))

    def complaint(self) -> str | None:
        if sum(self._skips) <= _RECENT / 2:
            return None
        return (
            f"this computer is too slow for every look, so `in_view` left out {sum(self._skips)} of the last {_RECENT}"
        )

    def locate(self, view: Episode | None, request: Any) -> dict[str, Any]:
        model = self._learner.model
        wanted = [model.catalogue.find(each) for each in (request.concept, *request.also)]
        if not view:
            raise UserError("no camera is sending pictures")
        if not (found := located(model.glance(view, wanted), wanted)):
            raise UserError(f"{' '.join(map(model.catalogue.name_of, wanted))} is not in view")
        return {"message": "in view", "box": found.box, "confidence": found.confidence, "stamp": found.end}

    def _publish(self, view: Episode) -> None:
        model = self._learner.model
        percepts = model.glance(view)
        for percept in percepts:
            self._in_view.publish(percept.to_message(build))
        for name, features in view.features.items():
            if self._detections and isinstance(sense := model.senses[name], RoomSense):
                self._detections.publish(to_detections(build, percepts, sense.middle(features).sides))
                return
