"""A small version of each case in benchmarks/open_world.py. test_names.py has the teaching orders."""

from collections import Counter

import numpy as np
import pytest
from sklearn.linear_model import RidgeCV
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import KNeighborsRegressor, NearestCentroid
from support import World

from multimodal_perception import Perception
from multimodal_perception.binders import UNKNOWN, Modality
from multimodal_perception.binders.concept import ConceptBinder, recognition
from multimodal_perception.settings import ConceptSettings


def after(things, binder=None, sizes=World.SIZES, **settings):
    modalities = {name: Modality(size) for name, size in sizes.items()}
    binder = binder or ConceptBinder(modalities, ConceptSettings(**settings), seed=0)
    for thing in things:
        binder.learn(thing)
    return binder


def classes(binder, things, senses="abc"):
    return np.array([binder.perceive({n: x for n, x in thing.items() if n in senses}).class_id for thing in things])


def noises(world, count):
    """One sense alone, another alone, and both together."""
    senses = [("a", "b", "ab")[index % 3] for index in range(count)]
    return [{name: 1.5 * world.random.normal(size=World.SIZES[name]) for name in each} for each in senses]


def test_noise_stays_in_a_bounded_pool_and_takes_nothing_from_the_concepts():
    world = World(6)
    binder, things = after(world.things(120)[0], pool=150), world.things(60)[0]
    concepts, before = binder.concepts(), classes(binder, things)
    after(noises(world, 450), binder)
    assert sum(count for each, count in binder.concepts().items() if each not in concepts) < 10
    assert all(0 <= binder.concepts()[each] - count <= 1 for each, count in concepts.items())
    assert [each.class_id for each in binder.remembered()].count(UNKNOWN) in range(140, 151)
    assert classes(binder, things).tolist() == before.tolist()
    assert np.mean(np.isin(classes(binder, noises(world, 150)), list(concepts))) < 0.1


def test_a_thing_never_met_is_not_named_with_confidence():
    world = World(10, noise=0.5)
    binder = after([world.thing(index % 7) for index in range(210)])
    known, unknown = ([world.thing(label) for label in labels] for labels in ([*range(7)] * 10, [7, 8, 9] * 20))
    for senses in ("abc", "a", "b"):
        confidences = [binder.perceive({name: thing[name] for name in senses}).confidence for thing in unknown]
        assert np.mean(np.array(confidences) >= 0.9) <= 0.1
        assert adjusted_rand_score([*range(7)] * 10, classes(binder, known, senses)) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_concepts_are_born_early_and_confidence_is_honest_meanwhile(seed):
    world = World(10, seed, noise=0.6)
    binder, (things, labels) = after([]), world.things(100)
    for _ in range(6):
        after([world.thing(label) for label in world.random.permutation(10)], binder)
        found, confidence = np.array([(b.class_id, b.confidence) for b in map(binder.perceive, things)]).T
        main = np.array([np.bincount(labels[found == each]).argmax() for each in found])
        assert (main != labels)[confidence >= 0.9].sum() <= 0.05 * (confidence >= 0.9).sum()
    assert adjusted_rand_score(labels, found) > 0.9
    assert (confidence >= 0.9).sum() == 0 < (confidence > 0.5).sum()  # Six episodes may still be a mixture.


@pytest.mark.parametrize("seed", range(3))
def test_a_new_class_is_born_by_its_fifth_example_when_memory_is_full(seed):
    world = World(7, seed, noise=0.5)
    binder = after([world.thing(index % 6) for index in range(240)], memory=120)
    old = binder.concepts()
    after([world.thing(index % 7) for index in range(35)], binder)
    (new,) = binder.concepts().keys() - old.keys()
    assert np.mean(classes(binder, [world.thing(6) for _ in range(20)]) == new) > 0.8


def test_a_lesson_performed_six_times_counts_once():
    world = World(10, noise=0.5)
    lesson = [world.thing(index % 10) for index in range(40)]
    again = [{name: world.random.normal(x, 0.03) for name, x in thing.items()} for thing in lesson * 6]
    assert len(after(again).concepts()) == 10


def test_one_showing_of_each_is_enough_and_unlabelled_episodes_then_help():
    world, binder = World(10, noise=0.8), after([])
    ids, (things, labels) = np.array([binder.teach(world.thing(label))[0] for label in range(10)]), world.things(200)
    at_once = np.mean(classes(binder, things, "a") == ids[labels])
    assert np.mean(classes(binder, things) == ids[labels]) > 0.87
    after(world.things(150)[0], binder)
    assert np.mean(classes(binder, things) == ids[labels]) > 0.98
    assert np.mean(classes(binder, things, "a") == ids[labels]) > at_once


def test_five_showings_do_as_well_as_the_nearest_mean_when_a_thing_has_two_sides():
    random, binder = np.random.default_rng(0), after([], sizes={"a": 30, "b": 1})
    sides = random.normal(size=(20, 2, 30))

    def views(labels):
        return random.normal(sides[labels, np.arange(len(labels)) % 2], 0.7)

    labels, ids = np.repeat(np.arange(20), 5), dict.fromkeys(range(20), UNKNOWN)
    for view, label in zip(shown := views(labels), labels, strict=True):
        ids[label] = binder.teach({"a": view}, ids[label])[0]
    exam = views(truth := np.repeat(np.arange(20), 20))
    ours = np.mean(classes(binder, [{"a": view} for view in exam]) == [ids[label] for label in truth])
    assert ours >= NearestCentroid().fit(shown, labels).score(exam, truth)


@pytest.mark.parametrize("unit", [1e-4, 1e4])
def test_grasps_are_told_by_where_they_end_whatever_the_unit_of_touch(unit):
    random, time = np.random.default_rng(0), np.linspace(0, 1, 20)[:, None]
    ends, pressures = random.uniform(0.5, 1.4, 5)[:, None] + random.normal(0, 0.1, (5, 6)), random.uniform(size=(5, 9))

    def grasp(label):
        closing = np.minimum(time * random.uniform(1.1, 2), 1) ** random.uniform(0.5, 2)
        touch = unit * (closing > 0.9) * random.normal(pressures[label], 0.05)
        return {"hand": (closing * random.normal(ends[label], 0.02), 10), "touch": (touch, 10)}

    senses = {"senses.hand": {"kind": "joints", "names": list("uvwxyz")}, "senses.touch": {"kind": "vector", "size": 9}}
    robot, labels = Perception("scene", senses | {"senses.vision": None, "senses.audio": None}), [*range(5)] * 8
    for label in labels * 2:
        robot.learn(**grasp(label))
    assert adjusted_rand_score(labels, [robot.perceive(hand=grasp(each)["hand"]).class_id for each in labels]) > 0.8


def test_classes_that_share_halves_are_told_apart():
    world = World(5, noise=0.5)

    def pair(label):
        one, other = (world.thing(digit) for digit in divmod(label, 5))
        return {name: np.append(one[name], other[name]) for name in one}

    sizes, labels = {name: 2 * size for name, size in World.SIZES.items()}, np.arange(400) % 25
    binder = after(map(pair, world.random.permutation(labels)), sizes=sizes)
    assert adjusted_rand_score(labels[:200], classes(binder, map(pair, labels[:200]))) > 0.9


def test_many_taught_concepts_are_kept_and_each_percept_solves_a_bounded_problem(monkeypatch):
    world, binder, sizes = World(300, noise=0.1), after([], memory=100), Counter()
    ids = [binder.teach(world.thing(label))[0] for label in range(300)]
    after(noises(world, 30), binder)
    precision = recognition.precision
    monkeypatch.setattr(recognition, "precision", lambda kernel: sizes.update([len(kernel)]) or precision(kernel))
    assert classes(binder, map(world.thing, range(300))).tolist() == ids
    assert 0 < max(sizes) <= 120


def test_a_continuum_is_reconstructed_better_than_by_neighbours_or_a_line():
    angles = np.random.default_rng(0).uniform(0.2, 1.8, (260, 2))
    seen = np.hstack([f(np.cumsum(angles, axis=1)).cumsum(axis=1) for f in (np.cos, np.sin)])  # Elbow and hand.
    binder = after([{"a": x, "b": y} for x, y in zip(seen[:200], angles, strict=False)], sizes={"a": 4, "b": 2})
    guesses = [peer.fit(seen[:200], angles[:200]).predict(seen[200:]) for peer in (KNeighborsRegressor(10), RidgeCV())]
    ours = np.array([binder.reconstruct({"a": x})["b"] for x in seen[200:]])
    assert np.square(ours - angles[200:]).mean() < min(np.square(each - angles[200:]).mean() for each in guesses)


def test_a_minor_aspect_far_out_of_its_range_does_not_hide_a_known_thing():
    world, aspects = World(4), np.repeat([0, 1], [12, 1])
    binder = ConceptBinder({"a": Modality(13, aspects=aspects), "b": Modality(20)}, ConceptSettings(), 0)
    things, labels = world.things(80)
    after([{"a": np.append(each["a"], world.random.normal()), "b": each["b"]} for each in things], binder)
    assert adjusted_rand_score(labels, classes(binder, [{"a": np.append(each["a"], 1000)} for each in things])) > 0.95
    assert set(classes(binder, [{"a": np.append(each["a"] + 1000, 0)} for each in things])) == {UNKNOWN}
