"""The gated network online: gather episodes, go through the stages, and then keep rehearsing."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from multimodal_perception.binders.contract import UNKNOWN, Belief, Binder, Change, Modality, Observation, Remembered
from multimodal_perception.binders.evidence import disagreement, novelty_of
from multimodal_perception.binders.gated.memory import Memory
from multimodal_perception.binders.gated.network import BySense, GatedNetwork
from multimodal_perception.binders.gated.training import Trainer
from multimodal_perception.encoders.training import restore_training, state_of_training, training_device
from multimodal_perception.settings import GatedSettings, TrainingSettings
from multimodal_perception.signals.samples import Array
from multimodal_perception.states import State, nested, under

_MIN_EPISODES = 10  # Of a sense, to fit its normaliser.
_REVIEW_EVERY = 100  # Steps.
_STRANGE = 1.5
_DOUBT = 0.01


class GatedBinder(Binder):
    """A concept is a softmax unit that some remembered episode activates most.

    A unit's id is at first its number. If its concept is forgotten, it takes a new one.
    """

    settings: GatedSettings

    def __init__(
        self,
        modalities: Mapping[str, Modality],
        settings: GatedSettings,
        seed: int,
        training: TrainingSettings | None = None,
    ) -> None:
        super().__init__(modalities, settings, seed)
        # Its steps are small, so a GPU is no sure gain, and it gets one only when told to.
        device = training_device(training) if training and training.device == "cuda" else "cpu"
        self.network = GatedNetwork(modalities, settings, torch.Generator().manual_seed(seed))
        self._trainer = Trainer(self.network, settings, device)
        self._memory = Memory(settings.memory)
        self._ids = list(range(settings.classes))
        self._counts = torch.zeros(settings.classes, dtype=torch.int64)
        self._centres = torch.zeros(settings.classes, settings.parameters)
        self._spreads = torch.zeros(settings.classes, settings.parameters)
        self._usual_errors = torch.ones(len(modalities))

    def concepts(self) -> dict[int, int]:
        return {at: count for at, count in zip(self._ids, self._counts.tolist(), strict=True) if count}

    def walk(self, class_id: int, steps: int) -> Array:
        """Scaling all softplus units only changes the contrast, so from three on their total is held (figure 11)."""
        points = super().walk(class_id, steps)
        if self.settings.parameters < 3:
            return points
        return (
            points
            * float(self._centres[self._ids.index(class_id)].sum())
            / points.sum(axis=2, keepdims=True).clip(1e-9)
        )

    def extent(self, class_id: int) -> tuple[Array, Array]:
        unit = self._ids.index(class_id)
        centre, spread = self._centres[unit].numpy(), 2 * self._spreads[unit].numpy()
        return np.maximum(centre - spread, 0), centre + spread

    @torch.no_grad()
    def preferred_input(self, class_id: int) -> Observation:
        """The paper's prototypes (figure 9): the direction in each sense that activates this unit most."""
        preferred = {}
        for name in self._senses():
            branch = self.network.branches[name]
            direction = (branch.w[self._ids.index(class_id)] - branch.w.mean(dim=0)) @ branch.autoencoder.weight
            preferred[name] = branch.autoencoder.denormalise(direction / direction.abs().max().clamp(min=1e-9)).numpy()
        return preferred

    def remembered(self) -> list[Remembered]:
        return [Remembered(self.perceive(codes).class_id, codes, number) for number, codes in self._memory.items()]

    def forget(self, class_id: int) -> None:
        """The unit's weights stay, so with further learning it may come back into use, under a new id."""
        self._memory.drop([each.number for each in self.remembered() if each.class_id == class_id])
        unit = self._ids.index(class_id)
        self._counts[unit], self._ids[unit] = 0, max(self._ids) + 1

    def finish(self) -> None:
        self.train(sum(self.settings.stages) - self._trainer.step)

    def train(self, steps: int) -> None:
        """Take further steps on the remembered episodes."""
        if steps <= 0 or not (inputs := self._remembered()):
            return
        present = torch.stack([held for held, _ in inputs.values()])
        rows = present.any(dim=0)
        tables = {name: table[rows] for name, (_, table) in inputs.items()}
        seed = np.random.default_rng([self.seed, self._trainer.step]).integers(2**62)
        self._trainer.train(tables, present[:, rows], steps, torch.Generator().manual_seed(int(seed)))
        due = self._trainer.step % _REVIEW_EVERY < steps or not self._counts.any()
        if self._trainer.stage == 3 and due:
            self._memory.labels[rows.numpy()] = np.take(self._ids, self._review(tables, present[:, rows]).numpy())

    def learn(self, observation: Observation) -> list[Change]:
        self._memory.add(self._checked(observation), UNKNOWN, np.random.default_rng([self.seed, self._memory.seen]))
        if self._memory.seen >= self.settings.gather:
            self.train(self.settings.steps)
        return []

    @torch.no_grad()
    def perceive(self, observation: Observation) -> Belief:
        observation = self._checked(observation)
        inputs = {
            name: self.network.branches[name].autoencoder.normalise(torch.tensor(observation[name]))[None]
            for name in self._senses()
            if name in observation
        }
        if not inputs or not self._counts.any():
            return Belief()
        codes = self.network.encode(inputs)
        classes, parameters = self.network.infer(codes)
        usual = self._usual_errors[[list(self.modalities).index(name) for name in inputs]]
        novelty = novelty_of(float((self._errors(inputs, classes, parameters)[:, 0] / usual).mean()) / _STRANGE)
        opinions = (1 - _DOUBT) * self.network.votes(codes)[:, 0].softmax(dim=1) + _DOUBT / self.settings.classes
        surprise, odd = disagreement(dict(zip(codes, opinions.numpy(), strict=True)))
        confidence, unit = classes[0].max(dim=0)
        if not self._counts[unit]:
            return Belief(novelty=novelty, surprise=surprise, odd_sense=odd)
        return Belief(self._ids[unit], float(confidence), tuple(parameters[0].tolist()), novelty, surprise, odd)

    def reconstruct(self, observation: Observation) -> Observation:
        belief, counts = self.perceive(observation), self.concepts()
        if belief.class_id != UNKNOWN:
            return self.imagine(belief.class_id, belief.parameters)
        return self.imagine(max(counts, key=counts.__getitem__)) if counts else {}

    @torch.no_grad()
    def imagine(self, class_id: int, parameters: Sequence[float] = ()) -> Observation:
        point = torch.from_numpy(self._point(class_id, parameters))
        unit = self._ids.index(class_id)
        point = point if len(parameters) else self._centres[unit]
        classes = torch.eye(self.settings.classes)[[unit]]
        outputs = self.network.decode(self.network.generate(classes, point[None], self._senses()))
        return {name: self.network.branches[name].autoencoder.denormalise(x[0]).numpy() for name, x in outputs.items()}

    def _senses(self) -> list[str]:
        return [name for name, branch in self.network.branches.items() if branch.autoencoder.is_fitted]

    def _remembered(self) -> dict[str, tuple[Tensor, Tensor]]:
        """For each sense that has been met, which episodes hold it, and their normalised inputs."""
        inputs = {}
        for name, branch in self.network.branches.items():
            present, rows = self._memory.table(name)
            if not branch.autoencoder.is_fitted and len(rows) >= min(_MIN_EPISODES, max(len(self._memory), 1)):
                branch.autoencoder.fit_normaliser(rows)
            if branch.autoencoder.is_fitted and len(rows):
                table = torch.zeros(len(present), rows.shape[1]).index_put_(
                    (present,), branch.autoencoder.normalise(rows)
                )
                inputs[name] = present, table
        return inputs

    def _errors(self, inputs: BySense, classes: Tensor, parameters: Tensor) -> Tensor:
        outputs = self.network.decode(self.network.generate(classes, parameters, list(inputs)))
        return torch.stack([(outputs[name] - x).square().sum(dim=1) for name, x in inputs.items()])

    @torch.no_grad()
    def _review(self, inputs: BySense, present: Tensor) -> Tensor:
        """Each remembered episode's unit. Also notes where on its manifold each unit's episodes lie."""
        codes, shares = self.network.encode(inputs), (present / present.sum(dim=0))[..., None]
        classes = self.network.classify(codes, shares)
        parameters, units = self.network.locate(codes, classes, shares), classes.argmax(dim=1)
        members = torch.nn.functional.one_hot(units, self.settings.classes).T
        self._counts = members.sum(dim=1)
        average = members / self._counts.clamp(min=1)[:, None]
        self._centres = average @ parameters
        self._spreads = (average @ (parameters - self._centres[units]).square()).sqrt()
        for name, errors, held in zip(inputs, self._errors(inputs, classes, parameters), present, strict=True):
            self._usual_errors[list(self.modalities).index(name)] = errors[held].quantile(0.9).clamp(min=1e-6)
        return units

    def state(self) -> State:
        review = {
            "counts": self._counts,
            "centres": self._centres,
            "spreads": self._spreads,
            "errors": self._usual_errors,
        }
        state = {key: value.numpy().copy() for key, value in review.items()}
        state |= {"step": np.array(self._trainer.step), "ids": np.array(self._ids)}
        return state | state_of_training(self.network, self._trainer.optimiser) | nested("memory", self._memory.state())

    def restore(self, state: State) -> None:
        review = (torch.tensor(state[key]) for key in ("counts", "centres", "spreads", "errors"))
        self._counts, self._centres, self._spreads, self._usual_errors = review
        self._trainer.step, self._ids = state["step"].item(), state["ids"].tolist()
        restore_training(self.network, self._trainer.optimiser, state)
        self._memory.restore(under("memory", state))
