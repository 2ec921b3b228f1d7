import numpy as np
import pytest
import torch
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score
from support import World

from multimodal_perception.binders import UNKNOWN, Modality
from multimodal_perception.binders.gated import GatedBinder
from multimodal_perception.binders.gated.network import GatedNetwork
from multimodal_perception.settings import GatedSettings, load_config

MODALITIES = {name: Modality(size) for name, size in World.SIZES.items()}


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    return np.exp(x) / np.exp(x).sum()


def random_network(senses):
    random = torch.Generator().manual_seed(0)
    settings = GatedSettings(units="sigmoid", hidden_other=7, classes=4, parameters=3)
    network = GatedNetwork({name: MODALITIES[name] for name in senses}, settings, random).requires_grad_(False)
    for value in network.parameters():
        value.normal_(0, 0.6, generator=random)
    matrices = {
        name: {key: value.numpy() for key, value in b.named_parameters()} for name, b in network.branches.items()
    }
    return network, matrices


def test_the_forward_pass_is_equation_5():
    network, matrices = random_network("a")
    m, v = matrices["a"], np.random.default_rng(0).random(7)
    gate = m["w_c"] @ softmax(m["w"] @ v + m["class_bias"])
    h = np.log1p(np.exp(m["w_h"] @ (gate * (m["w_v"] @ v)) + network.parameter_bias.numpy()))
    expected = sigmoid(m["w_v"].T @ (gate * (m["w_h"].T @ h)) + m["code_bias"])
    found = network.generate(*network.infer({"a": torch.tensor(v[None]).float()}), ["a"])["a"]
    assert found[0].numpy() == pytest.approx(expected, abs=1e-5)


def test_the_class_layer_is_equation_6():
    network, matrices = random_network("ab")
    random = np.random.default_rng(0)
    v, omega, eta = random.random((2, 7)), random.random(4), random.normal(0, 2, 4)
    one, two = (m["w"] @ code + m["class_bias"] for m, code in zip(matrices.values(), v, strict=True))
    codes = dict(zip("ab", torch.tensor(v[:, None]).float(), strict=True))
    found = network.classify(codes, torch.tensor(np.array([omega, 1 - omega])[:, None]), torch.tensor(eta))
    assert found[0].numpy() == pytest.approx(softmax(omega * one + (1 - omega) * two + eta), abs=1e-5)


def small(**settings):
    return GatedBinder(
        MODALITIES, GatedSettings(hidden_other=16, gather=30, steps=5, stages=(20, 20, 20), **settings), 0
    )


def test_each_stage_trains_its_own_layers_and_answers_begin_with_the_last():
    binder, world, branch_of = small(), World(), lambda b: b.network.branches["a"]

    def changes(episodes):
        before = [value.clone() for value in (branch_of(binder).autoencoder.weight, branch_of(binder).w_v)]
        for thing in world.things(episodes)[0]:
            binder.learn(thing)
        after = (branch_of(binder).autoencoder.weight, branch_of(binder).w_v)
        return [not torch.equal(*pair) for pair in zip(before, after, strict=True)] + [bool(binder.concepts())]

    assert changes(29) == [False, False, False]
    assert changes(4) == [True, False, False]
    assert changes(3) == [False, True, False]
    assert binder.perceive(world.thing(0)).class_id == UNKNOWN
    assert changes(5) == changes(5) == [True, True, True]


@pytest.mark.parametrize("parameters", [0, 1, 3])
def test_a_lesson_that_ends_early_finishes_its_stages(parameters):
    binder = small(parameters=parameters)
    for thing in World().things(20)[0]:
        binder.learn(thing)
    binder.finish()
    assert binder.state()["step"] == 60
    concept = next(iter(binder.concepts()))
    assert binder.walk(concept, 4).shape == {0: (1, 1, 0), 1: (1, 4, 1), 3: (4, 4, 3)}[parameters]
    assert binder.imagine(concept).keys() == binder.preferred_input(concept).keys() == MODALITIES.keys()


def test_the_papers_preset_learns_from_a_random_start():
    """scikit-learn's small digits, with the paper's rates and a third of its steps. One unit for all would score 0."""
    digits, settings = load_digits(), load_config("droniou2015").gated
    settings = settings.model_copy(update={"stages": (1000, 1000, 1000), "gather": 10**6})
    binder, pictures = GatedBinder({"a": Modality(64, is_picture=True)}, settings, 0), digits.data / 16
    for picture in pictures[:1000]:
        binder.learn({"a": picture})
    binder.finish()
    classes = [binder.perceive({"a": picture}).class_id for picture in pictures[1000:1400]]
    assert (settings.start, len(binder.concepts()) >= 7) == ("random", True)
    assert adjusted_rand_score(digits.target[1000:1400], classes) > 0.4


def test_a_forgotten_id_is_never_used_again():
    binder, world = small(), World()
    for thing in world.things(60)[0]:
        binder.learn(thing)
    binder.forget(gone := next(iter(binder.concepts())))
    for thing in world.things(100)[0]:
        binder.learn(thing)
        assert gone not in (binder.perceive(thing).class_id, *binder.concepts())
