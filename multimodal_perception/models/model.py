"""From episodes to percepts: the codecs, the binder, and the names that a person has given."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from multimodal_perception.binders import (
    UNKNOWN,
    Belief,
    Finding,
    Modality,
    Observation,
    Sequential,
    Teachable,
    build_binder,
)
from multimodal_perception.encoders import codec_for
from multimodal_perception.encoders.codec import Codec, ExemplarCodec
from multimodal_perception.episodes import Episode
from multimodal_perception.errors import UserError
from multimodal_perception.models.file import Snapshot
from multimodal_perception.senses import build_senses
from multimodal_perception.settings import Config
from multimodal_perception.signals.parts import Situation, codes_of, foremost
from multimodal_perception.signals.percept import Percept
from multimodal_perception.signals.samples import SECOND, Array, Rendering
from multimodal_perception.states import State, nested, under
from multimodal_perception.teaching import Catalogue, History, Teacher, checked_name


def modality_of(codec: Codec) -> Modality:
    sense, is_picture = codec.sense, codec.sense.settings.kind == "vision"
    if isinstance(codec, ExemplarCodec):  # An encoder's codes describe themselves.
        return Modality(codec.size, echo=codec.echo, is_picture=is_picture, axes=codec.axes)
    return Modality(codec.size, sense.describe, codec.echo, is_picture, sense.detail, sense.variants, sense.aspects())


class Model:
    """Give it episodes in their order: for each one `notice`, `learn`, or both."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.senses = build_senses(config)
        self.codecs = {name: codec_for(sense, config) for name, sense in self.senses.items()}
        self.binder = build_binder(config, {name: modality_of(codec) for name, codec in self.codecs.items()})
        self.catalogue, self.history = Catalogue(self.binder), History()
        self.teacher = Teacher(self.binder, self.catalogue, self.history)
        self.frozen = False
        self.checksum = ""  # Of the file that it was last read from or written to, if that has today's format.
        self.latest: Episode | None = None
        self._situation: Situation = {}
        self._number = 0  # Of the latest episode. A saved model goes on from the number that it has learned from.
        self._learned = False

    def notice(self, episode: Episode, wanted: Collection[int] = ()) -> list[Percept]:
        """One percept for each thing in it, the most salient first. There is always one, if only an unknown one.

        `wanted` concepts are looked for together.
        """
        situation = self._encode(episode)
        return [self._percept(episode, situation, each, self._number) for each in self.binder.notice(situation, wanted)]

    def perceive(self, episode: Episode) -> Percept:
        return self.notice(episode)[0]

    def foremost_thing(self, episode: Episode) -> tuple[int, Observation, Observation]:
        """The concept of its first percept, with that thing's own codes and features."""
        belief, parts = self.binder.notice(situation := self._encode(episode))[0]
        features = {
            name: self.codecs[name].cut_out(episode.features[name], situation[name].places[at])
            for name, at in parts.items()
        }
        return self.catalogue.current(belief.class_id), codes_of(situation, parts), features

    def glance(self, view: Episode, wanted: Collection[int] = ()) -> list[Percept]:
        """The same for a view between episodes. It is not counted, and does not become the latest episode."""
        situation = {name: self.codecs[name].glance(features) for name, features in view.features.items()}
        return [self._percept(view, situation, each, 0) for each in self.binder.notice(situation, wanted)]

    def learn(self, episode: Episode) -> None:
        if self.frozen:
            return
        changes = self.binder.study(situation := self._encode(episode))
        self._learned = True
        self.history.episodes += 1
        self.teacher.note(changes)
        keeps = any(isinstance(self.codecs[name], ExemplarCodec) for name in situation)
        self._remember(episode, self.binder.bound(situation) if keeps else [])

    def teach(self, name: str, episode: Episode) -> Percept:
        """A frozen model can be taught too. The percept is what the thing attended to now is."""
        name, situation = checked_name(name), self._encode(episode)
        codes = codes_of(situation, parts := self.binder.attend(situation))
        class_id = self.teacher.teach(name, codes)
        self._remember(episode, [Finding(Belief(class_id), parts)])
        return self._percept(episode, situation, Finding(self.binder.perceive(codes), parts), self._number, class_id)

    def correct(self, number: int, name: str, was: int | str | None = None) -> None:
        """Teach a remembered episode. `was` is its concept now, which picks one of the things in a sentence."""
        class_id, current = None if was is None else self.catalogue.find(was), self.catalogue.current
        found = [each for each in self.binder.remembered() if each.number == number and each.codes]
        found = [each for each in found if class_id in (None, current(each.class_id))]
        if not found:
            raise UserError(
                f"episode {number} is not remembered{f' as {was}' * (was is not None)}; `report` shows those that are"
            )
        if len(found) > 1:
            ids = " or ".join(str(current(each.class_id)) for each in found)
            raise UserError(f"episode {number} has several concepts; say which is wrong, with --was {ids}")
        codes, class_id = found[0].codes, self.teacher.teach(name, found[0].codes)
        for sense, code in codes.items():
            self.codecs[sense].relabel(code, class_id)

    def forget(self, concept: int | str) -> None:
        class_id, catalogue = self.catalogue.find(concept), self.catalogue

        def is_gone(name: str, code: Array, label: int) -> bool:
            """What was kept before it had a concept goes by what it is taken for now."""
            return catalogue.current(catalogue.classify({name: code}) if label == UNKNOWN else label) == class_id

        for name, codec in self.codecs.items():
            codec.forget(partial(is_gone, name))
        self.teacher.forget(class_id)

    def finish(self) -> None:
        if not self.frozen:
            self.binder.finish()

    def reconstruct(self, episode: Episode) -> Observation:
        """The codes of every sense that goes with this episode, for `render`."""
        situation = self._encode(episode)
        if not any(self.codecs[name].axes for name in situation):
            return self.binder.reconstruct(foremost(situation))
        findings = self.binder.notice(situation)
        heard = [belief.class_id for belief, parts in findings if {self.codecs[name].axes for name in parts} == {1}]
        if len(heard) == len(findings) > 1:  # A sentence with several known words.
            return self.binder.imagine_together(heard)
        return self.binder.reconstruct(codes_of(situation, findings[0].parts) or foremost(situation))

    def imagine(self, concepts: Sequence[int | str], parameters: Sequence[float] = ()) -> Observation:
        """One concept, at a point on its manifold; or something of which several hold."""
        class_ids = list(dict.fromkeys(self.catalogue.example_of(self.catalogue.find(each)) for each in concepts))
        if not class_ids or (len(class_ids) > 1 and len(parameters)):
            raise UserError("give a concept to imagine; or several, with no parameters")
        if len(class_ids) > 1:
            return self.binder.imagine_together(class_ids)
        return self.binder.imagine(class_ids[0], parameters)

    def render(self, codes: Observation) -> dict[str, Rendering]:
        return {name: self.codecs[name].render([code])[0] for name, code in codes.items()}

    def advice(self) -> str | None:
        if self.frozen:
            return "the model is frozen and learns nothing; `freeze --off` changes that"
        raw = [name for name, codec in self.codecs.items() if not codec.is_trained]
        return f"the autoencoders of {', '.join(raw)} are untrained; fit them first with `train`" if raw else None

    def snapshot(self) -> Snapshot:
        # Where models are kept, and on what device they learn, is each machine's own affair.
        config = self.config.model_dump(mode="json", exclude={"model": True, "training": {"device"}})
        state = {key: np.array(value, order="C") for key, value in self.state().items()}
        listed = {"concepts": list(self.binder.concepts().items()), "broader": list(self.binder.broader().items())}
        return Snapshot({"config": config} | listed, state)

    def state(self) -> State:
        state = {"frozen": np.array(self.frozen)}
        for name, part in self._parts().items():
            state |= nested(name, part.state())
        return state

    def restore(self, state: State) -> None:
        self.frozen = bool(state["frozen"])
        for name, part in self._parts().items():
            part.restore(under(name, state))
        self._number = self.history.episodes

    def _parts(self) -> dict[str, Any]:
        parts = {"binder": self.binder, "catalogue": self.catalogue, "history": self.history}
        return {**parts, **nested("codecs", self.codecs)}

    def _percept(
        self, episode: Episode, situation: Situation, finding: Finding, number: int, taught: int = UNKNOWN
    ) -> Percept:
        belief, parts = finding
        class_id = self.catalogue.current(belief.class_id if taught == UNKNOWN else taught)
        if class_id != belief.class_id:
            belief = replace(belief, parameters=self._parameters_on(class_id, codes_of(situation, parts)))
        places = {self.codecs[name].axes: situation[name].places[at].tolist() for name, at in reversed(parts.items())}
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
            episode=number,
            box=places.get(2, []),
            heard=[episode.start / SECOND + time for time in places.get(1, [])],
            also=self.catalogue.also(class_id, belief.also),
            neuron=belief.neuron,
        )

    def _parameters_on(self, class_id: int, codes: Observation) -> tuple[float, ...]:
        if isinstance(self.binder, Teachable):
            return self.binder.locate(codes, class_id)
        return tuple(np.mean(self.binder.extent(class_id), axis=0).tolist())

    def _remember(self, episode: Episode, findings: list[Finding]) -> None:
        self.history.count(len(living := self.catalogue.concepts()))
        for belief, parts in findings:
            for name, at in parts.items():
                codec, offered = self.codecs[name], self._situation[name]
                cut_out = codec.cut_out(episode.features[name], offered.places[at])
                codec.remember(cut_out, offered.codes[at], belief.class_id)
        for codec in self.codecs.values():
            codec.follow(lambda class_id: heir if (heir := self.catalogue.current(class_id)) in living else UNKNOWN)

    def _encode(self, episode: Episode) -> Situation:
        """An episode that starts just as the last one ends goes on with its sequence."""
        if episode is not self.latest:
            continues = self.latest is not None and episode.start == self.latest.end
            if isinstance(self.binder, Sequential) and not (continues and self._learned):
                self.binder.follow(foremost(self._situation) if continues else None)
            self._situation = {
                name: self.codecs[name].parts(features, continues and name in self._situation)
                for name, features in episode.features.items()
            }
            self.latest, self._learned, self._number = episode, False, self._number + 1
        return self._situation
