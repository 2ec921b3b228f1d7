import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import World

from multimodal_perception.binders import Modality
from multimodal_perception.binders.gwr import GwrBinder
from multimodal_perception.binders.gwr.network import GammaGwr
from multimodal_perception.binders.gwr.neurons import Neurons
from multimodal_perception.settings import GwrSettings

ALPHAS = np.array([0.64391426, 0.23688282, 0.08714432, 0.0320586])  # Table 4 of the paper.


@given(st.integers(0, 999), st.integers(2, 400), st.sampled_from([1e-3, 0.05, 1, 100]), st.booleans())
def test_the_search_is_exact(seed, count, spread, one_sense):
    random, neurons = np.random.default_rng(seed), Neurons(4, 64)
    centres = random.normal(size=(4, 3, 64))
    vectors = random.normal(centres[:, random.integers(3, size=count + 5)], spread).astype(np.float32)
    neurons.put(range(count + 5), vectors)
    for gone in random.choice(count + 5, 5, replace=False):
        neurons.remove(gone)
    mask = (np.arange(64) < (20 if one_sense else 64)).astype(np.float32)
    for query in (random.normal(centres[:, 0], spread), random.normal(0, 30, (4, 64)), vectors[:, neurons.ids[0]]):
        query = query.astype(np.float32)
        plain = ALPHAS @ np.square((query[:, None] - vectors[:, neurons.ids]).astype(float) * mask).sum(axis=2)
        first, second = np.argsort(plain)[:2]
        expected = (neurons.ids[first], plain[first], neurons.ids[second], plain[second])
        assert neurons.match(query, mask, ALPHAS) == pytest.approx(expected, rel=1e-9)


class PlainGwr:
    """The paper's equations, one neuron at a time."""

    def __init__(self, max_age):
        self.w, self.c, self.h, self.ages, self.max_age, self.born = {}, {}, {}, {}, max_age, 0

    def add(self, w, c, *neighbours):
        new, self.born = self.born, self.born + 1
        self.w[new], self.c[new], self.h[new] = w, c, 1.0
        self.ages |= {frozenset([new, each]): 0 for each in neighbours}
        return new

    def learn(self, x, last):
        context = np.zeros((3, len(x)))
        if last in self.w:
            context = np.array([0.5 * self.w[last] + 0.5 * c for c in [self.w[last], *self.c[last][:2]]])
        if len(self.w) < 2:
            return self.add(x, context, *self.w)
        d = {
            j: ALPHAS[0] * np.sum((x - self.w[j]) ** 2) + ALPHAS[1:] @ np.sum((context - self.c[j]) ** 2, 1)
            for j in self.w
        }
        b, s = sorted(d, key=d.get)[:2]
        if np.exp(-d[b]) < 0.01 and self.h[b] < 0.1:
            self.add((self.w[b] + x) / 2, (self.c[b] + context) / 2, b, s)
            self.ages.pop(frozenset([b, s]), None)
            return b
        aged = {edge: age + (b in edge) for edge, age in self.ages.items()} | {frozenset([b, s]): 0}
        self.ages = {edge: age for edge, age in aged.items() if age <= self.max_age}
        self.w = {j: w for j, w in self.w.items() if any(j in edge for edge in self.ages)}
        for i in {j for edge in self.ages if b in edge for j in edge}:
            epsilon, tau = (0.2, 0.3) if i == b else (0.003, 0.1)
            self.w[i] = self.w[i] + epsilon * self.h[i] * (x - self.w[i])
            self.c[i] = self.c[i] + epsilon * self.h[i] * (context - self.c[i])
            self.h[i] += tau * 1.05 * (1 - self.h[i]) - tau
        return b


def test_every_step_follows_the_equations():
    random, network, plain = np.random.default_rng(0), GammaGwr(3, GwrSettings(max_age=3)), PlainGwr(3)
    assert network.alphas == pytest.approx(ALPHAS)
    last = None
    for step in range(1200):
        x = random.normal(3 * np.sin(step / 100), 2, 3)
        winner = network.learn(x, last)
        assert winner == plain.learn(x, last)
        last = winner
    assert plain.born > len(plain.w) > 10
    assert sorted(network.neurons.ids) == sorted(plain.w)
    assert {frozenset([i, j]): age for i, edges in network.edges.items() for j, age in edges.items()} == plain.ages
    for j in plain.w:
        assert network.neurons[j] == pytest.approx(np.vstack([plain.w[j], plain.c[j]]), abs=1e-4)
        assert network.habituation[j] == pytest.approx(plain.h[j])


def taught(frames, passes, **settings):
    binder = GwrBinder({"a": Modality(8), "b": Modality(8)}, GwrSettings(**settings), 0)
    for _ in range(passes):
        binder.follow(None)
        for a, b in frames:
            binder.learn({"a": a, "b": b})
    binder.follow(None)
    return binder


def test_it_grows_up_to_its_cap():
    frames = np.random.default_rng(0).normal(size=(600, 2, 8))
    assert len(taught(frames, 1).network.neurons) > len(taught(frames, 1, max_neurons=20).network.neurons) == 20


def test_a_sequence_is_played_back_in_order():
    frames = np.random.default_rng(0).normal(size=(8, 2, 8))
    binder = taught(frames, 100, insertion=0.5)
    played = [
        binder.weights(neuron)["b"] for neuron in binder.sequence(binder.perceive({"a": frames[0, 0]}).class_id, 4)
    ]
    order = [np.square(frames[:, 1] - each).sum(axis=1).argmin() for each in played]
    assert order == list(range(order[0], min(order[0] + 4, 8)))
    assert len(order) > 1


def test_context_tells_one_frame_in_two_sequences_apart():
    one, two, shared, after_one, after_two = np.random.default_rng(0).normal(size=(5, 8))
    binder = taught(
        [(one, one), (shared, after_one), (two, two), (shared, after_two)], 100, insertion=0.5, expectation=False
    )
    for earlier, before, expected in [(after_two, one, after_one), (after_one, two, after_two)]:
        binder.follow({"a": shared, "b": earlier})
        binder.follow({"a": before})
        assert binder.reconstruct({"a": shared})["b"] == pytest.approx(expected, abs=0.6)


def test_by_default_an_incongruent_pair_also_teaches_what_each_sense_expected():
    (cat, meow), (dog, bark) = pairs = np.random.default_rng(0).normal(size=(2, 2, 8))
    binder, learned = taught(pairs, 30), []
    step = binder.network.learn
    binder.network.learn = lambda x, previous: learned.append(binder.space.split(x)) or step(x, previous)
    binder.learn({"a": cat, "b": bark})
    found = np.array([[each["a"], each["b"]] for each in learned])
    assert found == pytest.approx(np.array([[dog, bark], [cat, meow], [cat, bark]]), abs=0.3)
    assert sum(binder.concepts().values()) == 61  # Imagined pairs are no episodes.


def test_neurons_form_a_few_classes_whose_ids_last():
    world = World(classes=5)
    binder = GwrBinder({name: Modality(size) for name, size in World.SIZES.items()}, GwrSettings(insertion=0.6), 0)
    probes, ids = [world.thing(label) for label in range(5)], []
    for _ in range(2):
        for thing in world.things(250)[0]:
            binder.follow(None)
            binder.learn(thing)
        ids.append([binder.classify_alone(thing) for thing in probes])
    assert (ids[0], len(set(ids[0]))) == (ids[1], 5)
    assert len(binder.concepts()) < 10 < 30 < len(binder.network.neurons)
    assert binder.perceive(probes[0]).neuron in binder.classes.members(ids[0][0])
