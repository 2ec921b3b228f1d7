"""Binding across situations, in a made-up world where each thing and each word is a point with noise around it."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom

from multimodal_perception.binders import UNKNOWN, Modality
from multimodal_perception.binders.concept.situations import SituatedBinder
from multimodal_perception.binders.concept.situations.detector import Detector
from multimodal_perception.binders.concept.situations.significance import evidence, strays
from multimodal_perception.settings import ConceptSettings
from multimodal_perception.signals.parts import Parts, codes_of, overlap

SIZE, THINGS, HAND = 48, 6, 39
BOXES = np.array([[at / 6, 0.2, (at + 0.9) / 6, 0.6] for at in range(6)])
SPANS = np.array([[0.4 * at, 0.4 * at + 0.35] for at in range(6)])


class World:
    """Thing k is called by word k. The other points are furniture and filler words."""

    def __init__(self, seed=0):
        self.random = np.random.default_rng(seed)
        self.things, self.words = np.random.default_rng(0).normal(size=(2, 40, SIZE))

    def codes(self, points):
        return (points + 0.45 * self.random.normal(size=points.shape)) / np.sqrt(SIZE)

    def view(self, *things, held=True):
        rest = self.random.choice(range(10, HAND), 6 - len(things), replace=False)
        salience = [0.8 if held and not at else 0.4 for at in range(len(things))] + [0.25] * len(rest)
        return Parts.of(self.codes(self.things[[*things, *rest]]), np.array(salience), BOXES)

    def sentence(self, *words):
        said = self.random.permutation([*words, *self.random.choice(range(10, HAND), 6 - len(words), replace=False)])
        return Parts.of(self.codes(self.words[said]), np.ones(6), SPANS)

    def lesson(self, count, held=True):
        """A tenth of the sentences name nothing, and a twentieth what is absent."""
        for _ in range(count):
            named, *others = self.random.permutation(THINGS)[:4].tolist()
            luck, shown = self.random.random(), [named, *others[:2]]
            shown = others if luck < 0.05 else shown if held else self.random.permutation(shown).tolist()
            yield {"vision": self.view(*shown, held=held), "audio": self.sentence(*[named] * (luck < 0.9))}


def binder(**settings):
    modalities = {"vision": Modality(SIZE, is_picture=True, axes=2), "audio": Modality(SIZE, axes=1)}
    return SituatedBinder(modalities, ConceptSettings(**settings), 0)


def taught(lesson, **settings):
    learner = binder(**settings)
    for situation in lesson:
        learner.study(situation)
    return learner


def copy(learner, **settings):
    (other := binder(**settings)).restore(learner.state())
    return other


def first(learner, **situation):
    return learner.notice(situation)[0].belief.class_id


def classes(learner, world):
    """For each thing: the commonest class of its picture and of its word."""
    seen = [Counter(first(learner, vision=world.view(at)) for _ in range(5)) for at in range(THINGS)]
    heard = [Counter(first(learner, audio=world.sentence(at)) for _ in range(5)) for at in range(THINGS)]
    return [[each.most_common(1)[0][0] for each in counts] for counts in (seen, heard)]


def teach(learner, situation, class_id=UNKNOWN):
    return learner.teach(codes_of(situation, learner.attend(situation)), class_id)[0]


@pytest.fixture(scope="module")
def learned():
    return taught(World().lesson(130))


@pytest.mark.parametrize(("seed", "held", "count"), [(1, True, 130), (2, True, 130), (3, False, 340)])
def test_each_thing_gets_one_concept_with_its_word(seed, held, count):
    learner = taught((world := World(seed)).lesson(count, held))
    seen, heard = classes(learner, world)
    assert seen == heard
    assert sorted(seen) == sorted(learner.concepts())


def test_each_thing_in_view_is_noticed_and_the_named_one_comes_first(learned):
    world = World(5)
    ids = classes(learned, world)[0]
    found = learned.notice({"vision": world.view(0, 1, 2), "audio": world.sentence(2)})
    assert [each.belief.class_id for each in found] == [ids[2], ids[0], ids[1]]
    assert [(each.parts["vision"], "audio" in each.parts) for each in found] == [(2, True), (0, False), (1, False)]
    assert found[0].belief.confidence > 0.9


def test_an_unknown_thing_comes_before_a_known_one_that_only_lies_there(learned):
    world = World(6)
    unknown, known = learned.notice({"vision": world.view(8, 1)})
    assert (unknown.belief.class_id, unknown.parts) == (UNKNOWN, {"vision": 0})
    assert known.belief.class_id == classes(learned, world)[0][1]
    assert [(each.belief.class_id, each.parts) for each in learned.notice({"vision": world.view()})] == [(UNKNOWN, {})]


def test_senses_that_have_nothing_to_do_with_each_other_make_no_concept():
    world = World(7)
    pairs = zip(list(world.lesson(150)), list(world.lesson(150)), strict=True)
    assert not taught({"vision": one["vision"], "audio": other["audio"]} for one, other in pairs).concepts()


def test_a_hand_and_the_words_that_always_come_with_it_are_no_concept():
    world = World(8)
    showings = ({"vision": world.view(at, HAND), "audio": world.sentence(at, HAND)} for at in [*range(THINGS)] * 18)
    idle = ({"vision": world.view(), "audio": world.sentence()} for _ in range(108))
    learner = taught(each for pair in zip(showings, idle, strict=True) for each in pair)
    assert len(learner.concepts()) == THINGS
    assert first(learner, vision=world.view(HAND)) == first(learner, audio=world.sentence(HAND)) == UNKNOWN


def test_talk_of_absent_things_changes_no_concept_and_the_pool_stays_bounded(learned):
    learner, world = copy(learned, situations=60), World(9)
    before = classes(learner, world)
    for at in range(200):
        assert not learner.study({"vision": world.view(), "audio": world.sentence(at % THINGS)})
    assert len(learner.state()["situations/pool/numbers"]) == 60
    assert learner.concepts().keys() == learned.concepts().keys()
    for situation in world.lesson(30):
        assert not learner.study(situation)
    assert classes(learner, world) == before


def test_a_restored_binder_goes_on_as_the_first_would():
    lesson = list(World(10).lesson(110))
    one = taught(lesson[:80], situations=70)
    other = copy(one, situations=70)
    for situation in lesson[80:]:
        assert one.notice(situation) == other.notice(situation)
        assert one.study(situation) == other.study(situation)
    assert one.concepts()
    assert all(np.array_equal(value, other.state()[key]) for key, value in one.state().items())


def test_a_taught_thing_is_known_at_once_and_finds_its_word_later():
    learner, world = binder(), World(11)
    ids = [teach(learner, {"vision": world.view(at), "audio": world.sentence(at)}) for at in range(THINGS)]
    assert classes(learner, world) == [ids, [UNKNOWN] * THINGS]
    for situation in world.lesson(130):
        learner.study(situation)
    assert classes(learner, world) == [ids, ids]
    assert sorted(learner.concepts()) == ids


def test_a_correction_moves_that_showing_alone(learned):
    learner, world = copy(learned), World(12)
    before = classes(learner, world)
    learner.vouch(before[0][0])
    learner.study(showing := {"vision": world.view(0), "audio": world.sentence(0)})
    new = teach(learner, showing)
    assert new not in before[0]
    assert first(learner, vision=showing["vision"]) == new
    for situation in world.lesson(20):
        learner.study(situation)
    assert first(learner, vision=showing["vision"]) == new
    assert classes(learner, world) == before


def test_a_showing_can_be_corrected_long_after_it_has_left_the_pool():
    learner, world = binder(situations=50), World(15)
    cup = teach(learner, showing := {"vision": world.view(7, held=False)})
    for _ in range(150):
        teach(learner, {"vision": world.view(8)}, cup + 1 if len(learner.concepts()) > 1 else UNKNOWN)
    assert first(learner, **showing) == cup
    mug = teach(learner, showing)
    assert first(learner, **showing) == mug
    assert cup not in learner.concepts()


def test_a_forgotten_concept_is_not_found(learned):
    learner, world = copy(learned), World(13)
    learner.forget(gone := classes(learner, world)[0][3])
    assert gone not in learner.concepts()
    assert [each[3] for each in classes(learner, world)] == [UNKNOWN, UNKNOWN]


@given(st.integers(0, 1000))
def test_leaving_a_point_out_is_the_same_as_fitting_without_it(seed):
    points = (random := np.random.default_rng(seed)).normal(size=(20, 5))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    whole, at = Detector(points, 6), random.integers(6, 20)
    probes = points[[0, 7, at]]
    without, truth = whole.support(probes, np.full(3, at)), Detector(np.delete(points, at, 0), 6).score(probes)
    assert without / np.linalg.norm(without) == pytest.approx(truth / np.linalg.norm(truth), abs=1e-4)


def test_evidence_is_the_hypergeometric_probability():
    one = other = -np.arange(100.0)
    found, kept = evidence(one, other, members := np.arange(100) < 5)
    assert found == pytest.approx(-np.log(25 * hypergeom.pmf(5, 100, 5, 5)))
    assert (kept == members).all()
    assert evidence(one, other[::-1], members)[0] < 0


def test_a_mixture_is_cut_only_if_both_senses_show_it():
    world, kinds = World(14), [0] * 9 + [1] * 6
    things = world.codes(world.things[kinds])
    assert strays([things, world.codes(world.words[kinds])]).tolist() == [False] * 9 + [True] * 6
    assert not strays([things, world.codes(world.words[[0] * 15])]).any()


def test_overlap_is_a_share_of_the_smaller_place():
    assert overlap(np.array([[0, 0, 4, 4], [3, 3, 9, 9], [5, 0, 6, 1]]), np.array([2, 2, 4, 4])).tolist() == [
        1,
        0.25,
        0,
    ]


def phrases(world, count):
    """Things of four colours. Each sentence has the thing's word and its colour's."""
    for thing, colour in world.random.integers([THINGS, 4], size=(count, 2)).tolist():
        if (thing, colour) != (0, 0):
            yield {"vision": dyed(world, (thing, colour)), "audio": world.sentence(thing, 6 + colour)}


def dyed(world, *pairs, held=True):
    view = world.view(*(thing for thing, _ in pairs), held=held)
    codes = view.codes.astype(float)
    for at, (_, colour) in enumerate(pairs):
        codes[at] += 0.8 * world.things[6 + colour] / np.sqrt(SIZE)
    return Parts.of(codes, view.salience, view.places)


def test_a_colour_is_a_concept_beside_the_things_and_picks_one_of_them():
    learner = taught(phrases(world := World(16), 300))
    colours = [first(learner, audio=world.sentence(6 + at)) for at in range(4)]
    assert (sorted(colours), len(learner.concepts())) == (learner.qualities(), THINGS + 4)
    view = dyed(world, (0, 1), (1, 0), (0, 0), held=False)  # The last was never shown.
    belief, parts = learner.notice({"vision": view, "audio": world.sentence(0, 6)})[0]
    assert (parts["vision"], belief.class_id, belief.also) == (
        2,
        first(learner, audio=world.sentence(0)),
        (colours[0],),
    )


def test_a_word_for_several_things_is_their_kind_and_leaves_them_distinct():
    world = World(17)
    world.things[:3] = 0.75 * world.things[:3] + 0.65 * world.things[9]
    shown = world.random.integers(THINGS, size=200).tolist()
    words = [9 if thing < 3 and world.random.random() < 0.25 else thing for thing in shown]
    learner = taught({"vision": world.view(x), "audio": world.sentence(y)} for x, y in zip(shown, words, strict=True))
    seen, kind = classes(learner, world)[0], first(learner, audio=world.sentence(9))
    assert len({*seen, kind} - {UNKNOWN}) == len(learner.concepts()) == THINGS + 1
    assert learner.broader() == {each: [kind] for each in seen[:3]}
    also = [learner.notice({"vision": world.view(at)})[0].belief.also for at in range(THINGS)]
    assert also == [(kind,)] * 3 + [()] * 3


def test_with_no_such_words_nothing_is_broad(learned):
    assert (learned.broader(), learned.qualities()) == ({}, [])
    assert not any(each.belief.also for situation in World(18).lesson(20) for each in learned.notice(situation))
