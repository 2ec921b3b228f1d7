import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score
from support import World, correlation

from multimodal_perception.binders import UNKNOWN, Modality
from multimodal_perception.binders.concept import ConceptBinder
from multimodal_perception.binders.concept.identities import Identities
from multimodal_perception.settings import ConceptSettings


def taught(things, binder=None, **settings):
    modalities = {name: Modality(len(features)) for name, features in things[0].items()}
    binder = binder or ConceptBinder(modalities, ConceptSettings(**settings), seed=0)
    for thing in things:
        binder.learn(thing)
    return binder


def ari(binder, world, senses="abc"):
    things, labels = world.things(200)
    return adjusted_rand_score(
        labels, [binder.perceive({name: thing[name] for name in senses}).class_id for thing in things]
    )


@pytest.mark.parametrize("classes", [1, 2, 7, 20])
def test_it_finds_the_number_of_classes(classes):
    world = World(classes)
    binder = taught(world.things(max(20 * classes, 100))[0])
    assert len(binder.concepts()) == classes
    assert ari(binder, world) > 0.97


def test_what_is_private_to_a_sense_makes_no_concept():
    world = World()
    speakers = 2 * world.random.normal(size=(3, 20))
    things = [thing | {"b": thing["b"] + speakers[index % 3]} for index, thing in enumerate(world.things(300)[0])]
    assert len(taught(things).concepts()) == 4


def test_a_shuffled_sense_learns_nothing_and_spoils_nothing():
    world = World()
    things = [
        thing | {"c": other["c"]} for thing, other in zip(world.things(300)[0], world.things(300)[0], strict=True)
    ]
    binder = taught(things)
    assert ari(binder, world) > 0.97
    assert abs(ari(binder, world, "c")) < 0.02


def test_old_concepts_keep_their_ids_when_memory_is_full():
    world = World(5)
    binder = taught([world.thing(index % 3) for index in range(100)], memory=100)
    before = [binder.perceive(world.thing(label)).class_id for label in range(3)]
    taught([world.thing(3 + index % 2) for index in range(600)], binder)
    assert [binder.perceive(world.thing(label)).class_id for label in range(3)] == before
    assert (len(binder.concepts()), sum(binder.concepts().values())) == (5, 100)


def test_a_parameter_carries_shared_variation_across_senses():
    world = World(3, noise=0.15)
    styles = world.random.normal(size=300)
    things = [
        thing | {name: thing[name] + 0.25 * style for name in "ab"}
        for thing, style in zip(world.things(300)[0], styles, strict=True)
    ]
    binder = taught(things)
    walk = np.linspace(-1.5, 1.5, 20)
    imagined = [binder.reconstruct({"a": world.centres["a"][0] + 0.25 * style})["b"].mean() for style in walk]
    assert correlation(imagined, walk) > 0.95


def test_ids_follow_their_episodes_and_are_never_used_again():
    identities = Identities()
    labels = identities.carry_over(np.full(6, UNKNOWN), np.array([7, 7, 7, 7, 9, 9]))
    assert labels.tolist() == [0, 0, 0, 0, 1, 1]
    labels = identities.carry_over(labels, np.zeros(6))
    assert (labels.tolist(), identities.merges) == ([0] * 6, {1: 0})
    assert identities.carry_over(labels, np.array([0, 1, 1, 1, 1, 1])).tolist() == [2, 0, 0, 0, 0, 0]
