"""What is in view now: `in_view`, `detections` and `locate`. None of it waits for an episode."""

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


class Lookout:
    """It looks only when asked, and only while the learner has nothing else to do, so it never falls behind."""

    def __init__(self, node: ConfiguredNode, learner: Learner) -> None:
        self._learner, self._shown = learner, 0
        self._in_view = node.advertise("in_view", 100)
        self._detections = node.advertise("detections", 10) if find_spec("vision_msgs") else None

    def is_wanted(self) -> bool:
        outputs = filter(None, [self._in_view, self._detections])
        return not self._learner.waiting and any(each.get_subscription_count() for each in outputs)

    def show(self, view: Episode | None) -> None:
        if view and view.end != self._shown:
            self._shown = view.end
            self._learner.submit(partial(self._publish, view))

    def locate(self, view: Episode | None, request: Any) -> dict[str, Any]:
        model = self._learner.model
        class_id = model.catalogue.find(request.concept)
        if not view:
            raise UserError("no camera is sending pictures")
        if not (found := located(model.glance(view), class_id)):
            raise UserError(f"{model.catalogue.name_of(class_id)} is not in view")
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
