"""The settings of episodes, binders and models, and the whole configuration."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt, model_validator

from multimodal_perception.settings.section import Section, setting
from multimodal_perception.settings.senses import SenseName, SenseSettings


class EpisodeSettings(Section):
    trigger: Literal["activity", "manual", "frames"] = setting(
        "activity", "What cuts an episode: the senses' activity, only the services, or a fixed period."
    )
    lead: str = setting(
        "",
        "The sense whose activity cuts the episodes. The others cut one only while it is quiet. Empty for all alike.",
    )
    gap: float = setting(0.7, "The quiet that ends an episode.", "s", ge=0, le=30)
    period: float = setting(0.05, "The length of a fixed frame.", "s", ge=0.02, le=60)
    longest: float = setting(15.0, "A longer episode is cut in two.", "s", ge=1, le=600)
    patience: float = setting(3.0, "How long a silent sense is waited for.", "s", gt=0, le=30)


class ConceptSettings(Section):
    memory: int = setting(
        2000, "Past this many episodes, the largest concept gives one up. Each may keep 16.", ge=50, le=20_000
    )
    pool: int = setting(1000, "The most unbound episodes that are kept.", ge=50, le=20_000)
    situations: int = setting(600, "In a room: the most episodes that are kept with all their parts.", ge=50, le=5000)
    parameters: int = setting(16, "The most coordinates that a concept's manifold may get.", ge=1, le=32)
    max_concepts: int = setting(2000, "Past this many, only teaching makes a concept.", ge=1, le=10_000)


class GatedSettings(Section):
    classes: int = setting(10, "The softmax units.", shapes=True, ge=1, le=1000)
    parameters: int = setting(2, "The softplus units.", shapes=True, ge=0, le=32)
    hidden: int = setting(100, "The units of a picture's autoencoder, and its factors.", shapes=True, ge=2, le=2000)
    hidden_other: int = setting(150, "The same for every other sense.", shapes=True, ge=2, le=2000)
    units: Literal["tanh", "sigmoid"] = setting(
        "tanh", "`tanh` takes centred inputs, of equal variance in each sense; `sigmoid` takes 0 to 1.", shapes=True
    )
    optimiser: Literal["adam", "momentum"] = setting("adam", "The momentum is 0.9.", shapes=True)
    rate: float = setting(0.002, "The learning rate of the weights.", gt=0, le=1)
    bias_rate: float = setting(0.002, "The learning rate of the biases.", gt=0, le=1)
    masking: float = setting(0.3, "The inputs that are set to zero in learning.", "share", ge=0, lt=1)
    noise: float = setting(2.0, "The standard deviation of the noise on the class layer.", ge=0)
    start: Literal["groups", "random"] = setting("groups", "Whether class weights begin from a spectral clustering.")
    sense_dropout: float = setting(0.6, "How often a sense is hidden, and still reconstructed.", "share", ge=0, lt=1)
    stages: tuple[PositiveInt, PositiveInt, PositiveInt] = setting(
        (400, 200, 1400),
        "The length of training the autoencoders, the gated layer, and the whole.",
        "steps",
        shapes=True,
    )
    batch: int = setting(50, "The episodes in a step.", ge=1, le=10_000)
    gather: int = setting(300, "The episodes that are gathered before the first stage.", ge=1)
    steps: int = setting(10, "The steps that each later episode pays for, in the stages and after them.", ge=1)
    memory: int = setting(2000, "The most episodes kept for rehearsal.", shapes=True, ge=50, le=20_000)


class GwrSettings(Section):
    contexts: int = setting(3, "K, the temporal contexts of each neuron.", shapes=True, ge=0, le=16)
    beta: float = setting(0.5, "The weight of the last winner in the global context.", gt=0, lt=1)
    insertion: float = setting(0.01, "The activity below which a neuron is added.", gt=0, le=1)
    habituated: float = setting(0.1, "The habituation below which a winner lets one be added.", gt=0)
    winner_rate: float = setting(0.2, "The learning rate of the winner.", gt=0, le=1)
    neighbour_rate: float = setting(0.003, "The learning rate of its neighbours.", ge=0, le=1)
    max_age: int = setting(600, "The age at which an edge goes.", "steps", ge=1)
    max_neurons: int = setting(20_000, "No neuron is added beyond this number.", ge=2, le=200_000)
    expectation: bool = setting(True, "Also learn from each sense together with what it imagines of the others.")


class TrainingSettings(Section):
    epochs: int = setting(200, "The most epochs that `train` gives an encoder.", ge=1)
    patience: int = setting(8, "It stops after this many epochs with no gain on a held-out tenth.", ge=1)
    batch: int = setting(32, "The examples in a step.", ge=1, le=4096)
    rate: float = setting(0.002, "Adam's learning rate. It halves for each two epochs with no gain.", gt=0, le=1)
    device: Literal["auto", "cpu", "cuda"] = setting(
        "auto",
        "`cuda` puts `train`, pretrained encoders and the `gated` binder on a GPU; `auto` puts only `train` on any.",
    )


class ModelSettings(Section):
    folder: str = setting(
        "", "The only folder that the live node uses. Empty is `$ROS_HOME/multimodal_perception/<namespace>`."
    )
    autosave: float = setting(
        60.0, "The time between saves. At 0 the node neither saves by itself nor resumes.", "s", ge=0
    )
    initial: str = setting("", "A model file to start from. The autosaved model that it replaces is kept.")
    frozen: bool = setting(False, "Start the live node without learning.")


class Config(Section):
    senses: dict[SenseName, Annotated[SenseSettings, Field(discriminator="kind")]] = Field(min_length=1)
    episodes: EpisodeSettings = EpisodeSettings()
    binder: Literal["concept", "gated", "gwr"] = setting("concept", "The learner.", shapes=True)
    seed: int = setting(0, "The seed of a new model.", ge=0, lt=2**32)
    descriptors: bool = setting(
        True, "A new `gated` or `gwr` model learns from each sense's descriptor, as `concept` does, not its features."
    )
    concept: ConceptSettings = ConceptSettings()
    gated: GatedSettings = GatedSettings()
    gwr: GwrSettings = GwrSettings()
    training: TrainingSettings = TrainingSettings()
    model: ModelSettings = ModelSettings()

    @model_validator(mode="after")
    def _led_by_a_sense(self) -> "Config":
        if self.episodes.lead not in ("", *self.senses):
            raise ValueError(f"episodes.lead must be empty, or one of the senses: {', '.join(self.senses)}")
        return self
