"""What has been learned, in the terms that users see."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from multimodal_perception.binders import UNKNOWN, Modality, Observation, build_binder
from multimodal_perception.encoders import codec_for
from multimodal_perception.encoders.codec import Codec
from multimodal_perception.encoders.trainable import TrainableCodec
from multimodal_perception.episodes import Episode
from multimodal_perception.errors import UserError
from multimodal_perception.models.history import History
from multimodal_perception.senses import build_senses
from multimodal_perception.settings import Config
from multimodal_perception.signals.percept import Percept, find_concept
from multimodal_perception.signals.samples import SECOND, Rendering
from multimodal_perception.states import State, listed, nested, under, unlisted

MAX_NAME, MAX_NAMED_EPISODES = 200, 500


def modality_of(codec: Codec) -> Modality:
    sense, is_picture = codec.sense, codec.sense.settings.kind == "vision"
    if type(codec) is not Codec:  # An encoder's codes describe themselves.
        return Modality(codec.size, echo=codec.echo, is_picture=is_picture)
    return Modality(codec.size, sense.describe, codec.echo, is_picture, sense.detail, sense.variants)


class Model:
    """Give it episodes in their order: for each one `perceive`, `learn`, or both."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.senses = build_senses(config)
        self.codecs = {name: codec_for(sense, config.seed) for name, sense in self.senses.items()}
        self.binder = build_binder(config, {name: modality_of(codec) for name, codec in self.codecs.items()})
        self.names: dict[int, str] = {}
        self.frozen = False
        self.history = History()
        self._joined: list[tuple[int, int]] = []  # Concepts that a user has merged into others.
        self._named_episodes: list[tuple[Observation, str]] = []
        self._taught: tuple[dict[int, int], dict[int, str]] = {}, {}
        self._episode: Episode | None = None
        self._codes: Observation = {}
        self._learned = False

    def perceive(self, episode: Episode) -> Percept:
        belief = self.binder.perceive(codes := self._encode(episode))
        if (class_id := self.current(belief.class_id)) != belief.class_id:
            belief = replace(belief, class_id=class_id, parameters=self.binder.place(class_id, codes))
        return Percept(
            start=episode.start / SECOND,
            end=episode.end / SECOND,
            class_id=belief.class_id,
            class_name=self.name_of(belief.class_id),
            confidence=belief.confidence,
            parameters=list(belief.parameters),
            novelty=belief.novelty,
            surprise=belief.surprise,
            observed=list(episode.features),
            odd_sense=belief.odd_sense,
            absorbed=self._absorbed(belief.class_id),
        )

    def learn(self, episode: Episode) -> None:
        if self.frozen:
            return
        codes = self._encode(episode)
        self.binder.learn(codes)
        self.history.note(len(self.concepts()))
        self._learned = True
        for name, code in codes.items():
            self.codecs[name].remember(episode.features[name], code)

    def catch_up(self) -> None:
        if not self.frozen:
            self.binder.catch_up()

    def finish(self) -> None:
        if not self.frozen:
            self.binder.finish()

    def reconstruct(self, episode: Episode) -> Observation:
        """The codes of every sense that goes with this episode, for `render`."""
        return self.binder.reconstruct(self._encode(episode))

    def imagine(self, class_id: int, parameters: Sequence[float] = ()) -> dict[str, Rendering]:
        return self.render(self.binder.imagine(self.current(class_id), parameters))

    def render(self, codes: Observation) -> dict[str, Rendering]:
        return {name: self.codecs[name].render([code])[0] for name, code in codes.items()}

    def advice(self) -> str | None:
        if self.frozen:
            return "the model is frozen and learns nothing; `freeze --off` changes that"
        raw = [
            name for name, codec in self.codecs.items() if isinstance(codec, TrainableCodec) and not codec.is_trained
        ]
        return f"the autoencoders of {', '.join(raw)} are untrained; fit them first with `train`" if raw else None

    def state(self) -> State:
        state = nested("binder", self.binder.state()) | nested("history", self.history.state())
        state |= {"frozen": np.array(self.frozen), "joined": np.array(self._joined, np.int64).reshape(-1, 2)}
        for name, codec in self.codecs.items():
            state |= nested(f"codecs/{name}", codec.state())
        named = (
            nested("codes", dict(codes)) | {"name": np.frombuffer(name.encode(), np.uint8)}
            for codes, name in self._named_episodes
        )
        return state | listed("named", named)

    def restore(self, state: State) -> None:
        self.binder.restore(under("binder", state))
        self.history.restore(under("history", state))
        self.frozen = bool(state.get("frozen", False))
        self._joined = [(int(gone), int(heir)) for gone, heir in state.get("joined", ())]
        for name, codec in self.codecs.items():
            codec.restore(under(f"codecs/{name}", state))
        parts = unlisted("named", state)
        self._named_episodes = [(under("codes", part), part["name"].tobytes().decode()) for part in parts]
        self._taught = {}, {}

    def _encode(self, episode: Episode) -> Observation:
        """An episode that starts just as the last one ends goes on with its sequence."""
        if episode is not self._episode:
            continues = self._episode is not None and episode.start == self._episode.end
            if not continues:
                self.binder.begin_sequence()
            elif not self._learned:
                self.binder.follow(self._codes)
            self._codes = {
                name: self.codecs[name].encode(features, continues and name in self._codes)
                for name, features in episode.features.items()
            }
            self._episode, self._learned = episode, False
        return self._codes

    def concepts(self) -> dict[int, int]:
        """The number of episodes behind each concept, by id."""
        if not self._joined:
            return self.binder.concepts()
        merges, counts = self.merges(), Counter[int]()
        for class_id, episodes in self.binder.concepts().items():
            counts[merges.get(class_id, class_id)] += episodes
        return dict(counts)

    def merges(self) -> dict[int, int]:
        """For each id that the binder or a user has retired, the concept that it now means."""
        merges = self.binder.merges()
        for pair in self._joined:
            gone, heir = (merges.get(each, each) for each in pair)
            if gone != heir and heir in self.binder.concepts():
                merges = {old: heir if new == gone else new for old, new in merges.items()} | {gone: heir}
        return merges

    def current(self, class_id: int) -> int:
        """The concept that an id stands for now, after any merges."""
        return self.merges().get(class_id, class_id)

    def find(self, concept: int | str) -> int:
        """A concept by its name or its id, even a retired id."""
        names = {class_id: self.name_of(class_id) for class_id in self.concepts()}
        is_id = str(concept).isdecimal() and concept not in names.values()
        return find_concept(self.current(int(concept)) if is_id else concept, names)

    def name(self, class_id: int, name: str) -> None:
        self.names[self.find(class_id)] = _checked(name)

    def merge(self, class_id: int, into: int) -> None:
        """The binder goes on telling the two apart, so that no later learning can undo this."""
        if (pair := (self.find(class_id), self.find(into)))[0] == pair[1]:
            raise UserError(f"{self.name_of(pair[0])} cannot be merged into itself")
        self._joined.append(pair)

    def forget(self, class_id: int) -> None:
        class_id = self.find(class_id)
        gone = {class_id, *self._absorbed(class_id)}
        self._named_episodes = [
            each for each in self._named_episodes if self.binder.perceive(each[0]).class_id not in gone
        ]
        for each in gone & self.binder.concepts().keys():
            self.binder.forget(each)
        self.names = {each: name for each, name in self.names.items() if each not in gone}
        self._joined = [pair for pair in self._joined if not gone & set(pair)]

    def name_episode(self, name: str) -> None:
        """Name the latest episode's concept. The name stays with the episode, through births, splits and merges."""
        if self._episode is None:
            raise UserError("there has been no episode to name")
        if len(self._named_episodes) >= MAX_NAMED_EPISODES:
            raise UserError(f"{MAX_NAMED_EPISODES} episodes have been named already; name the concept by its id")
        self._named_episodes.append((self._codes, _checked(name)))
        self.names.pop(self.current(self.binder.perceive(self._codes).class_id), None)
        self._taught = {}, {}

    def name_of(self, class_id: int) -> str:
        """Its own name; or else that of one of its episodes, or of a concept that it has absorbed."""
        if class_id == UNKNOWN:
            return "unknown"
        if self._named_episodes and self._taught[0] != (concepts := self.binder.concepts()):
            self._taught = (
                concepts,
                {self.binder.perceive(codes).class_id: name for codes, name in self._named_episodes},
            )
        names = self._taught[1] | self.names
        return next(
            (names[each] for each in [class_id, *self._absorbed(class_id)] if each in names), f"concept_{class_id}"
        )

    def _absorbed(self, class_id: int) -> list[int]:
        return [gone for gone, heir in self.merges().items() if heir == class_id]


def _checked(name: str) -> str:
    if not name.strip() or len(name) > MAX_NAME or not name.isprintable():
        raise UserError(f"a name is one line of 1 to {MAX_NAME} printable characters")
    return name
