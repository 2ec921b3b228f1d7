"""The binding node: features to episodes, and episodes to percepts and reconstructions."""

import os
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from multimodal_perception.binders import Observation
from multimodal_perception.episodes import Cutter, Episode
from multimodal_perception.errors import BadMessage, UserError
from multimodal_perception.models import ModelFolder
from multimodal_perception.nodes.base import ConfiguredNode, spin
from multimodal_perception.nodes.features import FEATURES, to_track
from multimodal_perception.nodes.learner import Learner
from multimodal_perception.nodes.messages import PROGRESS, build, ros_type
from multimodal_perception.senses import build_senses
from multimodal_perception.signals.encoding import to_message
from multimodal_perception.signals.percept import PERCEPT

_MERGE = "multimodal_perception/msg/Merge"
_OURS, _STANDARD = "multimodal_perception/srv", "std_srvs/srv"


class BindingNode(ConfiguredNode):
    def __init__(self) -> None:
        super().__init__("binding")
        torch.set_num_threads(1)
        self._senses = build_senses(self.config)
        self._cutter = Cutter(self._senses, self.config.episodes)
        self._received = self._skipped = self._published = self._dropped = 0
        self._heard, self._silent = time.monotonic(), True
        self._fault: str | None = None
        folder = ModelFolder(self._folder())
        self._learner = learner = Learner(self.config, folder, self._note_fault)
        self.get_logger().info(f"{len(learner.model.binder.concepts())} concepts; models are in {folder.path}")
        if advice := learner.model.advice():
            self.warn_once(advice)

        self._percepts = self.create_publisher(ros_type(PERCEPT), "percept", 500)
        self._merges = self.create_publisher(ros_type(_MERGE), "merges", 100)
        self._progress = self.create_publisher(ros_type(PROGRESS), "progress", 10)
        self._reconstructions = {
            name: self.create_publisher(ros_type(sense.settings.OUTPUT_TYPE), f"reconstruction/{name}", 10)
            for name, sense in self._senses.items()
        }
        self.create_subscription(ros_type(FEATURES), "features", self._receive, 2000)
        self.every(0.05, self._tick)
        self.every(1.0, self._report)

        self._serve("save_model", f"{_OURS}/ModelFile", lambda request: learner.save(request.name))
        self._serve("load_model", f"{_OURS}/ModelFile", lambda request: learner.load(request.name))
        self._serve("reset_model", f"{_STANDARD}/Trigger", lambda _: learner.reset())
        self._serve("freeze", f"{_STANDARD}/SetBool", lambda request: learner.freeze(request.data))
        self._serve("name_concept", f"{_OURS}/NameConcept", lambda ask: learner.name(ask.class_id, ask.name))
        self._serve("name_episode", f"{_OURS}/NameEpisode", lambda request: learner.name_episode(request.name))
        self._serve("imagine", f"{_OURS}/Imagine", self._imagine)
        trigger = ros_type(f"{_STANDARD}/Trigger")
        self.create_service(trigger, "start_episode", partial(_answer, lambda _: self._cutter.start()))
        self.create_service(trigger, "stop_episode", partial(_answer, lambda _: self._stop_episode()))

    def close(self) -> None:
        self._bind(self._cutter.flush())
        self._learner.close()

    def _folder(self) -> Path:
        home = Path(os.environ.get("ROS_HOME", "~/.ros"), "multimodal_perception", self.get_namespace().strip("/"))
        return Path(self.config.model.folder or home).expanduser()

    def _receive(self, message: Any) -> None:
        self._received += 1
        self._heard, self._silent = time.monotonic(), False
        try:
            self._bind(self._cutter.add(to_track(message, self._senses)))
        except BadMessage as error:
            self._skipped += 1
            self._note_fault(error)

    def _stop_episode(self) -> None:
        self._cutter.stop()
        self._silent = False  # If the senses have stopped, the next tick closes the episode.

    def _bind(self, episodes: list[Episode]) -> None:
        for episode in episodes:
            self._learner.submit(partial(self._perceive_and_learn, episode))

    def _perceive_and_learn(self, episode: Episode) -> None:
        model = self._learner.model
        self._percepts.publish(model.perceive(episode).to_message(build))
        self._published += 1
        if self._watched():
            self._show_senses(model.reconstruct(episode), episode.end)
        before = model.binder.merges()
        self._learner.learn(episode)
        for retired, heir in model.binder.merges().items():
            if retired not in before:
                self._merges.publish(build(_MERGE, retired=retired, heir=heir))

    def _imagine(self, request: Any) -> str:
        model = self._learner.model
        imagined = model.binder.imagine(model.current(request.class_id), request.parameters)
        shown = self._show_senses(imagined, self.get_clock().now().nanoseconds)
        return f"published {', '.join(shown)}" if shown else "nobody subscribes to reconstruction/<sense>"

    def _watched(self) -> list[str]:
        return [name for name, publisher in self._reconstructions.items() if publisher.get_subscription_count()]

    def _show_senses(self, imagined: Observation, stamp: int) -> list[str]:
        shown = self._learner.model.render({name: imagined[name] for name in self._watched() if name in imagined})
        for name, rendering in shown.items():
            self._reconstructions[name].publish(to_message(build, rendering, stamp))
        return list(shown)

    def _serve(self, name: str, type_name: str, action: Callable[[Any], str]) -> None:
        """A service that takes its turn on the learner's thread, while this one goes on taking features."""

        async def callback(request: Any, response: Any) -> Any:
            answered = Future(executor=self.executor)

            def job() -> None:
                try:
                    _answer(action, request, response)
                finally:
                    answered.set_result(None)
                    self.executor.wake()

            if self._learner.submit(job):
                await answered
            else:
                response.message = "the binder is too busy; try again"
            return response

        self.create_service(ros_type(type_name), name, callback, callback_group=ReentrantCallbackGroup())

    def _tick(self) -> None:
        if self._learner.waiting > 1:
            self._heard = time.monotonic()  # A source may be waiting for us.
        if not self._silent and time.monotonic() - self._heard > self.config.episodes.patience:
            self._silent = True
            self._bind(self._cutter.flush())
        if self._progress.get_subscription_count():
            waiting = self._learner.waiting
            idle = self._silent and not waiting
            self._progress.publish(build(PROGRESS, received=self._received, waiting=waiting, idle=idle))

    def _note_fault(self, error: Exception) -> None:
        self._fault = str(error) if isinstance(error, UserError | OSError) else repr(error)

    def _report(self) -> None:
        learner, fault, self._fault = self._learner, self._fault, None
        if learner.dropped > self._dropped:
            fault, self._dropped = "episodes come faster than the binder learns, and some are dropped", learner.dropped
        if fault:
            self.warn_once(fault)
        absent = list(self._senses) if self._silent else self._cutter.absent()
        self.report(
            fault or (f"no features from {', '.join(absent)}" if absent else self._cutter.complaint()),
            percepts=self._published,
            concepts=len(learner.model.binder.concepts()),
            frozen=learner.frozen,
            waiting=learner.waiting,
            dropped=learner.dropped,
            skipped=self._skipped,
            late=sum(self._cutter.late.values()),
            **{f"{name} realigned by": shift for name, shift in self._cutter.clocks.shifts.items()},
        )


def _answer(action: Callable[[Any], str | None], request: Any, response: Any) -> Any:
    try:
        response.message, response.success = action(request) or "done", True
    except (UserError, OSError) as error:
        response.message = str(error)
    return response


def main() -> None:
    spin(BindingNode)


if __name__ == "__main__":
    main()
