"""What holds for every binder."""

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score
from support import World

from multimodal_perception.binders import BINDERS, UNKNOWN, Modality, Sequential, build_binder
from multimodal_perception.errors import UserError
from multimodal_perception.settings import load_config, override

# Small enough for a quick test.
QUICK = {"concept.memory": 150}
QUICK |= {
    "gated.memory": 150,
    "gated.gather": 40,
    "gated.steps": 4,
    "gated.stages": [100, 100, 400],
    "gated.hidden_other": 24,
}


def new(kind, seed=0):
    config = override(load_config(), {"binder": kind, "seed": seed} | QUICK)
    return build_binder(config, {name: Modality(size) for name, size in World.SIZES.items()})


def teach(binder, things):
    for thing in things:
        binder.learn(thing)
    return binder


def same_state(one, other):
    return one.keys() == other.keys() and all(np.array_equal(one[key], other[key]) for key in one)


@pytest.fixture(scope="module", params=BINDERS)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def world():
    return World()


@pytest.fixture(scope="module")
def learned(kind, world):
    binder = new(kind)
    for thing in world.things(200)[0]:
        binder.learn(thing)
        if isinstance(binder, Sequential):
            binder.follow(None)
    binder.finish()
    return binder


def test_everything_is_unknown_at_first(kind, world):
    binder = new(kind)
    binder.finish()
    assert binder.perceive(world.thing(0)).class_id == UNKNOWN
    assert binder.reconstruct(world.thing(0)) == binder.concepts() == {}


@pytest.mark.parametrize("senses", ["abc", "ab", "a", "b", "c"])
def test_any_senses_tell_the_classes_apart_and_give_the_others(learned, world, senses):
    things, labels = world.things(60)
    given_senses = [{name: thing[name] for name in senses} for thing in things]
    beliefs = [learned.perceive(each) for each in given_senses]
    assert adjusted_rand_score(labels, [belief.class_id for belief in beliefs]) > 0.85
    known = [index for index, belief in enumerate(beliefs) if belief.class_id != UNKNOWN]
    assert len(known) > 54
    for index in known:
        belief = beliefs[index]
        assert belief.class_id in learned.concepts()
        assert len(belief.parameters) == len(learned.extent(belief.class_id)[0])
        assert all(0 <= value <= 1 for value in (belief.confidence, belief.novelty, belief.surprise))
        assert len(senses) > 1 or belief.surprise == 0
    for name, centres in world.centres.items():
        errors = [learned.reconstruct(given_senses[index])[name] - centres[labels[index]] for index in known]
        assert np.mean(np.square(errors)) < 0.2


def test_strange_things_are_novel_and_mismatched_senses_surprise(learned, world):
    usual = [learned.perceive(world.thing(0)) for _ in range(20)]
    strange = [learned.perceive(thing) for thing in World(seed=9).things(20)[0]]
    mixed = [learned.perceive(world.thing(0) | {"b": world.thing(1)["b"]}) for _ in range(20)]
    assert np.median([each.novelty for each in strange]) > max(each.novelty for each in usual)
    assert np.median([each.surprise for each in mixed]) > max(each.surprise for each in usual)
    assert [each.odd_sense for each in mixed].count("b") > 10
    assert not any(each.odd_sense for each in usual)


def test_only_learning_changes_a_binder(learned, world):
    before = learned.state()
    learned.reconstruct(world.thing(0))
    assert learned.imagine(next(iter(learned.concepts()))).keys() == World.SIZES.keys()
    assert same_state(before, learned.state())


@settings(max_examples=4, phases=[Phase.generate])
@given(pause=st.integers(0, 120), seed=st.integers(0, 9))
def test_saving_and_going_on_equals_not_stopping(kind, pause, seed):
    world = World(seed=seed)
    things = [
        {name: thing[name] for name in world.random.permutation(list(thing))[: 2 + index % 2]}
        for index, thing in enumerate(world.things(170)[0])
    ]
    resumed = new(kind, seed)
    resumed.restore(teach(new(kind, seed), things[:pause]).state())
    whole = teach(new(kind, seed), things)
    assert same_state(teach(resumed, things[pause:]).state(), whole.state())
    assert resumed.perceive(things[0]) == whole.perceive(things[0])


@pytest.mark.parametrize("senses", ["abc", "a"])
def test_constant_input_does_no_harm(kind, senses):
    thing = {name: np.ones(World.SIZES[name]) for name in senses}
    binder = teach(new(kind), [thing] * 60)
    binder.finish()
    belief = binder.perceive(thing)
    assert np.isfinite([belief.confidence, belief.novelty, belief.surprise, *belief.parameters]).all()
    assert all(np.isfinite(features).all() for features in binder.reconstruct(thing).values())


@pytest.mark.parametrize(
    ("thing", "cause"),
    [({}, "some of the senses"), ({"z": [1]}, "'z'"), ({"a": [1, 2]}, r"\(12,\)"), ({"c": [np.nan] * 8}, "NaN")],
)
def test_bad_features_are_refused_and_change_nothing(learned, thing, cause):
    before = learned.state()
    with pytest.raises(UserError, match=cause):
        learned.learn(thing)
    assert same_state(before, learned.state())


def test_a_walk_stays_on_the_manifold_and_moves(learned):
    concept = max(learned.concepts(), key=learned.concepts().get)
    points = learned.walk(concept, 3)
    assert points.shape[1:] == (3, len(learned.extent(concept)[0]))
    first, last = (learned.imagine(concept, point.tolist()) for point in (points[0, 0], points[-1, -1]))
    assert not np.allclose(first["b"], last["b"])
    assert learned.perceive(learned.imagine(concept, points[len(points) // 2, 1].tolist())).class_id == concept


def test_bad_requests_to_imagine_are_refused(learned):
    with pytest.raises(UserError, match="no concept 9999"):
        learned.imagine(9999)
    with pytest.raises(UserError, match="parameters"):
        learned.imagine(next(iter(learned.concepts())), [0.0] * 99)
