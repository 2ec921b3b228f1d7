import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score
from support import World, correlation

from multimodal_perception.binders import UNKNOWN, Modality
from multimodal_perception.binders.concept import ConceptBinder
from multimodal_perception.binders.concept.regression import leave_one_out, precision, squared_distances
from multimodal_perception.settings import ConceptSettings


def taught(things, binder=None, **settings):
    modalities = {name: Modality(len(features)) for thing in things for name, features in thing.items()}
    binder = binder or ConceptBinder(modalities, ConceptSettings(**settings), seed=0)
    for thing in things:
        binder.learn(thing)
    return binder


def ari(binder, world, senses="abc"):
    things, labels = world.things(200)
    return adjusted_rand_score(
        labels, [binder.perceive({name: thing[name] for name in senses}).class_id for thing in things]
    )


@pytest.mark.parametrize("seed", range(3))
def test_the_closed_form_equals_leaving_each_point_out(seed):
    random = np.random.default_rng(seed)
    distances, targets = squared_distances(random.normal(size=(12, 3))), random.normal(size=12)
    kernel = np.exp(-distances / distances.mean())
    others = [np.arange(12) != at for at in range(12)]
    slow = [kernel[at, rest] @ precision(kernel[np.ix_(rest, rest)]) @ targets[rest] for at, rest in enumerate(others)]
    assert leave_one_out(distances) @ targets == pytest.approx(slow)


@pytest.mark.parametrize("classes", [2, 3, 7, 20])
def test_it_finds_the_number_of_classes(classes):
    world = World(classes)
    binder = taught(world.things(max(20 * classes, 100))[0])
    assert len(binder.concepts()) == classes
    assert ari(binder, world) > 0.97


@pytest.mark.parametrize("seed", range(3))
def test_a_world_of_one_thing_makes_at_most_one_concept(seed):
    assert len(taught(World(1, seed).things(100)[0]).concepts()) <= 1


@pytest.mark.parametrize("seed", range(6))
def test_two_classes_are_told_apart_early(seed):
    assert len(taught(World(2, seed).things(30)[0]).concepts()) == 2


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
    assert max(binder.perceive({"c": thing["c"]}).confidence for thing in world.things(100)[0]) < 0.9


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
    taught([world.thing(3 + index % 2) for index in range(300)], binder)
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


def test_the_changes_account_for_every_id_and_none_is_used_again():
    world, living, used = World(8, noise=1.1), set(), []
    binder = taught(world.things(1)[0])
    for thing in world.things(150)[0]:
        for kind, class_id, _ in binder.learn(thing):
            living ^= {class_id}
            used += [class_id] * (kind != "retired")
        assert living == binder.concepts().keys()
    assert len(living) < len(used) == len(set(used))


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
    binder = taught(things)
    imagined = [binder.reconstruct({"b": world.thing(label)["b"]})["c"] for label in range(4)]
    assert np.array(imagined) == pytest.approx(world.centres["c"], abs=0.3)


@pytest.mark.parametrize("seed", range(3))
def test_concepts_do_not_merge_because_half_their_episodes_have_only_twins(seed):
    world = World(8, seed, noise=0.6)
    things = [
        {"a": thing["a"]} | ({"b": np.resize(thing["a"], 20)} if index % 2 else {"c": thing["c"]})
        for index, thing in enumerate(world.things(240)[0])
    ]
    assert ari(taught(things), world, "a") > 0.75


def test_repeats_make_no_concepts_unless_they_are_all_there_is():
    world, exact = World(), World(noise=0)
    assert len(taught(world.things(60)[0] * 4).concepts()) == len(taught(exact.things(100)[0]).concepts()) == 4


def test_a_sense_that_repeats_a_few_recordings_still_knows_new_ones():
    world = World(noise=0.6)
    words = [[world.thing(label)["a"] for _ in range(6)] for label in range(4)]
    things = [world.thing(index % 4) | {"a": words[index % 4][index // 4 % 6]} for index in range(200)]
    assert ari(taught(things), world, "a") > 0.9


def test_a_name_for_an_even_mixture_goes_to_neither_half():
    world = World(4)
    binder = ConceptBinder({name: Modality(size) for name, size in World.SIZES.items()}, ConceptSettings(), 0)
    binder.adopt([(0, world.thing(0)), (0, world.thing(1))], next_id=4)
    binder.vouch(0)
    binder.adopt([(label, world.thing(label)) for label in [0, 1, 2, 3] * 12], next_id=4)
    taught(world.things(20)[0], binder)
    found = [binder.perceive(world.thing(label)).class_id for label in range(4)]
    assert (found[1:], found[0] in (UNKNOWN, 0, 1, 2, 3)) == ([1, 2, 3], False)


@pytest.mark.parametrize("directions", [1, 3])
def test_the_number_of_parameters_comes_from_the_data(directions):
    world = World(1, noise=0.05)
    things = [
        thing | {"a": thing["a"] + np.resize(world.random.normal(size=directions), 12)}
        for thing in world.things(100)[0]
    ]
    binder, class_id = taught([{"a": things[0]["a"], "b": things[0]["a"]}]), UNKNOWN
    for thing in things:
        class_id = binder.teach({"a": thing["a"], "b": thing["a"][::-1]}, class_id)[0]
    assert len(binder.extent(class_id)[0]) == directions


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

    def understood(variants):
        modalities = {"a": Modality(12, variants=variants), "b": Modality(20), "c": Modality(8)}
        binder = taught(things, ConceptBinder(modalities, ConceptSettings(), 0))
        return [binder.perceive(thing).class_id for thing in accented].count(binder.perceive(world.thing(0)).class_id)

    assert understood(lambda features: [features + accent, features + accent / 2]) > understood(lambda _: []) + 5
