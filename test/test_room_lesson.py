import json
import sys
from collections import Counter
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest
from support import cli

from multimodal_perception.errors import UserError
from multimodal_perception.evaluation.room import iou
from multimodal_perception.recordings.bag import Bag
from multimodal_perception.recordings.labels import NO_THING, read_labels
from multimodal_perception.signals.decoding import to_picture
from multimodal_perception.signals.samples import SECOND
from multimodal_perception.simulation.room import boxes_at, labels_of, load_room_material, perform, showings
from multimodal_perception.simulation.room.acoustics import measured_responses
from multimodal_perception.simulation.room.speech import RATE, Sentence
from multimodal_perception.simulation.room.splits import divide


@pytest.fixture(scope="module")
def material():
    return load_room_material(None)


def frames_of(lesson, seed=0):
    return np.array([sample.pixels for kind, _, sample in perform(lesson, seed) if kind == "vision"])


def sound_of(lesson, seed=0):
    return np.concatenate([sample.samples for kind, _, sample in perform(lesson, seed) if kind == "audio"])


def test_things_are_named_equally_often_among_sentences_that_name_nothing_in_view(material):
    labels = labels_of(showings(material, 160, 0))
    assert Counter(each.label for each in labels) == dict.fromkeys(material.things, 20) | {NO_THING: 24}
    absent = [each for each in labels if each.said and each.label == NO_THING]
    assert len(absent) == 8 and {bool(each.held) for each in absent} == {True, False}
    for each in labels:
        assert each.said not in dict(each.others)
        assert bool(each.word) == bool(each.said)
        if each.label != NO_THING:
            assert each.label == each.held == each.said and len(each.others) <= 2
            assert each.start <= each.word[0] < each.word[1] <= each.end
    pauses = np.array([after.start - before.end for before, after in pairwise(labels)])
    assert pauses.min() == pytest.approx(0.3, abs=0.001) and 0.12 < np.mean(pauses < 0.31) < 0.28
    assert 3 < labels[-1].end / len(labels) < 3.5


def test_three_things_lie_still_and_apart(material):
    for each in labels_of(showings(material, 40, 1, "still", nameless=0, absent=0)):
        boxes = [each.box, *(other.box for other in each.others)]
        assert len(boxes) == 3 and not each.held and 0 < np.min(boxes) < np.max(boxes) < 1
        assert max(iou(*pair) for pair in combinations(boxes, 2)) < 0.01


def test_chatter_shows_nothing_and_unknown_things_are_not_named(material):
    chatter = labels_of(showings(material, 20, 0, "chatter"))
    assert {(each.label, each.held, each.others) for each in chatter} == {(NO_THING, "", ())}
    assert {bool(each.said) for each in chatter} == {True, False}
    unknown = labels_of(showings(material, 8, 0, "unknown"))
    assert {each.held for each in unknown} == set(material.strangers) and not any(each.said for each in unknown)


def test_a_withheld_thing_can_be_shown_later_as_unknown(material):
    for each in labels_of(showings(material, 40, 0, withhold=["ball"])):
        assert "ball" not in (each.said, each.held, *dict(each.others))
    assert {each.held for each in labels_of(showings(material, 3, 0, "unknown", things=["ball"]))} == {"ball"}
    with pytest.raises(UserError, match="no thing 'bal'"):
        next(showings(material, 1, 0, things=["bal"]))
    with pytest.raises(UserError, match="no things left"):
        next(showings(material, 1, 0, things=["ball"], withhold=["ball"]))


def test_a_seed_gives_the_same_pictures_whatever_is_said(material):
    droning = replace(material, speech=lambda random: lambda *_: Sentence(random.random(4 * RATE), ()))
    first, again, other = (list(showings(each, 3, 5)) for each in (material, material, droning))
    assert np.array_equal(sound_of(first), sound_of(again))
    assert np.array_equal(frames_of(first), frames_of(other))
    assert not np.array_equal(frames_of(first)[0], frames_of(showings(material, 1, 6))[0])


@pytest.mark.parametrize("staging", ["held", "still"])
def test_a_box_fits_the_pixels_of_its_thing(material, staging):
    for showing in showings(material, 3, 2, staging):
        if showing.reach:
            without = replace(showing, reach=replace(showing.reach, thing=""))
        else:
            others = [each for each in showing.scene.lying if each.thing != showing.said]
            without = replace(showing, scene=replace(showing.scene, lying=others))
        rows, columns = np.nonzero((frames_of([showing])[14] != frames_of([without])[14]).any(axis=2))
        changed = (columns.min() / 320, rows.min() / 240, (columns.max() + 1) / 320, (rows.max() + 1) / 240)
        box = boxes_at(showing, 1.4)[showing.said]
        assert np.all(np.subtract(box, changed) * (1, 1, -1, -1) > -0.01)
        assert showing.reach or iou(box, changed) > 0.85  # An empty hand closes, so more changes than the thing.


def test_sentences_stand_15_to_20_db_above_the_noise(material):
    lesson = list(showings(material, 6, 0))
    sound = sound_of(lesson)
    for each in labels_of(lesson):
        speech = sound[round((each.start - 1) * RATE) : round((each.end - 1) * RATE)]
        assert 12 < 20 * np.log10(speech.std() / sound[:RATE].std()) < 22


def test_fit_and_check_divide_train():
    parts = [divide(range(1, 11), split, "") for split in ("train", "test", "fit", "check")]
    assert parts == [[1, 2, 3, 4, 5, 6, 7], [8, 9, 10], [1, 2, 3, 4, 5], [6, 7]]


def test_a_bag_holds_the_lesson_and_its_labels_score_percepts(material, tmp_path):
    cli("simulate", "bag", "--lesson", "room", "--episodes", 6, "--seed", 3, cwd=tmp_path)
    lesson, labels = list(showings(material, 6, 3)), read_labels(tmp_path / "bag")
    assert labels == labels_of(lesson)
    _, arrival, message = next(iter(Bag(tmp_path / "bag").read(["/camera/image_raw/compressed"])))
    picture = to_picture(message, arrival)
    assert picture.stamp == SECOND and np.abs(picture.pixels - frames_of(lesson[:1], 3)[0].astype(int)).mean() < 5

    with (tmp_path / "percepts.jsonl").open("w") as file:
        for index, each in enumerate(labels):
            percept = {"start": each.start, "end": each.end, "class_id": index, "episode": index}
            print(json.dumps(percept | {"box": each.box, "heard": each.word}), file=file)
    scores = json.loads(cli("evaluate", "percepts.jsonl", "bag", "--json", cwd=tmp_path).stdout)
    assert scores["room"] == {
        "sentences": 7,
        "cut_as_one": 1,
        "boxes_right": 1,
        "heard_on_word": 1,
        "heard_not_said": 0,
    }
    assert "100.0% of 7 sentences" in cli("evaluate", "percepts.jsonl", "bag", cwd=tmp_path).stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("bag --staging still", "--staging does not apply"),
        ("bag --lesson room --shuffle-words", "--shuffle-words does not apply"),
        ("bag --lesson room --speech arabic", "needs --data"),
        ("bag --lesson room --data .", "too little in eth80"),
        (". --lesson room --episodes 1", "exists already"),
    ],
)
def test_mistakes_name_their_cause(tmp_path, arguments, cause):
    assert cause in cli("simulate", *arguments.split(), ok=False, cwd=tmp_path).stderr
    assert not (tmp_path / "bag").exists()


def test_measured_reverberation_says_what_it_lacks(tmp_path, monkeypatch):
    (tmp_path / "room.sofa").write_text("no HDF5")
    with pytest.raises(UserError, match="not a SOFA file"):
        measured_responses(tmp_path)
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(UserError, match="pip install h5py"):
        measured_responses(tmp_path)


@pytest.mark.data
@pytest.mark.parametrize("split", ["train", "test", "fit", "check"])
def test_real_things_look_the_same_in_both_languages(data, split):
    english, arabic = (load_room_material(data, split, speech) for speech in ("grid", "arabic"))
    assert len(english.things) == 18 and {"pear", "toy_pear"} <= english.things.keys()
    assert np.array_equal(frames_of(showings(english, 3, 0)), frames_of(showings(arabic, 3, 0)))


@pytest.mark.data
def test_no_real_sentence_is_said_twice_or_in_both_splits(data):
    lessons = [*showings(load_room_material(data, "train"), 360, 0), *showings(load_room_material(data, "test"), 90, 1)]
    assert len({showing.sentence.samples.tobytes() for showing in lessons}) == len(lessons)
