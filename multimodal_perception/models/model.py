"""What has been learned, in the terms that users see."""

from collections.abc import Sequence

from multimodal_perception.binders import UNKNOWN, Modality, Observation, build_binder
from multimodal_perception.encoders import encoder_for
from multimodal_perception.episodes import Episode
from multimodal_perception.errors import UserError
from multimodal_perception.senses import Sense, VisionSense, build_senses
from multimodal_perception.settings import Config
from multimodal_perception.signals.percept import Percept
from multimodal_perception.signals.samples import SECOND, Rendering

MAX_NAME = 200


def modality_of(sense: Sense) -> Modality:
    return Modality(sense.size, encoder_for(sense), is_picture=isinstance(sense, VisionSense))


class Model:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.senses = build_senses(config)
        modalities = {name: modality_of(sense) for name, sense in self.senses.items()}
        self.binder = build_binder(config, modalities)
        self.names: dict[int, str] = {}

    def perceive(self, episode: Episode) -> Percept:
        belief = self.binder.perceive(episode.features)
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
        )

    def learn(self, episode: Episode) -> None:
        self.binder.learn(episode.features)

    def imagine(self, class_id: int, parameters: Sequence[float] = ()) -> dict[str, Rendering]:
        return self.render(self.binder.imagine(self.current(class_id), parameters))

    def render(self, observation: Observation) -> dict[str, Rendering]:
        return {name: self.senses[name].render(features) for name, features in observation.items()}

    def current(self, class_id: int) -> int:
        """The concept that an id stands for now, after any merges."""
        return self.binder.merges().get(class_id, class_id)

    def find(self, concept: str) -> int:
        """A concept by its name or its id."""
        known = {self.name_of(class_id): class_id for class_id in self.binder.concepts()}
        class_id = known.get(concept, self.current(int(concept)) if concept.isdecimal() else UNKNOWN)
        if class_id not in self.binder.concepts():
            raise UserError(f"there is no concept {concept!r}; the concepts are {', '.join(known) or 'none yet'}")
        return class_id

    def name(self, class_id: int, name: str) -> None:
        if self.current(class_id) not in self.binder.concepts():
            raise UserError(f"there is no concept {class_id}; the concepts are {sorted(self.binder.concepts())}")
        if not name.strip() or len(name) > MAX_NAME or not name.isprintable():
            raise UserError(f"a name is one line of 1 to {MAX_NAME} printable characters")
        self.names[self.current(class_id)] = name

    def name_of(self, class_id: int) -> str:
        """A concept with no name of its own takes that of one it has absorbed."""
        if class_id == UNKNOWN:
            return "unknown"
        absorbed = [gone for gone, heir in self.binder.merges().items() if heir == class_id]
        return next((self.names[each] for each in [class_id, *absorbed] if each in self.names), f"concept_{class_id}")
