import threading

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score
from support import World, correlation

from multimodal_perception.binders import UNKNOWN, Modality
from multimodal_perception.binders.concept import ConceptBinder
from multimodal_perception.binders.concept.identities import Identities
from multimodal_perception.binders.concept.knowledge import Study
from multimodal_perception.settings import ConceptSettings


def taught(things, binder=None, **settings):
    modalities = {name: Modality(len(features)) for name, features in things[0].items()}
    binder = binder or ConceptBinder(modalities, ConceptSettings(**settings), seed=0)
    for thing in things:
        binder.learn(thing)
    binder.finish()
    return binder


def ari(binder, world, senses="abc"):
    things, labels = world.things(200)
    return adjusted_rand_score(
        labels, [binder.perceive({name: thing[name] for name in senses}).class_id for thing in things]
    )


@pytest.mark.parametrize("classes", [1, 2, 7, 20, 50])
def test_it_finds_the_number_of_classes(classes):
    world = World(classes)
    binder = taught(world.things(max(20 * classes, 100))[0])
    assert len(binder.concepts()) == classes
    assert ari(binder, world) > 0.97


@pytest.mark.parametrize("seed", range(6))
def test_two_classes_are_told_apart_early(seed):
    assert len(taught(World(2, seed).things(30)[0]).concepts()) == 2


@pytest.fixture(scope="module")
def grown_up():
    """The state of a binder that is one episode short of a long consolidation."""
    world = World(5)
    return world, taught([world.thing(index % 4) for index in range(449)]).state()


def resumed(state):
    binder = ConceptBinder({name: Modality(size) for name, size in World.SIZES.items()}, ConceptSettings(), 0)
    binder.restore(state)
    return binder


def test_a_long_consolidation_holds_nothing_up_and_a_save_during_it_changes_nothing(grown_up, monkeypatch):
    world, state = grown_up
    released, regrouped = threading.Event(), Study.regrouped
    monkeypatch.setattr(Study, "regrouped", lambda study: released.wait(20) and regrouped(study))
    binder, things = resumed(state), [world.thing(index % 5) for index in range(60)]
    for thing in things[:10]:
        binder.learn(thing)
        binder.perceive(thing)
    assert (sum(binder.concepts().values()), len(binder.remembered())) == (400, 459)
    other = resumed(binder.state())
    released.set()
    for thing in things[10:]:
        assert binder.perceive(thing) == other.perceive(thing)
        binder.learn(thing)
        other.learn(thing)
    assert sum(binder.concepts().values()) == 450
    other.finish()
    assert (sum(other.concepts().values()), len(other.concepts())) == (500, 5)


def test_a_concept_can_be_forgotten_during_a_consolidation(grown_up):
    world, state = grown_up
    binder = resumed(state)
    for label in (0, 0, 1):
        binder.learn(world.thing(label))
    gone = binder.perceive(world.thing(0)).class_id
    binder.forget(gone)
    binder.catch_up()
    assert (len(binder.concepts()), len(binder.remembered()), gone in binder.concepts()) == (3, 337, False)


def test_what_is_private_to_a_sense_makes_no_concept():
    world = World()
    speakers = 2 * world.random.normal(size=(3, 20))
    things = [thing | {"b": thing["b"] + speakers[index % 3]} for index, thing in enumerate(world.things(300)[0])]
    assert len(taught(things).concepts()) == 4


def test_styles_that_coincide_by_chance_seldom_split_a_concept():
    def concepts(seed):
        random = np.random.default_rng(seed)
        centres, styles = random.normal(size=(2, 3, 12)), 0.5 * random.normal(size=(2, 16, 12))

        def sensed(sense, label):
            return centres[sense, label] + styles[sense, random.integers(16)] + 0.1 * random.normal(size=12)

        return len(taught([{"a": sensed(0, index % 3), "b": sensed(1, index % 3)} for index in range(160)]).concepts())

    counts = sorted(map(concepts, range(10)))
    assert counts[:9] == [3] * 9


def test_a_shuffled_sense_learns_nothing_and_spoils_nothing():
    world = World()
    things = [
        thing | {"c": other["c"]} for thing, other in zip(world.things(300)[0], world.things(300)[0], strict=True)
    ]
    binder = taught(things)
    assert ari(binder, world) > 0.97
    assert abs(ari(binder, world, "c")) < 0.02


@pytest.mark.parametrize("seed", range(3))
def test_twins_learn_from_a_sense_that_is_often_wrong(seed):
    world = World(6, seed)
    things = world.things(300)[0]
    for thing, other in zip(things, world.things(300)[0], strict=True):
        thing["b"] = np.resize(thing["a"], 20)
        thing["c"] = (other if world.random.random() < 0.25 else thing)["c"]
    assert ari(taught(things), world, "a") > 0.95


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
    assert identities.carry_over(labels, np.array([0, 0, 0, 1, 1, 1])).tolist() == [3, 3, 3, 4, 4, 4]
    assert identities.merges == {1: 3, 0: 3}


def test_a_coarse_sense_does_not_hold_the_others_back():
    world = World(6)
    world.centres["c"] = world.centres["c"][np.arange(6) % 2]
    assert len(taught(world.things(200)[0]).concepts()) == 6


def test_unlike_forms_of_one_thing_stay_one_concept():
    world = World(5)
    world.centres["c"][4] = world.centres["c"][3]
    things = world.things(300)[0]
    for thing in things:
        thing["b"] = np.resize(thing["a"], 20)  # A stroke and its picture.
    binder = taught(things)
    assert len(binder.concepts()) == 4


def test_a_rare_kind_gets_a_concept():
    world = World(5)
    binder = taught([world.thing(4 if index % 75 == 9 else index % 4) for index in range(300)])
    (rare,) = (concept for concept, count in binder.concepts().items() if count == 4)
    assert [binder.perceive(world.thing(4)).class_id for _ in range(20)].count(rare) > 14


def test_senses_never_met_together_are_linked_through_a_third():
    world = World()
    things = [
        {name: thing[name] for name in ("ab", "ac")[index % 2]} for index, thing in enumerate(world.things(200)[0])
    ]
    binder = taught(
        things, ConceptBinder({name: Modality(size) for name, size in World.SIZES.items()}, ConceptSettings(), 0)
    )
    imagined = [binder.reconstruct({"b": world.thing(label)["b"]})["c"] for label in range(4)]
    assert np.array(imagined) == pytest.approx(world.centres["c"], abs=0.3)


def test_repeats_make_no_concepts_unless_they_are_all_there_is():
    world, exact = World(), World(noise=0)
    assert len(taught(world.things(60)[0] * 4).concepts()) == len(taught(exact.things(100)[0]).concepts()) == 4


def test_a_sense_that_repeats_a_few_recordings_still_knows_new_ones():
    world = World()
    words = [[world.thing(label)["a"] for _ in range(12)] for label in range(4)]
    things = [world.thing(index % 4) | {"a": words[index % 4][index // 4 % 12]} for index in range(200)]
    assert ari(taught(things), world, "a") > 0.9


@pytest.mark.parametrize("directions", [1, 3])
def test_the_number_of_parameters_comes_from_the_data(directions):
    world = World(1, noise=0.05)
    things = [
        thing | {"a": thing["a"] + np.resize(world.random.normal(size=directions), 12)}
        for thing in world.things(100)[0]
    ]
    binder = taught([{"a": thing["a"], "b": thing["a"][::-1]} for thing in things])
    assert {binder.dimensions(concept) for concept in binder.concepts()} == {directions}


def test_a_reconstruction_is_led_by_detail_that_the_descriptor_leaves_out():
    world, styles = World(2, noise=0.05), np.random.default_rng(0).normal(size=120)
    things = [
        {"a": np.append(thing["a"], style), "b": np.append(thing["b"], style), "c": thing["c"]}
        for thing, style in zip(world.things(120)[0], styles, strict=True)
    ]
    coarse = {"describe": lambda features: features[:-1], "detail": lambda features: features[-1:]}
    modalities = {"a": Modality(13, **coarse), "b": Modality(21, **coarse), "c": Modality(8)}
    binder, walk = taught(things, ConceptBinder(modalities, ConceptSettings(), 0)), np.linspace(-1, 1, 9)
    imagined = [binder.reconstruct({"a": np.append(world.thing(0)["a"], style)})["b"][-1] for style in walk]
    assert imagined == pytest.approx(walk, abs=0.25)


def test_variants_teach_a_sense_what_to_ignore():
    world = World(4, noise=0.5)
    accent = 0.6 * (world.centres["a"][1] - world.centres["a"][0])
    things, accented = world.things(200)[0], [{"a": world.thing(0)["a"] + accent} for _ in range(30)]

    def understood(vary):
        modalities = {"a": Modality(12, vary=vary), "b": Modality(20), "c": Modality(8)}
        binder = taught(things, ConceptBinder(modalities, ConceptSettings(), 0))
        return [binder.perceive(thing).class_id for thing in accented].count(binder.perceive(world.thing(0)).class_id)

    assert understood(lambda features: [features + accent, features + accent / 2]) > understood(None) + 5
