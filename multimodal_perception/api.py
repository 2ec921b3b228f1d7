"""The Python API: the same pipeline, on NumPy arrays, with no ROS."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from threadpoolctl import ThreadpoolController

from multimodal_perception import pipeline
from multimodal_perception.episodes import Episode
from multimodal_perception.errors import BadMessage, UserError
from multimodal_perception.models import Model, load_model, save_model
from multimodal_perception.recordings import open_recording
from multimodal_perception.senses.arrays import Signal, to_signal
from multimodal_perception.settings import DEFAULT_PRESET, load_config, override
from multimodal_perception.signals.percept import Percept
from multimodal_perception.signals.samples import SECOND, Rendering

_POOLS = ThreadpoolController()


@contextmanager
def _one_thread() -> Iterator[None]:
    """As in `replay` and the nodes: the same numbers on any machine, and no threads that spin when cores are busy."""
    with _POOLS.limit(limits=1):
        yield


class Concept(NamedTuple):
    id: int
    name: str
    episodes: int


class Perception:
    """Signals are given by sense name, and any sense may be left out. docs/python.md lists their shapes."""

    def __init__(self, config: str | Path = DEFAULT_PRESET, settings: Mapping[str, Any] | None = None) -> None:
        """`config` is a preset or a YAML file. `settings` are changes by dotted name, such as {"binder": "gwr"}."""
        self._model = Model(override(load_config(config), settings or {}))
        self._episodes = 0

    @classmethod
    def load(cls, path: str | Path, settings: Mapping[str, Any] | None = None) -> "Perception":
        loaded = cls.__new__(cls)
        loaded._model, loaded._episodes = load_model(Path(path), lambda saved: override(saved, settings or {})), 0
        return loaded

    def save(self, path: str | Path) -> None:
        save_model(self._model, Path(path))

    @_one_thread()
    def learn(self, **signals: Signal) -> Percept:
        """Learn from one episode, and return what the model made of it beforehand."""
        episode = self._episode(signals)
        percept = self._model.perceive(episode)
        self._model.learn(episode)
        return percept

    @_one_thread()
    def teach(self, name: str, **signals: Signal) -> Percept:
        """Say what one episode is: "this is a cup", or "no, that is a mug". Nothing else that has a name changes it."""
        return self._model.teach(name, self._episode(signals))

    @_one_thread()
    def perceive(self, **signals: Signal) -> Percept:
        return self._model.perceive(self._episode(signals))

    @_one_thread()
    def reconstruct(self, **signals: Signal) -> dict[str, Rendering]:
        """Every sense that goes with the given ones. It is empty only until something has been learned."""
        return self._model.render(self._model.reconstruct(self._episode(signals)))

    @_one_thread()
    def replay(self, recording: str | Path, learn: bool = True, only: Sequence[str] = ()) -> list[Percept]:
        """A percept for each episode of a bag, a YARP dump or a folder of files."""
        opened = open_recording(Path(recording), self._model.config)
        percepts = [percept for _, percept in pipeline.replay(opened, self._model, learn, list(only))]
        if learn:
            self._model.finish()
        return percepts

    @_one_thread()
    def finish(self) -> None:
        """The lesson has ended: complete the training of a `gated` model. The other binders have none left."""
        self._model.finish()

    def imagine(self, concept: int | str, parameters: Sequence[float] = ()) -> dict[str, Rendering]:
        """A concept, by id or name, at a point on its manifold or else at its centre."""
        return self._model.render(self._model.imagine(concept, parameters))

    def concepts(self) -> list[Concept]:
        catalogue = self._model.catalogue
        return [Concept(each, catalogue.name_of(each), count) for each, count in catalogue.concepts().items()]

    def name(self, concept: int | str, name: str) -> None:
        self._model.teacher.name(concept, name)

    def merge(self, concept: int | str, into: int | str) -> None:
        self._model.teacher.merge(concept, into)

    @_one_thread()
    def forget(self, concept: int | str) -> None:
        self._model.forget(concept)

    def report(self, path: str | Path) -> None:
        """Write the HTML page."""
        from multimodal_perception.report.page import write_report

        write_report(self._model, Path(path))

    def _episode(self, signals: Mapping[str, Signal]) -> Episode:
        senses, features = self._model.senses, {}
        if not signals or signals.keys() - senses.keys():
            raise UserError(f"expected some of the senses {', '.join(senses)}, not {', '.join(signals) or 'none'}")
        for name in (name for name in senses if name in signals):
            try:
                found = senses[name].whole(to_signal(signals[name], senses[name].settings))
            except BadMessage as error:
                raise UserError(f"{name}: {error}") from None
            if found is None:
                raise UserError(f"{name}: it finds nothing there: no sound, no motion, or no ink on a board")
            features[name] = found
        self._episodes += 1
        return Episode(self._episodes * SECOND, self._episodes * SECOND + SECOND // 2, features)
