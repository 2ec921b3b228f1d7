"""The binding node: features to episodes, and episodes to percepts and reconstructions."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any, ClassVar, TypeAlias

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.duration import Duration
from rclpy.lifecycle import LifecycleNodeMixin, TransitionCallbackReturn
from rclpy.qos import qos_profile_sensor_data
from rclpy.task import Future
from threadpoolctl import threadpool_limits

from multimodal_perception.binders import Observation
from multimodal_perception.episodes import Cutter, Episode
from multimodal_perception.errors import BadMessage, UserError
from multimodal_perception.models import ModelFolder
from multimodal_perception.nodes.base import KEPT_PERCEPTS, ConfiguredNode, spin
from multimodal_perception.nodes.features import to_track
from multimodal_perception.nodes.interface import MERGE, PROGRESS, SERVICES
from multimodal_perception.nodes.learner import Learner
from multimodal_perception.nodes.lookout import Lookout
from multimodal_perception.nodes.messages import build, ros_type
from multimodal_perception.nodes.presence import Presence
from multimodal_perception.senses import build_senses
from multimodal_perception.signals.encoding import to_message
from multimodal_perception.signals.percept import Percept
from multimodal_perception.signals.samples import Picture

_Result: TypeAlias = str | dict[str, Any] | None
"""The message of a response, or other fields of it."""


class BindingNode(LifecycleNodeMixin, ConfiguredNode):
    OWN_PARAMETERS: ClassVar = {"activate": (True, "Configure and activate itself, with no lifecycle manager.")}

    def __init__(self) -> None:
        ConfiguredNode.__init__(self, "binding")
        LifecycleNodeMixin.__init__(self)
        self._active = False
        self._senses = build_senses(self.config)
        self._cutter = Cutter(self._senses, self.config.episodes)
        self._received = self._skipped = self._published = self._dropped = 0
        self._heard, self._silent = time.monotonic(), True
        self._presence = Presence(self._senses, self.config.episodes.patience)
        self._fault: str | None = None
        folder = ModelFolder(self._folder())
        self._learner = learner = Learner(self.config, folder, self._note_fault)
        threadpool_limits(1)  # Again, for any library that the model has just loaded.
        self.get_logger().info(f"{len(learner.model.catalogue.concepts())} concepts; models are in {folder.path}")
        if advice := learner.model.advice():
            self.warn_once(advice)

        self._percepts = self.advertise("percept", KEPT_PERCEPTS)
        self._merges = self.advertise("merges", 100)
        self._progress = self.advertise("progress", 10)
        self._panel = self.advertise("panel", 2)
        self._lookout = Lookout(self, learner)
        self._reconstructions = {
            name: self.create_publisher(ros_type(sense.settings.OUTPUT_TYPE), f"reconstruction/{name}", 10)
            for name, sense in self._senses.items()
        }
        self.listen("features", self._receive, 2000)
        self.listen("progress", lambda told: self._presence.told(told.sense, told.now), qos_profile_sensor_data)
        self.every(0.05, self._tick)
        self.every(1.0, self._report)

        self._serve("save_model", lambda request: learner.save(request.name))
        self._serve("load_model", lambda request: learner.load(request.name))
        self._serve("reset_model", lambda _: learner.reset())
        self._serve("freeze", lambda request: learner.freeze(request.data))
        self._serve("list_concepts", lambda _: self._list())
        self._serve("name_concept", lambda request: learner.name(request.class_id, request.name))
        self._serve("name_episode", lambda request: learner.teach(request.name, request.kind))
        self._serve("merge_concepts", lambda request: learner.merge(request.class_id, request.into))
        self._serve("forget_concept", lambda request: learner.forget(request.class_id))
        self._serve("imagine", self._imagine)
        self._serve("locate", self._lookout.locate, lambda: None if self._silent else self._cutter.view())
        for name, action in [("start_episode", lambda _: self._cutter.start()), ("stop_episode", self._stop_episode)]:
            self.create_service(ros_type(SERVICES[name].type), name, partial(_answer, action))
        if self.own["activate"]:
            self.trigger_configure()
            self.trigger_activate()

    def on_activate(self, _: Any) -> Any:
        self._active = True
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, _: Any) -> Any:
        """The open episode is closed and the model is saved. It stays in memory, and the services go on."""
        self._active = False
        self._bind(self._cutter.flush())
        self._cutter = Cutter(self._senses, self.config.episodes)
        self._learner.submit(self._learner.autosave)
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, _: Any) -> Any:
        self.finished = True
        return TransitionCallbackReturn.SUCCESS

    def close(self) -> None:
        self._bind(self._cutter.flush())
        self._learner.close()
        self._percepts.wait_for_all_acked(Duration(seconds=1))

    def _folder(self) -> Path:
        home = Path(os.environ.get("ROS_HOME", "~/.ros"), "multimodal_perception", self.get_namespace().strip("/"))
        return Path(self.config.model.folder or home).expanduser()

    def _receive(self, message: Any) -> None:
        self._received += 1
        if not self._active:
            return
        if self._silent:
            self._presence.resume()
        self._heard, self._silent = time.monotonic(), False
        try:
            track = to_track(message, self._senses)
            self._presence.received(track.sense, track.now)
            for name in self._presence.alive():
                self._cutter.expect(name)
            self._bind(self._cutter.add(track))
            if len(track.stamps) and self._senses[track.sense].settings.kind == "vision":
                self._lookout.offer(self._cutter.view)
        except BadMessage as error:
            self._skipped += 1
            self._note_fault(error)

    def _stop_episode(self, _: Any) -> None:
        self._cutter.stop()
        self._silent = False  # If the senses have stopped, the next tick closes the episode.

    def _bind(self, episodes: list[Episode]) -> None:
        for episode in episodes:
            self._learner.submit(partial(self._perceive_and_learn, episode))

    def _perceive_and_learn(self, episode: Episode) -> None:
        model = self._learner.model
        percepts = model.notice(episode)
        for percept in percepts:
            self._percepts.publish(percept.to_message(build))
        self._published += len(percepts)
        if self._watched() or self._panel.get_subscription_count():
            imagined = model.reconstruct(episode)
            self._show_senses(imagined, episode.end)
            if self._panel.get_subscription_count():
                self._show_panel(episode, percepts, imagined)
        with self._announcing():
            self._learner.learn(episode)

    @contextmanager
    def _announcing(self) -> Iterator[None]:
        """Publish each id that is retired meanwhile."""
        events = self._learner.model.history.events
        last = events[-1] if events else None
        yield
        for event in reversed(list(takewhile(lambda each: each is not last, reversed(events)))):
            if event.kind in ("retired", "merged"):
                heir = self._learner.model.catalogue.current(event.other)
                self._merges.publish(build(MERGE, retired=event.class_id, heir=heir))

    def _show_panel(self, episode: Episode, percepts: list[Percept], imagined: Observation) -> None:
        from multimodal_perception.report.panel import draw_panel  # Its fonts are loaded only if someone watches.

        features = {name: self._learner.model.codecs[name].decode(code) for name, code in imagined.items()}
        pixels = draw_panel(self._senses, percepts, episode.features, features)
        self._panel.publish(to_message(build, Picture(episode.end, pixels), episode.end))

    def _list(self) -> dict[str, list]:
        catalogue = self._learner.model.catalogue
        counts = catalogue.concepts()
        pairs = [(member, kind) for member, kinds in catalogue.broader().items() for kind in kinds]
        return {
            "class_ids": list(counts),
            "names": list(map(catalogue.name_of, counts)),
            "counts": list(counts.values()),
            "members": [member for member, _ in pairs],
            "kinds": [kind for _, kind in pairs],
        }

    def _imagine(self, request: Any) -> str:
        imagined = self._learner.model.imagine([request.class_id, *request.also], request.parameters)
        shown = self._show_senses(imagined, self.get_clock().now().nanoseconds)
        return f"published {', '.join(shown)}" if shown else "nobody subscribes to reconstruction/<sense>"

    def _watched(self) -> list[str]:
        return [name for name, publisher in self._reconstructions.items() if publisher.get_subscription_count()]

    def _show_senses(self, imagined: Observation, stamp: int) -> list[str]:
        shown = self._learner.model.render({name: imagined[name] for name in self._watched() if name in imagined})
        for name, rendering in shown.items():
            self._reconstructions[name].publish(to_message(build, rendering, stamp))
        return list(shown)

    def _serve(self, name: str, action: Callable[..., _Result], *givens: Callable[[], object]) -> None:
        """A service that takes its turn on the learner's thread, while this one goes on taking features.

        `givens` are called on this thread first, and the action gets their results before the request.
        """

        async def callback(request: Any, response: Any) -> Any:
            answered, bound = Future(executor=self.executor), partial(action, *(each() for each in givens))

            def job() -> None:
                try:
                    with self._announcing():
                        _answer(bound, request, response)
                finally:
                    answered.set_result(None)
                    self.executor.wake()

            if self._learner.submit(job):
                await answered
            else:
                response.message = "the binder is too busy; try again"
            return response

        self.create_service(ros_type(SERVICES[name].type), name, callback, callback_group=ReentrantCallbackGroup())

    def _tick(self) -> None:
        if self._learner.waiting > 1:
            self._heard = time.monotonic()  # A source may be waiting for us.
        quiet = time.monotonic() - self._heard > self.config.episodes.patience and not self._presence.alive()
        if quiet and not self._silent:
            self._silent = True
            self._bind(self._cutter.flush())
        self._lookout.catch_up()
        if self._progress.get_subscription_count() > 1:  # Besides our own.
            waiting = self._learner.waiting
            idle = self._silent and not waiting
            self._progress.publish(build(PROGRESS, received=self._received, waiting=waiting, idle=idle))

    def _note_fault(self, error: Exception) -> None:
        self._fault = str(error) if isinstance(error, UserError | OSError) else repr(error)

    def _report(self) -> None:
        learner, fault, self._fault = self._learner, self._fault, None
        if learner.dropped > self._dropped:
            fault, self._dropped = "episodes come faster than the binder learns, and some are dropped", learner.dropped
        if fault := fault or self._lookout.complaint():
            self.warn_once(fault)
        for name, trouble in self._cutter.faults().items():
            self.warn_once(f"{name}: {trouble}")
        fault = fault or (None if self._active else "inactive")
        absent = ", ".join(self._senses if self._silent else self._cutter.absent())
        self.report(
            fault or " | ".join(filter(None, [absent and f"no features from {absent}", self._cutter.complaint()])),
            percepts=self._published,
            concepts=learner.concepts,
            frozen=learner.frozen,
            waiting=learner.waiting,
            dropped=learner.dropped,
            skipped=self._skipped,
            late=sum(self._cutter.late.values()),
            **{f"{name} realigned by": shift for name, shift in self._cutter.clocks.shifts.items()},
        )


def _answer(action: Callable[[Any], _Result], request: Any, response: Any) -> Any:
    try:
        result = action(request) or "done"
    except (UserError, OSError) as error:
        response.message = str(error)
        return response
    for field, value in ({"success": True} | (result if isinstance(result, dict) else {"message": result})).items():
        setattr(response, field, value)
    return response


def main() -> None:
    spin(BindingNode)


if __name__ == "__main__":
    main()
