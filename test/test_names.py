"""A name belongs to the episodes that it was given for, with every binder."""

import numpy as np
import pytest
from support import World, world_robot

from multimodal_perception import Perception, UserError
from multimodal_perception.binders import BINDERS, UNKNOWN
from multimodal_perception.models import load_model

PAPERS = ["gated", "gwr"]


@pytest.fixture
def world():
    return World(classes=5)


@pytest.fixture(scope="module")
def schooled(tmp_path_factory):
    """Gives a robot that has met the first three classes, and has no name for any."""
    folder = tmp_path_factory.mktemp("schooled")

    def load(binder="concept"):
        if not (folder / binder).exists():
            robot = world_robot(binder)
            show(robot, World(classes=5, seed=0), [0, 1, 2] * 30)
            robot.save(folder / binder)
        return Perception.load(folder / binder)

    return load


@pytest.fixture
def later(world):
    """The same world, with things that no schooled robot has met."""
    world.random = np.random.default_rng(1)
    return world


def show(robot, world, labels):
    for label in labels:
        robot.learn(**world.thing(label))
    robot.finish()


def said(robot, things):
    return [robot.perceive(**thing).class_name for thing in things]


def given(robot):
    return sorted(each.name for each in robot.concepts() if each.name != f"concept_{each.id}")


def reopened(robot, folder):
    robot.save(folder / "model")
    return Perception.load(folder / "model")


def events(robot, folder):
    robot.save(folder / "model")
    return list(load_model(folder / "model").history.events)


def test_one_showing_makes_a_concept_and_a_second_adds_to_it(world, tmp_path):
    robot = world_robot()
    cup, dog = robot.teach("cup", **world.thing(0)), robot.teach(name="dog", **world.thing(1))
    assert (cup.class_name, cup.confidence, dog.class_name) == ("cup", 1, "dog")
    assert said(robot, [world.thing(0), world.thing(1)]) == ["cup", "dog"]
    robot = reopened(robot, tmp_path)
    assert robot.teach("cup", b=world.thing(0)["b"]).class_id == cup.class_id
    assert robot.concepts() == [(cup.class_id, "cup", 2), (dog.class_id, "dog", 1)]


def test_a_name_joins_senses_that_never_came_together(later, schooled):
    robot = schooled()
    robot.teach("cup", a=later.thing(3)["a"])
    robot.teach("cup", b=later.thing(3)["b"])
    assert said(robot, [{name: later.thing(3)[name]} for name in "ab"]) == ["cup", "cup"]
    assert robot.imagine("cup").keys() >= {"a", "b"}


@pytest.mark.parametrize("binder", BINDERS)
def test_teaching_a_known_thing_names_its_concept(binder, later, schooled, tmp_path):
    robot, things = schooled(binder), [later.thing(label) for label in range(3)]
    before = [robot.perceive(**thing).class_id for thing in things]
    assert [robot.teach(name, **thing).class_id for name, thing in zip("xy", things, strict=False)] == before[:2]
    assert said(reopened(robot, tmp_path), things) == ["x", "y", f"concept_{before[2]}"]


@pytest.mark.parametrize("binder", BINDERS)
def test_a_name_given_before_any_learning_goes_to_its_thing(binder, world, tmp_path):
    robot, things = world_robot(binder), [world.thing(label) for label in range(3)]
    robot.teach("cup", **things[0])
    robot = reopened(robot, tmp_path)
    show(robot, world, [0, 1, 2] * 25)
    assert [name == "cup" for name in said(robot, things)] == [True, False, False]
    assert binder != "concept" or said(robot, [world.thing(0) for _ in range(10)]) == ["cup"] * 10


@pytest.mark.parametrize("learned_first", [False, True])
def test_a_new_thing_does_not_take_the_name_of_an_old_one(learned_first, later, schooled):
    robot, cat = schooled(), later.thing(3)
    robot.name(dog := robot.perceive(**later.thing(0)).class_id, "dog")
    if learned_first:
        robot.learn(**cat)
    before = robot.concepts()
    percept = robot.teach("cat", **cat)
    assert robot.concepts() == [*before, (percept.class_id, "cat", 1)]
    assert (robot.perceive(**later.thing(0)).class_id, said(robot, [later.thing(0), cat])) == (dog, ["dog", "cat"])


def test_a_correction_moves_one_episode_and_renames_nothing_else(later, schooled):
    robot, mug = schooled(), later.thing(0)
    robot.name(robot.learn(**mug).class_id, "cup")
    before = {each.name: each.episodes for each in robot.concepts()}
    robot.teach("mug", **mug)
    assert {each.name: each.episodes for each in robot.concepts()} == before | {"cup": before["cup"] - 1, "mug": 1}
    assert said(robot, [mug, *(later.thing(0) for _ in range(9))]) == ["mug", *["cup"] * 9]


@pytest.mark.parametrize("binder", BINDERS)
def test_a_slip_of_the_tongue_is_taken_back(binder, later, schooled):
    robot, thing = schooled(binder), later.thing(3)
    robot.teach("cpu", **thing)
    robot.teach("cup", **thing)
    assert (given(robot), said(robot, [thing])) == (["cup"], ["cup"])


def test_learning_never_merges_two_named_concepts(later, schooled):
    robot, things = schooled(), [later.thing(3), later.thing(3)]
    ids = [robot.teach(name, **thing).class_id for name, thing in zip(("cup", "mug"), things, strict=True)]
    show(robot, later, [3, 3, 0] * 40)
    assert {each.id: each.name for each in robot.concepts() if each.id in ids} == {ids[0]: "cup", ids[1]: "mug"}


@pytest.mark.parametrize("binder", PAPERS)
def test_a_binder_that_cannot_move_an_episode_says_so_and_changes_nothing(binder, later, schooled, tmp_path):
    robot, thing = schooled(binder), later.thing(0)
    robot.name(robot.perceive(**thing).class_id, "dog")
    robot.save(tmp_path / "before")
    with pytest.raises(UserError, match="cannot tell that from 'dog'"):
        robot.teach("cat", **thing)
    robot.save(tmp_path / "after")
    assert (tmp_path / "after").read_bytes() == (tmp_path / "before").read_bytes()


@pytest.mark.parametrize("binder", BINDERS)
@pytest.mark.parametrize("how", ["name", "teach"])
def test_no_two_concepts_have_one_name(binder, how, later, schooled, tmp_path):
    robot, things = schooled(binder), [later.thing(0), later.thing(1)]
    first, second = (robot.perceive(**thing).class_id for thing in things)
    robot.teach("café", **things[0]) if how == "teach" else robot.name(first, "café")
    robot.name(second, " cafe\N{COMBINING ACUTE ACCENT} ")
    robot = reopened(robot, tmp_path)
    assert (given(robot), [robot.perceive(**thing).class_id for thing in things]) == (["café"], [first, first])
    assert robot.imagine("cafe\N{COMBINING ACUTE ACCENT}").keys() == robot.imagine(second).keys() == World.SIZES.keys()


@pytest.mark.parametrize("binder", BINDERS)
def test_taught_concepts_are_merged_renamed_and_forgotten(binder, later, schooled):
    robot, things = schooled(binder), [later.thing(label) for label in range(3)]
    for name, thing in zip(("cup", "mug"), things, strict=False):
        robot.teach(name, **thing)
    robot.merge("cup", into="mug")
    assert said(robot, things[:2]) == ["mug", "mug"]
    robot.merge("mug", into=robot.perceive(**things[2]).class_id)
    assert said(robot, things) == ["mug"] * 3
    robot.name("mug", "beaker")
    assert (given(robot), said(robot, things)) == (["beaker"], ["beaker"] * 3)
    robot.forget("beaker")
    assert given(robot) == []


def test_a_merge_into_a_gwr_class_lapses_with_its_last_neuron(schooled, tmp_path):
    schooled("gwr").save(tmp_path / "model")
    model = load_model(tmp_path / "model")
    gone, heir, *_ = model.catalogue.concepts()
    model.teacher.name(heir, "cup")
    model.teacher.merge(gone, heir)
    model.binder.forget(heir)  # Unknown to the catalogue, as when the last edges age.
    assert model.catalogue.concepts() == model.binder.concepts()
    assert model.teacher.name(gone, "cup") == gone


@pytest.mark.parametrize("name", ["", " ", "a\nb", "x" * 201, "unknown", "concept_7", 7])
def test_a_bad_name_is_refused_and_teaches_nothing(name, world):
    robot = world_robot()
    with pytest.raises(UserError, match="name"):
        robot.teach(name, **world.thing(0))
    assert robot.concepts() == []


def test_the_history_tells_how_each_concept_came_and_went(later, schooled, tmp_path):
    robot = schooled()
    first, second, third = (robot.perceive(**later.thing(label)).class_id for label in range(3))
    robot.learn(**(mug := later.thing(0)))
    robot.name(first, "cup")
    slip, split = (robot.teach(name, **mug).class_id for name in ("mgu", "mug"))
    born = robot.teach("cat", **later.thing(3)).class_id
    robot.merge(second, into="cup")
    robot.forget(third)
    history = events(robot, tmp_path)
    assert {first, second, third} <= {each.class_id for each in history[:-10] if each.kind in ("born", "split")}
    assert history[-10:] == [
        (91, "named", first, UNKNOWN, "cup"),
        (91, "split", slip, first, ""),
        (91, "named", slip, UNKNOWN, "mgu"),
        (91, "retired", slip, split, ""),
        (91, "split", split, slip, ""),
        (91, "named", split, UNKNOWN, "mug"),
        (91, "born", born, UNKNOWN, ""),
        (91, "named", born, UNKNOWN, "cat"),
        (91, "merged", second, first, ""),
        (91, "forgotten", third, UNKNOWN, ""),
    ]
    assert robot.imagine(slip)["a"].positions == pytest.approx(robot.imagine("mug")["a"].positions)


@pytest.mark.parametrize("seed", range(3))
def test_in_any_order_of_learning_and_teaching_each_name_keeps_its_episodes(seed, tmp_path):
    world, robot, taught = World(classes=5, seed=seed), world_robot(), []
    for thing, label in zip(*world.things(120), strict=True):
        robot.learn(**thing)
        if (chance := world.random.random()) < 0.04:
            robot.teach(f"kind {(label + 1) % 5}", **thing)
        if chance < 0.12:
            taught.append((thing, robot.teach(f"kind {label}", **thing).class_name))
    things, names = zip(*taught, strict=True)
    assert (given(robot), said(robot, things)) == (sorted(set(names)), list(names))
    living = set()
    for event in events(robot, tmp_path):
        living = living - {event.class_id} if event.kind == "retired" else living | {event.class_id}
    assert living == {each.id for each in robot.concepts()}
