"""From episodes to percepts: the codecs, the binder, and the names that a person has given."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from multimodal_perception.binders import (
    UNKNOWN,
    Belief,
    Modality,
    Observation,
    Sequential,
    Teachable,
    build_binder,
)
from multimodal_perception.encoders import codec_for
from multimodal_perception.encoders.codec import Codec, ExemplarCodec
from multimodal_perception.episodes import Episode
from multimodal_perception.senses import build_senses
from multimodal_perception.settings import Config
from multimodal_perception.signals.percept import Percept
from multimodal_perception.signals.samples import SECOND, Rendering
from multimodal_perception.states import State, nested, under
from multimodal_perception.teaching import Catalogue, History, Teacher


def modality_of(codec: Codec) -> Modality:
    sense, is_picture = codec.sense, codec.sense.settings.kind == "vision"
    if isinstance(codec, ExemplarCodec):  # An encoder's codes describe themselves.
        return Modality(codec.size, echo=codec.echo, is_picture=is_picture)
    return Modality(codec.size, sense.describe, codec.echo, is_picture, sense.detail, sense.variants, sense.aspects())


class Model:
    """Give it episodes in their order: for each one `perceive`, `learn`, or both."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.senses = build_senses(config)
        self.codecs = {name: codec_for(sense, config.seed) for name, sense in self.senses.items()}
        self.binder = build_binder(config, {name: modality_of(codec) for name, codec in self.codecs.items()})
        self.catalogue, self.history = Catalogue(self.binder), History()
        self.teacher = Teacher(self.binder, self.catalogue, self.history)
        self.frozen = False
        self.checksum = ""  # Of the file that it was last read from or written to, if that has today's format.
        self.latest: Episode | None = None
        self._codes: Observation = {}
        self._learned = False

    def perceive(self, episode: Episode) -> Percept:
        return self._percept(episode, self.binder.perceive(self._encode(episode)))

    def learn(self, episode: Episode) -> None:
        if self.frozen:
            return
        changes = self.binder.learn(codes := self._encode(episode))
        self._learned = True
        self.history.episodes += 1
        self.teacher.note(changes)
        has_exemplars = any(isinstance(self.codecs[name], ExemplarCodec) for name in codes)
        by_concept = has_exemplars and isinstance(self.binder, Teachable)
        self._remember(episode, self.binder.perceive(codes).class_id if by_concept else UNKNOWN)

    def teach(self, name: str, episode: Episode) -> Percept:
        """A frozen model can be taught too. The percept is what the episode now is."""
        class_id = self.teacher.teach(name, codes := self._encode(episode))
        self._remember(episode, class_id)
        return self._percept(episode, self.binder.perceive(codes), class_id)

    def forget(self, concept: int | str) -> None:
        gone = self.teacher.forget(concept)
        for codec in self.codecs.values():
            codec.forget(gone)

    def finish(self) -> None:
        if not self.frozen:
            self.binder.finish()

    def reconstruct(self, episode: Episode) -> Observation:
        """The codes of every sense that goes with this episode, for `render`."""
        return self.binder.reconstruct(self._encode(episode))

    def imagine(self, concept: int | str, parameters: Sequence[float] = ()) -> Observation:
        return self.binder.imagine(self.catalogue.find(concept), parameters)

    def render(self, codes: Observation) -> dict[str, Rendering]:
        return {name: self.codecs[name].render([code])[0] for name, code in codes.items()}

    def advice(self) -> str | None:
        if self.frozen:
            return "the model is frozen and learns nothing; `freeze --off` changes that"
        raw = [name for name, codec in self.codecs.items() if not codec.is_trained]
        return f"the autoencoders of {', '.join(raw)} are untrained; fit them first with `train`" if raw else None

    def state(self) -> State:
        state = {"frozen": np.array(self.frozen)}
        for name, part in self._parts().items():
            state |= nested(name, part.state())
        return state

    def restore(self, state: State) -> None:
        self.frozen = bool(state["frozen"])
        for name, part in self._parts().items():
            part.restore(under(name, state))

    def _parts(self) -> dict[str, Any]:
        parts = {"binder": self.binder, "catalogue": self.catalogue, "history": self.history}
        return {**parts, **nested("codecs", self.codecs)}

    def _percept(self, episode: Episode, belief: Belief, taught: int = UNKNOWN) -> Percept:
        class_id = self.catalogue.current(belief.class_id if taught == UNKNOWN else taught)
        if class_id != belief.class_id:
            belief = replace(belief, parameters=self._parameters_on(class_id))
        return Percept(
            start=episode.start / SECOND,
            end=episode.end / SECOND,
            class_id=class_id,
            class_name=self.catalogue.name_of(class_id),
            confidence=belief.confidence if taught == UNKNOWN else 1.0,
            parameters=list(belief.parameters),
            novelty=belief.novelty,
            surprise=belief.surprise,
            observed=list(episode.features),
            odd_sense=belief.odd_sense,
            absorbed=self.catalogue.absorbed(class_id),
        )

    def _parameters_on(self, class_id: int) -> tuple[float, ...]:
        if isinstance(self.binder, Teachable):
            return self.binder.locate(self._codes, class_id)
        return tuple(np.mean(self.binder.extent(class_id), axis=0).tolist())

    def _remember(self, episode: Episode, class_id: int) -> None:
        self.history.count(len(self.catalogue.concepts()))
        for name, code in self._codes.items():
            self.codecs[name].remember(episode.features[name], code, class_id)

    def _encode(self, episode: Episode) -> Observation:
        """An episode that starts just as the last one ends goes on with its sequence."""
        if episode is not self.latest:
            continues = self.latest is not None and episode.start == self.latest.end
            if isinstance(self.binder, Sequential) and not (continues and self._learned):
                self.binder.follow(self._codes if continues else None)
            self._codes = {
                name: self.codecs[name].encode(features, continues and name in self._codes)
                for name, features in episode.features.items()
            }
            self.latest, self._learned = episode, False
        return self._codes
