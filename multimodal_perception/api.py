"""The Python API: the same pipeline, on NumPy arrays, with no ROS."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from threadpoolctl import ThreadpoolController

from multimodal_perception import pipeline
from multimodal_perception.episodes import Episode, Segmenter
from multimodal_perception.errors import BadMessage, UserError
from multimodal_perception.models import Model, load_model, save_model
from multimodal_perception.recordings import open_recording
from multimodal_perception.senses.arrays import Signal, to_sample, to_signal
from multimodal_perception.settings import DEFAULT_PRESET, load_config, override
from multimodal_perception.signals.percept import Percept, located
from multimodal_perception.signals.samples import SECOND, Rendering

log = logging.getLogger(__name__)
_POOLS = ThreadpoolController()


@contextmanager
def _one_thread() -> Iterator[None]:
    """As in `replay` and the nodes: the same numbers on any machine, and no threads that spin when cores are busy."""
    with _POOLS.limit(limits=1):
        yield


@contextmanager
def _blaming(sense: str) -> Iterator[None]:
    try:
        yield
    except BadMessage as error:
        raise UserError(f"{sense}: {error}") from None


class Concept(NamedTuple):
    id: int
    name: str
    episodes: int


class Perception:
    """Signals are given by sense name, and any sense may be left out. docs/python.md lists their shapes."""

    _episodes = 0
    _segmenter: Segmenter | None = None

    def __init__(self, config: str | Path = DEFAULT_PRESET, settings: Mapping[str, Any] | None = None) -> None:
        """`config` is a preset or a YAML file. `settings` are changes by dotted name, such as {"binder": "gwr"}."""
        self._model = Model(override(load_config(config), settings or {}))

    @classmethod
    def load(cls, path: str | Path, settings: Mapping[str, Any] | None = None) -> "Perception":
        loaded = cls.__new__(cls)
        loaded._model = load_model(Path(path), lambda saved: override(saved, settings or {}))
        return loaded

    def save(self, path: str | Path) -> None:
        save_model(self._model, Path(path))

    @_one_thread()
    def learn(self, **signals: Signal) -> Percept:
        """Learn from one episode, and return what the model made of it beforehand."""
        return self._bind([self._episode(signals)], learn=True)[0]

    @_one_thread()
    def teach(self, name: str, **signals: Signal) -> Percept:
        """Say what one episode is: "this is a cup", or "no, that is a mug". Nothing else that has a name changes it."""
        return self._model.teach(name, self._episode(signals))

    @_one_thread()
    def perceive(self, **signals: Signal) -> Percept:
        return self._model.perceive(self._episode(signals))

    @_one_thread()
    def notice(self, **signals: Signal) -> list[Percept]:
        """A percept for each thing that is there, the most salient first. `perceive` gives that one."""
        return self._model.notice(self._episode(signals))

    @_one_thread()
    def feed(self, time: float, /, learn: bool = True, **signals: Signal) -> list[Percept]:
        """Go on with a running stream: a frame, a chunk of sound or a reading for any senses, from `time` in seconds.

        It returns the percepts of the episodes that have just ended.
        """
        self._check_senses(signals)
        self._segmenter, episodes = self._segmenter or Segmenter(self._model.config), []
        for name, signal in signals.items():
            with _blaming(name):
                sample = to_sample(signal, self._model.config.senses[name], time)
            stream = self._segmenter.streams[name]
            skipped = stream.skipped
            episodes += self._segmenter.receive(name, sample, sample.stamp)
            if stream.skipped > skipped:
                log.warning("%s: %s", name, stream.complaint())
        return self._bind(episodes, learn)

    @_one_thread()
    def flush(self, learn: bool = True) -> list[Percept]:
        """The stream has ended: close the episode that was still going on."""
        segmenter, self._segmenter = self._segmenter, None
        return self._bind(segmenter.finish() if segmenter else [], learn)

    @_one_thread()
    def in_view(self) -> list[Percept]:
        """What the stream's camera sees now, without waiting for an episode. It is empty until a frame has come."""
        view = self._segmenter and self._segmenter.cutter.view()
        return self._model.glance(view) if view else []

    @_one_thread()
    def locate(self, /, *concepts: int | str, **signals: Signal) -> Percept | None:
        """The thing of which all these concepts hold, or else that a sentence is about. None if it is not there.

        It looks in the given picture, or else in the stream's view.
        """
        model, view = self._model, self._segmenter and self._segmenter.cutter.view()
        wanted = [model.catalogue.find(each) for each in concepts]
        if not (wanted or signals):
            raise UserError("give the concepts to locate, or a sentence")
        if not signals:
            return located(model.glance(view, wanted), wanted) if view else None
        episode = self._episode(signals)
        episode = replace(episode, features=(view.features if view else {}) | episode.features)
        return located((each for each in model.notice(episode, wanted) if wanted or each.heard), wanted)

    @_one_thread()
    def reconstruct(self, **signals: Signal) -> dict[str, Rendering]:
        """Every sense that goes with the given ones. It is empty only until something has been learned."""
        return self._model.render(self._model.reconstruct(self._episode(signals)))

    @_one_thread()
    def replay(self, recording: str | Path, learn: bool = True, only: Sequence[str] = ()) -> list[Percept]:
        """The percepts of a bag, a video, a YARP dump or a folder of files."""
        opened = open_recording(Path(recording), self._model.config)
        percepts = [percept for _, percept in pipeline.replay(opened, self._model, learn, list(only))]
        if learn:
            self._model.finish()
        return percepts

    @_one_thread()
    def finish(self) -> None:
        """The lesson has ended: complete the training of a `gated` model. The other binders have none left."""
        self._model.finish()

    def imagine(self, concept: int | str | list[int | str], parameters: Sequence[float] = ()) -> dict[str, Rendering]:
        """A concept, by id or name, at a point on its manifold or else at its centre; or several concepts together."""
        concepts = concept if isinstance(concept, list | tuple) else [concept]
        return self._model.render(self._model.imagine(concepts, parameters))

    def concepts(self) -> list[Concept]:
        catalogue = self._model.catalogue
        return [Concept(each, catalogue.name_of(each), count) for each, count in catalogue.concepts().items()]

    def name(self, concept: int | str, name: str) -> None:
        self._model.teacher.name(concept, name)

    def teach_kind(self, concept: int | str, kind: str) -> None:
        """Say that an apple is a fruit. From then on the kind is in its percepts' `also`."""
        self._model.teacher.classify(concept, kind)

    def kinds(self, concept: int | str) -> list[int]:
        """The broader concepts that include this one, whether learned or taught."""
        return self._model.catalogue.broader()[self._model.catalogue.find(concept)]

    def merge(self, concept: int | str, into: int | str) -> None:
        self._model.teacher.merge(concept, into)

    @_one_thread()
    def forget(self, concept: int | str) -> None:
        self._model.forget(concept)

    def report(self, path: str | Path) -> None:
        """Write the HTML page."""
        from multimodal_perception.report.page import write_report

        write_report(self._model, Path(path))

    def _bind(self, episodes: list[Episode], learn: bool) -> list[Percept]:
        percepts = []
        for episode in episodes:
            percepts += self._model.notice(episode)
            if learn:
                self._model.learn(episode)
        return percepts

    def _check_senses(self, signals: Mapping[str, Signal]) -> None:
        if not signals or signals.keys() - self._model.senses.keys():
            given = ", ".join(signals) or "none"
            raise UserError(f"expected some of the senses {', '.join(self._model.senses)}, not {given}")

    def _episode(self, signals: Mapping[str, Signal]) -> Episode:
        self._check_senses(signals)
        senses, features = self._model.senses, {}
        for name in (name for name in senses if name in signals):
            with _blaming(name):
                found = senses[name].whole(to_signal(signals[name], senses[name].settings))
            if found is None:
                raise UserError(f"{name}: it finds nothing there: no sound, no motion, or no ink on a board")
            features[name] = found
        self._episodes += 1
        return Episode(self._episodes * SECOND, self._episodes * SECOND + SECOND // 2, features)
